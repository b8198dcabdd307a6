//! Finishing what a dead process left half done. Only the holder of a session's lock may.

use std::sync::Arc;

use coppice_protocol::{Activity, Result, SessionId, TurnStatus};

use crate::{Agent, Signal, calls, run::Log, turn};

impl Agent {
    pub(crate) async fn recover_all(self: &Arc<Self>) -> Result<()> {
        for pending in self.store.pending_moves().await? {
            self.recover_if_abandoned(&pending.session).await;
        }
        self.tend().await
    }

    /// One session that cannot be recovered must not keep the others from opening. Its next use
    /// tries again, and reports the cause.
    pub(crate) async fn recover_if_abandoned(self: &Arc<Self>, session: &SessionId) {
        let recover = async {
            let Some(lock) = self.try_lock(session).await? else { return Ok(()) };
            let has_ended = self.store.session(session).await?.summary.activity == Activity::Idle;
            self.recover(session).await?;
            drop(lock);
            // Then nothing was abandoned, and a message sent just now was left to the lock's holder.
            if has_ended { self.wake(session).await } else { Ok(()) }
        };
        if let Err(error) = recover.await {
            tracing::debug!(%session, %error, "recovery failed");
        }
    }

    pub(crate) async fn recover(self: &Arc<Self>, id: &SessionId) -> Result<()> {
        let session = self.store.session(id).await?.summary;
        for pending in self.store.pending_moves().await?.iter().filter(|pending| pending.session == *id) {
            if pending.files.is_none()
                || self.workspace(&session.workspace).await?.landed(&pending.id).await?
            {
                self.store.commit_move(pending).await?;
            } else {
                self.store.drop_move(&pending.id).await?;
            }
            self.signal(Signal::Changed(pending.landing.clone()));
        }
        if session.activity != Activity::Idle {
            let mut log = Log::open(self, id).await?;
            let last_sign_of_life = session.updated_at;
            // Logs what the killed step had changed, before anything else can be taken for its work.
            if calls::unanswered(&log.conversation).is_some() {
                self.scan(&session.workspace).await;
            }
            let failure = self.failures.lock().get(id).cloned();
            let status = if failure.is_some() { TurnStatus::Failed } else { TurnStatus::Interrupted };
            turn::end(&mut log, status, failure, last_sign_of_life).await?;
            self.signal(Signal::Changed(id.clone()));
        }
        self.failures.lock().remove(id);
        Ok(())
    }
}
