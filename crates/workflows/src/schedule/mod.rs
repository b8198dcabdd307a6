//! A preset's steps, carried out. A list of steps is a graph; `queue` and `residents` are steps in one.

mod gate;
mod queue;
mod residents;
mod triggers;
mod vet;

use coppice_protocol::{Error, ErrorCode, Result, RunStepKind as Kind};
use futures_util::{
    FutureExt,
    future::{BoxFuture, join_all},
};
use serde_json::{Map, Value, json};
use tokio::sync::SetOnce;

pub(crate) use self::{gate::check_file, queue::by_priority};
pub use self::{queue::Queue, residents::Residents};
use crate::{
    Ask, Ballot, Name, Step, Who,
    parts::{PARTS, named},
    preset::{Outcome, Scope, StepSpec},
};

const DEFAULT_CONCURRENCY: usize = 4;
/// Within a map or a queue, tells apart the members of one role.
const SUFFIX: &str = " suffix";

/// Answers with the result of the last step.
pub(crate) async fn run_preset(root: &Step) -> Result<Value> {
    let (preset, scope) = (&root.run.preset, Scope::of(&root.run));
    root.announce((0..preset.steps.len()).map(|at| name_of(&preset.steps, at, &scope)).collect()).await?;
    tokio::select! {
        biased;
        results = graph(root, &preset.steps, &scope) => Ok(last_of(&preset.steps, results?)),
        error = triggers::watch(root, &scope) => Err(error),
    }
}

fn last_of(specs: &[StepSpec], mut results: Map<String, Value>) -> Value {
    specs.last().and_then(|last| results.remove(&last.id)).unwrap_or_default()
}

/// A step that names none waits for the one before it.
fn name_of(specs: &[StepSpec], at: usize, scope: &Scope) -> Name {
    let spec = &specs[at];
    let after = spec
        .after
        .clone()
        .unwrap_or_else(|| specs[..at].last().map(|it| it.id.clone()).into_iter().collect());
    Name::new(&spec.id, coppice_store::excerpt(&scope.text(&spec.title), 120)).after(after).kind(spec.kind)
}

/// Each step begins as soon as those that it waits for have ended. A failure holds back only those after it.
fn graph<'a>(
    step: &'a Step,
    specs: &'a [StepSpec],
    outer: &'a Scope<'a>,
) -> BoxFuture<'a, Result<Map<String, Value>>> {
    let all = async move {
        let outcomes: Vec<_> = specs.iter().map(|spec| (spec.id.clone(), SetOnce::new())).collect();
        let scope = outer.inner(&outcomes);
        join_all((0..specs.len()).map(|at| node(step, specs, at, &outcomes, &scope)).collect::<Vec<_>>())
            .await;
        let mut results = Map::new();
        for (id, outcome) in outcomes {
            match outcome.into_inner() {
                Some(Outcome { error: Some(error), .. }) => return Err(error),
                outcome => results.insert(id, outcome.map(|it| it.value).unwrap_or_default()),
            };
        }
        Ok(results)
    };
    all.boxed()
}

async fn node(
    step: &Step,
    specs: &[StepSpec],
    at: usize,
    outcomes: &[(String, SetOnce<Outcome>)],
    scope: &Scope<'_>,
) {
    let (spec, mut held_back) = (&specs[at], None);
    let after = name_of(specs, at, scope).after;
    for (id, outcome) in outcomes {
        if after.contains(id) {
            held_back = held_back.or(outcome.wait().await.error.clone());
        }
    }
    let result = async {
        let name = name_of(specs, at, scope);
        if held_back.is_some() && !spec.always {
            return Ok(Value::Null);
        }
        // A step that was skipped stays so, whatever its condition now says.
        let is_skipped = step.status_of(&spec.id) == Some(coppice_protocol::RunStepStatus::Skipped);
        if is_skipped || !spec.when.is_empty() && !scope.holds(&spec.when) && step.skip(name.clone()).await? {
            return Ok(Value::Null);
        }
        perform(step, spec, name, scope).await
    };
    let outcome = match result.await {
        Ok(value) => Outcome { value, error: held_back },
        Err(error) => Outcome {
            value: json!({ "error": error.to_string() }),
            error: held_back.or((!spec.optional).then_some(error)),
        },
    };
    _ = outcomes[at].1.set(outcome);
}

fn prompt_of(step: &Step, spec: &StepSpec, scope: &Scope) -> String {
    scope.text(step.run.preset_file(&spec.template).unwrap_or(&spec.prompt)).trim().to_owned()
}

async fn perform(step: &Step, spec: &StepSpec, name: Name, scope: &Scope<'_>) -> Result<Value> {
    let ask = || {
        let member = match scope.text(&spec.member) {
            own if own.is_empty() => spec.role.clone() + scope.get(SUFFIX).as_str().unwrap_or_default(),
            own => own,
        };
        Ask {
            schema: spec.reply.clone(),
            ..Ask::new(Who::new(&spec.role, member), prompt_of(step, spec, scope))
        }
    };
    match spec.kind {
        Kind::Agent => step.ask(name, ask()).await,
        Kind::SideCall => step.side_call(name, ask()).await,
        Kind::Tool => {
            let (action, with) = (PARTS.action(&spec.action)?, arguments(spec, scope));
            let mut plan = step.plan(name, Kind::Tool);
            plan.has_effect = !action.is_safe(&with);
            // Before it begins, or the wait for an answer would count as an interruption.
            if step.run.result(&plan.key).is_none() {
                Box::pin(vet::command_in(step, spec, &with, scope)).await?;
            }
            step.perform(plan, |step| async move {
                Box::pin(vet::path_in(&step.run, spec, &with)).await?;
                action.run(&step, with).await
            })
            .await
        }
        kind => {
            step.perform(
                step.plan(name, kind),
                |step| async move { Box::pin(compound(&step, spec, scope)).await },
            )
            .await
        }
    }
}

/// An object, even if the step has no `with`. A `command` in it is filled as a shell command.
fn arguments(spec: &StepSpec, scope: &Scope) -> Value {
    let mut with = Some(scope.value(&spec.with)).filter(|with| !with.is_null()).unwrap_or_else(|| json!({}));
    if let Some(command) = spec.with["command"].as_str() {
        with["command"] = scope.command(command).into();
    }
    with
}

async fn staff(step: &Step, roles: &[String]) -> Result<Vec<Who>> {
    let mut members = Vec::new();
    for role in roles {
        members.extend(step.run.staff(role).await?);
    }
    Ok(members)
}

/// Does a step that has steps within it.
async fn compound(step: &Step, spec: &StepSpec, scope: &Scope<'_>) -> Result<Value> {
    let concurrency = scope.number(&spec.concurrency, DEFAULT_CONCURRENCY)?;
    let is_done = || !spec.until.is_empty() && scope.holds(&spec.until);
    Ok(match spec.kind {
        Kind::Map => map(step, spec, concurrency, scope).await?,
        Kind::Loop => repeat(step, spec, scope).await?,
        Kind::Gate => gate::pass(step, spec, scope).await?,
        Kind::Ballot => {
            let mut ballot = Ballot::new(staff(step, &spec.roles).await?, prompt_of(step, spec, scope));
            (ballot.rounds, ballot.with) = (scope.number(&spec.rounds, 1)?, scope.value(&spec.with));
            if !spec.rule.is_empty() {
                ballot.rule = named(&PARTS.rules, &spec.rule)?;
            }
            json!(step.hold_ballot(&ballot).await?)
        }
        Kind::Meeting => {
            json!(step.hold_meeting(&staff(step, &spec.roles).await?, &prompt_of(step, spec, scope)).await?)
        }
        Kind::Queue => {
            let ranking =
                named(&PARTS.rankings, if spec.ranking.is_empty() { "priority" } else { &spec.ranking })?;
            let planner = (!spec.planner.is_empty()).then(|| Who::new(&spec.planner, &spec.planner));
            let queue = Queue {
                concurrency,
                ranking,
                planner,
                horizon: scope.number(&spec.horizon, 3)?,
                until: &is_done,
            };
            let work = |step: Step, task: coppice_protocol::BoardTask| async move {
                body(&step, spec, &item_scope(scope, &task.id).with("item", json!(task))).await
            };
            step.queue(&queue, work).await?.into()
        }
        Kind::Residents => {
            staff(step, &spec.roles).await?;
            let opening = |_: &Who| prompt_of(step, spec, scope);
            let waits = !spec.until.is_empty() && !step.run.preset.triggers.is_empty();
            let residents =
                Residents { roles: &spec.roles, opening: &opening, concurrency, until: &is_done, waits };
            json!({ "done": step.residents(&residents).await? })
        }
        _ => return Err(Error::internal("A step of an unknown kind.")),
    })
}

fn item_scope<'a>(scope: &'a Scope<'a>, item: &str) -> Scope<'a> {
    let suffix = format!("{}-{item}", scope.get(SUFFIX).as_str().unwrap_or_default());
    scope.inner(&[]).with(SUFFIX, suffix.into())
}

async fn body(step: &Step, spec: &StepSpec, scope: &Scope<'_>) -> Result<Value> {
    Ok(last_of(&spec.steps, graph(step, &spec.steps, scope).await?))
}

/// A failed item does not keep the others from running.
async fn map(step: &Step, spec: &StepSpec, concurrency: usize, scope: &Scope<'_>) -> Result<Value> {
    let items: Vec<Value> = match scope.value(&spec.over) {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        _ => {
            return Err(Error::new(
                ErrorCode::Config,
                format!("The step \"{}\" needs a list to map over.", spec.id),
            ));
        }
    };
    let items = &items;
    let one = |index: usize| async move {
        let (item, key) = (&items[index], (index + 1).to_string());
        let title = [item, &item["title"], &item["name"], &item["id"]]
            .into_iter()
            .find_map(Value::as_str)
            .unwrap_or_default();
        let scope = item_scope(scope, &key).with("item", item.clone()).with("index", (index + 1).into());
        let plan = step.plan(Name::new(key, coppice_store::excerpt(title, 80)), Kind::Group);
        step.perform(plan, |step| async move { body(&step, spec, &scope).await }).await
    };
    Step::each(items.len(), concurrency, one).await.into_iter().collect()
}

async fn repeat(step: &Step, spec: &StepSpec, scope: &Scope<'_>) -> Result<Value> {
    let mut state = json!({ "rounds": 0, "done": false, "last": null });
    for round in 1..=scope.number(&spec.rounds, 1)? {
        let scope = scope.inner(&[]).with("round", round.into()).with("last", state["last"].take());
        let before = (round > 1).then(|| (round - 1).to_string());
        let plan = step.plan(
            Name::new(round.to_string(), format!("Round {round}")).after(Vec::from_iter(before)),
            Kind::Group,
        );
        let one = step.perform(plan, |step| async move {
            let last = graph(&step, &spec.steps, &scope).await?;
            let known = |(id, value): (&String, &Value)| {
                (id.clone(), SetOnce::from(Outcome { value: value.clone(), error: None }))
            };
            let outcomes: Vec<_> = last.iter().map(known).collect();
            let done = !spec.until.is_empty() && scope.inner(&outcomes).holds(&spec.until);
            Ok(json!({ "rounds": round, "done": done, "last": last }))
        });
        state = one.await?;
        if state["done"] == true {
            break;
        }
    }
    Ok(state)
}
