//! The list of presets in Settings.

use coppice_protocol::{AgentPreset, AgentPresets, ChangeSetting, DeleteAgentPreset, STANDARD_PRESET};

use super::{ID, editor::editor, load_presets, menu, reload_presets, words};
use crate::{prelude::*, settings::setting};

#[derive(Clone, Copy)]
struct Page {
    presets: Loaded<AgentPresets>,
    edited: RwSignal<Option<AgentPreset>>,
}

impl Page {
    fn default_id(self) -> String {
        self.presets.with(|presets| presets.default.clone()).unwrap_or_default()
    }

    async fn save_default(id: &str) -> Result<()> {
        let value = (id != STANDARD_PRESET).then(|| id.into());
        call(ChangeSetting::PluginValue { id: ID.into(), key: "default".into(), value }).await?;
        app().new_session.preset.set(None);
        reload_presets();
        Ok(())
    }

    fn delete(self, id: String) {
        let default = Some(self.default_id()).filter(|default| *default != id);
        app().attempt(async move {
            call(DeleteAgentPreset { id }).await?;
            Self::save_default(default.as_deref().unwrap_or(STANDARD_PRESET)).await
        });
    }
}

pub fn view() -> AnyView {
    let page = Page { presets: load_presets(), edited: RwSignal::new(None) };
    let close = move || {
        page.edited.try_set(None);
        reload_presets();
    };
    let body = move || match page.edited.get() {
        Some(preset) => untrack(|| editor(preset, close)),
        None => page.presets.view(move || list(page)),
    };
    body.into_any()
}

fn list(page: Page) -> AnyView {
    let choose = move |id: String| app().attempt(async move { Page::save_default(&id).await });
    let default =
        menu(t!("presets-default"), page.presets, Signal::derive(move || page.default_id()), choose);
    let rows = move || {
        let AgentPresets { built_in, own, broken, folder, .. } = page.presets.with(Clone::clone)?;
        let none = (own.is_empty() && broken.is_empty()).then(|| t!("presets-none"));
        Some(view! {
            <h3 class="settings-heading">{t!("presets-built-in")}</h3>
            {built_in.into_iter().map(|preset| row(page, preset, false)).collect_view()}
            <h3 class="settings-heading">{t!("presets-own")}</h3>
            {own.into_iter().map(|preset| row(page, preset, true)).collect_view()}
            {broken.iter().map(|(_, error)| failed(error, reload_presets)).collect_view()}
            <p class="presets-folder muted">{none}" "{t!("presets-folder", folder = folder)}</p>
        })
    };
    (setting(t!("presets-default"), t!("presets-default-text"), default), rows).into_any()
}

fn row(page: Page, preset: AgentPreset, is_own: bool) -> AnyView {
    let (name, description) = words(&preset);
    let copy = AgentPreset {
        id: String::new(),
        name: t!("presets-copy-of", name = name.clone()),
        description: description.clone(),
        ..preset.clone()
    };
    let (preset, is_asking) = (StoredValue::new(preset), RwSignal::new(false));
    let (copy, shown) = (StoredValue::new(copy), StoredValue::new(name.clone()));
    let controls = move || match is_asking.get() {
        true => (
            button("button small", t!("cancel"), move || is_asking.set(false)),
            button("button small danger", t!("presets-delete-now"), move || {
                page.delete(preset.get_value().id)
            }),
        )
            .into_any(),
        false => (
            is_own.then(|| {
                icon_button(lu::LuPencil, t!("presets-edit", name = shown.get_value()), move || {
                    page.edited.set(Some(preset.get_value()))
                })
            }),
            icon_button(lu::LuCopy, t!("presets-duplicate", name = shown.get_value()), move || {
                page.edited.set(Some(copy.get_value()))
            }),
            is_own.then(|| {
                icon_button(lu::LuTrash2, t!("presets-delete", name = shown.get_value()), move || {
                    is_asking.set(true)
                })
            }),
        )
            .into_any(),
    };
    setting(name, description, controls)
}
