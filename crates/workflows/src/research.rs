//! What the commands `/vibe` and `/article` have in common.

use std::sync::Arc;

use coppice_agent::CommandContext;
use coppice_protocol::{CommandOutcome, Error, ListRuns, Result};

use crate::{Run, requests};

/// As `/workflow PRESET ARGUMENTS`.
pub async fn start(command: &CommandContext<'_>, preset: &str, arguments: &str) -> Result<CommandOutcome> {
    requests::run_command(&CommandContext {
        name: "workflow",
        arguments: &format!("{preset} {arguments}"),
        ..*command
    })
    .await
}

/// The session's newest run, or else the folder's, among those of the presets whose ids start with `family`.
pub async fn latest(command: &CommandContext<'_>, family: &str, hint: &str) -> Result<Arc<Run>> {
    let session = &command.session.summary;
    let filter = ListRuns { workspace: Some(session.workspace.clone()), ..ListRuns::default() };
    let runs = command.agent.store.runs(&filter).await?;
    let found =
        runs.iter().filter(|run| run.preset.starts_with(family)).min_by_key(|run| run.session != session.id);
    let found = found.ok_or_else(|| Error::not_found("This folder has no such run.").with_hint(hint))?;
    Run::open(command.agent, &found.id).await
}

pub fn first_word(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()))
}
