//! What a tool is, and what it gets when it runs.

use std::{
    any::Any,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use coppice_protocol::{
    ApprovalReason, Changes, ContentId, Error, ErrorCode, Permission, Result, ToolSpec, ToolStatus,
};
use coppice_sandbox::Policy;
use coppice_store::Session;
use coppice_workspace::Step;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{Agent, Config, Conversation, Places, approval::Ask, gate::Approvals, run::Run};

/// A tool declares what it will touch; the core then asks the person if it must, takes the
/// checkpoints, and bounds the output.
#[async_trait]
pub trait Tool: Send + Sync + 'static {
    /// Its doc comments become the schema's descriptions.
    type Arguments: DeserializeOwned + JsonSchema + Send + 'static;
    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    /// It changes nothing, so it may run beside others that change nothing.
    const CONCURRENT: bool = false;

    /// Whether it is worth its tokens yet. Once offered it stays on offer, and a call runs either way.
    fn offered(&self, _conversation: &Conversation) -> bool {
        true
    }

    fn intent(&self, arguments: &Self::Arguments, places: &Places) -> Result<Intent>;

    async fn run(&self, arguments: Self::Arguments, call: &Call<'_>) -> Result<Output>;
}

pub struct Intent {
    /// One line for the chat and the timeline.
    pub subject: String,
    pub access: Access,
    /// What a write would put there, for the person who has to approve it.
    pub proposal: Option<String>,
    /// The files that a write changes besides that of its `access`. The rules see each.
    pub further_writes: Vec<PathBuf>,
}

impl Intent {
    pub fn new(subject: impl Into<String>, access: Access) -> Self {
        Self { subject: subject.into(), access, proposal: None, further_writes: Vec::new() }
    }

    /// Of a tool that touches no file itself.
    pub fn about(subject: impl Into<String>) -> Result<Self> {
        Ok(Self::new(subject, Access::None))
    }

    /// All that a person needs to see to approve it.
    pub(crate) fn shown(&self, places: &Places) -> String {
        let subject = match &self.access {
            Access::Command { text, folder, .. } if *folder == places.workspace => text.clone(),
            Access::Command { text, folder, .. } => format!("# in {}\n{text}", folder.display()),
            Access::Read(path) | Access::Write(path) => places.display(path),
            Access::Fetch(url) => url.clone(),
            Access::None | Access::External { .. } => self.subject.clone(),
        };
        subject + self.proposal.as_deref().unwrap_or_default()
    }
}

pub enum Access {
    None,
    /// Paths come from [`Places::resolve`].
    Read(PathBuf),
    Write(PathBuf),
    Command {
        text: String,
        folder: PathBuf,
        widening: Widening,
    },
    /// Work by another program, whose effects no checkpoint covers.
    External {
        read_only: bool,
    },
    /// Reading this URL.
    Fetch(String),
}

impl Access {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Read(path) | Self::Write(path) | Self::Command { folder: path, .. } => Some(path),
            Self::None | Self::External { .. } | Self::Fetch(_) => None,
        }
    }

    pub fn may_change(&self) -> bool {
        matches!(self, Self::Write(_) | Self::Command { .. } | Self::External { read_only: false })
    }
}

/// A model's request for more rights, for one call.
#[derive(Debug, Clone, Default)]
pub struct Widening {
    pub to: Option<Permission>,
    pub justification: Option<String>,
}

pub struct Call<'a> {
    pub agent: &'a Arc<Agent>,
    pub session: &'a Session,
    /// The permission that the call runs with.
    pub permission: Permission,
    /// Names the call in the workspace's log. Its `row` is the same on no other call.
    pub step: Step,
    pub(crate) run: &'a Run,
    pub(crate) tool: &'a str,
    pub(crate) approvals: Approvals,
    /// The path of the [`Access`] that was allowed.
    pub path: &'a Path,
    /// How a command must be confined. `None` when it was allowed to run unconfined.
    pub policy: Option<Policy>,
    /// What a search must not look into.
    pub hidden: Vec<PathBuf>,
    /// Every tool that a call may name.
    pub tools: &'a [Arc<dyn AnyTool>],
    pub places: &'a Arc<Places>,
    pub config: &'a Arc<Config>,
    pub conversation: &'a Conversation,
    /// Fires on Stop. A tool that may take long returns what it has.
    pub cancel: &'a CancellationToken,
    /// Shows the end of the output so far.
    pub show: &'a (dyn Fn(String) + Sync),
}

impl Call<'_> {
    /// Starts the commands of this run, each in a sandbox that was set up after the one before began.
    pub fn standby(&self) -> &coppice_sandbox::Standby {
        &self.run.standby
    }

    /// Asks the person, unless the session has full access. Check the arguments first, and pass
    /// the error on.
    pub async fn approve(&self, reason: ApprovalReason, subject: String) -> Result<()> {
        self.ask(Ask::new(reason, subject)).await
    }

    /// As [`Call::approve`], and shows a unified diff.
    pub async fn approve_patch(&self, reason: ApprovalReason, subject: String, patch: String) -> Result<()> {
        self.ask(Ask { patch: Some(patch), ..Ask::new(reason, subject) }).await
    }
}

#[derive(Debug)]
pub struct Output {
    pub text: String,
    pub status: ToolStatus,
    pub exit_code: Option<i32>,
    /// Files whose content the model now knows.
    pub seen: Vec<(PathBuf, ContentId)>,
    /// From a tool that logs its own step.
    pub changes: Option<Changes>,
    /// Stored with the result as [`ToolCard::data`](coppice_protocol::ToolCard::data).
    pub data: Value,
    /// From [`Agent::keep_image`].
    pub images: Vec<coppice_protocol::Image>,
    /// The turn is complete once the reply's calls have run.
    pub ends_turn: bool,
}

impl Output {
    pub fn new(status: ToolStatus, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            status,
            exit_code: None,
            seen: Vec::new(),
            changes: None,
            data: Value::Null,
            images: Vec::new(),
            ends_turn: false,
        }
    }

    pub fn done(text: impl Into<String>) -> Self {
        Self::new(ToolStatus::Done, text)
    }

    #[must_use]
    pub fn having_seen(mut self, path: &Path, content: ContentId) -> Self {
        self.seen.push((path.to_owned(), content));
        self
    }
}

impl From<Error> for Output {
    fn from(error: Error) -> Self {
        match error.code {
            ErrorCode::Forbidden => Self::new(ToolStatus::Denied, format!("Denied: {error}")),
            ErrorCode::Cancelled => Self::new(ToolStatus::Interrupted, format!("Interrupted: {error}")),
            _ => Self::new(ToolStatus::Failed, format!("Error: {error}")),
        }
    }
}

/// A [`Tool`] with its types erased, or one that is only known at run time.
#[async_trait]
pub trait AnyTool: Send + Sync {
    fn name(&self) -> &str;
    fn spec(&self) -> ToolSpec;
    fn concurrent(&self) -> bool;
    fn is_offered(&self, conversation: &Conversation) -> bool;
    /// The tool that this is another name for.
    fn stands_for(&self) -> Option<&str> {
        None
    }
    /// Answers with the intent, and the arguments as [`AnyTool::execute`] wants them.
    fn prepare(&self, arguments: Value, places: &Places) -> Result<(Intent, Box<dyn Any + Send>)>;
    async fn execute(&self, arguments: Box<dyn Any + Send>, call: &Call<'_>) -> Result<Output>;
}

#[async_trait]
impl<T: Tool> AnyTool for T {
    fn name(&self) -> &str {
        T::NAME
    }

    fn spec(&self) -> ToolSpec {
        ToolSpec {
            name: T::NAME.into(),
            description: T::DESCRIPTION.into(),
            parameters: schema::<T::Arguments>(),
        }
    }

    fn concurrent(&self) -> bool {
        T::CONCURRENT
    }

    fn is_offered(&self, conversation: &Conversation) -> bool {
        self.offered(conversation)
    }

    fn prepare(&self, arguments: Value, places: &Places) -> Result<(Intent, Box<dyn Any + Send>)> {
        let arguments = serde_path_to_error::deserialize::<_, T::Arguments>(arguments)
            .map_err(|cause| Error::invalid(format!("Invalid arguments for {}: {cause}.", T::NAME)))?;
        Ok((self.intent(&arguments, places)?, Box::new(arguments)))
    }

    async fn execute(&self, arguments: Box<dyn Any + Send>, call: &Call<'_>) -> Result<Output> {
        let arguments = arguments.downcast().map_err(|_| Error::internal("Arguments of another tool."))?;
        self.run(*arguments, call).await
    }
}

/// The plain subset of JSON Schema that every provider takes: no references, formats or null types.
fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let simplify = schemars::transform::RecursiveTransform(|schema: &mut schemars::Schema| {
        for key in ["title", "format", "default", "minimum"] {
            schema.remove(key);
        }
        if let Some(kind) = schema.get("type").and_then(|kinds| kinds.get(0)).cloned() {
            schema.insert("type".into(), kind);
        }
        if let Some(Value::Array(values)) = schema.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
    });
    settings.with_transform(simplify).into_generator().into_root_schema_for::<T>().to_value()
}

impl Widening {
    /// From the `sandbox_permissions` and `justification` arguments that DeepSeek's models know.
    pub fn parse(to: Option<&str>, justification: Option<&str>) -> Result<Self> {
        let to = to.filter(|name| !name.is_empty()).map(str::parse).transpose()?;
        Ok(Self { to, justification: justification.map(str::to_owned) })
    }
}
