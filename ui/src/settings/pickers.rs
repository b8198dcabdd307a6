//! The menus for a model and for a permission.

use coppice_protocol::{Effort, GuestInfo, ModelChoice, Permission};

use super::Page;
use crate::{panels::guests, prelude::*};

/// Every provider's models, under its name.
pub fn model_items(
    current: Option<ModelChoice>,
    choose: impl Fn(ModelChoice) + Copy + Send + Sync + 'static,
) -> Vec<MenuItem> {
    let mut items = Vec::new();
    for provider in app().setting(|settings| settings.providers.clone()) {
        for model in provider.models {
            let effort = current.as_ref().filter(|it| it.provider == provider.id).and_then(|it| it.effort);
            let choice = ModelChoice { provider: provider.id.clone(), model: model.clone(), effort };
            let is_current = current.as_ref() == Some(&choice);
            let item = MenuItem::new(model, move || choose(choice.clone()));
            items.push(item.group(provider.name.clone()).checked(is_current));
        }
    }
    items
}

/// For what runs a session: a model, or a guest agent.
pub fn model_picker(
    current: Signal<Option<ModelChoice>>,
    choose: impl Fn(ModelChoice) + Copy + Send + Sync + 'static,
    open: RwSignal<bool>,
) -> AnyView {
    picker_with(guests::all().into(), current, choose, open)
}

pub fn picker_with(
    guests: Signal<Vec<GuestInfo>>,
    current: Signal<Option<ModelChoice>>,
    choose: impl Fn(ModelChoice) + Copy + Send + Sync + 'static,
    open: RwSignal<bool>,
) -> AnyView {
    let name = move |choice: ModelChoice| {
        let guest = guests.get().into_iter().find(|guest| ModelChoice::guest(&guest.id) == choice);
        guest.map_or(choice.model, |guest| guest.name)
    };
    let models = move || {
        let mut items = model_items(current.get(), choose);
        items.extend(guests::menu_items(guests.get(), current.get(), choose));
        if app().dialog.read().is_none() {
            items.push(MenuItem::new(t!("manage-models"), || super::open(Page::Models)).icon(lu::LuSettings));
        }
        items
    };
    let efforts = move || {
        let Some(current) = current.get() else { return Vec::new() };
        let item = |effort| {
            let choice = ModelChoice { effort, ..current.clone() };
            let item = MenuItem::new(effort_name(effort), move || choose(choice.clone()));
            item.group(t!("effort")).checked(current.effort == effort)
        };
        [None, Some(Effort::Off), Some(Effort::Low), Some(Effort::High), Some(Effort::Max)].map(item).into()
    };
    let effort = move || {
        view! {
            <Menu label=t!("effort") class="picker effort" items=efforts>
                {icon(lu::LuLightbulb)}
                <span class="subject">{move || effort_name(current.get().and_then(|choice| choice.effort))}</span>
            </Menu>
        }
    };
    view! {
        <Menu label=t!("model") class="picker" items=models open>
            <span class="subject">{move || current.get().map_or_else(|| t!("no-model"), name)}</span>
            {icon(lu::LuChevronDown)}
        </Menu>
        {when(move || current.read().as_ref().is_some_and(|choice| !choice.is_guest()), effort)}
    }
    .into_any()
}

fn effort_name(effort: Option<Effort>) -> String {
    match effort {
        None => t!("effort-auto"),
        Some(Effort::Off) => t!("effort-off"),
        Some(Effort::Low) => t!("effort-low"),
        Some(Effort::High) => t!("effort-high"),
        Some(Effort::Max) => t!("effort-max"),
    }
}

pub fn permission_picker(
    current: Signal<Permission>,
    choose: impl Fn(Permission) + Copy + Send + Sync + 'static,
    open: RwSignal<bool>,
) -> AnyView {
    let item = move |permission| {
        let (symbol, name, text) = describe(permission);
        MenuItem::new(name, move || choose(permission))
            .icon(symbol)
            .hint(text)
            .checked(current.get() == permission)
    };
    let current = Memo::new(move |_| current.get());
    let face = move || {
        let (symbol, name, _) = describe(current.get());
        let is_risky = current.get() == Permission::DangerFullAccess;
        view! { <span class="picker-face" class:risky=is_risky>{icon(symbol)}<span class="subject">{name}</span></span> }
    };
    view! {
        <Menu label=t!("permission") class="picker" items=move || Vec::from(Permission::ALL.map(item)) open>
            {face}
            {icon(lu::LuChevronDown)}
        </Menu>
    }
    .into_any()
}

fn describe(permission: Permission) -> (Icon, String, String) {
    match permission {
        Permission::ReadOnly => (lu::LuEye, t!("permission-read-only"), t!("permission-read-only-text")),
        Permission::WorkspaceWrite => {
            (lu::LuShieldCheck, t!("permission-write"), t!("permission-write-text"))
        }
        Permission::Auto => (lu::LuWandSparkles, t!("permission-auto"), t!("permission-auto-text")),
        Permission::DangerFullAccess => (lu::LuShieldOff, t!("permission-full"), t!("permission-full-text")),
    }
}
