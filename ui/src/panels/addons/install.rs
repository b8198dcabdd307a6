//! Adding a plugin: where it is, what it asks for, and the person's answer.

use coppice_protocol::{Addon, AddonOffer, AnswerAddonOffer, OfferAddon, PanelGrant};

use crate::{panels::import, prelude::*, settings::entries};

/// With a `source`, it is fetched at once.
pub fn view(source: String, link: bool, close: impl Fn() + Copy + Send + Sync + 'static) -> AnyView {
    let (source, busy) = (RwSignal::new(source), RwSignal::new(false));
    let (offer, error) = (RwSignal::new(None::<AddonOffer>), RwSignal::new(None));
    let is_ready = move || !busy.get() && !source.read().trim().is_empty();
    let look = move || {
        if !untrack(is_ready) {
            return;
        }
        busy.set(true);
        error.set(None);
        let request = OfferAddon { source: source.get_untracked(), link };
        spawn_local(async move {
            match call(request).await {
                Ok(found) => _ = offer.try_set(Some(found)),
                Err(failure) => _ = error.try_set(Some(failure)),
            }
            busy.try_set(false);
        });
    };
    look();
    let form = move || {
        dom::focus_soon(".setup-page .input");
        view! {
            {entries::heading(t!("addons-add"), t!("addons-add-text"), ())}
            <div class="form">
                {import::path_field(t!("addons-where"), "https://example.com/plugin.git", source, Callback::new(move |()| look()))}
                {error_of(error)}
                <div class="actions">
                    <span class="spacer" />
                    {when(move || busy.get(), spinner)}
                    {button("button", t!("cancel"), close)}
                    <button type="button" class="button primary" disabled=move || !is_ready() on:click=move |_| look()>
                        {t!("addons-look")}
                    </button>
                </div>
            </div>
        }
        .into_any()
    };
    let review = move |AddonOffer { id, addon, replaces }: AddonOffer| {
        let id = StoredValue::new(id);
        let answer = move |install| {
            let request = AnswerAddonOffer { id: id.get_value(), install };
            app().attempt(async move { call(request).await.map(|()| close()) });
        };
        dom::focus_soon(".addon-review");
        view! {
            {entries::heading(format!("{} {}", addon.title, addon.version), addon.description.clone(), ())}
            <div class="form addon-review" tabindex="-1">
                {asks(&addon)}
                {entries::place(t!("addons-source"), addon.source.clone())}
                {replaces.filter(|earlier| *earlier != addon.source).map(|source| warning(t!("addons-replaces", source = source)))}
                <div class="actions">
                    <span class="spacer" />
                    {button("button", t!("cancel"), move || answer(false))}
                    {button("button primary", t!("addons-install"), move || answer(true))}
                </div>
            </div>
        }
        .into_any()
    };
    keyed(
        move || offer.read().as_ref().map(|it| it.id.clone()),
        move |_| offer.get_untracked().map_or_else(form, review),
    )
}

/// All that a plugin brings and may do.
pub fn asks(addon: &Addon) -> AnyView {
    let line = |class: &'static str, symbol: Icon, what: String, detail: String| {
        view! { <li class=class>{icon(symbol)}<div><strong>{what}</strong><small>{detail}</small></div></li> }
            .into_any()
    };
    let mut lines = Vec::from_iter(
        addon.server.clone().map(|it| line("addon-runs", lu::LuTriangleAlert, t!("addons-runs"), it)),
    );
    for (symbol, what, names) in [
        (lu::LuPanelRight, t!("addons-has-panels"), &addon.panels),
        (lu::LuSquareSlash, t!("addons-has-commands"), &addon.commands),
        (lu::LuGraduationCap, t!("addons-has-skills"), &addon.skills),
    ] {
        lines.extend((!names.is_empty()).then(|| line("", symbol, what, names.join(", "))));
    }
    lines.extend(addon.grants.iter().map(|grant| match grant {
        PanelGrant::Session => line("", lu::LuMessageSquare, t!("addons-session"), t!("addons-session-text")),
        PanelGrant::Timeline => line("", lu::LuHistory, t!("addons-timeline"), t!("addons-timeline-text")),
        PanelGrant::Compose => line("", lu::LuPencil, t!("addons-compose"), t!("addons-compose-text")),
        PanelGrant::Links => line("", lu::LuExternalLink, t!("addons-links"), t!("addons-links-text")),
    }));
    let problems = addon.problems.iter().cloned().map(warning).collect_view();
    view! { <ul class="addon-asks">{lines}</ul>{problems} }.into_any()
}
