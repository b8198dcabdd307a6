//! Who may change the surface: a turn between two steps, or whoever holds an idle session.

use std::sync::Arc;

use coppice_db::FileLock;
use coppice_protocol::{EventBody, Reshape, Result, SessionId};
use coppice_store::Session;
use tokio_util::sync::CancellationToken;

use crate::{
    Agent, Conversation, Model, Room, Signal,
    agent::busy,
    run::{Log, Run},
};

/// An idle session, kept from running. Messages queue up meanwhile, and Stop fires [`Held::cancel`].
pub struct Held {
    log: Log,
    release: Release,
}

struct Release {
    agent: Arc<Agent>,
    run: Arc<Run>,
    lock: Option<FileLock>,
}

impl Drop for Release {
    fn drop(&mut self) {
        let (agent, session) = (self.agent.clone(), self.run.session.clone());
        agent.end_run(&self.run, self.lock.take(), None);
        self.agent.tasks.spawn(async move { _ = agent.wake(&session).await });
    }
}

impl Held {
    pub fn conversation(&self) -> &Conversation {
        &self.log.conversation
    }

    pub fn session(&self) -> &Session {
        &self.log.session
    }

    pub fn cancel(&self) -> &CancellationToken {
        &self.release.run.cancel
    }

    pub async fn commit(mut self, reshape: Reshape) -> Result<Reshape> {
        self.log.append(EventBody::Reshape(reshape.clone())).await?;
        self.log.close();
        Ok(reshape)
    }
}

impl Agent {
    /// Fails with `Busy` while the session runs.
    pub async fn hold(self: &Arc<Self>, session: &SessionId) -> Result<Held> {
        let lock = self.claim_unless_running(session).await?.ok_or_else(busy)?;
        let release = Release { agent: self.clone(), run: self.begin_run(session), lock: Some(lock) };
        let log = Log::open(self, session).await?;
        self.signal(Signal::Started { session: session.clone(), head: log.conversation.head().clone() });
        Ok(Held { log, release })
    }

    /// Whether this process runs the session now.
    pub fn runs_here(&self, session: &SessionId) -> bool {
        self.run(session).is_some()
    }

    /// Reads a session's conversation, running or not. Reading it again soon loads only what is new.
    pub async fn read_conversation<T>(
        self: &Arc<Self>,
        session: &SessionId,
        read: impl FnOnce(&Session, &Conversation) -> T,
    ) -> Result<T> {
        let log = Log::open(self, session).await?;
        let answer = read(&log.session, &log.conversation);
        log.close();
        Ok(answer)
    }
}

impl Log {
    /// Logs what the plugins change before a request. Answers whether the request has shrunk.
    pub async fn reshape(
        &mut self,
        model: &Model,
        overflow: bool,
        cancel: &CancellationToken,
    ) -> Result<bool> {
        let before = self.conversation.surface().revision();
        for index in 0..self.plugins.len() {
            while let Some(reshape) = self.plugins[index].tidy(&self.agent, &self.conversation) {
                self.append(EventBody::Reshape(reshape)).await?;
            }
        }
        for index in 0..self.plugins.len() {
            let Self { agent, session, conversation, plugins } = &*self;
            let room = Room { agent, session, conversation, model, overflow, cancel };
            if let Some(reshape) = plugins[index].make_room(&room).await? {
                self.append(EventBody::Reshape(reshape)).await?;
            }
        }
        Ok(self.conversation.surface().revision() != before)
    }
}
