//! The page that connects an AItelier server.

use coppice_protocol::{AITELIER_URL, AitelierHealth, CheckAitelier, ConnectAitelier, Secret};

use crate::{
    extensions::{Feature, SettingsPage},
    prelude::*,
    settings::entries::{self, badge},
};

#[rustfmt::skip]
pub static FEATURE: Feature = Feature {
    settings_pages: &[SettingsPage { id: "aitelier", title: || t!("plugin-aitelier"), icon: lu::LuFactory, view: page }],
    ..Feature::NONE
};

fn page() -> AnyView {
    let loaded = load(|| CheckAitelier);
    let health = Memo::new(move |_| loaded.with(Clone::clone).flatten());
    let state = move || match health.get() {
        _ if loaded.pending.get() => spinner(),
        None => badge("", t!("aitelier-off")),
        Some(AitelierHealth { problem: None, .. }) => badge("good", t!("aitelier-connected")),
        Some(_) => badge("bad", t!("aitelier-trouble")),
    };
    let form = move || {
        let url = RwSignal::new(health.get().map_or(AITELIER_URL.into(), |health| health.url));
        let (token, error) = (RwSignal::new(String::new()), RwSignal::new(None));
        // Saving the same address with an empty field would only drop the token.
        let is_edited = move || !token.read().is_empty() || health.get().is_none_or(|it| it.url != url.get());
        let connect = move || {
            if !is_edited() {
                return;
            }
            let request = ConnectAitelier { url: url.get(), token: Secret(token.get()) };
            spawn_local(async move {
                if error.try_set(call(request).await.err()).is_none() {
                    loaded.reload();
                }
            });
        };
        let field = move |label: String, value, placeholder: String, secret| {
            view! { <div class="field"><span>{label.clone()}</span><TextInput label value placeholder secret enter=connect /></div> }
        };
        view! {
            <div class="form">
                {field(t!("aitelier-address"), url, String::new(), false)}
                {field(t!("aitelier-token"), token, t!("aitelier-token-hint"), true)}
                {error_of(error)}
                {move || health.get().and_then(|health| health.problem).map(|problem| warning(problem.to_string()))}
                <div class="actions">
                    <small class="spacer">{t!("aitelier-next")}</small>
                    {when(move || health.read().is_some(), move || button("button", t!("aitelier-check"), move || loaded.reload()))}
                    {when(is_edited, move || button("button primary", t!("aitelier-connect"), connect))}
                </div>
            </div>
        }
    };
    let heading = entries::heading(t!("plugin-aitelier"), t!("plugin-aitelier-summary"), state);
    view! { <div class="setup-page">{heading}{loaded.view(form)}</div> }.into_any()
}
