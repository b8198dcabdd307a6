//! Whole files, in and out.

use std::{
    fs::Metadata,
    io::{ErrorKind, Write},
    path::Path,
};

use coppice_protocol::{Error, ErrorCode, Result};

pub const MAX_FILE_BYTES: u64 = 256 * 1024 * 1024;

pub struct Loaded {
    pub bytes: Vec<u8>,
    pub metadata: Metadata,
}

/// `None` when there is no such file.
pub fn load(path: &Path) -> Result<Option<Loaded>> {
    let metadata = match path.metadata() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|cause| Error::io("read", path, cause))?,
    };
    if metadata.is_dir() {
        return Err(
            Error::invalid(format!("{} is a folder.", path.display())).with_hint("List it with glob.")
        );
    }
    // Opening a FIFO would wait for ever.
    if !metadata.is_file() {
        return Err(Error::invalid(format!("{} is not a regular file.", path.display())));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Error::new(ErrorCode::TooLarge, format!("{} is larger than 256 MiB.", path.display()))
            .with_hint("Use grep or bash on it."));
    }
    let bytes = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
    Ok(Some(Loaded { bytes, metadata }))
}

pub fn load_existing(path: &Path) -> Result<Loaded> {
    load(path)?.ok_or_else(|| Error::not_found(format!("{} does not exist.", path.display())))
}

/// Replaces the name in one step, so a failure leaves the old file whole and a hard link keeps its
/// bytes. The mode and owner carry over from `old`.
pub fn save(path: &Path, bytes: &[u8], old: Option<&Metadata>) -> Result<()> {
    if old.is_some_and(|old| old.permissions().readonly()) {
        return Err(Error::io("write", path, "the file is marked read-only"));
    }
    let folder = path.parent().unwrap_or(path);
    let replace = || {
        if old.is_none() {
            std::fs::create_dir_all(folder)?;
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if old.is_some() {
            0o600
        } else {
            0o666
        }));
        let mut file = builder.prefix(coppice_workspace::TEMP_PREFIX).tempfile_in(folder)?;
        file.write_all(bytes)?;
        if let Some(old) = old {
            #[cfg(unix)]
            {
                use std::os::unix::fs::MetadataExt;
                // Only root may give a file away; anyone else already owns what they replace, or becomes its owner.
                let _ = std::os::unix::fs::fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
            }
            file.as_file().set_permissions(old.permissions())?;
        }
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    replace().map_err(|cause| Error::io("write", path, cause))
}
