//! Locks that the operating system releases when their process dies.

use std::{
    fs::{File, TryLockError},
    path::Path,
};

use coppice_protocol::{Error, Result};

/// Held until dropped. Two locks on one path exclude each other within a process too.
#[derive(Debug)]
pub struct FileLock(File);

impl FileLock {
    /// `None` when someone else holds it.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::io("lock", path, cause)),
        }
    }

    /// Any number of holders share it, and together they keep out one who would have it alone.
    pub(crate) fn share(path: &Path) -> Result<Self> {
        let file = open(path)?;
        file.lock_shared().map_err(|cause| Error::io("lock", path, cause))?;
        Ok(Self(file))
    }

    /// Windows lets nobody delete an open database.
    pub(crate) fn is_deleted(&self) -> bool {
        #[cfg(unix)]
        return self.0.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) == 0);
        #[cfg(not(unix))]
        false
    }

    pub async fn acquire(path: &Path) -> Result<Self> {
        if let Some(lock) = Self::try_acquire(path)? {
            return Ok(lock);
        }
        let file = open(path)?;
        let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| Self(file)));
        locked.await.map_err(Error::internal)?.map_err(|cause| Error::io("lock", path, cause))
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough: a child between fork and exec holds a copy of the descriptor.
        let _ = self.0.unlock();
    }
}

fn open(path: &Path) -> Result<File> {
    crate::private_file().read(true).open(path).map_err(|cause| Error::io("open", path, cause))
}
