//! Task passports: a task's state in a file that other agent programs read and write too. Versions
//! only rise, so a rewind leaves a passport alone and the model is told that it is ahead.

mod bag;
mod command;
mod compiled;
mod conformance;
mod fields;
mod files;
mod landing;
mod ledger;
mod lock;
mod merge;
mod pack_tools;
mod packing;
mod tools;

use std::{collections::BTreeMap, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, CommandContext, Config, Fold, Plugin, PluginRequest, RewindPart, StepContext,
};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Context, Event, EventBody, PassportRequest, RecordAuthor, Result,
    route,
};
use coppice_store::Session;
use ledger::Ledger;
use serde_json::{Map, Value};

const ID: &str = "passport";

pub struct Passports;

pub async fn create(
    agent: &Agent,
    fields: Map<String, Value>,
    author: &RecordAuthor,
) -> Result<coppice_protocol::Passport> {
    Ledger::open(agent)?.create(fields, author).await
}

/// The version of each passport that the conversation last saw.
#[derive(Default)]
struct Known(BTreeMap<String, u32>);

impl Fold for Known {
    fn apply(&mut self, event: &Event) {
        if let EventBody::ToolResult(result) = &event.body
            && result.card.tool.starts_with("task_passport_")
            && let Some((id, version)) =
                result.card.data["passport_id"].as_str().zip(result.card.data["state_version"].as_u64())
        {
            self.0.insert(id.to_owned(), version as u32);
        }
    }
}

#[async_trait]
impl Plugin for Passports {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Task passports",
            summary: "Hands a task's state to another agent program or machine.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<ledger::Settings>(ID).map(drop)
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![
            Arc::new(tools::List),
            Arc::new(tools::Open),
            Arc::new(tools::New),
            Arc::new(tools::Checkpoint),
            Arc::new(pack_tools::Pack),
            Arc::new(pack_tools::Land),
            Arc::new(pack_tools::Conformance),
        ]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(
            "passport",
            "[ID | new | set | add | history | pack | land | check]",
            "List, change, pack or land task passports",
        )])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        command::run(command).await
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        let (request, ledger, person) = (request.parse()?, Ledger::open(agent)?, &RecordAuthor::PERSON);
        if matches!(request, PassportRequest::ListPassports(_) | PassportRequest::OpenPassport(_)) {
            crate::notes::watch(agent, ledger.folder.clone());
        } else {
            caller.must_be_person()?;
        }
        route! { request, PassportRequest {
            ListPassports(_) => ledger.list().await?,
            OpenPassport(call) => ledger.view(&call.id).await?,
            NewPassport(call) => ledger.create(fields::of([("title", call.title.into()), ("goal", call.goal.into())]), person).await?,
            SavePassport(call) => ledger.save(&call.id, call.expected_version, call.patch, Map::new(), person).await?,
            RevertPassport(call) => ledger.revert(&call.id, call.to).await.map(drop)?,
            PackPassport(call) => packing::for_person(&ledger, call).await?,
            LandPack(call) => landing::for_person(&ledger, call).await?,
        }}
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        if !step.starts_afresh() {
            return Ok(Vec::new());
        }
        let mut known = step.conversation.fold(|known: &Known| known.0.clone());
        // These include what it wrote in turns that were rewound.
        for id in step.agent.store.records_written_by(ID, &step.session.summary.id).await? {
            known.entry(id).or_default();
        }
        let mut lines = Vec::new();
        for (id, seen) in known {
            let read = async { Ledger::open(step.agent)?.read(&id).await };
            if let Some(passport) = read.await.ok().filter(|passport| passport.version() > seen) {
                lines.push(format!(
                    "The task passport {id} is ahead of this conversation, at version {}. Open it before you rely on it.",
                    passport.version()
                ));
            }
        }
        Ok(Vec::from_iter(
            (!lines.is_empty()).then(|| step.tell(ID, "Task passport", 2000, lines.join("\n"))).flatten(),
        ))
    }

    async fn rewind_part(
        &self,
        agent: &Arc<Agent>,
        session: &Session,
        withdrawn: &[Event],
    ) -> Result<RewindPart> {
        let mut part = RewindPart::default();
        let Some(first) = withdrawn.first() else { return Ok(part) };
        for id in agent.store.records_written_by(ID, &session.summary.id).await? {
            let Ok(ledger) = Ledger::open(agent) else { break };
            let writes = agent.store.record_writes(ledger.key(&id), first.time).await?;
            if writes.iter().any(|write| {
                withdrawn.iter().any(|message| write.author.message.as_ref() == Some(&message.id))
            }) {
                part.notes.push(format!(
                    "The task passport {id} keeps what these turns wrote, since other programs read it."
                ));
            }
        }
        Ok(part)
    }
}
