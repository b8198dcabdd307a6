//! Agent presets: a choice of tools, and standing instructions.

mod creator;
mod files;
mod tool_names;

use std::{collections::HashSet, path::Path, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, CommandContext, Config, Conversation, Moment, Plugin, PluginRequest, StepContext,
    blocking,
};
use coppice_protocol::{
    AgentPreset, AgentPresets, Caller, Check, CommandInfo, CommandOutcome, Context, Error, PLAN_TOOL,
    PresetRequest, Result, STANDARD_PRESET, SessionId, SessionState, route,
};
use coppice_store::Session;
use serde::Deserialize;
use serde_json::Value;
use tool_names::{KnownTools, names};

const ID: &str = "presets";
const LABEL: &str = "Preset";

/// `[plugins.presets]` in `config.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    default: Option<String>,
}

fn default_id(agent: &Agent) -> Result<String> {
    let settings: Settings = agent.config()?.plugin_settings(ID)?;
    Ok(settings.default.map_or_else(|| STANDARD_PRESET.into(), |id| id.trim().to_lowercase()))
}

async fn list(agent: &Agent) -> Result<AgentPresets> {
    let (folder, default) = (files::folder(agent), default_id(agent)?);
    blocking(move || Ok(files::read_all(&folder, default))).await
}

/// By its id or its name.
async fn find(agent: &Agent, wanted: &str) -> Result<AgentPreset> {
    let (AgentPresets { built_in, own, broken, .. }, wanted) = (list(agent).await?, wanted.to_lowercase());
    let all = || built_in.iter().chain(&own);
    if let Some(preset) = all().find(|preset| preset.id == wanted) {
        return Ok(preset.clone());
    }
    if let Some((_, error)) = broken.into_iter().find(|(id, _)| *id == wanted) {
        return Err(error);
    }
    all().find(|preset| preset.name.to_lowercase() == wanted).cloned().ok_or_else(|| {
        let known = all().map(|preset| preset.id.as_str()).collect::<Vec<_>>().join(", ");
        Error::not_found(format!("There is no preset \"{wanted}\"."))
            .with_hint(format!("Choose one of: {known}."))
    })
}

async fn choose(agent: &Arc<Agent>, session: &SessionId, wanted: &str) -> Result<()> {
    agent.set_state(session, find(agent, wanted).await?).await
}

/// The nearest session above this one whose preset is settled. One that has had no message has none yet.
async fn maker(agent: &Agent, session: &Session) -> Option<SessionId> {
    if let Some(parent) = session.summary.parent_agent() {
        return Some(parent.clone());
    }
    let (mut origin, mut seen) = (session.summary.origin.clone()?, HashSet::new());
    // Imported sessions may name each other.
    while seen.insert(origin.session.clone()) {
        let above = agent.store.session(&origin.session).await.ok()?;
        if above.totals.turns > 0 || above.states.contains_key(AgentPreset::KEY) {
            return Some(origin.session);
        }
        origin = above.summary.origin?;
    }
    None
}

pub struct Presets;

#[async_trait]
impl Plugin for Presets {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Agent presets",
            summary: "Sets of tools and instructions to start a session with.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<Settings>(ID).map(drop)
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        creator::tools()
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("preset", "[NAME]", "Choose this session's tools and standing instructions")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let (agent, session) = (command.agent, &command.session.summary.id);
        if !command.arguments.is_empty() {
            choose(agent, session, command.arguments).await?;
            return Ok(CommandOutcome::Notice { text: format!("The preset is now {}.", command.arguments) });
        }
        let AgentPresets { built_in, own, broken, default, .. } = list(agent).await?;
        let unchosen = if command.session.totals.turns == 0 { default } else { STANDARD_PRESET.into() };
        let current = Some(agent.store.state::<AgentPreset>(session).await?.id).filter(|id| !id.is_empty());
        let current = current.unwrap_or(unchosen);
        let line = |preset: &AgentPreset| {
            format!("{} {}  {}", if preset.id == current { '*' } else { ' ' }, preset.id, preset.description)
        };
        let lines = built_in
            .iter()
            .chain(&own)
            .map(line)
            .chain(broken.iter().map(|(_, error)| format!("! {}", error.message)));
        Ok(CommandOutcome::Notice { text: lines.collect::<Vec<_>>().join("\n") })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        let folder = files::folder(agent);
        route! { request.parse()?, PresetRequest {
            ListAgentPresets(_) => list(agent).await?,
            ChooseAgentPreset(call) => choose(agent, &call.session, &call.id).await?,
            SaveAgentPreset(call) => {
                let known = KnownTools::of(agent);
                blocking(move || files::save(&folder, call.0, &known)).await?
            },
            DeleteAgentPreset(call) => blocking(move || files::delete(&folder, &call.id)).await?,
        }}
    }

    /// Before a first message, a session takes the preset of the one that made it, or else the default.
    async fn admit(&self, agent: &Arc<Agent>, session: &Session) -> Result<()> {
        if session.totals.turns > 0 || session.states.contains_key(AgentPreset::KEY) {
            return Ok(());
        }
        let preset = match (maker(agent, session).await, default_id(agent)?) {
            (Some(maker), _) => agent.store.state(&maker).await?,
            (None, id) if id == STANDARD_PRESET && session.summary.origin.is_none() => return Ok(()),
            (None, id) => find(agent, &id).await?,
        };
        agent.set_state(&session.summary.id, preset).await
    }

    fn withhold(&self, conversation: &Conversation, tools: &mut Vec<Arc<dyn AnyTool>>) {
        let Some(allowed) = conversation.state::<AgentPreset>().tools else { return };
        // Plan mode is the person's choice, and needs its way out.
        tools.retain(|tool| {
            tool.name() == PLAN_TOOL || allowed.iter().any(|pattern| names(pattern, tool.name()))
        });
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        let text = match step.conversation.state::<AgentPreset>().instructions {
            _ if step.moment == Moment::Idle => None,
            text if !text.is_empty() => {
                Some(format!("The user's standing instructions for this session:\n{text}"))
            }
            _ => {
                step.has_told(ID, LABEL).then(|| "The earlier preset's instructions no longer apply.".into())
            }
        };
        Ok(text.and_then(|text| step.tell(ID, LABEL, usize::MAX, text)).into_iter().collect())
    }

    async fn checks(&self, agent: &Arc<Agent>, _: Option<&Path>) -> Vec<Check> {
        let broken = list(agent).await.map(|presets| presets.broken).unwrap_or_default();
        let problems: Vec<_> = broken.into_iter().map(|(_, error)| error.message).collect();
        (!problems.is_empty()).then(|| Check::of(ID, "", problems)).into_iter().collect()
    }
}
