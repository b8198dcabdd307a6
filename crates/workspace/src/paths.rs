//! Paths as the protocol spells them: relative with `/`, or absolute when outside the workspace.
//!
//! A byte that is not UTF-8 is written as U+FFFD and two hex digits. The root is the empty string.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt::Write,
    path::{Path, PathBuf},
};

use coppice_protocol::{Error, Result};

const ESCAPE: char = char::REPLACEMENT_CHARACTER;

/// Files whose names start with this are never captured. Atomic writes stage their content in one.
pub const TEMP_PREFIX: &str = ".coppice-tmp-";

/// How the log names `path`, which is absolute and resolved.
pub fn log_path(root: &Path, path: &Path) -> String {
    let text = escape(path.strip_prefix(root).unwrap_or(path).as_os_str().as_encoded_bytes());
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

/// The place on disk of a path from the log.
pub fn disk_path(root: &Path, path: &str) -> PathBuf {
    if path.is_empty() { root.to_owned() } else { root.join(from_bytes(path_bytes(path))) }
}

/// The exact bytes of a path from the log.
pub fn path_bytes(path: &str) -> Vec<u8> {
    let mut parts = path.split(ESCAPE);
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        // Only bytes past ASCII are ever escaped, so an escape cannot spell `/` or `..`.
        match part.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()).filter(|byte| !byte.is_ascii()) {
            Some(byte) => bytes.extend([byte].iter().chain(&part.as_bytes()[2..])),
            None => bytes.extend(format!("{ESCAPE}{part}").bytes()),
        }
    }
    bytes
}

pub(crate) fn escape(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes)
        && !text.contains(ESCAPE)
    {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += &chunk.valid().replace(ESCAPE, "\u{FFFD}EF\u{FFFD}BF\u{FFFD}BD");
        for byte in chunk.invalid() {
            let _ = write!(text, "{ESCAPE}{byte:02X}");
        }
    }
    text.into()
}

pub(crate) fn from_bytes(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// Tidies a path that a person typed (`./src/`), and refuses one that climbs out of the workspace.
pub(crate) fn normalize(root: &Path, typed: &str) -> Result<String> {
    let path = disk_path(root, typed);
    if path.components().any(|part| part == std::path::Component::ParentDir) {
        return Err(outside(typed));
    }
    Ok(log_path(root, &path.components().collect::<PathBuf>()))
}

pub(crate) fn outside(path: &str) -> Error {
    Error::invalid(format!("{path} is outside the workspace."))
        .with_hint("Give a path inside it, without \"..\".")
}

pub(crate) fn is_outside(path: &str) -> bool {
    Path::new(path).has_root()
}

/// The folder and the name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some(parts) => parts,
        None => ("", path),
    }
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    match folder {
        "" | "/" => [folder, name].concat(),
        _ => [folder, "/", name].concat(),
    }
}

/// The folders above `path`, outermost first, without the root.
pub(crate) fn ancestors(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').filter(|(at, _)| *at > 0).map(|(at, _)| &path[..at])
}

/// Whether `path` is `folder` or lies below it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    match path.strip_prefix(folder) {
        Some(_) if folder.is_empty() => !is_outside(path),
        Some(rest) => rest.is_empty() || rest.starts_with('/'),
        None => false,
    }
}

/// The entries strictly below `folder`.
pub(crate) fn below<'a, T>(
    map: &'a BTreeMap<String, T>,
    folder: &str,
) -> impl Iterator<Item = (&'a String, &'a T)> + use<'a, T> {
    // '0' is the character after '/'.
    map.range(format!("{folder}/")..format!("{folder}0"))
}
