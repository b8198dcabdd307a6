//! What the panel, the command line and the composer ask of the engine.

use std::{path::Path, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use coppice_agent::{Agent, CommandContext, blocking, read_text};
use coppice_protocol::{
    ArtifactContent, Caller, CommandOutcome, Error, Focus, ListRuns, ParamKind, RUNS_PANEL, Result,
    RunAction, RunDetail, StartWorkflow, WorkflowParam, WorkflowRequest, route,
};
use serde_json::{Map, Value};

use crate::{Run, list, preset::library};

const IMAGE_BYTES: u64 = 8 << 20;

pub async fn answer(agent: &Arc<Agent>, caller: Caller, request: WorkflowRequest) -> Result<Value> {
    match &request {
        WorkflowRequest::ActOnRun(call) if call.action == RunAction::Pause => {}
        WorkflowRequest::ActOnRun(_)
        | WorkflowRequest::StartWorkflow(_)
        | WorkflowRequest::CopyWorkflowPreset(_) => caller.must_be_person()?,
        _ => {}
    }
    let config = agent.config_folder().to_owned();
    route! { request, WorkflowRequest {
        ListWorkflowPresets(_) => blocking(move || Ok(library::describe(&config))).await?,
        CopyWorkflowPreset(call) => blocking(move || library::copy(&config, &call.preset, &call.id)).await?,
        StartWorkflow(call) => Run::start(agent, call).await?.summary(),
        ListRuns(call) => list(agent, &call).await?,
        GetRun(call) => rendered(Run::open(agent, &call.run).await?.detail(), agent.has_window()),
        GetRunStep(call) => Run::open(agent, &call.run).await?.result(&call.step).unwrap_or_default(),
        GetRunArtifact(call) => artifact(&*Run::open(agent, &call.run).await?, &call.path).await?,
        ExportRunLog(call) => Run::open(agent, &call.run).await?.log(&call).await?,
        ActOnRun(call) => Run::open(agent, &call.run).await?.act(call.action, call.attended).await?,
    }}
}

fn rendered(mut run: RunDetail, wants_html: bool) -> RunDetail {
    for gate in run.gates.iter_mut().filter(|_| wants_html) {
        gate.html = coppice_render::markdown(&gate.text);
    }
    run
}

async fn artifact(run: &Run, path: &str) -> Result<ArtifactContent> {
    if !run.uses(path) {
        return Err(Error::not_found(format!("{path} is not a file of this run.")));
    }
    // Only code names an absolute path. A member's file could have become a link since.
    let file = if Path::new(path).is_absolute() { path.into() } else { run.resolve(path).await? };
    blocking(move || {
        let size = file.metadata().map_err(|cause| Error::io("read", &file, cause))?.len();
        let ending =
            file.extension().unwrap_or_default().to_string_lossy().to_lowercase().replace("jpg", "jpeg");
        if ["png", "jpeg", "gif", "webp"].contains(&ending.as_str()) && size <= IMAGE_BYTES && file.is_file()
        {
            let bytes = std::fs::read(&file).map_err(|cause| Error::io("read", &file, cause))?;
            return Ok(ArtifactContent::Image(format!(
                "data:image/{ending};base64,{}",
                BASE64_STANDARD.encode(bytes)
            )));
        }
        Ok(match read_text(&file) {
            Ok(Some(text)) if ending == "md" => ArtifactContent::Html(coppice_render::markdown(&text)),
            Ok(Some(text)) if !text.contains('\0') => ArtifactContent::Text(text),
            _ => ArtifactContent::Opaque(size),
        })
    })
    .await
}

/// Leading `NAME=VALUE` words, whose values may be quoted. The rest is the first text parameter that is left.
fn params_of(declared: &[WorkflowParam], mut line: &str) -> Result<Map<String, Value>> {
    let mut params = Map::new();
    while let Some((name, rest)) = line.split_once('=')
        && let Some(param) = declared.iter().find(|param| param.name.eq_ignore_ascii_case(name))
    {
        let quoted = ['"', '\''].into_iter().find_map(|quote| rest.strip_prefix(quote)?.split_once(quote));
        let (value, rest) = quoted.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        params.insert(param.name.clone(), value.into());
        line = rest.trim_start();
    }
    if !line.is_empty() {
        let is_free = |param: &&WorkflowParam| {
            matches!(param.kind, ParamKind::Text | ParamKind::String | ParamKind::Path)
                && !params.contains_key(&param.name)
        };
        let unused = || {
            Error::invalid(format!("No parameter takes \"{line}\".")).with_hint("Write each as NAME=VALUE.")
        };
        let name = declared.iter().find(is_free).ok_or_else(unused)?.name.clone();
        params.insert(name, line.into());
    }
    Ok(params)
}

pub async fn run_command(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let (agent, session, line) = (command.agent, &command.session.summary, command.arguments);
    let panel = |text| Ok(CommandOutcome::Panel { panel: RUNS_PANEL.into(), focus: None, text });
    if line.is_empty() {
        let runs =
            list(agent, &ListRuns { workspace: Some(session.workspace.clone()), ..ListRuns::default() })
                .await?;
        let lines: Vec<_> =
            runs.iter().map(|run| format!("{}  {}  {}", run.id, run.status.name(), run.title)).collect();
        return panel(if lines.is_empty() { "This folder has no runs.".into() } else { lines.join("\n") });
    }
    let (preset, line) = match command.name {
        "workflow" => line.split_once(char::is_whitespace).unwrap_or((line, "")),
        preset => (preset, line),
    };
    let (config, wanted) = (agent.config_folder().to_owned(), preset.to_owned());
    let declared = blocking(move || library::load(&config, &wanted)).await?.1.params;
    let params = params_of(&declared, line.trim())?.into();
    let run = Run::start(
        agent,
        StartWorkflow::new(preset, session.workspace.clone(), Some(session.id.clone()), params),
    )
    .await?;
    // With no panel to follow it in, the answer is how it ended.
    if !agent.has_window() {
        run.wait().await?;
    }
    Ok(show(&run, run.describe()))
}

/// Opens the Runs panel at a run. `text` stands in for it where there is no window.
pub fn show(run: &Run, text: String) -> CommandOutcome {
    CommandOutcome::Panel { panel: RUNS_PANEL.into(), focus: Some(Focus::Run { id: run.id.clone() }), text }
}
