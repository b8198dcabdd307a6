//! How a feature joins the agent. Built-in features use this interface and nothing more.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_protocol::{CommandInfo, CommandOutcome, Context, Error, Event, Result};
use coppice_store::Session;

use crate::{Agent, AnyTool, Conversation, Places};

#[derive(Debug, Clone, Copy)]
pub struct About {
    /// Names it in the settings, where it can be switched off, and in the context that it logs.
    pub id: &'static str,
    pub name: &'static str,
    pub summary: &'static str,
}

/// State that should follow a rewind is a [`Fold`](crate::Fold) of the conversation. State that
/// should not lives in a table.
#[async_trait]
pub trait Plugin: Send + Sync {
    fn about(&self) -> About;

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        Vec::new()
    }

    fn commands(&self) -> Vec<CommandInfo> {
        Vec::new()
    }

    /// Runs one of [`Plugin::commands`] for a person.
    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        Err(Error::not_found(format!("There is no command /{}.", command.name)))
    }

    /// Text for the model, logged before the next request. It is added at the end, so the
    /// provider's cache keeps hitting: say a thing once, and again only when it changes.
    async fn context(&self, _step: &StepContext<'_>) -> Result<Vec<Context>> {
        Ok(Vec::new())
    }

    /// Hears of each event once it is stored. The turn waits, so spawn any long work.
    async fn react(&self, _agent: &Arc<Agent>, _event: &Event) {}

    /// Its part in taking back the `withdrawn` user messages.
    async fn rewind_part(
        &self,
        _agent: &Arc<Agent>,
        _session: &Session,
        _withdrawn: &[Event],
    ) -> Result<RewindPart> {
        Ok(RewindPart::default())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// Before a turn's first request.
    TurnStart,
    /// Before each later request.
    Step,
}

pub struct StepContext<'a> {
    pub moment: Moment,
    pub places: &'a Arc<Places>,
    pub conversation: &'a Conversation,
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
    /// Paths that the rewind leaves alone.
    pub keep: Vec<String>,
}
