//! A reminder for a model that makes the same call again and again.

use async_trait::async_trait;
use coppice_agent::{About, Fold, Moment, Plugin, Priority, StepContext};
use coppice_protocol::{Context, Event, EventBody, Result, ToolCall};
use serde_json::Value;

const ID: &str = "repeats";
const REMINDED_AT: [u32; 3] = [3, 5, 8];

pub struct Repeats;

#[async_trait]
impl Plugin for Repeats {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Repeated calls",
            summary: "Reminds an agent that makes one call again and again.",
        }
    }

    fn priority(&self) -> Priority {
        Priority::High
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        let due = step.conversation.fold(|streak: &Streak| {
            let call = streak.call.as_ref().filter(|_| streak.due && step.moment == Moment::Step)?;
            let advice = match streak.count {
                ..5 => "Read its last result before you call it again.",
                5..8 => "It is unlikely to give anything new. Change the arguments or the approach.",
                _ => "Stop repeating it. Try another way, or tell the user what is in the way.",
            };
            Some(format!(
                "You have made the same {} call {} times in a row. {advice}",
                call.name, streak.count
            ))
        });
        Ok(due.and_then(|text| step.remind(ID, 0, text)).into_iter().collect())
    }
}

#[derive(Default)]
struct Streak {
    call: Option<ToolCall>,
    count: u32,
    due: bool,
}

impl Fold for Streak {
    fn apply(&mut self, event: &Event) {
        match &event.body {
            EventBody::User(message) if message.source.is_none() => *self = Self::default(),
            EventBody::Context(context) if context.source == ID => self.due = false,
            EventBody::Assistant(reply) => {
                for (_, call) in reply.calls() {
                    if !self.call.as_ref().is_some_and(|last| is_same(last, call)) {
                        *self = Self { call: Some(call.clone()), ..Self::default() };
                    }
                    self.count += 1;
                    self.due |= REMINDED_AT.contains(&self.count);
                }
            }
            _ => {}
        }
    }
}

/// Whatever the spacing, and the order of the keys.
fn is_same(one: &ToolCall, other: &ToolCall) -> bool {
    let parsed = |call: &ToolCall| serde_json::from_str::<Value>(&call.arguments).ok();
    one.name == other.name
        && (one.arguments == other.arguments || parsed(one).is_some_and(|one| Some(one) == parsed(other)))
}
