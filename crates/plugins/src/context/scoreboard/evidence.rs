//! Checking what a row's evidence names: files, commits, and commands that the conversation ran.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::LazyLock,
    time::Duration,
};

use coppice_agent::{Agent, Call, Fold, blocking};
use coppice_protocol::{
    ContentId, Event, EventBody,
    EvidenceState::{self, Checked, Claimed, Stale},
    ProofOf, SessionSummary, ToolStatus, TrackProof, TrackRow,
};
use coppice_workspace::{Selection, content_id};
use regex::Regex;

const GIT_PATIENCE: Duration = Duration::from_millis(1500);
/// A larger file is only known to exist.
const HASHED_BYTES: u64 = 8 * 1024 * 1024;

/// A phrase in backticks, or a word.
static NAMES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"`([^`]+)`|([\p{L}\p{N}_./\\@-]*[\p{L}\p{N}_])").expect("the pattern is valid")
});

/// What git prints, if there is a repository and it answers yes in time.
pub async fn ask_git(folder: impl AsRef<Path>, arguments: &[&str]) -> Option<String> {
    tokio::time::timeout(GIT_PATIENCE, crate::git_program::git(folder, arguments).answer())
        .await
        .ok()?
        .ok()?
}

const NEWEST_CHECKPOINTS: u32 = 20;

/// By command: whether its last run succeeded, how many calls had changed files by its end, and when that was.
#[derive(Default)]
struct Commands {
    runs: HashMap<String, (bool, u64, coppice_protocol::Timestamp)>,
    edits: u64,
}

impl Fold for Commands {
    fn apply(&mut self, event: &Event) {
        let EventBody::ToolResult(result) = &event.body else { return };
        self.edits += u64::from(result.card.changes.as_ref().is_some_and(|changes| changes.total > 0));
        if let Some((command, code)) = result.card.input.as_ref().zip(result.card.exit_code) {
            // The success of `a && b` is that of each part. That of `a | b` or `a; b` says nothing of `a`.
            let is_plain = !command.contains(['|', ';', '\n', '\'', '"', '#']);
            for name in command.split("&&").filter(|_| is_plain).chain([command.as_str()]) {
                self.runs.insert(
                    spaced(name),
                    (code == 0 && result.card.status == ToolStatus::Done, self.edits, event.time),
                );
            }
        }
    }
}

fn spaced(command: &str) -> String {
    command.split_whitespace().filter(|word| *word != "2>&1").collect::<Vec<_>>().join(" ")
}

/// `None` unless it is a file in the workspace.
async fn content(root: &Path, name: &str) -> Option<Option<ContentId>> {
    let (root, name) = (PathBuf::from(root), PathBuf::from(name));
    let read = move || {
        let path = root
            .join(name)
            .canonicalize()
            .ok()
            .filter(|path| root.canonicalize().is_ok_and(|root| path.starts_with(root)))?;
        let size = path.metadata().ok().filter(|metadata| metadata.is_file())?.len();
        Some(
            (size <= HASHED_BYTES)
                .then(|| std::fs::read(path).ok())
                .flatten()
                .map(|bytes| content_id(&bytes)),
        )
    };
    blocking(move || Ok(read())).await.ok()?
}

async fn is_in_history(root: &Path, commit: &str) -> bool {
    ask_git(root, &["merge-base", "--is-ancestor", commit, "HEAD"]).await.is_some()
}

pub async fn prove(call: &Call<'_>, evidence: &str) -> Vec<TrackProof> {
    let mut proofs: Vec<TrackProof> = Vec::new();
    for found in NAMES.captures_iter(evidence).collect::<Vec<_>>() {
        let name = found[0].trim_matches('`').trim();
        if proofs.iter().all(|proof| proof.name != name) {
            let proof = prove_one(call, name, found.get(1).is_some()).await;
            proofs.extend(proof.map(|(of, state)| TrackProof { name: name.into(), of, state }));
        }
    }
    proofs
}

/// `None` for a word that names nothing.
async fn prove_one(call: &Call<'_>, name: &str, quoted: bool) -> Option<(ProofOf, EvidenceState)> {
    let root = &call.places.workspace;
    let run = call.conversation.fold(|commands: &Commands| {
        let (succeeded, edits, time) = commands.runs.get(&spaced(name)).filter(|_| quoted)?;
        let state = if !succeeded {
            Claimed
        } else if *edits < commands.edits {
            Stale
        } else {
            Checked
        };
        Some((state, *time))
    });
    if let Some((state, time)) = run {
        let workspace = call.agent.workspace(&call.session.summary.workspace).await.ok()?;
        // Someone else may have changed files since it ran.
        workspace.scan().await.ok()?;
        let newest = workspace.timeline(&Default::default(), None, NEWEST_CHECKPOINTS).await.ok()?.nodes;
        let is_outdated = newest.iter().any(|node| node.time > time && node.files() > 0);
        let state = if is_outdated && state == Checked { Stale } else { state };
        return Some((ProofOf::Command { at: workspace.resolve("latest").await.ok() }, state));
    }
    if (quoted || name.contains(['.', '/', '\\']))
        && let Some(content) = content(root, name).await
    {
        return Some((ProofOf::File { content }, Checked));
    }
    if (7..=40).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let is_known = is_in_history(root, name).await;
        let is_mixed = name.contains(char::is_numeric) && name.contains(char::is_alphabetic);
        return (is_known || is_mixed).then_some((ProofOf::Commit, if is_known { Checked } else { Claimed }));
    }
    if name.contains(' ') {
        return Some((ProofOf::Command { at: None }, Claimed));
    }
    let has_ending = name
        .rsplit_once('.')
        .is_some_and(|(_, ending)| ending.bytes().all(|byte| byte.is_ascii_alphabetic()));
    (has_ending && name.contains('/') && !name.starts_with("//"))
        .then_some((ProofOf::File { content: None }, Claimed))
}

/// Marks the proofs that no longer hold.
pub async fn age(agent: &Agent, session: &SessionSummary, rows: &mut [TrackRow]) {
    let root = Path::new(&session.cwd);
    let proofs: Vec<_> =
        rows.iter_mut().flat_map(|row| &mut row.proofs).filter(|proof| proof.state == Checked).collect();
    for proof in proofs {
        let holds = match &proof.of {
            ProofOf::File { content: known } => content(root, &proof.name).await.as_ref() == Some(known),
            ProofOf::Commit => is_in_history(root, &proof.name).await,
            ProofOf::Command { at: None } => true,
            ProofOf::Command { at: Some(from) } => {
                let changes = async {
                    let workspace = agent.workspace(&session.workspace).await?;
                    let to = Some(workspace.resolve("latest").await?);
                    workspace.changes(Selection::Between { from: from.clone(), to }, 0, 0).await
                };
                changes.await.is_ok_and(|changes| changes.total == 0)
            }
        };
        proof.state = if holds { Checked } else { Stale };
    }
}
