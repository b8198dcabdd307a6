//! The tools that other agents may call. They are the model's own, behind the same gate.

use std::sync::Arc;

use coppice_agent::{Agent, AnyTool};
use coppice_db::new_id;
use coppice_protocol::{
    CallSharedTool, Error, EventId, Permission, Result, SEQUENTIAL_TOOL, SharedResult, ToolCall, TurnStatus,
};
use coppice_store::{NewSession, excerpt};

use super::mirror::{Mirror, derived_id};

const PREFIXES: [&str; 5] = ["rewind_", "work_state", "task_passport_", "memory_", SEQUENTIAL_TOOL];
const RESTORING: [&str; 2] = ["rewind_restore", "rewind_undo"];
const NAME_CHARS: usize = 60;

pub fn tools(agent: &Agent) -> impl Iterator<Item = Arc<dyn AnyTool>> {
    let all = agent.enabled_plugins().into_iter().flat_map(|plugin| plugin.tools());
    all.filter(|tool| PREFIXES.iter().any(|prefix| tool.name().starts_with(prefix)))
}

pub async fn call(agent: &Arc<Agent>, call: CallSharedTool) -> Result<SharedResult> {
    let CallSharedTool { workspace, connection, client, tool, arguments, may_restore } = call;
    if !tools(agent).any(|shared| shared.name() == tool) {
        return Err(Error::not_found(format!("There is no tool \"{}\".", excerpt(&tool, NAME_CHARS))));
    }
    let client = excerpt(&client, NAME_CHARS);
    let session = NewSession {
        id: derived_id(&[workspace.as_str(), &connection]),
        title: format!("{client} (MCP)"),
        ..NewSession::blank(workspace, None, Permission::WorkspaceWrite)
    };
    let mut mirror = Mirror::open(agent, &session, &client, &client).await?;
    // Full access waives the tool's own question, which is all that these two ask.
    let permission = match mirror.scribe.session.permission {
        Permission::WorkspaceWrite if may_restore && RESTORING.contains(&tool.as_str()) => {
            Permission::DangerFullAccess
        }
        own => own,
    };
    mirror.end_turn(TurnStatus::Interrupted, String::new()).await?;
    let (message, reply): (_, EventId) = (mirror.begin_turn(tool.clone()).await?, new_id());
    let mut made = ToolCall { id: reply.to_string(), name: tool, arguments };
    let result = mirror.scribe.run(&message, &reply, &made, permission).await?;
    let answer = SharedResult { status: result.card.status, text: result.text.clone() };
    made.arguments = agent.config()?.mask_keys(made.arguments);
    mirror.add_call(reply, made, result).await?;
    mirror.end_turn(TurnStatus::Completed, String::new()).await?;
    mirror.scribe.close().await.map(|()| answer)
}
