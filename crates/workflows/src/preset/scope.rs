//! Placeholders and conditions. What a placeholder gives is never read for placeholders again.

use std::{cmp::Ordering, ops::Range};

use coppice_protocol::{Error, Result};
use serde_json::{Map, Value, json};
use tokio::sync::SetOnce;

use crate::Run;

const COMPARISONS: [&str; 6] = [" == ", " != ", " <= ", " >= ", " < ", " > "];

/// How a step came out, for the steps after it.
pub(crate) struct Outcome {
    pub value: Value,
    /// It failed, or did not run because another had.
    pub error: Option<Error>,
}

#[derive(Default)]
pub(crate) struct Scope<'a> {
    run: Option<&'a Run>,
    outer: Option<&'a Scope<'a>>,
    names: Vec<(&'static str, Value)>,
    steps: &'a [(String, SetOnce<Outcome>)],
}

fn is_path(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|character| character.is_alphanumeric() || "._-".contains(character))
}

/// Each `{{path}}`, with its place. Other text in double braces is left as it is.
pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let openings = text.match_indices('{').filter(|(at, _)| text[*at..].starts_with("{{"));
    openings.filter_map(|(at, _)| {
        let rest = &text[at + 2..];
        let inside = &rest[..rest.find(['{', '}'])?];
        (rest[inside.len()..].starts_with("}}") && is_path(inside.trim()))
            .then(|| (at..at + inside.len() + 4, inside.trim()))
    })
}

/// A value as a prompt shows it.
pub(crate) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            items.iter().map(|item| format!("- {}", plain(item))).collect::<Vec<_>>().join("\n")
        }
        other => format!("{other:#}"),
    }
}

/// The innermost quote or `$(` that is open at the end of a piece of shell.
fn open_quote(text: &str) -> Option<char> {
    let (mut open, mut characters) = (Vec::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        match (open.last().copied(), character) {
            (Some('\''), '\'') | (Some('"'), '"') | (Some('('), ')') => _ = open.pop(),
            (Some('\''), _) | (Some('"'), '\'') => {}
            (_, '\\') => _ = characters.next(),
            (_, '\'' | '"') => open.push(character),
            (_, '$') => open.extend(characters.next_if_eq(&'(')),
            _ => {}
        }
    }
    open.pop()
}

fn dig(mut value: &Value, path: &[&str]) -> Value {
    for part in path {
        value = match (value, *part) {
            (Value::Object(fields), name) if fields.contains_key(name) => &fields[name],
            (Value::Object(fields), "length") => return fields.len().into(),
            (Value::Array(items), "length") => return items.len().into(),
            (Value::Array(items), index) => {
                index.parse().ok().and_then(|at: usize| items.get(at)).unwrap_or(&Value::Null)
            }
            _ => return Value::Null,
        };
    }
    value.clone()
}

fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

/// `[not] OPERAND [COMPARISON OPERAND]`.
struct Term<'a> {
    negated: bool,
    left: &'a str,
    comparison: Option<(&'static str, &'a str)>,
}

/// Alternatives, each of terms that must all hold.
fn terms(condition: &str) -> impl Iterator<Item = impl Iterator<Item = Term<'_>>> {
    condition.split(" or ").map(|all| {
        all.split(" and ").map(|term| {
            let rest = term.trim().strip_prefix("not ");
            let (negated, term) = (rest.is_some(), rest.unwrap_or(term));
            match COMPARISONS.into_iter().find_map(|sign| Some((sign, term.split_once(sign)?))) {
                Some((sign, (left, right))) => {
                    Term { negated, left: left.trim(), comparison: Some((sign.trim(), right.trim())) }
                }
                None => Term { negated, left: term.trim(), comparison: None },
            }
        })
    })
}

fn literal(operand: &str) -> Option<Value> {
    let quoted = operand.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    quoted.map(Value::from).or_else(|| serde_json::from_str(operand).ok())
}

/// The paths that a condition reads, or the part of it that makes no sense.
pub(super) fn paths_in(condition: &str) -> Result<Vec<&str>, &str> {
    let operands = terms(condition)
        .flatten()
        .flat_map(|term| [Some(term.left), term.comparison.map(|it| it.1)])
        .flatten();
    operands
        .filter(|operand| literal(operand).is_none())
        .map(|path| if is_path(path) { Ok(path) } else { Err(path) })
        .collect()
}

impl<'a> Scope<'a> {
    /// Starts the names of the variables that carry values into a command.
    pub const VARIABLE: &'static str = "coppice_";

    pub fn of(run: &'a Run) -> Self {
        Self { run: Some(run), ..Self::default() }
    }

    /// One that also sees these steps.
    pub fn inner(&'a self, steps: &'a [(String, SetOnce<Outcome>)]) -> Self {
        Self { run: self.run, outer: Some(self), names: Vec::new(), steps }
    }

    #[must_use]
    pub fn with(mut self, name: &'static str, value: Value) -> Self {
        self.names.push((name, value));
        self
    }

    /// Null for what is not there.
    pub fn get(&self, path: &str) -> Value {
        self.find(&path.split('.').collect::<Vec<_>>())
    }

    fn find(&self, path: &[&str]) -> Value {
        let [head, rest @ ..] = path else { return Value::Null };
        if let Some((_, value)) = self.names.iter().find(|(name, _)| name == head) {
            return dig(value, rest);
        }
        if let ["steps", id, rest @ ..] = path
            && let Some((_, outcome)) = self.steps.iter().find(|(known, _)| known == id)
        {
            return outcome.get().map_or(Value::Null, |outcome| dig(&outcome.value, rest));
        }
        match (self.outer, self.run, *head, rest) {
            (Some(outer), ..) => outer.find(path),
            (_, Some(run), "params", _) => dig(&run.params(), rest),
            (_, Some(run), "run", _) => dig(&json!({ "id": run.id, "folder": run.folder() }), rest),
            (_, Some(run), "tasks", _) => dig(&json!(run.tasks()), rest),
            (_, Some(run), "members", _) => {
                dig(&run.members().into_iter().map(|who| who.member).collect(), rest)
            }
            (_, Some(run), "records", [kind, rest @ ..]) => {
                dig(&Value::Object(run.records(kind).into_iter().collect()), rest)
            }
            _ => Value::Null,
        }
    }

    fn fill(&self, template: &str, show: fn(&Value) -> String) -> String {
        let (mut text, mut from) = (String::new(), 0);
        for (place, path) in placeholders(template) {
            text = text + &template[from..place.start] + &show(&self.get(path));
            from = place.end;
        }
        text + &template[from..]
    }

    pub fn text(&self, template: &str) -> String {
        self.fill(template, plain)
    }

    /// The value of a text that is one placeholder and nothing more.
    pub(super) fn whole(&self, template: &str) -> Option<Value> {
        placeholders(template)
            .find(|(place, _)| place.len() == template.len())
            .map(|(_, path)| self.get(path))
    }

    /// A value within a shell command stays one word. One that is the whole command is taken as it is.
    pub fn command(&self, template: &str) -> String {
        let quoted = |value: &Value| format!("'{}'", plain(value).replace('\'', r"'\''"));
        if let Some(command) = self.whole(template.trim()) {
            return plain(&command);
        }
        if !template.contains(['\'', '"', '`', '#', '\\']) && !template.contains("<<") {
            return self.fill(template, quoted);
        }
        // Within the author's own quotes ours would be undone. The shell never reads a variable's value as code.
        let (mut variables, mut text, mut from) = (String::new(), String::new(), 0);
        for (number, (place, path)) in (1..).zip(placeholders(template)) {
            let name = format!("{}{number}", Self::VARIABLE);
            variables += &format!("{name}={}; ", quoted(&self.get(path)));
            let (open, close) = match open_quote(&template[..place.start]) {
                Some('"') => ("", ""),
                Some('\'') => ("'\"", "\"'"),
                _ => ("\"", "\""),
            };
            text += &format!("{}{open}${{{name}}}{close}", &template[from..place.start]);
            from = place.end;
        }
        variables + &text + &template[from..]
    }

    /// A string that is one placeholder keeps the type of what it names.
    pub fn value(&self, template: &Value) -> Value {
        match template {
            Value::String(text) => self.whole(text).unwrap_or_else(|| self.text(text).into()),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => Value::Object(
                fields.iter().map(|(name, field)| (name.clone(), self.value(field))).collect::<Map<_, _>>(),
            ),
            other => other.clone(),
        }
    }

    pub fn number(&self, template: &Value, default: usize) -> Result<usize> {
        match self.value(template) {
            Value::Null => Ok(default),
            value => value.as_u64().map(|number| number as usize).ok_or_else(|| {
                Error::invalid(format!("{template} should be a whole number, and is {value}."))
            }),
        }
    }

    /// One string or a list, flattened and without empty ones.
    pub fn strings(&self, template: &Value) -> Vec<String> {
        fn flatten(value: &Value) -> Vec<String> {
            match value {
                Value::Array(items) => items.iter().flat_map(flatten).collect(),
                other => Some(plain(other)).filter(|text| !text.trim().is_empty()).into_iter().collect(),
            }
        }
        flatten(&self.value(template))
    }

    pub fn holds(&self, condition: &str) -> bool {
        let operand = |text: &str| literal(text).unwrap_or_else(|| self.get(text));
        let holds = |term: Term<'_>| {
            let left = operand(term.left);
            let Some((sign, right)) = term.comparison else { return is_true(&left) != term.negated };
            let right = operand(right);
            let order = match (left.as_f64(), right.as_f64()) {
                (Some(left), Some(right)) => left.partial_cmp(&right),
                _ => (left == right).then_some(Ordering::Equal),
            };
            let fits = match order {
                _ if sign == "!=" => order != Some(Ordering::Equal),
                Some(Ordering::Less) => sign.contains('<'),
                Some(Ordering::Equal) => sign.contains('='),
                Some(Ordering::Greater) => sign.contains('>'),
                None => false,
            };
            fits != term.negated
        };
        terms(condition).any(|mut all| all.all(holds))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn scope() -> Scope<'static> {
        Scope::default().with("item", json!({ "name": "it's {{item.n}}", "n": 2, "tags": ["a", "b"] }))
    }

    #[test]
    fn placeholders_are_filled_once_and_keep_their_type_when_whole() {
        assert_eq!(
            scope().text("{{ item.name }} {{{item.n}}} {{x^2}} {{item.gone}}."),
            "it's {{item.n}} {2} {{x^2}} ."
        );
        assert_eq!(
            scope().value(&json!(["{{item.tags}}", "{{item.tags.length}}x"])),
            json!([["a", "b"], "2x"])
        );
        assert_eq!(scope().command("echo {{item.name}}"), r"echo 'it'\''s {{item.n}}'");
    }

    #[test]
    fn conditions_compare_and_combine() {
        let holding = [
            "item.tags",
            "not item.gone",
            "item.n >= 2.0 and item.tags.0 == 'a'",
            "item.n < 2 or item.n != 3",
        ];
        let failing =
            ["item.gone", "item.n > 2", "item.gone < 1", "item.n == 2 and not item.name", "item.n == \"2\""];
        assert_eq!(holding.map(|condition| scope().holds(condition)), [true; 4]);
        assert_eq!(failing.map(|condition| scope().holds(condition)), [false; 5]);
        assert_eq!(paths_in("a.b=1"), Err("a.b=1"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn any_text_can_be_filled_and_read_as_a_condition(text in "([{}. é<=']|item|not |\\{\\{|\\}\\}){0,24}") {
            let filled = scope().text(&text);
            prop_assert!(placeholders(&text).count() > 0 || filled == text);
            _ = (scope().holds(&text), paths_in(&text));
        }
    }

    #[test]
    fn a_mutated_template_keeps_what_is_no_placeholder() {
        let samples = [
            "echo \"$(cat '{{item.name}}')\" {{ item.tags.0 }} 树 {{{item.n}}}",
            "not item.n >= 2.0 and item.é == '树'",
        ];
        coppice_testkit::fuzz(&samples, |text| {
            let head = &text[..placeholders(text).next().map_or(text.len(), |(place, _)| place.start)];
            assert!(scope().text(text).starts_with(head));
            _ = (scope().command(text), scope().holds(text), paths_in(text));
        });
    }
}
