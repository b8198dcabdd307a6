//! `sessions`, `show`, `stop`, `queue` and `delete`.

use std::process::ExitCode;

use coppice_protocol::{
    Activity, DeleteSession, EditQueued, Error, GetSession, GetTranscript, ListSessions, QueueEdit, Queued,
    Result, Role, SessionDetail, SessionSummary, Stop, TranscriptMessage,
};
use coppice_serve::http::ListedSession;
use serde_json::json;

use crate::{client::Client, terminal};

/// Of a tool's result or injected context. `--json` has it all.
const SHOWN_LINES: usize = 6;

pub async fn list(client: &Client) -> Result<ExitCode> {
    let mut sessions = client.call(ListSessions).await?.sessions;
    sessions.retain(|session| session.parent_agent().is_none());
    if sessions.is_empty() && !client.json {
        terminal::note("There are no sessions yet. Start one with `coppice run \"what to do\"`.");
    }
    let line = |session: &SessionSummary| {
        let state = match session.activity {
            Activity::Running => "  [running]",
            Activity::Waiting => "  [waiting]",
            Activity::Idle if session.archived => "  [archived]",
            Activity::Idle if session.asks => "  [waiting]",
            Activity::Idle if session.unread => "  [unread]",
            Activity::Idle if session.pinned => "  [pinned]",
            Activity::Idle => "",
        };
        let title = &session.title;
        format!(
            "{}  {}  {}  {title}{state}",
            session.id,
            coppice_host::local_minute(session.updated_at),
            session.cwd
        )
    };
    client.answer(&sessions.iter().cloned().map(ListedSession::from).collect::<Vec<_>>(), || {
        sessions.iter().filter(|session| !session.title.is_empty()).map(line).collect::<Vec<_>>().join("\n")
    })
}

pub async fn show(client: &Client, session: &str) -> Result<ExitCode> {
    let session = client.host.find_session(session).await?;
    let transcript = client.call(GetTranscript { session: session.clone() }).await?;
    let SessionDetail { queue, lines, .. } = client.call(GetSession { session }).await?;
    client.answer(&transcript, || {
        let heading = format!("{}  {}\n{}", transcript.id, transcript.title, transcript.cwd);
        let lines = lines.iter().map(|line| {
            format!(
                "{}  earlier line of {}\n  {}",
                line.tip,
                terminal::count(line.messages, "message"),
                line.text
            )
        });
        let paragraphs = [heading].into_iter().chain(transcript.messages.iter().map(paragraph));
        paragraphs.chain(queue.iter().map(queued)).chain(lines).collect::<Vec<_>>().join("\n\n")
    })
}

fn queued(message: &Queued) -> String {
    format!(
        "{}  {}\n  {}",
        message.id,
        if message.parked { "parked" } else { "queued" },
        message.text.replace('\n', "\n  ")
    )
}

pub async fn stop(client: &Client, session: &str) -> Result<ExitCode> {
    let session = client.host.find_session(session).await?;
    client.call(Stop { session: session.clone() }).await?;
    client.answer(&json!({ "session": session }), String::new)
}

pub async fn queue(client: &Client, session: &str, send: bool, clear: bool) -> Result<ExitCode> {
    let session = client.host.find_session(session).await?;
    let SessionDetail { queue, summary, .. } = client.call(GetSession { session: session.clone() }).await?;
    // A crash between a message's arrival and its turn leaves it unparked, with nobody to run it.
    let is_left = |message: &Queued| message.parked || summary.activity == Activity::Idle;
    for message in queue.iter().filter(|message| clear || send && is_left(message)) {
        let edit = if clear { QueueEdit::Remove } else { QueueEdit::Steer };
        client.call(EditQueued { session: session.clone(), id: message.id.clone(), edit }).await?;
    }
    super::follow::outlast_other_work(client).await;
    client.answer(&queue, || queue.iter().map(queued).collect::<Vec<_>>().join("\n"))
}

pub async fn delete(client: &Client, session: &str, yes: bool) -> Result<ExitCode> {
    let summary =
        client.call(GetSession { session: client.host.find_session(session).await? }).await?.summary;
    let agreed = yes
        || client.interactive && terminal::confirm(&format!("Delete \"{}\" for good?", summary.title)).await;
    if !agreed {
        return Err(Error::invalid("Nothing was deleted.").with_hint("Add --yes to delete the session."));
    }
    client.call(DeleteSession { session: summary.id.clone() }).await?;
    client.answer(&json!({ "session": summary.id }), String::new)
}

fn paragraph(message: &TranscriptMessage) -> String {
    let (role, limit) = match message.role {
        Role::User => ("user", usize::MAX),
        Role::Assistant => ("assistant", usize::MAX),
        Role::Tool => ("tool", SHOWN_LINES),
        Role::Context => ("context", 0),
    };
    let heading = format!("{}  {role}  {}", message.id, message.label.as_deref().unwrap_or_default());
    let lines = message.text.lines().take(limit).map(|line| format!("\n  {line}"));
    let left_out = message.text.lines().count().saturating_sub(limit);
    let more = (limit > 0 && left_out > 0)
        .then(|| format!("\n  … {}", terminal::count(left_out as u64, "more line")));
    heading.trim_end().to_owned() + &lines.chain(more).collect::<String>()
}
