//! `/rewind`, and what its target means.

use coppice_agent::CommandContext;
use coppice_protocol::{
    CheckpointId, CommandOutcome, Error, ErrorCode, Event, EventBody, EventId, FileChoices, Picker,
    RestoreTarget, Result, RewindScope,
};
use coppice_store::{excerpt, only_match};

use super::{misuse, report};

const OPTIONS: [&str; 2] = [coppice_protocol::RESTORE_MEMORY, coppice_protocol::RETRACT_WORK_STATE];

pub async fn run(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let CommandContext { agent, session, .. } = command;
    let (id, workspace) = (session.summary.id.clone(), session.summary.workspace.clone());
    let (mut scope, mut fork, mut preview_only) = (RewindScope::Both, false, false);
    let (mut target, mut step, mut choices) = (None, None, FileChoices::default());
    let mut words = command.arguments.split_whitespace();
    while let Some(word) = words.next() {
        match word {
            "status" => {
                let text = report::coverage(
                    &agent.workspace(&workspace).await?.coverage().await?,
                    &*agent.config()?,
                );
                return Ok(CommandOutcome::Panel { panel: "coverage".into(), focus: None, text });
            }
            "clear" => return clear(command, words.any(|word| word == "confirm")).await,
            "chat" => scope = RewindScope::Chat,
            "files" => scope = RewindScope::Files,
            "both" => scope = RewindScope::Both,
            "preview" => preview_only = true,
            "step" => {
                step = Some(
                    words
                        .next()
                        .and_then(|number| number.parse().ok())
                        .ok_or_else(|| misuse(command, word))?,
                )
            }
            "--fork" => fork = true,
            "--force" => choices.force = true,
            "--with" => {
                for name in words.next().ok_or_else(|| misuse(command, word))?.split(',') {
                    let known = OPTIONS.into_iter().find(|known| known.eq_ignore_ascii_case(name));
                    choices.options.push(known.ok_or_else(|| misuse(command, name))?.into());
                }
            }
            "--files" => {
                choices.only =
                    words.next().ok_or_else(|| misuse(command, word))?.split(',').map(String::from).collect()
            }
            _ if target.is_none() && !word.starts_with('-') => target = Some(word),
            _ => return Err(misuse(command, word)),
        }
    }
    let messages = agent.store.user_messages(&session.head).await?;
    let (checkpoint, message) = match (target, step) {
        (_, Some(step)) => at_step(command, step).await?,
        (None, None) => return pick(&messages),
        (Some(target), None) => match find_message(&messages, target) {
            Ok(message) => (None, Some(message)),
            Err(error) if error.code == ErrorCode::NotFound => {
                at_checkpoint(command, target).await.map_err(|_| error)?
            }
            Err(error) => return Err(error),
        },
    };
    let target = match (checkpoint.filter(|_| scope != RewindScope::Chat), message) {
        (Some(checkpoint), message) => {
            let message = message.filter(|_| scope == RewindScope::Both);
            RestoreTarget::RewindToStep { session: id, checkpoint, message, fork }
        }
        (None, Some(message)) => RestoreTarget::Rewind { session: id, message, scope, fork },
        (None, None) => {
            return Err(Error::invalid(
                "That checkpoint is not in this conversation, so only files can go back to it.",
            ));
        }
    };
    Ok(CommandOutcome::Restore { target, choices, preview_only })
}

pub fn pick(messages: &[Event]) -> Result<CommandOutcome> {
    if messages.is_empty() {
        return Err(Error::not_found("There is no message to take back yet."));
    }
    Ok(CommandOutcome::Pick { picker: Picker::Rewind, text: list(messages) })
}

async fn clear(command: &CommandContext<'_>, confirmed: bool) -> Result<CommandOutcome> {
    let summary = &command.session.summary;
    let text = match confirmed {
        true => format!(
            "Checkpoints deleted: {}.",
            command.agent.prune(&summary.workspace, true).await?.checkpoints
        ),
        false => format!(
            "This deletes every checkpoint of {}, for all its sessions, with its snapshots and review approvals. \
             No file changes, but none can be taken back to an earlier state. To go ahead: /rewind clear confirm",
            summary.cwd
        ),
    };
    Ok(CommandOutcome::Notice { text })
}

/// A checkpoint, and the message that opened the turn in which it lies.
type Place = (Option<CheckpointId>, Option<EventId>);

/// For each event on the path: the step that it belongs to, from 1, and its place.
async fn places(command: &CommandContext<'_>) -> Result<Vec<(usize, Place)>> {
    let (mut step, mut turn) = (0, None);
    let place = |event: Event| {
        let checkpoint = match event.body {
            EventBody::User(message) if !message.steered => {
                turn = Some(event.id);
                return None;
            }
            EventBody::Assistant(_) => {
                step += 1;
                None
            }
            EventBody::ToolResult(result) => result.card.changes.and_then(|changes| changes.checkpoint),
            _ => return None,
        };
        Some((step, (checkpoint, turn.clone())))
    };
    Ok(command
        .agent
        .store
        .path(&command.session.head, None, u32::MAX)
        .await?
        .into_iter()
        .filter_map(place)
        .collect())
}

/// The nearest checkpoint at or before a step. With none, the start of the step's turn is the same.
async fn at_step(command: &CommandContext<'_>, step: usize) -> Result<Place> {
    let places = places(command).await?;
    let turn = places.iter().find(|(number, _)| *number == step).map(|(_, (_, turn))| turn.clone());
    let turn = turn.ok_or_else(|| Error::not_found(format!("This conversation has no step {step}.")))?;
    let before = places.into_iter().filter(|(number, (_, of))| *number <= step && *of == turn);
    Ok((before.filter_map(|(_, (checkpoint, _))| checkpoint).next_back(), turn))
}

async fn at_checkpoint(command: &CommandContext<'_>, name: &str) -> Result<Place> {
    let checkpoint =
        Some(command.agent.workspace(&command.session.summary.workspace).await?.resolve(name).await?);
    let known =
        places(command).await?.into_iter().map(|(_, place)| place).find(|place| place.0 == checkpoint);
    Ok(known.unwrap_or((checkpoint, None)))
}

fn list(messages: &[Event]) -> String {
    let line = |(number, event): (usize, &Event)| match &event.body {
        EventBody::User(message) => {
            Some(format!("{number:>3}  {}  @{:<5} {}", event.id, event.seq, excerpt(&message.text, 70)))
        }
        _ => None,
    };
    (1..).zip(messages).filter_map(line).collect::<Vec<_>>().join("\n")
}

/// A message's number, `@` and its place in the log, `latest`, or the start of its id.
pub fn find_message(messages: &[Event], target: &str) -> Result<EventId> {
    let target = target.to_ascii_lowercase();
    let fits = |&(number, event): &(usize, &Event)| match target.as_str() {
        "latest" | "last" => number == messages.len(),
        _ if target.starts_with('@') => target[1..].parse() == Ok(event.seq),
        _ => target.parse() == Ok(number) || event.id.as_str().starts_with(&target),
    };
    let found = (1..).zip(messages).filter(fits).map(|(_, event)| event.id.clone()).collect();
    only_match("message of yours", &target, found)
        .map_err(|error| error.with_hint("`/rewind` and `coppice show SESSION` list the messages."))
}
