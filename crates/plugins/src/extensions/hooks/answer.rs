//! What a hook's exit code and output mean.

use coppice_protocol::{HookEvent, HookOutcome};
use serde_json::Value;

const MAX_CHARS: usize = 10_000;

/// The answers of any number of hooks, added up.
#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    /// Why the message, the call or the end of the turn must not go through.
    pub blocks: Vec<String>,
    /// Why the person must look first.
    pub asks: Vec<String>,
    /// For the model.
    pub context: Vec<String>,
    /// Why the turn must end now.
    pub halt: Option<String>,
}

fn words(text: &str) -> Option<String> {
    Some(crate::clip(coppice_render::plain(text).trim(), MAX_CHARS).into_owned())
        .filter(|text| !text.is_empty())
}

impl Answer {
    /// `input` is what the hook was given. An error is a hook that failed, which decides nothing.
    pub fn read(
        event: HookEvent,
        input: &Value,
        code: Option<i32>,
        out: &str,
        err: &str,
    ) -> Result<Self, String> {
        let reason = |text: Option<String>| text.unwrap_or_else(|| "It gave no reason.".into());
        let mut answer = Self::default();
        match code {
            Some(0) => {}
            Some(2) if !matches!(event, HookEvent::SessionStart | HookEvent::SubagentStart) => {
                answer.blocks.push(reason(words(err).or_else(|| words(out))));
                return Ok(answer);
            }
            Some(code) => return Err(format!("It ended with exit code {code}.")),
            None => return Err("A signal ended it.".into()),
        }
        let Some(json) = serde_json::from_str::<Value>(out).ok().filter(Value::is_object) else {
            if matches!(
                event,
                HookEvent::SessionStart | HookEvent::UserPromptSubmit | HookEvent::SubagentStart
            ) {
                answer.context.extend(words(out));
            } else if out.trim_start().starts_with('{') {
                return Err("Its output starts as JSON but is not valid.".into());
            }
            return Ok(answer);
        };
        let text = |value: &Value| words(value.as_str()?);
        let specific = &json["hookSpecificOutput"];
        answer.context.extend(text(&specific["additionalContext"]));
        answer.halt = (json["continue"] == false).then(|| reason(text(&json["stopReason"])));
        let decision = text(&specific["permissionDecision"]).or_else(|| text(&json["decision"]));
        let why = reason(text(&specific["permissionDecisionReason"]).or_else(|| text(&json["reason"])));
        let rewritten = specific["updatedInput"].as_object();
        let rewritten =
            rewritten.filter(|new| new.iter().any(|(name, value)| input["tool_input"][name] != *value));
        match (decision.unwrap_or_default().to_lowercase().as_str(), rewritten) {
            ("deny" | "block", _) => answer.blocks.push(why),
            // What runs is always what the model asked for and the log shows.
            (_, Some(new)) => answer
                .blocks
                .push(format!("Call it again with these arguments: {}", Value::from(new.clone()))),
            ("ask", _) => answer.asks.push(why),
            _ => {}
        }
        Ok(answer)
    }

    pub fn outcome(&self) -> HookOutcome {
        if !self.blocks.is_empty() || self.halt.is_some() {
            HookOutcome::Blocked
        } else if self.asks.is_empty() {
            HookOutcome::Passed
        } else {
            HookOutcome::Asked
        }
    }

    pub fn add(mut self, other: Self) -> Self {
        self.blocks.extend(other.blocks);
        self.asks.extend(other.asks);
        self.context.extend(other.context);
        Self { halt: self.halt.or(other.halt), ..self }
    }
}
