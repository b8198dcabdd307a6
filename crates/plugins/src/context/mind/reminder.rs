//! Reminding the model that it can clear its context.

use coppice_agent::{Fold, StepContext};
use coppice_protocol::{Context, Event, EventBody};

use super::Settings;

#[derive(Default)]
struct Growth {
    /// Since the turn began, or since a summary.
    steps: u32,
    /// The tokens at the last reminder.
    reminded_at: u64,
}

impl Fold for Growth {
    fn apply(&mut self, event: &Event) {
        match &event.body {
            EventBody::User(message) if !message.steered => self.steps = 0,
            EventBody::Assistant(_) => self.steps += 1,
            EventBody::Context(context) if context.source == super::ID => {
                self.reminded_at = context.data.as_u64().unwrap_or(self.reminded_at)
            }
            body if body.compaction().is_some() => *self = Self::default(),
            _ => {}
        }
    }
}

pub fn due(step: &StepContext<'_>, settings: &Settings) -> Option<Context> {
    let (config, tokens) = (step.agent.config().ok()?, step.conversation.surface().tokens());
    let window =
        crate::compaction::window(&config, step.conversation, &config.choose(step.session.model.as_ref())?);
    let (steps, reminded_at) = step.conversation.fold(|growth: &Growth| (growth.steps, growth.reminded_at));
    let thresholds = [
        (tokens, (window.unwrap_or(0) as f64 * settings.reminder_ratio) as u64),
        (tokens, settings.reminder_tokens),
        (steps.into(), settings.reminder_steps.into()),
    ];
    let is_passed = thresholds.iter().any(|(value, threshold)| (1..=*value).contains(threshold));
    if !is_passed
        || tokens < reminded_at + settings.min_clear_tokens
        || step.session.summary.parent_agent().is_some()
    {
        return None;
    }
    let of = window.map(|window| format!(" of {window}")).unwrap_or_default();
    let text = format!(
        "Your context holds about {tokens}{of} tokens. If part of the work is finished, call mind_map and then \
         clear_mind to replace it with notes; load them with toolbox if they are not among your tools. Otherwise go on."
    );
    Some(Context { data: tokens.into(), ..step.remind(super::ID, settings.reminder_interval, text)? })
}
