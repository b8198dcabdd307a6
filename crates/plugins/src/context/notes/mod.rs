//! The note store. Markdown files are the truth, and the search index is rebuilt from them.
//!
//! An edit replaces a range of a file's text, so every other byte stays as its author left it.

mod document;
mod file;
mod index;
mod library;
pub mod secrets;
mod watch;

use std::path::PathBuf;

use coppice_agent::Agent;
pub use coppice_agent::digest;
use coppice_protocol::{Error, OriginKind, Result};
use coppice_store::Session;
pub use document::{Document, Section};
pub use file::{create, edit, read, read_bytes, resolve};
pub use index::{Note, search};
pub use library::{Shelf, Stamp};
pub use watch::watch;

/// Whether the person steers it. Notes that outlive a session are neither pushed on nor taken from
/// the sessions that an agent starts for a part of its work.
pub fn is_led_by_person(session: &Session) -> bool {
    let origin = session.summary.origin.as_ref();
    origin.is_none_or(|origin| matches!(origin.kind, OriginKind::Fork | OriginKind::Branch))
}

/// The first word in lower case, and the rest.
pub fn verb(arguments: &str) -> (String, &str) {
    let (word, rest) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
    (word.to_lowercase(), rest.trim())
}

/// Takes a closing `confirm` off a command's arguments.
pub fn confirmed(arguments: &str) -> (&str, bool) {
    match arguments.strip_suffix("confirm") {
        Some(rest) if rest.is_empty() || rest.ends_with(' ') => (rest.trim_end(), true),
        _ => (arguments, false),
    }
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// UTC, in whole seconds.
pub fn timestamp() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// The date where the person is.
pub fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}

/// From a file, which may start with a byte order mark.
pub fn json<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

/// For front matter, which is small unless its aliases multiply.
pub fn small_yaml() -> serde_saphyr::Options {
    serde_saphyr::options! { budget: serde_saphyr::budget! { max_events: 10_000 } }
}

/// A folder that a variable or a setting may move out of Coppice's data folder.
pub fn own_folder(agent: &Agent, variable: &str, setting: Option<String>, name: &str) -> Result<PathBuf> {
    match (std::env::var_os(variable).filter(|path| !path.is_empty()), setting) {
        (Some(path), _) => {
            std::path::absolute(&path).map_err(|cause| Error::io("find", path.as_ref(), cause))
        }
        (None, setting) => resolve(agent.data_folder(), setting.as_deref().unwrap_or(name)),
    }
}
