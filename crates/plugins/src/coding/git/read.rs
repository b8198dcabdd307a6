//! `git_status`, `git_diff` and `git_log`.

use async_trait::async_trait;
use coppice_agent::{Access, Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{Error, Result, has_secret_name};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    CUES,
    repository::{PLAIN_DIFF, Repository, pathspec},
};

const MAX_LISTED: usize = 200;
const MAX_COMMITS: u32 = 100;
/// The model gets the two ends of a longer diff, so the list of files goes first.
const LONG_DIFF_BYTES: usize = 40_000;

#[derive(Default, Serialize)]
pub struct State {
    pub clean: bool,
    branch: Option<String>,
    pub staged: Vec<String>,
    unstaged: Vec<String>,
    untracked: Vec<String>,
    conflicted: Vec<String>,
    summary: String,
}

impl State {
    /// Of the workspace, which may be a folder within the repository.
    pub async fn of(repository: &Repository) -> Result<Self> {
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=normal",
            "--ignore-submodules=dirty",
            "--",
            ".",
        ];
        let (entries, branch, prefix) = tokio::try_join!(
            repository.list(&status),
            repository.branch(),
            repository.look(&["rev-parse", "--show-prefix"]).text(),
        )?;
        let mut state = Self { clean: entries.is_empty(), branch, ..Self::default() };
        for (code, path) in entries.iter().filter_map(|entry| entry.split_at_checked(3)) {
            let path =
                Some(path.strip_prefix(&prefix).unwrap_or(path)).filter(|it| !it.is_empty()).unwrap_or(".");
            match code.split_at(1) {
                ("?", _) => state.untracked.push(path.into()),
                ("U", _) | (_, "U ") | ("A", "A ") | ("D", "D ") => state.conflicted.push(path.into()),
                (index, tree) => {
                    state.staged.extend((index != " ").then(|| format!("{index} {path}")));
                    state.unstaged.extend((tree != "  ").then(|| format!("{tree}{path}")));
                }
            }
        }
        let Self { staged, unstaged, untracked, conflicted, summary, .. } = &mut state;
        let lists = [
            ("staged", staged),
            ("unstaged", unstaged),
            ("untracked", untracked),
            ("conflicted", conflicted),
        ];
        let counts = lists.map(|(name, list)| {
            let count = list.len();
            list.truncate(MAX_LISTED);
            format!("{count} {name}{}", if count > MAX_LISTED { " (the first 200 are listed)" } else { "" })
        });
        *summary = counts.join(", ");
        Ok(state)
    }
}

pub fn as_json(value: &impl Serialize) -> Result<Output> {
    serde_json::to_string_pretty(value).map(Output::done).map_err(Error::internal)
}

pub struct Status;

#[derive(Deserialize, JsonSchema)]
pub struct NoArguments {}

#[async_trait]
impl Tool for Status {
    type Arguments = NoArguments;
    const NAME: &str = "git_status";
    const DESCRIPTION: &str = "Gives the git branch and the staged, unstaged and untracked files.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(CUES)
    }

    fn intent(&self, _: &NoArguments, _: &Places) -> Result<Intent> {
        Intent::about("")
    }

    async fn run(&self, _: NoArguments, call: &Call<'_>) -> Result<Output> {
        as_json(&State::of(&Repository::open(&call.places.workspace).await?).await?)
    }
}

pub struct Diff;

#[derive(Deserialize, JsonSchema)]
pub struct Which {
    staged: Option<bool>,
    path: Option<String>,
}

impl Which {
    fn path(&self) -> &str {
        self.path.as_deref().filter(|path| !path.is_empty()).unwrap_or(".")
    }
}

#[async_trait]
impl Tool for Diff {
    type Arguments = Which;
    const NAME: &str = "git_diff";
    const DESCRIPTION: &str = "Gives the git diff of the unstaged changes, or of the staged ones.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(CUES)
    }

    fn intent(&self, which: &Which, places: &Places) -> Result<Intent> {
        let staged = (which.staged == Some(true)).then_some("--staged");
        let subject: Vec<_> = staged.into_iter().chain(which.path.as_deref()).collect();
        Ok(Intent::new(subject.join(" "), Access::Read(places.resolve(which.path())?)))
    }

    async fn run(&self, which: Which, call: &Call<'_>) -> Result<Output> {
        let (path, staged) = (pathspec(call, which.path())?, which.staged == Some(true));
        let repository = Repository::open(&call.places.workspace).await?;
        let side: &[&str] = if staged { &["--cached"] } else { &[] };
        let listing =
            [&PLAIN_DIFF[..], &["--name-only", "-z", "--no-renames", "--relative"], side, &["--", &path]]
                .concat();
        let (mut barred, is_barred) = (repository.list(&listing).await?, call.barred().await?);
        barred.retain(|file| has_secret_name(file) || is_barred(&call.places.workspace.join(file)));
        let excluded = barred.iter().map(|file| format!(":(exclude,literal){file}"));
        let paths: Vec<_> = [format!(":(literal){path}")].into_iter().chain(excluded).collect();
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let diff = |form: &str| {
            let arguments = [&PLAIN_DIFF[..], &[form, "--relative"], side, &["--"], &paths].concat();
            repository.look(&arguments).env("GIT_LITERAL_PATHSPECS", "0").text()
        };
        let mut text = match diff("--patch").await? {
            patch if patch.is_empty() && barred.is_empty() => {
                format!("No {} changes.", if staged { "staged" } else { "unstaged" })
            }
            patch if patch.len() > LONG_DIFF_BYTES => {
                format!("{}\n\n{patch}", diff("--stat=100,80,200").await?)
            }
            patch => patch,
        };
        if !barred.is_empty() {
            text += &format!(
                "\n[Left out, since they may hold secrets or a rule covers them: {}]",
                barred.join(", ")
            );
        }
        Ok(Output::done(text))
    }
}

pub struct Log;

#[derive(Deserialize, JsonSchema)]
pub struct HowMany {
    /// Default 20, at most 100.
    max_count: Option<u32>,
}

#[async_trait]
impl Tool for Log {
    type Arguments = HowMany;
    const NAME: &str = "git_log";
    const DESCRIPTION: &str = "Lists the latest git commits.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(CUES)
    }

    fn intent(&self, wanted: &HowMany, _: &Places) -> Result<Intent> {
        match wanted.max_count {
            None | Some(1..=MAX_COMMITS) => Intent::about(""),
            Some(_) => Err(Error::invalid(format!("max_count is from 1 to {MAX_COMMITS}."))),
        }
    }

    async fn run(&self, wanted: HowMany, call: &Call<'_>) -> Result<Output> {
        let repository = Repository::open(&call.places.workspace).await?;
        if repository.head().await?.is_none() {
            return Ok(Output::done("[]"));
        }
        let count = format!("--max-count={}", wanted.max_count.unwrap_or(20));
        let log = repository
            .look(&["log", &count, "--encoding=UTF-8", "--format=%H%x00%h%x00%an%x00%aI%x00%s"])
            .text()
            .await?;
        let commit = |line: &str| {
            let [hash, short, author, time, subject] =
                line.splitn(5, '\0').collect::<Vec<_>>().try_into().ok()?;
            Some(
                json!({ "hash": hash, "shortHash": short, "author": author, "authoredAt": time, "subject": subject }),
            )
        };
        as_json(&log.lines().filter_map(commit).collect::<Vec<_>>())
    }
}
