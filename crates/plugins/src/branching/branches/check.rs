//! A race's check command, run in an entrant's worktree under its session's sandbox.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use coppice_agent::{Agent, BoundedOutput};
use coppice_db::FileLock;
use coppice_protocol::{Branch, BranchNews, Error, Permission, RaceCheck, Result};
use coppice_sandbox::{Policy, Process, Script};
use tokio_util::sync::CancellationToken;

use super::byproducts;

const PATIENCE: Duration = Duration::from_secs(30 * 60);
const SHOWN_BYTES: usize = 4000;
/// Stands for a command that could not start or did not end.
const NO_CODE: i32 = -1;

/// The command runs code that an agent wrote.
pub async fn can_run(permission: Permission) -> Result<()> {
    if permission == Permission::DangerFullAccess { Ok(()) } else { coppice_sandbox::probe().await }
}

fn lock_path(agent: &Agent, branch: &Branch) -> PathBuf {
    agent.lock_path(&format!("check-{}", branch.id))
}

pub fn is_running(agent: &Agent, branch: &Branch) -> Result<bool> {
    Ok(FileLock::try_acquire(&lock_path(agent, branch))?.is_none())
}

/// One that was cut short does not count.
pub async fn last(agent: &Agent, branch: &Branch) -> Result<Option<RaceCheck>> {
    let is_held = is_running(agent, branch)?;
    Ok(agent.store.race_check(&branch.id).await?.filter(|check| check.exit_code.is_some() || is_held))
}

/// Does nothing for a branch with no check command.
pub async fn start(agent: &Arc<Agent>, branch: Branch) -> Result<()> {
    let Some(race) = &branch.race else { return Ok(()) };
    let Some(command) = agent.store.race(race).await?.check else { return Ok(()) };
    let own = agent.clone();
    agent.spawn(|cancel| async move {
        // A failure to store the result leaves the check as not run, which the person sees.
        let _ = record(&own, &branch, &command, &cancel).await;
        own.publish(&BranchNews::Changed);
    });
    Ok(())
}

async fn record(agent: &Agent, branch: &Branch, command: &str, cancel: &CancellationToken) -> Result<()> {
    let _lock = FileLock::acquire(&lock_path(agent, branch)).await?;
    let is_recorded = byproducts::before_check(agent, branch).await.unwrap_or(false);
    let running = RaceCheck { exit_code: None, output: String::new(), duration_ms: 0 };
    agent.store.put_race_check(&branch.id, &running).await?;
    agent.publish(&BranchNews::Changed);
    let started = Instant::now();
    let ran = cancel.run_until_cancelled(run(agent, branch, command)).await;
    let duration_ms = started.elapsed().as_millis() as u64;
    // Without this record the check's files count as work, which loses nothing.
    if is_recorded {
        let _ = byproducts::after_check(agent, branch).await;
    }
    let Some(ran) = ran else { return Ok(()) };
    let (code, output) = ran.unwrap_or_else(|error| (NO_CODE, error.to_string()));
    let check = RaceCheck { exit_code: Some(code), output, duration_ms };
    agent.store.put_race_check(&branch.id, &check).await
}

async fn run(agent: &Agent, branch: &Branch, text: &str) -> Result<(i32, String)> {
    let (session, config) = (agent.store.session(&branch.own.session).await?, agent.config()?);
    super::guard::admit(agent, &session).await?;
    can_run(session.permission).await?;
    let (places, workspace) =
        (agent.places(&session.summary)?, agent.workspace(&branch.own.workspace).await?);
    workspace.scan().await?;
    let policy = Policy {
        writable: vec![places.workspace.clone()],
        read_only: workspace.read_only_paths().await?,
        hidden: [agent.private_folders(), coppice_sandbox::credential_paths()].concat(),
        scratch: places.scratch.clone(),
        caches: true,
        network: config.network,
        stand_in: None,
    };
    let policy = Some(&policy).filter(|_| session.permission != Permission::DangerFullAccess);
    let withheld = crate::withheld_from_command(agent, &config, &places.workspace, policy.is_some()).await;
    let mut process =
        Process::spawn(&Script { text, folder: &places.workspace, policy, withheld: &withheld })?;
    let mut output = BoundedOutput::new(&places.scratch, &config);
    let to_the_end = output.collect(&mut process);
    let ended = tokio::time::timeout(PATIENCE, to_the_end).await;
    let code = ended.map_err(|_| Error::invalid("The check was ended after 30 minutes."))?;
    let tail = config.mask_keys(coppice_render::plain(&output.tail()).to_string());
    Ok((code, tail[tail.floor_char_boundary(tail.len().saturating_sub(SHOWN_BYTES))..].trim_end().into()))
}
