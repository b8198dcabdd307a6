//! The session that a branch starts from: its repository, and the point in its conversation.

use std::{path::Path, time::Duration};

use coppice_agent::Agent;
use coppice_protocol::{
    Author, CheckpointId, Error, ErrorCode, Event, EventBody, EventId, ForkConversation, OriginKind, Result,
    SessionId, SourceReport, StartPoint, TimelineFilter,
};
use coppice_store::{NewSession, Session};

use super::{git::commit_of, worktree::Worktree};

const LISTED_IGNORED: usize = 20;
const FIRST_CHECKPOINT_MS: i64 = 60_000;
/// Editors run short git commands all the time.
const LOCK_PATIENCE: Duration = Duration::from_millis(500);

/// The session's worktree and its HEAD, or why no branch can be made from it.
pub async fn checkout(session: &Session) -> Result<(Worktree, String)> {
    let folder = &session.summary.cwd;
    let worktree = Worktree::around(Path::new(folder)).await?.ok_or_else(|| {
        Error::invalid(format!("{folder} is not in a git repository, and a branch needs one."))
            .with_hint("Run `git init` there and make a commit, or fork only the conversation.")
    })?;
    let head = commit_of(&worktree.top, "HEAD").await?.ok_or_else(|| {
        Error::invalid("The repository has no commit yet, and a branch starts from one.")
            .with_hint("Make a first commit, or fork only the conversation.")
    })?;
    Ok((worktree, head))
}

pub async fn wait_for_index(worktree: &Worktree) -> Result<()> {
    if worktree.held_lock().is_some() {
        tokio::time::sleep(LOCK_PATIENCE).await;
    }
    worktree.held_lock().map_or(Ok(()), |lock| {
        Err(Error::new(ErrorCode::Busy, format!("Git's index is locked by {}.", lock.display()))
            .with_hint("Wait for the other git command. If none is running, delete that file."))
    })
}

pub async fn inspect(agent: &Agent, session: &SessionId) -> Result<SourceReport> {
    let session = agent.store.session(session).await?;
    let has_history = agent.store.last_turn_end(&session.head).await?.is_some();
    let mut report = SourceReport { has_history, ..SourceReport::default() };
    match async { checkout(&session).await?.0.status().await }.await {
        Ok(status) => {
            report.uncommitted = status.changed.len() as u32;
            let files = status.ignored.into_iter().filter(|path| !path.ends_with('/'));
            report.ignored = files.take(LISTED_IGNORED).collect();
        }
        Err(error) => report.refusal = Some(error),
    }
    Ok(report)
}

/// A user message as a rewind names it, or any event by the start of its id.
async fn find_event(agent: &Agent, session: &Session, name: &EventId) -> Result<EventId> {
    match crate::find_message(&agent.store.user_messages(&session.head).await?, name.as_str()) {
        Err(error) if error.code == ErrorCode::NotFound => {
            agent.store.find_event(&session.head, name.as_str()).await
        }
        found => found,
    }
}

/// The user message that `prefix` names, if it opens a turn on the session's path.
pub async fn prompt(agent: &Agent, session: &Session, prefix: &EventId) -> Result<Event> {
    let id = find_event(agent, session, prefix).await?;
    let mut messages = agent.store.user_messages(&session.head).await?.into_iter();
    let opens = |event: &Event| matches!(&event.body, EventBody::User(message) if !message.steered);
    messages
        .find(|event| event.id == id && opens(event))
        .ok_or_else(|| Error::invalid(format!("Message {id} does not open a turn of this conversation.")))
}

/// The last event that a child inherits. A running turn is never inherited.
pub async fn boundary(agent: &Agent, session: &Session, point: &StartPoint) -> Result<EventId> {
    let (store, head) = (&agent.store, &session.head);
    match point {
        StartPoint::Latest => store.last_turn_end(head).await?.ok_or_else(|| {
            Error::invalid("The session has no completed turn to inherit.")
                .with_hint("Wait for its turn to end, or start with a blank conversation.")
        }),
        StartPoint::After(message) => {
            let message = find_event(agent, session, message).await?;
            store.turn_end_from(head, &message).await?.ok_or_else(|| {
                Error::invalid(format!("Message {message} is not in a completed turn of this conversation."))
                    .with_hint("Wait for its turn to end, or choose an earlier message.")
            })
        }
        StartPoint::Before(message) => prompt(agent, session, message)
            .await?
            .parent
            .ok_or_else(|| Error::internal("A message has no parent.")),
    }
}

/// The checkpoint with the files as they were at `point`.
pub async fn checkpoint(agent: &Agent, session: &Session, point: &StartPoint) -> Result<CheckpointId> {
    let workspace = agent.workspace(&session.summary.workspace).await?;
    let time = match point {
        StartPoint::Before(message) => {
            let message = prompt(agent, session, message).await?;
            // The person's edits from before a message are logged only after it is sent.
            match workspace.checkpoint_before(&[message.id]).await? {
                Some(checkpoint) => return Ok(checkpoint),
                None => message.time,
            }
        }
        _ => agent.store.event(&boundary(agent, session, point).await?).await?.time,
    };
    if agent.store.branch_in(&session.summary.workspace).await?.is_some_and(|branch| time < branch.created_at)
    {
        return Err(Error::not_found(
            "That message is older than this branch, so its files are in the parent's checkpoints.",
        )
        .with_hint("Start from that message in the parent's conversation, or take today's files."));
    }
    let mut nodes = workspace.timeline(&TimelineFilter::default(), Some(0), u32::MAX).await?.nodes;
    let earlier = nodes.iter().rposition(|node| node.time <= time);
    let is_pruned =
        nodes.get(earlier.map_or(0, |index| index + 1)).is_some_and(|next| next.author == Author::Pruned);
    // The first checkpoint is taken in the background, and may end after a short first turn.
    let is_first = earlier.is_none()
        && nodes
            .first()
            .is_some_and(|first| first.author == Author::Baseline && first.time - time < FIRST_CHECKPOINT_MS);
    if is_pruned || (earlier.is_none() && !is_first) {
        return Err(Error::not_found("No checkpoint holds the files as they were at that message.")
            .with_hint("Branch with today's files, or from a later message."));
    }
    Ok(nodes.swap_remove(earlier.unwrap_or(0)).checkpoint)
}

pub async fn fork(agent: &Agent, call: ForkConversation) -> Result<SessionId> {
    let source = agent.store.session(&call.session).await?;
    let inherits = Some((call.session, boundary(agent, &source, &call.point).await?));
    let title = if call.name.trim().is_empty() { source.summary.title.clone() } else { call.name };
    let new = NewSession { title, inherits, ..NewSession::child_of(&source, OriginKind::Fork) };
    agent.create_session(&new).await.map(|()| new.id)
}
