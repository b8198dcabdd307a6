//! A run's journal as a file: for people a line for each entry, and for programs the entries whole.

use coppice_protocol::{Error, ExportRunLog, Result, RunLogType as Type, RunStepKind};
use coppice_store::excerpt;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Run, Verdict,
    journal::{Entry, Plan},
    run::decode,
    state::State,
};

/// Of one entry, in the form for people.
const SHOWN_BYTES: usize = 2000;

/// Text as it is, and anything else as JSON on one line.
fn terse(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

#[derive(Serialize)]
struct Line {
    #[serde(rename = "type")]
    kind: Type,
    steps: Vec<String>,
    members: Vec<String>,
    text: String,
}

impl Line {
    fn new(kind: Type, text: String) -> Self {
        Self { kind, steps: Vec::new(), members: Vec::new(), text }
    }

    fn of_steps<'a>(state: &State, keys: impl IntoIterator<Item = &'a String>, what: &str) -> Self {
        let steps: Vec<_> = keys.into_iter().cloned().collect();
        let plans: Vec<&Plan> = steps.iter().filter_map(|key| Some(&state.steps.get(key)?.plan)).collect();
        let is_gate = matches!(plans[..], [Plan { kind: RunStepKind::Gate | RunStepKind::Human, .. }]);
        Self {
            kind: if is_gate { Type::Gate } else { Type::Step },
            members: plans.iter().filter_map(|plan| plan.member.clone()).collect(),
            text: format!("{} {what}", steps.join(", ")),
            steps,
        }
    }

    fn about(self, members: impl IntoIterator<Item = String>) -> Self {
        Self { members: members.into_iter().collect(), ..self }
    }

    fn of(entry: &Entry, state: &State) -> Self {
        let step = |key: &String, what: String| Self::of_steps(state, [key], &what);
        let member =
            |id: &String, what: String| Self::new(Type::Member, format!("{id} {what}")).about([id.clone()]);
        match entry {
            Entry::Status(status, reason) => {
                let reason = reason.as_ref().map(Error::to_string).unwrap_or_default();
                Self::new(Type::Run, format!("{}\n{reason}", status.name()))
            }
            Entry::Completed(result) => Self::new(Type::Run, format!("complete\n{}", terse(result))),
            Entry::Params(params) => Self::new(Type::Run, format!("parameters changed\n{params}")),
            Entry::Budget(budget) => Self::new(Type::Run, format!("budget raised\n{}", json!(budget))),
            Entry::Planned(plans) => Self::of_steps(state, plans.iter().map(|plan| &plan.key), "planned"),
            Entry::Began(plan) => step(&plan.key, "began".into()),
            Entry::Skipped(plan) => step(&plan.key, "skipped".into()),
            Entry::Ended { key, result: Err(error), .. } => step(key, format!("failed\n{error}")),
            Entry::Ended { key, result: Ok(result), receipt } => {
                let outcome =
                    receipt.outcome.map(|it| format!(": {}", terse(&json!(it)))).unwrap_or_default();
                let verdict = serde_json::from_value::<Verdict>(result.clone());
                step(
                    key,
                    format!("ended{outcome}\n{}", verdict.map_or_else(|_| terse(result), |it| it.listed())),
                )
            }
            Entry::Asked { plan, gate, .. } => {
                step(&plan.key, format!("asks you: {}\n{}", gate.title, gate.text))
            }
            Entry::Answered { key, answer, .. } => {
                step(key, format!("answered: {}\n{}", answer.choice, answer.note))
            }
            Entry::Forgot(keys) => Self::of_steps(state, keys, "to run again"),
            Entry::Stranded(keys) => Self::of_steps(state, keys, "interrupted"),
            Entry::Hired { who, .. } => member(&who.member, format!("hired as {}", who.role)),
            Entry::Fired(id) => member(id, "fired".into()),
            Entry::Task(task) => {
                let text = format!("{} {}: {}", task.id, terse(&json!(task.status)), task.subject);
                // A lane's task has the lane's id.
                let namesake = state.member(&task.id).map(|_| task.id.clone());
                Self::new(Type::Task, text).about(task.owner.clone().or(namesake))
            }
            Entry::Mail { mail, .. } => {
                let text = format!("{} from {} to {}\n{}", mail.id, mail.from, mail.to.join(", "), mail.text);
                Self::new(Type::Mail, text).about(mail.to.iter().chain([&mail.from]).cloned())
            }
            Entry::Acknowledged { member: id, upto } => {
                Self { kind: Type::Mail, ..member(id, format!("has had its mail up to {upto}")) }
            }
            Entry::Artifact(artifact) => Self::new(Type::Artifact, artifact.path.clone()),
            Entry::Record { kind, id, value } => Self::new(Type::Record, format!("{kind} {id}\n{value}")),
        }
    }

    /// Further lines are indented, so that none can pass for an entry.
    fn readable(&self, number: usize, time: jiff::Timestamp) -> String {
        let text = coppice_agent::both_ends(self.text.trim_end(), SHOWN_BYTES);
        let text =
            text.lines().map(|line| line.replace(char::is_control, " ")).collect::<Vec<_>>().join("\n      ");
        format!("{time:.0} #{number} {}: {text}\n", self.kind.name())
    }
}

/// A member, a step with all that is within it, or in a swarm both.
struct Lane<'a> {
    name: &'a str,
    step: Option<String>,
}

impl<'a> Lane<'a> {
    fn find(state: &State, name: &'a str) -> Result<Self> {
        let (ending, is_member) = (format!("/{name}"), state.member(name).is_some());
        let plans = state.steps.values().map(|step| &step.plan);
        let named = plans.filter(|plan| plan.key == name || plan.key.ends_with(&ending));
        let step = named
            .filter(|plan| !is_member || plan.kind == RunStepKind::Group)
            .min_by_key(|plan| plan.key.matches('/').count());
        if step.is_none() && !is_member {
            let name = excerpt(name, 80);
            return Err(Error::not_found(format!("The run has no lane, member or step \"{name}\"."))
                .with_hint("`coppice workflow status RUN --steps` lists their keys."));
        }
        Ok(Self { name, step: step.map(|plan| plan.key.clone()) })
    }

    fn holds(&self, line: &Line) -> bool {
        let is_within = |key: &String| {
            let rest = self.step.as_ref().and_then(|step| key.strip_prefix(step));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        line.members.iter().any(|member| member == self.name) || line.steps.iter().any(is_within)
    }
}

impl Run {
    pub async fn log(&self, ExportRunLog { lane, types, whole, .. }: &ExportRunLog) -> Result<String> {
        let (journal, config) = (self.agent.store.run_journal(&self.id, 0).await?, self.agent.config()?);
        // After the read, so that the state knows every step of those entries.
        self.refresh().await?;
        let (state, start) = (self.state(), &self.start);
        let lane = Some(lane.trim()).filter(|name| !name.is_empty());
        let lane = lane.map(|name| Lane::find(&state, name)).transpose()?;
        let mut log = String::new();
        for ((time, body), number) in journal.iter().zip(1..) {
            // A key is masked before a cut could leave half of it.
            let body = config.mask_keys(body.clone());
            let line = match number {
                1 => {
                    Line::new(Type::Run, format!("{} started: {}", start.summary.preset, start.summary.title))
                }
                _ => Line::of(&decode(&body)?, &state),
            };
            if lane.iter().any(|lane| !lane.holds(&line)) || !types.is_empty() && !types.contains(&line.kind)
            {
                continue;
            }
            let time = jiff::Timestamp::from_millisecond(*time).unwrap_or_default();
            if *whole {
                let mut object = json!(line);
                (object["number"], object["time"]) = (number.into(), time.to_string().into());
                object["entry"] = decode::<Value>(&body)?;
                log += &format!("{object}\n");
            } else {
                log += &line.readable(number, time);
            }
        }
        Ok(config.mask_keys(log))
    }
}
