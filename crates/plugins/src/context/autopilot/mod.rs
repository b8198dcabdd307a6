//! The memory autopilot. Where the person has switched it on, a side call reads each span of a
//! session once and files what will stay true in a vault, for the person to review.

mod command;
mod extract;
mod okf;
mod review;
mod triggers;
mod vault;
mod worker;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, CommandContext, Config, Conversation, Fold, Moment, Plugin, PluginRequest, Rewound,
    StepContext,
};
use coppice_protocol::{
    AutopilotRequest, Caller, CommandInfo, CommandOutcome, Context, Event, EventBody, ModelChoice, Result,
    WorkspaceId, route,
};
use coppice_store::records::RecordKey;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use vault::Vault;

const ID: &str = "autopilot";

#[derive(Default)]
pub struct Autopilot {
    triggers: Arc<triggers::Triggers>,
}

/// `[plugins.autopilot]`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    vault: Option<String>,
    idle_seconds: u32,
    /// Without both, each session is read by its own model.
    provider: Option<String>,
    model: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { vault: None, idle_seconds: 120, provider: None, model: None }
    }
}

impl Settings {
    fn of(agent: &Agent) -> Result<Self> {
        agent.config()?.plugin_settings(ID)
    }

    fn route(self) -> Option<ModelChoice> {
        Some(ModelChoice { provider: self.provider?, model: self.model?, effort: None })
    }
}

/// What the person chose for a workspace.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Choice {
    on: bool,
    /// Its folder in the vault. Empty until it is first switched on.
    project: String,
    server: Option<String>,
}

fn key(workspace: &WorkspaceId) -> RecordKey<'_> {
    RecordKey { kind: ID, scope: workspace.as_str(), id: "" }
}

async fn choice(agent: &Agent, workspace: &WorkspaceId) -> Result<Choice> {
    agent.store.record_value(key(workspace)).await
}

#[derive(Default)]
struct Announced(bool);

impl Fold for Announced {
    fn apply(&mut self, event: &Event) {
        self.0 |= matches!(&event.body, EventBody::Context(context) if context.source == ID);
    }
}

/// Whether the model was told that there is a vault to search.
pub fn is_announced(conversation: &Conversation) -> bool {
    conversation.fold(|announced: &Announced| announced.0)
}

#[async_trait]
impl Plugin for Autopilot {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Memory autopilot",
            summary: "Where you switch it on, files what sessions learn for you to review.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<Settings>(ID).map(drop)
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(
            "autopilot",
            "[on | off | now | accept | edit | delete | …]",
            "Review or switch the memory autopilot",
        )])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        command::run(command).await
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, AutopilotRequest {
            GetVault(call) => {
                Vault::of(agent, &call.workspace).await?.inspect(|vault| vault.watch(agent));
                review::view(agent, &call.workspace, call.limit).await?
            },
            EditVault(call) => {
                caller.must_be_person()?;
                review::edit(agent, &call.workspace, call.edit).await?
            },
        }}
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        if !step.starts_afresh() || !crate::notes::is_led_by_person(step.session) {
            return Ok(Vec::new());
        }
        // The autopilot's troubles show in its panel, and must not fail a turn.
        let has_entries = match step.moment {
            Moment::TurnStart => self.triggers.turn_starts(step).await.unwrap_or_else(|error| {
                tracing::debug!(%error, "the autopilot missed a turn");
                false
            }),
            _ => is_announced(step.conversation),
        };
        let text = "Earlier sessions left decisions, facts and conventions of this project in a vault. memory_search finds them.";
        Ok(Vec::from_iter(has_entries.then(|| step.tell(ID, "Memory vault", 400, text.into())).flatten()))
    }

    async fn react(&self, agent: &Arc<Agent>, event: &Event) {
        if let Err(error) = self.triggers.hear(agent, event).await {
            tracing::debug!(%error, "the autopilot missed an event");
        }
    }

    async fn rewound(&self, agent: &Arc<Agent>, rewound: &Rewound<'_>) -> Result<()> {
        review::flag_rewound(agent, rewound).await
    }

    async fn finish(&self, agent: &Arc<Agent>) {
        self.triggers.finish(agent).await;
    }
}
