//! Running the hooks of one event, side by side.

use std::{sync::Arc, time::Instant};

use coppice_agent::{Agent, Places};
use coppice_protocol::{Error, HookOutcome, HookRun, Permission, Result};
use coppice_store::Session;
use futures_util::future::join_all;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::{Hooks, answer::Answer, file::Hook, journal};
use crate::setup::program::{self, Program};

const MAX_OUTPUT_BYTES: usize = 1024 * 1024;
const KEPT_CHARS: usize = 1000;
/// What a hook left in the background may hold its output open.
const DRAIN_PATIENCE: std::time::Duration = std::time::Duration::from_millis(200);

#[derive(Clone)]
pub struct Occasion {
    pub agent: Arc<Agent>,
    pub session: Session,
    pub places: Arc<Places>,
    pub input: Arc<Value>,
}

impl Occasion {
    /// Dropping the future ends the hooks that it waits for.
    pub async fn run_all(&self, hooks: Vec<&Hook>) -> Answer {
        for hook in hooks.iter().filter(|hook| hook.background) {
            let (occasion, hook) = (self.clone(), (*hook).clone());
            self.agent
                .spawn(|closing| async move { _ = closing.run_until_cancelled(occasion.run(&hook)).await });
        }
        let awaited = hooks.into_iter().filter(|hook| !hook.background).map(|hook| self.run(hook));
        join_all(awaited).await.into_iter().fold(Answer::default(), Answer::add)
    }

    async fn run(&self, hook: &Hook) -> Answer {
        let (time, started, event) = (coppice_db::now(), Instant::now(), hook.info.event);
        let (mut out, mut err) = (Vec::new(), Vec::new());
        let ended = self.execute(hook, &mut out, &mut err).await;
        let (out, err) = (String::from_utf8_lossy(&out), String::from_utf8_lossy(&err));
        let answer = match ended {
            Ok(Some(status)) => Answer::read(event, &self.input, status.code(), &out, &err)
                .map_err(|it| (HookOutcome::Failed, it)),
            Ok(None) => Err((HookOutcome::TimedOut, format!("It was ended after {:?}.", hook.timeout))),
            Err(error) => Err((HookOutcome::Failed, error.message)),
        };
        let (outcome, cause) =
            answer.as_ref().map_or_else(Clone::clone, |answer| (answer.outcome(), String::new()));
        let parts = [cause.as_str(), err.trim(), out.trim()].into_iter().filter(|part| !part.is_empty());
        let output = coppice_render::plain(&parts.collect::<Vec<_>>().join("\n"));
        let output = self.agent.config().unwrap_or_default().mask_keys(output);
        let run = HookRun {
            time,
            folder: self.session.summary.cwd.clone(),
            event,
            command: hook.info.command.clone(),
            outcome,
            duration_ms: started.elapsed().as_millis() as u64,
            output: crate::clip(&output, KEPT_CHARS).into(),
        };
        journal::add(&self.agent, &run);
        if let (Err(_), Some(hooks)) = (&answer, self.agent.plugin::<Hooks>()) {
            hooks.note_failure(&self.session, &hook.info, &cause);
        }
        answer.unwrap_or_default()
    }

    /// `None` when its time ran out.
    async fn execute(
        &self,
        hook: &Hook,
        out: &mut Vec<u8>,
        err: &mut Vec<u8>,
    ) -> Result<Option<std::process::ExitStatus>> {
        let (config, folder) = (self.agent.config()?, &self.places.workspace);
        // The agent can edit the scripts that a folder's hook runs, so the hook gets no more rights than it has.
        let is_confined = !hook.info.personal
            && self.session.permission != Permission::DangerFullAccess
            && coppice_sandbox::probe().await.is_ok();
        let policy = match is_confined {
            true => Some(
                self.agent
                    .sandbox_policy(&self.session, &self.places, &config, self.session.permission)
                    .await?,
            ),
            false => None,
        };
        let mut words = policy.as_ref().map(coppice_sandbox::Policy::command).unwrap_or_default();
        words.extend([coppice_sandbox::bash()?, "-c".into(), hook.info.command.clone().into()]);
        let mut command = program::command(&words[0], folder, &config);
        command.args(&words[1..]).envs(policy.map(|policy| policy.environment()).unwrap_or_default());
        command.env("CLAUDE_PROJECT_DIR", folder).env("COPPICE_PROJECT_DIR", folder);
        let mut program =
            Program::spawn(&mut command).map_err(|cause| Error::io("run", words[0].as_ref(), cause))?;

        let child = &mut program.child;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let input = config.mask_keys(self.input.to_string()) + "\n";
        // A hook need not read its input.
        let feed = async move { stdin?.write_all(input.as_bytes()).await.ok() };
        let mut streams =
            std::pin::pin!(async { tokio::join!(feed, drain(stdout, out), drain(stderr, err)) });
        let finish = async {
            tokio::select! {
                _ = &mut streams => child.wait().await,
                status = child.wait() => {
                    _ = tokio::time::timeout(DRAIN_PATIENCE, streams).await;
                    status
                }
            }
        };
        let Ok(status) = tokio::time::timeout(hook.timeout, finish).await else { return Ok(None) };
        program.release().await;
        status.map(Some).map_err(Error::internal)
    }
}

async fn drain(stream: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    let Some(mut stream) = stream else { return };
    while let Ok(1..) = stream.read_buf(kept).await {
        kept.truncate(MAX_OUTPUT_BYTES);
    }
}
