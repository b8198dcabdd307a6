//! `git_branch`.

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{ApprovalReason, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{read::as_json, repository::Repository};

pub struct Branch;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    action: Action,
    name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    List,
    Create,
    Switch,
}

async fn names(repository: &Repository) -> Result<Vec<String>> {
    let listed =
        repository.look(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]).text().await?;
    Ok(listed.lines().map(String::from).collect())
}

#[async_trait]
impl Tool for Branch {
    type Arguments = Arguments;
    const NAME: &str = "git_branch";
    const DESCRIPTION: &str = "Lists the git branches, switches to one, or creates one and switches to it.";

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(&[
            "git branch",
            "git_branch",
            "git switch",
            "git checkout",
            "git 分支",
            "切换分支",
        ])
    }

    fn intent(&self, Arguments { action, name }: &Arguments, _: &Places) -> Result<Intent> {
        let verb = ["list", "create", "switch"][*action as usize];
        Intent::about(format!("{verb} {}", name.as_deref().unwrap_or_default()).trim_end())
    }

    async fn run(&self, Arguments { action, name }: Arguments, call: &Call<'_>) -> Result<Output> {
        let repository = Repository::open(&call.places.workspace).await?;
        if action != Action::List && (name.is_none() || name != repository.branch().await?) {
            change(&repository, action == Action::Create, &name.unwrap_or_default(), call).await?;
        }
        as_json(&json!({ "current": repository.branch().await?, "branches": names(&repository).await? }))
    }
}

async fn change(repository: &Repository, creates: bool, name: &str, call: &Call<'_>) -> Result<()> {
    let workspace = &call.session.summary.workspace;
    if call.agent.store.branch_in(workspace).await?.is_some() {
        return Err(Error::invalid("This worktree belongs to one git branch, which its merge depends on."));
    }
    let is_valid = !name.starts_with(['-', '@'])
        && !name.contains('\0')
        && repository.look(&["check-ref-format", "--branch", name]).answer().await?.is_some();
    if !is_valid {
        return Err(Error::invalid(format!("\"{name}\" is not a name for a branch.")));
    }
    let (verb, how) = match (creates, names(repository).await?.iter().any(|known| known == name)) {
        (true, true) => return Err(Error::invalid(format!("The branch {name} exists already."))),
        (false, false) => return Err(Error::not_found(format!("There is no branch {name}."))),
        (true, false) => ("git switch --create", "--create"),
        (false, true) => ("git switch", "--no-guess"),
    };
    let hooks = repository.hooks_among(&["post-checkout"]).await?;
    call.approve(ApprovalReason::GitWrite, format!("{verb} {name}{hooks}")).await?;
    // The files that a switch changes count as the person's: a rewind could not move HEAD with them.
    let log = call.agent.workspace(workspace).await?;
    log.scan().await?;
    repository.act(&["switch", "--quiet", "--no-overwrite-ignore", how, name]).await.bytes().await?;
    log.scan().await
}
