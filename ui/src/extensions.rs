//! Where a feature adds to the chat and the sidebar, a line each. Panels are in [`crate::panels`].

use coppice_protocol::{Row, ToolCard};

use crate::{chat::Conversation, prelude::*};

/// Views above the composer of a session, from top to bottom.
pub static DOCKS: &[fn(Conversation) -> AnyView] =
    &[crate::panels::branches::strip, crate::panels::thinking::strip, crate::panels::review::strip];

/// Buttons in the composer of a session, after the permission.
pub static COMPOSER_BUTTONS: &[fn(Conversation) -> AnyView] = &[crate::panels::branches::composer_buttons];

/// By a tool's name, a view that stands in place of the usual row of its calls.
pub static TOOL_CARDS: &[(&str, ToolView)] =
    &[(coppice_protocol::SEQUENTIAL_TOOL, crate::panels::thinking::chain::card)];

/// Buttons under a user message, a stored reply or the end of a turn. `None` passes over a row.
pub static ROW_ACTIONS: &[fn(Conversation, &Row) -> Option<AnyView>] =
    &[crate::panels::branches::row_buttons];

/// Entries at the foot of the sidebar, from top to bottom.
#[rustfmt::skip]
pub static SIDEBAR_ITEMS: &[SidebarItem] = &[
    SidebarItem { title: || t!("overview"), icon: lu::LuNetwork, open: || crate::panels::overview::open(app().session.get_untracked()) },
    SidebarItem { title: || t!("settings"), icon: lu::LuSettings, open: || crate::settings::open(crate::settings::Page::General) },
];

/// Gets the card and the output, which change while the call runs.
pub type ToolView = fn(Conversation, Memo<ToolCard>, Signal<String>) -> AnyView;

pub struct SidebarItem {
    pub title: fn() -> String,
    pub icon: Icon,
    pub open: fn(),
}
