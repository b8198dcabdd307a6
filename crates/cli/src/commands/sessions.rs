//! `sessions` and `show`.

use std::process::ExitCode;

use coppice_protocol::{
    Activity, GetTranscript, ListSessions, Result, Role, SessionSummary, TranscriptMessage,
};
use serde_json::json;

use crate::{client::Client, terminal};

/// Of a tool's result or injected context. `--json` has it all.
const SHOWN_LINES: usize = 6;

pub async fn list(client: &Client) -> Result<ExitCode> {
    let sessions = client.call(ListSessions).await?.sessions;
    if sessions.is_empty() && !client.json {
        terminal::note("There are no sessions yet. Start one with `coppice run \"what to do\"`.");
    }
    let entry = |session: &SessionSummary| {
        let SessionSummary { id, title, cwd, archived, updated_at, activity, .. } = session;
        json!({ "id": id, "title": title, "cwd": cwd, "running": *activity != Activity::Idle, "archived": archived, "time": updated_at })
    };
    let line = |session: &SessionSummary| {
        let state = match session.activity {
            Activity::Running => "  [running]",
            Activity::Waiting => "  [waiting]",
            Activity::Idle if session.archived => "  [archived]",
            Activity::Idle => "",
        };
        let title = if session.title.is_empty() { "(empty)" } else { &session.title };
        format!("{}  {}  {}  {title}{state}", session.id, terminal::time(session.updated_at), session.cwd)
    };
    client.answer(&sessions.iter().map(entry).collect::<Vec<_>>(), || {
        sessions.iter().map(line).collect::<Vec<_>>().join("\n")
    })
}

pub async fn show(client: &Client, session: &str) -> Result<ExitCode> {
    let transcript = client.call(GetTranscript { session: client.host.find_session(session).await? }).await?;
    client.answer(&transcript, || {
        let heading = format!("{}  {}\n{}", transcript.id, transcript.title, transcript.cwd);
        [heading]
            .into_iter()
            .chain(transcript.messages.iter().map(paragraph))
            .collect::<Vec<_>>()
            .join("\n\n")
    })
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
