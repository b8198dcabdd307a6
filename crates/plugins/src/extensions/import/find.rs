//! Finding logs, and telling whose they are.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::SystemTime,
};

use coppice_protocol::{Error, ImportSource, Origin, Result, SessionId, Timestamp};
use serde_json::Value;

use super::{Loose, claude, codex, dsh, lines::Lines, native, scribe::Scribe};

const ENDINGS: [&str; 3] = [".jsonl", ".jsonl.zstd", ".jsonl.zst"];
/// What these programs keep beside their logs.
const NOT_LOGS: [&str; 3] = ["history.jsonl", "session_index.jsonl", "journal.jsonl"];
const OPENING_LINES: usize = 10_000;

/// What the start of a log says.
pub struct Opening {
    pub id: SessionId,
    /// The id by which hooks or a guest would have named it.
    pub conversation: Option<String>,
    pub cwd: String,
    pub origin: Option<Origin>,
    /// Its forks do not name it, and are known by the events that they share.
    pub hides_forks: bool,
    pub read: fn(&Path, &mut Scribe) -> Result<()>,
}

pub struct Log {
    pub path: PathBuf,
    pub opening: Opening,
    pub bytes: u64,
    pub stamp: String,
    /// A parent comes before its forks.
    pub age: (Option<Timestamp>, Option<SystemTime>),
}

fn home(variable: &str, name: &str) -> Option<PathBuf> {
    let chosen = std::env::var_os(variable).filter(|path| !path.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(name)))
}

pub fn dsh_home() -> Option<PathBuf> {
    home("DSH_HOME", ".dsh")
}

pub fn sources() -> Vec<ImportSource> {
    let places = [
        ("DSH", dsh_home()),
        ("Claude Code", home("CLAUDE_CONFIG_DIR", ".claude").map(|home| home.join("projects"))),
        ("Codex", home("CODEX_HOME", ".codex")),
    ];
    let source = |(name, path): (&str, Option<PathBuf>)| {
        let (path, name) = (path?, name.into());
        let files = files(&path, &mut Vec::new());
        let bytes = files.iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        let source = ImportSource { name, path: path.to_str()?.into(), logs: files.len() as u64, bytes };
        (source.logs > 0 || super::dsh_home::is_one(&path)).then_some(source)
    };
    places.into_iter().filter_map(source).collect()
}

/// Of a program's home, only the folders of its logs. Of a DSH session, only the newest generation.
pub fn files(path: &Path, problems: &mut Vec<String>) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.into()];
    }
    let has = |name: &str| path.join(name).exists();
    let is_home = ["config.toml", "auth.json", "settings.json", "history.jsonl"].into_iter().any(has);
    let mut roots = Vec::from(["sessions", "archived_sessions", "projects"].map(|name| path.join(name)));
    roots.retain(|root| root.is_dir() && (is_home || super::dsh_home::is_one(path)));
    if roots.is_empty() && path.is_dir() {
        roots.push(path.into());
    }
    let mut newest: BTreeMap<PathBuf, (u32, PathBuf)> = BTreeMap::new();
    for root in roots {
        let mut walk = ignore::WalkBuilder::new(root);
        walk.standard_filters(false)
            .filter_entry(|it| it.file_name() != "node_modules" && it.file_name() != ".git");
        for entry in walk.build().filter_map(|it| it.map_err(|cause| problems.push(cause.to_string())).ok()) {
            let (name, path) = (entry.file_name().to_string_lossy().to_lowercase(), entry.into_path());
            let Some(stem) = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)) else { continue };
            if NOT_LOGS.contains(&name.as_str()) || !path.is_file() {
                continue;
            }
            let numbered = stem.strip_prefix("session.v").and_then(|number| number.parse().ok());
            let (slot, generation) = match numbered.or((stem == "session").then_some(0)) {
                Some(generation) => (path.with_file_name("session"), generation),
                None => (path.clone(), 0),
            };
            if newest.get(&slot).is_none_or(|(known, _)| *known < generation) {
                newest.insert(slot, (generation, path));
            }
        }
    }
    newest.into_values().map(|(_, path)| path).collect()
}

/// `None` for a log in which nothing was said.
pub fn identify(path: &Path) -> Result<Option<Log>> {
    let (mut lines, mut began, mut is_claude) = (Lines::open(path)?, None, false);
    for _ in 0..OPENING_LINES {
        let Some(line) = lines.next(&[])? else { break };
        began = began.or(line["createdAt"].time()).or(line["timestamp"].time());
        is_claude |= claude::knows(&line);
        let Some(opening) = opening(path, &line)? else { continue };
        let file = path.metadata().map_err(|cause| Error::io("read", path, cause))?;
        let (bytes, modified) = (file.len(), file.modified().ok());
        let stamp =
            format!("{bytes} {:?}", modified.and_then(|it| it.duration_since(SystemTime::UNIX_EPOCH).ok()));
        let age = (began, file.created().ok().or(modified));
        return Ok(Some(Log { path: path.into(), opening, bytes, stamp, age }));
    }
    match is_claude {
        true => Ok(None),
        false => Err(Error::invalid("It is not a log of DSH, Claude Code, Codex or Coppice.")),
    }
}

fn opening(path: &Path, line: &Value) -> Result<Option<Opening>> {
    match line["type"].text() {
        "session" if line["id"].is_string() && line["createdAt"].is_number() => dsh::opening(line).map(Some),
        "session_meta" => Ok(codex::opening(&line["payload"])),
        native::SESSION => native::opening(line).map(Some),
        _ => Ok(claude::opening(path, line)),
    }
}
