//! A temporary home and workspace.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

/// Removed when dropped. Relative paths are taken from [`root`](Self::root).
pub struct Scratch {
    path: PathBuf,
    _folder: TempDir,
}

/// What stands at a path. Modes are 0 where the platform has none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    File { bytes: bytes::Bytes, mode: u32 },
    Folder { mode: u32 },
    Link { target: PathBuf },
    Special,
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Scratch {
    pub fn new() -> Self {
        let folder = TempDir::with_prefix("coppice-").unwrap();
        let scratch = Self { path: dunce::canonicalize(folder.path()).unwrap(), _folder: folder };
        fs::create_dir(scratch.home()).unwrap();
        fs::create_dir(scratch.root()).unwrap();
        scratch
    }

    /// The folder that holds the other two.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For `COPPICE_HOME`.
    pub fn home(&self) -> PathBuf {
        self.path.join("home")
    }

    /// The workspace.
    pub fn root(&self) -> PathBuf {
        self.path.join("shop")
    }

    /// Also makes the folders above the file.
    #[track_caller]
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.root().join(path);
        fs::read_to_string(&path).unwrap_or_else(|cause| panic!("cannot read {}: {cause}", path.display()))
    }

    /// True of a dangling link too.
    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.root().join(path).symlink_metadata().is_ok()
    }

    /// Runs git in the workspace, without the user's configuration, and returns what it printed.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
            git.env_remove(name);
        }
        git.current_dir(self.root()).env("GIT_CONFIG_NOSYSTEM", "1");
        git.env("HOME", &self.path).env("XDG_CONFIG_HOME", &self.path);
        // Background maintenance would change `.git` while a test looks at it.
        for setting in [
            "user.name=Test",
            "user.email=test@example.com",
            "init.defaultBranch=main",
            "maintenance.auto=false",
        ] {
            git.args(["-c", setting]);
        }
        let output = git.args(args).output().expect("git is not installed");
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Everything in the workspace but `.git`, by relative path.
    pub fn tree(&self) -> BTreeMap<PathBuf, Entry> {
        let mut tree = BTreeMap::new();
        let mut folders = vec![self.root()];
        while let Some(folder) = folders.pop() {
            let children = fs::read_dir(folder).unwrap().map(|child| child.unwrap().path());
            for path in children.filter(|path| !path.ends_with(".git")) {
                let entry = Entry::at(&path);
                if matches!(entry, Entry::Folder { .. }) {
                    folders.push(path.clone());
                }
                tree.insert(path.strip_prefix(self.root()).unwrap().to_owned(), entry);
            }
        }
        tree
    }
}

impl Entry {
    fn at(path: &Path) -> Self {
        let metadata = path.symlink_metadata().unwrap();
        #[cfg(unix)]
        let mode = std::os::unix::fs::MetadataExt::mode(&metadata) & 0o7777;
        #[cfg(not(unix))]
        let mode = 0;
        match metadata.file_type() {
            kind if kind.is_file() => Self::File { bytes: fs::read(path).unwrap().into(), mode },
            kind if kind.is_dir() => Self::Folder { mode },
            kind if kind.is_symlink() => Self::Link { target: fs::read_link(path).unwrap() },
            _ => Self::Special,
        }
    }
}
