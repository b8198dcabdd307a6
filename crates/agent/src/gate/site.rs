//! Where the paths of a call lead.

use std::path::{Path, PathBuf};

use super::shell::{Script, is_among};
use crate::Places;

const MAX_FOLDERS: usize = 16;
const STREAMS: &str = "/dev/null /dev/stdout /dev/stderr /dev/stdin /dev/zero /dev/urandom";
const SECRET_NAMES: &str =
    ".ssh .aws .gnupg .netrc .git-credentials .pgpass .pypirc .kube id_rsa id_ed25519 id_ecdsa";
const START_UP_FILES: &str = ".gitconfig .bashrc .bash_profile .profile .zshrc .zshenv .zprofile";

pub struct Site<'a> {
    pub places: &'a Places,
    pub sandboxed: bool,
    /// Every folder that a command may be in. The last is where it ends up if each `cd` works.
    folders: Vec<PathBuf>,
    /// A `cd` led to somewhere unknown.
    pub is_lost: bool,
    secrets: Vec<PathBuf>,
}

impl<'a> Site<'a> {
    pub fn new(places: &'a Places, folder: &Path, sandboxed: bool) -> Self {
        let mut secrets = coppice_sandbox::credential_paths();
        secrets
            .extend(places.private.iter().cloned().chain(["/etc/shadow", "/etc/sudoers"].map(PathBuf::from)));
        Self { places, sandboxed, folders: vec![folder.into()], is_lost: false, secrets }
    }

    pub fn follow(&mut self, script: &Script) {
        for part in script.parts.iter().filter(|part| is_among(&part.program(), "cd pushd")) {
            let reached = self.resolve(part.operands().first().unwrap_or(&"~"));
            self.is_lost |= reached.is_empty() || self.folders.len() > MAX_FOLDERS;
            if !self.is_lost {
                self.folders.extend(reached);
            }
        }
    }

    /// From each of the folders. Empty for what cannot be a path.
    pub fn resolve(&self, word: &str) -> Vec<PathBuf> {
        let from = |folder: &PathBuf| match word {
            "~" => self.places.resolve("~/").ok(),
            _ if is_among(word, STREAMS) => Some(word.into()),
            _ if word.starts_with("~/") => self.places.resolve(word).ok(),
            _ => self.places.resolve(&folder.join(word).to_string_lossy()).ok(),
        };
        self.folders.iter().filter_map(from).collect()
    }

    /// Where the word most likely leads.
    pub fn likely(&self, word: &str) -> Option<PathBuf> {
        self.resolve(word).pop()
    }

    /// The agent's own ground, from whichever folder it is read.
    pub fn is_local(&self, word: &str) -> bool {
        let paths = self.resolve(word);
        !paths.is_empty() && paths.iter().all(|path| self.is_own(path))
    }

    pub fn starts_locally(&self) -> bool {
        self.is_own(&self.folders[0])
    }

    pub fn is_own(&self, path: &Path) -> bool {
        match path.strip_prefix(&self.places.workspace) {
            Ok(inside) => !inside.iter().any(|name| name.eq_ignore_ascii_case(".git")),
            Err(_) => {
                path.starts_with(&self.places.scratch)
                    || path.to_str().is_some_and(|path| is_among(path, STREAMS))
                    || self.sandboxed && cfg!(target_os = "linux") && path.starts_with("/tmp")
            }
        }
    }

    pub fn holds_workspace(&self, path: &Path) -> bool {
        self.places.workspace.starts_with(path)
    }

    pub fn is_secret(&self, path: &Path) -> bool {
        !path.starts_with(&self.places.scratch)
            && (crate::permission::within(path, &self.secrets, self.places)
                || !path.starts_with(&self.places.workspace)
                    && names(path).any(|name| is_among(&name, SECRET_NAMES)))
    }

    /// Whoever writes it decides what the person's git or shell runs later.
    pub fn is_configuration(&self, path: &Path) -> bool {
        let names: Vec<_> = names(path).collect();
        let in_git = names
            .iter()
            .skip_while(|name| *name != ".git")
            .any(|name| is_among(name, "hooks config config.worktree"));
        let is_start_up = names.last().is_some_and(|name| is_among(name, START_UP_FILES));
        in_git || !self.is_own(path) && (is_start_up || path.ends_with("git/config"))
    }

    /// The spellings by which a rule may name it.
    pub fn spellings(&self, path: &Path) -> Vec<String> {
        Self::spellings_in(self.places, path)
    }

    pub fn spellings_in(places: &Places, path: &Path) -> Vec<String> {
        let slashed = |path: &Path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let in_home = std::env::home_dir()
            .and_then(|home| Some(format!("~/{}", slashed(path.strip_prefix(home).ok()?))));
        [places.display(path), slashed(path)].into_iter().chain(in_home).collect()
    }
}

fn names(path: &Path) -> impl Iterator<Item = String> {
    path.iter().map(|name| name.to_string_lossy().to_lowercase())
}
