//! The pull request of a workspace's branch, as the person's `gh` tells of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, WorkspaceId, request::requests};

pub const PULL_REQUEST_PLUGIN: &str = "pull-request";

requests! { PullRequestRequest for "pull-request" {
    GetPullRequest -> PullRequestStatus,
    CreatePullRequest -> String,
}}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetPullRequest {
    pub workspace: WorkspaceId,
}

/// Pushes the branch first. Answers with the new address.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CreatePullRequest {
    pub workspace: WorkspaceId,
    /// As the person confirmed it. It is refused if the branch, its commit or its remote differs by now.
    pub proposal: PullRequestProposal,
    pub body: String,
    pub draft: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PullRequestStatus {
    Unavailable(PullRequestObstacle),
    Missing(PullRequestProposal),
    Found(PullRequest),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PullRequestObstacle {
    NoRepository,
    NoRemote,
    /// HEAD is detached, or has no commit yet.
    NoBranch,
    NoGh,
    SignedOut,
    NotOnGithub,
    DefaultBranch,
}

impl PullRequestObstacle {
    pub fn error(self) -> Error {
        use PullRequestObstacle::*;
        match self {
            NoRepository => {
                Error::not_found("This folder is not in a git repository.").with_hint("`git init` makes one.")
            }
            NoRemote => Error::not_found("This repository has no remote.")
                .with_hint("Add one with `git remote add origin URL`."),
            NoBranch => Error::not_found("No branch with a commit is checked out.")
                .with_hint("Switch to a branch, and commit your work."),
            NoGh => Error::not_found("GitHub's gh program is not installed.")
                .with_hint("Install it from cli.github.com, and put it on the PATH."),
            SignedOut => {
                Error::invalid("You are not signed in to gh.").with_hint("Run `gh auth login` in a terminal.")
            }
            NotOnGithub => Error::invalid("No remote is on a GitHub host that gh knows.")
                .with_hint("For GitHub Enterprise, run `gh auth login` in a terminal."),
            DefaultBranch => Error::invalid("This is the repository's default branch.")
                .with_hint("A pull request needs a branch of its own."),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PullRequestProposal {
    pub branch: String,
    pub commit: String,
    /// Where the branch would be pushed.
    pub remote: String,
    /// This and the title are suggestions.
    pub base: String,
    pub title: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    pub title: String,
    pub url: String,
    pub state: PullRequestState,
    pub branch: String,
    pub base: String,
    pub review: Option<ReviewVerdict>,
    /// Those that failed come first.
    pub checks: Vec<PullRequestCheck>,
    /// Oldest first, without those of resolved threads.
    pub comments: Vec<PullRequestComment>,
    pub resolved_threads: u32,
}

impl PullRequest {
    pub fn failing(&self) -> impl Iterator<Item = &PullRequestCheck> {
        self.checks.iter().filter(|check| check.state == CheckState::Failed)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PullRequestState {
    Draft,
    Open,
    Merged,
    Closed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReviewVerdict {
    Approved,
    ChangesRequested,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PullRequestCheck {
    pub name: String,
    pub state: CheckState,
    /// May be empty.
    pub url: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckState {
    Failed,
    Pending,
    Passed,
    Skipped,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PullRequestComment {
    pub author: String,
    /// `path:line`, or the path alone once that line has changed. Empty for the whole request.
    pub place: String,
    pub verdict: Option<ReviewVerdict>,
    pub body: String,
}

impl fmt::Display for PullRequestStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = match self {
            Self::Unavailable(obstacle) => return obstacle.error().fmt(f),
            Self::Missing(it) => {
                return write!(f, "{} has no pull request. `coppice pr create` opens one.", it.branch);
            }
            Self::Found(found) => found,
        };
        let word = |value: &dyn fmt::Debug| format!("{value:?}").to_lowercase();
        let PullRequest { number, title, url, state, branch, base, .. } = found;
        let review = match found.review {
            Some(ReviewVerdict::Approved) => ", approved",
            Some(ReviewVerdict::ChangesRequested) => ", changes requested",
            None => "",
        };
        write!(f, "#{number} {title}\n{}{review} · {branch} into {base} · {url}", word(state))?;
        found
            .checks
            .iter()
            .try_for_each(|check| write!(f, "\n  {:<8} {}", word(&check.state), check.name))?;
        found.comments.iter().try_for_each(|comment| {
            write!(f, "\n\n{}", format!("{} {}", comment.author, comment.place).trim_end())?;
            comment.body.lines().try_for_each(|line| write!(f, "\n  {line}"))
        })?;
        match found.resolved_threads {
            0 => Ok(()),
            1 => write!(f, "\n\n1 resolved thread is not shown."),
            count => write!(f, "\n\n{count} resolved threads are not shown."),
        }
    }
}
