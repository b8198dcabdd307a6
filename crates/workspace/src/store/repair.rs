//! Rebuilding a damaged checkpoint store.

use std::path::Path;

use coppice_db::{OrStorageError, Salvage};
use coppice_protocol::{Repair, Result};
use sqlx::SqliteConnection;

use super::{DATABASE, MIGRATOR, PAGE_BYTES};

/// A lost content is noticed when it is read, and a lost note of one is made again.
const MAY_LOSE_ROWS: [&str; 2] = ["objects", "damaged"];

/// The steps stay, so that a rewind over them is refused instead of seeming to have nothing to do.
const START_AFRESH: &str = "
    DELETE FROM nodes; DELETE FROM changes; DELETE FROM marks; DELETE FROM folders; DELETE FROM journal;
    DELETE FROM objects; DELETE FROM damaged; DELETE FROM summary;
    INSERT INTO summary VALUES (0, '{}', 0, NULL, random());
    UPDATE steps SET node = NULL, status = 'pruned' WHERE node NOT NULL";

/// `None` if the store in `folder` is sound. No file of the workspace is touched.
pub async fn repair(folder: &Path) -> Result<Option<Repair>> {
    let (path, no_other_check) = (folder.join(DATABASE), async |_: &mut SqliteConnection| Ok(false));
    let Some(mut salvage) = Salvage::if_damaged(&path, &MIGRATOR, PAGE_BYTES, no_other_check).await? else {
        return Ok(None);
    };
    // A log with holes would restore files to states that they never had.
    if salvage.incomplete.iter().any(|table| !MAY_LOSE_ROWS.contains(&table.as_str())) {
        sqlx::query(START_AFRESH).execute(&mut salvage.connection).await.or_storage()?;
        salvage.report.notes.push("The checkpoints start afresh from the files as they are now.".into());
    }
    salvage.install().await.map(Some)
}
