//! File operations with errors that name the path. None follows a link.

use std::{fs, io::ErrorKind, path::Path};

use coppice_agent::blocking;
use coppice_protocol::{Error, Result};

/// A file or a whole folder, if there is one.
pub async fn remove(path: &Path) -> Result<()> {
    let path = path.to_owned();
    blocking(move || {
        let removed = path.symlink_metadata().and_then(|meta| match meta.is_dir() {
            true => fs::remove_dir_all(&path),
            false => fs::remove_file(&path),
        });
        match removed {
            Err(cause) if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Err(Error::io("remove", &path, cause))
            }
            _ => Ok(()),
        }
    })
    .await
}

/// If `from` is still there.
pub fn relocate(from: &Path, to: &Path) -> Result<()> {
    if !from.exists() {
        return Ok(());
    }
    to.parent().map_or(Ok(()), create_folder)?;
    fs::rename(from, to).map_err(|cause| Error::io("move", from, cause))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|cause| Error::io("create", path, cause))
}

/// Whether the folder is missing, empty, or holds only a worktree's `.git` file.
pub fn is_bare(folder: &Path) -> bool {
    let only_git = |mut entries: fs::ReadDir| {
        entries.all(|entry| entry.is_ok_and(|entry| entry.file_name() == ".git" && entry.path().is_file()))
    };
    folder.symlink_metadata().is_err() || folder.read_dir().is_ok_and(only_git)
}

pub fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    fs::write(path, bytes)
        .and_then(|()| set_mode(path, mode))
        .map_err(|cause| Error::io("write", path, cause))
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> std::io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

/// As git sees it.
#[cfg(unix)]
pub fn mode(meta: &fs::Metadata) -> u16 {
    if std::os::unix::fs::MetadataExt::mode(meta) & 0o100 == 0 { 0o644 } else { 0o755 }
}

#[cfg(not(unix))]
fn set_mode(_: &Path, _: u32) -> std::io::Result<()> {
    Ok(())
}

#[cfg(not(unix))]
pub fn mode(_: &fs::Metadata) -> u16 {
    0o644
}
