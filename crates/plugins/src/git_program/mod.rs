//! Running the `git` program.

mod programs;
mod surroundings;

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use coppice_protocol::{Error, ErrorCode, Progress, Result};
use programs::Restraints;
pub use programs::{check_repository, switched_off};
pub use surroundings::keep_from_git;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Command,
};

/// Long, since ending git in the middle of a checkout does more harm than waiting.
const PATIENCE: Duration = Duration::from_secs(20 * 60);
/// Set when Coppice itself runs from a git hook. They would point every call at another repository.
const INHERITED: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
];

/// They read no file's content, so they run no filter and need nothing from a remote.
const OF_NAMES_ONLY: &str =
    "branch commit-tree config init ls-files merge-base rev-list rev-parse symbolic-ref update-ref var";
pub const SUBMODULE: &str = "160000";

pub struct Git<'a> {
    command: Command,
    /// The programs that the configuration names have yet to be restrained.
    needs_restraints: bool,
    folder: PathBuf,
    verb: String,
    input: Vec<u8>,
    on_progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

pub struct Ran {
    pub code: Option<i32>,
    pub out: Vec<u8>,
    verb: String,
    err: String,
}

/// Runs no hook, and filters only in the sandbox: either can be a file that an agent wrote.
pub fn git<'a>(folder: impl AsRef<Path>, arguments: &[&str]) -> Git<'a> {
    let call = Git::new(folder.as_ref(), &["core.hooksPath=/dev/null"], arguments);
    match arguments[0] {
        "clone" => call,
        verb if OF_NAMES_ONLY.split(' ').any(|it| it == verb) => call.env("GIT_ALLOW_PROTOCOL", "none"),
        // A partial clone fetches what it lacks, and the other protocols run a program of the remote's choice.
        _ => Git { needs_restraints: true, ..call.env("GIT_ALLOW_PROTOCOL", "https:http:ssh") },
    }
}

/// For a merge or a commit, which the person asked for and expects to behave as in a terminal.
pub async fn git_as_person<'a>(folder: impl AsRef<Path>, arguments: &[&str]) -> Git<'a> {
    let call = Git::new(folder.as_ref(), &[], arguments);
    let is_known = git(folder, &["var", "GIT_COMMITTER_IDENT"]).answer().await.is_ok_and(|who| who.is_some());
    if is_known { call } else { call.signed_by_coppice() }
}

impl<'a> Git<'a> {
    fn new(folder: &Path, settings: &[&str], arguments: &[&str]) -> Self {
        let mut command = coppice_sandbox::background_command("git");
        for name in INHERITED.map(String::from).into_iter().chain(surroundings::keys()) {
            command.env_remove(name);
        }
        // Without optional locks, reading the status never rewrites the person's index.
        command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_TERMINAL_PROMPT", "0"), ("LANGUAGE", "en")]);
        command.args(settings.iter().chain(&["core.fsmonitor=false"]).flat_map(|setting| ["-c", setting]));
        command.args(arguments).current_dir(folder).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self {
            command,
            needs_restraints: false,
            folder: folder.into(),
            verb: arguments[0].into(),
            input: Vec::new(),
            on_progress: None,
        }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Over the configuration. They must leave it no program to run unconfined.
    pub fn overriding<'s>(mut self, settings: impl IntoIterator<Item = (&'s str, &'s str)>) -> Self {
        let mut count = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|it| it.parse().ok()).unwrap_or(0u32);
        for (key, value) in settings {
            self = self
                .env(&format!("GIT_CONFIG_KEY_{count}"), key)
                .env(&format!("GIT_CONFIG_VALUE_{count}"), value);
            count += 1;
        }
        Self { needs_restraints: false, ..self.env("GIT_CONFIG_COUNT", count.to_string()) }
    }

    /// Another call on the same repository and index, or on a repository at `inner`.
    fn beside(&self, inner: impl AsRef<Path>, arguments: &[&str]) -> Git<'static> {
        let mut call = git(self.folder.join(&inner), arguments);
        let is_same = inner.as_ref() == Path::new(".");
        for (name, value) in self.command.as_std().get_envs().filter(|_| is_same) {
            call.command.envs(value.map(|value| (name, value)));
        }
        call
    }

    pub fn index(self, file: &Path) -> Self {
        self.env("GIT_INDEX_FILE", file)
    }

    pub fn signed_by_coppice(self) -> Self {
        ["AUTHOR", "COMMITTER"].into_iter().fold(self, |call, role| {
            call.env(&format!("GIT_{role}_NAME"), "Coppice")
                .env(&format!("GIT_{role}_EMAIL"), "coppice@localhost")
        })
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn reporting(self, on_progress: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { on_progress: Some(on_progress), ..self.env("GIT_PROGRESS_DELAY", "0") }
    }

    /// Whatever its exit code.
    pub async fn run(self) -> Result<Ran> {
        if !self.needs_restraints {
            return self.spawn().await;
        }
        let restraints = Restraints::of(&self).await?;
        self.overriding(restraints.settings.iter().map(|(key, value)| (&**key, &**value))).spawn().await
    }

    async fn spawn(mut self) -> Result<Ran> {
        let mut child = self.command.spawn().map_err(|cause| match self.folder.is_dir() {
            true => Error::not_found(format!("This needs git, which cannot be run: {cause}."))
                .with_hint("Install git 2.38 or later, and put it on the PATH."),
            false => Error::not_found(format!("The folder {} no longer exists.", self.folder.display())),
        })?;
        let (mut stdin, mut stderr) = child.stdin.take().zip(child.stderr.take()).expect("both are piped");
        let feed = async move { drop(stdin.write_all(&self.input).await) };
        let listen = async {
            let (mut said, mut chunk) = (Vec::new(), vec![0; 4096]);
            while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
                match self.on_progress.zip(progress(&chunk[..length])) {
                    Some((report, progress)) => report(progress),
                    None => said.extend(&chunk[..length]),
                }
            }
            String::from_utf8_lossy(&said).into_owned()
        };
        let all = async { tokio::join!(feed, listen, child.wait_with_output()) };
        let ((), err, output) = tokio::time::timeout(PATIENCE, all).await.map_err(|_| {
            Error::new(ErrorCode::Timeout, format!("git {} took over 20 minutes.", self.verb))
        })?;
        let output = output.map_err(|cause| Error::io("run git in", &self.folder, cause))?;
        Ok(Ran { code: output.status.code(), out: output.stdout, verb: self.verb, err })
    }

    pub async fn bytes(self) -> Result<Vec<u8>> {
        self.run().await?.output()
    }

    pub async fn text(self) -> Result<String> {
        Ok(line(&self.bytes().await?))
    }

    /// `None` when git says no.
    pub async fn answer(self) -> Result<Option<String>> {
        let ran = self.run().await?;
        Ok((ran.code == Some(0)).then(|| line(&ran.out)))
    }
}

impl Ran {
    fn output(self) -> Result<Vec<u8>> {
        if self.code == Some(0) { Ok(self.out) } else { Err(self.error()) }
    }

    /// In git's own words.
    pub fn error(&self) -> Error {
        let said = if self.err.trim().is_empty() { line(&self.out) } else { self.err.trim().into() };
        Error::new(ErrorCode::Io, format!("git {} failed: {}", self.verb, crate::clip(&said, 2000)))
    }

    pub fn said(&self, words: &str) -> bool {
        self.err.contains(words)
    }
}

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').into()
}

/// From "Updating files:  45% (360/800)".
fn progress(chunk: &[u8]) -> Option<Progress> {
    let (_, counts) = std::str::from_utf8(chunk).ok()?.rsplit_once("% (")?;
    let (done, total) = counts.split_once(')')?.0.split_once('/')?;
    Some(Progress { done: done.parse().ok()?, total: total.parse().ok()? })
}

/// The records of `-z` output, with paths spelled as the checkpoint log spells them.
pub fn records(output: &[u8]) -> impl Iterator<Item = String> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty()).map(|record| {
        #[cfg(unix)]
        let record = <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(record);
        #[cfg(not(unix))]
        let record = &*String::from_utf8_lossy(record);
        coppice_workspace::log_path(Path::new("\0"), Path::new(record))
    })
}

/// The input for `-z --stdin`.
pub fn nul_separated(records: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    records
        .into_iter()
        .flat_map(|record| coppice_workspace::path_bytes(record.as_ref()).into_iter().chain([0]))
        .collect()
}

/// The commit that `name` stands for.
pub async fn commit_of(folder: impl AsRef<Path>, name: &str) -> Result<Option<String>> {
    git(folder, &["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]).answer().await
}

pub async fn is_ancestor(folder: impl AsRef<Path>, older: &str, newer: &str) -> Result<bool> {
    Ok(git(folder, &["merge-base", "--is-ancestor", older, newer]).answer().await?.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn mutated_paths_go_back_to_git_as_the_same_bytes() {
        coppice_testkit::fuzz_bytes(&["src/树 é.rs\0\u{fffd}FF/a\\b\0\"q\"\n/\0"], |output| {
            let paths = output.split(|byte| *byte == 0).filter(|path| !path.is_empty());
            assert_eq!(
                nul_separated(records(output)),
                paths.flat_map(|path| [path, &b"\0"[..]].concat()).collect::<Vec<_>>()
            );
        });
    }
}
