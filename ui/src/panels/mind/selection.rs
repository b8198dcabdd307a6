//! A span that the person chooses in the inspector, to summarise or to replace with notes.

use std::ops::RangeInclusive;

use coppice_protocol::{CompactSpan, ContextBlock, EventId, SurfaceSpan};

use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Selection {
    blocks: Memo<Vec<ContextBlock>>,
    ends: RwSignal<Option<(EventId, EventId)>>,
    range: Memo<Option<RangeInclusive<usize>>>,
}

impl Selection {
    pub fn new(blocks: Memo<Vec<ContextBlock>>) -> Self {
        let ends = RwSignal::new(None::<(EventId, EventId)>);
        let range = Memo::new(move |_| {
            let (start, end) = ends.get()?;
            let find = |id| blocks.read().iter().position(|block| block.event == id);
            Some(find(start)?..=find(end)?)
        });
        Self { blocks, ends, range }
    }

    pub fn holds(self, at: usize) -> bool {
        self.range.read().as_ref().is_some_and(|range| range.contains(&at))
    }

    /// A tick outside the span widens it, keeping each call with its results. One inside ends it.
    pub fn toggle(self, at: usize) {
        let (blocks, range) = (self.blocks.get(), self.range.get().unwrap_or(at..=at));
        let start = blocks[..=at.min(*range.start())].iter().rfind(|block| block.may_start);
        let end = blocks[at.max(*range.end())..].iter().find(|block| block.may_end);
        let ends = start.zip(end).map(|(start, end)| (start.event.clone(), end.event.clone()));
        self.ends.set(ends.filter(|_| !self.holds(at)));
    }

    /// The span, and what it costs.
    fn measure(self) -> Option<(SurfaceSpan, u64)> {
        let all = self.blocks.read();
        let (blocks, (start, end)) = (all.get(self.range.get()?)?, self.ends.get()?);
        let span = SurfaceSpan {
            start,
            end,
            blocks: blocks.len(),
            tokens: blocks.iter().map(|block| block.size).sum(),
        };
        Some((span, blocks.iter().map(|block| block.tokens).sum()))
    }

    pub fn bar(self, session: SessionId) -> AnyView {
        let (session, notes, busy) =
            (StoredValue::new(session), RwSignal::new(String::new()), RwSignal::new(false));
        let submit = move |_| {
            let Some((span, _)) = self.measure() else { return };
            let request = CompactSpan { session: session.get_value(), span: Some(span), notes: notes.get() };
            busy.set(true);
            spawn_local(async move {
                if app().report(call(request).await).is_some() {
                    notes.try_set(String::new());
                    self.ends.try_set(None);
                }
                busy.try_set(false);
            });
        };
        let size = move || {
            let (span, tokens) = self.measure()?;
            Some(format!(
                "{} · {}",
                t!("compaction-covers", count = span.blocks),
                t!("compaction-tokens", tokens = format::count(tokens))
            ))
        };
        let bar = move || {
            view! {
                <footer>
                    <textarea class="input" rows="2" aria-label=t!("mind-notes") placeholder=t!("mind-notes-text") bind:value=notes />
                    <div class="actions">
                        <span class="subject spacer">{size}</span>
                        {button("button small quiet", t!("cancel"), move || self.ends.set(None))}
                        <button type="button" class="button small primary" disabled=busy on:click=submit>
                            {move || if notes.read().trim().is_empty() { t!("mind-summarise") } else { t!("mind-replace") }}
                        </button>
                    </div>
                </footer>
            }
        };
        let hint = || view! { <footer><small>{t!("mind-select-text")}</small></footer> };
        (when(move || self.range.read().is_some(), bar), when(move || self.range.read().is_none(), hint))
            .into_any()
    }
}
