//! Writing a session for an agent that runs elsewhere. No model is asked, and no plugin reacts.

use std::sync::Arc;

use coppice_db::FileLock;
use coppice_protocol::{
    EventBody, EventId, ModelChoice, Permission, Result, SessionId, ToolCall, ToolResult,
};
use coppice_store::Session;

use crate::{Agent, Signal, agent::busy, call::Running, calls::blank_card, run::Log, turn::Turn};

/// Holds the session's lock.
pub struct Scribe {
    pub agent: Arc<Agent>,
    pub session: Session,
    lock: FileLock,
}

impl Scribe {
    /// Fails while Coppice's own agent runs the session.
    pub async fn open(agent: &Arc<Agent>, id: &SessionId) -> Result<Self> {
        let lock = agent.claim_unless_running(id).await?.ok_or_else(busy)?;
        Ok(Self { agent: agent.clone(), session: agent.store.session(id).await?, lock })
    }

    /// All of them or none.
    pub async fn append(&mut self, events: Vec<(EventId, EventBody)>) -> Result<()> {
        self.agent.store.append_idle(&mut self.session, events).await?;
        self.agent.signal(Signal::Changed(self.session.summary.id.clone()));
        Ok(())
    }

    /// Runs a call through the gate and the checkpoints, like any other. The caller logs it, as the
    /// first block of `reply`.
    pub async fn run(
        &self,
        message: &EventId,
        reply: &EventId,
        call: &ToolCall,
        permission: Permission,
    ) -> Result<ToolResult> {
        let Self { agent, session, .. } = self;
        let (config, places) = (agent.config()?, agent.places(&session.summary)?);
        let model = config.model(Some(&ModelChoice::scripted("")))?;
        let mut log = Log::open(agent, &session.summary.id).await?;
        let (tools, run) = (log.tools().await, agent.begin_run(&session.summary.id));
        let turn = Turn { log: &mut log, run: &run, config, places, tools, message: message.clone(), model };
        let card = blank_card(&call.name);
        let running =
            Running { turn: &turn, event: reply, block: 0, call, permission, cut_short: false, card };
        let (result, _) = running.finish().await;
        agent.end_run(&run, None, None);
        log.close();
        Ok(result)
    }

    pub async fn close(self) -> Result<()> {
        drop(self.lock);
        self.agent.wake(&self.session.summary.id).await
    }
}
