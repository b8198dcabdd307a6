//! Background jobs: commands that outlast their call, and the agent's waking when one ends.

mod board;
mod job;
mod tools;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Agent, AnyTool, Halt, Moment, Plugin, PluginRequest, RewindPart, StepContext};
use coppice_protocol::{
    Activity, Caller, Context, Delivery, Event, EventBody, JOBS_PLUGIN as ID, JobRequest, Result, SessionId,
    Source, TurnStatus, route,
};
use coppice_store::{Mail, Session};
pub use job::start;
use serde_json::Value;

/// Or a job that the agent starts again at each waking would keep it going for ever.
const MAX_WAKES: u32 = 3;

pub struct Jobs;

#[async_trait]
impl Plugin for Jobs {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Background jobs",
            summary: "Servers and long commands run while the agent goes on.",
        }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(tools::List), Arc::new(tools::Read), Arc::new(tools::Kill)]
    }

    async fn answer(&self, _: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, JobRequest {
            ListJobs(call) => board::jobs(&call.session).iter().map(|job| job.info()).collect(),
            GetJobOutput(call) => board::find(&call.session, &call.job)?.tail(),
            KillJob(call) => board::find(&call.session, &call.job)?.kill().await,
            EndJobsWhenIdle(_) => job::end_when_idle(),
        }}
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        let ended =
            (step.moment != Moment::Idle).then(|| board::take_news(&step.session.summary.id)).flatten();
        let context = |text| Context { source: ID.into(), label: "Jobs".into(), text, data: Value::Null };
        Ok(ended.map(context).into_iter().collect())
    }

    async fn react(&self, agent: &Arc<Agent>, event: &Event) {
        match &event.body {
            EventBody::User(message) if message.source.as_ref().is_none_or(|source| source.plugin != ID) => {
                board::set_wakes_left(&event.session, MAX_WAKES);
            }
            EventBody::TurnEnd(end) if end.status == TurnStatus::Completed => {
                wake(agent, &event.session).await
            }
            EventBody::TurnEnd(_) => board::set_wakes_left(&event.session, 0),
            _ => {}
        }
    }

    /// Stop leaves a server running, but no job then wakes the agent.
    async fn halt(&self, _: &Arc<Agent>, session: &SessionId, cause: Halt) -> Result<()> {
        board::set_wakes_left(session, 0);
        let mut jobs = board::jobs(session);
        jobs.retain(|job| match cause {
            Halt::Stop => false,
            Halt::Restore { since } => job.info().started >= since,
            Halt::Delete => true,
        });
        for job in jobs {
            job.kill().await;
            // The conversation that knew of it is going.
            job.take_news();
        }
        if cause == Halt::Delete {
            board::forget(session);
        }
        Ok(())
    }

    async fn rewind_part(
        &self,
        _: &Arc<Agent>,
        session: &Session,
        withdrawn: &[Event],
    ) -> Result<RewindPart> {
        let jobs = board::jobs(&session.summary.id);
        let running = jobs.iter().map(|job| job.info()).filter(|job| {
            job.end.is_none() && withdrawn.first().is_some_and(|first| job.started >= first.time)
        });
        let notes =
            running.map(|job| format!("The background job \"{}\" will be ended.", job.label)).collect();
        Ok(RewindPart { notes, ..RewindPart::default() })
    }
}

/// A running agent hears of an ended job at its next step, and one that may not be woken at its next turn.
async fn wake(agent: &Arc<Agent>, session: &SessionId) {
    let send = async {
        if !board::may_wake(session) {
            return Ok(());
        }
        let summary = agent.store.session(session).await?.summary;
        // A subagent that has reported has nobody to tell.
        if summary.activity == Activity::Idle
            && summary.parent_agent().is_none()
            && let Some(text) = board::take_news(session)
        {
            board::spend_wake(session);
            let source = Source { plugin: ID.into(), label: "bash".into(), session: None, data: Value::Null };
            agent.send(session, Mail { source: Some(source), ..Mail::new(text, Delivery::Steer) }).await?;
        }
        Result::<()>::Ok(())
    };
    if let Err(error) = send.await {
        tracing::warn!(%error, "a job's end did not wake its session");
    }
}
