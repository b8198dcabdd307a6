//! The recent runs of hooks, in a file that all processes add to. A rewind leaves it alone.

use std::{io::Write, path::PathBuf};

use coppice_agent::Agent;
use coppice_protocol::{HookNews, HookRun};

/// A file this large takes the place of the older one.
const MAX_BYTES: u64 = 128 * 1024;
const SHOWN: usize = 50;

/// The older file and the newer.
fn paths(agent: &Agent) -> [PathBuf; 2] {
    ["hook-runs.old.jsonl", "hook-runs.jsonl"].map(|name| agent.data_folder().join(name))
}

pub fn add(agent: &Agent, run: &HookRun) {
    let [older, path] = paths(agent);
    let append = || {
        let mut file = coppice_db::private_file().append(true).open(&path)?;
        file.write_all((serde_json::to_string(run)? + "\n").as_bytes())?;
        if file.metadata()?.len() > MAX_BYTES { std::fs::rename(&path, older) } else { Ok(()) }
    };
    if let Err(error) = append() {
        tracing::warn!(%error, "a hook's run was not recorded");
    }
    agent.publish(&HookNews);
}

/// Newest first.
pub fn recent(agent: &Agent, folder: Option<&std::path::Path>) -> Vec<HookRun> {
    let text = paths(agent).map(|path| std::fs::read_to_string(path).unwrap_or_default()).concat();
    let runs = text.lines().rev().filter_map(|line| serde_json::from_str::<HookRun>(line).ok());
    runs.filter(|run| folder.is_none_or(|folder| *folder == *run.folder)).take(SHOWN).collect()
}
