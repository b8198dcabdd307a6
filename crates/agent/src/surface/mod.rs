//! The surface: what the model sees of a conversation.
//!
//! It is computed from the path. Most events add a block at its end, and a
//! [`Reshape`](coppice_protocol::Reshape) replaces some, so a rewind past one brings them back.

mod block;
mod hold;
mod index;
mod transaction;

use std::{collections::HashMap, ops::Range, sync::Arc};

use coppice_protocol::{Event, EventBody, EventId, SurfaceChange};

pub use self::{
    block::{Shown, both_ends, estimate_tokens},
    hold::Held,
    transaction::Summary,
};

/// A provider's count that is further than this from the estimate is not believed.
const MOST_SCALE: f64 = 4.0;

#[derive(Default)]
pub struct Surface {
    blocks: Vec<Shown>,
    /// By summary, the blocks that it took the place of.
    covered: HashMap<EventId, Vec<Shown>>,
    header: Option<Shown>,
    /// The estimate for the blocks and the header.
    size: u64,
    /// The provider's count of the last request, over the estimate for it.
    scale: Option<f64>,
    /// Counts the changes other than growth at the end.
    revision: u64,
}

impl Surface {
    pub fn blocks(&self) -> &[Shown] {
        &self.blocks
    }

    /// The system prompt and the tools.
    pub fn header(&self) -> Option<&Shown> {
        self.header.as_ref()
    }

    /// Of the next request.
    pub fn tokens(&self) -> u64 {
        self.scaled(self.size)
    }

    /// An estimate, corrected by what the provider last counted.
    pub fn scaled(&self, size: u64) -> u64 {
        (size as f64 * self.scale.unwrap_or(1.0)).round() as u64
    }

    pub fn tokens_in(&self, range: Range<usize>) -> u64 {
        self.scaled(size_of(&self.blocks[range]))
    }

    /// Zero until something has been covered, trimmed or collapsed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn position(&self, id: &EventId) -> Option<usize> {
        self.blocks.iter().rposition(|block| block.event.id == *id)
    }

    /// Whether a span may start at this position, or end just before it: not between a call and its result.
    pub fn is_boundary(&self, position: usize) -> bool {
        let among_results = self.blocks.get(position).is_some_and(|block| block.answers_call);
        position <= self.open_step() && !among_results
    }

    /// The position of a reply whose calls still wait for results, or else the end.
    pub fn open_step(&self) -> usize {
        let answered = self.blocks.iter().rev().take_while(|block| block.answers_call).count();
        let reply = self.blocks.len().checked_sub(answered + 1);
        let results =
            self.blocks[self.blocks.len() - answered..].iter().filter(|block| block.is_result()).count();
        reply.filter(|&reply| self.blocks[reply].calls().count() > results).unwrap_or(self.blocks.len())
    }

    /// `number` is the event's place on the path.
    pub(crate) fn apply(&mut self, number: usize, event: &Arc<Event>) {
        match &event.body {
            EventBody::Header { .. } => {
                let header = Shown::new(number, event.clone());
                self.size += header.size;
                self.size -= self.header.replace(header).map_or(0, |old| old.size);
            }
            EventBody::User(_)
            | EventBody::Context(_)
            | EventBody::Assistant(_)
            | EventBody::ToolResult(_) => {
                if let EventBody::Assistant(reply) = &event.body
                    && reply.usage.input > 0
                {
                    let scale = reply.usage.input as f64 / self.size.max(1) as f64;
                    self.scale = Some(scale).filter(|scale| (1.0 / MOST_SCALE..=MOST_SCALE).contains(scale));
                }
                let block = Shown::new(number, event.clone());
                self.size += block.size;
                self.blocks.push(block);
            }
            EventBody::Reshape(reshape) => _ = self.change(&reshape.change, number, event),
            _ => {}
        }
    }

    /// A change that names what is not there does nothing.
    fn change(&mut self, change: &SurfaceChange, number: usize, event: &Arc<Event>) -> Option<()> {
        match change {
            SurfaceChange::Failed { .. } => return None,
            SurfaceChange::Summary(summary) => {
                let span = self.find(&summary.span).ok()?;
                let covered = self.blocks.splice(span, [Shown::new(number, event.clone())]).collect();
                self.covered.insert(event.id.clone(), covered);
            }
            SurfaceChange::Undo { summary } => {
                let (at, covered) = (self.position(summary)?, self.covered.remove(summary)?);
                self.blocks.splice(at..=at, covered);
            }
            SurfaceChange::Trim { results, bytes } => {
                for at in results.iter().filter_map(|id| self.position(id)).collect::<Vec<_>>() {
                    self.blocks[at] = self.blocks[at].trimmed(*bytes);
                }
            }
            SurfaceChange::Tombstones { results } => {
                results.iter().for_each(|(id, line)| _ = self.bury(id, line))
            }
        }
        self.revision += 1;
        self.size = size_of(&self.blocks) + size_of(self.header.as_slice());
        Some(())
    }

    fn bury(&mut self, result: &EventId, line: &str) -> Option<()> {
        let at = self.position(result)?;
        let EventBody::ToolResult(result) = &self.blocks[at].event.body else { return None };
        let reply = self.blocks[..at].iter().rposition(|block| !block.answers_call)?;
        self.blocks[reply] = self.blocks[reply].without_call(&result.call_id);
        self.blocks[at] = self.blocks[at].tombstone(line);
        Some(())
    }
}

fn size_of(blocks: &[Shown]) -> u64 {
    blocks.iter().map(|block| block.size).sum()
}
