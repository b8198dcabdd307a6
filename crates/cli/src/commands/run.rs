//! `run`.

mod answer;

use std::process::ExitCode;

use coppice_protocol::{
    CommandOutcome, CreateSession, DeleteSession, Delivery, EditSession, Error, GetSession, Permission,
    PreviewRestore, Result, SendMessage, Sent, SessionEdit, SessionId,
};
use serde_json::{Value, json};

use self::answer::answer;
use super::{
    follow::{follow, outlast_other_work},
    restore,
};
use crate::{arguments::Run, client::Client, terminal};

/// The last line of `--json`.
pub(super) struct Ending {
    pub session: SessionId,
    pub status: &'static str,
    pub text: String,
    pub extra: Vec<(&'static str, Value)>,
}

pub async fn run(client: &Client, arguments: Run) -> Result<ExitCode> {
    let text = terminal::message(&arguments.prompt)?;
    let (session, permission_before) = choose_session(client, &arguments).await?;
    super::permissions::warn(client, &session).await;
    let delivery = if arguments.steer { Delivery::Steer } else { Delivery::Queue };
    let (updates, interruption) = (client.host.subscribe(None), terminal::interruption());
    let message = SendMessage { session: session.clone(), text, delivery };
    let sent = tokio::select! {
        sent = super::send::send(client, message, &arguments) => sent,
        never = stop_on_interruption(client, &session) => match never {},
    };
    if sent.is_err() && arguments.session.is_none() {
        client.call(DeleteSession { session }).await?;
        return sent.map(|_| ExitCode::FAILURE);
    }
    match permission_before.zip(arguments.permission) {
        Some((before, _)) if sent.is_err() => set_permission(client, &session, before).await?,
        Some((before, now)) if before != now => {
            terminal::note(&format!("The session's permission is {} from now on.", now.name()))
        }
        _ => {}
    }
    if client.json {
        terminal::json(&json!({ "type": "session", "session": session }));
    }
    let ending = match sent {
        Ok(Sent::Message(message)) => match follow(client, &session, message, updates, interruption).await {
            Ok(ending) => converse(client, ending).await,
            failed => failed,
        },
        Ok(Sent::Command(outcome)) => conclude(client, session.clone(), outcome, arguments.yes).await,
        Err(error) => Err(error),
    };
    let mut ending = ending.unwrap_or_else(|error| failed(session, String::new(), &error));
    if ending.status != "interrupted" && !outlast_other_work(client).await {
        ending.status = "interrupted";
    }
    if client.json {
        let mut result = json!({ "type": "result", "session": ending.session, "status": ending.status, "text": ending.text });
        ending.extra.into_iter().for_each(|(name, value)| result[name] = value);
        terminal::json(&result);
    }
    Ok(if ending.status == "completed" { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Goes on for as long as a turn ends with a question that someone at the terminal answers.
async fn converse(client: &Client, mut ending: Ending) -> Result<Ending> {
    while ending.status == "completed"
        && let Some(text) = answer(client, &mut ending).await?
    {
        let (session, delivery) = (ending.session, Delivery::Queue);
        let (updates, interruption) = (client.host.subscribe(None), terminal::interruption());
        ending = match client.call(SendMessage { session: session.clone(), text, delivery }).await? {
            Sent::Message(message) => follow(client, &session, message, updates, interruption).await?,
            Sent::Command(outcome) => return conclude(client, session, outcome, false).await,
        };
    }
    Ok(ending)
}

/// A command such as `/compact` can wait minutes for a model.
async fn stop_on_interruption(client: &Client, session: &SessionId) -> std::convert::Infallible {
    terminal::interruption().await;
    _ = client.call(coppice_protocol::Stop { session: session.clone() }).await;
    std::future::pending().await
}

/// The last line of `--json` when no session could be started.
pub fn print_unstarted(error: &Error) {
    terminal::json(
        &json!({ "type": "result", "session": null, "status": "failed", "text": error.to_string(), "error": error }),
    );
}

/// Also answers with the permission that `--permission` replaced.
async fn choose_session(client: &Client, arguments: &Run) -> Result<(SessionId, Option<Permission>)> {
    let guest = match &arguments.guest {
        Some(name) => Some(super::guests::choice(client, name).await?),
        None => None,
    };
    let Some(prefix) = &arguments.session else {
        let create = CreateSession {
            workspace: client.open_workspace().await?,
            model: guest,
            permission: arguments.permission,
        };
        return Ok((client.call(create).await?.summary.id, None));
    };
    let session = client.host.find_session(prefix).await?;
    if let Some(guest) = guest {
        client.call(EditSession { session: session.clone(), edit: SessionEdit::Model(guest) }).await?;
    }
    let Some(permission) = arguments.permission else { return Ok((session, None)) };
    let before = client.call(GetSession { session: session.clone() }).await?.permission;
    set_permission(client, &session, permission).await?;
    Ok((session, Some(before)))
}

async fn set_permission(client: &Client, session: &SessionId, permission: Permission) -> Result<()> {
    client.call(EditSession { session: session.clone(), edit: SessionEdit::Permission(permission) }).await
}

pub(super) fn failed(session: SessionId, text: String, error: &Error) -> Ending {
    terminal::report(error);
    let text = if text.is_empty() { error.to_string() } else { text };
    Ending { session, status: "failed", text, extra: vec![("error", json!(error))] }
}

async fn conclude(
    client: &Client,
    mut session: SessionId,
    outcome: CommandOutcome,
    yes: bool,
) -> Result<Ending> {
    let (mut status, mut extra) = ("completed", Vec::new());
    let text = match outcome {
        CommandOutcome::Notice { text }
        | CommandOutcome::Pick { text, .. }
        | CommandOutcome::Panel { text, .. } => text,
        CommandOutcome::Turn { .. } | CommandOutcome::Resend(_) => String::new(),
        CommandOutcome::AskKey { holder, name, .. } => super::key::ask(client, holder, &name).await?,
        CommandOutcome::Restore { target, choices, preview_only } => {
            let report = match preview_only {
                true => {
                    client.call(PreviewRestore { target: target.clone(), choices: choices.clone() }).await?
                }
                false => restore::restore(client, target.clone(), choices.clone(), yes).await?,
            };
            session = report.session.clone().unwrap_or(session);
            status = if restore::has_failures(&report) { "failed" } else { status };
            extra.push(("restore", restore::as_json(&report)));
            restore::describe(&report, &target, &choices)
                + if report.applied || preview_only {
                    ""
                } else {
                    "\nThis was a preview. To apply it, put --yes outside the quotes: coppice run --yes …"
                }
        }
    };
    if !client.json {
        terminal::line(&text);
    }
    Ok(Ending { session, status, text, extra })
}
