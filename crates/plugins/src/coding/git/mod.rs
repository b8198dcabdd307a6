//! Git for the model, and `/commit`. Nothing here pushes, or deletes a branch.

mod branch;
mod commit;
mod read;
mod repository;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, AnyTool, CommandContext, Config, Plugin};
use coppice_protocol::{CommandInfo, CommandOutcome, Delivery, Error, Result, Source};
use coppice_store::Mail;
use serde::Deserialize;

pub use self::repository::Repository;

const ID: &str = "git";
/// The words that put all but `git_branch` on offer.
const CUES: &[&str] = &["commit", "git status", "git diff", "git log", "git_", "提交"];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(alias = "conventionalcommits")]
    conventional_commits: Option<bool>,
}

fn wants_conventional(config: &Config) -> Result<bool> {
    Ok(config.plugin_settings::<Settings>(ID)?.conventional_commits.unwrap_or(true))
}

pub struct GitTools;

#[async_trait]
impl Plugin for GitTools {
    fn about(&self) -> About {
        About { id: ID, name: "Git", summary: "Status, diffs and history, and commits that you approve." }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<Settings>(ID).map(drop)
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![
            Arc::new(read::Status),
            Arc::new(read::Diff),
            Arc::new(read::Log),
            Arc::new(commit::Commit),
            Arc::new(branch::Branch),
        ]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("commit", "[GUIDANCE]", "Have the agent propose one commit for you to approve")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let session = &command.session.summary;
        let state = read::State::of(&Repository::open(session.cwd.as_ref()).await?).await?;
        let task = match (state.clean, state.staged.is_empty()) {
            (true, _) => return Err(Error::invalid("There is nothing to commit.")),
            (_, false) => {
                "Read what is staged with git_diff, then commit exactly that with one git_commit call."
            }
            (_, true) => {
                "Nothing is staged. Read the changes with git_status and git_diff, then commit those that belong \
                 together with one git_commit call that names their paths. Leave out secrets and build output."
            }
        };
        let style = match wants_conventional(&*command.agent.config()?)? {
            true => "Write the subject as type(scope): summary, as in Conventional Commits.",
            false => "Write the subject in the style that git_log shows.",
        };
        let mut text = format!("{task} {style} Say why in the body, if that is not plain. Change no files.");
        if !command.arguments.is_empty() {
            text += &format!("\nThe user adds: {}", command.arguments);
        }
        let source = Source {
            plugin: ID.into(),
            label: "/commit".into(),
            session: None,
            data: serde_json::Value::Null,
        };
        let mail = Mail { source: Some(source), ..Mail::new(text, Delivery::Queue) };
        Ok(CommandOutcome::Turn { message: command.agent.send(&session.id, mail).await? })
    }
}
