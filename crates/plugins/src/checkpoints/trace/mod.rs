//! A session's log as records in time, and diffs rebuilt from it without any checkpoint.

mod records;
mod replay;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Agent, Plugin, PluginRequest, SecretFiles};
use coppice_protocol::{Caller, Result, TraceRequest, route};
pub use replay::replay;
use serde_json::Value;

pub struct Trace;

#[async_trait]
impl Plugin for Trace {
    fn about(&self) -> About {
        About {
            id: "trace",
            name: "Trajectory",
            summary: "Every record of a session in time, and the diffs that its calls imply.",
        }
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        let store = &agent.store;
        route! { request.parse()?, TraceRequest {
            GetTrace(call) => {
                let session = store.session(&call.session).await?;
                let mut events = store.path(&session.head, call.after.as_ref(), u32::MAX).await?;
                if caller == Caller::Program {
                    let mut secret_files = SecretFiles::default();
                    events.iter_mut().for_each(|event| secret_files.leave_out(&mut event.body));
                }
                events.into_iter().filter_map(records::record).collect()
            },
            GetTraceDetail(call) => records::detail(store, caller, &call.event).await?,
            ReplayTrace(call) => replay(agent, &store.session(&call.session).await?, call.from, call.to).await?,
        }}
    }
}
