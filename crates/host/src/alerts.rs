//! Notices that an agent of this process has finished, or needs the person.

use std::{collections::HashMap, time::Duration};

use coppice_protocol::{
    Activity, Alert, AlertKind, Caller, ChatChange, ErrorCode, GetRun, GetState, ListRuns, OpenQuestions,
    PlanMode, Row, RowBody, RunChanged, RunStatus, SessionDetail, SessionId, SessionState, SessionSummary,
    TurnEnd, TurnStatus, Update,
};

use crate::Host;

/// What is known of a session since it was last idle.
#[derive(Default)]
struct Work {
    /// This process had work meanwhile. A turn of `coppice run` reports in its own terminal.
    is_ours: bool,
    waits: bool,
    reply: String,
    end: Option<TurnEnd>,
}

impl Host {
    pub async fn watch_for_alerts(self, tell: impl Fn(Alert)) {
        let mut updates = self.subscribe(None);
        let (mut sessions, mut runs) = (HashMap::<SessionId, Work>::new(), HashMap::new());
        loop {
            for numbered in updates.next().await {
                match numbered.update {
                    Update::Chat { session, change: ChatChange::Stored { rows, .. } } => {
                        rows.into_iter()
                            .for_each(|row| sessions.entry(session.clone()).or_default().hear(row));
                    }
                    // An end that could not be stored, as on a full disk.
                    Update::Chat { session, change: ChatChange::Put { row } } => {
                        sessions.entry(session).or_default().hear(*row);
                    }
                    Update::Session(detail) => {
                        let mut work = sessions.remove(&detail.summary.id).unwrap_or_default();
                        let goes_on = detail.summary.activity != Activity::Idle;
                        work.is_ours = work.is_ours || goes_on && self.is_working(Duration::ZERO).await;
                        if let Some((kind, text)) = work.alert(&detail, &self).await {
                            let SessionSummary { id, title, .. } = detail.summary.clone();
                            tell(Alert { session: id, title, kind, text });
                        }
                        sessions.extend(goes_on.then_some((detail.summary.id, work)));
                    }
                    other => {
                        if let Some(RunChanged(id)) = other.news()
                            && let Some(alert) = self.run_alert(id, &mut runs).await
                        {
                            tell(alert);
                        }
                    }
                }
            }
        }
    }

    /// When a workflow run comes to a gate, spends its budget or ends. `known` has each run's last status.
    async fn run_alert(&self, id: String, known: &mut HashMap<String, RunStatus>) -> Option<Alert> {
        let runs = self.call(Caller::Program, ListRuns::default()).await.ok()?;
        let status = runs.iter().find(|run| run.id == id)?.status;
        if known.insert(id.clone(), status)? == status || status == RunStatus::Running {
            return None;
        }
        let run = self.call(Caller::Program, GetRun { run: id }).await.ok()?;
        let (kind, text) = match (status, run.reason) {
            (RunStatus::Waiting, _) => (AlertKind::Waiting, run.gates.first()?.title.clone()),
            (RunStatus::Paused, Some(why)) if why.code == ErrorCode::TooLarge => {
                (AlertKind::Waiting, why.message)
            }
            (RunStatus::Failed, Some(why)) => (AlertKind::Failed, why.message),
            (RunStatus::Complete, _) => (AlertKind::Finished, String::new()),
            _ => return None,
        };
        // A click on the notice opens the session, so there must be one.
        let session = self.agent.store.session(&run.summary.session).await.ok()?.summary.id;
        Some(Alert { session, title: run.summary.title, kind, text })
    }
}

impl Work {
    fn hear(&mut self, row: Row) {
        match row.body {
            RowBody::User { .. } => (self.reply, self.end) = Default::default(),
            RowBody::Text { text, .. } => self.reply = text,
            RowBody::TurnEnd(end) => self.end = Some(end),
            _ => {}
        }
    }

    async fn alert(&mut self, session: &SessionDetail, host: &Host) -> Option<(AlertKind, String)> {
        let SessionSummary { id, activity, .. } = &session.summary;
        let waited = std::mem::replace(&mut self.waits, *activity == Activity::Waiting);
        if self.is_ours && self.waits && !waited {
            let subject = session.approval.as_ref().map(|approval| approval.subject.clone());
            return Some((AlertKind::Waiting, subject.unwrap_or_default()));
        }
        let end = self.end.take_if(|_| self.is_ours && *activity == Activity::Idle)?;
        match end.status {
            // A subagent reports to the agent that started it.
            _ if session.summary.parent_agent().is_some() => None,
            TurnStatus::Interrupted => None,
            TurnStatus::Failed => {
                let error = end.error?;
                tracing::info!(session = %id, code = ?error.code, "a turn failed");
                Some((AlertKind::Failed, error.message))
            }
            TurnStatus::Completed => Some(match open_question(host, id).await {
                Some(question) => (AlertKind::Waiting, question),
                None => (AlertKind::Finished, std::mem::take(&mut self.reply)),
            }),
        }
    }
}

/// A question, or a plan to review, ends its turn.
async fn open_question(host: &Host, session: &SessionId) -> Option<String> {
    match state::<OpenQuestions>(host, session).await.and_then(|open| open.questions.into_iter().next()) {
        Some(first) => Some(first.question),
        None => state::<PlanMode>(host, session).await?.proposal,
    }
}

async fn state<S: SessionState>(host: &Host, session: &SessionId) -> Option<S> {
    let request = GetState { session: session.clone(), key: S::KEY.into() };
    serde_json::from_value(host.call(Caller::Program, request).await.ok()??).ok()
}
