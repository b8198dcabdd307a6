//! What a feature can add to the window. The features are listed in [`crate::panels`].

use coppice_protocol::{Row, ToolCard};

use crate::{
    chat::Conversation,
    panels::{FEATURES, Panel},
    prelude::*,
};

pub struct Feature {
    pub panels: &'static [Panel],
    /// Views above the composer that concern the folder, before its first session too.
    pub workspace_docks: &'static [fn(coppice_protocol::WorkspaceSummary) -> AnyView],
    /// Views above the composer of a session, from top to bottom.
    pub docks: &'static [fn(Conversation) -> AnyView],
    /// Buttons in the composer of a session, after the permission.
    pub composer_buttons: &'static [fn(Conversation) -> AnyView],
    /// Small marks in the line of totals under the composer.
    pub status_chips: &'static [fn(Conversation) -> AnyView],
    /// By a tool's name, a view that stands in place of the usual row of its calls.
    pub tool_cards: &'static [(&'static str, ToolView)],
    /// Buttons under a user message, a stored reply or the end of a turn. `None` passes over a row.
    pub row_actions: &'static [RowAction],
    /// Entries at the foot of the sidebar, above Settings.
    pub sidebar_items: &'static [SidebarItem],
    pub settings_pages: &'static [SettingsPage],
    /// Dialogs that a command opens by name, as it would a panel.
    pub dialogs: &'static [(&'static str, fn())],
}

impl Feature {
    pub const NONE: Self = Self {
        panels: &[],
        workspace_docks: &[],
        docks: &[],
        composer_buttons: &[],
        status_chips: &[],
        tool_cards: &[],
        row_actions: &[],
        sidebar_items: &[],
        settings_pages: &[],
        dialogs: &[],
    };
}

/// One kind of contribution, from every feature.
pub fn each<T: 'static>(kind: fn(&'static Feature) -> &'static [T]) -> impl Iterator<Item = &'static T> {
    FEATURES.iter().flat_map(move |feature| kind(feature))
}

pub type RowAction = fn(Conversation, &Row) -> Option<AnyView>;

pub struct SettingsPage {
    pub id: &'static str,
    pub title: fn() -> String,
    pub icon: Icon,
    pub view: fn() -> AnyView,
}

/// Gets the card and the output, which change while the call runs.
pub type ToolView = fn(Conversation, Memo<ToolCard>, Signal<String>) -> AnyView;

pub struct SidebarItem {
    pub title: fn() -> String,
    pub icon: Icon,
    pub open: fn(),
}
