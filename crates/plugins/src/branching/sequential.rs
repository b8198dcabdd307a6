//! `sequentialthinking`: numbered thoughts with revisions and branches. A chain is folded from the
//! conversation, so it belongs to one session and follows its rewinds and forks.

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{About, AnyTool, Call, Fold, Intent, Output, Places, Plugin, Tool};
use coppice_protocol::{ChainThought, Event, EventBody, Result, RowKey, SEQUENTIAL_TOOL, ToolStatus};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

const MAX_BRANCH_CHARS: usize = 200;

pub struct Sequential;

impl Plugin for Sequential {
    fn about(&self) -> About {
        About {
            id: "sequential",
            name: "Sequential thinking",
            summary: "Numbered thoughts that the agent can revise and branch. Local, and needs no key.",
        }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(Think)]
    }
}

/// What the model is offered. [`Arguments`] reads it more leniently.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "only its schema is used")]
struct Advertised {
    thought: String,
    /// From 1.
    thought_number: u32,
    /// An estimate, which may change.
    total_thoughts: u32,
    /// False closes the chain.
    next_thought_needed: bool,
    is_revision: Option<bool>,
    revises_thought: Option<u32>,
    /// With branchId, starts or continues a branch.
    branch_from_thought: Option<u32>,
    branch_id: Option<String>,
    needs_more_thoughts: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(transparent)]
struct Arguments(#[schemars(with = "Advertised")] Value);

/// What an argument must be, and how to read it.
type Kind<T> = (&'static str, fn(&Value) -> Option<T>);

const TEXT: Kind<String> = ("a string", |value| value.as_str().map(str::to_owned));
const FLAG: Kind<bool> =
    ("true or false", |value| value.as_bool().or_else(|| value.as_str()?.trim().to_lowercase().parse().ok()));
const NUMBER: Kind<u32> = ("a whole number from 1", |value| {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 1.0 && f64::from(number as u32) == number).then_some(number as u32)
});

impl Arguments {
    /// By its camelCase name, or the same in snake_case.
    fn optional<T: PartialEq>(&self, name: &str, (expected, read): Kind<T>) -> Result<Option<T>, String> {
        let snake =
            name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
        let snake: String = snake.collect();
        let spelt = |name: &str| {
            let value = self.0.get(name).filter(|value| !value.is_null());
            value.map(|value| read(value).ok_or_else(|| format!("{name} must be {expected}."))).transpose()
        };
        match (spelt(name)?, spelt(&snake)?) {
            (Some(one), Some(other)) if one != other => {
                Err(format!("{name} and {snake} differ. Give only {name}."))
            }
            (one, other) => Ok(one.or(other)),
        }
    }

    fn required<T: PartialEq>(&self, name: &str, kind: Kind<T>) -> Result<T, String> {
        self.optional(name, kind)?.ok_or_else(|| format!("{name} is missing. It must be {}.", kind.0))
    }
}

/// The session's latest chain.
#[derive(Default, Clone)]
struct Chain {
    id: Option<RowKey>,
    length: usize,
    numbers: BTreeSet<u32>,
    branches: Vec<String>,
    closed: bool,
}

impl Fold for Chain {
    fn apply(&mut self, event: &Event) {
        if let EventBody::ToolResult(result) = &event.body
            && result.card.tool == SEQUENTIAL_TOOL
            && let Ok(thought) = ChainThought::deserialize(&result.card.data)
        {
            self.add(&thought);
        }
    }
}

impl Chain {
    fn add(&mut self, thought: &ChainThought) {
        if self.id.as_ref() != Some(&thought.chain) {
            *self = Self { id: Some(thought.chain.clone()), ..Self::default() };
        }
        self.length += 1;
        self.closed = thought.last;
        self.numbers.insert(thought.number);
        if let Some((branch, _)) = thought.branch.as_ref().filter(|(id, _)| !self.branches.contains(id)) {
            self.branches.push(branch.clone());
        }
    }

    fn cited(&self, arguments: &Arguments, name: &str) -> Result<Option<u32>, String> {
        let cited = arguments.optional(name, NUMBER)?;
        let Some(missing) = cited.filter(|number| !self.numbers.contains(number)) else { return Ok(cited) };
        let valid = match (self.numbers.first(), self.numbers.last()) {
            (Some(first), Some(last)) if (last - first) as usize + 1 == self.numbers.len() => {
                format!("thoughts {first} to {last}")
            }
            (Some(_), _) => format!("thoughts {:?}", Vec::from_iter(&self.numbers)),
            _ => "no thoughts yet".into(),
        };
        Err(format!("{name} is {missing}, but this chain has {valid}."))
    }

    /// The thought that the call at `row` adds.
    fn next(&mut self, arguments: &Arguments, row: &RowKey) -> Result<ChainThought, String> {
        let (text, number) =
            (arguments.required("thought", TEXT)?, arguments.required("thoughtNumber", NUMBER)?);
        if text.trim().is_empty() {
            return Err("thought is blank.".into());
        }
        if self.closed && number == 1 {
            *self = Self::default();
        }
        let branch = arguments.optional("branchId", TEXT)?.filter(|id| !id.is_empty());
        if branch.as_ref().is_some_and(|id| id.chars().count() > MAX_BRANCH_CHARS) {
            return Err(format!("branchId is longer than {MAX_BRANCH_CHARS} characters."));
        }
        arguments.optional("needsMoreThoughts", FLAG)?;
        let revises = self.cited(arguments, "revisesThought")?;
        Ok(ChainThought {
            chain: self.id.as_ref().unwrap_or(row).clone(),
            position: self.length,
            text,
            number,
            total: arguments.required("totalThoughts", NUMBER)?.max(number),
            last: !arguments.required("nextThoughtNeeded", FLAG)?,
            revision: arguments.optional("isRevision", FLAG)?.unwrap_or_default() || revises.is_some(),
            revises,
            branch: branch.zip(self.cited(arguments, "branchFromThought")?),
        })
    }
}

struct Think;

#[async_trait]
impl Tool for Think {
    type Arguments = Arguments;
    const NAME: &str = SEQUENTIAL_TOOL;
    const DESCRIPTION: &str = "Work through a hard problem in numbered thoughts that the user can follow, one a \
        call. A thought may revise an earlier one, or branch from it to try an alternative.";

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        Intent::about(arguments.0["thought"].as_str().unwrap_or_default())
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let mut chain = call.conversation.fold(Chain::clone);
        let thought = match chain.next(&arguments, &call.step.row) {
            Ok(thought) => thought,
            Err(error) => {
                return Ok(Output::new(
                    ToolStatus::Failed,
                    json!({ "error": error, "status": "failed" }).to_string(),
                ));
            }
        };
        chain.add(&thought);
        let result = json!({
            "thoughtNumber": thought.number,
            "totalThoughts": thought.total,
            "nextThoughtNeeded": !thought.last,
            "branches": chain.branches,
            "thoughtHistoryLength": chain.length,
        });
        Ok(Output { data: json!(thought), ..Output::done(result.to_string()) })
    }
}
