//! Checking and measuring a change to the surface. It is then logged as one event, so it
//! happens whole or not at all.

use std::{ops::Range, sync::Arc};

use coppice_protocol::{
    Compaction, Error, ErrorCode, Event, EventBody, Reshape, Result, RouteFailure, SummaryAuthor,
    SummaryCause, SurfaceChange, SurfaceSpan,
};

use super::{Shown, Surface, index, size_of};

/// A summary that is yet to be checked.
pub struct Summary {
    pub text: String,
    pub author: SummaryAuthor,
    pub cause: SummaryCause,
    pub failures: Vec<RouteFailure>,
}

impl Summary {
    /// Notes that the agent or the person wrote.
    pub fn notes(text: &str, author: SummaryAuthor) -> Self {
        Self { text: text.trim().into(), author, cause: SummaryCause::Asked, failures: Vec::new() }
    }
}

impl Surface {
    /// Measures the blocks at these positions.
    pub fn span(&self, range: Range<usize>) -> Result<SurfaceSpan> {
        if range.is_empty() {
            return Err(Error::invalid("The span is empty, or ends before it starts."));
        }
        if range.end > self.open_step() {
            return Err(Error::invalid("The span reaches into the step that is under way."));
        }
        if !self.is_boundary(range.start) || !self.is_boundary(range.end) {
            return Err(Error::invalid("The span separates a tool call from its result."));
        }
        let blocks = &self.blocks[range];
        let (start, end) = (blocks[0].event.id.clone(), blocks[blocks.len() - 1].event.id.clone());
        Ok(SurfaceSpan { start, end, blocks: blocks.len(), tokens: size_of(blocks) })
    }

    pub(super) fn find(&self, span: &SurfaceSpan) -> Result<Range<usize>> {
        let ends = self.position(&span.start).zip(self.position(&span.end));
        ends.filter(|(start, end)| start <= end).map(|(start, end)| start..end + 1).ok_or_else(changed)
    }

    /// The positions of a span that is still as it was measured.
    pub fn locate(&self, span: &SurfaceSpan) -> Result<Range<usize>> {
        let range = self.find(span)?;
        if self.span(range.clone())? == *span { Ok(range) } else { Err(changed()) }
    }

    /// Covers a span with a summary, to which it adds the keyword index.
    pub fn replace(&self, span: &SurfaceSpan, summary: Summary) -> Result<Reshape> {
        let range = self.locate(span)?;
        let Summary { text, author, cause, failures } = summary;
        let index = index::merged(&self.blocks[range.clone()]);
        let uncached = self.tokens_in(range.end..self.blocks.len());
        let compaction = Compaction { span: span.clone(), text, index, author, cause, failures, uncached };
        let reshape = self.measure(SurfaceChange::Summary(Box::new(compaction)))?;
        if reshape.after >= reshape.before {
            return Err(Error::invalid("The summary is no shorter than the messages that it would replace.")
                .with_hint("There is too little to compact yet."));
        }
        Ok(reshape)
    }

    /// Tries a change on a copy.
    pub fn measure(&self, change: SurfaceChange) -> Result<Reshape> {
        let before = self.tokens();
        let mut reshape = Reshape { change, before, after: before };
        if matches!(reshape.change, SurfaceChange::Failed { .. }) {
            return Ok(reshape);
        }
        let (blocks, header) = (self.blocks.clone(), self.header.clone());
        let mut trial = Self { blocks, header, scale: self.scale, ..Self::default() };
        if let SurfaceChange::Undo { summary } = &reshape.change {
            trial.covered.extend(self.covered.get(summary).map(|blocks| (summary.clone(), blocks.clone())));
        }
        let Shown { event: model, .. } = self.blocks.first().ok_or_else(changed)?;
        let (id, session) = (model.id.clone(), model.session.clone());
        let event =
            Event { id, parent: None, seq: 0, session, time: 0, body: EventBody::Reshape(reshape.clone()) };
        trial.change(&reshape.change, 0, &Arc::new(event)).ok_or_else(changed)?;
        reshape.after = trial.tokens();
        Ok(reshape)
    }
}

fn changed() -> Error {
    Error::new(ErrorCode::StalePreview, "Those messages have changed since they were chosen.")
        .with_hint("Look at the context again, and choose anew.")
}
