//! A preset: a folder with `preset.toml`, `roles/*.md` and templates. `docs/workflow-presets.md` has the format.

mod check;
pub(crate) mod library;
pub(crate) mod params;
pub(crate) mod schema;
mod scope;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use coppice_protocol::{ParamKind, Result, RunBudget, RunStepKind, WorkflowParam};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub(crate) use self::scope::{Outcome, Scope, placeholders, plain};

pub(crate) const MAIN_FILE: &str = "preset.toml";
const DEFAULT_BUDGET: RunBudget = RunBudget { tokens: 2_000_000, minutes: 240, steps: 2000 };

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Preset {
    pub name: String,
    pub description: String,
    title: String,
    /// The title may hold LaTeX, which is spelled out.
    formulas: bool,
    folder: String,
    /// The agent needs the person's approval to start it.
    pub ask_first: bool,
    /// The window resumes its interrupted runs when it opens.
    pub reattach: bool,
    budget: RunBudget,
    pub mail: MailLimits,
    pub lease_seconds: u64,
    pub params: Vec<WorkflowParam>,
    pub roles: BTreeMap<String, Role>,
    pub steps: Vec<StepSpec>,
    pub triggers: Vec<Trigger>,
    pub aliases: BTreeMap<String, Alias>,
    /// By path, with `/`.
    #[serde(skip)]
    pub files: BTreeMap<String, String>,
}

impl Default for Preset {
    fn default() -> Self {
        Self {
            name: String::new(),
            description: String::new(),
            title: String::new(),
            formulas: false,
            folder: "runs/{{run.id}}".into(),
            ask_first: false,
            reattach: false,
            budget: RunBudget::default(),
            mail: MailLimits::default(),
            lease_seconds: 1800,
            params: Vec::new(),
            roles: BTreeMap::new(),
            steps: Vec::new(),
            triggers: Vec::new(),
            aliases: BTreeMap::new(),
            files: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MailLimits {
    pub hops: usize,
    pub round_trips: usize,
}

impl Default for MailLimits {
    fn default() -> Self {
        Self { hops: 4, round_trips: 2 }
    }
}

/// Here and in a step, a [`Value`] is a field that may be a placeholder.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Role {
    pub count: Value,
    pub model: Value,
    pub tools: Value,
    pub writes: Value,
    pub reply: Option<Value>,
    pub patience_seconds: Value,
}

impl Default for Role {
    fn default() -> Self {
        let (none, tools) = (|| Value::Null, json!(["read", "glob", "grep"]));
        Self { count: none(), model: none(), tools, writes: none(), reply: None, patience_seconds: none() }
    }
}

/// [`check`] sees to it that a step has only the fields of its kind.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct StepSpec {
    pub id: String,
    pub kind: RunStepKind,
    pub title: String,
    pub after: Option<Vec<String>>,
    pub when: String,
    pub optional: bool,
    pub always: bool,
    pub role: String,
    pub roles: Vec<String>,
    pub member: String,
    pub prompt: String,
    pub template: String,
    pub reply: Option<Value>,
    pub action: String,
    pub with: Value,
    pub over: Value,
    pub concurrency: Value,
    pub rounds: Value,
    pub until: String,
    pub steps: Vec<StepSpec>,
    pub rule: String,
    pub ranking: String,
    pub planner: String,
    pub horizon: Value,
    pub files: Value,
    pub headings: Value,
    pub schema: Option<Value>,
    pub command: String,
    pub check: String,
    pub that: String,
    pub human: String,
    pub choices: Vec<String>,
    pub rework: Vec<StepSpec>,
    pub advisory: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Trigger {
    pub id: String,
    pub every_seconds: Value,
    pub every_artifacts: Value,
    pub stall_seconds: Value,
    pub steps: Vec<StepSpec>,
}

/// Another name for a tool.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Alias {
    pub tool: String,
    /// From the alias's arguments to the tool's.
    pub rename: BTreeMap<String, String>,
    /// Arguments that it always has.
    pub with: Map<String, Value>,
}

fn or_else(own: RunBudget, other: RunBudget) -> RunBudget {
    let pick = |own: u64, other: u64| if own == 0 { other } else { own };
    RunBudget {
        tokens: pick(own.tokens, other.tokens),
        minutes: pick(own.minutes, other.minutes),
        steps: pick(own.steps, other.steps),
    }
}

/// The values that `scope` gives to placeholders which stand for a whole command.
fn whole_commands(steps: &[StepSpec], scope: &Scope<'_>, found: &mut Vec<String>) {
    for step in steps {
        let argument = match step.with["command"].as_str() {
            Some(template) => scope.whole(template.trim()),
            None => scope.value(&step.with).get("command").cloned(),
        };
        found.extend(argument.iter().chain(&scope.whole(step.command.trim())).map(plain));
        whole_commands(&step.steps, scope, found);
        whole_commands(&step.rework, scope, found);
        for item in scope.value(&step.over).as_array().into_iter().flatten() {
            whole_commands(&step.steps, &scope.inner(&[]).with("item", item.clone()), found);
        }
    }
}

impl Preset {
    /// The parameters that are commands: by their type, or since a step runs them as they are.
    pub fn commands_among(&self, params: &Value) -> Vec<String> {
        let typed = self.params.iter().filter(|param| param.kind == ParamKind::Command);
        let mut found: Vec<_> = typed.map(|param| plain(&params[&param.name])).collect();
        let scope = Scope::default().with("params", params.clone());
        for steps in self.triggers.iter().map(|trigger| &trigger.steps).chain([&self.steps]) {
            whole_commands(steps, &scope, &mut found);
        }
        let mut seen = BTreeSet::new();
        found.retain(|command| seen.insert(command.clone()));
        found
    }

    /// An error names the file, within `folder`, and the line.
    pub fn parse(folder: &Path, files: BTreeMap<String, String>) -> Result<Self> {
        let preset = check::read(folder, &files)?;
        Ok(Self { files, ..preset })
    }

    fn render(text: &str, run: &str, params: &Value) -> String {
        Scope::default().with("run", json!({ "id": run })).with("params", params.clone()).text(text)
    }

    pub fn title(&self, run: &str, params: &Value) -> String {
        let title = Self::render(&self.title, run, params);
        let title = if self.formulas { coppice_render::spell_formulas(&title) } else { title };
        if title.trim().is_empty() { self.name.clone() } else { title }
    }

    pub fn folder(&self, run: &str, params: &Value) -> String {
        Self::render(&self.folder, run, params)
    }

    /// Every run has a budget: what `given` leaves at zero is the preset's, or else the default.
    pub fn budget_with(&self, given: RunBudget) -> RunBudget {
        or_else(given, or_else(self.budget, DEFAULT_BUDGET))
    }
}
