//! Which guests there are: the ready ones, and the person's own `[plugins.guests.<id>]` tables.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use coppice_agent::Config;
use coppice_protocol::{Error, ErrorCode, GuestInfo, Result};
use serde::Deserialize;

struct Ready {
    id: &'static str,
    name: &'static str,
    command: &'static str,
    package: &'static str,
    sign_in: &'static str,
    /// The variable that moves its one folder.
    moved_by: Option<&'static str>,
    /// In the home folder: where it keeps its sign-in and its history.
    folders: &'static [&'static str],
    /// Within those, what names programs that it would run when it is next started unconfined.
    settings: &'static [&'static str],
    /// Credentials outside its folders, which it may read.
    reads: &'static [&'static str],
}

const READY: [Ready; 4] = [
    Ready {
        id: "claude-code",
        name: "Claude Code",
        command: "claude-agent-acp",
        package: "@agentclientprotocol/claude-agent-acp",
        sign_in: "claude-agent-acp --cli auth login",
        moved_by: Some("CLAUDE_CONFIG_DIR"),
        folders: &[".claude"],
        reads: &[".claude.json"],
        settings: &[
            ".claude/settings.json",
            ".claude/hooks",
            ".claude/plugins",
            ".claude/local",
            ".claude/agents",
            ".claude/commands",
            ".claude/skills",
        ],
    },
    Ready {
        id: "codex",
        name: "Codex",
        command: "codex-acp",
        package: "@agentclientprotocol/codex-acp",
        sign_in: "codex login",
        moved_by: Some("CODEX_HOME"),
        folders: &[".codex"],
        reads: &[],
        settings: &[".codex/config.toml", ".codex/hooks.json", ".codex/rules"],
    },
    Ready {
        id: "gemini",
        name: "Gemini CLI",
        command: "gemini --acp",
        package: "@google/gemini-cli",
        sign_in: "gemini",
        moved_by: None,
        folders: &[".gemini"],
        reads: &[],
        settings: &[".gemini/settings.json", ".gemini/extensions", ".gemini/policies"],
    },
    Ready {
        id: "opencode",
        name: "OpenCode",
        command: "opencode acp",
        package: "opencode-ai",
        sign_in: "opencode auth login",
        moved_by: None,
        folders: &[".local/share/opencode", ".local/state/opencode", ".cache/opencode", ".config/opencode"],
        reads: &[],
        settings: &[
            ".config/opencode/opencode.json",
            ".config/opencode/opencode.jsonc",
            ".config/opencode/plugins",
            ".config/opencode/tools",
        ],
    },
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    name: Option<String>,
    command: Option<String>,
    env: Vec<String>,
    folders: Vec<String>,
    options: Vec<String>,
    start_seconds: Option<u32>,
    silence_seconds: Option<u32>,
}

#[derive(Clone, PartialEq)]
pub struct Entry {
    pub id: String,
    pub name: String,
    /// Never empty.
    pub words: Vec<String>,
    /// `NAME=value`, or `NAME` to pass on a variable that holds one of Coppice's keys.
    pub env: Vec<String>,
    /// `id=value`, each one of the guest's own session options.
    pub options: Vec<String>,
    /// What it may write besides the workspace, and what stays read-only in there.
    pub folders: Vec<PathBuf>,
    pub settings: Vec<PathBuf>,
    pub reads: Vec<PathBuf>,
    pub start_limit: Duration,
    pub silence_limit: Duration,
    /// The commands that install it and sign in to it.
    pub setup: Option<(String, String)>,
}

/// The ready ones first.
pub fn all(config: &Config) -> Result<Vec<Entry>> {
    let mut tables: BTreeMap<String, Table> = config.plugin_settings(super::ID)?;
    let ready: Vec<_> = READY
        .iter()
        .map(|it| Entry::new(it.id, tables.remove(it.id).unwrap_or_default(), Some(it)))
        .collect();
    ready.into_iter().chain(tables.into_iter().map(|(id, table)| Entry::new(&id, table, None))).collect()
}

pub fn find(config: &Config, id: &str) -> Result<Entry> {
    let entries = all(config)?;
    let ids = entries.iter().map(|entry| entry.id.as_str()).collect::<Vec<_>>().join(", ");
    entries.into_iter().find(|entry| entry.id == id.to_lowercase()).ok_or_else(|| {
        Error::not_found(format!("There is no guest agent \"{id}\"."))
            .with_hint(format!("Choose one of: {ids}."))
    })
}

impl Entry {
    fn new(id: &str, table: Table, ready: Option<&Ready>) -> Result<Self> {
        let home = std::env::home_dir().unwrap_or_default();
        let in_home = |path: &str| home.join(path.strip_prefix("~/").unwrap_or(path));
        let line = table.command.as_deref().or(ready.map(|it| it.command)).unwrap_or_default();
        let line = if cfg!(windows) { line.replace('\\', r"\\") } else { line.into() };
        let mut words = shell_words::split(&line).ok().filter(|words| !words.is_empty()).ok_or_else(|| {
            let message = format!("config.toml, [plugins.guests.{id}]: the command is empty, or has a quote that is not closed.");
            Error::new(ErrorCode::Config, message)
        })?;
        for word in words.iter_mut().filter(|word| word.starts_with("~/")) {
            *word = in_home(word).to_string_lossy().into();
        }
        let (folders, settings) = ready.map(|it| (it.folders, it.settings)).unwrap_or_default();
        let moved = ready.and_then(|it| std::env::var_os(it.moved_by?)).map(PathBuf::from);
        let own = |path: &&str| match (moved.as_ref().filter(|it| it.is_absolute()), path.split_once('/')) {
            (Some(moved), Some((_, inner))) => moved.join(inner),
            (Some(moved), None) => moved.clone(),
            (None, _) => home.join(path),
        };
        // A blank one would be the whole home folder.
        let added = table.folders.iter().map(|path| path.trim()).filter(|path| !path.is_empty());
        let seconds = |given: Option<u32>, usual| Duration::from_secs(given.unwrap_or(usual).into());
        Ok(Self {
            id: id.into(),
            name: table
                .name
                .filter(|name| !name.trim().is_empty())
                .unwrap_or_else(|| ready.map_or(id, |it| it.name).into()),
            words,
            env: table.env,
            options: table.options,
            folders: folders.iter().map(own).chain(added.map(in_home)).collect(),
            settings: settings.iter().map(own).collect(),
            reads: ready.iter().flat_map(|it| it.reads).map(|path| home.join(path)).collect(),
            start_limit: seconds(table.start_seconds, 60),
            silence_limit: seconds(table.silence_seconds, 600),
            setup: ready.map(|it| (format!("npm install -g {}", it.package), it.sign_in.into())),
        })
    }

    /// Never one that only the working folder supplies: a workspace does not choose what runs.
    pub fn program(&self) -> Result<PathBuf> {
        let name = PathBuf::from(&self.words[0]);
        let is_plain = name.is_absolute() || name.components().count() == 1;
        which::which(&name).ok().filter(|found| is_plain && found.is_absolute()).ok_or_else(|| {
            let hint = match &self.setup {
                Some((install, _)) => format!("Install it with `{install}`."),
                None => "Give the program's whole path in its command.".into(),
            };
            let message = format!("{} is not installed: there is no program {}.", self.name, name.display());
            Error::not_found(message).with_hint(hint)
        })
    }

    pub fn info(self) -> GuestInfo {
        let (installed, command) = (self.program().is_ok(), shell_words::join(&self.words));
        GuestInfo { id: self.id, name: self.name, command, installed, setup: self.setup }
    }
}
