//! The settings dialog, the first-run screen, and the pickers that they share with the composer.

mod about;
pub mod entries;
mod general;
mod models;
mod pickers;
mod provider_form;
mod storage;

use coppice_protocol::{ChangeSetting, PluginInfo};

pub use self::pickers::{model_items, model_picker, permission_picker, picker_with};
use crate::{i18n, prelude::*, transport};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Page {
    General,
    Models,
    Plugins,
    Storage,
    About,
    /// By the id of a [`SettingsPage`](crate::extensions::SettingsPage).
    Feature(&'static str),
}

pub fn open(page: Page) {
    // Made outside the view, so that the page stays when a change of language mounts it again.
    let page = ArcRwSignal::new(page);
    app().show_dialog(move || dialog(page.clone().into()));
}

pub fn pages() -> Vec<(Page, Option<Icon>, String)> {
    let mut pages = vec![
        (Page::General, Some(lu::LuSlidersHorizontal), t!("settings-general")),
        (Page::Models, Some(lu::LuCpu), t!("settings-models")),
        (Page::Plugins, Some(lu::LuPuzzle), t!("settings-plugins")),
        (Page::Storage, Some(lu::LuHardDrive), t!("settings-storage")),
        (Page::About, Some(lu::LuInfo), t!("about")),
    ];
    pages.splice(2..2, added().map(|page| (Page::Feature(page.id), Some(page.icon), (page.title)())));
    pages
}

fn added() -> impl Iterator<Item = &'static crate::extensions::SettingsPage> {
    crate::extensions::each(|it| it.settings_pages)
}

fn dialog(page: RwSignal<Page>) -> AnyView {
    let body = move |page| match page {
        Page::General => general::page(),
        Page::Models => models::page(),
        Page::Plugins => crate::panels::addons::page(plugins),
        Page::Storage => storage::page(),
        Page::About => about::page(),
        Page::Feature(id) => added().find(|page| page.id == id).map(|page| (page.view)()).into_any(),
    };
    view! {
        <Dialog title=t!("settings") class="large settings">
            <div class="settings-layout">
                {choice(Choice::Tabs, t!("settings-pages"), pages(), move || page.get(), move |next| page.set(next))}
                <div class="settings-page" role="tabpanel">{keyed(move || page.get(), body)}</div>
            </div>
            <footer>
                <p class="muted">"Coppice "{app().setting(|settings| settings.version.clone())}</p>
                {button("button small", t!("open-config"), || app().attempt(transport::open_config()))}
            </footer>
        </Dialog>
    }
    .into_any()
}

/// A name and an explanation, with a control beside them.
pub fn setting(name: String, text: String, control: impl IntoView + 'static) -> AnyView {
    view! {
        <div class="setting">
            <div class="setting-text"><strong>{name}</strong><small>{text}</small></div>
            {control.into_any()}
        </div>
    }
    .into_any()
}

fn plugins() -> AnyView {
    let plugins = || app().setting(|settings| settings.plugins.clone());
    let row = move |plugin: PluginInfo| {
        let name = i18n::text_or(&format!("plugin-{}", plugin.id), &plugin.name);
        let summary = i18n::text_or(&format!("plugin-{}-summary", plugin.id), &plugin.summary);
        let id = StoredValue::new(plugin.id);
        let on = Signal::derive(move || {
            plugins().iter().any(|other| other.id == *id.read_value() && other.enabled)
        });
        let set = move |enabled| app().change_setting(ChangeSetting::Plugin { id: id.get_value(), enabled });
        let tools =
            plugin.tools.into_iter().map(|tool| view! { <code class="badge">{tool}</code> }).collect_view();
        setting(
            name.clone(),
            summary,
            view! { <span class="plugin-tools">{tools}</span><Switch label=name on set /> },
        )
    };
    view! { <For each=plugins key=|plugin| plugin.id.clone() children=row /> }.into_any()
}

pub fn first_run() -> AnyView {
    view! {
        <div class="first-run">
            <div class="hero-title">{logo()}<h1>{t!("welcome")}</h1></div>
            <p class="hero-text">{t!("welcome-text")}</p>
            {crate::panels::tour::invitation()}
            {crate::panels::import::invitation()}
            {crate::panels::guests::invitation()}
            <div class="card">{provider_form::add(None)}</div>
        </div>
    }
    .into_any()
}
