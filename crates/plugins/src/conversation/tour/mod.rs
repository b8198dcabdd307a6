//! The tour: a sample project in a scratch folder, and a script in the place of a model.

mod story;

use std::{fs, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{About, Agent, Plugin, PluginRequest, Signal, StepContext, blocking};
use coppice_protocol::{
    Block, Caller, Error, ModelChoice, Permission, Result, SessionId, TourRequest, Update, route,
};
use coppice_store::NewSession;
use serde_json::Value;

use crate::git_program::{git, git_as_person};

const SHOP: [(&str, &str); 4] = [
    ("README.md", include_str!("shop/README.md")),
    ("lib/cart.sh", include_str!("shop/lib/cart.sh")),
    ("lib/shipping.sh", include_str!("shop/lib/shipping.sh")),
    ("test.sh", include_str!("shop/test.sh")),
];

pub struct Tour;

#[async_trait]
impl Plugin for Tour {
    fn about(&self) -> About {
        About {
            id: "tour",
            name: "Tour",
            summary: "Shows Coppice on a sample project, with a scripted model and no key.",
        }
    }

    async fn answer(&self, agent: &Arc<Agent>, _: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, TourRequest {
            StartTour(_) => start(agent).await?,
        }}
    }

    fn script(&self, step: &StepContext<'_>) -> Option<Vec<Block>> {
        Some(story::next_reply(step))
    }
}

async fn start(agent: &Arc<Agent>) -> Result<SessionId> {
    let folder =
        blocking(|| lay_out().map_err(|cause| Error::io("write in", &std::env::temp_dir(), cause))).await?;
    git(&folder, &["init", "--quiet", "--initial-branch=main"]).bytes().await?;
    git(&folder, &["add", "--all"]).bytes().await?;
    let commit = ["commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message=Open the shop"];
    git_as_person(&folder, &commit).await.bytes().await?;

    let workspace = agent.store.open_workspace(&folder.to_string_lossy()).await?;
    agent.signal(Signal::Publish(Update::Workspaces(agent.store.workspaces(false).await?)));
    let new =
        NewSession::blank(workspace.id, Some(ModelChoice::scripted("scripted")), Permission::WorkspaceWrite);
    agent.create_session(&new).await?;
    Ok(new.id)
}

fn lay_out() -> std::io::Result<PathBuf> {
    let folder = tempfile::Builder::new().prefix("coppice-tour-").tempdir()?.keep().join("corner-shop");
    fs::create_dir_all(folder.join("lib"))?;
    SHOP.iter().try_for_each(|(path, text)| fs::write(folder.join(path), text))?;
    dunce::canonicalize(folder)
}
