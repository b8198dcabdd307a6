//! Adding an agent of the person's own.

use coppice_protocol::{ChangeSetting, GuestInfo};
use serde_json::json;

use crate::{prelude::*, settings::entries};

pub fn view(open: RwSignal<bool>, guests: Memo<Vec<GuestInfo>>) -> AnyView {
    let [name, command, folder] = [(); 3].map(|()| RwSignal::new(String::new()));
    let error = RwSignal::new(None);
    let save = move || {
        let [name, command, folder] = [name, command, folder].map(|it| it.read().trim().to_owned());
        let words: Vec<_> =
            name.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let key = words.join("-").to_lowercase();
        if key.is_empty() || command.is_empty() {
            return error.set(Some(Error::invalid(t!("guests-incomplete"))));
        }
        if guests.read().iter().any(|guest| guest.id == key) {
            return error.set(Some(Error::invalid(t!("guests-taken"))));
        }
        let folders = Vec::from_iter((!folder.is_empty()).then_some(folder));
        let value = Some(json!({ "name": name, "command": command, "folders": folders }));
        spawn_local(async move {
            match call(ChangeSetting::PluginValue { id: super::ID.into(), key, value }).await {
                Ok(_) => _ = open.try_set(false),
                Err(failure) => _ = error.try_set(Some(failure)),
            }
        });
    };
    let field = move |label: String, value, placeholder: &str| {
        let placeholder = placeholder.to_owned();
        view! { <div class="field"><span>{label.clone()}</span><TextInput label value placeholder enter=save /></div> }
    };
    dom::focus_soon(".setup-page .input");
    view! {
        {entries::heading(t!("guests-add"), t!("guests-add-text"), ())}
        <div class="form">
            {field(t!("guests-name"), name, "My agent")}
            {field(t!("guests-command"), command, "my-agent --acp")}
            {field(t!("guests-folder"), folder, "~/.my-agent")}
            {error_of(error)}
            <div class="actions">
                <span class="spacer" />
                {button("button", t!("cancel"), move || open.set(false))}
                {button("button primary", t!("save"), save)}
            </div>
        </div>
    }
    .into_any()
}
