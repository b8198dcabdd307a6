//! SQLite files and OS locks shared between processes.

mod database;
mod failure;
mod lock;
mod salvage;
mod upgrade;

use std::any::Any;

pub use database::{Database, LOG_BYTES, Transaction, leave_databases_open};
pub use failure::{OrStorageError, disk_full, name_damage};
pub use lock::FileLock;
pub use salvage::Salvage;

use coppice_protocol::{Error, Result, Timestamp};

/// A random id of twelve letters and digits (about 59 bits) that starts with a letter.
pub fn new_id<T: From<String>>() -> T {
    id_from(uuid::Uuid::new_v4().into_bytes()).into()
}

/// An id of the same form, from a UUID or a hash.
pub fn id_from(random: [u8; 16]) -> String {
    const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
    const LETTERS: u8 = 24;
    // Bytes 6 and 8 hold a UUID's version and variant.
    let rest = random[1..6].iter().chain(&random[9..15]).map(|byte| byte % 32);
    let id = std::iter::once(random[0] % LETTERS).chain(rest);
    id.map(|index| char::from(ALPHABET[usize::from(index)])).collect()
}

/// Runs blocking work off the async threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    // Without the boxes, every caller would compile a task of its own.
    let work: Box<dyn FnOnce() -> Box<dyn Any + Send> + Send> = Box::new(|| Box::new(work()));
    let outcome = tokio::task::spawn_blocking(work).await.map_err(Error::internal)?;
    *outcome.downcast().expect("the work's own type")
}

pub fn now() -> Timestamp {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as Timestamp)
}

/// The space left on the disk that holds `path`. `None` if the path is missing, or the system does not say.
pub fn free_bytes(path: &std::path::Path) -> Option<u64> {
    #[cfg(unix)]
    return rustix::fs::statvfs(path)
        .ok()
        .filter(|disk| disk.f_blocks > 0)
        .map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    #[cfg(not(unix))]
    {
        let _ = path;
        None
    }
}

fn stem(path: &std::path::Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// Creates a folder, and any missing parents, that only its owner can enter.
pub fn create_private_dir(path: &std::path::Path) -> Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(|cause| Error::io("create", path, cause))
}

/// Options for a file that only its owner can read.
pub fn private_file() -> std::fs::OpenOptions {
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true);
    options
}
