//! Which parts of the window are open, and how wide they are.

use coppice_protocol::Focus;

use super::{Panes, remembered};
use crate::prelude::*;

/// Below this width the open sidebar covers the chat. The style sheet has the same number.
const NARROW: f64 = 900.0;
/// Below this width the two sidebars would leave the chat too little, so they take turns.
const TIGHT: f64 = 1100.0;

#[derive(Clone, Copy)]
pub struct Layout {
    pub sidebar_open: RwSignal<bool>,
    pub sidebar_width: RwSignal<i32>,
    pub side_open: RwSignal<bool>,
    pub side_width: RwSignal<i32>,
    /// The id of the panel that was last opened in the right sidebar. Setting it shows that panel.
    pub side_panel: RwSignal<Option<String>>,
    /// While the right sidebar is split.
    pub panes: RwSignal<Option<Panes>>,
    /// As they were when they were last joined, for the next split.
    pub joined_panes: RwSignal<Option<Panes>>,
    /// The upper pane's share of the height, in thousandths.
    pub upper_share: RwSignal<i32>,
    /// The id of the panel in the centre. `None` is the chat.
    pub tab: RwSignal<Option<String>>,
    /// That panel has a message box, which stands in for the composer's.
    pub tab_has_box: RwSignal<bool>,
    /// What a command asked a panel, by its id, to show. The panel takes it.
    pub focus: RwSignal<Option<(String, Focus)>>,
    /// The key of a row, or the id of an event, that the chat should scroll to.
    pub wanted_row: RwSignal<Option<String>>,
    /// A command that was chosen elsewhere. The composer takes it.
    pub wanted_command: RwSignal<Option<coppice_protocol::CommandInfo>>,
    pub split_diffs: RwSignal<bool>,
}

impl Layout {
    pub(super) fn new() -> Self {
        let layout = Self {
            sidebar_open: remembered("sidebar-open", true),
            sidebar_width: remembered("sidebar-width", 280),
            side_open: remembered("side-open", false),
            side_width: remembered("side-width", 440),
            side_panel: remembered("side-panel", None),
            panes: remembered("side-panes", None),
            joined_panes: RwSignal::default(),
            upper_share: remembered("side-upper-share", 500),
            tab: RwSignal::default(),
            tab_has_box: RwSignal::default(),
            focus: RwSignal::default(),
            wanted_row: RwSignal::default(),
            wanted_command: RwSignal::default(),
            split_diffs: remembered("split-diffs", false),
        };
        let width = RwSignal::new(window_width());
        window_event_listener(ev::resize, move |_| width.set(window_width()));
        let is_crowded =
            Memo::new(move |_| width.get() < if layout.side_open.get() { TIGHT } else { NARROW });
        // The sidebar folds when room runs out, and comes back with the room if it was open.
        Effect::new(move |was_open: Option<bool>| {
            let is_open = layout.sidebar_open.get_untracked();
            layout.sidebar_open.set(!is_crowded.get() && (is_open || was_open == Some(true)));
            is_open
        });
        let show = move |id: &Option<String>, _: Option<&_>, _| {
            layout
                .panes
                .update(|panes| _ = panes.as_mut().zip(id.as_ref()).map(|(panes, id)| panes.show(id)));
        };
        Effect::watch(move || layout.side_panel.get(), show, false);
        layout.uncover();
        layout
    }

    /// Whether this panel is on screen in the right sidebar.
    pub fn shows_beside(self, id: &str) -> bool {
        self.side_open.get()
            && match &*self.panes.read() {
                Some(panes) => panes.both.iter().any(|pane| pane.shown == id),
                None => self.side_panel.read().as_deref() == Some(id),
            }
    }

    /// Leaves one pane, with this panel.
    pub fn join(self, id: String) {
        let panes = self.panes.try_update(Option::take).flatten();
        self.joined_panes.set(panes.filter(|panes| panes.both.iter().all(|pane| !pane.tabs.is_empty())));
        self.side_panel.set(Some(id));
    }

    /// Closes a panel's tab, its pane with the last tab, and the right sidebar with the last pane.
    pub fn close_beside(self, id: &str) {
        match self.panes.try_update(|panes| panes.as_mut().map(|panes| panes.close(id))).flatten() {
            Some(Some(left)) => self.join(left),
            Some(None) => {}
            None => self.side_open.set(false),
        }
    }

    /// Folds the sidebar if it covers the chat.
    pub fn uncover(self) {
        if window_width() < NARROW {
            self.sidebar_open.set(false);
        }
    }
}

/// A window that is not shown yet has no width, and counts as wide.
fn window_width() -> f64 {
    let width = window().inner_width().ok().and_then(|width| width.as_f64());
    width.filter(|width| *width > 0.0).unwrap_or(f64::MAX)
}
