//! The masked field that `/key` opens.

use coppice_protocol::{ChangeSetting, Secret};

use crate::prelude::*;

pub fn ask(provider: String, name: String) {
    let names = (provider, name);
    app().show_dialog(move || {
        let (names, key, error) =
            (StoredValue::new(names.clone()), RwSignal::new(String::new()), RwSignal::new(None));
        let save = move || {
            let ((provider, name), key) = (names.get_value(), Secret(key.get()));
            spawn_local(async move {
                match call(ChangeSetting::Key { provider, key }).await {
                    Ok(settings) => {
                        app().settings.set(Some(settings));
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
