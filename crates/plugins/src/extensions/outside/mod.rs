//! Agents that run outside Coppice. Each conversation of theirs has a session here that mirrors it,
//! so their steps are on the timeline, and a rewind takes them back like any others.

mod hooked;
mod mirror;
mod setup;
mod shared;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Agent, Plugin, PluginRequest, RewindPart, blocking};
use coppice_protocol::{Caller, Event, EventBody, OutsideRequest, Result, route};
use coppice_store::Session;
use serde_json::Value;
pub(crate) use setup::is_own_group;

const ID: &str = "outside";

pub struct Outside;

#[async_trait]
impl Plugin for Outside {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Outside agents",
            summary: "Puts the steps of Claude Code and Codex on the timeline, and shares tools over MCP.",
        }
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, OutsideRequest {
            ReportHook(call) => hooked::record(agent, call).await?,
            ListHookSetups(call) => blocking(move || setup::list(call.folder)).await?,
            SetUpHooks(call) => {
                caller.must_be_person()?;
                blocking(move || setup::change(call)).await?
            },
            ListSharedTools(_) => shared::tools(agent).map(|tool| tool.spec()).collect(),
            CallSharedTool(call) => {
                if call.may_restore {
                    caller.must_be_person()?;
                }
                shared::call(agent, call).await?
            },
        }}
    }

    async fn rewind_part(&self, _: &Arc<Agent>, _: &Session, withdrawn: &[Event]) -> Result<RewindPart> {
        let sender = withdrawn.iter().find_map(|event| match &event.body {
            EventBody::User(message) => message.source.as_ref().filter(|source| source.plugin == ID),
            _ => None,
        });
        let note = sender.map(|sender| {
            format!("{} keeps its own conversation, and is not told of this rewind.", sender.label)
        });
        Ok(RewindPart { notes: Vec::from_iter(note), ..RewindPart::default() })
    }
}
