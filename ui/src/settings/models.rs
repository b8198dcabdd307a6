//! The default model, and the providers.

use coppice_protocol::{ChangeSetting, KeySource, Provider};

use super::{model_picker, provider_form, setting};
use crate::prelude::*;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Screen {
    List,
    Add,
    Edit(String),
}

pub fn page() -> AnyView {
    let screen = RwSignal::new(Screen::List);
    let back = Callback::new(move |()| screen.set(Screen::List));
    let view = move |shown| match shown {
        Screen::List => list(screen),
        Screen::Add => provider_form::add(Some(back)),
        Screen::Edit(id) => {
            let provider =
                app().setting(|settings| settings.providers.iter().find(|it| it.id == id).cloned());
            provider.map(|provider| provider_form::edit(provider, back)).into_any()
        }
    };
    keyed(move || screen.get(), view)
}

fn list(screen: RwSignal<Screen>) -> AnyView {
    let default = model_picker(
        Signal::derive(|| app().setting(|settings| settings.model.clone())),
        |model| app().change_setting(ChangeSetting::Model(model)),
        RwSignal::default(),
    );
    let providers = Memo::new(|_| app().setting(|settings| settings.providers.clone()));
    let fetched = RwSignal::new(None);
    let nothing = || empty(lu::LuCpu, t!("no-providers"), t!("no-providers-text"));
    view! {
        {setting(t!("default-model"), t!("default-model-text"), default)}
        <div class="settings-heading">
            <h3>{t!("providers")}</h3>
            {button("button small", t!("add-provider"), move || screen.set(Screen::Add))}
        </div>
        {move || providers.get().into_iter().map(|provider| row(provider, screen, fetched)).collect_view()}
        {when(move || providers.read().is_empty(), nothing)}
    }
    .into_any()
}

fn row(provider: Provider, screen: RwSignal<Screen>, fetched: RwSignal<Option<String>>) -> AnyView {
    let Provider { id, name, base_url, models, key, saved, .. } = provider;
    let key = match key {
        KeySource::None => t!("key-none"),
        KeySource::Saved => t!("key-saved"),
        KeySource::Environment { variable } => t!("key-environment", variable = variable),
    };
    let text = [base_url, t!("model-count", count = models.len()), key].join(" · ");
    let (id, label, removing) = (StoredValue::new(id), StoredValue::new(name.clone()), RwSignal::new(false));
    let controls = move || {
        if removing.get() {
            let remove = move || app().change_setting(ChangeSetting::RemoveProvider(id.get_value()));
            let keep = button("button small", t!("cancel"), move || removing.set(false));
            dom::focus_soon(".setting .button.danger");
            return (keep, button("button small danger", t!("remove-with-key"), remove)).into_any();
        }
        let edit = move || screen.set(Screen::Edit(id.get_value()));
        let remove = t!("remove-provider", name = label.get_value());
        (
            fetch_button(id.get_value(), label.get_value(), fetched),
            icon_button(lu::LuPencil, t!("edit-provider", name = label.get_value()), edit),
            saved.then(|| icon_button(lu::LuTrash2, remove, move || removing.set(true))),
        )
            .into_any()
    };
    setting(name, text, controls)
}

/// `fetched` is the provider whose list last arrived. It outlives the row, which a new list replaces.
fn fetch_button(id: String, name: String, fetched: RwSignal<Option<String>>) -> AnyView {
    let (id, busy) = (StoredValue::new(id), RwSignal::new(false));
    let fetch = move || {
        let id = id.get_value();
        busy.set(true);
        fetched.set(None);
        spawn_local(async move {
            if let Some(settings) = app().report(call(ChangeSetting::FetchModels(id.clone())).await) {
                fetched.try_set(Some(id));
                app().settings.set(Some(settings));
            }
            busy.try_set(false);
        });
    };
    let done = || view! { <small class="connected" role="status">{t!("models-fetched")}</small> };
    (
        when(move || fetched.read().as_ref() == Some(&*id.read_value()), done),
        when(move || busy.get(), spinner),
        icon_button(lu::LuRefreshCw, t!("models-fetch", name = name), fetch),
    )
        .into_any()
}
