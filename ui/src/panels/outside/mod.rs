//! The page on which other agents and programs are connected to Coppice.

use coppice_protocol::{HookSetup, HookSetups, HookedAgent, ListHookSetups, SetUpHooks};

use crate::{
    extensions::{Feature, SettingsPage},
    prelude::*,
    settings::{entries, setting},
};

pub static FEATURE: Feature = Feature {
    settings_pages: &[SettingsPage {
        id: "outside",
        title: || t!("plugin-outside"),
        icon: lu::LuCable,
        view: page,
    }],
    ..Feature::NONE
};

fn page() -> AnyView {
    let loaded = load(|| ListHookSetups { folder: entries::folder() });
    entries::keep_fresh(loaded, "outside");
    let body = move || {
        let HookSetups { program, setups } = loaded.with(Clone::clone).unwrap_or_default();
        view! {
            {setups.into_iter().map(|setup| switch(loaded, setup)).collect_view()}
            <section>
                <div class="setting-text"><strong>{t!("outside-mcp")}</strong><small>{t!("outside-mcp-text")}</small></div>
                {command(format!("{program} mcp serve"))}
            </section>
            <section>
                <div class="setting-text"><strong>{t!("outside-serve")}</strong><small>{t!("outside-serve-text")}</small></div>
                {command(format!("{program} serve"))}
            </section>
        }
    };
    let heading = entries::heading(t!("plugin-outside"), t!("outside-text"), ());
    view! { <div class="setup-page outside">{heading}{loaded.view(body)}</div> }.into_any()
}

fn switch(loaded: Loaded<HookSetups>, HookSetup { agent, folder, path, .. }: HookSetup) -> AnyView {
    let label = match folder {
        Some(_) => t!("outside-in-folder", agent = agent.name()),
        None => t!("outside-everywhere", agent = agent.name()),
    };
    let text = match agent {
        HookedAgent::ClaudeCode => entries::short_path(&path),
        HookedAgent::Codex => t!("outside-codex-trust", path = entries::short_path(&path)),
    };
    let is_on = move |list: &HookSetups| list.setups.iter().any(|it| it.path == path && it.installed);
    let on = Signal::derive(move || loaded.with(&is_on).unwrap_or_default());
    let folder = StoredValue::new(folder);
    let set = move |installed: bool| {
        let change = SetUpHooks { agent, folder: folder.get_value(), installed };
        app().attempt(async move { call(change).await.map(|_| loaded.reload()) });
    };
    setting(label.clone(), text, view! { <Switch label on set /> })
}

/// A command line, to be copied.
pub fn command(text: String) -> AnyView {
    let shown = text.clone();
    view! { <div class="command-line"><code>{shown}</code>{copy_button(move || text.clone())}</div> }
        .into_any()
}
