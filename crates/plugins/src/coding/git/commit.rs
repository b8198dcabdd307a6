//! `git_commit`. Until the person has agreed, it writes nothing into the repository.

use std::sync::LazyLock;

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{ApprovalReason, Error, ErrorCode, Result};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    CUES,
    read::as_json,
    repository::{PLAIN_DIFF, Repository, pathspec},
};

const STAGE: [&str; 6] = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
const HOOKS: [&str; 4] = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];
/// Of the diff in the approval. The list of files above it is always whole.
const SHOWN_BYTES: usize = 1024 * 1024;

static CONVENTIONAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^()]+\))?!?: \S")
        .expect("it is valid")
});

pub struct Commit;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    message: String,
    /// Files or folders to stage first.
    paths: Option<Vec<String>>,
}

/// The commit as it would be made now.
#[derive(PartialEq)]
struct Preview {
    branch: Option<String>,
    head: Option<String>,
    tree: String,
    /// The files to stage, each ending in NUL.
    files: Vec<u8>,
    counts: String,
    patch: String,
}

impl Preview {
    async fn of(repository: &Repository, paths: &[&str]) -> Result<Self> {
        let (branch, head, index, objects) = tokio::try_join!(
            repository.branch(),
            repository.head(),
            repository.path_of("index"),
            repository.path_of("objects"),
        )?;
        let spare = tempfile::tempdir().map_err(|cause| Error::io("create", &std::env::temp_dir(), cause))?;
        let spare_index = spare.path().join("index");
        if index.exists() {
            // Git tells a file that changed within the index's own second by the index's time.
            let copy = || {
                let time = index.metadata()?.modified()?;
                std::fs::copy(&index, &spare_index)?;
                std::fs::File::options().write(true).open(&spare_index)?.set_modified(time)
            };
            copy().map_err(|cause| Error::io("copy", &index, cause))?;
        }
        let quoted = format!("\"{}\"", objects.to_string_lossy().replace('\\', r"\\").replace('"', "\\\""));
        let aside = |arguments: &[&str]| {
            let call = repository.look(arguments).index(&spare_index);
            call.env("GIT_OBJECT_DIRECTORY", spare.path()).env("GIT_ALTERNATE_OBJECT_DIRECTORIES", &quoted)
        };
        let mut files = Vec::new();
        if !paths.is_empty() {
            let list = |options: &[&str]| {
                aside(
                    &[&["ls-files", "-z", "--others", "--exclude-standard"], options, &["--"], paths]
                        .concat(),
                )
            };
            let known =
                [&["--cached", "--error-unmatch"], head.as_ref().map(|_| "--with-tree=HEAD").as_slice()]
                    .concat();
            list(&known)
                .bytes()
                .await
                .map_err(|error| error.with_hint("Name files that exist and that git does not ignore."))?;
            // `git add` would run git in each submodule, with that one's configuration.
            files = list(&["--modified", "--deduplicate"]).bytes().await?;
            aside(&STAGE).input(files.clone()).bytes().await?;
        }
        let tree = aside(&["write-tree", "--missing-ok"]).text().await;
        let tree =
            tree.map_err(|error| error.with_hint("Resolve any conflicts, and name those files in paths."))?;
        let diff = |form| aside(&[&PLAIN_DIFF[..], &["--cached", form]].concat()).text();
        let (counts, patch) = tokio::try_join!(diff("--stat=90,70"), diff("--patch"))?;
        Ok(Self { branch, head, tree, files, counts, patch })
    }

    fn shown(&self) -> String {
        let cut = self.patch.floor_char_boundary(SHOWN_BYTES);
        let rest = self.patch[cut..].lines().count();
        let more = if rest > 0 {
            format!("\n… {rest} more lines. `git diff` shows them all.")
        } else {
            String::new()
        };
        format!("{}\n\n{}{more}", self.counts, &self.patch[..cut])
    }
}

#[async_trait]
impl Tool for Commit {
    type Arguments = Arguments;
    const NAME: &str = "git_commit";
    const DESCRIPTION: &str =
        "Makes a git commit of all that is staged, once the user has seen the diff and agreed.";

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(CUES)
    }

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        let subject = arguments.message.trim().lines().next().filter(|_| !arguments.message.contains('\0'));
        Intent::about(
            subject.ok_or_else(|| Error::invalid("The message is empty or holds a NUL character."))?,
        )
    }

    async fn run(&self, Arguments { message, paths }: Arguments, call: &Call<'_>) -> Result<Output> {
        let message = message.trim();
        if super::wants_conventional(call.config)? && !CONVENTIONAL.is_match(message) {
            return Err(Error::invalid("The subject does not read type(scope): summary.").with_hint(
                "The type is feat, fix, docs, style, refactor, perf, test, build, ci, chore or revert; the scope is optional.",
            ));
        }
        let paths = paths.iter().flatten().map(|path| pathspec(call, path)).collect::<Result<Vec<_>>>()?;
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let repository = Repository::open(&call.places.workspace).await?;
        let preview = Preview::of(&repository, &paths).await?;
        if preview.patch.is_empty() && !repository.path_of("MERGE_HEAD").await?.exists() {
            return Err(Error::invalid("Nothing is staged.").with_hint("Name changed files in paths."));
        }
        let branch = preview.branch.as_deref().unwrap_or("a detached HEAD");
        let subject = format!("# On {branch}{}\n{message}", repository.hooks_among(&HOOKS).await?);
        call.approve_patch(ApprovalReason::GitWrite, subject, preview.shown()).await?;

        let repository = Repository::open(&call.places.workspace).await?;
        if Preview::of(&repository, &paths).await? != preview {
            return Err(Error::new(
                ErrorCode::StalePreview,
                "The changes are no longer those that were approved.",
            )
            .with_hint("Nothing was committed. Read them again."));
        }
        // A hook may rewrite files.
        call.agent.workspace(&call.session.summary.workspace).await?.scan().await?;
        if !preview.files.is_empty() {
            repository.act(&STAGE).await.input(preview.files).bytes().await?;
        }
        let commit = repository.act(&["commit", "--quiet", "--cleanup=whitespace", "--file=-"]).await;
        let stopped =
            || Error::new(ErrorCode::Cancelled, "git was stopped. git_log shows whether it had committed.");
        call.cancel.run_until_cancelled(commit.input(message).bytes()).await.ok_or_else(stopped)??;
        let summary = preview.counts.lines().last().unwrap_or_default().trim();
        as_json(&json!({ "hash": repository.head().await?, "summary": summary }))
    }
}
