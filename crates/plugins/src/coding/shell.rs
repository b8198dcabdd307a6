//! `bash`.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use coppice_agent::{
    About, Access, AnyTool, BoundedOutput, Call, Config, Intent, Output, Places, Plugin, Tool, Widening,
};
use coppice_protocol::{Error, Result, ToolStatus};
use coppice_sandbox::Script;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::{Instant, sleep_until};

const DEFAULT_TIMEOUT_MS: u64 = 120_000;
const MAX_TIMEOUT_MS: u64 = 600_000;
const SHOW_EVERY: Duration = Duration::from_millis(50);

/// What a command prints when the sandbox stops it.
const SIGNS_OF_DENIAL: [&str; 4] =
    ["Read-only file system", "Device or resource busy", "Operation not permitted", "EROFS"];

pub struct Shell;

impl Plugin for Shell {
    fn about(&self) -> About {
        About { id: "shell", name: "Shell", summary: "Runs commands, in a sandbox unless you allow more." }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(Bash)]
    }
}

struct Bash;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    command: String,
    /// What it does, in a few words, for the user.
    description: Option<String>,
    /// Default 120000, at most 600000.
    #[serde(rename = "timeoutMs", alias = "timeout_ms")]
    timeout_ms: Option<u64>,
    /// Default: the workspace.
    workdir: Option<String>,
    /// Returns at once with a job id, and has no timeout. For servers and long work.
    run_in_background: Option<bool>,
    /// Asks the user for more rights for this call. Only for what the sandbox blocks.
    #[schemars(extend("enum" = ["workspace-write", "danger-full-access"]))]
    sandbox_permissions: Option<String>,
    /// With sandbox_permissions: one sentence that tells the user why.
    justification: Option<String>,
}

impl Arguments {
    fn subject(&self) -> &str {
        self.description.as_ref().filter(|text| !text.trim().is_empty()).unwrap_or(&self.command)
    }
}

#[async_trait]
impl Tool for Bash {
    type Arguments = Arguments;
    const NAME: &str = "bash";
    const DESCRIPTION: &str = "Runs a command in a new bash shell with no input, and gives its output and errors together. \
        Nothing carries over between calls, and whatever it leaves running is ended. \
        Long output is saved to a file that you can read or grep.";

    fn intent(&self, arguments: &Arguments, places: &Places) -> Result<Intent> {
        // Written to a file, the mask would replace the key that it stands for.
        if Config::has_mask(&arguments.command) {
            return Err(Error::invalid(
                "The command holds the mask that stands for a key, so it was not run.",
            )
            .with_hint("Use edit, and leave the line with the key alone."));
        }
        let folder =
            places.resolve(arguments.workdir.as_deref().filter(|path| !path.is_empty()).unwrap_or("."))?;
        if !folder.is_dir() {
            return Err(Error::not_found(format!("The workdir {} is not a folder.", folder.display())));
        }
        let widening =
            Widening::parse(arguments.sandbox_permissions.as_deref(), arguments.justification.as_deref())?;
        Ok(Intent::new(
            arguments.subject(),
            Access::Command { text: arguments.command.clone(), folder, widening },
        ))
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let timeout_ms =
            arguments.timeout_ms.filter(|ms| *ms > 0).unwrap_or(DEFAULT_TIMEOUT_MS).min(MAX_TIMEOUT_MS);
        let deadline = Instant::now() + Duration::from_millis(timeout_ms);
        let withheld = crate::withheld_from_command(
            call.agent,
            call.config,
            &call.places.workspace,
            call.policy.is_some(),
        )
        .await;
        let script = Script {
            text: &arguments.command,
            folder: call.path,
            policy: call.policy.as_ref(),
            withheld: &withheld,
        };
        if arguments.run_in_background == Some(true) {
            return crate::jobs::start(call, &script, arguments.subject()).await;
        }
        let mut process = call.standby().spawn(&script)?;
        let (mut output, mut chunk) = (BoundedOutput::new(&call.places.scratch, call.config), Vec::new());
        let mut show_at = None;
        let mut cut_short = None;
        let exit_code = loop {
            tokio::select! {
                biased;
                () = call.cancel.cancelled(), if cut_short.is_none() => {
                    process.kill();
                    cut_short = Some((ToolStatus::Interrupted, "[Interrupted: the user stopped the command.]".to_owned()));
                }
                () = sleep_until(deadline), if cut_short.is_none() => {
                    process.kill();
                    cut_short = Some((ToolStatus::Failed, format!("[Timed out after {timeout_ms} ms; the command was ended.]")));
                }
                () = sleep_until(show_at.unwrap_or(deadline)), if show_at.is_some() => {
                    show_at = None;
                    (call.show)(output.tail());
                }
                ended = process.read(&mut chunk) => match ended {
                    Some(code) => break code,
                    None => {
                        output.push(&chunk);
                        chunk.clear();
                        show_at.get_or_insert_with(|| Instant::now() + SHOW_EVERY);
                    }
                },
            }
        };
        let printed = coppice_render::plain(&output.finish());
        let blocked = call.policy.is_some() && SIGNS_OF_DENIAL.iter().any(|sign| printed.contains(sign));
        let (status, ending) = cut_short.unwrap_or_else(|| match exit_code {
            0 if printed.is_empty() => (ToolStatus::Done, coppice_protocol::NO_OUTPUT.into()),
            0 => (ToolStatus::Done, String::new()),
            code => (ToolStatus::Done, format!("[exit code: {code}]")),
        });
        let advice = if blocked {
            "[The sandbox blocked a write. If it is needed, call again with sandbox_permissions and a justification.]"
        } else {
            ""
        };
        let parts = [printed.trim_end(), &ending, advice].into_iter().filter(|part| !part.is_empty());
        Ok(Output { exit_code: Some(exit_code), ..Output::new(status, parts.collect::<Vec<_>>().join("\n")) })
    }
}
