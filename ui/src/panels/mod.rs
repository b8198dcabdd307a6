//! The panel registry. A new panel is a folder here and a line in [`PANELS`].

pub mod branches;
mod changes;
pub mod coverage;
pub mod overview;
mod race;
pub mod review;
pub mod thinking;
mod timeline;
mod trajectory;

use crate::prelude::*;

#[rustfmt::skip]
pub static PANELS: &[Panel] = &[
    Panel { id: "timeline", title: || t!("timeline"), icon: lu::LuHistory, tab: true, side: true, view: timeline::view },
    Panel { id: "changes", title: || t!("changes"), icon: lu::LuFileDiff, tab: false, side: true, view: changes::view },
    Panel { id: "thinking", title: || t!("thinking"), icon: lu::LuLightbulb, tab: true, side: true, view: thinking::view },
    Panel { id: "trajectory", title: || t!("trajectory"), icon: lu::LuChartNoAxesGantt, tab: true, side: false, view: trajectory::view },
    Panel { id: "review", title: || t!("review"), icon: lu::LuListChecks, tab: false, side: true, view: review::view },
    Panel { id: "coverage", title: || t!("coverage"), icon: lu::LuShield, tab: false, side: true, view: coverage::view },
];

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
    PANELS.iter().find(|panel| panel.id == id)
}

/// Shows a panel, beside the chat if it can stand there. False if there is no such panel.
pub fn open(id: &str) -> bool {
    let layout = app().layout;
    let Some(panel) = find(id) else { return false };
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
