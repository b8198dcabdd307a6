//! Branches and races, on real git.

mod agent;
mod apply;
pub mod crashes;
mod create;
mod filters;
mod home;
pub mod race;
mod removal;

use std::path::PathBuf;

use serde_json::Value;

use crate::rig::*;

pub const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

/// A repository with one commit, and a session with one turn.
pub fn repository() -> (Rig, String) {
    repository_asked("Hello")
}

pub fn repository_asked(prompt: &str) -> (Rig, String) {
    let rig = Rig::new();
    rig.git(&["init", "-q"]);
    for (path, text) in
        [("a.txt", LINES), ("src/b.txt", "b\n"), ("old.txt", "old\n"), (".gitignore", ".env\nnode_modules\n")]
    {
        rig.write(path, text);
    }
    commit(&rig, ".");
    let session = rig.start(prompt, []);
    (rig, session)
}

pub fn commit(rig: &Rig, folder: &str) {
    rig.git(&["-C", folder, "add", "-A"]);
    rig.git(&["-C", folder, "commit", "-qm", "work"]);
}

pub struct Made {
    pub id: String,
    pub session: String,
    pub folder: String,
}

impl Made {
    #[track_caller]
    pub fn from(rig: &Rig, session: &str, options: &[&str]) -> Self {
        Self::of(&rig.json(&[&["branch", "create", session], options].concat()))
    }

    pub fn of(entry: &Value) -> Self {
        Self {
            id: text_of(&entry["branch"]),
            session: text_of(&entry["session"]),
            folder: text_of(&entry["worktree"]),
        }
    }

    pub fn file(&self, path: &str) -> PathBuf {
        PathBuf::from(&self.folder).join(path)
    }

    pub fn run(&self, rig: &Rig, verb: &str) -> Ran {
        rig.coppice(&[&["branch"], &verb.split(' ').collect::<Vec<_>>()[..], &[&self.id]].concat())
    }

    pub fn state(&self, rig: &Rig) -> String {
        text_of(&rig.json(&["branch", "status", &self.id])["state"])
    }
}

/// Leaves the index as it is.
pub fn status(rig: &Rig, folder: &str) -> String {
    rig.git(&[
        "--no-optional-locks",
        "-c",
        "core.quotePath=false",
        "-C",
        folder,
        "status",
        "--porcelain",
        "-uall",
    ])
}

pub fn worktrees(rig: &Rig) -> usize {
    rig.git(&["worktree", "list"]).lines().count() - 1
}

pub fn sessions(rig: &Rig) -> usize {
    rig.json(&["sessions"]).as_array().unwrap().len()
}

/// The main checkout's files, and its index.
pub fn source_state(rig: &Rig) -> impl PartialEq + std::fmt::Debug + use<> {
    let mut tree = rig.tree();
    tree.retain(|path, _| !path.starts_with(".branches"));
    (tree, std::fs::read(rig.root().join(".git/index")).unwrap())
}

/// Staged and unstaged edits, a deletion, and new files.
pub fn make_dirty(rig: &Rig) {
    rig.write("a.txt", format!("{LINES}staged\n"));
    rig.git(&["add", "a.txt"]);
    rig.write("a.txt", format!("{LINES}staged\nunstaged\r\n"));
    std::fs::remove_file(rig.root().join("old.txt")).unwrap();
    rig.write("笔记/图.bin", [0, 159, 146, 150]);
}
