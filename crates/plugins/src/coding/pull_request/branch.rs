//! The checked-out branch: whether it has a pull request, and making one.

use coppice_protocol::{
    CreatePullRequest, Error, ErrorCode, PullRequestObstacle as Obstacle, PullRequestProposal,
    PullRequestStatus, Result,
};
use serde_json::Value;

use super::{
    gh::{Failure, Gh},
    read,
};
use crate::git::Repository;

/// GitHub's own limits.
const TITLE_CHARS: usize = 256;
const BODY_CHARS: usize = 65_536;

pub async fn status(gh: Gh<'_>) -> Result<PullRequestStatus> {
    match look(gh).await {
        Err(Failure::Obstacle(obstacle)) => Ok(PullRequestStatus::Unavailable(obstacle)),
        other => other.map_err(Failure::error),
    }
}

/// Git is asked first, so that a folder with no remote starts no `gh`.
async fn look(gh: Gh<'_>) -> Result<PullRequestStatus, Failure> {
    let repository = Repository::find(gh.folder).await?.ok_or(Failure::Obstacle(Obstacle::NoRepository))?;
    let (branch, commit) = repository
        .branch()
        .await?
        .zip(repository.head().await?)
        .ok_or(Failure::Obstacle(Obstacle::NoBranch))?;
    let remote = push_remote(&repository, &branch).await?.ok_or(Failure::Obstacle(Obstacle::NoRemote))?;
    match read::pull_request(gh).await {
        Err(Failure::NoPullRequest) => {}
        found => return found.map(PullRequestStatus::Found),
    }
    let about: Value = gh.json(&["repo", "view", "--json", "defaultBranchRef"]).await?;
    let base = about["defaultBranchRef"]["name"].as_str().unwrap_or_default().to_owned();
    if base == branch {
        return Err(Failure::Obstacle(Obstacle::DefaultBranch));
    }
    let title = repository.look(&["log", "-1", "--no-show-signature", "--format=%s"]).text().await?;
    Ok(PullRequestStatus::Missing(PullRequestProposal { branch, commit, remote, base, title }))
}

/// The one that `git push` would choose, or else the first.
async fn push_remote(repository: &Repository, branch: &str) -> Result<Option<String>> {
    let remotes = repository.look(&["remote"]).text().await?;
    let format = ["for-each-ref", "--format=%(push:remotename)", &format!("refs/heads/{branch}")];
    let configured = repository.look(&format).text().await?;
    let chosen =
        [configured.as_str(), "origin"].into_iter().find(|name| remotes.lines().any(|it| it == *name));
    Ok(chosen.or(remotes.lines().next()).map(String::from))
}

pub async fn create(gh: Gh<'_>, request: CreatePullRequest) -> Result<String> {
    let CreatePullRequest { proposal, body, draft, .. } = request;
    let PullRequestProposal { branch, commit, remote, base, title } = proposal;
    let (base, title) = (base.trim(), title.trim());
    if !(1..=TITLE_CHARS).contains(&title.chars().count()) {
        return Err(Error::invalid("A pull request needs a title of 1 to 256 characters."));
    }
    if body.chars().count() > BODY_CHARS {
        return Err(Error::new(ErrorCode::TooLarge, "The description is longer than 65,536 characters."));
    }
    if base.is_empty() || base == branch {
        return Err(Error::invalid("Name another branch to merge into."));
    }
    match look(gh).await.map_err(Failure::error)? {
        PullRequestStatus::Missing(now)
            if [&now.branch, &now.commit, &now.remote] == [&branch, &commit, &remote] => {}
        _ => {
            return Err(Error::new(
                ErrorCode::StalePreview,
                "The branch has changed, or has a pull request by now.",
            )
            .with_hint("Nothing was pushed. Look at it again."));
        }
    }
    let push = ["push", "--set-upstream", "--", &remote, &format!("refs/heads/{branch}:refs/heads/{branch}")];
    Repository::open(gh.folder).await?.act(&push).await.bytes().await?;

    let (title, base) = (format!("--title={title}"), format!("--base={base}"));
    let mut arguments = vec!["pr", "create", &title, &base, "--body-file=-"];
    arguments.extend(draft.then_some("--draft"));
    let said = gh.text(&arguments, &body).await;
    let said = said.map_err(|failure| failure.error().with_hint("The branch was pushed all the same."))?;
    Ok(said.lines().last().unwrap_or_default().into())
}
