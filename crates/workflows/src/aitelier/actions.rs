//! Starting a remote run, waiting for it, and answering for the person. No model takes part.

use std::time::Duration;

use async_trait::async_trait;
use coppice_protocol::{Error, ErrorCode, Result};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{Action, Name, Parts, Question, Step, consent::quoted};

/// The server's own limits, in characters: of each file of a step, and of one that is asked for by name.
const LISTED_CHARS: usize = 20_000;
const NAMED_CHARS: usize = 200_000;
/// Failures in a row. Their pauses come to about two minutes.
const RECONNECTS: u32 = 9;
const PAUSE: Duration = Duration::from_millis(250);

pub fn register(parts: &mut Parts) {
    let names = ["aitelier.start", "aitelier.wait", "aitelier.checkpoint", "aitelier.collect"];
    parts.actions.extend(names.map(|name| Box::new(Remote(name)) as Box<dyn Action>));
}

struct Remote(&'static str);

#[async_trait]
impl Action for Remote {
    fn name(&self) -> &'static str {
        self.0
    }

    async fn run(&self, step: &Step, with: Value) -> Result<Value> {
        match self.0 {
            "aitelier.start" => start(step, with).await,
            "aitelier.wait" => wait(step, &with).await,
            "aitelier.checkpoint" => checkpoint(step, &with).await,
            _ => collect(step, &with).await,
        }
    }
}

async fn call(step: &Step, tool: &str, arguments: Value) -> Result<Value> {
    super::call(&step.run.agent, step.run.cwd(), tool, arguments).await
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Answers with the remote run's id, which the journal then holds for every later process.
async fn start(step: &Step, mut with: Value) -> Result<Value> {
    match (text(&with["config"]), text(&with["run_id"])) {
        ("", "") => return Err(Error::invalid("Name a pipeline (config), or a run to follow (run_id).")),
        (_, "") => {}
        (_, run) => return Ok(run.into()),
    }
    with.as_object_mut().into_iter().for_each(|with| with.retain(|_, value| !text(value).is_empty()));
    let fields =
        with.as_object().into_iter().flatten().map(|(name, value)| format!("{name}: {}\n", text(value)));
    step.consent("Start this pipeline on AItelier?", &fields.collect::<String>()).await?;
    with["checkpoints"] = "ask".into();
    let started =
        step.effect(Name::new("run", "Start it on the server"), |_| call(step, "run_pipeline", with)).await?;
    started.map(|mut reply: Value| reply["run_id"].take()).filter(Value::is_string).ok_or_else(|| {
        Error::not_found("The remote run's id is not known.")
            .with_hint("Find it on the server, and follow it by run_id.")
    })
}

async fn wait(step: &Step, run: &Value) -> Result<Value> {
    use ErrorCode::{Network, StreamCut, Timeout};
    let mut failures = 0;
    loop {
        match call(step, "wait_for_run", json!({ "run_id": run })).await {
            Ok(reply) if reply["status"] == "failed" => {
                let summary =
                    call(step, "get_run_summary", json!({ "run_id": run })).await.unwrap_or_default();
                let first = &summary["first_failure"];
                let cause = [&first["step"], &first["error"], &reply["error_reason"]].map(text);
                let cause: Vec<_> = cause.into_iter().filter(|part| !part.is_empty()).collect();
                return Err(Error::new(ErrorCode::Server, "The pipeline failed.").with_hint(cause.join(": ")));
            }
            Ok(reply) if reply["status"] == "paused" || reply["status"] == "completed" => {
                return Ok(
                    json!({ "run_id": run, "status": reply["status"], "node": reply["current_node"] }),
                );
            }
            Ok(reply) => {
                step.show(text(&reply["current_node"]));
                failures = 0;
            }
            Err(Error { code: Network | StreamCut | Timeout, message, .. }) if failures < RECONNECTS => {
                step.show(message);
                failures += 1;
            }
            Err(error) => return Err(error),
        }
        sleep(PAUSE * (1 << failures.min(7))).await;
    }
}

/// The files of the last step that has any, each with whether the server cut it short.
async fn latest_files(step: &Step, run: &Value, summary: &Value) -> Result<Vec<(String, String, bool)>> {
    let steps = summary["steps"].as_array().into_iter().flatten().rev();
    for name in steps.filter(|it| it["status"] == "completed").map(|it| &it["step"]) {
        let output = match call(step, "get_step_output", json!({ "run": run, "step": name })).await {
            Err(error) if error.code == ErrorCode::Rejected => continue,
            output => output?,
        };
        let mut files = Vec::new();
        for (file, listed) in output["files"].as_object().into_iter().flatten() {
            let mut content = text(listed).to_owned();
            let listed = content.chars().count();
            if listed >= LISTED_CHARS {
                let named =
                    call(step, "get_step_output", json!({ "run": run, "step": name, "file": file })).await;
                content = named
                    .ok()
                    .and_then(|named| named["files"][file].as_str().map(String::from))
                    .unwrap_or(content);
            }
            let length = content.chars().count();
            files.push((
                file.clone(),
                content,
                listed >= LISTED_CHARS && (length == listed || length >= NAMED_CHARS),
            ));
        }
        if !files.is_empty() {
            return Ok(files);
        }
    }
    Ok(Vec::new())
}

async fn checkpoint(step: &Step, paused: &Value) -> Result<Value> {
    let (run, node) = (&paused["run_id"], &paused["node"]);
    let look = |_| async {
        let files =
            latest_files(step, run, &call(step, "get_run_summary", json!({ "run_id": run })).await?).await?;
        let shown = |(name, content, _): &(String, String, _)| {
            quoted(&format!("{name}\n\n{}\n", coppice_agent::both_ends(content, LISTED_CHARS)))
        };
        Ok(files.iter().take(10).map(shown).collect::<String>())
    };
    let work: String = step.once(Name::new("work", "Fetch its work"), look).await?;
    let advice = "To reject it, say in the note what must change. A note on an approval is not sent.";
    let question = Question::new(format!("AItelier waits at {}", text(node)), format!("{advice}\n\n{work}"));
    let (mut answer, mut asked) = (step.ask_person("question", question.clone()).await?, 1);
    while answer.choice == "reject" && answer.note.is_empty() {
        asked += 1;
        answer = step.ask_person(format!("question-{asked}"), question.clone()).await?;
    }
    let feedback = if answer.choice == "reject" { answer.note.as_str() } else { "" };
    let send = |_| async {
        // Someone may have answered on the server, and this answer must not reach the next checkpoint.
        let now = call(step, "wait_for_run", json!({ "run_id": run, "timeout_seconds": 0 })).await?;
        if now["status"] != "paused" || now["current_node"] != *node {
            return Ok(Value::Null);
        }
        call(
            step,
            "answer_checkpoint",
            json!({ "run_id": run, "decision": answer.choice, "feedback": feedback }),
        )
        .await
    };
    Ok(step.effect(Name::new("answer", "Send the answer"), send).await?.unwrap_or_default())
}

async fn collect(step: &Step, run: &Value) -> Result<Value> {
    let summary = call(step, "get_run_summary", json!({ "run_id": run })).await?;
    if summary["status"] != "completed" {
        return Err(
            Error::new(ErrorCode::Server, "The pipeline has not ended.").with_hint("Follow it by run_id.")
        );
    }
    let mut lines = vec![format!("The remote run {} is complete.", text(run))];
    for (name, content, is_cut) in latest_files(step, run, &summary).await? {
        // The server names the file, but not where it goes.
        let parts: Vec<_> = name
            .split(['/', '\\', ':'])
            .map(|it| it.trim_start_matches('.'))
            .filter(|it| !it.is_empty())
            .collect();
        let path =
            format!("{}/{}{}", step.run.folder(), parts.join("/"), if is_cut { ".partial" } else { "" });
        step.run.write_file(&path, content).await?;
        lines.push(if is_cut { format!("{path}: the server gave only its start.") } else { path });
    }
    Ok(lines.join("\n").into())
}
