//! `/rewind`, `/redo`, `/rollback`, `/diff` and `/snapshot`. A command only names a restore; the
//! client previews it and asks.

pub mod report;
pub mod rewind;

use async_trait::async_trait;
use coppice_agent::{About, CommandContext, Plugin};
use coppice_protocol::{
    Author, ChangeSet, CommandInfo, CommandOutcome, Error, FileChoices, Focus, RestoreTarget, Result,
    RewindScope, RollbackExtent, TimelineFilter,
};
use coppice_workspace::Selection;

const COMMANDS: [(&str, &str, &str); 5] = [
    (
        "rewind",
        "[TURN|ID|step N] [chat|files] [--fork] [--files A,B]",
        "Take back a message, with all that followed",
    ),
    ("redo", "", "Reverse the last rewind or rollback"),
    (
        "rollback",
        "TURN | CHECKPOINT [PATH…] [--step] | --undo",
        "Roll files back to a checkpoint, or take back one step",
    ),
    ("diff", "[--project|--trace] [FROM [TO]]", "Show the timeline, or what changed between two points"),
    ("snapshot", "[NOTE] | list", "Keep the folder as it is now"),
];
const LISTED_NODES: u32 = 50;

pub struct History;

#[async_trait]
impl Plugin for History {
    fn about(&self) -> About {
        About {
            id: "history",
            name: "History commands",
            summary: "Rewind, roll back and compare from the composer.",
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&COMMANDS)
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        match command.name {
            "rewind" => rewind::run(command).await,
            "rollback" => rollback(command).await,
            "diff" => diff(command).await,
            "snapshot" => snapshot(command).await,
            _ => Ok(redo(command, false)),
        }
    }
}

fn misuse(command: &CommandContext<'_>, word: &str) -> Error {
    let usage = COMMANDS.iter().find(|(name, ..)| *name == command.name).map_or("", |(_, usage, _)| usage);
    Error::invalid(format!("/{} does not understand \"{word}\" here.", command.name))
        .with_hint(format!("Use /{} {usage}", command.name))
}

/// The words that start with `--`, which must be among `known`, and the others.
fn flags_and_words<'a>(command: &CommandContext<'a>, known: &[&str]) -> Result<(Vec<&'a str>, Vec<&'a str>)> {
    let (flags, words): (Vec<_>, _) =
        command.arguments.split_whitespace().partition(|word| word.starts_with("--"));
    match flags.iter().find(|flag| !known.contains(flag)) {
        Some(unknown) => Err(misuse(command, unknown)),
        None => Ok((flags, words)),
    }
}

fn redo(command: &CommandContext<'_>, preview_only: bool) -> CommandOutcome {
    let target = RestoreTarget::Redo { session: command.session.summary.id.clone() };
    CommandOutcome::Restore { target, choices: FileChoices::default(), preview_only }
}

async fn rollback(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let CommandContext { agent, session, .. } = command;
    let (flags, words) =
        flags_and_words(command, &["--undo", "--step", "--dry-run", "--project", "--force"])?;
    let (preview, words) = words.strip_prefix(&["preview"]).map_or((false, &words[..]), |rest| (true, rest));
    let preview_only = preview || flags.contains(&"--dry-run");
    if flags.contains(&"--undo") {
        if agent.store.last_undoable_move(&session.summary.id).await?.is_some() {
            return Ok(redo(command, preview_only));
        }
        let target = RestoreTarget::UndoRollback { workspace: session.summary.workspace.clone() };
        return Ok(CommandOutcome::Restore { target, choices: FileChoices::default(), preview_only });
    }
    let messages = agent.store.user_messages(&session.head).await?;
    let Some((&name, paths)) = words.split_first().filter(|(name, _)| **name != "list") else {
        return rewind::pick(&messages);
    };
    let (id, workspace) = (session.summary.id.clone(), session.summary.workspace.clone());
    let target = if name.parse::<usize>().is_ok() {
        if flags.contains(&"--step") {
            return Err(Error::invalid("--step takes a checkpoint, and a number names a whole turn.")
                .with_hint("`coppice timeline` lists the checkpoints."));
        }
        RestoreTarget::Rewind {
            session: id,
            message: rewind::find_message(&messages, name)?,
            scope: RewindScope::Both,
            fork: false,
        }
    } else {
        let checkpoint = agent.workspace(&workspace).await?.resolve(name).await?;
        let extent = if flags.contains(&"--step") { RollbackExtent::Step } else { RollbackExtent::Folder };
        RestoreTarget::Rollback { workspace, session: Some(id), checkpoint, extent }
    };
    let only = paths.iter().map(|path| path.to_string()).collect();
    let choices = FileChoices { only, force: flags.contains(&"--force"), ..FileChoices::default() };
    Ok(CommandOutcome::Restore { target, choices, preview_only })
}

async fn diff(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let CommandContext { agent, session, .. } = command;
    let (flags, words) = flags_and_words(command, &["--project", "--trace"])?;
    if let Some(extra) = words.get(2) {
        return Err(misuse(command, extra));
    }
    let (from, to) = (words.first(), words.get(1).filter(|name| **name != "current"));
    let id = &session.summary.workspace;
    let (focus, text) = if flags.contains(&"--trace") {
        let seq = |name: &&str| name.trim_start_matches("trace:").parse().map_err(|_| misuse(command, name));
        let (from, to) = (from.map(seq).transpose()?, to.map(seq).transpose()?);
        let replay = crate::trace::replay(agent, session, from, to).await?;
        let notes = replay.notes.iter().map(|note| format!("\nNote: {note}"));
        (
            Some(Focus::Trace { from, to }),
            report::diff(agent, id, replay.changes).await? + &notes.collect::<String>(),
        )
    } else if let Some(from) = from {
        let workspace = agent.workspace(id).await?;
        let from = workspace.resolve(from).await?;
        let to = match to {
            Some(name) => Some(workspace.resolve(name).await?),
            None => None,
        };
        let changes = workspace
            .changes(Selection::Between { from: from.clone(), to: to.clone() }, 0, report::MAX_FILES)
            .await?;
        (
            Some(Focus::Changes { of: ChangeSet::Between { from, to } }),
            report::diff(agent, id, changes).await?,
        )
    } else {
        let project =
            flags.contains(&"--project") || session.totals.turns == 0 && session.summary.origin.is_none();
        let filter = TimelineFilter {
            session: (!project).then(|| session.summary.id.clone()),
            ..TimelineFilter::default()
        };
        (
            project.then_some(Focus::Project),
            report::nodes(&agent.timeline(id, filter, None, LISTED_NODES).await?.nodes),
        )
    };
    Ok(CommandOutcome::Panel { panel: "timeline".into(), focus, text })
}

async fn snapshot(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let (agent, summary) = (command.agent, &command.session.summary);
    let text = if command.arguments == "list" {
        let filter = TimelineFilter { author: Some(Author::Manual), ..TimelineFilter::default() };
        let nodes = agent.timeline(&summary.workspace, filter, None, LISTED_NODES).await?.nodes;
        if nodes.is_empty() {
            "There are no snapshots yet. /snapshot takes one.".into()
        } else {
            report::nodes(&nodes)
        }
    } else {
        let checkpoint = agent.snapshot(&summary.workspace, Some(&summary.id), command.arguments).await?;
        format!("Saved the snapshot {checkpoint}. /rollback {checkpoint} returns to it.")
    };
    Ok(CommandOutcome::Notice { text })
}
