//! The installed plugins in Settings, above the built-in ones.

use coppice_protocol::{
    ADDON_SERVER_PREFIX, ADDONS_PLUGIN, Addon, AddonChange, ChangeAddon, ListMcpServers, McpStatus,
};

use super::install;
use crate::{
    prelude::*,
    settings::entries::{self, badge},
};

pub fn page(built_in: fn() -> AnyView) -> AnyView {
    // The source to start from, while one is being added.
    let adding = RwSignal::new(None::<(String, bool)>);
    let screen = move |source: Option<(String, bool)>| {
        match source {
        Some((source, link)) => install::view(source, link, move || _ = adding.try_set(None)),
        None => view! {
            {when(|| app().has_plugin(ADDONS_PLUGIN), move || list(adding))}
            <div class="addon-built-in">{entries::heading(t!("addons-built-in"), t!("addons-built-in-text"), ())}</div>
            {built_in()}
        }
        .into_any(),
    }
    };
    view! { <div class="setup-page">{keyed(move || adding.get(), screen)}</div> }.into_any()
}

fn list(adding: RwSignal<Option<(String, bool)>>) -> AnyView {
    let (loaded, addons) = super::installed();
    // A row stays mounted, and unfolded, while it is switched.
    let key = |addon: &Addon| (addon.name.clone(), addon.folder.clone(), addon.version.clone());
    let row = move |first: Addon| {
        row(
            Memo::new(move |_| {
                addons.read().iter().find(|it| it.name == first.name).unwrap_or(&first).clone()
            }),
            adding,
        )
    };
    let body = move || {
        view! {
            <For each=move || addons.get() key=key children=row />
            {when(move || addons.read().is_empty(), || view! { <p class="addon-none">{t!("addons-none")}</p> })}
        }
    };
    let add = button("button small", t!("addons-add"), move || adding.set(Some(Default::default())));
    (entries::heading(t!("plugin-addons"), t!("addons-text"), add), loaded.view(body)).into_any()
}

fn row(addon: Memo<Addon>, adding: RwSignal<Option<(String, bool)>>) -> AnyView {
    let Addon { title, description, version, linked, source, server, .. } = addon.get_untracked();
    let change = move |change| app().act(ChangeAddon { name: addon.read_untracked().name.clone(), change });
    let on = Signal::derive(move || addon.read().enabled);
    let marks = view! {
        {when(move || !addon.read().problems.is_empty(), || badge("bad", t!("addons-broken")))}
        {linked.then(|| badge("", t!("addons-linked")))}
        {(!version.is_empty()).then(|| badge("", version))}
        <Switch label=t!("addons-switch", name = title.clone()) on set=move |on| change(AddonChange::Enable(on)) />
    };
    let details = move || {
        let (removing, again) = (RwSignal::new(false), StoredValue::new((source.clone(), linked)));
        let actions = move || {
            if removing.get() {
                dom::focus_soon(".setup-entry .button.danger");
                let remove = button("button small danger", t!("addons-remove-really"), move || {
                    change(AddonChange::Remove)
                });
                return (button("button small", t!("cancel"), move || removing.set(false)), remove);
            }
            let update =
                button("button small", t!("addons-update"), move || adding.set(Some(again.get_value())));
            (update, button("button small", t!("addons-remove"), move || removing.set(true)))
        };
        view! {
            {move || install::asks(&addon.read())}
            {server.as_ref().map(|_| health(&addon.read_untracked().name))}
            {entries::place(t!("addons-source"), source.clone())}
            <div class="actions">{actions}</div>
        }
    };
    entries::entry(title, description, marks, details)
}

/// Why the plugin's server does not run, if it does not.
fn health(plugin: &str) -> AnyView {
    let (name, loaded) = (
        format!("{ADDON_SERVER_PREFIX}{plugin}"),
        load(|| ListMcpServers { folder: entries::folder(), wait: false }),
    );
    entries::keep_fresh(loaded, "mcp");
    entries::problems(move || {
        let servers = loaded.with(|list| list.servers.clone()).unwrap_or_default();
        let own =
            servers.into_iter().filter(|server| server.name == name && server.status != McpStatus::Connected);
        own.filter_map(|server| Some(server.error?.message)).collect()
    })
}
