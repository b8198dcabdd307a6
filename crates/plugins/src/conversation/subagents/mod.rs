//! Subagents: sessions that work for another's agent, with no more rights than it has.

mod delegate;
mod progress;
mod tools;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Agent, AnyTool, Halt, Moment, Plugin, PluginRequest, RewindPart, StepContext};
use coppice_protocol::{
    Activity, Caller, Context, Error, Event, EventBody, Result, SUBAGENTS_PLUGIN as ID, SessionId,
    SubagentRequest, TurnStatus, route,
};
use coppice_store::Session;
pub use delegate::{is_awaited, report_later, start, start_for_person, wait};
use serde_json::Value;

const ROLE: &str = "You are a subagent. Do only the task that your parent agent sent, in the folder that you share with it \
    and perhaps with other subagents. You cannot ask the user. Your last reply is all that the parent sees, so let it \
    hold what you found or changed.";

/// For what is between the person and the topmost session.
pub fn refuse_in_subagent(session: &Session) -> Result<()> {
    match session.summary.parent_agent() {
        Some(_) => {
            Err(Error::invalid("That cannot be done in a subagent.")
                .with_hint("Leave it to the parent session."))
        }
        None => Ok(()),
    }
}

pub struct Subagents;

#[async_trait]
impl Plugin for Subagents {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Subagents",
            summary: "The agent hands tasks to others that work side by side.",
        }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![
            Arc::new(tools::Start::<false>),
            Arc::new(tools::Start::<true>),
            Arc::new(tools::SendTo),
            Arc::new(tools::Interrupt),
            Arc::new(tools::List),
        ]
    }

    async fn answer(&self, agent: &Arc<Agent>, _: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, SubagentRequest {
            GetSubagent(call) => progress::of(agent, &call.session).await?.0,
        }}
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        let applies = step.moment != Moment::Idle && step.session.summary.parent_agent().is_some();
        Ok(applies
            .then(|| step.tell(ID, "Subagent", usize::MAX, ROLE.into()))
            .flatten()
            .into_iter()
            .collect())
    }

    /// Catches one that was started just as the turn was stopped.
    async fn react(&self, agent: &Arc<Agent>, event: &Event) {
        if matches!(&event.body, EventBody::TurnEnd(end) if end.status == TurnStatus::Interrupted)
            && let Err(error) = self.halt(agent, &event.session, Halt::Stop).await
        {
            tracing::warn!(%error, "a subagent did not stop");
        }
    }

    async fn halt(&self, agent: &Arc<Agent>, session: &SessionId, cause: Halt) -> Result<()> {
        delegate::expect_no_reports(session).await;
        for child in agent.store.subagents(session).await? {
            let child = &child.summary.id;
            match cause {
                Halt::Stop => agent.stop(child).await?,
                Halt::Restore { .. } => agent.stop(child).await.and(agent.halt(child, cause).await)?,
                Halt::Delete => agent.delete_session(child).await?,
            }
        }
        if matches!(cause, Halt::Restore { .. }) { agent.withdraw_mail(session, ID).await } else { Ok(()) }
    }

    async fn rewind_part(
        &self,
        agent: &Arc<Agent>,
        session: &Session,
        withdrawn: &[Event],
    ) -> Result<RewindPart> {
        if withdrawn.is_empty() {
            return Ok(RewindPart::default());
        }
        if session.summary.parent_agent().is_some() {
            return Err(Error::invalid("A subagent's changes belong to its parent's turn.")
                .with_hint("Rewind the parent session, or take back one step in the Timeline."));
        }
        let children =
            agent.store.subagents(&session.summary.id).await?.into_iter().map(|child| child.summary);
        let running = children.filter(|child| child.activity != Activity::Idle);
        let notes =
            running.map(|child| format!("The subagent \"{}\" will be stopped.", child.title)).collect();
        Ok(RewindPart { notes, ..RewindPart::default() })
    }
}
