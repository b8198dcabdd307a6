//! Reading `preset.toml`, and finding its mistakes while their lines are still known.

use std::{collections::BTreeMap, path::Path};

use coppice_protocol::{Error, ErrorCode, ParamKind, Result};
use serde::Deserialize;
use toml::{
    Spanned,
    de::{DeTable, DeValue, Deserializer},
};

use super::{
    MAIN_FILE, Preset, params,
    scope::{paths_in, placeholders},
};
use crate::parts::PARTS;

type Node<'a> = Spanned<DeValue<'a>>;

const COMMON: [&str; 7] = ["id", "kind", "title", "after", "when", "optional", "always"];
/// Each kind of step, with the fields that it needs (one of those joined by `|`) and those that it may have.
const KINDS: [(&str, &[&str], &[&str]); 10] = [
    ("agent", &["role", "prompt|template"], &["member", "reply"]),
    ("side_call", &["role", "prompt|template"], &["reply"]),
    ("tool", &["action"], &["with"]),
    ("map", &["over", "steps"], &["concurrency"]),
    ("loop", &["rounds", "steps"], &["until"]),
    ("ballot", &["roles", "prompt|template"], &["rounds", "rule", "with"]),
    ("meeting", &["roles", "prompt|template"], &[]),
    (
        "gate",
        &["files|command|check|that|human"],
        &["headings", "schema", "with", "choices", "rework", "rounds", "advisory"],
    ),
    ("queue", &["steps"], &["concurrency", "ranking", "planner", "horizon", "until"]),
    ("residents", &["roles", "prompt|template"], &["concurrency", "until"]),
];
/// The same for the `with` of the built-in actions.
const ARGUMENTS: [(&str, &[&str], &[&str]); 7] = [
    ("command", &["command"], &["repeatable", "timeout_seconds"]),
    ("read", &["path"], &[]),
    ("write", &["path", "text"], &[]),
    ("artifact", &["path"], &["title"]),
    ("mail", &["to", "text"], &[]),
    ("record", &["kind", "id", "value"], &[]),
    ("tasks", &["add"], &[]),
];
/// Of parameters, and of steps in one list: each is compared with all before it.
const MAX_LISTED: usize = 200;
const CLOCKS: [&str; 3] = ["every_seconds", "every_artifacts", "stall_seconds"];
const EVERYWHERE: [&str; 5] = ["params", "run", "records", "tasks", "members"];
/// Their keys are the author's own, and keep their letter case.
const DATA: [&str; 6] = ["with", "reply", "schema", "default", "over", "rename"];
/// Their values are names that the engine looks up.
const WORDS: [&str; 9] = ["kind", "type", "role", "roles", "planner", "action", "check", "rule", "ranking"];

struct Fault {
    file: String,
    offset: usize,
    text: String,
}

type Checked<T = ()> = std::result::Result<T, Fault>;

fn fault<T>(offset: usize, text: impl Into<String>) -> Checked<T> {
    Err(Fault { file: MAIN_FILE.into(), offset, text: text.into() })
}

fn from_toml(cause: toml::de::Error) -> Fault {
    let text = cause.message().trim().trim_end_matches('.').into();
    Fault { file: MAIN_FILE.into(), offset: cause.span().map_or(0, |span| span.start), text }
}

fn fold_case(value: &mut DeValue<'_>, is_word: bool) -> Checked {
    match value {
        DeValue::String(word) if is_word => *word = word.trim().to_lowercase().into(),
        DeValue::Array(items) => items.iter_mut().try_for_each(|item| fold_case(item.get_mut(), is_word))?,
        DeValue::Table(table) => fold_keys(table)?,
        _ => {}
    }
    Ok(())
}

fn fold_keys(table: &mut DeTable<'_>) -> Checked {
    for (key, mut value) in std::mem::take(table) {
        let name = key.get_ref().to_lowercase();
        if !DATA.contains(&name.as_str()) {
            fold_case(value.get_mut(), WORDS.contains(&name.as_str()))?;
        }
        if table.insert(Spanned::new(key.span(), name.into()), value).is_some() {
            return fault(key.span().start, "this key is there twice, in different letter case");
        }
    }
    Ok(())
}

fn fields<'a, 'i>(node: &'a Node<'i>) -> impl Iterator<Item = (&'a str, &'a Node<'i>)> {
    node.get_ref().as_table().into_iter().flatten().map(|(key, value)| (key.get_ref().as_ref(), value))
}

fn field<'a, 'i>(node: &'a Node<'i>, name: &str) -> Option<&'a Node<'i>> {
    fields(node).find(|(key, _)| *key == name).map(|(_, value)| value)
}

/// Those of an array, or else the value itself.
fn items<'a, 'i>(node: Option<&'a Node<'i>>) -> Vec<&'a Node<'i>> {
    let of = |node: &'a Node<'i>| {
        node.get_ref().as_array().map_or_else(|| vec![node], |items| items.iter().collect())
    };
    node.map(of).unwrap_or_default()
}

fn word<'a>(node: Option<&'a Node<'_>>) -> &'a str {
    node.and_then(|node| node.get_ref().as_str()).unwrap_or_default()
}

fn one_of(offset: usize, what: &str, name: &str, known: &[&str]) -> Checked {
    match known {
        _ if known.contains(&name) => Ok(()),
        [] => fault(offset, format!("there is no {what} \"{name}\" here")),
        _ => fault(offset, format!("there is no {what} \"{name}\" here, only {}", known.join(", "))),
    }
}

/// A `with` that is a placeholder is known only in the run.
fn arguments(step: &Node) -> Checked {
    let (action, with) = (word(field(step, "action")), field(step, "with"));
    let known = ARGUMENTS.into_iter().find(|known| known.0 == action);
    let Some((_, needed, optional)) = known.filter(|_| word(with).is_empty()) else { return Ok(()) };
    for (name, value) in with.into_iter().flat_map(fields) {
        one_of(value.span().start, "argument", name, &[needed, optional].concat())?;
    }
    match needed.iter().find(|name| with.and_then(|with| field(with, name)).is_none()) {
        Some(name) => fault(with.unwrap_or(step).span().start, format!("this step needs with.{name}")),
        None => Ok(()),
    }
}

/// With no steps to send the work back to, a run would go on after a rejection.
fn choices(step: &Node) -> Checked {
    let is_rejection = |choice: &&Node| word(Some(*choice)).eq_ignore_ascii_case("reject");
    match items(field(step, "choices")).into_iter().find(is_rejection) {
        Some(choice) if items(field(step, "rework")).is_empty() => {
            fault(choice.span().start, "\"reject\" needs rework steps, and \"stop\" ends the run")
        }
        _ => Ok(()),
    }
}

/// What a placeholder may name.
#[derive(Clone, Default)]
struct Known<'a> {
    names: Vec<&'a str>,
    steps: Vec<&'a str>,
}

impl<'a> Known<'a> {
    fn with(&self, names: &[&'a str]) -> Self {
        Self { names: [&self.names, names].concat(), steps: self.steps.clone() }
    }
}

struct Checker<'a> {
    preset: &'a Preset,
    files: &'a BTreeMap<String, String>,
}

impl<'a> Checker<'a> {
    fn path(&self, offset: usize, path: &str, known: &Known) -> Checked {
        let mut parts = path.split('.');
        let (head, next) = (parts.next().unwrap_or_default(), parts.next());
        one_of(offset, "name", head, &[&EVERYWHERE[..], &["steps"], &known.names].concat())?;
        match (head, next) {
            ("params", Some(name)) => one_of(
                offset,
                "parameter",
                name,
                &self.preset.params.iter().map(|it| it.name.as_str()).collect::<Vec<_>>(),
            ),
            ("steps", id) => one_of(offset, "finished step", id.unwrap_or_default(), &known.steps),
            ("run", name) => one_of(offset, "name", name.unwrap_or_default(), &["id", "folder"]),
            _ => Ok(()),
        }
    }

    /// The placeholders in `source`, which starts at `offset`.
    fn text(&self, offset: usize, source: &str, known: &Known) -> Checked {
        placeholders(source).try_for_each(|(place, path)| self.path(offset + place.start, path, known))
    }

    fn strings(&self, node: &Node, known: &Known) -> Checked {
        match node.get_ref() {
            DeValue::String(_) => self.text(node.span().start, &self.files[MAIN_FILE][node.span()], known),
            DeValue::Array(items) => items.iter().try_for_each(|item| self.strings(item, known)),
            _ => fields(node).try_for_each(|(_, value)| self.strings(value, known)),
        }
    }

    /// Another file of the preset, which is named at `offset`.
    fn file(&self, offset: usize, path: &str, known: &Known) -> Checked {
        let Some(source) = self.files.get(path) else {
            return fault(offset, format!("the file {path} is missing"));
        };
        self.text(0, source, known).map_err(|found| Fault { file: path.into(), ..found })
    }

    fn number(&self, node: &Node, known: &Known) -> Checked {
        let is_count = node.get_ref().as_integer().is_some_and(|number| !number.as_str().starts_with('-'));
        match is_count || placeholders(word(Some(node))).count() == 1 {
            true => self.strings(node, known),
            false => fault(node.span().start, "this must be a whole number, or a placeholder for one"),
        }
    }

    fn condition(&self, node: &Node, known: &Known) -> Checked {
        match paths_in(word(Some(node))) {
            Ok(paths) => paths.into_iter().try_for_each(|path| self.path(node.span().start, path, known)),
            Err(part) => fault(node.span().start, format!("\"{part}\" is no name, number or quoted text")),
        }
    }

    /// Answers with their ids.
    fn steps(&self, list: Option<&'a Node<'_>>, outer: &Known<'a>) -> Checked<Vec<&'a str>> {
        // Each step so far, with itself and all that have ended when it begins.
        let mut earlier: Vec<(&str, Vec<&str>)> = Vec::new();
        for step in items(list) {
            let (at, id) = (step.span().start, word(field(step, "id")));
            let ids: Vec<_> = earlier.iter().map(|(id, _)| *id).collect();
            if id.is_empty()
                || !id.chars().all(|character| character.is_alphanumeric() || "-_".contains(character))
            {
                return fault(at, "a step needs an id of letters, digits, hyphens and underscores");
            }
            if ids.len() == MAX_LISTED {
                return fault(at, "a list has at most 200 steps");
            }
            if ids.contains(&id) {
                return fault(at, format!("there are two steps \"{id}\""));
            }
            let mut after = Vec::from_iter(ids.last().copied().filter(|_| field(step, "after").is_none()));
            for other in items(field(step, "after")) {
                one_of(other.span().start, "earlier step", word(Some(other)), &ids)?;
                after.push(word(Some(other)));
            }
            let awaited = earlier.iter().filter(|(id, _)| after.contains(id));
            let mut ended: Vec<_> = awaited.flat_map(|(_, ended)| ended.clone()).collect();
            ended.sort_unstable();
            ended.dedup();
            self.step(step, &Known { steps: [&outer.steps[..], &ended].concat(), ..outer.clone() })?;
            ended.push(id);
            earlier.push((id, ended));
        }
        Ok(earlier.into_iter().map(|(id, _)| id).collect())
    }

    fn step(&self, step: &'a Node<'_>, known: &Known<'a>) -> Checked {
        let (at, kind) = (step.span().start, field(step, "kind"));
        one_of(
            kind.map_or(at, |kind| kind.span().start),
            "kind of step",
            word(kind),
            &KINDS.map(|kind| kind.0),
        )?;
        let Some((kind, needed, optional)) = KINDS.into_iter().find(|known| known.0 == word(kind)) else {
            return Ok(());
        };
        let allowed: Vec<_> = needed
            .iter()
            .flat_map(|names| names.split('|'))
            .chain(optional.iter().copied())
            .chain(COMMON)
            .collect();
        fields(step).try_for_each(|(name, value)| one_of(value.span().start, "field", name, &allowed))?;
        if let Some(names) =
            needed.iter().find(|names| names.split('|').all(|name| field(step, name).is_none()))
        {
            return fault(at, format!("this step needs {}", names.replace('|', " or ")));
        }
        arguments(step)?;
        choices(step)?;
        let mut inside = known.with(match kind {
            "map" => &["item", "index"],
            "loop" => &["round", "last"],
            "gate" => &["round", "findings", "note"],
            "queue" => &["item"],
            _ => &[],
        });
        let body = self.steps(field(step, "steps").or(field(step, "rework")), &inside)?;
        inside.steps.extend(body);
        let roles: Vec<_> = self.preset.roles.keys().map(String::as_str).collect();
        for (name, value) in fields(step) {
            let (at, text) = (value.span().start, word(Some(value)));
            let mut names = items(Some(value)).into_iter().map(|item| word(Some(item)));
            match name {
                "steps" | "rework" | "reply" | "schema" => {}
                "role" | "roles" | "planner" => {
                    names.try_for_each(|role| one_of(at, "role", role, &roles))?
                }
                "action" | "check" => {
                    one_of(at, "action", text, &PARTS.actions.iter().map(|it| it.name()).collect::<Vec<_>>())?
                }
                "rule" => one_of(at, name, text, &PARTS.rules.iter().map(|it| it.0).collect::<Vec<_>>())?,
                "ranking" => {
                    one_of(at, name, text, &PARTS.rankings.iter().map(|it| it.0).collect::<Vec<_>>())?
                }
                "template" => self.file(at, text, known)?,
                "concurrency" | "rounds" | "horizon" => self.number(value, known)?,
                "until" if kind == "loop" => self.condition(value, &inside)?,
                "when" | "until" | "that" => self.condition(value, known)?,
                "headings" if field(step, "files").is_none() => return fault(at, "this step needs files"),
                _ => self.strings(value, known)?,
            }
        }
        Ok(())
    }

    fn params(&self, top: &Node) -> Checked {
        for ((param, node), place) in self.preset.params.iter().zip(items(field(top, "params"))).zip(0..) {
            let (at, name) = (node.span().start, &param.name);
            if name.is_empty()
                || !name.chars().all(|character| character.is_alphanumeric() || "-_".contains(character))
            {
                return fault(at, "a parameter needs a name of letters, digits, hyphens and underscores");
            }
            if place == MAX_LISTED {
                return fault(at, "a preset has at most 200 parameters");
            }
            if self.preset.params[..place].iter().any(|other| other.name.eq_ignore_ascii_case(name)) {
                return fault(at, format!("there are two parameters \"{name}\""));
            }
            if param.kind == ParamKind::Choice && param.choices.is_empty() {
                return fault(at, "this parameter needs choices");
            }
            if let Some(default) = field(node, "default").filter(|_| param.default != "")
                && let Err(error) = params::read(param, &param.default)
            {
                return fault(default.span().start, error.message.trim_end_matches('.'));
            }
        }
        Ok(())
    }

    fn all(&self, top: &'a Node<'_>) -> Checked {
        let outside = Known::default();
        self.params(top)?;
        ["title", "folder"]
            .into_iter()
            .filter_map(|name| field(top, name))
            .try_for_each(|it| self.strings(it, &outside))?;
        for (name, role) in field(top, "roles").into_iter().flat_map(fields) {
            let known = outside.with(&["member"]);
            self.file(role.span().start, &format!("roles/{name}.md"), &known)?;
            for (name, value) in fields(role).filter(|(name, _)| *name != "reply") {
                if matches!(name, "count" | "patience_seconds") {
                    self.number(value, &outside)?
                } else {
                    self.strings(value, &known)?
                }
            }
        }
        if self.steps(field(top, "steps"), &outside)?.is_empty() {
            return fault(0, "a preset needs at least one step");
        }
        for trigger in items(field(top, "triggers")) {
            let (at, clocks) =
                (trigger.span().start, Vec::from_iter(CLOCKS.iter().filter_map(|name| field(trigger, name))));
            let &[clock] = &clocks[..] else {
                return fault(at, format!("a trigger needs exactly one of {}", CLOCKS.join(", ")));
            };
            self.number(clock, &outside)?;
            self.steps(field(trigger, "steps"), &outside.with(&["round"]))?;
        }
        Ok(())
    }
}

fn read_checked(files: &BTreeMap<String, String>) -> Checked<Preset> {
    let Some(source) = files.get(MAIN_FILE) else {
        return fault(0, format!("the file {MAIN_FILE} is missing"));
    };
    let mut table = DeTable::parse(source).map_err(from_toml)?;
    fold_keys(table.get_mut())?;
    let top = Spanned::new(table.span(), DeValue::Table(table.get_ref().clone()));
    let preset = Preset::deserialize(Deserializer::from(table)).map_err(from_toml)?;
    Checker { preset: &preset, files }.all(&top)?;
    Ok(preset)
}

pub(super) fn read(folder: &Path, files: &BTreeMap<String, String>) -> Result<Preset> {
    read_checked(files).map_err(|Fault { file, offset, text }| {
        let before = files.get(&file).into_iter().flat_map(|source| source.bytes().take(offset));
        let line = 1 + before.filter(|byte| *byte == b'\n').count();
        Error::new(ErrorCode::Config, format!("{}, line {line}: {text}.", folder.join(file).display()))
    })
}
