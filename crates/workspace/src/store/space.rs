//! Leaving room on the disk, and giving it back.

use std::path::Path;

use coppice_protocol::{Error, Result};

use super::{Store, values};

/// Left free, so that the conversation can still be logged and a restore recorded.
const RESERVE_BYTES: u64 = 4 << 20;
/// A commit with less new content than this may use the reserve.
const SLIGHT_BYTES: u64 = 64 << 10;

pub(crate) fn is_disk_full(error: &Error) -> bool {
    error.message == coppice_db::disk_full().message
}

fn file_bytes(path: &Path) -> u64 {
    std::fs::metadata(path).map_or(0, |meta| meta.len())
}

impl Store {
    /// The database with its unused pages and its write-ahead log, without borrowed packs.
    pub fn bytes_on_disk(&self) -> u64 {
        file_bytes(self.database.path()) + file_bytes(&self.database.log_path())
    }

    fn has_free(&self, bytes: u64) -> bool {
        coppice_db::free_bytes(&self.folder).is_none_or(|free| free >= bytes)
    }

    fn unused_bytes(&self) -> Result<u64> {
        let sql = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
        Ok(self.number(sql, values![])? as u64)
    }

    /// Contents go to the write-ahead log and then to the database, so they need room twice. A log
    /// that has no room to be copied can never be emptied.
    pub(super) fn check_room(&self, bytes: u64) -> Result<()> {
        let log = || file_bytes(&self.database.log_path());
        if bytes < SLIGHT_BYTES || self.has_free(RESERVE_BYTES + 2 * bytes + log()) {
            return Ok(());
        }
        self.empty_log()?;
        let growth = (bytes + log()).saturating_sub(self.unused_bytes()?);
        if self.has_free(RESERVE_BYTES + bytes + growth) { Ok(()) } else { Err(coppice_db::disk_full()) }
    }

    pub fn empty_log(&self) -> Result<()> {
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)", values![])
    }

    /// Gives unused pages back to the disk. That takes room for a copy of the rest; without it they
    /// stay, to be used again.
    pub fn compact(&self) -> Result<()> {
        if self.unused_bytes()? > 0 {
            let _ = self.empty_log();
            if self.has_free(self.size()? / 8 * 9) {
                self.execute("VACUUM", values![])?;
            }
        }
        self.empty_log()
    }
}
