//! A workspace in a temporary folder, with an agent and a person who both work through the shell.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use coppice_protocol::*;
use coppice_workspace::*;

pub struct Fixture {
    _temp: Option<tempfile::TempDir>,
    /// Holds `root` and `store`.
    pub base: PathBuf,
    pub root: PathBuf,
    pub workspace: Arc<Workspace>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Thing {
    File(Vec<u8>, u32),
    Link(PathBuf),
    Folder(u32),
    Other,
}

pub type Picture = BTreeMap<String, Thing>;

/// Enough files to make the engine watch and borrow instead of scanning and reading.
pub const CROWD: &str = "mkdir crowd; for n in $(seq 300); do echo $n > crowd/$n; done;";
/// Commits everything, late enough that git trusts its index.
pub const COMMIT: &str = "; sleep 0.03; git init -q; git add -A; git commit -qm first;";

pub fn options(base: &Path, root: &Path) -> Options {
    Options {
        store: base.join("store"),
        root: root.to_owned(),
        reserved: Vec::new(),
        max_store_bytes: 2 << 30,
        is_brief: false,
        on_progress: Arc::new(|_| {}),
    }
}

pub fn sh(folder: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command
        .args(["-ec", script])
        .current_dir(folder)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    for role in ["AUTHOR", "COMMITTER"] {
        command
            .env(format!("GIT_{role}_NAME"), "Test")
            .env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
    }
    let output = command.env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Every name, byte, kind and permission bit below `root`.
pub fn picture(root: &Path) -> Picture {
    let (mut picture, mut folders) = (Picture::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let (path, meta) = (entry.path(), entry.metadata().unwrap());
            let mode = meta.permissions().mode() & 0o7777;
            let thing = match meta.file_type() {
                kind if kind.is_dir() => Thing::Folder(mode),
                kind if kind.is_symlink() => Thing::Link(fs::read_link(&path).unwrap()),
                kind if kind.is_file() => Thing::File(fs::read(&path).unwrap(), mode),
                _ => Thing::Other,
            };
            picture.insert(
                path.strip_prefix(root).unwrap().as_os_str().as_bytes().escape_ascii().to_string(),
                thing,
            );
            folders.extend(meta.is_dir().then_some(path));
        }
    }
    picture
}

pub fn step(message: &str, reach: Reach) -> Step {
    // A message's first letter names its session.
    let (session, label) = (message[..1].into(), format!("step of {message}"));
    Step { session, message: message.into(), row: format!("row of {message}"), label, reach }
}

pub fn undo(messages: &[&str]) -> Goal {
    Goal::Steps { undo: messages.iter().map(|&message| message.into()).collect() }
}

pub fn resume(present: &[&str], earlier: &[&str], left_by: RestoreId) -> Goal {
    let ids = |messages: &[&str]| messages.iter().map(|&message| message.into()).collect();
    let left_by = Some(left_by);
    Goal::Resume(coppice_workspace::Resumption {
        present: ids(present),
        earlier: ids(earlier),
        left_by,
        ..Default::default()
    })
}

pub fn force() -> FileChoices {
    FileChoices { force: true, ..FileChoices::default() }
}

/// Such as "added a, modified b".
pub fn summary(changes: &Changes) -> String {
    let files = changes
        .files
        .iter()
        .map(|file| format!("{} {}", format!("{:?}", file.status).to_lowercase(), file.path));
    files.collect::<Vec<_>>().join(", ")
}

/// Such as "restore a, Conflict b".
pub fn actions(files: &[RestoredFile]) -> String {
    let action = |file: &RestoredFile| match &file.reason {
        Some(SkipReason::Failed(_)) => format!("Failed {}", file.path),
        Some(reason) => format!("{reason:?} {}", file.path),
        None => format!("{} {}", format!("{:?}", file.action).to_lowercase(), file.path),
    };
    files.iter().map(action).collect::<Vec<_>>().join(", ")
}

impl Fixture {
    pub async fn new(setup: &str) -> Self {
        let temp = tempfile::tempdir().unwrap();
        let base = temp.path().canonicalize().unwrap();
        fs::create_dir(base.join("root")).unwrap();
        sh(&base.join("root"), setup);
        Self { _temp: Some(temp), ..Self::at(&base).await }
    }

    /// Another engine on the same folder and store, as another process would have.
    pub async fn at(base: &Path) -> Self {
        let root = base.join("root");
        let workspace = Workspace::open(options(base, &root)).await.unwrap();
        Self { _temp: None, base: base.to_owned(), root, workspace }
    }

    pub async fn reopen(&mut self, adjust: impl FnOnce(&mut Options)) {
        let mut options = options(&self.base, &self.root);
        adjust(&mut options);
        self.root = options.root.clone();
        self.workspace = Workspace::open(options).await.unwrap();
    }

    /// The person runs a command.
    pub fn sh(&self, script: &str) -> String {
        sh(&self.root, script)
    }

    pub async fn begin(&self, message: &str) -> OpenStep {
        self.workspace.begin_step(step(message, Reach::Anything)).await.unwrap()
    }

    /// The agent runs a command.
    pub async fn run(&self, message: &str, script: &str) -> Changes {
        let open = self.begin(message).await;
        self.sh(script);
        open.finish().await.unwrap().unwrap_or_default()
    }

    /// The agent's file tool writes a file.
    pub async fn write(&self, message: &str, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Changes {
        let path = self.root.join(path);
        let open = self.workspace.begin_step(step(message, Reach::Path(path.clone()))).await.unwrap();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        open.finish().await.unwrap().unwrap_or_default()
    }

    pub async fn plan(&self, goal: &Goal) -> Plan {
        self.workspace.plan(goal, &FileChoices::default()).await.unwrap()
    }

    pub async fn restore_with(&self, goal: Goal, choices: FileChoices) -> (RestoreId, String) {
        let id = coppice_db::new_id();
        let plan = self.workspace.plan(&goal, &choices).await.unwrap();
        let files = self.workspace.apply(&id, plan, None).await.unwrap();
        (id, actions(&files))
    }

    pub async fn restore(&self, goal: Goal) -> (RestoreId, String) {
        self.restore_with(goal, FileChoices::default()).await
    }

    pub async fn rewind(&self, messages: &[&str]) -> String {
        self.restore(undo(messages)).await.1
    }

    /// Runs a command as the agent, and checks that rewind and redo are both exact.
    pub async fn round_trip(&self, script: &str) -> Changes {
        let (before, message) = (self.picture(), coppice_db::new_id::<String>());
        let changes = self.run(&message, script).await;
        let after = self.picture();
        let (id, _) = self.restore(undo(&[&message])).await;
        assert_eq!(self.picture(), before, "after the rewind");
        self.restore(Goal::Reverse(id)).await;
        assert_eq!(self.picture(), after, "after the redo");
        changes
    }

    pub fn picture(&self) -> Picture {
        picture(&self.root)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    pub async fn nodes(&self) -> Vec<TimelineNode> {
        self.workspace.timeline(&TimelineFilter::default(), Some(0), u32::MAX).await.unwrap().nodes
    }

    pub async fn authors(&self) -> String {
        self.nodes().await.iter().map(|node| node.author.name()).collect::<Vec<_>>().join(" ")
    }

    /// Such as "node_modules Rebuildable".
    pub async fn uncovered(&self) -> String {
        let uncovered = self.workspace.coverage().await.unwrap().uncovered;
        uncovered
            .iter()
            .map(|entry| format!("{} {:?}", entry.path, entry.reason))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// A full scan finds nothing that the log lacks.
    pub async fn assert_caught_up(&self) {
        let nodes = self.nodes().await;
        self.workspace.scan().await.unwrap();
        assert_eq!(self.nodes().await.get(nodes.len()), None);
    }

    /// Runs SQL on the store behind the engine's back, and returns the first value.
    pub async fn sql(&self, sql: &str) -> i64 {
        let mut connection = self.connect().await;
        let rows = sqlx::query_scalar(sqlx::AssertSqlSafe(sql)).fetch_all(&mut connection).await.unwrap();
        rows.first().copied().unwrap_or(0)
    }

    pub async fn connect(&self) -> sqlx::SqliteConnection {
        let options =
            sqlx::sqlite::SqliteConnectOptions::new().filename(self.base.join("store/checkpoints.db"));
        sqlx::ConnectOptions::connect(&options).await.unwrap()
    }
}

/// A seeded source of numbers (SplitMix64).
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % sides
    }

    /// Bytes that do not compress.
    pub fn noise(&mut self, length: usize) -> Vec<u8> {
        (0..length).map(|_| self.roll(256) as u8).collect()
    }
}
