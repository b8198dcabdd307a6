//! Storing and forgetting credentials. Their values never come back to the window.

use coppice_protocol::{PatrolList, Secret, SetPatrolCredential};

use crate::prelude::*;

pub fn view(list: Memo<PatrolList>) -> AnyView {
    let row = |(name, origin): (String, String)| {
        let forget = SetPatrolCredential { name: name.clone(), origin: String::new(), secret: None };
        view! {
            <div class="task-row">
                {icon(lu::LuKeyRound)}
                <span class="menu-text">{name.clone()}<small>{origin}</small></span>
                {icon_button(lu::LuTrash2, t!("patrol-forget", name = name), move || app().act(forget.clone()))}
            </div>
        }
        .into_any()
    };
    view! {
        <div class="patrol-heading">
            <h3>{t!("patrol-credentials")}</h3>
            {button("button small", t!("patrol-add-credential"), || app().show_dialog(form))}
        </div>
        <For each=move || list.get().credentials key=Clone::clone children=row />
        {when(move || list.read().credentials.is_empty(), || view! { <small>{t!("patrol-credentials-text")}</small> })}
    }
    .into_any()
}

fn form() -> AnyView {
    let ([name, origin, value], error) =
        ([(); 3].map(|()| RwSignal::new(String::new())), RwSignal::new(None));
    let save = move || {
        let request =
            SetPatrolCredential { name: name.get(), origin: origin.get(), secret: Some(Secret(value.get())) };
        spawn_local(async move {
            match call(request).await {
                Ok(()) => app().close_dialog(),
                Err(cause) => _ = error.try_set(Some(cause)),
            }
        });
    };
    let field = move |label: String, value, placeholder: &str, secret| {
        let placeholder = placeholder.to_owned();
        view! { <div class="field"><span>{label.clone()}</span><TextInput label value placeholder secret enter=save /></div> }.into_any()
    };
    view! {
        <Dialog title=t!("patrol-add-credential")>
            <div class="dialog-body">
                <p class="muted">{t!("patrol-credentials-text")}</p>
                {field(t!("patrol-credential-name"), name, "shop-password", false)}
                {field(t!("patrol-credential-origin"), origin, "https://shop.example.com", false)}
                {field(t!("patrol-credential-value"), value, "", true)}
                {error_of(error)}
            </div>
            <footer>{cancel_button()}{button("button primary", t!("save"), save)}</footer>
        </Dialog>
    }
    .into_any()
}
