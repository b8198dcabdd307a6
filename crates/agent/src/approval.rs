//! Asking the person.

use coppice_protocol::{Approval, ApprovalId, ApprovalReason, Error, ErrorCode, Result, SessionId};
use tokio::sync::oneshot;

use crate::{Agent, Signal, calls::not_started, run::Run};

pub(crate) struct Question {
    approval: Approval,
    answer: oneshot::Sender<bool>,
}

/// What the person is to be shown. See [`Approval`].
pub(crate) struct Ask {
    pub reason: ApprovalReason,
    pub subject: String,
    pub note: Option<String>,
    pub patch: Option<String>,
    pub rules: Vec<String>,
}

impl Ask {
    pub fn new(reason: ApprovalReason, subject: String) -> Self {
        Self { reason, subject, note: None, patch: None, rules: Vec::new() }
    }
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

    /// Fails, in words for the model, unless the person allows it.
    pub(crate) async fn ask(&self, run: &Run, tool: &str, ask: Ask) -> Result<()> {
        let Ask { reason, subject, note, patch, rules } = ask;
        let approval =
            Approval { id: coppice_db::new_id(), tool: tool.into(), reason, subject, note, patch, rules };
        let why = match (&approval.note, approval.reason) {
            (Some(cause), reason @ (ApprovalReason::NoCheckpoint | ApprovalReason::Flagged)) => {
                format!("{reason} ({cause})")
            }
            (_, reason) => reason.to_string(),
        };
        let denied = |message| Err(Error::new(ErrorCode::Forbidden, message));
        let session = self.store.session(&run.session).await?;
        if !self.enabled_plugins().iter().all(|plugin| plugin.may_ask(&session)) {
            return denied(format!(
                "this call needs approval because {why}, and this session cannot ask for it."
            ));
        }
        if !self.options.can_ask {
            return denied(format!(
                "this call needs approval because {why}, and nobody is there to give it."
            ));
        }
        // Calls that run side by side ask one after the other.
        let _only_question = run.asking.lock().await;
        self.store.set_waiting(&run.session, true).await?;
        let (answer, answered) = oneshot::channel();
        *run.question.lock() = Some(Question { approval, answer });
        self.signal(Signal::Changed(run.session.clone()));
        let answer = match run.cancel.run_until_cancelled(answered).await {
            Some(Ok(true)) => Ok(()),
            Some(_) => denied(format!("the user rejected this call. It needed approval because {why}.")),
            None => Err(not_started()),
        };
        run.question.lock().take();
        self.store.set_waiting(&run.session, false).await?;
        self.signal(Signal::Changed(run.session.clone()));
        answer
    }
}
