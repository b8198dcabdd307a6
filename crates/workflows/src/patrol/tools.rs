//! The model's tools. It teaches and repairs a patrol; confirming and scheduling are a person's.

use std::{any::Any, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{Access, AnyTool, Call, Conversation, Intent, Output, Places};
use coppice_protocol::{
    ApprovalReason, Error, ErrorCode, ListRuns, PatrolAction, PatrolChange, PatrolStep, PatrolTest, Result,
    RunAction, Runbook, ToolSpec,
};
use serde_json::{Map, Value, json};

use super::{
    ID, Patrol, UNTRUSTED,
    browser::Browser,
    credentials::Credentials,
    files, inspection, replay,
    runbook::{self, Shelf},
};
use crate::Run;

/// Each tool's name, description and arguments. Those before a `|` are required.
const TOOLS: [(&str, &str, &str); 17] = [
    (
        "patrol_create_draft",
        "Starts recording a check of a web site that later replays with no model, and opens its first page.",
        "inspectionId name targetUrl | description expectedResult origins authMode",
    ),
    (
        "patrol_browser_step",
        "Does one step in the draft's browser and records it if it works. A click needs expectedText that only its \
         outcome shows.",
        "inspectionId stepName action | selector url key amount expectedText expectationMode caseSensitive timeoutMs record when",
    ),
    (
        "patrol_type_text",
        "Fills a field, never a password.",
        "inspectionId stepName selector text | record when",
    ),
    (
        "patrol_type_credential",
        "Fills a field from a credential that the user has stored. Never ask for its value.",
        "inspectionId stepName selector credentialRef | when",
    ),
    (
        "patrol_add_checkpoint",
        "Makes each run wait here for the user, as for a one-time code or a CAPTCHA. With a selector, their answer \
         is typed there.",
        "inspectionId stepName prompt | selector when",
    ),
    (
        "patrol_run",
        "Replays a patrol in the background; you are told when it ends. After a draft's clean replay, ask the user \
         to confirm it in the Patrols panel.",
        "inspectionId |",
    ),
    ("patrol_list", "Lists the patrols, and the names of the credentials.", "|"),
    ("patrol_show", "Shows a patrol's steps and its last report.", "inspectionId |"),
    ("patrol_get_run_page_data", "Gives what a run read.", "runId | maxChars"),
    ("patrol_save_summary", "Adds your summary of what a run found to its report.", "runId summary |"),
    (
        "patrol_abort_run",
        "Ends a run for good. By default it is the patrol's unfinished one.",
        "inspectionId | runId",
    ),
    ("patrol_update_selector", "Changes a step's selector.", "inspectionId stepId selector |"),
    ("patrol_move_step", "Moves a step to a position, from 1.", "inspectionId stepId position |"),
    ("patrol_delete_step", "Removes a step.", "inspectionId stepId |"),
    ("patrol_delete", "Deletes a patrol.", "inspectionId |"),
    ("patrol_import", "Adds a draft from an inspection.json or a runbook file.", "path |"),
    ("patrol_export", "Writes a patrol to a new file, as an inspection.json.", "inspectionId path |"),
];
const PAGE_BYTES: usize = 8000;

pub fn all() -> Vec<Arc<dyn AnyTool>> {
    (0..TOOLS.len()).map(|at| Arc::new(PatrolTool(at)) as _).collect()
}

fn schema(argument: &str) -> Vec<(&str, Value)> {
    let one_of = |values: &str| json!({ "type": "string", "enum": values.split(' ').collect::<Vec<_>>() });
    let (text, modes) = (json!({ "type": "string" }), one_of("contains not-contains equals matches"));
    let schema = match argument {
        "when" => {
            return vec![
                ("conditionSourceStepId", text.clone()),
                ("conditionExpectedText", text),
                ("conditionMode", modes),
            ];
        }
        "action" => one_of("navigate snapshot read-page count click press scroll wait screenshot"),
        "expectationMode" => modes,
        "authMode" => one_of("none existing-session"),
        "origins" => {
            json!({ "type": "array", "items": text, "description": "Other origins that it may open." })
        }
        "record" => json!({ "type": "boolean", "description": "False only looks around." }),
        "amount" => json!({ "type": "integer", "description": "Pixels to scroll down, or if negative up." }),
        "caseSensitive" => json!({ "type": "boolean" }),
        "timeoutMs" | "position" | "maxChars" => json!({ "type": "integer" }),
        _ => text,
    };
    vec![(argument, schema)]
}

struct PatrolTool(usize);

fn text(arguments: &Value, name: &str) -> String {
    arguments[name].as_str().unwrap_or_default().into()
}

/// The step that a teaching tool describes. It has no id yet.
fn step_of(tool: &str, arguments: &Value) -> Result<Option<PatrolStep>> {
    let field = |name| text(arguments, name);
    let (action, value) = match tool {
        "patrol_browser_step" => {
            let action = serde_json::from_value::<PatrolAction>(arguments["action"].clone()).ok();
            let action = action.filter(|action| !action.types() && *action != PatrolAction::Checkpoint);
            let action = action.ok_or_else(|| Error::invalid("There is no such action."))?;
            match arguments["amount"].as_i64().filter(|_| action == PatrolAction::Scroll) {
                Some(pixels) => (action, pixels.to_string()),
                None => (action, field("url") + &field("key")),
            }
        }
        "patrol_type_text" => (PatrolAction::Type, field("text")),
        "patrol_type_credential" => (PatrolAction::TypeCredential, field("credentialRef")),
        "patrol_add_checkpoint" => (PatrolAction::Checkpoint, field("prompt")),
        _ => return Ok(None),
    };
    let test = |step: String, value, mode| {
        let case_sensitive = arguments["caseSensitive"] == true;
        Some(PatrolTest { step, mode: field(mode), value: field(value), case_sensitive })
            .filter(|it| !it.value.is_empty())
    };
    Ok(Some(PatrolStep {
        name: field("stepName"),
        action,
        selector: field("selector"),
        value,
        expect: test(String::new(), "expectedText", "expectationMode"),
        when: test(field("conditionSourceStepId"), "conditionExpectedText", "conditionMode"),
        timeout_ms: arguments["timeoutMs"].as_u64(),
        ..PatrolStep::default()
    }))
}

/// Does the step, and answers with it as it is to be recorded, and with what the model is to see.
async fn try_out(
    call: &Call<'_>,
    shelf: Shelf<'_>,
    runbook: &Runbook,
    mut step: PatrolStep,
) -> Result<(PatrolStep, String)> {
    let plugin = call.agent.plugin::<Patrol>().ok_or_else(|| Error::internal("Patrols are switched off."))?;
    let (mut lesson, folder) = (plugin.lesson.lock().await, shelf.browser_folder(&runbook.id));
    if let Some((_, other)) = lesson.take_if(|(open, browser)| *open != folder || !browser.is_open()) {
        other.close().await;
    }
    let (_, browser) = match &mut *lesson {
        Some(open) => open,
        none => {
            let done = if step.action == PatrolAction::Navigate { &[] } else { &runbook.steps[..] };
            none.insert((folder.clone(), Browser::open(call.agent, runbook, &folder, done).await?))
        }
    };
    browser.credentials = Credentials::load(call.agent)?;
    let look = |action| PatrolStep { action, ..PatrolStep::default() };
    if let Some(expect) = step.expect.as_ref().filter(|_| step.action == PatrolAction::Click)
        && runbook::holds(expect, &browser.perform(&look(PatrolAction::ReadPage)).await?.text)?
    {
        return Err(Error::invalid(
            "The expectation holds before the click, so it would prove nothing. Nothing was clicked.",
        ));
    }
    let seen = browser.perform(&step).await?;
    step.locator = seen.locator;
    if step.action == PatrolAction::Count || step.action == PatrolAction::ReadPage {
        return Ok((step, seen.text));
    }
    let page = browser.perform(&look(PatrolAction::ReadPage)).await?.text;
    let controls = browser.perform(&look(PatrolAction::Snapshot)).await?.text;
    Ok((step, format!("{}\n\nControls:\n{controls}", coppice_agent::both_ends(&page, PAGE_BYTES / 2))))
}

async fn teach(
    call: &Call<'_>,
    shelf: Shelf<'_>,
    id: &str,
    mut step: PatrolStep,
    record: bool,
) -> Result<String> {
    let runbook = shelf.get(id).await?;
    step.id = runbook::next_id(&runbook.steps);
    runbook::check_step(&runbook.origins, &runbook.steps, &step)?;
    if !call.config.network {
        call.approve(ApprovalReason::Network, runbook.origins.join(", ")).await?;
    }
    // A step that only reads has not been approved yet, and recording it would stop the schedule.
    if record && runbook.ready && !step.action.acts() && !step.action.types() {
        call.approve(ApprovalReason::External, format!("{id}: {}", step.summary())).await?;
    }
    let mut page = String::new();
    if step.action == PatrolAction::Checkpoint {
        // The next step opens the browser again, with a window.
        super::end_lesson(call.agent).await;
    } else {
        (step, page) = try_out(call, shelf, &runbook, step).await?;
        page = format!("\n{UNTRUSTED}\n{page}");
    }
    if !record {
        return Ok(format!("Not recorded.{page}"));
    }
    let append = |runbook: &mut Runbook| {
        runbook.steps.push(step.clone());
        Ok(())
    };
    shelf.edit(id, &append).await?;
    Ok(format!("Recorded as {}.{page}", step.id))
}

async fn create(call: &Call<'_>, shelf: Shelf<'_>, arguments: &Value) -> Result<String> {
    let mut runbook = Runbook {
        id: text(arguments, "inspectionId"),
        name: text(arguments, "name"),
        description: text(arguments, "description"),
        expected_result: text(arguments, "expectedResult"),
        origins: serde_json::from_value(arguments["origins"].clone()).unwrap_or_default(),
        keeps_session: arguments["authMode"] == "existing-session",
        steps: vec![runbook::opening(text(arguments, "targetUrl"))],
        ..Runbook::default()
    };
    runbook::settle(&mut runbook)?;
    if shelf.get(&runbook.id).await.is_ok() {
        return Err(runbook::taken(&runbook.id));
    }
    let (_, page) = try_out(call, shelf, &runbook, runbook.steps[0].clone()).await?;
    shelf.add(runbook, false).await?;
    Ok(format!("The draft's first step opens this page.\n{UNTRUSTED}\n{page}"))
}

async fn import(call: &Call<'_>, shelf: Shelf<'_>, name: &str) -> Result<String> {
    let mut added = files::read(call.agent, call.path, name)?;
    if !std::mem::take(&mut added.runbook.schedule).is_empty() {
        added.notes.push("Its schedule was left out, since only the user sets one.".into());
    }
    call.approve(ApprovalReason::External, runbook::describe(&added.runbook)).await?;
    let id = shelf.add(added.runbook, false).await?.id;
    Ok(format!("Added {id} as a draft.\n{}", added.notes.join("\n")))
}

async fn named_run(call: &Call<'_>, arguments: &Value) -> Result<Arc<Run>> {
    let run = Run::open(call.agent, &text(arguments, "runId")).await?;
    let is_here = *run.workspace() == call.session.summary.workspace;
    is_here.then_some(run).ok_or_else(|| Error::not_found("This folder has no such run."))
}

/// The newest unfinished run of the patrol whose id starts with `wanted`.
async fn abort(call: &Call<'_>, patrol: &str, wanted: &str) -> Result<String> {
    let (workspace, preset) = (Some(call.session.summary.workspace.clone()), Some(ID.into()));
    let runs = ListRuns { workspace, preset, unfinished: true, ..ListRuns::default() };
    for summary in call.agent.store.runs(&runs).await?.iter().filter(|it| it.id.starts_with(wanted)) {
        let run = Run::open(call.agent, &summary.id).await?;
        if run.params()["id"] == patrol {
            run.act(RunAction::Cancel, false).await?;
            return Ok(format!("The run {} is cancelled. What it did on the site stays done.", run.id));
        }
    }
    Err(Error::not_found("That patrol has no such unfinished run."))
}

async fn carry_out(tool: &str, arguments: &Value, call: &Call<'_>) -> Result<String> {
    let shelf = Shelf { agent: call.agent, workspace: &call.session.summary.workspace };
    let (id, step) = (text(arguments, "inspectionId"), text(arguments, "stepId"));
    if let Some(step) = step_of(tool, arguments)? {
        let record = arguments["record"].as_bool().unwrap_or(step.action != PatrolAction::Snapshot);
        return teach(call, shelf, &id, step, record).await;
    }
    let change = match tool {
        "patrol_create_draft" => return create(call, shelf, arguments).await,
        "patrol_import" => return import(call, shelf, &text(arguments, "path")).await,
        "patrol_export" => return crate::tools::export(call, &inspection::write(&shelf.get(&id).await?)?),
        "patrol_run" => {
            shelf.get(&id).await?;
            return Ok(format!(
                "Started the run {}.",
                Run::start_for(call, ID, json!({ "id": id })).await?.id
            ));
        }
        "patrol_list" => return Ok(super::list(shelf).await?.summary()),
        "patrol_show" => {
            let view = shelf.view(shelf.get(&id).await?).await?;
            let last =
                view.last.as_ref().map(|last| format!("{UNTRUSTED}\nRun {}: {}", last.run, last.summary()));
            return Ok(
                [view.summary(), runbook::describe(&view.runbook), last.unwrap_or_default()].join("\n")
            );
        }
        "patrol_get_run_page_data" => {
            let steps = replay::report_of(&*named_run(call, arguments).await?)?.steps;
            let read: String = steps
                .iter()
                .filter(|it| !it.text.is_empty())
                .map(|it| format!("\n{}: {}", it.step, it.text))
                .collect();
            let bytes =
                arguments["maxChars"].as_u64().map_or(PAGE_BYTES, |it| it.clamp(1000, 12_000) as usize);
            return Ok(format!("{UNTRUSTED}{}", coppice_agent::both_ends(&read, bytes)));
        }
        "patrol_save_summary" => {
            let (run, summary) = (named_run(call, arguments).await?, text(arguments, "summary"));
            return replay::remark(&run, summary.trim()).await.map(|()| "Saved in the report.".into());
        }
        "patrol_abort_run" => return abort(call, &id, &text(arguments, "runId")).await,
        "patrol_update_selector" => PatrolChange::Selector { step, selector: text(arguments, "selector") },
        "patrol_move_step" => {
            PatrolChange::Move { step, to: Some(arguments["position"].as_u64().unwrap_or(u64::MAX) as u32) }
        }
        "patrol_delete_step" => PatrolChange::Move { step, to: None },
        _ => {
            super::end_lesson(call.agent).await;
            return shelf.change(&id, &PatrolChange::Delete).await.map(|()| "Deleted.".into());
        }
    };
    shelf
        .change(&id, &change)
        .await
        .map(|()| "Changed. It is a draft until the user confirms it again.".into())
}

#[async_trait]
impl AnyTool for PatrolTool {
    fn name(&self) -> &str {
        TOOLS[self.0].0
    }

    fn spec(&self) -> ToolSpec {
        let (name, description, arguments) = TOOLS[self.0];
        let all = arguments.split([' ', '|']).filter(|it| !it.is_empty()).flat_map(schema);
        let properties: Map<_, _> = all.map(|(name, schema)| (name.to_owned(), schema)).collect();
        let parameters = json!({ "type": "object", "properties": properties, "required": self.required().collect::<Vec<_>>() });
        ToolSpec { name: name.into(), description: description.into(), parameters }
    }

    fn concurrent(&self) -> bool {
        false
    }

    fn is_offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(&["patrol", "巡检", "inspection.json"])
    }

    fn prepare(&self, mut arguments: Value, places: &Places) -> Result<(Intent, Box<dyn Any + Send>)> {
        if let Some(missing) = self.required().find(|name| arguments[name].is_null()) {
            return Err(Error::invalid(format!("{} needs {missing}.", self.name())));
        }
        if self.required().any(|name| name == "path") {
            let path = text(&arguments, "path");
            let access = if self.name() == "patrol_import" { Access::Read } else { Access::Write };
            return Ok((Intent::new(&path, access(places.resolve(&path)?)), Box::new(arguments)));
        }
        // Some models put the browser's arguments in an object of their own.
        for (name, value) in arguments["arguments"].as_object().cloned().unwrap_or_default() {
            arguments[name] = value;
        }
        let (step, id) = (step_of(self.name(), &arguments)?, text(&arguments, "inspectionId"));
        let changes = match &step {
            Some(step) => step.action.acts() || step.action.types(),
            None => {
                ["create", "update", "move", "delete", "abort"].iter().any(|verb| self.name().contains(verb))
            }
        };
        let subject = format!("{id} {}", step.map(|step| step.name).unwrap_or_default());
        let mut intent = Intent::new(subject.trim(), Access::External { read_only: !changes });
        intent.proposal = changes.then(|| format!("\n{arguments:#}"));
        Ok((intent, Box::new(arguments)))
    }

    async fn execute(&self, arguments: Box<dyn Any + Send>, call: &Call<'_>) -> Result<Output> {
        let arguments: Value =
            *arguments.downcast().map_err(|_| Error::internal("Arguments of another tool."))?;
        let done = call.cancel.run_until_cancelled(carry_out(self.name(), &arguments, call)).await;
        let stopped =
            || Error::new(ErrorCode::Cancelled, "the user stopped the call. It may have had its effect.");
        done.ok_or_else(stopped)?.map(Output::done)
    }
}

impl PatrolTool {
    fn required(&self) -> impl Iterator<Item = &'static str> {
        TOOLS[self.0].2.split(' ').take_while(|name| *name != "|")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taught_scroll_keeps_its_distance() {
        let step = step_of("patrol_browser_step", &json!({ "action": "scroll", "amount": -300 }));
        assert_eq!(step.unwrap().unwrap().value, "-300");
    }
}
