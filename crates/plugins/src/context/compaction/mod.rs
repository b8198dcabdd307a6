//! Compaction: `/compact`, the ladder, and recovery from a request that was too long.

mod digest;
mod ladder;
mod report;
mod room;
mod summarise;

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, CommandContext, Config, Conversation, Plugin, PluginRequest, Room, StepContext, Summary,
};
use coppice_protocol::{
    Activity, Caller, CommandInfo, CommandOutcome, CompactSpan, CompactionRequest, CompactionSettings, Error,
    EventId, ModelChoice, Reshape, Result, SessionId, SummaryAuthor, SummaryCause, SummaryLaw, SurfaceChange,
    route,
};
use parking_lot::Mutex;
use serde_json::Value;

const ID: &str = "compaction";
const LEAST_SHARE_BYTES: usize = 4000;

#[derive(Default)]
pub struct Compactor {
    /// `/compact` commands that wait for a running session's next step, each with what to keep.
    wishes: Mutex<HashMap<SessionId, String>>,
}

fn settings(agent: &Agent) -> Result<CompactionSettings> {
    agent.config()?.plugin_settings::<CompactionSettings>(ID)?.checked()
}

/// How many tokens the model takes, if its settings or a refusal have told.
pub fn window(config: &Config, conversation: &Conversation, model: &ModelChoice) -> Option<u64> {
    conversation.fold(|ladder: &ladder::Ladder| ladder.window(model, config.facts(model).context_window))
}

/// The bytes in one of `parts` parts of the model's window, at four to a token, up to `most`.
pub fn share_of_window(step: &StepContext<'_>, parts: u64, most: usize) -> usize {
    let tokens = || {
        let config = step.agent.config().ok()?;
        window(&config, step.conversation, &config.choose(step.session.model.as_ref())?)
    };
    tokens()
        .map_or(most, |tokens| ((tokens / parts).saturating_mul(4) as usize).max(LEAST_SHARE_BYTES).min(most))
}

#[async_trait]
impl Plugin for Compactor {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Compaction",
            summary: "Replaces older messages with a summary, for the model only.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<CompactionSettings>(ID).map(drop)
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[
            ("compact", "[WHAT TO KEEP]", "Give the model a summary in place of the conversation so far"),
            ("uncompact", "", "Bring back the messages under the newest summary"),
            ("compaction", "", "Show how full the context is, and what summaries have cost"),
        ])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let (agent, session) = (command.agent, &command.session.summary.id);
        let text = match command.name {
            "compaction" => {
                let text = report::text(&report::report(agent, session).await?);
                return Ok(CommandOutcome::Panel { panel: ID.into(), focus: None, text });
            }
            "uncompact" => undo(agent, session, None).await?.to_string(),
            _ if command.session.summary.activity != Activity::Idle && agent.runs_here(session) => {
                self.wishes.lock().insert(session.clone(), command.arguments.into());
                "The conversation will be compacted before the next step.".into()
            }
            _ => {
                let whole = CompactSpan { session: session.clone(), span: None, notes: String::new() };
                compact(agent, whole, command.arguments).await?.to_string()
            }
        };
        Ok(CommandOutcome::Notice { text })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, CompactionRequest {
            GetPressure(call) => report::pressure(agent, &call.session).await?,
            GetCompactionReport(call) => report::report(agent, &call.session).await?,
            GetCompactionSettings(_) => agent.config()?.plugin_settings(ID)?,
            CompactSpan(call) => {
                caller.must_be_person()?;
                compact(agent, call, "").await?
            },
            UndoSummary(call) => {
                caller.must_be_person()?;
                undo(agent, &call.session, call.summary).await?
            },
        }}
    }

    async fn make_room(&self, room: &Room<'_>) -> Result<Option<Reshape>> {
        let (settings, surface) = (settings(room.agent)?, room.conversation.surface());
        let wish = if room.overflow { None } else { self.wishes.lock().remove(&room.session.summary.id) };
        let Some((wish, older)) = wish.and_then(|wish| Some((wish, ladder::older(room.conversation, 0, 0)?)))
        else {
            return room::make(room, &settings).await;
        };
        let job = room::job(room, &settings, SummaryLaw::Standard, &wish)?;
        let covered = room::cover(&job, room.conversation, older, SummaryCause::Asked, false).await?;
        covered.or_else(|failures| surface.measure(SurfaceChange::Failed { failures })).map(Some)
    }
}

pub async fn compact(agent: &Arc<Agent>, call: CompactSpan, wish: &str) -> Result<Reshape> {
    let held = agent.hold(&call.session).await?;
    let (conversation, config) = (held.conversation(), agent.config()?);
    let surface = conversation.surface();
    let range = call.span.map_or(Ok(0..surface.open_step()), |span| surface.locate(&span))?;
    if range.is_empty() {
        return Err(Error::not_found("There is nothing to compact yet."));
    }
    let reshape = if call.notes.trim().is_empty() {
        let (model, settings) = (config.model(held.session().model.as_ref())?, settings(agent)?);
        let room = Room {
            agent,
            session: held.session(),
            conversation,
            model: &model,
            overflow: false,
            cancel: held.cancel(),
        };
        let job = room::job(&room, &settings, SummaryLaw::Standard, wish)?;
        room::cover(&job, conversation, range, SummaryCause::Asked, false).await?.map_err(room::no_summary)?
    } else {
        surface.replace(
            &surface.span(range)?,
            Summary::notes(&config.mask_keys(call.notes), SummaryAuthor::Person),
        )?
    };
    held.commit(reshape).await
}

async fn undo(agent: &Arc<Agent>, session: &SessionId, wanted: Option<EventId>) -> Result<Reshape> {
    let held = agent.hold(session).await?;
    let surface = held.conversation().surface();
    let summaries = surface.blocks().iter().filter(|block| block.event.body.compaction().is_some());
    let found = summaries
        .filter(|block| wanted.as_ref().is_none_or(|id| *id == block.event.id))
        .max_by_key(|block| block.number);
    let summary = found.map(|block| block.event.id.clone()).ok_or_else(|| {
        Error::not_found("The model sees no such summary.")
            .with_hint("It may have been undone already. If a later summary covers it, undo that one first.")
    })?;
    let reshape = surface.measure(SurfaceChange::Undo { summary })?;
    held.commit(reshape).await
}
