//! A swarm's lanes: from `wave_plan`, from a parameter or from the planner, and held to the same rules.

use std::path::{Component, Path};

use async_trait::async_trait;
use coppice_agent::{AnyTool, Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{Error, GateFinding, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Ask, Name, Question, Run, Step, Who, arguments,
    engine::has_tool,
    tools::{access_for, started},
};

const MAX_LANES: usize = 64;
const RESERVED: [&str; 6] = ["host", "person", "all", "planner", "worker", "auditor"];

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Plan,
    #[default]
    Exec,
    Audit,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Lane {
    /// Lower-case letters, digits and hyphens.
    pub id: String,
    /// The task, complete in itself.
    pub cmd: String,
    /// The lanes that must be merged first.
    #[serde(default)]
    pub deps: Vec<String>,
    /// A plan lane's spec.md needs Acceptance and Constraints sections. An audit lane reviews its deps and cannot write.
    #[serde(default)]
    pub layer: Layer,
    /// Files that must exist before it starts.
    #[serde(default)]
    pub consume: Vec<String>,
    /// Files that it must create or change.
    #[serde(default, alias = "outputs")]
    pub produce: Vec<String>,
    /// The only files, folders or globs that it may change. Default: any.
    #[serde(default)]
    pub writes: Vec<String>,
    /// A command that must pass on the merged files.
    #[serde(default)]
    pub check: String,
    /// Default: the session's.
    #[serde(default)]
    pub model: String,
    /// What its agent specialises in, such as "tester".
    #[serde(default)]
    pub role: String,
    /// Narrows its tools, which are read, glob, grep, bash and, except in an audit, write and edit. Default: all.
    #[serde(default)]
    pub tools: Vec<String>,
    /// Skills that its agent must load and follow.
    #[serde(default)]
    pub skills: Vec<String>,
}

impl Lane {
    /// A role that the preset adds to its three is taken in the worker's place. An auditor stays one.
    pub fn who(&self, run: &Run) -> Who {
        let wanted = self.role.trim();
        let role = match self.layer {
            Layer::Audit => "auditor",
            _ if !RESERVED.contains(&wanted) && run.role(wanted).is_ok() => wanted,
            _ => "worker",
        };
        let (mut tools, mut charge) = (self.tools.clone(), Vec::new());
        if !wanted.is_empty() && wanted != role {
            charge.push(format!("Your speciality in this lane: {wanted}"));
        }
        if !self.skills.is_empty() {
            let skills = self.skills.join(", ");
            charge.push(format!("Before anything else, load these skills and follow them: {skills}"));
            if !tools.is_empty() && !has_tool(&tools, "skill") {
                tools.push("skill".into());
            }
        }
        Who { model: self.model.clone(), tools, charge: charge.join("\n"), ..Who::new(role, &self.id) }
    }
}

/// A lane's skills must exist. It can narrow its role's tools, and never add to them.
fn within_means(run: &Run, skills: &[String], lanes: Vec<Lane>) -> Result<Vec<Lane>, String> {
    if let Some(skill) = lanes.iter().flat_map(|lane| &lane.skills).find(|skill| !skills.contains(skill)) {
        return Err(format!("The plan cannot be used: there is no skill \"{skill}\" among {skills:?}."));
    }
    for who in lanes.iter().map(|lane| lane.who(run)) {
        let allowed = run.role_tools(&who).map_err(|error| error.message)?;
        if let Some(tool) = who.tools.iter().find(|tool| !has_tool(&allowed, tool)) {
            let (id, allowed) = (&who.member, allowed.join(", "));
            return Err(format!(
                "The plan cannot be used: the lane \"{id}\" asks for {tool}, and its role has only {allowed}."
            ));
        }
    }
    Ok(lanes)
}

/// The checks in a list of lanes.
pub(crate) fn commands_in(lanes: &Value) -> impl Iterator<Item = &str> {
    lanes.as_array().into_iter().flatten().filter_map(|lane| lane["check"].as_str())
}

/// All that the lane waits for, directly or not.
pub fn upstream<'a>(lanes: &'a [Lane], lane: &Lane) -> Vec<&'a Lane> {
    let (mut found, mut ahead) = (Vec::<&Lane>::new(), lane.deps.clone());
    while let Some(id) = ahead.pop() {
        if let Some(other) =
            lanes.iter().find(|it| it.id == id).filter(|_| found.iter().all(|it| it.id != id))
        {
            ahead.extend(other.deps.clone());
            found.push(other);
        }
    }
    found
}

fn fault(lanes: &[Lane], lane: &Lane) -> Option<String> {
    let id = &lane.id;
    let is_plain =
        id.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte));
    let leaves = |path: &&String| {
        path.is_empty() || Path::new(path).components().any(|it| !matches!(it, Component::Normal(_)))
    };
    let is_unknown = |dep: &&String| lanes.iter().all(|other| other.id != **dep);
    if !is_plain || !(1..=40).contains(&id.len()) || RESERVED.contains(&id.as_str()) {
        Some(format!("\"{id}\" cannot name a lane: use up to 40 lower-case letters, digits and hyphens"))
    } else if lanes.iter().filter(|other| other.id == *id).count() > 1 {
        Some(format!("there are two lanes \"{id}\""))
    } else if lane.cmd.trim().is_empty() {
        Some(format!("the lane \"{id}\" has no task"))
    } else if let Some(dep) = lane.deps.iter().find(is_unknown) {
        Some(format!("the lane \"{id}\" depends on \"{dep}\", which is no lane"))
    } else if upstream(lanes, lane).iter().any(|other| other.id == *id) {
        Some(format!("the lane \"{id}\" would wait for itself"))
    } else {
        lane.consume
            .iter()
            .chain(&lane.produce)
            .find(leaves)
            .map(|path| format!("\"{path}\" is not a plain path within the folder"))
    }
}

/// In the order of their dependencies, and with a last audit if any work would go unaudited.
pub fn complete(mut lanes: Vec<Lane>) -> Result<Vec<Lane>, String> {
    let work = || lanes.iter().filter(|lane| lane.layer != Layer::Audit);
    if !(1..=MAX_LANES).contains(&work().count()) || lanes.len() > MAX_LANES + 1 {
        return Err(format!("The plan cannot be used: it needs from 1 to {MAX_LANES} lanes that do work."));
    }
    if let Some(fault) = lanes.iter().find_map(|lane| fault(&lanes, lane)) {
        return Err(format!("The plan cannot be used: {fault}."));
    }
    let audits = lanes.iter().filter(|lane| lane.layer == Layer::Audit);
    let audited: Vec<_> = audits.flat_map(|audit| upstream(&lanes, audit)).map(|lane| &lane.id).collect();
    if work().any(|lane| !audited.contains(&&lane.id)) {
        let names = std::iter::once("audit".to_owned()).chain((2..).map(|number| format!("audit-{number}")));
        let id = names.into_iter().find(|id| lanes.iter().all(|lane| lane.id != *id)).unwrap_or_default();
        let is_last = |lane: &&Lane| lanes.iter().all(|other| !other.deps.contains(&lane.id));
        let deps = lanes.iter().filter(is_last).map(|lane| lane.id.clone()).collect();
        lanes.push(Lane {
            id,
            cmd: "Audit the whole of the work.".into(),
            deps,
            layer: Layer::Audit,
            ..Lane::default()
        });
    }
    let all = lanes.clone();
    lanes.sort_by_cached_key(|lane| upstream(&all, lane).len());
    Ok(lanes)
}

fn outline(lanes: &[Lane]) -> String {
    let item = |lane: &Lane| {
        let after =
            if lane.deps.is_empty() { String::new() } else { format!(" ← {}", lane.deps.join(", ")) };
        let check = if lane.check.is_empty() {
            String::new()
        } else {
            format!("\n\n      {}", lane.check.replace('\n', "\n      "))
        };
        format!("- **{}**{after}: {}{check}", lane.id, lane.cmd.replace('\n', "\n  "))
    };
    lanes.iter().map(item).collect::<Vec<_>>().join("\n")
}

/// The planner's checks that the agent could not have run unasked.
async fn objections(run: &Run, lanes: &[Lane]) -> Result<Vec<GateFinding>> {
    let mut findings = Vec::new();
    for check in lanes.iter().map(|lane| &lane.check).filter(|check| !check.trim().is_empty()) {
        findings.extend(run.objection(check).await?);
    }
    Ok(findings)
}

pub async fn make(step: &Step) -> Result<Vec<Lane>> {
    let params = step.run.params();
    let skills = coppice_plugins::skill_names(&step.run.agent, step.run.cwd()).await;
    let settle = |lanes: Vec<Lane>| within_means(&step.run, &skills, complete(lanes)?);
    if !params["lanes"].is_null() {
        // A list would be read as a lane's fields in order, and `commands_in` would miss its check.
        if params["lanes"].as_array().into_iter().flatten().any(Value::is_array) {
            return Err(Error::invalid("Each lane must be a JSON object."));
        }
        return settle(arguments(params["lanes"].clone())?).map_err(Error::invalid);
    }
    let read = |reply: &Value| settle(Vec::deserialize(&reply["lanes"]).map_err(|cause| cause.to_string())?);
    let validate = |reply: &Value| read(reply).map(drop);
    let lanes = WavePlan.spec().parameters["properties"]["tasks"].take();
    let schema = json!({ "type": "object", "required": ["lanes"], "properties": { "lanes": lanes } });
    let (mut prompt, mut round) =
        (format!("Plan the lanes for this goal:\n{}", crate::preset::plain(&params["goal"])), 0);
    loop {
        round += 1;
        let ask = Ask::role("planner", prompt).schema(schema.clone()).validate(&validate);
        let lanes = read(&step.ask(Name::new(format!("plan-{round}"), "Plan"), ask).await?)
            .map_err(Error::invalid)?;
        let findings = objections(&step.run, &lanes).await?;
        let is_asked = step.status_of(&format!("review-{round}")).is_some();
        if params["review_plan"] != true && findings.is_empty() && !is_asked {
            return Ok(lanes);
        }
        let name = Name::new(format!("review-{round}"), "Your review").after(vec![format!("plan-{round}")]);
        let question = Question { findings, ..Question::new("Is this the right plan?", outline(&lanes)) };
        let answer = step.ask_person(name, question).await?;
        if answer.choice == "approve" {
            return Ok(lanes);
        }
        prompt = format!("The user sent the plan back. Plan the lanes again.\n{}", answer.note);
    }
}

pub(crate) struct WavePlan;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Arguments {
    /// What the whole job is for. Every lane is told.
    #[serde(alias = "batchId")]
    goal: String,
    tasks: Vec<Lane>,
    /// A command that must pass on the merged files before any lane is accepted, such as the tests.
    check: Option<String>,
    /// Default 5.
    concurrency: Option<u32>,
}

#[async_trait]
impl Tool for WavePlan {
    type Arguments = Arguments;
    const NAME: &str = "wave_plan";
    const DESCRIPTION: &str = "Starts a swarm: lanes of work that other agents do side by side in git worktrees. \
        Each is merged only when its checks pass, an independent audit is added, and the result is applied to the workspace.";

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(&["swarm", "蜂群"]) || super::grading::wants_swarm(conversation)
    }

    fn intent(&self, arguments: &Arguments, places: &Places) -> Result<Intent> {
        complete(arguments.tasks.clone()).map_err(Error::invalid)?;
        let checks = arguments.tasks.iter().map(|lane| lane.check.as_str()).chain(arguments.check.as_deref());
        Ok(Intent::new(&arguments.goal, access_for(checks.collect(), places)))
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let Arguments { goal, tasks, check, concurrency } = arguments;
        let params = json!({ "goal": goal, "lanes": tasks, "check": check, "concurrency": concurrency });
        Ok(started(&*Run::start_for(call, "swarm", params).await?))
    }
}
