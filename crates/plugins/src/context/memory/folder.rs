//! Where a workspace's memory files are, and what their parts are called.

use std::path::{Path, PathBuf};

use coppice_agent::Agent;
use coppice_protocol::{Error, ErrorCode, MemoryFile, Result, SessionId};
use serde::Deserialize;

use crate::notes::{self, Document};

pub const NAME: &str = "memory";

/// The sections of `PROJECT.md`, in English and in Chinese.
pub const SECTIONS: [[&str; 2]; 5] = [
    ["What this is", "这是什么"],
    ["Run and test", "怎么跑和怎么测"],
    ["Where things live", "东西都在哪"],
    ["State", "现状"],
    ["Traps", "坑"],
];
pub const NOTHING: [&str; 2] = ["none yet", "暂无"];

const TURN_MARK: &str = "<!-- coppice turn ";

pub struct Folder {
    pub workspace: PathBuf,
    pub root: PathBuf,
    /// In the order of [`MemoryFile::ALL`], whether or not they exist.
    paths: [PathBuf; 4],
}

/// A cloned project can hold links. One must not bring another file before the model, or have it written.
pub fn markdown_within(root: &Path, relative: &str) -> Result<PathBuf> {
    let path = notes::resolve(root, relative)?;
    let inside = path.strip_prefix(root).is_ok_and(|inside| inside.iter().all(|part| part != ".git"));
    if inside && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
        return Ok(path);
    }
    Err(Error::new(ErrorCode::Forbidden, format!("{relative} is a link to {}.", path.display()))
        .with_hint("Project memory uses only Markdown files inside the workspace."))
}

/// Which folder holds `memory`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RootStrategy {
    #[default]
    Workspace,
    /// The nearest one with a `.git`, so that the folders of a repository share their memory.
    Marker,
}

/// `[plugins.memory]`, whose keys arrive in lower case.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(alias = "projectrootstrategy")]
    project_root_strategy: RootStrategy,
}

impl RootStrategy {
    pub fn of(agent: &Agent) -> Result<Self> {
        Ok(agent.config()?.plugin_settings::<Settings>(super::ID)?.project_root_strategy)
    }

    pub fn root(self, workspace: &Path) -> &Path {
        let Self::Marker = self else { return workspace };
        // A home folder that is kept in git is no project.
        let home = std::env::home_dir().unwrap_or_default();
        let mut above = workspace.ancestors().take_while(|folder| !home.starts_with(folder));
        above.find(|folder| folder.join(".git").exists()).unwrap_or(workspace)
    }
}

impl Folder {
    /// A file is found in any letter case.
    pub fn open(workspace: &Path, strategy: RootStrategy) -> Result<Self> {
        let root = strategy.root(workspace);
        if !root.is_dir() {
            return Err(Error::not_found(format!("The folder {} no longer exists.", root.display())));
        }
        let listing = root.join(NAME).read_dir().into_iter().flatten().flatten();
        let names: Vec<_> = listing.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let mut paths: [PathBuf; 4] = Default::default();
        for file in MemoryFile::ALL {
            let spellings = names.iter().filter(|name| name.eq_ignore_ascii_case(file.name()));
            let name = spellings.min_by_key(|name| *name != file.name()).map_or(file.name(), String::as_str);
            paths[file as usize] = markdown_within(root, &format!("{NAME}/{name}"))?;
        }
        Ok(Self { workspace: workspace.to_owned(), root: root.to_owned(), paths })
    }

    pub fn path(&self, file: MemoryFile) -> &Path {
        &self.paths[file as usize]
    }

    /// As the workspace's log names it.
    pub fn label(&self, file: MemoryFile) -> String {
        coppice_workspace::log_path(&self.workspace, self.path(file))
    }

    /// A missing file is an empty one.
    pub fn read(&self, file: MemoryFile) -> Result<Document> {
        Ok(notes::read(self.path(file))?.unwrap_or_default())
    }

    pub fn existing(&self) -> Vec<MemoryFile> {
        MemoryFile::ALL.into_iter().filter(|file| self.path(*file).is_file()).collect()
    }
}

/// By its name, with or without the extension and the folder, or as `archive`.
pub fn file_named(name: &str) -> Result<MemoryFile> {
    let wanted = name.trim().to_lowercase();
    let wanted =
        wanted.trim_start_matches("memory/").trim_end_matches(".md").replace("sessions-archive", "archive");
    let names = ["project", "decisions", "sessions", "archive"];
    names.iter().position(|name| *name == wanted).map(|at| MemoryFile::ALL[at]).ok_or_else(|| {
        Error::not_found(format!("\"{name}\" is not a memory file."))
            .with_hint("They are PROJECT.md, DECISIONS.md, SESSIONS.md and SESSIONS-archive.md.")
    })
}

/// Which of [`SECTIONS`] a heading is, and 1 if it is in Chinese.
pub fn section_named(heading: &str) -> Option<(usize, usize)> {
    let heading = notes::one_line(heading.trim_matches([' ', '#', ':', '：', '*']));
    let language = |names: &[&str; 2]| names.iter().position(|name| name.eq_ignore_ascii_case(&heading));
    SECTIONS.iter().enumerate().find_map(|(at, names)| Some((at, language(names)?)))
}

pub fn is_nothing(text: &str) -> bool {
    let text = text.trim().trim_matches(['_', '*', '(', ')', '.', '。']);
    text.is_empty() || NOTHING.iter().any(|nothing| nothing.eq_ignore_ascii_case(text))
}

/// A line that a Markdown reader hides.
pub fn turn_mark(session: &SessionId, row: &str) -> String {
    format!("{TURN_MARK}{session} {row} -->")
}

pub fn turn_of(text: &str) -> Option<(SessionId, String)> {
    let mut words = text.lines().find_map(|line| line.strip_prefix(TURN_MARK))?.split(' ');
    Some((words.next()?.into(), words.next()?.to_owned()))
}

pub fn unmarked(text: &str) -> String {
    text.lines().filter(|line| !line.starts_with(TURN_MARK)).collect::<Vec<_>>().join("\n").trim().to_owned()
}
