//! The runs that the person started in a session, of which neither its chat nor its model would hear.

use std::collections::HashSet;

use coppice_agent::{Fold, StepContext};
use coppice_protocol::{
    Context, Event, EventBody, ListRuns, RUN_STARTED, Result, RunStatus, WORKFLOWS_PLUGIN as ID,
};
use serde_json::Value;

use crate::Run;

const MOST_NEWS: usize = 3;
const NEWS_BYTES: usize = 4000;

/// The labels of the starts that the chat shows, also before a summary.
#[derive(Default)]
struct Announced(HashSet<String>);

impl Fold for Announced {
    fn apply(&mut self, event: &Event) {
        if let EventBody::Context(context) = &event.body
            && context.label.starts_with(RUN_STARTED)
        {
            self.0.insert(context.label.clone());
        }
    }
}

/// That they have started, and how they ended.
pub async fn of_own_runs(step: &StepContext<'_>) -> Result<Vec<Context>> {
    let since = step.previous_turn_began().unwrap_or_default();
    let filter = ListRuns { session: Some(step.session.summary.id.clone()), ..ListRuns::default() };
    let mut recent = step.agent.store.runs(&filter).await?;
    recent.retain(|run| run.updated_at >= since);
    let mut news = Vec::new();
    for summary in recent.into_iter().take(MOST_NEWS).rev() {
        let label = format!("{RUN_STARTED}{}", summary.id);
        let is_new =
            summary.started_at >= since && !step.conversation.fold(|it: &Announced| it.0.contains(&label));
        let has_ended = matches!(summary.status, RunStatus::Complete | RunStatus::Failed);
        if !is_new && !has_ended {
            continue;
        }
        // A run that cannot be read must not stop the chat.
        let Some(run) = Run::open(step.agent, &summary.id).await.ok().filter(|run| run.is_by_person()) else {
            continue;
        };
        if is_new {
            let text = format!("The user began the {} run {}: {}", summary.preset, summary.id, summary.title);
            news.push(Context { source: ID.into(), label, text, data: Value::Null });
        }
        let ending = has_ended.then(|| format!("The user started a workflow. {}", run.describe()));
        news.extend(ending.and_then(|text| step.tell(ID, &summary.title, NEWS_BYTES, text)));
    }
    Ok(news)
}

impl Run {
    /// Brings the chat of a person's run up to date. Whatever it misses comes with the next turn.
    pub(crate) async fn tell_chat(&self) {
        let session = &self.start.summary.session;
        if self.is_by_person()
            && self.agent.store.session(session).await.is_ok()
            && let Err(error) = Box::pin(self.agent.refresh(session)).await
        {
            tracing::debug!(%error, "a run's news waits for its session's next turn");
        }
    }
}
