//! The steps that the preset names.
//!
//! A phase runs again from its start on resume, and when the author edits what they had approved. So
//! each is a series of numbered rounds that only ever grows at its end.

mod audit;
mod deliver;
mod plan;
mod search;
mod write;

use async_trait::async_trait;
use coppice_protocol::{Error, Result, RunStepKind};
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::search::remember_page;
use super::desk::Desk;
use crate::{Action, Ask, Name, Parts, Question, Step, Verdict, typed_reply::schema};

type Work = for<'a> fn(&'a Step, Value) -> BoxFuture<'a, Result<()>>;

struct Phase(&'static str, Work);

#[async_trait]
impl Action for Phase {
    fn name(&self) -> &'static str {
        self.0
    }

    async fn run(&self, step: &Step, with: Value) -> Result<Value> {
        self.1(step, with).await.map(|()| Value::Null)
    }
}

pub fn register(parts: &mut Parts) {
    let phases = [
        Phase("article_brief", |step, _| Box::pin(plan::brief(step))),
        Phase("article_search", |step, with| Box::pin(search::scout(step, with))),
        Phase("article_evidence", |step, _| Box::pin(search::gate(step))),
        Phase("article_outline", |step, _| Box::pin(plan::outline(step))),
        Phase("article_draft", |step, _| Box::pin(write::draft(step))),
        Phase("article_critique", |step, _| Box::pin(write::critique(step))),
        Phase("article_audit", |step, with| Box::pin(audit::settle(step, with))),
        Phase("article_deliver", |step, with| Box::pin(deliver::deliver(step, with))),
    ];
    parts.actions.extend(phases.map(|phase| Box::new(phase) as Box<dyn Action>));
}

fn numbered(key: &str, round: usize, title: &str) -> Name {
    Name::new(format!("{key}-{round}"), title)
}

fn group(key: &str, round: usize, title: &str) -> Name {
    numbered(key, round, title).kind(RunStepKind::Group)
}

/// Material for a prompt, set off from its instructions.
fn quoted(name: &str, text: &str) -> String {
    format!("\n\n<{name}>\n{}\n</{name}>", text.trim())
}

fn in_language(step: &Step, prompt: &str) -> String {
    format!("{prompt}\n\nWrite in {}.", Desk(&step.run).language().pick("English", "Simplified Chinese"))
}

/// A role's turn, whose reply is a `T` that `accept` has no objection to.
async fn consult<T: JsonSchema + DeserializeOwned>(
    step: &Step,
    name: Name,
    role: &str,
    prompt: &str,
    accept: &(dyn Fn(&T) -> Result<(), String> + Sync),
) -> Result<T> {
    let validate = |reply: &Value| accept(&T::deserialize(reply).map_err(|cause| cause.to_string())?);
    let ask = Ask::role(role, in_language(step, prompt)).schema(schema::<T>()).validate(&validate);
    serde_json::from_value(step.ask(name, ask).await?).map_err(Error::internal)
}

fn require(holds: bool, objection: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(objection.into()) }
}

/// Takes a failed check to the person. `None` if they waived it, and else their advice.
async fn appeal(step: &Step, name: Name, verdict: &Verdict) -> Result<Option<String>> {
    let waiver = Name::new(format!("{}-waived", name.key), "Record the waiver");
    let question = Question::about(name.title.clone(), verdict);
    let answer = step.ask_person(name, question).await?;
    if answer.choice != "waive" {
        return Ok(Some(answer.note));
    }
    step.once(waiver, |_| Desk(&step.run).waive(verdict)).await.map(|()| None)
}
