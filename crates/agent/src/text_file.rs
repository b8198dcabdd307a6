//! Small text files that a person may also edit by hand.

use std::{
    io::{ErrorKind, Write},
    path::Path,
};

use coppice_protocol::{Error, Result};

const MAX_BYTES: u64 = 1024 * 1024;

/// `None` when there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let unreadable = |cause: &dyn std::fmt::Display| Error::io("read", path, cause);
    let bytes = match path.metadata() {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        // Opening a pipe would wait for ever.
        Ok(metadata) if !metadata.is_file() => return Err(unreadable(&"it is not a file")),
        Ok(metadata) if metadata.len() > MAX_BYTES => return Err(unreadable(&"it is larger than 1 MiB")),
        _ => std::fs::read(path).map_err(|cause| unreadable(&cause))?,
    };
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(Some(text.into())),
        (_, _, true) => Err(unreadable(&"it is not UTF-8")),
    }
}

/// In one step, readable by its owner alone, and through a link rather than over it.
pub fn replace_text(path: &Path, text: &str) -> Result<()> {
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(path);
    let write = || {
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|cause| Error::io("write", path, cause))
}
