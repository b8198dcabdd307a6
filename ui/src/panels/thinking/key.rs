//! The masked field that `/key` opens.

use coppice_protocol::{ChangeSetting, KeyHolder, Secret, SetMcpKey};

use crate::prelude::*;

pub fn ask(holder: KeyHolder, name: String) {
    let names = (holder, name);
    app().show_dialog(move || {
        let (names, key, error) =
            (StoredValue::new(names.clone()), RwSignal::new(String::new()), RwSignal::new(None));
        let save = move || {
            let ((holder, name), key) = (names.get_value(), Secret(key.get()));
            spawn_local(async move {
                let saved = match holder {
                    KeyHolder::Provider(provider) => call(ChangeSetting::Key { provider, key })
                        .await
                        .map(|it| app().settings.set(Some(it))),
                    KeyHolder::Server { server, slot } => call(SetMcpKey { server, slot, key }).await,
                };
                match saved {
                    Ok(()) => {
                        app().notice.set(Some(t!("key-command-saved", name = name)));
                        app().close_dialog();
                    }
                    Err(cause) => _ = error.try_set(Some(cause)),
                }
            });
        };
        view! {
            <Dialog title=t!("key-command-title", name = names.get_value().1)>
                <div class="dialog-body">
                    <TextInput label=t!("key-command-field") value=key secret=true enter=save />
                    <p class="muted">{t!("key-command-text")}</p>
                    {error_of(error)}
                </div>
                <footer>{cancel_button()}{button("button primary", t!("save"), save)}</footer>
            </Dialog>
        }
    });
}
