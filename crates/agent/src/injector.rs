//! Context that is said once, and again only when it changes or a summary has covered it.

use std::collections::HashMap;

use coppice_protocol::{Context, Event, EventBody, SummaryCause, Timestamp};
use serde_json::Value;

use crate::{Agent, Fold, Moment, StepContext};

/// The label of every reminder.
const REMINDER: &str = "Reminder";
/// No window is so small that a source gets less.
const LEAST_BUDGET: usize = 4000;

/// Of the context that a plugin gives. Higher ones come first, and win a step's one reminder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// The model can do without it, so in a small window it is cut to an eighth of that.
    Low,
    Normal,
    High,
}

impl Agent {
    fn priority(&self, source: &str) -> Priority {
        let plugin = self.plugins().iter().find(|plugin| plugin.about().id == source);
        plugin.map_or(Priority::Normal, |plugin| plugin.priority())
    }

    pub(crate) fn rank(&self, contexts: &mut Vec<Context>) {
        contexts.sort_by_cached_key(|context| std::cmp::Reverse(self.priority(&context.source)));
        let mut taken = false;
        contexts.retain(|context| context.label != REMINDER || !std::mem::replace(&mut taken, true));
    }
}

/// By source and label, the last text that the model can still see.
#[derive(Default)]
struct Told(HashMap<(String, String), String>);

impl Fold for Told {
    const ENDS_AT_SUMMARY: bool = true;

    fn apply(&mut self, event: &Event) {
        if let EventBody::Context(context) = &event.body {
            self.0.insert((context.source.clone(), context.label.clone()), context.text.clone());
        }
    }
}

/// By source, the replies since its last reminder.
#[derive(Default)]
struct Reminded(HashMap<String, u32>);

impl Fold for Reminded {
    fn apply(&mut self, event: &Event) {
        match &event.body {
            EventBody::Context(context) if context.label == REMINDER => {
                _ = self.0.insert(context.source.clone(), 0)
            }
            EventBody::Assistant(_) => self.0.values_mut().for_each(|steps| *steps += 1),
            _ => {}
        }
    }
}

/// Whether a summary has come since the last reply.
#[derive(Default)]
struct JustCovered(bool);

impl Fold for JustCovered {
    fn apply(&mut self, event: &Event) {
        self.0 =
            event.body.compaction().is_some() || self.0 && !matches!(event.body, EventBody::Assistant(_));
    }
}

/// The size of the last request that was refused as too long, which stands in for an unknown window.
#[derive(Default)]
struct Refused(Option<u64>);

impl Fold for Refused {
    fn apply(&mut self, event: &Event) {
        if let EventBody::Reshape(reshape) = &event.body
            && event.body.compaction().is_some_and(|it| matches!(it.cause, SummaryCause::Overflow { .. }))
        {
            self.0 = Some(reshape.before);
        }
    }
}

fn context(source: &str, label: &str, text: String) -> Context {
    Context { source: source.into(), label: label.into(), text, data: Value::Null }
}

impl StepContext<'_> {
    /// Whether standing context is due: a turn begins, or a summary may have covered it.
    pub fn starts_afresh(&self) -> bool {
        match self.moment {
            Moment::TurnStart => true,
            Moment::Step => self.conversation.fold(|covered: &JustCovered| covered.0),
            Moment::Idle => false,
        }
    }

    /// When the turn before this one began. What happened since may be news to the model.
    pub fn previous_turn_began(&self) -> Option<Timestamp> {
        let mut openings = self.conversation.events().iter().rev();
        let mut next = || openings.find(|event| matches!(&event.body, EventBody::User(it) if !it.steered));
        next().and_then(|_| next()).map(|event| event.time)
    }

    /// How many of the `wanted` bytes the source's [`Priority`] leaves it.
    pub fn budget(&self, source: &str, wanted: usize) -> usize {
        if wanted <= LEAST_BUDGET || self.agent.priority(source) > Priority::Low {
            return wanted;
        }
        let window = || {
            let config = self.agent.config().ok()?;
            config.facts(&config.choose(self.session.model.as_ref())?).context_window
        };
        // At four bytes to a token.
        window()
            .or_else(|| self.conversation.fold(|refused: &Refused| refused.0))
            .map_or(wanted, |tokens| (tokens as usize / 2).clamp(LEAST_BUDGET, wanted))
    }

    /// A block, cut to `budget` bytes, unless the model already sees the same under this label.
    pub fn tell(&self, source: &str, label: &str, budget: usize, text: String) -> Option<Context> {
        // Before the cut, which could leave half a key.
        let mut text = self.agent.config().ok()?.mask_keys(text);
        let budget = self.budget(source, budget);
        if text.len() > budget {
            let cut = text.split_off(text.floor_char_boundary(budget)).chars().count();
            text += &format!("\n[{cut} more characters were cut]");
        }
        let key = (source.to_owned(), label.to_owned());
        let known = self.conversation.fold(|told: &Told| told.0.get(&key) == Some(&text));
        (!known).then(|| context(source, label, text))
    }

    /// Whether the model sees any block under this label.
    pub fn has_told(&self, source: &str, label: &str) -> bool {
        self.conversation.fold(|told: &Told| told.0.contains_key(&(source.to_owned(), label.to_owned())))
    }

    /// A nudge, unless this source gave one in the last `cooldown` steps. A step carries one at
    /// most, so go on offering it while it applies.
    pub fn remind(&self, source: &str, cooldown: u32, text: String) -> Option<Context> {
        let is_due = self.conversation.fold(|reminded: &Reminded| {
            reminded
                .0
                .iter()
                .all(|(other, steps)| *steps >= if other == source { cooldown.max(1) } else { 1 })
        });
        is_due.then(|| context(source, REMINDER, text))
    }
}
