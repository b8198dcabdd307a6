//! `/rewind` and `/redo`. They only name a restore; the client previews it and asks.

use async_trait::async_trait;
use coppice_agent::{About, CommandContext, Plugin};
use coppice_protocol::{
    CommandInfo, CommandOutcome, Error, Event, EventBody, EventId, FileChoices, Picker, RestoreTarget,
    Result, RewindScope,
};
use coppice_store::{excerpt, only_match};

const REWIND_USAGE: &str = "[TURN] [chat|files] [--fork] [--files A,B]";

pub struct History;

#[async_trait]
impl Plugin for History {
    fn about(&self) -> About {
        About { id: "history", name: "History commands", summary: "Rewind and redo from the composer." }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[
            ("rewind", REWIND_USAGE, "Take back a message, with all that followed"),
            ("redo", "", "Reverse the last rewind"),
        ])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        match command.name {
            "rewind" => rewind(command).await,
            _ => {
                let target = RestoreTarget::Redo { session: command.session.summary.id.clone() };
                Ok(CommandOutcome::Restore { target, choices: FileChoices::default(), preview_only: false })
            }
        }
    }
}

async fn rewind(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let messages = command.agent.store.user_messages(&command.session.head).await?;
    if messages.is_empty() {
        return Err(Error::not_found("There is no message to take back yet."));
    }
    let (mut scope, mut fork, mut preview_only, mut target) = (RewindScope::Both, false, false, None);
    let mut choices = FileChoices::default();
    let mut words = command.arguments.split_whitespace();
    while let Some(word) = words.next() {
        match word {
            "chat" => scope = RewindScope::Chat,
            "files" => scope = RewindScope::Files,
            "both" => scope = RewindScope::Both,
            "preview" => preview_only = true,
            "--fork" => fork = true,
            "--force" => choices.force = true,
            "--files" => {
                choices.only =
                    words.next().ok_or_else(|| misuse(word))?.split(',').map(String::from).collect()
            }
            _ if target.is_none() && !word.starts_with('-') => target = Some(word),
            _ => return Err(misuse(word)),
        }
    }
    let Some(target) = target else {
        return Ok(CommandOutcome::Pick { picker: Picker::Rewind, text: list(&messages) });
    };
    let (session, message) = (command.session.summary.id.clone(), find_message(&messages, target)?);
    Ok(CommandOutcome::Restore {
        target: RestoreTarget::Rewind { session, message, scope, fork },
        choices,
        preview_only,
    })
}

fn misuse(word: &str) -> Error {
    Error::invalid(format!("/rewind does not understand \"{word}\" here."))
        .with_hint(format!("Use /rewind {REWIND_USAGE}."))
}

fn list(messages: &[Event]) -> String {
    let line = |(number, event): (usize, &Event)| match &event.body {
        EventBody::User(message) => {
            Some(format!("{number:>3}  {}  {}", event.id, excerpt(&message.text, 70)))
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
