//! The model's own hand on its context: a map of it, a way to clear a span, and a way to look
//! under a summary. The person gets the same map as an inspector, and can pin messages.

mod clear;
mod map;
mod pins;
mod recall;
mod reminder;

use std::{collections::BTreeMap, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, CommandContext, Config, Conversation, Moment, Plugin, PluginRequest, StepContext,
};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Context, ContextPins, Error, MindRequest, Reshape, Result, route,
};
use serde::Deserialize;
use serde_json::Value;

const ID: &str = "mind";
const USAGE: &str = "[NUMBER | pin NUMBER | unpin NUMBER | clear FROM TO [NOTES] | find WORDS]";

pub struct Mind;

/// `[plugins.mind]`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    min_clear_tokens: u64,
    min_notes_chars: usize,
    max_notes_chars: usize,
    self_collapse: bool,
    /// Zero switches any of the three thresholds off.
    reminder_ratio: f64,
    reminder_tokens: u64,
    reminder_steps: u32,
    reminder_interval: u32,
    guidance: Option<String>,
    /// Guidance by the name of a preset, in lower case.
    preset_guidance: BTreeMap<String, String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            min_clear_tokens: 1000,
            min_notes_chars: 200,
            max_notes_chars: 16_000,
            self_collapse: true,
            reminder_ratio: 0.7,
            reminder_tokens: 0,
            reminder_steps: 100,
            reminder_interval: 25,
            guidance: None,
            preset_guidance: BTreeMap::new(),
        }
    }
}

fn settings(agent: &Agent) -> Result<Settings> {
    agent.config()?.plugin_settings(ID)
}

/// A new tool costs the provider's cache, so these wait for a compaction, which has lost it anyway.
fn is_wanted(conversation: &Conversation) -> bool {
    conversation.surface().revision() > 0
        || conversation.asks_about(&["mind_map", "clear_mind", "clear your mind"])
}

#[async_trait]
impl Plugin for Mind {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Context tools",
            summary: "Shows what the model sees, and lets it clear and recall parts of that.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<Settings>(ID).map(drop)
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(map::MindMap), Arc::new(clear::ClearMind), Arc::new(recall::Recall)]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("context", USAGE, "Show what the model sees, and what each block costs")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let (agent, session) = (command.agent, &command.session.summary.id);
        let (verb, rest) = first_word(command.arguments);
        let text = match verb.to_lowercase().as_str() {
            "" => {
                let text =
                    agent.read_conversation(session, |_, it| map::table(&map::blocks(it.surface()))).await?;
                return Ok(CommandOutcome::Panel { panel: "context".into(), focus: None, text });
            }
            "find" => agent.read_conversation(session, |_, it| recall::search(it, rest)).await??,
            "clear" => clear::for_person(agent, session, rest).await?,
            verb @ ("pin" | "unpin") => {
                let message = agent
                    .read_conversation(session, |_, it| Ok(numbered(it, number(rest)?)?.id.clone()))
                    .await??;
                pins::set(agent, session, message, verb == "pin").await?;
                format!("Message {rest} is {verb}ned.")
            }
            _ => agent.read_conversation(session, |_, it| map::text_at(it, number(verb)?)).await??,
        };
        Ok(CommandOutcome::Notice { text })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, MindRequest {
            InspectContext(call) => agent.read_conversation(&call.session, |_, it| map::blocks(it.surface())).await?,
            GetContextBlock(call) => {
                agent.read_conversation(&call.session, |_, it| map::text(it.surface(), &call.event, call.kind)).await??
            },
            PinInContext(call) => {
                caller.must_be_person()?;
                pins::set(agent, &call.session, call.message, call.pinned).await?
            },
        }}
    }

    fn tidy(&self, agent: &Agent, conversation: &Conversation) -> Option<Reshape> {
        clear::pending(conversation).or_else(|| clear::tombstones(conversation, &settings(agent).ok()?))
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        if step.moment == Moment::Idle {
            return Ok(Vec::new());
        }
        let pins = step.conversation.state::<ContextPins>();
        let mut contexts: Vec<_> =
            pins.0.iter().filter_map(|message| pins::said_again(step.conversation, message)).collect();
        contexts.extend(reminder::due(step, &settings(step.agent)?));
        Ok(contexts)
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

fn number(text: &str) -> Result<usize> {
    let hint = || format!("Usage: /context {USAGE}");
    text.parse()
        .map_err(|_| Error::invalid(format!("\"{text}\" is not the number of a message.")).with_hint(hint()))
}

fn numbered(conversation: &Conversation, number: usize) -> Result<&Arc<coppice_protocol::Event>> {
    conversation
        .events()
        .get(number)
        .ok_or_else(|| Error::not_found(format!("There is no message {number}.")))
}
