//! `present`: hands finished files to the person.

use std::{io::ErrorKind, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, Call, Conversation, Intent, Moment, Output, Places, Plugin, PluginRequest,
    StepContext, Tool, blocking,
};
use coppice_protocol::{
    Caller, Error, ErrorCode, FindMissingFiles, PRESENT_TOOL, PresentRequest, PresentedFile, Result, route,
};
use coppice_store::excerpt;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

const MAX_FILES: usize = 20;
const DESCRIPTION_CHARS: usize = 200;

pub struct Present;

#[async_trait]
impl Plugin for Present {
    fn about(&self) -> About {
        About {
            id: PRESENT_TOOL,
            name: "Finished files",
            summary: "Lets the agent hand you the files that you asked for.",
        }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(Self)]
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, PresentRequest {
            FindMissingFiles(FindMissingFiles { workspace, paths }) => {
                let folder = PathBuf::from(agent.store.workspace(&workspace).await?.path);
                let is_missing = move |path: &String| !folder.join(path).is_file();
                blocking(move || Ok(paths.into_iter().filter(is_missing).collect())).await?
            },
        }}
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    files: Vec<File>,
}

#[derive(Deserialize, JsonSchema)]
struct File {
    path: String,
    /// One line on what it is.
    description: Option<String>,
}

#[async_trait]
impl Tool for Present {
    type Arguments = Arguments;
    const NAME: &str = PRESENT_TOOL;
    const DESCRIPTION: &str = "Hand the user finished files of the workspace, such as a report or a picture, as \
        cards that open them. Not for ordinary code changes.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(&[
            "present",
            "deliver",
            "hand over",
            "send me",
            "report",
            "slides",
            "spreadsheet",
            "chart",
            "diagram",
            "pdf",
            "csv",
            "交付",
            "发给我",
            "报告",
            "幻灯片",
            "表格",
            "图表",
        ])
    }

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        if !(1..=MAX_FILES).contains(&arguments.files.len()) {
            return Err(Error::invalid("Present 1 to 20 files in a call."));
        }
        Intent::about(arguments.files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>().join(", "))
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let mut files: Vec<PresentedFile> = Vec::new();
        for file in arguments.files {
            let file = check(file, call).await.map_err(|error| error.with_hint("No file was presented."))?;
            if files.iter().all(|earlier| earlier.path != file.path) {
                files.push(file);
            }
        }
        let paths: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
        Ok(Output { data: json!(files), ..Output::done(format!("The user now has: {}.", paths.join(", "))) })
    }
}

async fn check(File { path: named, description }: File, call: &Call<'_>) -> Result<PresentedFile> {
    let Call { agent, session, places, conversation, .. } = *call;
    let path = places.resolve(&named)?;
    // Before the disk is looked at, so that the answer tells nothing of a file that is kept from the model.
    let step = StepContext { agent, session, moment: Moment::Step, places, conversation };
    step.may_read(&path)
        .await
        .map_err(|error| Error::new(error.code, format!("{named}: {}", error.message)))?;
    if !path.starts_with(&places.workspace) {
        let message = format!("{named} is outside the workspace. Copy it there first.");
        return Err(Error::new(ErrorCode::Forbidden, message));
    }
    let metadata = tokio::fs::metadata(&path).await.map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => Error::not_found(format!("{named} does not exist.")),
        _ => Error::io("read", &path, cause),
    })?;
    if !metadata.is_file() {
        return Err(Error::invalid(format!("{named} is not a regular file.")));
    }
    let description = excerpt(&description.unwrap_or_default(), DESCRIPTION_CHARS);
    Ok(PresentedFile { path: places.display(&path), description, bytes: metadata.len() })
}
