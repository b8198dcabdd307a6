//! One turn of a guest: finding or starting its process, prompting it, and following it to the end.

use std::{collections::BTreeSet, path::PathBuf, time::Duration};

use coppice_acp::{Fault, Incoming, SessionUpdate};
use coppice_agent::{Agent, GuestTurn, read_text, replace_text};
use coppice_protocol::{
    Author, Context, Error, ErrorCode, EventBody, EventId, Finish, Permission, PlanMode, Result, SessionId,
    TimelineFilter,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{
    Guests, ID,
    entry::{self, Entry},
    process::{self, Process},
    prompt,
    record::Recorder,
};

/// How long a guest has to wind down after Stop.
const GRACE: Duration = Duration::from_secs(2);
/// The most restored files that a guest is told of.
const NAMED: u32 = 40;
/// The plugins whose context holds for any agent.
const BRIEFERS: [&str; 5] = ["branches", "hooks", "mentions", "plan", "questions"];

/// What the guest's own history holds. That cannot be rewound, so this does not follow a rewind.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    guest: String,
    folder: PathBuf,
    /// The guest's id for the session.
    session: String,
    /// The last message that it was sent.
    message: EventId,
}

pub fn thread_path(agent: &Agent, session: &SessionId) -> PathBuf {
    agent.data_folder().join(ID).join(format!("{session}.json"))
}

/// A process between two turns.
pub struct Idle {
    pub session: SessionId,
    thread: Thread,
    /// What its sandbox was made for.
    confinement: (Permission, bool),
    pub process: Process,
}

fn stopped() -> Error {
    Error::new(ErrorCode::Cancelled, "Stopped.")
}

pub async fn run(guests: &Guests, turn: &mut GuestTurn<'_>) -> Result<()> {
    let entry = entry::find(turn.config(), &turn.guest().model)?;
    turn.brief(&BRIEFERS).await?;
    if turn.view().conversation.opening().is_some_and(|message| message.text.starts_with('/')) {
        turn.brief(&["skills"]).await?;
    }
    let (view, cancel) = (turn.view(), turn.cancel().clone());
    let (id, folder) = (view.session.summary.id.clone(), view.places.workspace.clone());
    let is_planning = view.conversation.state::<PlanMode>().on;
    let permission = if is_planning { Permission::ReadOnly } else { view.session.permission };
    let confinement = (permission, turn.config().network);
    let (message, earlier) = {
        let events = view.conversation.events().iter().rev();
        let mut messages = events.filter(|it| matches!(it.body, EventBody::User(_))).map(|it| it.id.clone());
        (messages.next().ok_or_else(stopped)?, messages.next())
    };

    let path = thread_path(view.agent, &id);
    let known = read_text(&path)?.and_then(|text| serde_json::from_str::<Thread>(&text).ok());
    let known = known
        .filter(|it| it.guest == entry.id && it.folder == folder && Some(&it.message) == earlier.as_ref());
    let is_fit = |idle: &Idle| {
        let Idle { thread, process, .. } = idle;
        Some(thread) == known.as_ref()
            && idle.confinement == confinement
            && process.entry == entry
            && !process.peer.closed.is_cancelled()
    };
    let (mut process, session, remembers) = match guests.take(&id) {
        Some(idle) if is_fit(&idle) => (idle.process, idle.thread.session, true),
        unfit => {
            if let Some(idle) = unfit {
                idle.process.end().await;
            }
            start(turn, &entry, permission, known).await?
        }
    };
    let transcript = if remembers { None } else { prompt::transcript(turn.view().conversation) };
    if transcript.is_some() {
        let text = format!(
            "{} does not hold the conversation as it now stands, so it starts a new session and is given the kept transcript.",
            entry.name
        );
        let label = format!("{} starts afresh from the transcript", entry.name);
        let context = Context { source: ID.into(), label, text, data: Value::Null };
        turn.append(coppice_db::new_id(), EventBody::Context(context)).await?;
    }
    if let Some(earlier) = earlier.filter(|_| remembers) {
        tell_of_restores(turn, &earlier).await?;
    }
    let contents = prompt::contents(&turn.view(), transcript, process.sees_images()).await?;
    while let Ok(stale) = process.incoming.try_recv() {
        process.decline(stale);
    }

    turn.view().agent.store.note_recording(&session, &id).await?;
    // Until it answers, nobody knows what its history holds.
    replace_text(&path, "")?;
    let mut recorder = Recorder::new(turn, permission == Permission::ReadOnly);
    let params = json!({ "sessionId": session, "prompt": contents });
    let answer = follow(&mut process, &mut recorder, params, &cancel).await;
    let thread = Thread { guest: entry.id, folder, session, message };
    let saved = match &answer {
        Ok(_) => replace_text(&path, &json!(thread).to_string()),
        Err(_) => Ok(()),
    };
    let has_answered = answer.is_ok();
    let outcome =
        if cancel.is_cancelled() { Err(stopped()) } else { answer.and_then(|it| verdict(&entry.name, &it)) };
    match outcome {
        Ok(()) => guests.keep(Idle { session: id, thread, confinement, process }),
        Err(_) if has_answered => process.end().await,
        Err(_) => process.kill().await,
    }
    let recorded = recorder.finish(if outcome.is_ok() { Finish::Complete } else { Finish::Incomplete }).await;
    outcome.and(recorded).and(saved)
}

/// A guest that keeps its history believes the files to be as it left them after that message.
async fn tell_of_restores(turn: &mut GuestTurn<'_>, message: &EventId) -> Result<()> {
    let (agent, workspace) = (turn.view().agent.clone(), turn.view().session.summary.workspace.clone());
    let since = agent.store.event(message).await?.time;
    let filter = TimelineFilter { author: Some(Author::Restore), paths: NAMED, ..TimelineFilter::default() };
    let restores = agent.workspace(&workspace).await?.timeline(&filter, None, NAMED).await?.nodes;
    let paths: BTreeSet<_> =
        restores.into_iter().filter(|node| node.time >= since).flat_map(|node| node.paths).collect();
    if paths.is_empty() {
        return Ok(());
    }
    let listed: String = paths.iter().take(NAMED as usize).map(|path| format!("\n- {path}")).collect();
    let text = format!(
        "The user has restored files since your last turn, these among them. Read one again before you rely on it.{listed}"
    );
    let context = Context { source: "files".into(), label: "Changed files".into(), text, data: Value::Null };
    turn.append(coppice_db::new_id(), EventBody::Context(context)).await.map(drop)
}

/// Also answers with the guest's id for the session, and whether that is the `known` one.
async fn start(
    turn: &GuestTurn<'_>,
    entry: &Entry,
    permission: Permission,
    known: Option<Thread>,
) -> Result<(Process, String, bool)> {
    let (view, config) = (turn.view(), turn.config());
    let policy = if permission == Permission::DangerFullAccess {
        None
    } else if let Err(problem) = coppice_sandbox::probe().await {
        let refusal = |error: Error| match error.code {
            ErrorCode::Forbidden => Error::new(
                error.code,
                format!("{} was not started, since nothing can confine it.\n{problem}", entry.name),
            ),
            _ => error,
        };
        turn.approve_unconfined(shell_words::join(&entry.words)).await.map_err(refusal)?;
        None
    } else {
        let policy = view.agent.sandbox_policy(view.session, view.places, config, permission).await?;
        Some(process::confine(policy, entry, config)?)
    };
    let starting = async {
        let folder = &view.places.workspace;
        let mut process = Process::start(entry, folder, policy.as_ref(), config).await?;
        if let Some(Thread { session, .. }) = known
            && process.reopen_session(&session, folder).await?
        {
            return Ok((process, session, true));
        }
        let session = process.open_session(folder).await?;
        Ok((process, session, false))
    };
    turn.cancel().run_until_cancelled(starting).await.ok_or_else(stopped)?
}

/// Sends the prompt, and records what follows until the guest answers it.
async fn follow(
    process: &mut Process,
    recorder: &mut Recorder<'_, '_>,
    params: Value,
    cancel: &CancellationToken,
) -> Result<Value> {
    let session = params["sessionId"].clone();
    let mut answer = std::pin::pin!(process.peer.request("session/prompt", params));
    let (limit, mut last_chance) = (process.entry.silence_limit, None::<Instant>);
    let answer = loop {
        let deadline = last_chance.unwrap_or_else(|| Instant::now() + limit);
        tokio::select! {
            biased;
            () = cancel.cancelled(), if last_chance.is_none() => {
                process.peer.notify("session/cancel", json!({ "sessionId": session }));
                last_chance = Some(Instant::now() + GRACE);
            }
            // A command may rightly be silent for long.
            () = sleep_until(deadline), if last_chance.is_some() || !recorder.is_in_call() => {
                return Err(process.silent(limit, "silence_seconds"));
            }
            answer = &mut answer => break answer,
            Some(message) = process.incoming.recv() => hear(process, recorder, &session, message).await?,
        }
    };
    for _ in 0..process.incoming.len() {
        if let Ok(message) = process.incoming.try_recv() {
            hear(process, recorder, &session, message).await?;
        }
    }
    match answer {
        Ok(answer) => Ok(answer),
        Err(fault) => Err(process.explain(fault).await),
    }
}

async fn hear(
    process: &Process,
    recorder: &mut Recorder<'_, '_>,
    session: &Value,
    message: Incoming,
) -> Result<()> {
    match (message.method.as_str(), &message.id) {
        ("session/update", None) if message.params["sessionId"] == *session => {
            if let Ok(update) = SessionUpdate::deserialize(&message.params["update"]) {
                recorder.hear(update, message.heard).await?;
            }
        }
        ("session/request_permission", Some(id)) => {
            let answer = match Deserialize::deserialize(&message.params) {
                Ok(request) => Ok(recorder.permit(request, &process.peer.closed).await?),
                Err(cause) => Err(Fault::new(Fault::INVALID_PARAMS, cause.to_string())),
            };
            process.peer.respond(id.clone(), answer);
        }
        _ => process.decline(message),
    }
    Ok(())
}

fn verdict(name: &str, answer: &Value) -> Result<()> {
    match answer["stopReason"].as_str() {
        Some("cancelled") => Err(stopped()),
        Some("refusal") => Err(Error::new(ErrorCode::Rejected, format!("{name} refused to go on."))),
        Some("max_tokens" | "max_turn_requests") => {
            Err(Error::new(ErrorCode::Rejected, format!("{name} reached its limit for one turn."))
                .with_hint("Send \"continue\" to go on."))
        }
        _ => Ok(()),
    }
}
