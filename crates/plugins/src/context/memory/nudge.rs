//! Asking for a record at the end of a turn that changed files and recorded nothing.

use coppice_agent::{Fold, StepContext, Tool};
use coppice_protocol::{Context, Event, EventBody, MemoryConsent, Permission, Result, Timestamp, ToolStatus};

use super::{ID, brief::Briefed, consent, tools::Checkpoint};

const COOLDOWN_MS: i64 = 10 * 60_000;
const MAX_NUDGES: u32 = 3;

#[derive(Default)]
struct Unrecorded {
    /// In this turn.
    changed: bool,
    recorded: bool,
    /// Since the last write.
    nudges: u32,
    last_nudge: Option<Timestamp>,
}

impl Fold for Unrecorded {
    fn apply(&mut self, event: &Event) {
        match &event.body {
            EventBody::User(message) if !message.steered => (self.changed, self.recorded) = (false, false),
            EventBody::ToolResult(result) if result.card.tool == Checkpoint::NAME => {
                self.recorded = true;
                if result.card.status == ToolStatus::Done && !result.card.data.is_null() {
                    (self.nudges, self.last_nudge) = (0, None);
                }
            }
            EventBody::ToolResult(result) => {
                self.changed |= result.card.changes.as_ref().is_some_and(|it| it.total > 0)
            }
            EventBody::Context(context) if context.source == ID && !context.label.ends_with(".md") => {
                (self.recorded, self.nudges, self.last_nudge) = (true, self.nudges + 1, Some(event.time));
            }
            _ => {}
        }
    }
}

impl Unrecorded {
    fn is_due(&self, now: Timestamp) -> bool {
        let has_cooled = self.last_nudge.is_none_or(|last| now - last >= COOLDOWN_MS);
        self.changed && !self.recorded && self.nudges < MAX_NUDGES && has_cooled
    }
}

pub async fn before_end(step: &StepContext<'_>) -> Result<Option<Context>> {
    let is_due = step.conversation.fold(|briefed: &Briefed| !briefed.0.is_empty())
        && step.conversation.fold(|turn: &Unrecorded| turn.is_due(coppice_db::now()))
        && step.session.permission != Permission::ReadOnly
        && crate::notes::is_led_by_person(step.session)
        && consent(step.agent, &step.session.summary.workspace).await? == MemoryConsent::On;
    let text = "This turn changed files and recorded nothing in project memory. If a later session would need any of it, \
        call memory_checkpoint now. Either way, end with a one-line summary of the turn.";
    Ok(is_due.then(|| step.remind(ID, 0, text.into())).flatten())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nudges_are_ten_minutes_apart_and_stop_after_three() {
        let after = |nudges| Unrecorded { changed: true, recorded: false, nudges, last_nudge: Some(0) };
        assert!(
            !after(1).is_due(COOLDOWN_MS - 1)
                && after(2).is_due(COOLDOWN_MS)
                && !after(3).is_due(COOLDOWN_MS)
        );
    }
}
