//! Plan mode: `/plan`, `exit_plan_mode` and the review.

mod guard;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, Call, CallView, CommandContext, Conversation, Intent, Moment, Output, Places,
    Plugin, PluginRequest, Ruling, StepContext, Tool,
};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Context, Delivery, Error, EventId, PLAN_TOOL, PlanMode, PlanRequest,
    Result, SessionId, Source, route,
};
use coppice_store::{Mail, Session};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

const ID: &str = "plan";
const LABEL: &str = "Plan mode";
const MAX_PLAN_BYTES: usize = 256 * 1024;
const RULES: &str =
    "Plan mode is on. You can read, search and run commands that change nothing; all else is refused.";
const FINISH: &str =
    "Study the code, settle open choices with ask_user_question, then give the whole plan to exit_plan_mode.";

#[derive(Default)]
pub struct Plan {
    /// It was switched on in this process, perhaps in the middle of a step, which the step's own copy
    /// of the state does not show.
    used: AtomicBool,
}

impl Plan {
    /// A subagent is in the mode of the topmost session.
    async fn is_on(&self, agent: &Agent, session: &Session, conversation: &Conversation) -> Result<bool> {
        let summary = &session.summary;
        if summary.parent_agent().is_none()
            && !self.used.load(Ordering::Relaxed)
            && !conversation.state::<PlanMode>().on
        {
            return Ok(false);
        }
        let top =
            agent.superiors(summary).await?.pop().map_or_else(|| summary.id.clone(), |top| top.summary.id);
        Ok(agent.store.state::<PlanMode>(&top).await?.on)
    }

    async fn switch(&self, agent: &Arc<Agent>, session: &SessionId, on: bool) -> Result<()> {
        crate::subagents::refuse_in_subagent(&agent.store.session(session).await?)?;
        self.used.fetch_or(on, Ordering::Relaxed);
        agent.set_state(session, PlanMode { on, proposal: None }).await
    }
}

/// The mode ends only as the approval's turn starts, so a rewind to the approval brings the review back.
async fn review(agent: &Arc<Agent>, session: &SessionId, approve: bool) -> Result<EventId> {
    if agent.store.state::<PlanMode>(session).await?.proposal.is_none() {
        return Err(Error::not_found("No plan waits for review."));
    }
    let text = match approve {
        true => "The plan is approved. Carry it out.",
        false => "The plan is refused. Find out what should be different, then propose another.",
    };
    let source = Source { plugin: ID.into(), label: "/plan".into(), session: None, data: json!(approve) };
    agent.send(session, Mail { source: Some(source), ..Mail::new(text, Delivery::Queue) }).await
}

#[async_trait]
impl Plugin for Plan {
    fn about(&self) -> About {
        About { id: ID, name: "Plan mode", summary: "The agent changes nothing until you approve its plan." }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(Propose)]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(
            "plan",
            "[MESSAGE|off|approve|refuse]",
            "Plan first, and change nothing until approved",
        )])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let (agent, session) = (command.agent, &command.session.summary.id);
        let word = command.arguments.to_lowercase();
        if word == "approve" || word == "refuse" {
            return Ok(CommandOutcome::Turn { message: review(agent, session, word == "approve").await? });
        }
        self.switch(agent, session, word != "off").await?;
        Ok(match word.as_str() {
            "off" => CommandOutcome::Notice { text: "Plan mode is off.".into() },
            "" | "on" => CommandOutcome::Notice { text: "Plan mode is on. /plan off ends it.".into() },
            _ => {
                let message = agent.send(session, Mail::new(command.arguments, Delivery::Queue)).await?;
                CommandOutcome::Turn { message }
            }
        })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, PlanRequest {
            SetPlanMode(call) => self.switch(agent, &call.session, call.on).await?,
            ReviewPlan(call) => review(agent, &call.session, call.approve).await.map(drop)?,
            RenderPlan(call) => coppice_agent::blocking(move || Ok(coppice_render::markdown(&call.plan))).await?,
        }}
    }

    async fn guard(&self, call: &CallView<'_>) -> Result<Ruling> {
        match self.is_on(call.agent, call.session, call.conversation).await? {
            true => guard::rule(call),
            false => Ok(Ruling::Pass),
        }
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        if step.moment == Moment::Idle {
            return Ok(Vec::new());
        }
        if step.moment == Moment::TurnStart {
            close_review(step).await?;
        }
        let text = match self.is_on(step.agent, step.session, step.conversation).await? {
            true if step.session.summary.parent_agent().is_some() => RULES.into(),
            true => format!("{RULES} {FINISH}"),
            false if step.has_told(ID, LABEL) => "Plan mode is off.".into(),
            false => return Ok(Vec::new()),
        };
        Ok(step.tell(ID, LABEL, usize::MAX, text).into_iter().collect())
    }
}

/// A verdict or the person's own words answer a proposal. A job's or a subagent's report does not.
async fn close_review(step: &StepContext<'_>) -> Result<()> {
    let approved = match step.conversation.opening().and_then(|message| message.source.as_ref()) {
        Some(source) if source.plugin == ID => source.data == true,
        // A forked subagent inherits a review that its parent has since had.
        _ if step.session.summary.parent_agent().is_some() && step.conversation.state::<PlanMode>().on => {
            true
        }
        None if step.conversation.state::<PlanMode>().proposal.is_some() => false,
        _ => return Ok(()),
    };
    let close = |mode: &mut PlanMode| {
        *mode = PlanMode { on: mode.on && !approved, proposal: None };
        Ok(())
    };
    step.agent.change_state(&step.session.summary.id, close).await
}

#[derive(Deserialize, JsonSchema)]
struct Proposal {
    /// Markdown that opens with a heading.
    plan: String,
}

struct Propose;

#[async_trait]
impl Tool for Propose {
    type Arguments = Proposal;
    const NAME: &str = PLAN_TOOL;
    const DESCRIPTION: &str = "In plan mode, give the user your finished plan to review. It ends your turn, and plan \
        mode ends only if they approve.";

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.state::<PlanMode>().on
    }

    fn intent(&self, Proposal { plan }: &Proposal, _: &Places) -> Result<Intent> {
        if plan.len() > MAX_PLAN_BYTES {
            return Err(Error::invalid("The plan is longer than 256 KiB."));
        }
        let heading = plan.trim().lines().next().ok_or_else(|| Error::invalid("The plan is empty."))?;
        Intent::about(heading.trim_start_matches('#').trim())
    }

    async fn run(&self, Proposal { plan }: Proposal, call: &Call<'_>) -> Result<Output> {
        crate::subagents::refuse_in_subagent(call.session)?;
        let data = json!(plan);
        let propose = |mode: &mut PlanMode| {
            mode.proposal = Some(plan);
            mode.on
                .then_some(())
                .ok_or_else(|| Error::invalid("Plan mode is off, so there is nothing to leave."))
        };
        call.agent.change_state(&call.session.summary.id, propose).await?;
        Ok(Output { data, ends_turn: true, ..Output::done("The plan waits for the user's review.") })
    }
}
