//! Folder trust, permission rules and the `auto` permission.

mod auto;
mod rules;
mod trust;

use coppice_protocol::{PermissionsChanged, Update};

use crate::{
    extensions::{Feature, SettingsPage},
    prelude::*,
    state::listen,
};

const ID: &str = "permissions";

pub static FEATURE: Feature = Feature {
    workspace_docks: &[trust::dock],
    settings_pages: &[SettingsPage { id: ID, title: || t!("permissions"), icon: lu::LuShield, view: page }],
    ..Feature::NONE
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Section {
    Rules,
    Trust,
    Auto,
}

fn page() -> AnyView {
    let section = RwSignal::new(Section::Rules);
    let sections = vec![
        (Section::Rules, None, t!("rules")),
        (Section::Trust, None, t!("trust-folders")),
        (Section::Auto, None, t!("auto-section")),
    ];
    let body = |section| match section {
        Section::Rules => rules::section(),
        Section::Trust => trust::section(),
        Section::Auto => auto::section(),
    };
    view! {
        <div class="permissions">
            {choice(Choice::Radios, t!("permissions"), sections, move || section.get(), move |next| section.set(next))}
            {keyed(move || section.get(), body)}
        </div>
    }
    .into_any()
}

fn changes() -> Trigger {
    let changed = Trigger::new();
    listen(move |numbered| {
        if numbered.update == Update::Resync || numbered.update.news::<PermissionsChanged>().is_some() {
            changed.notify();
        }
    });
    changed
}
