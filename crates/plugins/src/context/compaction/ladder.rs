//! When to compact, and what. All of it is derived from the path, so it follows a rewind.

use std::ops::Range;

use coppice_agent::{Conversation, Fold, Surface};
use coppice_protocol::{CompactionTier, Event, EventBody, ModelChoice, SummaryCause, SurfaceChange};

/// Steps between one try and the next, more after each failure in a row.
const PAUSE: u32 = 3;
/// A refusal of a request smaller than any real window says nothing of the window.
const LEAST_WINDOW: u64 = 8000;
/// A span with less than this share of the window in new messages is not worth a lost cache.
const LEAST_GAIN: f64 = 0.03;

#[derive(Default)]
pub struct Ladder {
    /// The tier that fired last.
    fired: Option<f64>,
    /// The size of the first request after it, with all that had to be said again.
    left: Option<u64>,
    /// Steps until the next try.
    pause: u32,
    failures: u32,
    /// The smallest request that each model has refused.
    refused: Vec<(ModelChoice, u64)>,
}

impl Fold for Ladder {
    fn apply(&mut self, event: &Event) {
        match &event.body {
            EventBody::Assistant(reply) => {
                self.pause = self.pause.saturating_sub(1);
                self.left.get_or_insert(reply.usage.input);
                // It has taken more since, so that refusal had another cause.
                self.refused.retain(|(model, size)| *model != reply.model || reply.usage.input < *size);
            }
            EventBody::Reshape(reshape) => match &reshape.change {
                SurfaceChange::Summary(summary) => {
                    (self.fired, self.left, self.pause, self.failures) = (None, None, PAUSE, 0);
                    match &summary.cause {
                        SummaryCause::Tier { ratio } => self.fired = Some(*ratio),
                        SummaryCause::Overflow { model } if reshape.before >= LEAST_WINDOW => {
                            self.refused.retain(|(other, _)| other != model);
                            self.refused.push((model.clone(), reshape.before));
                        }
                        _ => {}
                    }
                }
                SurfaceChange::Failed { .. } => {
                    self.failures += 1;
                    self.pause = PAUSE * self.failures;
                }
                SurfaceChange::Undo { .. } => (self.fired, self.pause) = (None, PAUSE),
                SurfaceChange::Trim { .. } | SurfaceChange::Tombstones { .. } => {}
            },
            _ => {}
        }
    }
}

impl Ladder {
    /// A refusal stands in for an unknown window, and corrects one that is set too high.
    pub fn window(&self, model: &ModelChoice, stated: Option<u64>) -> Option<u64> {
        let refused = self.refused.iter().filter(|(other, _)| other == model).map(|(_, size)| *size);
        refused.chain(stated).min()
    }

    /// A tier that left the pressure at or above itself gives way to the higher ones, if there are any.
    pub fn armed<'a>(&self, tiers: &'a [CompactionTier], window: u64) -> &'a [CompactionTier] {
        let spent = self.fired.filter(|ratio| self.left.unwrap_or(0) >= share(window, *ratio));
        let lower = tiers.iter().take_while(|tier| Some(tier.ratio) <= spent).count();
        &tiers[lower.min(tiers.len().saturating_sub(1))..]
    }

    pub fn due(&self, tiers: &[CompactionTier], tokens: u64, window: u64) -> Option<CompactionTier> {
        let reached = self.armed(tiers, window).iter().rfind(|tier| tokens >= share(window, tier.ratio));
        reached.copied().filter(|_| self.pause == 0)
    }
}

pub fn share(window: u64, ratio: f64) -> u64 {
    (window as f64 * ratio) as u64
}

/// Where the user's message stands, while no reply follows it. No summary may cover it.
pub fn unanswered(surface: &Surface) -> usize {
    let blocks = surface.blocks();
    let last = blocks
        .iter()
        .rposition(|block| matches!(block.event.body, EventBody::User(_) | EventBody::Assistant(_)));
    last.filter(|&at| matches!(blocks[at].event.body, EventBody::User(_))).unwrap_or(blocks.len())
}

/// All but the newest `retain` tokens and the last exchange, which the model has yet to read.
pub fn older(conversation: &Conversation, retain: u64, window: u64) -> Option<Range<usize>> {
    let surface = conversation.surface();
    let blocks = surface.blocks();
    let speaks = |at: &usize| matches!(blocks[*at].event.body, EventBody::User(_) | EventBody::Assistant(_));
    let mut end = (0..blocks.len()).rfind(speaks)?;
    let mut kept = surface.tokens_in(end..blocks.len());
    for at in (0..end).rev() {
        kept += surface.scaled(blocks[at].size);
        if kept > retain {
            break;
        }
        end = if surface.is_boundary(at) { at } else { end };
    }
    let is_new = |body: &EventBody| !matches!(body, EventBody::Context(_) | EventBody::Reshape(_));
    let new = blocks[..end].iter().filter(|block| is_new(&block.event.body)).map(|block| block.size).sum();
    (surface.scaled(new) > share(window, LEAST_GAIN)).then_some(0..end)
}

#[cfg(test)]
mod tests {
    use coppice_protocol::CompactionSettings;

    use super::*;

    #[test]
    fn a_tier_fires_again_unless_it_failed_to_lower_the_pressure() {
        let tiers = CompactionSettings::default().tiers;
        let due = |fired, left, tokens| {
            Ladder { fired, left: Some(left), ..Ladder::default() }
                .due(&tiers, tokens, 100)
                .map(|tier| tier.ratio)
        };
        assert_eq!([due(None, 0, 29), due(None, 0, 30), due(None, 0, 75)], [None, Some(0.3), Some(0.7)]);
        assert_eq!([due(Some(0.9), 20, 31), due(Some(0.3), 35, 45)], [Some(0.3), None]);
        assert_eq!([due(Some(0.3), 35, 50), due(Some(0.9), 95, 96)], [Some(0.5), Some(0.9)]);
    }
}
