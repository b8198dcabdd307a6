//! Repairing the databases. It needs no host, since a damaged store keeps one from opening.

use std::path::Path;

use coppice_protocol::{Error, Repair, Result};
use coppice_store::Store;

/// Rebuilds each damaged database in the data folder, and answers with those. One that fails holds
/// up no other, and its error also tells what was done to the others.
pub async fn repair(data: &Path) -> Result<Vec<Repair>> {
    let mut outcomes = vec![Store::repair(&data.join("sessions.db")).await];
    for store in std::fs::read_dir(data.join("workspaces")).into_iter().flatten().flatten() {
        outcomes.push(coppice_workspace::repair(&store.path()).await);
    }
    let repairs: Vec<Repair> = outcomes.iter().flatten().flatten().cloned().collect();
    let Some(error) = outcomes.into_iter().find_map(Result::err) else { return Ok(repairs) };
    let lines: Vec<String> =
        [error.message].into_iter().chain(repairs.iter().flat_map(Repair::lines)).collect();
    Err(Error { message: lines.join("\n"), ..error })
}
