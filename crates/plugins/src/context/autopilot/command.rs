//! `/autopilot`.

use coppice_agent::CommandContext;
use coppice_protocol::{CommandOutcome, Error, Result, VaultEdit, VaultEntry, VaultView};

use super::{ID, Vault, review};
use crate::notes::verb;

const SHOWN: u32 = 50;

const USAGE: &str = "\
/autopilot on|off|now
/autopilot accept|delete ENTRY
/autopilot edit ENTRY TEXT
/autopilot supersede ENTRY OLD
/autopilot server NAME|none";

pub async fn run(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let (agent, workspace) = (command.agent, &command.session.summary.workspace);
    let (verb, rest) = verb(command.arguments);
    let (path, more) =
        rest.split_once(char::is_whitespace).map_or((rest, ""), |(path, more)| (path, more.trim()));
    let edit = match (verb.as_str(), path.to_owned()) {
        ("", _) => None,
        ("on" | "off", _) => Some(VaultEdit::Switch { on: verb == "on" }),
        ("now", _) => Some(VaultEdit::RunNow),
        ("server", name) if !name.is_empty() => {
            Some(VaultEdit::Server { name: (name != "none").then_some(name) })
        }
        ("accept", path) => Some(VaultEdit::Accept { path }),
        ("delete", path) => Some(VaultEdit::Delete { path }),
        ("supersede", path) => Some(VaultEdit::Supersede { path, old: more.into() }),
        ("edit", path) => {
            let was = match Vault::of(agent, workspace).await? {
                Some(vault) => vault.find(&path).await?.content,
                None => String::new(),
            };
            Some(VaultEdit::Reword { path, was, content: more.into() })
        }
        _ => {
            return Err(Error::invalid(format!("/autopilot does not understand \"{}\".", command.arguments))
                .with_hint(USAGE));
        }
    };
    if let Some(edit) = edit {
        review::edit(agent, workspace, edit).await?;
    }
    Ok(CommandOutcome::Panel {
        panel: ID.into(),
        focus: None,
        text: report(&review::view(agent, workspace, SHOWN).await?),
    })
}

fn report(view: &VaultView) -> String {
    let entry = |entry: &VaultEntry| {
        let flag = if entry.rewound { " (from a rewound turn)" } else { "" };
        format!("  {}{flag}\n    {}", entry.path, coppice_store::excerpt(&entry.content, 300))
    };
    let mut lines = vec![match view.on {
        true => format!(
            "The autopilot is on. It sends conversations to their model once more, and files entries in {}.",
            view.folder
        ),
        false => format!("The autopilot is off.\n{USAGE}"),
    }];
    lines.extend(view.server.iter().map(|server| {
        format!("Accepted entries also go to the MCP server {server}. Unsent: {}.", view.unsent)
    }));
    lines.extend((view.queued > 0).then(|| format!("Sessions still to read: {}.", view.queued)));
    lines.extend(view.failure.iter().map(|error| format!("The last try failed: {error}")));
    lines.extend((view.inbox_total > 0).then(|| format!("To review ({}):", view.inbox_total)));
    for (new, alike) in &view.inbox {
        lines.push(entry(new));
        lines.extend(alike.iter().map(|old| format!("    Much like {}", old.path)));
    }
    lines.extend((view.kept_total > 0).then(|| format!("Kept ({}):", view.kept_total)));
    lines.extend(view.kept.iter().map(entry));
    lines.join("\n")
}
