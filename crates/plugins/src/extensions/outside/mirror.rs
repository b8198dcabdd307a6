//! The session that stands for an outside agent's conversation.

use std::sync::Arc;

use coppice_agent::{Agent, Scribe};
use coppice_db::{new_id, now};
use coppice_protocol::{
    Block, EventBody, EventId, Finish, ModelChoice, Result, Source, ToolCall, ToolResult, Totals, TurnEnd,
    TurnStatus, Usage, UserMessage,
};
use coppice_store::NewSession;
use coppice_workspace::Selection;
use sha2::{Digest, Sha256};

const CHANGES_SHOWN: u32 = 50;

/// The same id in every process, so that no table has to map another program's ids to ours.
pub fn derived_id<T: From<String>>(parts: &[&str]) -> T {
    let digest = Sha256::digest(parts.join("\0"));
    digest[..12].iter().map(|byte| char::from(b'a' + byte % 26)).collect::<String>().into()
}

pub struct Mirror {
    pub scribe: Scribe,
    /// Its `provider` is the agent's name.
    author: ModelChoice,
}

impl Mirror {
    /// Creates the session if this is the agent's first word, or the person has deleted it.
    pub async fn open(agent: &Arc<Agent>, new: &NewSession, name: &str, model: &str) -> Result<Self> {
        if agent.store.session(&new.id).await.is_err()
            && let Err(error) = agent.create_session(new).await
        {
            // Another process may have been first.
            agent.store.session(&new.id).await.map_err(|_| error)?;
        }
        let author = ModelChoice { provider: name.into(), model: model.into(), effort: None };
        Ok(Self { scribe: Scribe::open(agent, &new.id).await?, author })
    }

    /// The message of the turn that has not ended, if there is one.
    pub async fn open_turn(&self) -> Result<Option<EventId>> {
        let Scribe { agent, session, .. } = &self.scribe;
        match agent.store.event(&session.head).await?.body {
            EventBody::User(_) => Ok(Some(session.head.clone())),
            EventBody::ToolResult(_) => agent.store.newest_message(&session.summary.id).await,
            _ => Ok(None),
        }
    }

    pub async fn begin_turn(&mut self, text: String) -> Result<EventId> {
        let label = self.author.provider.clone();
        let source = Source { plugin: super::ID.into(), label, session: None, data: Default::default() };
        let message = UserMessage { text, source: Some(source), ..UserMessage::default() };
        let id: EventId = new_id();
        self.scribe.append(vec![(id.clone(), EventBody::User(message))]).await.map(|()| id)
    }

    /// Together, so that the conversation is whole at any moment and Coppice's agent can go on in it.
    pub async fn add_call(&mut self, reply: EventId, call: ToolCall, result: ToolResult) -> Result<()> {
        let events =
            vec![(reply, self.reply(Block::ToolCall(call))), (new_id(), EventBody::ToolResult(result))];
        self.scribe.append(events).await
    }

    /// Ends the open turn, if there is one, and says whether there was.
    pub async fn end_turn(&mut self, status: TurnStatus, text: String) -> Result<bool> {
        let Some(message) = self.open_turn().await? else { return Ok(false) };
        let Scribe { agent, session, .. } = &self.scribe;
        let workspace = agent.workspace(&session.summary.workspace).await?;
        workspace.give_up_detached(&session.summary.id).await?;

        let opening = agent.store.event(&message).await?;
        let mut totals = Totals::default();
        for event in agent.store.path(&session.head, opening.parent.as_ref(), u32::MAX).await? {
            totals.add(&event.body);
        }
        let changes = workspace.changes(Selection::Applied(vec![message]), 0, CHANGES_SHOWN).await?;
        let end = TurnEnd {
            status,
            error: None,
            totals,
            duration_ms: (now() - opening.time).max(0) as u64,
            changes: Some(changes).filter(|changes| changes.total > 0),
        };
        let reply = (!text.trim().is_empty()).then(|| self.reply(Block::Text { text }));
        let events = reply.into_iter().chain([EventBody::TurnEnd(end)]).map(|body| (new_id(), body));
        self.scribe.append(events.collect()).await.map(|()| true)
    }

    fn reply(&self, block: Block) -> EventBody {
        EventBody::Assistant(coppice_protocol::Reply {
            model: self.author.clone(),
            blocks: vec![block],
            finish: Finish::Complete,
            usage: Usage::default(),
            first_token_ms: 0,
            duration_ms: 0,
        })
    }
}
