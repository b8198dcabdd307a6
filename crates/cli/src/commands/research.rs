//! `claims` and `article`: what the research workflows have found.

use std::process::ExitCode;

use coppice_protocol::{ArticleCheck, ClaimNode, ExportArticle, GetArticle, ListClaims, Result};
use serde_json::json;

use crate::client::Client;

pub async fn claims(client: &Client, run: String) -> Result<ExitCode> {
    let nodes = client.call(ListClaims { run }).await?;
    client.answer(&nodes, || nodes.iter().map(ClaimNode::line).collect::<Vec<_>>().join("\n"))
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
