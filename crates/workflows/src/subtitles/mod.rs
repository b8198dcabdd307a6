//! Subtitle translation. The steps are in `presets/subtitles`; here are their actions and the editor's requests.

mod checks;
mod chunks;
mod document;
mod glossary;
mod job;
mod sheet;
mod tools;
mod translate;

use std::{path::Path, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{About, Access, Agent, AnyTool, CommandContext, Plugin, PluginRequest};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, EditSubtitle, Error, ErrorCode, ModelChoice, RecordAuthor, Result,
    SubtitleJob, SubtitleSheet, SubtitlesRequest, WorkspaceId, route,
};
use coppice_store::records::RecordKey;
use serde_json::{Value, json};

use self::{job::Desk, sheet::Sheet};
use crate::{Action, Parts, Run, Step, arguments};

const ID: &str = "subtitles";
const ADVICE: &str = "Run it again to ask for the missing cues alone, or write them in the editor.";

pub fn register(parts: &mut Parts) {
    parts.actions.extend([
        Box::new(Plan) as Box<dyn Action>,
        Box::new(translate::Translate),
        Box::new(Write),
    ]);
}

/// Holds the job that a file was last part of, which the editor opens with.
fn job_key(path: &str) -> RecordKey<'_> {
    RecordKey { kind: "subtitles-job", scope: "", id: path }
}

/// Refuses before anything is asked or written.
async fn sheets_of<'a>(run: &'a Run, job: &mut SubtitleJob) -> Result<(Desk<'a>, Vec<Sheet>)> {
    let desk = Desk::new(&run.agent, run.cwd(), run.is_by_person());
    desk.settle(job, run.session().await?.model.as_ref())?;
    let sheets = desk.sheets(job).await?;
    job.force &= run.is_by_person();
    for sheet in &sheets {
        if !run.is_by_person() && document::Format::of(&sheet.output).is_none() {
            return Err(Error::invalid("The output must end in .srt or .vtt."));
        }
        run.obey_rules(Access::Read(sheet.path.clone())).await?;
        run.obey_rules(Access::Write(sheet.output.clone())).await?;
        if !job.force && desk.is_foreign(&sheet.output).await? {
            return Err(Error::invalid(format!(
                "{} is there already, and is not as Coppice wrote it.",
                sheet.view.output
            ))
            .with_hint("Choose another output, or replace it with --force."));
        }
    }
    Ok((desk, sheets))
}

struct Plan;

#[async_trait]
impl Action for Plan {
    fn name(&self) -> &'static str {
        "subtitles.plan"
    }

    async fn run(&self, step: &Step, with: Value) -> Result<Value> {
        let mut job = arguments(with)?;
        let (desk, sheets) = sheets_of(&step.run, &mut job).await?;
        let chunks: Vec<_> = sheets.iter().flat_map(|sheet| sheet.chunks(&job)).collect();
        if job.model.is_empty() && !chunks.is_empty() {
            desk.agent.config()?.model(None)?;
        }
        for Sheet { path, view, .. } in &sheets {
            let (files, to) = (vec![view.file.clone()], vec![view.language.clone()]);
            let output = if job.output.is_empty() { String::new() } else { view.output.clone() };
            let own = (
                desk.places.workspace.clone(),
                SubtitleJob { files, to, output, force: false, ..job.clone() },
            );
            let keep = |kept: &mut _| {
                *kept = own.clone();
                Ok(())
            };
            desk.agent
                .store
                .change_record(job_key(&path.to_string_lossy()), &RecordAuthor::OTHER, keep)
                .await?;
        }
        Ok(json!({ "job": job, "chunks": chunks }))
    }
}

/// Writes what there is, and then fails if a cue is missing.
struct Write;

#[async_trait]
impl Action for Write {
    fn name(&self) -> &'static str {
        "subtitles.write"
    }

    async fn run(&self, step: &Step, with: Value) -> Result<Value> {
        let (run, mut job) = (&step.run, arguments(with)?);
        let (desk, sheets) = sheets_of(run, &mut job).await?;
        for sheet in sheets.iter().filter(|sheet| !sheet.is_blank() && !sheet.is_behind_output()) {
            let (path, text) = (&sheet.output, sheet.text());
            aligned(sheet, &text)?;
            // A first checkpoint of a folder of films would take minutes, and here there is nothing to lose.
            let is_plain = !path.starts_with(run.cwd()) || !desk.is_foreign(path).await?;
            desk.note_output(path, &text).await?;
            if run.is_by_person() && is_plain {
                crate::engine::replace(path, text.as_bytes())
                    .map_err(|cause| Error::io("write", path, cause))?;
                run.artifact(path, "").await?;
            } else {
                run.write_file(&path.to_string_lossy(), text).await?;
            }
        }
        let missing: usize = sheets.iter().map(Sheet::untranslated).sum();
        if missing == 0 {
            let summary = |sheet: &Sheet| sheet.show(&job, Default::default(), false).summary();
            return Ok(sheets.iter().map(summary).collect::<Vec<_>>().join("\n").into());
        }
        Err(Error::new(ErrorCode::Rejected, format!("Cues that are not translated: {missing}."))
            .with_hint(ADVICE))
    }
}

/// Reads a result back, as the last defence of the times.
fn aligned(sheet: &Sheet, text: &str) -> Result<()> {
    let times = |document: &document::Document| {
        let mut times: Vec<_> = document.cues.iter().map(|cue| (cue.start, cue.end)).collect();
        times.dedup();
        times
    };
    let is_aligned = times(&document::parse(text)?) == times(&sheet.source);
    is_aligned
        .then_some(())
        .ok_or_else(|| Error::internal(format!("The times of {} would change.", sheet.view.output)))
}

async fn show(
    desk: &Desk<'_>,
    mut job: SubtitleJob,
    model: Option<&ModelChoice>,
    all_cues: bool,
) -> Result<Vec<SubtitleSheet>> {
    let (model, config) = (desk.settle(&mut job, model)?, desk.agent.config()?);
    let facts = model.map(|model| config.facts(&model)).unwrap_or_default();
    Ok(desk.sheets(&job).await?.iter().map(|sheet| sheet.show(&job, facts, all_cues)).collect())
}

async fn list(desk: &Desk<'_>) -> Result<Vec<SubtitleJob>> {
    let (folder, mut jobs) = (&desk.places.workspace, Vec::new());
    for path in desk.files_in(folder).await? {
        let (done_in, job): (std::path::PathBuf, SubtitleJob) =
            desk.agent.store.record_value(job_key(&path.to_string_lossy())).await?;
        let from_here =
            |name: String| if name.is_empty() { name } else { desk.places.display(&done_in.join(name)) };
        let (output, glossary) = (from_here(job.output.clone()), from_here(job.glossary.clone()));
        jobs.push(SubtitleJob { files: vec![desk.places.display(&path)], output, glossary, ..job });
    }
    Ok(jobs)
}

async fn edit(desk: &Desk<'_>, EditSubtitle { file, language, key, text, .. }: EditSubtitle) -> Result<()> {
    let scope = sheet::scope(&desk.resolve(&file)?, &language);
    sheet::remember(desk.agent, &scope, &[(key, document::tidy(&text))].into(), &RecordAuthor::PERSON).await
}

async fn desk<'a>(agent: &'a Agent, workspace: &WorkspaceId, caller: Caller) -> Result<Desk<'a>> {
    Ok(Desk::new(agent, agent.store.workspace(workspace).await?.path, caller == Caller::Person))
}

pub struct Subtitles;

#[async_trait]
impl Plugin for Subtitles {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Subtitles",
            summary: "Translates SRT and WebVTT files, with an editor that shows both sides.",
        }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        tools::all()
    }

    fn commands(&self) -> Vec<CommandInfo> {
        vec![CommandInfo {
            name: ID.into(),
            usage: String::new(),
            summary: "Translate this folder's subtitles".into(),
        }]
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let jobs = list(&Desk::new(command.agent, Path::new(&command.session.summary.cwd), true)).await?;
        let advice = "Translate one with `coppice subtitles FILE --to LANGUAGE`.".to_owned();
        let lines: Vec<_> = jobs.into_iter().flat_map(|job| job.files).chain([advice]).collect();
        Ok(CommandOutcome::Panel { panel: ID.into(), focus: None, text: lines.join("\n") })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, SubtitlesRequest {
            ListSubtitleFiles(call) => list(&desk(agent, &call.workspace, caller).await?).await?,
            GetSubtitles(call) => show(&desk(agent, &call.workspace, caller).await?, call.job, None, call.all_cues).await?,
            EditSubtitle(call) => {
                caller.must_be_person()?;
                edit(&desk(agent, &call.workspace, caller).await?, call).await?
            },
        }}
    }
}
