//! Asking the person.

use coppice_protocol::{Approval, ApprovalId, Error, Result, SessionId};
use tokio::sync::oneshot;

use crate::{Agent, Signal, run::Run};

pub(crate) struct Question {
    approval: Approval,
    answer: oneshot::Sender<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answer {
    Allowed,
    Rejected,
    Nobody,
    Stopped,
}

impl Agent {
    /// The approval that the session waits for in this process.
    pub fn approval(&self, session: &SessionId) -> Option<Approval> {
        self.run(session)?.question.lock().as_ref().map(|question| question.approval.clone())
    }

    pub fn answer(&self, session: &SessionId, id: &ApprovalId, allow: bool) -> Result<()> {
        let question =
            self.run(session).and_then(|run| run.question.lock().take_if(|open| open.approval.id == *id));
        let question = question.ok_or_else(|| Error::not_found("That approval is no longer waiting."))?;
        let _ = question.answer.send(allow);
        Ok(())
    }

    pub(crate) async fn ask(&self, run: &Run, approval: Approval) -> Result<Answer> {
        if !self.options.can_ask {
            return Ok(Answer::Nobody);
        }
        // Calls that run side by side ask one after the other.
        let _only_question = run.asking.lock().await;
        self.store.set_waiting(&run.session, true).await?;
        let (answer, answered) = oneshot::channel();
        *run.question.lock() = Some(Question { approval, answer });
        self.signal(Signal::Changed(run.session.clone()));
        let answer = match run.cancel.run_until_cancelled(answered).await {
            Some(Ok(true)) => Answer::Allowed,
            Some(_) => Answer::Rejected,
            None => Answer::Stopped,
        };
        run.question.lock().take();
        self.store.set_waiting(&run.session, false).await?;
        self.signal(Signal::Changed(run.session.clone()));
        Ok(answer)
    }
}
