//! The folders of a session, and what a model's path means in them.

use std::path::{Component, Path, PathBuf};

use coppice_protocol::{Error, Result};

const MAX_LINKS: usize = 40;
/// The system refuses to look at a longer path.
const LONGEST_PATH: usize = if cfg!(windows) { 3 * 32_767 } else { 4096 };

/// All canonical.
#[derive(Debug)]
pub struct Places {
    pub workspace: PathBuf,
    /// The session's temporary folder. No checkpoint covers it.
    pub scratch: PathBuf,
    /// Where the person's `config.toml` and `AGENTS.md` are.
    pub config: PathBuf,
    /// Coppice's own folders, which no tool is given.
    pub private: Vec<PathBuf>,
}

impl Places {
    /// The absolute path that the system would reach, with every link followed, whether or not it exists.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        if path.is_empty() || path.contains('\0') {
            return Err(Error::invalid("The path is empty or holds a NUL character."));
        }
        let in_home = path.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let mut links = 0;
        follow(self.workspace.clone(), &in_home.unwrap_or_else(|| path.into()), &mut links)
            .ok_or_else(|| Error::invalid(format!("{path} leads through too many symbolic links.")))
    }

    /// Relative to the workspace when it is inside.
    pub fn display(&self, path: &Path) -> String {
        match path.strip_prefix(&self.workspace) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
            Ok(inside) => inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            Err(_) => path.to_string_lossy().into(),
        }
    }
}

fn follow(mut reached: PathBuf, rest: &Path, links: &mut usize) -> Option<PathBuf> {
    for component in rest.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(reached.pop()),
            Component::Prefix(_) | Component::RootDir => reached.push(component),
            Component::Normal(name) if reached.as_os_str().len() > LONGEST_PATH => reached.push(name),
            Component::Normal(name) => match reached.join(name).read_link() {
                Ok(_) if *links == MAX_LINKS => return None,
                Ok(target) => {
                    *links += 1;
                    reached = follow(reached, &target, links)?;
                }
                Err(_) => reached.push(name),
            },
        }
    }
    Some(reached)
}
