//! Work that a session leaves running beyond its turn, and what binds a subagent to its parent.

use std::sync::Arc;

use coppice_protocol::{
    Activity, Delegation, Event, EventBody, EventId, Permission, QueueEdit, RestoreTarget, Result, SessionId,
    SessionSummary, Timestamp, ToolCard, ToolStatus, UserMessage,
};
use coppice_store::{Move, Session};
use serde::Deserialize;

use crate::{Agent, Call, Conversation, Fold, Signal, calls::blank_card, run::Log};

/// Why a session's work is being ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Halt {
    Stop,
    /// What was done `since` then is about to be taken back. The session's head must stay where it is.
    Restore {
        since: Timestamp,
    },
    Delete,
}

impl Agent {
    /// Every plugin is asked, since one that is now switched off may have started something.
    pub async fn halt(self: &Arc<Self>, session: &SessionId, cause: Halt) -> Result<()> {
        let mut outcome = Ok(());
        for plugin in self.plugins() {
            outcome = outcome.and(plugin.halt(self, session, cause).await);
        }
        outcome
    }

    /// A rollback of files alone ends nothing.
    pub(crate) async fn halt_for(self: &Arc<Self>, target: &RestoreTarget, head_move: &Move) -> Result<()> {
        let point = match target {
            RestoreTarget::Rewind { message, .. } => message,
            _ if head_move.from != head_move.to => &head_move.to,
            _ => return Ok(()),
        };
        self.halt(&head_move.session, Halt::Restore { since: self.store.event(point).await?.time }).await
    }

    /// Takes a plugin's messages out of the session's queue.
    pub async fn withdraw_mail(&self, session: &SessionId, plugin: &str) -> Result<()> {
        for queued in self.store.queue(session).await? {
            // It fails for one that has just been delivered.
            if queued.source.is_some_and(|source| source.plugin == plugin)
                && self.store.edit_queued(session, &queued.id, &QueueEdit::Remove).await.is_ok()
            {
                self.signal(Signal::Changed(session.clone()));
            }
        }
        Ok(())
    }

    pub fn runs_any(&self) -> bool {
        !self.runs.lock().is_empty()
    }

    /// It is in a turn, in any process, or about to start one.
    pub async fn is_at_work(&self, session: &SessionId) -> Result<bool> {
        // The inbox first: a message that has left it has marked the session as running.
        Ok(self.runs_here(session)
            || self.store.controls(session).await?.mail
            || self.store.session(session).await?.summary.activity != Activity::Idle)
    }

    /// The sessions that a subagent works for, its parent first.
    pub async fn superiors(&self, session: &SessionSummary) -> Result<Vec<Session>> {
        let mut chain: Vec<Session> = Vec::new();
        while let Some(parent) = chain.last().map_or(session, |last| &last.summary).parent_agent().cloned() {
            chain.push(self.store.session(&parent).await?);
        }
        Ok(chain)
    }
}

impl Call<'_> {
    /// Gives the card of a call that is still running its [`Output::data`](crate::Output::data).
    pub fn show_data(&self, subject: &str, data: serde_json::Value) {
        let Some((event, Ok(block))) =
            self.step.row.rsplit_once('-').map(|(event, block)| (event.into(), block.parse()))
        else {
            return;
        };
        let card =
            ToolCard { subject: subject.into(), status: ToolStatus::Running, data, ..blank_card(self.tool) };
        self.agent.signal(Signal::Call {
            session: self.step.session.clone(),
            event,
            block,
            card,
            output: String::new(),
        });
    }
}

impl Conversation {
    /// The message that opened the last turn.
    pub fn opening(&self) -> Option<&UserMessage> {
        match &self.last_turn().first()?.body {
            EventBody::User(message) => Some(message),
            _ => None,
        }
    }
}

#[derive(Default)]
struct LastDelegation(Option<EventId>);

impl Fold for LastDelegation {
    fn apply(&mut self, event: &Event) {
        if let EventBody::User(UserMessage { source: Some(source), .. }) = &event.body
            && let Ok(delegation) = Delegation::deserialize(&source.data)
        {
            self.0 = Some(delegation.answers);
        }
    }
}

impl Log {
    /// The message under which the steps that answer `message` are logged.
    pub fn answering(&self, message: &EventId) -> EventId {
        let delegated = self.session.summary.parent_agent();
        let delegated =
            delegated.and_then(|_| self.conversation.fold(|last: &LastDelegation| last.0.clone()));
        delegated.unwrap_or_else(|| message.clone())
    }

    /// A subagent never has more than those above it have now.
    pub async fn capped(&self, own: Permission) -> Result<Permission> {
        let superiors = self.agent.superiors(&self.session.summary).await?;
        Ok(superiors.iter().fold(own, |own, superior| match (own, superior.permission) {
            // The same sandbox, but auto also checks each command.
            (Permission::WorkspaceWrite, Permission::Auto) => Permission::Auto,
            (own, above) => own.min(above),
        }))
    }
}
