//! Other people's plugins: their panels, and the top of the Plugins page.

mod bridge;
mod install;
mod page;
mod theme;

use coppice_protocol::{ADDONS_PLUGIN, Addon, GetAddonPanel, ListAddons};
pub use page::page;

use super::{Panel, Scope};
use crate::{
    extensions::Feature,
    prelude::*,
    settings::{self, Page, entries},
    state::remembered,
};

pub static FEATURE: Feature = Feature {
    panels: &[Panel {
        id: ADDONS_PLUGIN,
        title: || t!("addons-panels"),
        icon: lu::LuPuzzle,
        tab: false,
        side: true,
        view,
    }],
    ..Feature::NONE
};

fn installed() -> (Loaded<Vec<Addon>>, Memo<Vec<Addon>>) {
    let loaded = load(|| ListAddons);
    entries::keep_fresh(loaded, ADDONS_PLUGIN);
    (loaded, Memo::new(move |_| loaded.with(Clone::clone).unwrap_or_default()))
}

/// One panel of one plugin.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Shown {
    plugin: String,
    index: usize,
    title: String,
    /// With these two, a plugin that is installed anew starts afresh.
    folder: String,
    grants: Vec<&'static str>,
}

impl Shown {
    fn key(&self) -> String {
        format!("{}/{}", self.plugin, self.index)
    }
}

/// One start of a panel.
#[derive(Clone, Copy)]
struct Run {
    /// The person asked for it, so it starts even if it froze the page before.
    again: bool,
    is_stopped: RwSignal<bool>,
}

fn view(scope: Scope) -> AnyView {
    let (loaded, addons) = installed();
    let panels = Memo::new(move |_| {
        let mut panels = Vec::new();
        for addon in addons.read().iter().filter(|addon| addon.enabled) {
            panels.extend(addon.panels.iter().enumerate().map(|(index, title)| Shown {
                plugin: addon.name.clone(),
                index,
                title: title.clone(),
                folder: addon.folder.clone(),
                grants: addon.grants.iter().map(|grant| grant.name()).collect(),
            }));
        }
        panels
    });
    let (wanted, reloads) = (remembered("plugin-panel", String::new()), RwSignal::new(0));
    let is_asked_for = StoredValue::new(false);
    let reload = move || {
        is_asked_for.set_value(true);
        *reloads.write() += 1;
    };
    let chosen = Memo::new(move |_| {
        let panels = panels.read();
        panels.iter().find(|panel| panel.key() == *wanted.read()).or(panels.first()).cloned()
    });
    let tabs = move || {
        let options = panels.read().iter().map(|panel| (panel.key(), None, panel.title.clone())).collect();
        let current = move || chosen.read().as_ref().map(Shown::key).unwrap_or_default();
        choice(Choice::Tabs, t!("addons-panels"), options, current, move |next| wanted.set(next))
    };
    let scope = StoredValue::new(scope);
    let manage = || settings::open(Page::Plugins);
    let bar = move || {
        view! {
            <div class="addon-bar">
                {tabs}
                {icon_button(lu::LuRefreshCw, t!("addons-reload"), reload)}
                {icon_button(lu::LuSettings2, t!("addons-manage"), manage)}
            </div>
        }
    };
    let body = move |(panel, _): (Option<Shown>, u32)| match panel {
        Some(panel) => {
            let again = is_asked_for.try_update_value(std::mem::take).unwrap_or_default();
            let run = Run { again, is_stopped: RwSignal::new(false) };
            let shown = move |is_stopped: bool| {
                if is_stopped {
                    stopped(&panel, reload)
                } else {
                    framed(panel.clone(), scope.get_value(), run)
                }
            };
            keyed(move || run.is_stopped.get(), shown)
        }
        None => view! {
            <div class="addon-invitation">
                {empty(lu::LuPuzzle, t!("addons-no-panels"), t!("addons-no-panels-text"))}
                {button("button small", t!("addons-manage"), manage)}
            </div>
        }
        .into_any(),
    };
    let ready = move || {
        (when(move || !panels.read().is_empty(), bar), keyed(move || (chosen.get(), reloads.get()), body))
    };
    view! { <div class="addon-panels">{loaded.view(ready)}</div> }.into_any()
}

fn stopped(panel: &Shown, reload: impl Fn() + 'static) -> AnyView {
    view! {
        <div class="addon-invitation" role="alert">
            {empty(lu::LuOctagonPause, t!("addons-stopped", name = panel.title.clone()), t!("addons-stopped-text"))}
            {button("button small", t!("addons-start-again"), reload)}
        </div>
    }
    .into_any()
}

fn framed(panel: Shown, scope: Scope, run: Run) -> AnyView {
    let request =
        GetAddonPanel { name: panel.plugin.clone(), panel: panel.index, workspace: scope.workspace.clone() };
    let page = load(move || request.clone());
    page.view(move || {
        bridge::frame(panel.clone(), scope.clone(), run, page.with(Clone::clone).unwrap_or_default())
    })
}
