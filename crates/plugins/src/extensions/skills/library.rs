//! Finding the skills. They are read afresh whenever they are needed, so no watcher can miss one.

use std::path::{Path, PathBuf};

use coppice_agent::{Agent, blocking, read_text};

use super::file::{self, Parsed};
use crate::setup::{problem, top_of};

/// Each outranks those after it.
const IN_FOLDER: [&str; 4] = [".coppice/skills", ".dsh/skills", ".agents/skills", ".claude/skills"];
const MAX_SKILLS: usize = 1000;

pub struct Skill {
    pub file: Parsed,
    pub path: PathBuf,
    /// Its own folder, unless it is a single file.
    pub folder: Option<PathBuf>,
    pub personal: bool,
}

#[derive(Default)]
pub struct Library {
    pub skills: Vec<Skill>,
    pub problems: Vec<String>,
}

pub fn own_folder(agent: &Agent) -> PathBuf {
    agent.config_folder().join("skills")
}

/// The commands and the skills in a plugin's folder, by name, and the problems of its files.
pub fn of_plugin(folder: &Path) -> (Vec<String>, Vec<String>, Vec<String>) {
    let mut library = Library::default();
    let first_command = library.read_plugin(folder);
    let mut skills: Vec<_> = library.skills.into_iter().map(|skill| skill.file.name).collect();
    let commands = skills.drain(first_command..).map(|name| format!("/{name}")).collect();
    (commands, skills, library.problems)
}

fn listed(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut paths: Vec<_> = shown.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

impl Library {
    pub async fn of(agent: &Agent, folder: Option<&Path>) -> Self {
        let (own, folder) = (own_folder(agent), folder.map(PathBuf::from));
        let plugins: Vec<_> = crate::addons::enabled(agent).into_iter().map(|plugin| plugin.folder).collect();
        blocking(move || Ok(Self::scan(own, folder.as_deref(), &plugins))).await.unwrap_or_default()
    }

    fn scan(own: PathBuf, workspace: Option<&Path>, plugins: &[PathBuf]) -> Self {
        let in_home = |name| Some(std::env::home_dir()?.join(name));
        let dsh = std::env::var_os("DSH_HOME").map(PathBuf::from).or_else(|| in_home(".dsh"));
        let personal = [
            Some(own),
            dsh.map(|it| it.join("skills")),
            in_home(".agents/skills"),
            in_home(".claude/skills"),
        ];
        let mut library = Self::default();
        if let Some(workspace) = workspace {
            let top = top_of(workspace);
            let folders = workspace.ancestors().take_while(|folder| folder.starts_with(top));
            for root in folders.flat_map(|folder| IN_FOLDER.map(|name| folder.join(name))) {
                if !personal.iter().flatten().any(|it| *it == root) {
                    library.read_root(&root, Some(top));
                }
            }
        }
        personal.iter().flatten().for_each(|root| library.read_root(root, None));
        plugins.iter().for_each(|plugin| _ = library.read_plugin(plugin));
        library.skills.sort_by(|a, b| a.file.name.cmp(&b.file.name));
        library
    }

    /// A command is a skill that only the person starts. Answers with the place of the first.
    fn read_plugin(&mut self, folder: &Path) -> usize {
        self.read_root(&folder.join("skills"), None);
        let commands = self.skills.len();
        self.read_root(&folder.join("commands"), None);
        self.skills[commands..].iter_mut().for_each(|command| command.file.for_model = false);
        commands
    }

    fn read_root(&mut self, root: &Path, top: Option<&Path>) {
        for entry in listed(root) {
            if self.skills.len() == MAX_SKILLS {
                return self
                    .problems
                    .push(format!("{}: only the first {MAX_SKILLS} skills are read.", root.display()));
            }
            let is_markdown = entry.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"));
            let (path, folder) = match listed(&entry).into_iter().find(|path| is_named(path, "SKILL.md")) {
                Some(path) => (path, Some(entry)),
                None if is_markdown && !is_named(&entry, "README.md") => (entry, None),
                None => continue,
            };
            match read(&path, folder.as_deref(), top) {
                Ok(file) if self.find(&file.name).is_some() => {}
                Ok(file) => self.skills.push(Skill { file, path, folder, personal: top.is_none() }),
                Err(problem) => self.problems.push(problem),
            }
        }
    }

    pub fn find(&self, name: &str) -> Option<&Skill> {
        self.skills.iter().find(|skill| skill.file.name == name)
    }
}

fn read(path: &Path, folder: Option<&Path>, top: Option<&Path>) -> Result<Parsed, String> {
    // A cloned repository must not be able to send the model any file it likes through a link.
    let real = |path: &Path| path.canonicalize().unwrap_or_default();
    if top.is_some_and(|top| !real(path).starts_with(real(top))) {
        return Err(format!("{}: a link that leaves the repository is not followed.", path.display()));
    }
    let text = read_text(path).map_err(|error| error.message)?.unwrap_or_default();
    let fallback = folder.map_or(path.file_stem(), Path::file_name).unwrap_or_default();
    file::parse(&text, &fallback.to_string_lossy()).map_err(|(line, cause)| problem(path, line, cause))
}
