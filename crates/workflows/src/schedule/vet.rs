//! Holds against the permission rules what a model may have put into a step's command or path.

use coppice_agent::Access;
use coppice_protocol::Result;
use serde_json::Value;

use crate::{
    Question, Run, Step,
    consent::quoted,
    preset::{Scope, StepSpec, placeholders},
};

/// Whether the person wrote all of it, or else it was judged when the agent started the run.
fn is_foreseen(run: &Run, template: &str) -> bool {
    let template = template.trim();
    placeholders(template).all(|(place, path)| match path.split('.').next() {
        Some("run") => true,
        Some("params") => run.is_by_person() || place.len() == template.len(),
        _ => false,
    })
}

/// What an argument is made from, which may be one placeholder for all the arguments.
fn template_of<'a>(spec: &'a StepSpec, argument: &str) -> &'a str {
    spec.with[argument].as_str().or(spec.with.as_str()).unwrap_or_default()
}

/// Asks the person about a command that the agent could not have run unasked.
pub(super) async fn command(step: &Step, template: &str, command: &str, scope: &Scope<'_>) -> Result<()> {
    if is_foreseen(&step.run, template) {
        return Ok(());
    }
    let mut objection = step.run.objection(command).await?;
    if objection.is_none() && command.starts_with(Scope::VARIABLE) {
        // A rule cannot see through the variables that carry its values.
        objection = step.run.objection(&scope.text(template)).await?;
    }
    // An approval holds for this text alone.
    let key = format!("command-{}", crate::digest(command));
    if objection.is_none() && step.status_of(&key).is_none() {
        return Ok(());
    }
    let question = Question::new("Run this command?", quoted(command)).choices(&["approve", "stop"]);
    step.ask_person(key, Question { findings: Vec::from_iter(objection), ..question }).await.map(drop)
}

pub(super) async fn command_in(step: &Step, spec: &StepSpec, with: &Value, scope: &Scope<'_>) -> Result<()> {
    let Some(text) = with["command"].as_str() else { return Ok(()) };
    command(step, template_of(spec, "command"), text, scope).await
}

/// A run that the agent started obeys the rules for every path. The person's own does for these.
pub(super) async fn path_in(run: &Run, spec: &StepSpec, with: &Value) -> Result<()> {
    let path = with["path"].as_str().filter(|_| !is_foreseen(run, template_of(spec, "path")));
    let access = match (spec.action.as_str(), path) {
        ("read", Some(path)) => Access::Read(run.resolve(path).await?),
        ("write", Some(path)) => Access::Write(run.resolve(path).await?),
        _ => return Ok(()),
    };
    run.agent.obey_rules(&*run.agent.places(&run.session().await?.summary)?, access).await
}
