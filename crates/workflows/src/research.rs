//! What the commands `/vibe` and `/article` have in common.

use std::sync::Arc;

use coppice_agent::CommandContext;
use coppice_protocol::{CommandOutcome, Error, ListRuns, Result};

use crate::{Run, requests};

pub fn panel(panel: &str, text: String) -> CommandOutcome {
    CommandOutcome::Panel { panel: panel.into(), focus: None, text }
}

/// As `/workflow PRESET ARGUMENTS`, with another panel to follow it in.
pub async fn start(
    command: &CommandContext<'_>,
    preset: &str,
    arguments: &str,
    shown_in: &str,
) -> Result<CommandOutcome> {
    let arguments = &format!("{preset} {arguments}");
    Ok(match requests::run_command(&CommandContext { name: "workflow", arguments, ..*command }).await? {
        CommandOutcome::Panel { text, .. } => panel(shown_in, text),
        other => other,
    })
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
