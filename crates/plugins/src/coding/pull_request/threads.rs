//! The threads of comments on lines. `gh pr view` leaves them out, and only GraphQL says which are resolved.

use serde::Deserialize;

use super::{
    gh::{Failure, Gh},
    read::Remark,
};

const QUERY: &str = "query($owner: String!, $name: String!, $number: Int!) {
    repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(last: 100) { nodes {
        isResolved comments(last: 100) { nodes { author { login } body createdAt state isMinimized path line } }
    } } } }
}";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    pub is_resolved: bool,
    pub comments: Nodes<Remark>,
}

#[derive(Deserialize)]
pub struct Nodes<T> {
    pub nodes: Vec<T>,
}

/// The newest. `repository` is `OWNER/NAME`.
pub async fn threads(gh: Gh<'_>, host: &str, repository: &str, number: u64) -> Result<Vec<Thread>, Failure> {
    let (owner, name) = repository.split_once('/').unwrap_or_default();
    let arguments = [
        "api",
        "graphql",
        &format!("--hostname={host}"),
        &format!("--raw-field=query={QUERY}"),
        &format!("--raw-field=owner={owner}"),
        &format!("--raw-field=name={name}"),
        &format!("--field=number={number}"),
        "--jq=.data.repository.pullRequest.reviewThreads.nodes",
    ];
    gh.json(&arguments).await
}
