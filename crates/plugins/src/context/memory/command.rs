//! `/memory`.

use coppice_agent::CommandContext;
use coppice_protocol::{CommandOutcome, Error, ImportMemory, MemoryConsent, MemoryEdit, MemoryFile, Result};

use super::{
    ID, bundle,
    folder::{file_named, unmarked},
    panel, reading, search,
};
use crate::notes::{confirmed, verb};

const USAGE: &str = "\
/memory on [zh] | off
/memory show [project|decisions|sessions|archive]
/memory search WORDS
/memory export [FILE]
/memory import FILE [confirm]
/memory restore N
/memory pointer on|off
/memory clear [confirm]";

pub async fn run(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let (agent, workspace) = (command.agent, &command.session.summary.workspace);
    let (verb, rest) = verb(command.arguments);
    let in_panel = |text| Ok(CommandOutcome::Panel { panel: ID.into(), focus: None, text });
    let (edit, text) = match (verb.as_str(), rest) {
        ("", _) => return in_panel(status(command).await?),
        ("show", name) => {
            let file = if name.is_empty() { MemoryFile::Project } else { file_named(name)? };
            let text = unmarked(&reading(agent, workspace, move |folder| folder.read(file)).await?.text());
            return in_panel(if text.is_empty() { format!("{} is empty.", file.name()) } else { text });
        }
        ("on", "" | "zh") => (
            Some(MemoryEdit::Enable { chinese: rest == "zh" }),
            "Project memory is on. Its files are in memory/.".into(),
        ),
        ("off", "") => {
            (Some(MemoryEdit::Disable), "Project memory is off. Its files stay where they are.".into())
        }
        ("pointer", "on") => (
            Some(MemoryEdit::Pointer { on: true }),
            "AGENTS.md points other agents to the memory files.".into(),
        ),
        ("pointer", "off") => {
            (Some(MemoryEdit::Pointer { on: false }), "AGENTS.md has no memory block.".into())
        }
        ("clear", "") => (
            None,
            "This empties the memory files, after a checkpoint. To go ahead: /memory clear confirm".into(),
        ),
        ("clear", "confirm") => {
            (Some(MemoryEdit::Clear), "Cleared project memory. The timeline can bring it back.".into())
        }
        ("search", query) => {
            (None, search::report(&search::search(agent, workspace, query.into(), 5).await?))
        }
        ("export", path) => {
            let path = if path.is_empty() { "memory-bundle.json" } else { path };
            (None, format!("Exported to {}.", bundle::export(agent, workspace, path.into()).await?))
        }
        ("import", rest) if !rest.is_empty() => (None, import(command, rest).await?),
        ("restore", number) => {
            let missing = || {
                Error::not_found(format!("The archive has no entry {number}."))
                    .with_hint("Its top entry is 1.")
            };
            let number: u32 = number.parse().map_err(|_| missing())?;
            let mut page =
                reading(agent, workspace, move |folder| panel::page(folder, MemoryFile::Archive, number))
                    .await?;
            let entry = page.sections.pop().filter(|_| number <= page.total).ok_or_else(missing)?;
            (
                Some(MemoryEdit::Unarchive { digest: entry.digest }),
                format!("Moved {} back to SESSIONS.md.", entry.heading),
            )
        }
        _ => {
            return Err(Error::invalid(format!("/memory does not understand \"{}\".", command.arguments))
                .with_hint(USAGE));
        }
    };
    if let Some(edit) = edit {
        panel::edit(agent, workspace, edit).await?;
    }
    Ok(CommandOutcome::Notice { text })
}

async fn status(command: &CommandContext<'_>) -> Result<String> {
    let status = panel::status(command.agent, &command.session.summary.workspace).await?;
    let state = match status.consent {
        MemoryConsent::On => "Project memory is on.",
        MemoryConsent::Unasked if !status.files.is_empty() => {
            "The files in memory/ are read, and not written."
        }
        _ => "Project memory is off.",
    };
    let stale = if status.stale { " PROJECT.md is two weeks or more behind the logs." } else { "" };
    Ok(format!("{state}{stale}\n{USAGE}"))
}

async fn import(command: &CommandContext<'_>, arguments: &str) -> Result<String> {
    let (path, is_confirmed) = confirmed(arguments);
    let request = |token| ImportMemory {
        workspace: command.session.summary.workspace.clone(),
        path: path.into(),
        token,
    };
    let preview = bundle::import(command.agent, request(None)).await?;
    if preview.files.is_empty() {
        return Ok("The bundle changes nothing.".into());
    }
    let diffs: String =
        preview.files.iter().map(|(file, diff)| format!("{}\n{diff}\n\n", file.name())).collect();
    if !is_confirmed {
        return Ok(format!("{diffs}This was a preview. To go ahead: /memory import {path} confirm"));
    }
    bundle::import(command.agent, request(Some(preview.token))).await?;
    Ok(format!("{diffs}Imported. The timeline has the files as they were."))
}
