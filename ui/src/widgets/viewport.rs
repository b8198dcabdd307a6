//! The part of a long list of equal rows that is worth having in the page.

use std::ops::Range;

use crate::prelude::*;

/// Rows kept on each side of the visible ones.
const MARGIN: usize = 16;

#[derive(Clone, Copy)]
pub struct Viewport {
    /// The element that scrolls. Its `scroll` event must call [`Self::measure`].
    pub node: NodeRef<html::Div>,
    pub width: RwSignal<i32>,
    pub rows: Memo<Range<usize>>,
    /// The scroll position and the height.
    span: RwSignal<(usize, usize)>,
}

impl Viewport {
    pub fn new(row_height: usize, count: impl Fn() -> usize + Send + Sync + 'static) -> Self {
        let span = RwSignal::new((0, 0));
        let rows = Memo::new(move |_| {
            let (top, height) = span.get();
            let end = ((top + height) / row_height + MARGIN).min(count());
            (top / row_height).saturating_sub(MARGIN).min(end)..end
        });
        let viewport = Self { node: NodeRef::new(), width: RwSignal::new(0), rows, span };
        dom::on_resize(viewport.node, move || viewport.measure());
        viewport
    }

    pub fn measure(self) {
        if let Some(node) = self.node.try_get_untracked().flatten() {
            self.span.set((node.scroll_top().max(0) as usize, node.client_height() as usize));
            self.width.set(node.client_width());
        }
    }
}

pub fn px(pixels: impl std::fmt::Display) -> String {
    format!("{pixels}px")
}
