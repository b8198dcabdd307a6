//! A pull request, from the JSON of `gh pr view` and of its threads.

use coppice_protocol::{
    CheckState, Error, PullRequest, PullRequestCheck, PullRequestComment, PullRequestState, ReviewVerdict,
};
use reqwest::Url;
use serde::Deserialize;

use super::{
    gh::{Failure, Gh},
    threads::threads,
};

const FIELDS: &str = "number,title,url,state,isDraft,headRefName,baseRefName,reviewDecision,statusCheckRollup,reviews,comments";
const MOST_COMMENTS: usize = 100;
const COMMENT_CHARS: usize = 4000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct View {
    number: u64,
    title: String,
    url: String,
    state: String,
    is_draft: bool,
    head_ref_name: String,
    base_ref_name: String,
    review_decision: Option<String>,
    status_check_rollup: Option<Vec<Check>>,
    reviews: Option<Vec<Remark>>,
    comments: Option<Vec<Remark>>,
}

/// A check run, or under the aliases a commit status.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Check {
    #[serde(alias = "context")]
    name: String,
    workflow_name: Option<String>,
    #[serde(alias = "state")]
    conclusion: Option<String>,
    #[serde(alias = "targetUrl")]
    details_url: Option<String>,
}

/// A review, a comment, or a comment on a line.
#[derive(Deserialize)]
pub struct Remark {
    author: Option<Author>,
    body: String,
    /// In RFC 3339 and UTC, so it sorts as text. A review that is not sent yet has none.
    #[serde(rename = "createdAt", alias = "submittedAt")]
    created_at: Option<String>,
    state: Option<String>,
    #[serde(default, rename = "isMinimized")]
    is_hidden: bool,
    path: Option<String>,
    line: Option<u64>,
}

#[derive(Deserialize)]
struct Author {
    login: String,
}

fn verdict(state: Option<&str>) -> Option<ReviewVerdict> {
    match state? {
        "APPROVED" => Some(ReviewVerdict::Approved),
        "CHANGES_REQUESTED" => Some(ReviewVerdict::ChangesRequested),
        _ => None,
    }
}

impl From<Check> for PullRequestCheck {
    fn from(Check { name, workflow_name, conclusion, details_url }: Check) -> Self {
        let state = match conclusion.as_deref().unwrap_or_default() {
            "SUCCESS" => CheckState::Passed,
            "SKIPPED" | "NEUTRAL" => CheckState::Skipped,
            "" | "PENDING" | "EXPECTED" | "STALE" => CheckState::Pending,
            _ => CheckState::Failed,
        };
        let workflow = workflow_name.filter(|it| !it.is_empty()).map(|it| it + " / ").unwrap_or_default();
        Self { name: workflow + &name, state, url: details_url.unwrap_or_default() }
    }
}

impl From<Remark> for PullRequestComment {
    fn from(Remark { author, body, state, path, line, .. }: Remark) -> Self {
        Self {
            author: author.map(|author| author.login).unwrap_or_default(),
            place: path.unwrap_or_default() + &line.map(|line| format!(":{line}")).unwrap_or_default(),
            verdict: verdict(state.as_deref()),
            body: crate::clip(body.trim(), COMMENT_CHARS).replace("\r\n", "\n"),
        }
    }
}

/// The host, and `OWNER/NAME`.
pub fn repository_of(address: &str) -> Option<(String, String)> {
    let url = Url::parse(address).ok()?;
    let mut segments = url.path_segments()?;
    Some((url.host_str()?.into(), format!("{}/{}", segments.next()?, segments.next()?)))
}

/// That of the current branch.
pub async fn pull_request(gh: Gh<'_>) -> Result<PullRequest, Failure> {
    let view: View = gh.json(&["pr", "view", "--json", FIELDS]).await?;
    let (host, repository) = repository_of(&view.url)
        .ok_or_else(|| Error::invalid(format!("{} is not the address of a pull request.", view.url)))?;
    let (resolved, open): (Vec<_>, Vec<_>) =
        threads(gh, &host, &repository, view.number).await?.into_iter().partition(|it| it.is_resolved);
    let mut remarks: Vec<_> = open.into_iter().flat_map(|thread| thread.comments.nodes).collect();
    remarks.extend(view.reviews.into_iter().chain(view.comments).flatten());
    remarks
        .retain(|it| !it.is_hidden && !it.body.trim().is_empty() && it.state.as_deref() != Some("PENDING"));
    remarks.sort_by(|a, b| a.created_at.cmp(&b.created_at));
    remarks.drain(..remarks.len().saturating_sub(MOST_COMMENTS));

    let mut checks: Vec<PullRequestCheck> =
        view.status_check_rollup.into_iter().flatten().map(Into::into).collect();
    checks.sort_by_key(|check| check.state);
    Ok(PullRequest {
        state: match view.state.as_str() {
            "MERGED" => PullRequestState::Merged,
            "CLOSED" => PullRequestState::Closed,
            _ if view.is_draft => PullRequestState::Draft,
            _ => PullRequestState::Open,
        },
        number: view.number,
        title: view.title,
        url: view.url,
        branch: view.head_ref_name,
        base: view.base_ref_name,
        review: verdict(view.review_decision.as_deref()),
        checks,
        comments: remarks.into_iter().map(Into::into).collect(),
        resolved_threads: resolved.len() as u32,
    })
}
