//! `maths_project`, for the agent of a chat.

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{MathsProject, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Projects;

pub struct ProjectTool;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Verb {
    List,
    New,
    Set,
}

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    action: Verb,
    /// For set, "none" gives each run a folder of its own.
    #[serde(default)]
    name: String,
}

#[async_trait]
impl Tool for ProjectTool {
    type Arguments = Arguments;
    const NAME: &str = "maths_project";
    const DESCRIPTION: &str = "Lists this folder's mathematics projects, or makes or sets the one that new maths \
        workflow runs go to. A run takes over its project's cards.";

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(&[
            "vibemath",
            "vibe-math",
            "math project",
            "maths project",
            "mathematics project",
            "数学项目",
        ])
    }

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        Intent::about(&arguments.name)
    }

    async fn run(&self, Arguments { action, name }: Arguments, call: &Call<'_>) -> Result<Output> {
        let projects = Projects { agent: call.agent, workspace: &call.session.summary.workspace };
        let all = match action {
            Verb::List => projects.list().await?,
            action => projects.choose(&name, matches!(action, Verb::New)).await?,
        };
        Ok(Output::done(MathsProject::listed(&all)))
    }
}
