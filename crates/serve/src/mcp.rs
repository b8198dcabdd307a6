//! Coppice as an MCP server on standard input and output.

use coppice_host::{Caller, Host};
use coppice_protocol::{
    CallSharedTool, Error, ErrorCode, ListSharedTools, Result, SharedResult, ToolSpec, ToolStatus,
    WorkspaceId,
};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
    },
    service::{RequestContext, ServerInitializeError},
};
use serde_json::Value;

const INSTRUCTIONS: &str = "Tools for the folder in which this server was started. Call rewind_now before a \
    risky change, so that it can be compared and taken back. work_state, memory_* and task_passport_* keep what \
    later sessions and other agents should know.";

const READ_ONLY: [&str; 8] = [
    "rewind_list",
    "rewind_diff",
    "rewind_status",
    "memory_read",
    "memory_search",
    "task_passport_list",
    "task_passport_open",
    "task_passport_conformance",
];

struct Server {
    host: Host,
    workspace: WorkspaceId,
    may_restore: bool,
    /// Names this connection. Its calls are turns of one session, so they run one at a time.
    connection: tokio::sync::Mutex<String>,
}

/// Serves until the client closes its end. `may_restore` is the person's consent to restores.
pub async fn serve(host: Host, workspace: WorkspaceId, may_restore: bool) -> Result<()> {
    let server = Server { host, workspace, may_restore, connection: coppice_db::new_id::<String>().into() };
    match server.serve(standard_streams().map_err(Error::internal)?).await {
        Ok(running) => running.waiting().await.map(drop).map_err(Error::internal),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(Error::invalid(format!("The MCP client did not start properly: {cause}."))),
    }
}

fn standard_streams() -> std::io::Result<(tokio::fs::File, tokio::fs::File)> {
    #[cfg(unix)]
    use std::os::fd::AsFd;
    #[cfg(windows)]
    use std::os::windows::io::AsHandle;

    let (input, output) = (std::io::stdin(), std::io::stdout());
    #[cfg(unix)]
    let streams = [input.as_fd(), output.as_fd()];
    #[cfg(windows)]
    let streams = [input.as_handle(), output.as_handle()];
    let [input, output] = streams.map(|stream| stream.try_clone_to_owned().map(std::fs::File::from));
    Ok((input?.into(), output?.into()))
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("coppice", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.host.call(Caller::Program, ListSharedTools).await;
        let tools = tools.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(ListToolsResult::with_all_items(tools.into_iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let connection = self.connection.lock().await;
        let call = CallSharedTool {
            workspace: self.workspace.clone(),
            connection: connection.clone(),
            client: context.client_info().map_or_else(|| "A client".into(), |client| client.name),
            tool: request.name.to_string(),
            arguments: Value::Object(request.arguments.unwrap_or_default()).to_string(),
            may_restore: self.may_restore,
        };
        let caller = if self.may_restore { Caller::Person } else { Caller::Program };
        let failure = match self.host.call(caller, call).await {
            Ok(SharedResult { status: ToolStatus::Done, text }) => {
                return Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into());
            }
            Ok(SharedResult { status: ToolStatus::Denied, text }) => text + remedy(&request.name),
            Ok(SharedResult { text, .. }) => text,
            Err(error) if error.code == ErrorCode::NotFound => {
                return Err(ErrorData::invalid_params(error.to_string(), None));
            }
            Err(error) => format!("Error: {error}"),
        };
        Ok(CallToolResult::error(vec![ContentBlock::text(failure)]).into())
    }
}

fn describe(ToolSpec { name, mut description, parameters }: ToolSpec) -> Tool {
    // Coppice's own agent has a checkpoint around every call. This client may not.
    if name == "rewind_now" {
        description = "Saves a named checkpoint of the folder as it is now.".into();
    }
    let mut schema = parameters.as_object().cloned().unwrap_or_default();
    schema.entry("properties").or_insert_with(|| Value::Object(Default::default()));
    let hints = ToolAnnotations::new().read_only(READ_ONLY.contains(&name.as_str())).open_world(false);
    Tool::new(name, description, schema).with_annotations(hints)
}

/// Nobody can be asked on this connection, so the client is told what the person can do.
fn remedy(tool: &str) -> &'static str {
    match tool {
        "rewind_restore" | "rewind_undo" => {
            "\nThe user can run `coppice rollback CHECKPOINT`, or start this server with --allow-restore."
        }
        "memory_checkpoint" => "\nThe user can run `coppice run \"/memory on\"` in this folder.",
        _ => "",
    }
}
