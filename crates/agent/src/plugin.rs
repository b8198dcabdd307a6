//! How a feature joins the agent. Built-in features use this interface and nothing more.

use std::{any::Any, path::Path, sync::Arc};

use async_trait::async_trait;
use coppice_protocol::{
    Caller, Check, CommandInfo, CommandOutcome, Context, Error, Event, EventId, Reshape, Result, SessionId,
};
use coppice_store::Session;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Access, Agent, AnyTool, Conversation, Output, Places, TrustFile};

#[derive(Debug, Clone, Copy)]
pub struct About {
    /// Names it in the settings, where it can be switched off, and in the context that it logs.
    pub id: &'static str,
    pub name: &'static str,
    pub summary: &'static str,
}

/// State that should follow a rewind is a [`Fold`](crate::Fold) of the conversation, or a
/// [`SessionState`](coppice_protocol::SessionState). State that should not lives in a table.
#[async_trait]
pub trait Plugin: Any + Send + Sync {
    fn about(&self) -> About;

    /// Asked when `config.toml` has a table for it. An error counts as a broken file.
    fn check_settings(&self, _config: &crate::Config) -> Result<()> {
        let message = format!("config.toml, [plugins.{}]: this plugin has no settings.", self.about().id);
        Err(Error::new(coppice_protocol::ErrorCode::Config, message))
    }

    /// Once per process, to finish what a dead one left. Every command waits for it, so keep it to one query.
    async fn start(&self, _agent: &Arc<Agent>) -> Result<()> {
        Ok(())
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        Vec::new()
    }

    /// Tools that are known only at run time. Asked before every request, so it must not wait.
    async fn found_tools(&self, _agent: &Arc<Agent>, _session: &Session) -> Vec<Arc<dyn AnyTool>> {
        Vec::new()
    }

    /// The names of those [`Plugin::found_tools`] that are fixed, although not every session has them.
    fn found_tool_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// Asked when a call names no known tool, and may wait for one that is on its way.
    async fn awaited_tool(&self, _session: &Session, _name: &str) -> Option<Arc<dyn AnyTool>> {
        None
    }

    /// Takes out the tools, of any plugin, that the session must not have.
    fn withhold(&self, _conversation: &Conversation, _tools: &mut Vec<Arc<dyn AnyTool>>) {}

    fn commands(&self) -> Vec<CommandInfo> {
        Vec::new()
    }

    /// Commands that depend on the folder. One of [`Plugin::commands`] outranks them.
    async fn found_commands(&self, _agent: &Arc<Agent>, _folder: &Path) -> Vec<CommandInfo> {
        Vec::new()
    }

    /// Runs one of [`Plugin::commands`] for a person.
    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        Err(Error::not_found(format!("There is no command /{}.", command.name)))
    }

    /// Answers its panels' requests: see `requests!` and `route!` in the protocol.
    async fn answer(&self, _agent: &Arc<Agent>, _caller: Caller, _request: PluginRequest) -> Result<Value> {
        Err(Error::not_found("This plugin takes no requests."))
    }

    /// Refuses a message or a turn in a session that must not run.
    async fn admit(&self, _agent: &Arc<Agent>, _session: &Session) -> Result<()> {
        Ok(())
    }

    /// Sees a message that the person typed before it is stored. An error leaves it in their hands.
    async fn admit_message(
        &self,
        _agent: &Arc<Agent>,
        _session: &Session,
        _id: &EventId,
        _text: &str,
    ) -> Result<()> {
        Ok(())
    }

    /// Sees a call before it runs. An error refuses it, whatever the session's permission.
    async fn guard(&self, _call: &CallView<'_>) -> Result<Ruling> {
        Ok(Ruling::Pass)
    }

    /// Whether the session may ask the person. If not, whatever needs approval is refused.
    fn may_ask(&self, _session: &Session) -> bool {
        true
    }

    /// The files of a folder that it reads through [`Agent::trusted_file`].
    fn trust_files(&self) -> Vec<TrustFile> {
        Vec::new()
    }

    /// Its lines in `coppice doctor`, which was run in `folder`.
    async fn checks(&self, _agent: &Arc<Agent>, _folder: Option<&Path>) -> Vec<Check> {
        Vec::new()
    }

    /// Sees a call that has run, and may add to what the model is told. Its step is still open,
    /// so files changed here count as the call's.
    async fn after_call(&self, _call: &CallView<'_>, _output: &mut Output) {}

    /// Asked when the model has answered. Any context keeps the turn going, so set a bound.
    async fn before_end(&self, _step: &StepContext<'_>) -> Result<Vec<Context>> {
        Ok(Vec::new())
    }

    /// Text for the model, logged before the next request. It is added at the end, so the
    /// provider's cache keeps hitting: say a thing once, and again only when it changes.
    async fn context(&self, _step: &StepContext<'_>) -> Result<Vec<Context>> {
        Ok(Vec::new())
    }

    /// Of its context, beside that of the others.
    fn priority(&self) -> crate::Priority {
        crate::Priority::Normal
    }

    /// A change to the surface that needs no model. Asked before each request until there is none.
    fn tidy(&self, _agent: &Agent, _conversation: &Conversation) -> Option<Reshape> {
        None
    }

    /// Asked before each request once all have tidied, and again when a request was refused as too long.
    async fn make_room(&self, _room: &Room<'_>) -> Result<Option<Reshape>> {
        Ok(None)
    }

    /// The next reply in a session whose model [is scripted](coppice_protocol::ModelChoice::is_scripted).
    fn script(&self, _step: &StepContext<'_>) -> Option<Vec<coppice_protocol::Block>> {
        None
    }

    /// Runs a whole turn of a session whose model [is a guest](coppice_protocol::ModelChoice::is_guest).
    async fn run_guest(&self, _turn: &mut crate::GuestTurn<'_>) -> Option<Result<()>> {
        None
    }

    /// Hears of each event once it is stored. The turn waits, so spawn any long work.
    async fn react(&self, _agent: &Arc<Agent>, _event: &Event) {}

    /// Ends what the session has left running beyond its turn.
    async fn halt(&self, _agent: &Arc<Agent>, _session: &SessionId, _cause: crate::Halt) -> Result<()> {
        Ok(())
    }

    /// Its part in taking back the `withdrawn` user messages.
    async fn rewind_part(
        &self,
        _agent: &Arc<Agent>,
        _session: &Session,
        _withdrawn: &[Event],
    ) -> Result<RewindPart> {
        Ok(RewindPart::default())
    }

    /// Lines for the preview of any restore that would change `files`. With `applies`, it is about to.
    async fn restoring(
        &self,
        _agent: &Arc<Agent>,
        _workspace: &coppice_protocol::WorkspaceId,
        _files: &[coppice_protocol::RestoredFile],
        _applies: bool,
    ) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Checkboxes for the preview of that rewind. Each starts unticked.
    async fn rewind_options(
        &self,
        _agent: &Arc<Agent>,
        _session: &Session,
        _withdrawn: &[Event],
    ) -> Result<Vec<RewindOption>> {
        Ok(Vec::new())
    }

    /// Hears of a rewind, redo or resume once it is applied. The session's lock is still held.
    async fn rewound(&self, _agent: &Arc<Agent>, _rewound: &Rewound<'_>) -> Result<()> {
        Ok(())
    }

    /// As the process ends, after the last turn. The end waits for it, so set a bound.
    async fn finish(&self, _agent: &Arc<Agent>) {}
}

impl Agent {
    /// The plugin of this type, unless it is switched off.
    pub fn plugin<P: Plugin>(&self) -> Option<Arc<P>> {
        self.enabled_plugins()
            .into_iter()
            .find_map(|plugin| (plugin as Arc<dyn Any + Send + Sync>).downcast().ok())
    }

    pub(crate) async fn admit_message(
        self: &Arc<Self>,
        session: &Session,
        id: &EventId,
        text: &str,
    ) -> Result<()> {
        for plugin in self.enabled_plugins() {
            plugin.admit_message(self, session, id, text).await?;
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// Before a turn's first request.
    TurnStart,
    /// Before each later request.
    Step,
    /// After a turn, and on [`Agent::refresh`]: for what the person should see without a turn.
    Idle,
}

pub struct PluginRequest(pub Value);

impl PluginRequest {
    pub fn parse<R: DeserializeOwned>(self) -> Result<R> {
        serde_json::from_value(self.0)
            .map_err(|cause| Error::invalid(format!("The request is not valid: {cause}.")))
    }
}

pub struct StepContext<'a> {
    pub agent: &'a Arc<Agent>,
    pub session: &'a Session,
    pub moment: Moment,
    pub places: &'a Arc<Places>,
    pub conversation: &'a Conversation,
}

pub struct Room<'a> {
    pub agent: &'a Arc<Agent>,
    pub session: &'a Session,
    pub conversation: &'a Conversation,
    pub model: &'a crate::Model,
    /// The provider has just refused the request as too long.
    pub overflow: bool,
    pub cancel: &'a tokio_util::sync::CancellationToken,
}

pub struct CallView<'a> {
    pub agent: &'a Arc<Agent>,
    pub session: &'a Session,
    pub places: &'a Arc<Places>,
    pub conversation: &'a Conversation,
    pub call: &'a coppice_protocol::ToolCall,
    pub access: &'a Access,
    pub cancel: &'a tokio_util::sync::CancellationToken,
}

/// A plugin can narrow what a call may do, never widen it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ruling {
    Pass,
    /// The person must agree first, and is shown this.
    Ask(String),
    /// The call runs as in a read-only session. What would change anything is refused with these words.
    ReadOnly(String),
}

pub struct CommandContext<'a> {
    pub agent: &'a Arc<Agent>,
    pub session: &'a Session,
    pub name: &'a str,
    /// The rest of the line, trimmed.
    pub arguments: &'a str,
}

#[derive(Debug, Default)]
pub struct RewindPart {
    /// Lines for the preview.
    pub notes: Vec<String>,
    /// Lines that take their place if the conversation goes on in a fork.
    pub fork_notes: Option<Vec<String>>,
    /// Paths that the rewind leaves alone.
    pub keep: Vec<String>,
}

#[derive(Debug)]
pub struct RewindOption {
    pub id: &'static str,
    pub text: &'static str,
    /// What it concerns, listed under it.
    pub items: Vec<String>,
    /// Left alone unless it is ticked. With any, it is shown only if the rewind would change one.
    pub files: Vec<String>,
}

pub struct Rewound<'a> {
    /// As it was before.
    pub session: &'a Session,
    /// User messages, oldest first.
    pub withdrawn: &'a [Event],
    pub returned: &'a [Event],
    /// The conversation goes on in another session, and this one keeps its messages.
    pub forks: bool,
    /// The ids of the options that were ticked.
    pub options: &'a [String],
}
