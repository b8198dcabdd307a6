use coppice_protocol::{
    Activity, CreateSession, Delivery, Error, ErrorCode, EventId, GetSession, GetTrace, GetTraceDetail,
    GetTranscript, ListSessions, Permission, Result, SendMessage, Sent, SessionDetail, SessionId,
    SessionSummary, Stop, Timestamp, TraceDetail, TraceRecord, TranscriptView, WorkspaceId, WorkspaceSummary,
    as_command,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nothing;
use crate::http::route::Asker;

/// A line of `coppice sessions`.
#[derive(Serialize, JsonSchema)]
pub struct ListedSession {
    id: SessionId,
    title: String,
    cwd: String,
    workspace: WorkspaceId,
    running: bool,
    /// For the person's approval or answer.
    waiting: bool,
    archived: bool,
    pinned: bool,
    unread: bool,
    /// Milliseconds since the Unix epoch.
    time: Timestamp,
}

impl From<SessionSummary> for ListedSession {
    fn from(session: SessionSummary) -> Self {
        let SessionSummary { id, title, cwd, workspace, archived, pinned, unread, updated_at: time, .. } =
            session;
        let running = session.activity != Activity::Idle;
        let waiting = session.asks || session.activity == Activity::Waiting;
        Self { id, title, cwd, workspace, running, waiting, archived, pinned, unread, time }
    }
}

pub(super) async fn list_workspaces(asker: Asker, _: Nothing) -> Result<Vec<WorkspaceSummary>> {
    Ok(asker.call(ListSessions).await?.workspaces)
}

pub(super) async fn list_sessions(asker: Asker, _: Nothing) -> Result<Vec<ListedSession>> {
    let sessions = asker.call(ListSessions).await?.sessions.into_iter();
    Ok(sessions.filter(|session| session.parent_agent().is_none()).map(Into::into).collect())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Place {
    workspace: WorkspaceId,
}

pub(super) async fn create_session(asker: Asker, Place { workspace }: Place) -> Result<SessionDetail> {
    asker.call(CreateSession { workspace, model: None, permission: None }).await
}

pub(super) async fn get_session(asker: Asker, _: Nothing) -> Result<SessionDetail> {
    asker.call(GetSession { session: asker.session().await? }).await
}

pub(super) async fn list_messages(asker: Asker, _: Nothing) -> Result<TranscriptView> {
    asker.call(GetTranscript { session: asker.session().await? }).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Message {
    /// At most 4 MiB. It cannot be a slash command.
    text: String,
    #[serde(default)]
    delivery: Delivery,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Accepted {
    /// The id that it will have in the conversation.
    message: EventId,
}

pub(super) async fn send_message(asker: Asker, Message { text, delivery }: Message) -> Result<Accepted> {
    let session = asker.session().await?;
    let forbidden = |message| Err(Error::new(ErrorCode::Forbidden, message));
    if as_command(&text).is_some() {
        return forbidden("Only a person runs slash commands.");
    }
    // Or the token would be a way out of the sandbox.
    if asker.call(GetSession { session: session.clone() }).await?.permission == Permission::DangerFullAccess {
        return forbidden("Only a person writes to a session that has full access.");
    }
    match asker.call(SendMessage { session, text, delivery }).await? {
        Sent::Message(message) => Ok(Accepted { message }),
        Sent::Command(_) => Err(Error::internal("A message ran as a command.")),
    }
}

pub(super) async fn stop_session(asker: Asker, _: Nothing) -> Result<SessionDetail> {
    asker.call(Stop { session: asker.session().await? }).await?;
    get_session(asker, Nothing {}).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Since {
    /// Only the records after this event.
    after: Option<EventId>,
}

pub(super) async fn get_trace(asker: Asker, Since { after }: Since) -> Result<Vec<TraceRecord>> {
    asker.call(GetTrace { session: asker.session().await?, after }).await
}

pub(super) async fn get_record(asker: Asker, _: Nothing) -> Result<TraceDetail> {
    asker.call(GetTraceDetail { event: asker.id.as_str().into() }).await
}
