//! `pr`.

use std::process::ExitCode;

use clap::Subcommand;
use coppice_protocol::{CreatePullRequest, Error, GetPullRequest, PullRequestStatus, Result};
use serde_json::json;

use crate::{client::Client, terminal};

#[derive(Subcommand)]
pub enum PrCommand {
    /// Push this branch, and open a pull request for it
    Create {
        /// [default: the subject of the last commit]
        #[arg(long)]
        title: Option<String>,
        /// The description; - reads it from standard input
        #[arg(long)]
        body: Option<String>,
        /// The branch to merge into [default: the repository's default branch]
        #[arg(long)]
        base: Option<String>,
        /// Open it as a draft
        #[arg(long)]
        draft: bool,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
}

pub async fn run(client: &Client, command: Option<PrCommand>) -> Result<ExitCode> {
    let workspace = client.open_workspace().await?;
    let status = client.call(GetPullRequest { workspace: workspace.clone() }).await?;
    match (status, command) {
        (PullRequestStatus::Unavailable(obstacle), _) => Err(obstacle.error()),
        (status, None) => client.answer(&status, || status.to_string()),
        (PullRequestStatus::Found(found), _) => {
            Err(Error::invalid(format!("This branch already has a pull request: {}", found.url)))
        }
        (
            PullRequestStatus::Missing(mut proposal),
            Some(PrCommand::Create { title, body, base, draft, yes }),
        ) => {
            proposal.title = title.unwrap_or(proposal.title);
            proposal.base = base.unwrap_or(proposal.base);
            let body = terminal::message(body.as_slice())?;
            terminal::note(&format!(
                "This pushes {} to {}, and opens \"{}\" against {}.",
                proposal.branch, proposal.remote, proposal.title, proposal.base
            ));
            if !(yes || client.interactive && terminal::confirm("Go on?").await) {
                return Err(
                    Error::invalid("Nothing was pushed.").with_hint("Add --yes to create the pull request.")
                );
            }
            let url = client.call(CreatePullRequest { workspace, proposal, body, draft }).await?;
            client.answer(&json!({ "url": url }), || url.clone())
        }
    }
}
