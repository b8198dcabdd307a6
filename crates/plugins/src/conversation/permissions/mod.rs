//! Reading and changing folder trust and permission rules. The core enforces both, with or without this.

use std::{path::Path, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, Call, CommandContext, Config, Conversation, Intent, Output, Places, Plugin,
    PluginRequest, Tool, TrustFile,
};
use coppice_protocol::{
    Caller, Check, CommandInfo, CommandOutcome, PermissionRequest, PermissionsChanged, Result, RuleLine,
    route,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

pub struct Permissions;

#[async_trait]
impl Plugin for Permissions {
    fn about(&self) -> About {
        About {
            id: "permissions",
            name: "Permission rules",
            summary: "Edits rules and folder trust. Switching it off leaves both in force.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.check_auto_settings()
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(AutoStatus)]
    }

    fn trust_files(&self) -> Vec<TrustFile> {
        vec![TrustFile::RULES]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("permissions", "", "Show the permission rules and the latest decisions")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let (agent, session) = (command.agent, &command.session.summary);
        let rules = agent.list_rules(Some(session.cwd.as_ref())).await?;
        let text = format!("{rules}\n{}", agent.auto_status(Some(&session.id)).await?);
        Ok(CommandOutcome::Panel { panel: "permissions".into(), focus: None, text })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        use PermissionRequest::{ChangeRules, DistrustFolder, TrustFolder};
        let request = request.parse()?;
        let changes = matches!(request, TrustFolder(_) | DistrustFolder(_) | ChangeRules(_));
        if changes {
            caller.must_be_person()?;
        }
        let answer = route! { request, PermissionRequest {
            GetFolderTrust(call) => agent.folder_trust(call.folder.as_ref()).await?,
            TrustFolder(call) => agent.trust_folder(call.folder.as_ref(), &call.token).await?,
            DistrustFolder(call) => agent.distrust_folder(call.folder.as_ref()).await?,
            ListTrustedFolders(_) => agent.trusted_folders(),
            ListRules(call) => agent.list_rules(call.folder.as_deref().map(Path::new)).await?,
            ChangeRules(change) => agent.change_rules(change).await?,
            TryCommand(call) => agent.try_command(call.folder.as_ref(), &call.command, call.sandboxed).await?,
            GetAutoStatus(call) => agent.auto_status(call.session.as_ref()).await?,
        }};
        if changes {
            agent.publish(&PermissionsChanged {});
        }
        answer
    }

    async fn checks(&self, agent: &Arc<Agent>, folder: Option<&Path>) -> Vec<Check> {
        let failed = |name, error: coppice_protocol::Error| Check::of(name, "", vec![error.to_string()]);
        let mut checks =
            vec![check_rules(agent, folder).await.unwrap_or_else(|error| failed("rules", error))];
        if let Some(folder) = folder {
            checks.push(match agent.folder_trust(folder).await {
                Ok(trust) => Check::of("trust", "nothing in this folder waits for it", trust.complaints()),
                Err(error) => failed("trust", error),
            });
        }
        checks
    }
}

async fn check_rules(agent: &Agent, folder: Option<&Path>) -> Result<Check> {
    let list = agent.list_rules(folder).await?;
    let settings = agent.auto_status(None).await?.problem.filter(|_| agent.config().is_ok());
    let problems = list.rules.iter().filter_map(RuleLine::complaint).chain(settings).collect();
    Ok(Check::of("rules", format!("{} in force", list.rules.len()), problems))
}

struct AutoStatus;

#[derive(Deserialize, JsonSchema)]
struct NoArguments {}

#[async_trait]
impl Tool for AutoStatus {
    type Arguments = NoArguments;
    const NAME: &str = "auto_status";
    const DESCRIPTION: &str = "Lists this session's last 20 permission decisions, each with its reason.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(&["auto_status", "auto permission", "auto mode", "自动权限"])
    }

    fn intent(&self, _: &NoArguments, _: &Places) -> Result<Intent> {
        Intent::about("")
    }

    async fn run(&self, _: NoArguments, call: &Call<'_>) -> Result<Output> {
        let status = call.agent.auto_status(Some(&call.session.summary.id)).await?;
        Ok(Output::done(format!("Permission: {}.\n{status}", call.permission.name())))
    }
}
