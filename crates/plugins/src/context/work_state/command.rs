//! `/checkpoint`.

use coppice_agent::CommandContext;
use coppice_protocol::{CommandOutcome, Error, RecordAuthor, Result, WorkEdit, WorkKind};

use super::{ID, edit, key, report, view, write};
use crate::notes::verb;

const WEEK_MS: i64 = 7 * 24 * 3_600_000;

const USAGE: &str = "\
/checkpoint goal|focus|next|decision|unresolved|artifact TEXT
/checkpoint status planned|active|blocked|paused|done
/checkpoint done|reopen|remove ID
/checkpoint show|stats|clear|undo|passport
This is the work state. To save the files as they are, use /snapshot.";

/// The edit that a verb of the command or an action of the tool stands for.
pub fn parse(verb: &str, rest: &str) -> Result<WorkEdit> {
    if let Some(kind) = WorkKind::ALL.into_iter().find(|kind| kind.name() == verb) {
        return Ok(WorkEdit::Add { kind, text: rest.into(), deadline: None, deliverable: None });
    }
    Ok(match verb {
        "status" => WorkEdit::Status { status: edit::status(rest)? },
        "done" | "reopen" => WorkEdit::Done { id: rest.into(), done: verb == "done" },
        "remove" => WorkEdit::Remove { id: rest.into() },
        "clear" if rest.is_empty() => WorkEdit::Clear,
        _ => {
            return Err(
                Error::invalid(format!("/checkpoint does not understand \"{verb}\".")).with_hint(USAGE)
            );
        }
    })
}

pub async fn run(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let (agent, workspace) = (command.agent, &command.session.summary.workspace);
    let (verb, rest) = verb(command.arguments);
    let now = view(agent, workspace).await?;
    let text = match verb.as_str() {
        "" => USAGE.into(),
        "show" | "export" => {
            return Ok(CommandOutcome::Panel {
                panel: ID.into(),
                focus: None,
                text: report::markdown(&now.state),
            });
        }
        "stats" => {
            let steps: Vec<_> = now.state.of_kind(WorkKind::Next).collect();
            let done = steps.iter().filter(|step| step.done).count();
            let writes = agent.store.record_writes(key(workspace), coppice_db::now() - WEEK_MS).await?.len();
            let percent = (done * 100).checked_div(steps.len()).unwrap_or_default();
            format!(
                "Steps done: {done} of {} ({percent}%). Writes in the last seven days: {writes}.",
                steps.len()
            )
        }
        "passport" => format!("Made the passport {}.", super::export(agent, workspace).await?.id()),
        "undo" if now.version == 0 => return Err(Error::not_found("The work state has never been changed.")),
        "undo" => {
            write(agent, workspace, &WorkEdit::Undo { version: now.version }, &RecordAuthor::PERSON).await?
        }
        _ => write(agent, workspace, &parse(&verb, rest)?, &RecordAuthor::PERSON).await?,
    };
    Ok(CommandOutcome::Notice { text })
}
