//! One connection to a server. Nothing else in Coppice names `rmcp`.

use std::{collections::HashMap, path::Path, sync::Arc, time::Duration};

use coppice_agent::Config;
use coppice_protocol::{Error, ErrorCode, Result};
use reqwest::{
    Url,
    header::{HeaderName, HeaderValue},
};
use rmcp::{
    ClientHandler, Peer, RoleClient, ServiceError,
    model::{
        CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, Implementation,
        ProtocolVersion, ReadResourceRequestParams, SubscriptionFilter,
    },
    service::{
        ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService,
    },
    transport::{
        StreamableHttpClientTransport,
        streamable_http_client::{InsufficientScopeError, StreamableHttpClientTransportConfig},
    },
};
use serde_json::{Map, Value};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    sync::Notify,
    task::JoinHandle,
};

use super::entry::{Transport, Values};
use crate::setup::program::{self, Program};

/// How long a server whose output has closed gets to exit and to finish its last words.
const EXIT_PATIENCE: Duration = Duration::from_secs(1);
/// Before asking again for a result that a server has put off.
const RESUME_PAUSE: Duration = Duration::from_millis(200);
const RESUBSCRIBE_PAUSE: Duration = Duration::from_secs(10);
const MAX_LOG_LINE_BYTES: u64 = 64 * 1024;

pub struct Setting<'a> {
    pub transport: &'a Transport,
    pub folder: &'a Path,
    pub config: &'a Config,
    /// Gets each line of its standard error.
    pub log: Arc<dyn Fn(&str) + Send + Sync>,
    pub tools_changed: Arc<Notify>,
    pub has_panels: bool,
}

/// Dropping it ends the server's process.
pub struct Connection {
    service: RunningService<RoleClient, Handler>,
    process: Option<Process>,
}

struct Process {
    program: Program,
    logging: JoinHandle<()>,
}

#[derive(Clone)]
pub struct Client(Peer<RoleClient>);

/// With whether the server may have panels.
struct Handler(Arc<Notify>, bool);

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        // Servers may leave out their panels for a client that does not say this.
        let apps = Map::from_iter([("mimeTypes".to_owned(), ["text/html;profile=mcp-app"].into())]);
        let mut capabilities = ClientCapabilities::default();
        capabilities.extensions = self.1.then(|| [("io.modelcontextprotocol/ui".to_owned(), apps)].into());
        ClientConfig::new(capabilities, Implementation::new("coppice", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.notify_one();
    }
}

impl Connection {
    /// Tries the handshake first: an older server may crash on a request that it does not know,
    /// while one that has dropped the handshake refuses it in good order.
    pub async fn open(setting: &Setting<'_>) -> Result<Self> {
        match Self::attempt(setting, ClientLifecycleMode::Initialize).await {
            Err(error) if error.code == ErrorCode::Rejected => {
                let mode =
                    ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
                Self::attempt(setting, mode).await.map_err(|_| error)
            }
            outcome => outcome,
        }
    }

    async fn attempt(setting: &Setting<'_>, mode: ClientLifecycleMode) -> Result<Self> {
        let handler = Handler(setting.tools_changed.clone(), setting.has_panels);
        let (service, process) = match setting.transport {
            Transport::Http { url, headers } => {
                (handler.serve_with_lifecycle(http(url, headers)?, mode).await, None)
            }
            Transport::Stdio { words, env, cwd } => {
                let mut process = Process::spawn(words, env, cwd.as_deref(), setting)?;
                let child = &mut process.program.child;
                let pipes = child.stdout.take().zip(child.stdin.take()).expect("its streams are piped");
                (handler.serve_with_lifecycle(pipes, mode).await, Some(process))
            }
        };
        Err(match (service, process) {
            (Ok(service), process) => return Ok(Self { service, process }),
            (Err(ClientInitializeError::JsonRpcError(refusal)), _) => {
                Error::new(ErrorCode::Rejected, format!("The server refused to connect: {}", refusal.message))
            }
            (Err(cause), _) if cause.is_authorization_required() => unauthorized(),
            (Err(ClientInitializeError::TransportError { error, .. }), None) => unreachable(&*error.error),
            (Err(cause), process) => match process {
                Some(process) if !matches!(cause, ClientInitializeError::ResponseDecode { .. }) => {
                    process.ending().await
                }
                _ => Error::new(ErrorCode::Server, format!("The server does not speak MCP: {cause}")),
            },
        })
    }

    pub fn client(&self) -> Client {
        Client(self.service.peer().clone())
    }

    /// Waits until the server goes away, and says how it did.
    pub async fn ended(self) -> Error {
        let (client, tools_changed) = (self.client(), self.service.service().0.clone());
        let mut waiting = std::pin::pin!(self.service.waiting());
        tokio::select! {
            _ = &mut waiting => {}
            () = client.follow_tools(&tools_changed) => drop(waiting.await),
        }
        match self.process {
            Some(process) => process.ending().await,
            None => closed(),
        }
    }
}

impl Process {
    fn spawn(words: &[String], env: &Values, cwd: Option<&str>, setting: &Setting<'_>) -> Result<Self> {
        let folder = setting.folder.join(cwd.unwrap_or_default());
        let search = env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"));
        // Also finds `npx.cmd` on Windows.
        let found = which::which_in(&words[0], search, &folder).map_err(|_| {
            Error::not_found(format!("The program {} was not found.", words[0]))
                .with_hint("Install it, or give its full path.")
        })?;
        let mut command = program::command(&found, &folder, setting.config);
        let mut program = Program::spawn(command.args(&words[1..]).envs(env))
            .map_err(|cause| Error::io("run", &found, cause))?;
        let mut errors = BufReader::new(program.child.stderr.take().expect("its streams are piped"));
        let log = setting.log.clone();
        let logging = tokio::spawn(async move {
            let mut line = Vec::new();
            while let Ok(1..) = (&mut errors).take(MAX_LOG_LINE_BYTES).read_until(b'\n', &mut line).await {
                log(&String::from_utf8_lossy(&std::mem::take(&mut line)));
            }
        });
        Ok(Self { program, logging })
    }

    async fn ending(mut self) -> Error {
        _ = tokio::time::timeout(EXIT_PATIENCE, self.logging).await;
        match tokio::time::timeout(EXIT_PATIENCE, self.program.child.wait()).await {
            Ok(Ok(status)) => Error::new(ErrorCode::Server, format!("The server ended ({status}).")),
            _ => closed(),
        }
    }
}

fn http(url: &str, headers: &Values) -> Result<StreamableHttpClientTransport<reqwest::Client>> {
    let parsed =
        Url::parse(url).map_err(|cause| Error::invalid(format!("The URL is not valid: {cause}.")))?;
    let header = |(name, value): (&String, &String)| {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        header
            .ok_or_else(|| Error::invalid(format!("The header {name} holds a character that no header may.")))
    };
    let headers = headers.iter().map(header).collect::<Result<HashMap<_, _>>>()?;
    // An idle connection with a stream half read would stall the next request.
    let client = coppice_llm::Client::builder_for(&parsed).pool_max_idle_per_host(0).build();
    let config = StreamableHttpClientTransportConfig::with_uri(url).custom_headers(headers);
    Ok(StreamableHttpClientTransport::with_client(client.map_err(Error::internal)?, config))
}

fn closed() -> Error {
    Error::new(ErrorCode::StreamCut, "The server closed the connection.")
}

fn unauthorized() -> Error {
    let message =
        "The server wants credentials, or refused those that it got. Signing in with OAuth is not supported.";
    Error::new(ErrorCode::Auth, message)
        .with_hint("If the server takes an API key or a token, give it in an Authorization header.")
}

fn unreachable(error: &(dyn std::error::Error + 'static)) -> Error {
    let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    let cause = root.to_string();
    if root.is::<InsufficientScopeError>() || cause.contains("HTTP 401") || cause.contains("HTTP 403") {
        return unauthorized();
    }
    Error::new(ErrorCode::Network, format!("The request to the server failed: {cause}"))
}

/// [`ErrorCode::StreamCut`] and [`ErrorCode::Network`] say that the connection is of no more use.
fn failure(error: ServiceError) -> Error {
    match error {
        ServiceError::McpError(refusal) => Error::new(ErrorCode::Rejected, refusal.message),
        ServiceError::TransportClosed => closed(),
        error if error.is_authorization_required() => unauthorized(),
        ServiceError::TransportSend(cause) => unreachable(&*cause.error),
        other => Error::new(ErrorCode::Server, format!("The server's answer cannot be used: {other}.")),
    }
}

impl Client {
    pub fn instructions(&self) -> Option<String> {
        self.0.peer_info()?.instructions.clone()
    }

    /// A server without the handshake tells of new tools only on a stream that is asked for.
    async fn follow_tools(&self, changed: &Notify) {
        let needs_stream = self.0.peer_info().is_some_and(|info| {
            let may_change = info.capabilities.tools.as_ref().is_some_and(|it| it.list_changed == Some(true));
            may_change && !info.protocol_version.has_initialize()
        });
        if !needs_stream {
            return;
        }
        loop {
            match self.0.listen(SubscriptionFilter::builder().tools_list_changed().build()).await {
                Ok(mut stream) => {
                    // They may have changed while nobody listened.
                    changed.notify_one();
                    while let Ok(Some(_)) = stream.next().await {
                        changed.notify_one();
                    }
                }
                Err(ServiceError::McpError(_)) => return,
                Err(_) => {}
            }
            tokio::time::sleep(RESUBSCRIBE_PAUSE).await;
        }
    }

    /// Each in the protocol's own form.
    pub async fn tools(&self) -> Result<Vec<Value>> {
        if self.0.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) {
            return Ok(Vec::new());
        }
        let tools = self.0.list_all_tools().await.map_err(failure)?;
        tools.iter().map(|tool| serde_json::to_value(tool).map_err(Error::internal)).collect()
    }

    /// A resource, in the protocol's own form.
    pub async fn read(&self, uri: &str) -> Result<Value> {
        let contents = self.0.read_resource(ReadResourceRequestParams::new(uri)).await.map_err(failure)?;
        serde_json::to_value(contents).map_err(Error::internal)
    }

    /// The result in the protocol's own form. Dropping the future tells the server to stop.
    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Result<Value> {
        let mut request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        loop {
            request.request_state = match self.0.call_tool_once(request.clone()).await.map_err(failure)? {
                CallToolResponse::Complete(result) => {
                    return serde_json::to_value(result).map_err(Error::internal);
                }
                // The server has put the call off, and goes on when it gets its state back.
                CallToolResponse::InputRequired(more)
                    if more.request_state.is_some()
                        && more.input_requests.as_ref().is_none_or(|it| it.is_empty()) =>
                {
                    more.request_state
                }
                _ => {
                    let message =
                        "The tool needs elicitation, sampling, roots or tasks, which are not supported.";
                    return Err(Error::new(ErrorCode::Rejected, message));
                }
            };
            tokio::time::sleep(RESUME_PAUSE).await;
        }
    }
}
