//! Reading and writing the files of notes. All of it blocks.

use std::{
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use coppice_agent::Places;
use coppice_protocol::{Error, ErrorCode, Result};

use super::Document;
use crate::files::disk;

const MAX_NOTE_BYTES: u64 = 32 << 20;
const TRIES: usize = 5;

/// Where a path that a person typed leads, from `root` and through every link.
pub fn resolve(root: &Path, path: &str) -> Result<PathBuf> {
    let places = Places {
        workspace: root.to_owned(),
        scratch: PathBuf::new(),
        config: PathBuf::new(),
        private: Vec::new(),
    };
    places.resolve(path.trim().trim_matches('"'))
}

fn load(path: &Path, limit: u64) -> Result<Option<disk::Loaded>> {
    if path.metadata().is_ok_and(|metadata| metadata.len() > limit) {
        let message = format!("{} is larger than {} MiB.", path.display(), limit >> 20);
        return Err(Error::new(ErrorCode::TooLarge, message));
    }
    disk::load(path)
}

pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let loaded =
        load(path, limit)?.ok_or_else(|| Error::not_found(format!("{} does not exist.", path.display())));
    Ok(loaded?.bytes)
}

fn decode(path: &Path, bytes: Vec<u8>) -> Result<Document> {
    if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
        return Err(Error::invalid(format!("{} ends its lines with CR alone.", path.display()))
            .with_hint("Save it with LF or CRLF line endings."));
    }
    String::from_utf8(bytes).map(Document).map_err(|_| {
        Error::invalid(format!("{} is not UTF-8 text.", path.display())).with_hint("Save it as UTF-8.")
    })
}

/// `None` when there is no such file.
pub fn read(path: &Path) -> Result<Option<Document>> {
    load(path, MAX_NOTE_BYTES)?.map(|loaded| decode(path, loaded.bytes)).transpose()
}

/// Changes a file, or an empty document where there is none, and replaces it in one step. If
/// another program saves it meanwhile, the change is made again on what that program wrote.
pub fn edit<T>(path: &Path, mut change: impl FnMut(&mut Document) -> Result<T>) -> Result<T> {
    for _ in 0..TRIES {
        let before = read(path)?.unwrap_or_default();
        let mut document = before.clone();
        let answer = change(&mut document)?;
        if document == before {
            return Ok(answer);
        }
        let now = load(path, MAX_NOTE_BYTES)?;
        if now.as_ref().map_or(&[][..], |now| &now.bytes) == before.0.as_bytes() {
            disk::save(path, document.0.as_bytes(), now.as_ref().map(|now| &now.metadata))?;
            return Ok(answer);
        }
    }
    Err(Error::new(ErrorCode::Busy, format!("Another program keeps changing {}.", path.display()))
        .with_hint("Try again when it has finished."))
}

/// Writes a new file whole or not at all, and never replaces one.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
    let write = || {
        let mut file = tempfile::Builder::new().prefix(coppice_workspace::TEMP_PREFIX).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => {
            Error::invalid(format!("{} already exists.", path.display())).with_hint("Choose another name.")
        }
        _ => Error::io("write", path, cause),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outside_edit_during_a_write_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.md");
        std::fs::write(&path, "## Old\n").unwrap();
        let mut outside = Some("## Old\nby hand\n");
        edit(&path, |document| {
            outside.take().inspect(|text| std::fs::write(&path, text).unwrap());
            document.prepend_block("## New");
            Ok(())
        })
        .unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "## New\n\n## Old\nby hand\n");
    }
}
