//! Keeps a growing list at its end, or else keeps what the person is reading where it is.
//!
//! WebKit has no scroll anchoring, and rows above the viewport change height as pages and diffs load.

use coppice_protocol::Timestamp;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::prelude::*;

/// This near the end counts as at the end, in pixels.
const END: i32 = 8;
/// This near the start, earlier rows are wanted.
const START: i32 = 600;
/// How long a scroll may go on after the input that caused it, in milliseconds.
const GESTURE: i64 = 1000;

#[derive(Clone, Copy)]
pub struct Scroll {
    pub viewport: NodeRef<html::Div>,
    /// The child of the viewport that holds everything.
    pub content: NodeRef<html::Div>,
    /// The parent of the rows.
    pub list: NodeRef<html::Div>,
    following: RwSignal<bool>,
    near_start: Callback<()>,
    /// The first visible row, and where it stood in the content.
    anchor: StoredValue<Option<(HtmlElement, i32)>, LocalStorage>,
    /// The scroll position, and how far it could go, when last settled.
    last: StoredValue<(i32, i32)>,
    /// When the person last used the wheel, a key or the pointer here.
    touched: StoredValue<Timestamp>,
}

impl Scroll {
    pub fn new(following: RwSignal<bool>, near_start: impl Into<Callback<()>>) -> Self {
        let scroll = Self {
            viewport: NodeRef::new(),
            content: NodeRef::new(),
            list: NodeRef::new(),
            following,
            near_start: near_start.into(),
            anchor: StoredValue::new_local(None),
            last: StoredValue::default(),
            touched: StoredValue::default(),
        };
        dom::on_resize(scroll.viewport, move || scroll.settle());
        dom::on_resize(scroll.content, move || scroll.settle());
        Effect::new(move |_| following.get().then(|| scroll.settle()));
        scroll
    }

    pub fn touch(self) {
        self.touched.set_value(dom::now());
    }

    /// For when the person unfolds a row: it should open downwards, not push the page up.
    pub fn hold(self) {
        self.following.set(false);
        // If nothing grew, this finds the view still at the end.
        request_animation_frame(move || self.settle());
    }

    pub fn jump_to_end(self) {
        // A scroll that has not been settled yet would otherwise be taken for leaving the end again.
        self.last.set_value((0, 0));
        self.following.set(true);
        self.settle();
    }

    /// Brings a row into the upper part of the view, and flashes it.
    pub fn show(self, selector: &str) {
        let Some(viewport) = self.viewport.try_get_untracked().flatten() else { return };
        let Some(row) = dom::all(&viewport, selector).pop() else { return };
        self.following.set(false);
        self.anchor.set_value(None);
        viewport.set_scroll_top(row.offset_top() - viewport.client_height() / 4);
        self.settle();
        _ = row.class_list().add_1("flash");
        set_timeout(move || _ = row.class_list().remove_1("flash"), std::time::Duration::from_secs(2));
    }

    /// Call after any scroll. Changes of size call it by themselves.
    pub fn settle(self) {
        let Some(viewport) = self.viewport.try_get_untracked().flatten() else { return };
        let top = || viewport.scroll_top();
        let end = viewport.scroll_height() - viewport.client_height();
        // Content that shrinks and grows again also moves the view up, and that is not the person's doing.
        let (last_top, last_end) = self.last.get_value();
        let is_meant = end == last_end || dom::now() - self.touched.get_value() < GESTURE;
        // The focus, or a screen reader, moves it by half a view or more.
        let went_up = top() < last_top.min(end) - if is_meant { 1 } else { viewport.client_height() / 3 };
        let mut following = self.following.get_untracked() && !went_up;
        if following {
            viewport.set_scroll_top(end);
        } else {
            if let Some((row, stood)) = self.anchor.get_value().filter(|(row, _)| row.is_connected())
                && row.offset_top() != stood
            {
                viewport.set_scroll_top(top() + row.offset_top() - stood);
            }
            following = !went_up && end - top() <= END;
        }
        if following != self.following.get_untracked() {
            self.following.set(following);
        }
        self.last.set_value((top(), end));
        self.anchor.set_value(self.row_at(top()).map(|row| (row.clone(), row.offset_top())));
        if top() < START {
            self.near_start.run(());
        }
    }

    /// The first row that starts at or below a position, or else the last row.
    fn row_at(self, position: i32) -> Option<HtmlElement> {
        let rows = self.list.get_untracked()?.children();
        let row = |index| rows.item(index).map(JsCast::unchecked_into::<HtmlElement>);
        let (mut low, mut high) = (0, rows.length().checked_sub(1)?);
        while low < high {
            let middle = (low + high) / 2;
            if row(middle)?.offset_top() < position { low = middle + 1 } else { high = middle }
        }
        row(low)
    }
}
