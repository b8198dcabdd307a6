//! The 23 checks of an article of 20,000 characters, with the reading of its files.

use std::{collections::BTreeMap, fs, time::Duration};

use anyhow::{Result, bail, ensure};
use coppice_host::{Caller, Host, Options};
use coppice_protocol::{ActOnRun, GetArticle, GetRun, OpenWorkspace, RunAction, RunStatus, StartWorkflow};
use coppice_testkit::{
    Say, ScriptedModel,
    article::{PARAMS, Sample},
};
use serde_json::{Map, Value};
use tokio::runtime::Runtime;

use crate::{
    measure::{median_of, timed},
    scratch,
    table::Table,
};

/// Each source is padded to that of a long web page.
const SOURCE_BYTES: usize = 500_000;

fn model_for(sample: Sample) -> ScriptedModel {
    let model = ScriptedModel::start();
    model.respond_with(move |request| {
        let text = request.text();
        let role = text.split_once(", with the role ").and_then(|(_, rest)| rest.split(' ').next());
        let is_prompt = |text: &&str| text.contains("\n\nWrite in ");
        let prompt = request.messages().iter().filter_map(|it| it["content"].as_str()).rfind(is_prompt);
        let (calls, reply) = sample.turn(role.unwrap_or_default(), prompt.unwrap_or_default());
        let call = calls.into_iter().next().filter(|_| request.tool_results().is_empty());
        call.unwrap_or_else(|| Say::text(reply.to_string()))
    });
    model
}

/// Runs the whole pipeline, approving each checkpoint. Answers with the run.
async fn write(host: &Host, path: String, language: &str) -> Result<String> {
    let workspace = host.call(Caller::Person, OpenWorkspace { path }).await?.id;
    let params =
        PARAMS.iter().filter_map(|it| it.split_once('=')).chain([("topic", "Trees"), ("language", language)]);
    let params: Map<String, Value> = params.map(|(name, value)| (name.into(), value.into())).collect();
    let run =
        host.call(Caller::Person, StartWorkflow::new("article", workspace, None, params.into())).await?.id;
    loop {
        let detail = host.call(Caller::Person, GetRun { run: run.clone() }).await?;
        match detail.summary.status {
            _ if detail.working => tokio::time::sleep(Duration::from_millis(20)).await,
            RunStatus::Complete => return Ok(run),
            RunStatus::Waiting => {
                let action =
                    RunAction::Answer { gate: String::new(), choice: "approve".into(), note: String::new() };
                host.call(Caller::Person, ActOnRun { run: run.clone(), action, attended: false }).await?
            }
            status => bail!("the run is {}: {:?}", status.name(), detail.reason),
        }
    }
}

pub fn measure(table: &mut Table) -> Result<()> {
    for (language, name) in [("en", "English"), ("zh", "Chinese")] {
        let (scratch, runtime) = (scratch()?, Runtime::new()?);
        let (root, sample) = (
            scratch.path().join("shop"),
            Sample { characters: 20_000, ..Sample::in_files(language == "zh") },
        );
        fs::create_dir_all(root.join(&sample.place))?;
        for (path, text) in sample.pages() {
            fs::write(root.join(path), "Other text.\n".repeat(SOURCE_BYTES / 12) + text)?;
        }
        let model = model_for(sample);
        let variables = [("COPPICE_BASE_URL", model.base_url()), ("COPPICE_MODEL", "scripted".into())];
        let variables = BTreeMap::from(variables.map(|(name, value)| (name.to_owned(), value)));
        let host = runtime
            .block_on(Host::open(Options { variables, ..Options::in_folder(scratch.path().join("home")) }))?;
        let run = runtime.block_on(write(&host, root.to_string_lossy().into(), language))?;
        let check = |_| {
            let (time, view) =
                timed(|| Ok(runtime.block_on(host.call(Caller::Person, GetArticle { run: run.clone() }))?))?;
            let passed =
                view.checks.iter().filter(|check| check.faults.as_ref().is_some_and(Vec::is_empty)).count();
            ensure!(passed == 23, "only {passed} checks pass");
            Ok(time)
        };
        let what = format!("All 23 checks, 20,000 characters of {name} and 2 MB of sources");
        table.within(&what, median_of(15, check)?, 100);
        runtime.block_on(host.shutdown());
    }
    Ok(())
}
