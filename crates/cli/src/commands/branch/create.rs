//! `branch create`.

use std::process::ExitCode;

use clap::Args;
use coppice_protocol::{
    BranchStart, CreateBranch, ForkConversation, InspectSource, ListBranches, Result, StartFiles, StartPoint,
};
use serde_json::json;

use super::{listing::entry, with_progress};
use crate::{client::Client, terminal};

#[derive(Args)]
pub struct Create {
    session: String,
    #[arg(long)]
    name: Option<String>,
    /// For people; the model does not see them
    #[arg(long, default_value = "")]
    notes: String,
    /// Inherit up to the end of this message's turn: its number, its id or `latest`
    #[arg(long, value_name = "MESSAGE")]
    from: Option<String>,
    /// Take the uncommitted files along
    #[arg(long)]
    carry: bool,
    /// Take the files as they were at that message
    #[arg(long, requires = "from", conflicts_with = "carry")]
    then: bool,
    /// Start from this commit: an id, a branch, a tag or a revision such as HEAD~2
    #[arg(long, value_name = "COMMIT", conflicts_with_all = ["carry", "then"])]
    base: Option<String>,
    /// Also copy ignored files, such as .env
    #[arg(long)]
    ignored: bool,
    /// Inherit no conversation
    #[arg(long)]
    blank: bool,
    /// Make no worktree: the new session shares the folder
    #[arg(long, conflicts_with_all = ["carry", "then", "base", "ignored", "blank"])]
    chat_only: bool,
}

pub async fn create(client: &Client, arguments: Create) -> Result<ExitCode> {
    let Create { name, notes, from, carry, then, base, ignored, blank, chat_only, .. } = arguments;
    let session = client.host.find_session(&arguments.session).await?;
    let point = from.map_or(StartPoint::Latest, |message| StartPoint::After(message.into()));
    if chat_only {
        let fork = client.call(ForkConversation { session, name: name.unwrap_or_default(), point }).await?;
        return client
            .answer(&json!({ "branch": null, "session": fork, "worktree": null }), || fork.to_string());
    }
    let files = match base {
        Some(commit) => StartFiles::Commit(commit),
        None if then => StartFiles::Then,
        None if carry => StartFiles::Today,
        None => StartFiles::Committed,
    };
    let name = match name {
        Some(name) => name,
        None => format!("Branch {}", client.call(ListBranches).await?.branches.len() + 1),
    };
    let (stays, start) = (files == StartFiles::Committed, BranchStart { point, blank, files, ignored });
    let call = CreateBranch { session: session.clone(), name, notes, start, request: None };
    let branch = with_progress(client, client.call(call)).await?;
    for left in &branch.left_behind {
        terminal::note(&format!("left behind: {} ({})", left.path, left.reason.name()));
    }
    if stays && !client.json && client.call(InspectSource { session }).await?.uncommitted > 0 {
        terminal::note("The uncommitted files stayed behind. --carry takes them along.");
    }
    client.answer(&entry(&branch), || {
        format!(
            "branch    {}\nsession   {}\nworktree  {}",
            branch.id, branch.own.session, branch.own.worktree
        )
    })
}
