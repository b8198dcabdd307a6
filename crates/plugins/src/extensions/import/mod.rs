//! Bringing in the sessions that people already have, and taking one out.

mod calls;
mod claude;
mod codex;
mod conveyor;
mod dsh;
mod dsh_home;
mod find;
mod lines;
mod markdown;
mod native;
mod outlet;
mod reading;
mod run;
mod scribe;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Plugin, PluginRequest, blocking};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, EXPORT_MARKDOWN, EXPORT_WHOLE, Error, IMPORT_PLUGIN, ImportRequest,
    Result, SessionId, route,
};
pub use dsh_home::import as dsh_homes;
use parking_lot::Mutex;
pub use run::import as logs;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Import {
    stop: Mutex<CancellationToken>,
}

impl Import {
    /// Fires when the person next stops importing.
    pub fn stop_signal(&self) -> CancellationToken {
        self.stop.lock().clone()
    }
}

#[async_trait]
impl Plugin for Import {
    fn about(&self) -> About {
        About {
            id: IMPORT_PLUGIN,
            name: "Import and export",
            summary: "Brings in the sessions of DSH, Claude Code and Codex, and saves a session as a file.",
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[
            ("import", "", "Bring in the sessions of other agents"),
            ("export", "[markdown|jsonl]", "Save this session as a file"),
        ])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        if command.name == "export" {
            return offer_export(command);
        }
        let text = "Run `coppice import`, alone or with the path of a log or a folder.".into();
        Ok(CommandOutcome::Panel { panel: IMPORT_PLUGIN.into(), focus: None, text })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, ImportRequest {
            FindImports(_) => {
                caller.must_be_person()?;
                blocking(|| Ok(find::sources())).await?
            },
            StopImport(_) => {
                caller.must_be_person()?;
                std::mem::take(&mut *self.stop.lock()).cancel()
            },
            ExportSession(call) => agent.config()?.mask_keys(match call.whole {
                true => native::export(agent, call.session).await?,
                false => markdown::export(agent, &call.session).await?,
            }),
        }}
    }
}

/// Only the client knows where the person wants the file.
fn offer_export(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let (panel, ending) = match command.arguments.to_lowercase().as_str() {
        "" | "markdown" | "md" => (EXPORT_MARKDOWN, "md"),
        "jsonl" => (EXPORT_WHOLE, "jsonl"),
        _ => return Err(Error::invalid("Use /export markdown or /export jsonl.")),
    };
    let text = format!("Run `coppice export {} -o chat.{ending}`.", command.session.summary.id);
    Ok(CommandOutcome::Panel { panel: panel.into(), focus: None, text })
}

/// The same parts always give the same id.
fn id_of(parts: &[&[u8]]) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    let hash = hash.finalize();
    coppice_db::id_from(std::array::from_fn(|at| hash[at]))
}

/// The id here of a session that `program` knows as `id`.
fn session_of(program: &str, id: &str) -> SessionId {
    id_of(&[program.as_bytes(), id.as_bytes()]).into()
}

/// Loose reading of a log's JSON, in which whatever is missing is empty.
trait Loose {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn count(&self) -> u64;
    /// Of milliseconds, or of an RFC 3339 text.
    fn time(&self) -> Option<coppice_protocol::Timestamp>;
}

impl Loose for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or(0).min(u32::MAX.into())
    }

    fn time(&self) -> Option<coppice_protocol::Timestamp> {
        let time = match self {
            Value::String(text) => text.parse().ok(),
            other => jiff::Timestamp::from_millisecond(other.as_i64()?).ok(),
        };
        time.map(jiff::Timestamp::as_millisecond)
    }
}
