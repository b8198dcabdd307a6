//! `claims`, `article` and `workflow projects`: what the research workflows have found.

use std::process::ExitCode;

use coppice_protocol::{
    ArticleCheck, ChooseMathsProject, ClaimNode, ExportArticle, GetArticle, ListClaims, ListMathsProjects,
    MathsProject, Result,
};
use serde_json::json;

use crate::client::Client;

pub async fn claims(client: &Client, run: String) -> Result<ExitCode> {
    let nodes = client.call(ListClaims { run }).await?;
    client.answer(&nodes, || nodes.iter().map(ClaimNode::line).collect::<Vec<_>>().join("\n"))
}

pub async fn projects(client: &Client, name: Option<String>, is_new: bool) -> Result<ExitCode> {
    let workspace = client.open_workspace().await?;
    let all = match name {
        Some(name) => client.call(ChooseMathsProject { workspace, name, is_new }).await?,
        None => client.call(ListMathsProjects { workspace }).await?,
    };
    client.answer(&all, || MathsProject::listed(&all))
}

/// Fails if a check holds the article back.
pub async fn article(client: &Client, run: String, export: bool) -> Result<ExitCode> {
    if export {
        let path = client.call(ExportArticle { run }).await?;
        return client.answer(&json!({ "path": path }), || path.clone());
    }
    let article = client.call(GetArticle { run }).await?;
    let done = client.answer(&article, || article.report())?;
    Ok(if article.checks.iter().any(ArticleCheck::blocks) { ExitCode::FAILURE } else { done })
}
