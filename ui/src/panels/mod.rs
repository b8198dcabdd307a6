//! The features of the window. A new one is a folder here and a line in [`FEATURES`].

pub mod addons;
pub mod aitelier;
pub mod articles;
pub mod autopilot;
pub mod branches;
mod changes;
pub mod compaction;
pub mod coverage;
pub mod explorer;
mod feedback;
pub mod goals;
pub mod guests;
pub mod hooks;
pub mod images;
pub mod import;
pub mod jobs;
pub mod lookup;
pub mod maths;
pub mod mcp;
pub mod memory;
pub mod mentions;
pub mod mind;
pub mod outside;
pub mod overview;
pub mod passport;
pub mod patrol;
pub mod permissions;
pub mod plan;
mod present;
pub mod presets;
mod pull_request;
pub mod questions;
mod race;
pub mod review;
mod schedules;
pub mod scoreboard;
pub mod skills;
pub mod subagents;
pub mod subtitles;
pub mod terminal;
pub mod thinking;
mod timeline;
pub mod todos;
pub mod tour;
mod trajectory;
pub mod usage;
pub mod web;
pub mod work_state;
pub mod workflows;

use crate::{
    extensions::{Feature, SidebarItem, each},
    prelude::*,
};

/// In the order of their tabs, docks and buttons.
pub static FEATURES: &[&Feature] = &[
    &HISTORY,
    &todos::FEATURE,
    &questions::FEATURE,
    &plan::FEATURE,
    &goals::FEATURE,
    &jobs::FEATURE,
    &subagents::FEATURE,
    &presets::FEATURE,
    &skills::FEATURE,
    &hooks::FEATURE,
    &mcp::FEATURE,
    &outside::FEATURE,
    &web::FEATURE,
    &permissions::FEATURE,
    &usage::FEATURE,
    &explorer::FEATURE,
    &present::FEATURE,
    &terminal::FEATURE,
    &pull_request::FEATURE,
    &schedules::FEATURE,
    &compaction::FEATURE,
    &mind::FEATURE,
    &scoreboard::FEATURE,
    &work_state::FEATURE,
    &passport::FEATURE,
    &memory::FEATURE,
    &autopilot::FEATURE,
    &feedback::FEATURE,
    &addons::FEATURE,
    &guests::FEATURE,
    &import::FEATURE,
    &workflows::FEATURE,
    &subtitles::FEATURE,
    &patrol::FEATURE,
    &aitelier::FEATURE,
    &tour::FEATURE,
];

#[rustfmt::skip]
static HISTORY: Feature = Feature {
    panels: &[
        Panel { id: "timeline", title: || t!("timeline"), icon: lu::LuHistory, tab: true, side: true, view: timeline::view },
        Panel { id: "changes", title: || t!("changes"), icon: lu::LuFileDiff, tab: false, side: true, view: changes::view },
        Panel { id: "thinking", title: || t!("thinking"), icon: lu::LuLightbulb, tab: true, side: true, view: thinking::view },
        Panel { id: "trajectory", title: || t!("trajectory"), icon: lu::LuChartNoAxesGantt, tab: true, side: false, view: trajectory::view },
        Panel { id: "review", title: || t!("review"), icon: lu::LuListChecks, tab: false, side: true, view: review::view },
        Panel { id: "coverage", title: || t!("coverage"), icon: lu::LuShield, tab: false, side: true, view: coverage::view },
    ],
    docks: &[branches::strip, thinking::strip, review::strip],
    composer_buttons: &[branches::composer_buttons],
    tool_cards: &[(coppice_protocol::SEQUENTIAL_TOOL, thinking::chain::card)],
    row_actions: &[branches::row_buttons],
    sidebar_items: &[SidebarItem { title: || t!("overview"), icon: lu::LuNetwork, open: || overview::open(app().session.get_untracked()) }],
    ..Feature::NONE
};

pub struct Panel {
    /// What a command's `CommandOutcome::Panel` names.
    pub id: &'static str,
    pub title: fn() -> String,
    pub icon: Icon,
    /// It is a tab in the centre, beside Chat.
    pub tab: bool,
    /// It is offered in the right sidebar.
    pub side: bool,
    /// Called again whenever the scope changes.
    pub view: fn(Scope) -> AnyView,
}

/// What a panel is about.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Scope {
    pub workspace: WorkspaceId,
    /// `None` on the new-session screen.
    pub session: Option<SessionId>,
}

fn find(id: &str) -> Option<&'static Panel> {
    each(|it| it.panels).find(|panel| panel.id == id)
}

/// Shows a panel, beside the chat if it can stand there, or else a dialog or a page of Settings. False if there is none.
pub fn open(id: &str) -> bool {
    let layout = app().layout;
    if let Some((_, show)) = each(|it| it.dialogs).find(|(name, _)| *name == id) {
        show();
        return true;
    }
    let Some(panel) = find(id) else {
        let page = each(|it| it.settings_pages).find(|page| page.id == id);
        return page.map(|page| crate::settings::open(crate::settings::Page::Feature(page.id))).is_some();
    };
    if layout.tab.get_untracked().as_deref() == Some(id) {
        return true;
    }
    if panel.side {
        layout.side_panel.set(Some(id.to_owned()));
        layout.side_open.set(true);
    } else {
        layout.tab.set(Some(id.to_owned()));
    }
    true
}

/// A panel's view for whatever is on screen.
pub fn mount(id: &str) -> AnyView {
    let Some(panel) = find(id) else { return ().into_any() };
    let scope = || Some(Scope { workspace: app().workspace()?.id, session: app().session.get() });
    let view = |scope: Option<Scope>| match scope {
        Some(scope) => (panel.view)(scope),
        None => empty(lu::LuFolder, t!("no-folder"), t!("no-folder-text")),
    };
    view! { <div class="panel" role="tabpanel" aria-label=(panel.title)()>{keyed(scope, view)}</div> }
        .into_any()
}
