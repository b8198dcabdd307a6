//! Guest agents: their page in Settings, and their places in the model menu and on the first run.

mod form;

use coppice_protocol::{ChangeSetting, CheckGuest, GuestInfo, ListGuests, ModelChoice};

use crate::{
    extensions::{Feature, SettingsPage},
    prelude::*,
    settings::{
        Page,
        entries::{self, badge},
    },
};

const ID: &str = "guests";

pub static FEATURE: Feature = Feature {
    settings_pages: &[SettingsPage { id: ID, title: || t!("plugin-guests"), icon: lu::LuBot, view: page }],
    ..Feature::NONE
};

fn listed() -> (Loaded<Vec<GuestInfo>>, Memo<Vec<GuestInfo>>) {
    let loaded = load(|| ListGuests);
    entries::keep_fresh(loaded, ID);
    (loaded, Memo::new(move |_| loaded.with(Clone::clone).unwrap_or_default()))
}

/// Empty while it loads, and when guests are switched off.
pub fn all() -> Memo<Vec<GuestInfo>> {
    listed().1
}

/// The installed ones, as a group of the model menu.
pub fn menu_items(
    guests: Vec<GuestInfo>,
    current: Option<ModelChoice>,
    choose: impl Fn(ModelChoice) + Copy + Send + Sync + 'static,
) -> Vec<MenuItem> {
    let item = |guest: &GuestInfo| {
        let choice = ModelChoice::guest(&guest.id);
        let is_current = current.as_ref() == Some(&choice);
        MenuItem::new(guest.name.clone(), move || choose(choice.clone())).checked(is_current)
    };
    let mut items: Vec<_> = guests.iter().filter(|guest| guest.installed).map(item).collect();
    if items.is_empty() && !guests.is_empty() && app().dialog.read().is_none() {
        items.push(
            MenuItem::new(t!("guests-more"), || crate::settings::open(Page::Feature(ID))).icon(lu::LuBot),
        );
    }
    items.into_iter().map(|item| item.group(t!("plugin-guests"))).collect()
}

fn make_default(id: &str) {
    app().change_setting(ChangeSetting::Model(ModelChoice::guest(id)));
}

/// For someone who has an agent already, and so needs no key.
pub fn invitation() -> AnyView {
    let guests = all();
    let offer = |GuestInfo { id, name, .. }| {
        button("button small", t!("guests-use", name = name), move || make_default(&id))
    };
    let offers = move || guests.get().into_iter().filter(|guest| guest.installed).map(offer).collect_view();
    when(
        move || guests.read().iter().any(|guest| guest.installed),
        move || view! { <p class="guests-invitation">{t!("guests-have-one")}{offers}</p> },
    )
}

fn page() -> AnyView {
    let (adding, (loaded, guests)) = (RwSignal::new(false), listed());
    let list = move || {
        let key = |guest: &GuestInfo| (guest.id.clone(), guest.command.clone(), guest.installed);
        let body = move || {
            view! {
                <For each=move || guests.get() key=key children=row />
                <p class="guests-safety">{icon(lu::LuShieldCheck)}{t!("guests-safety")}</p>
            }
        };
        let add = button("button small", t!("guests-add"), move || adding.set(true));
        (entries::heading(t!("plugin-guests"), t!("guests-text"), add), loaded.view(body)).into_any()
    };
    let screen = move |is_adding| if is_adding { form::view(adding, guests) } else { list() };
    view! { <div class="setup-page">{keyed(move || adding.get(), screen)}</div> }.into_any()
}

fn row(GuestInfo { id, name, command, installed, setup }: GuestInfo) -> AnyView {
    let id = StoredValue::new(id);
    let is_default = move || app().setting(|it| it.model == Some(ModelChoice::guest(&id.read_value())));
    let marks = (
        when(is_default, || badge("", t!("guests-default"))),
        if installed { badge("good", t!("guests-installed")) } else { badge("", t!("guests-missing")) },
    );
    let details = move || {
        let (busy, error, found) = (RwSignal::new(false), RwSignal::new(None), RwSignal::new(None));
        let check = move || {
            if busy.get() {
                return;
            }
            let request = CheckGuest { id: id.get_value() };
            busy.set(true);
            error.set(None);
            found.set(None);
            spawn_local(async move {
                match call(request).await {
                    Ok(name) => _ = found.try_set(Some(name)),
                    Err(failure) => _ = error.try_set(Some(failure)),
                }
                busy.try_set(false);
            });
        };
        let remove = move || {
            app().change_setting(ChangeSetting::PluginValue {
                id: ID.into(),
                key: id.get_value(),
                value: None,
            })
        };
        let works = |name: String| view! { <span class="connected" role="status">{icon(lu::LuCircleCheck)}{t!("guests-works", name = name)}</span> };
        let commands = setup.clone().map(|(install, sign_in)| {
            (
                (!installed).then(|| entries::place(t!("guests-install"), install)),
                entries::place(t!("guests-sign-in"), sign_in),
            )
        });
        let default =
            move || button("button small", t!("guests-make-default"), move || make_default(&id.read_value()));
        view! {
            {commands}
            {error_of(error)}
            <div class="actions">
                {move || found.get().map(works)}
                {when(move || busy.get(), spinner)}
                <span class="spacer" />
                {setup.is_none().then(|| button("button small", t!("guests-remove"), remove))}
                {button("button small", t!("guests-check"), check)}
                {when(move || installed && !is_default(), default)}
            </div>
        }
    };
    entries::entry(name, command, marks, details)
}
