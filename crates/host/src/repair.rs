//! Repairing the databases. It needs no host, since a damaged store keeps one from opening.

use std::path::Path;

use coppice_protocol::{Repair, Result};
use coppice_store::Store;

/// Rebuilds each damaged database in the data folder, and answers with those.
pub async fn repair(data: &Path) -> Result<Vec<Repair>> {
    let mut repairs = Vec::from_iter(Store::repair(&data.join("sessions.db")).await?);
    for store in std::fs::read_dir(data.join("workspaces")).into_iter().flatten().flatten() {
        repairs.extend(coppice_workspace::repair(&store.path()).await?);
    }
    Ok(repairs)
}
