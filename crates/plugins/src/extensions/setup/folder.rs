//! Folders that a person names.

use std::{
    io,
    path::{Path, PathBuf},
};

/// A path as it is typed or pasted: perhaps in quotes, perhaps starting with `~`.
pub fn local_path(typed: &str) -> PathBuf {
    let path = Path::new(if Path::new(typed).exists() { typed } else { typed.trim().trim_matches('"') });
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// Without `.git` and without links.
pub fn copy_folder(from: &Path, to: &Path, max_mib: u64) -> io::Result<()> {
    let (mut bytes, copy) = (0, to.to_owned());
    let mut walk = ignore::WalkBuilder::new(from);
    walk.standard_filters(false).filter_entry(move |it| it.file_name() != ".git" && it.path() != copy);
    for entry in walk.build() {
        let entry = entry.map_err(io::Error::other)?;
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        let metadata = entry.metadata().map_err(io::Error::other)?;
        bytes += metadata.len();
        if bytes > max_mib << 20 {
            return Err(io::Error::other(format!("it is larger than {max_mib} MiB")));
        } else if metadata.is_dir() {
            std::fs::create_dir_all(target)?;
        } else if metadata.is_file() {
            std::fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
