//! The form for one of the person's presets.

use coppice_protocol::{AgentPreset, SaveAgentPreset};

use crate::{prelude::*, settings::setting};

pub fn editor(preset: AgentPreset, close: impl Fn() + Copy + Send + Sync + 'static) -> AnyView {
    let AgentPreset { id, name, description, instructions, tools } = preset;
    let is_limited = RwSignal::new(tools.is_some());
    let tools = tools.map_or_else(|| "read, glob, grep".to_owned(), |tools| tools.join(", "));
    let [name, description, instructions, tools] =
        [name, description, instructions, tools].map(RwSignal::new);
    let error = RwSignal::new(None);
    let save = move || {
        let listed = tools
            .read()
            .split([',', '，', ' ', '\n'])
            .filter(|name| !name.is_empty())
            .map(String::from)
            .collect();
        let request = SaveAgentPreset(AgentPreset {
            id: id.clone(),
            name: name.get(),
            description: description.get(),
            instructions: instructions.get(),
            tools: is_limited.get().then_some(listed),
        });
        spawn_local(async move {
            match call(request).await {
                Ok(()) => close(),
                Err(failure) => _ = error.try_set(Some(failure)),
            }
        });
    };
    let limit = view! { <Switch label=t!("presets-limit") on=is_limited set=move |on| is_limited.set(on) /> };
    let tool_field = move || view! { <textarea class="input tools" rows="2" spellcheck="false" aria-label=t!("presets-tools") bind:value=tools /> };
    dom::focus_soon(".preset-editor input");
    view! {
        <div class="preset-editor">
            <label>{t!("presets-name")}<TextInput label=t!("presets-name") value=name /></label>
            <label>{t!("presets-description")}<TextInput label=t!("presets-description") value=description /></label>
            <label>
                {t!("presets-instructions")}
                <textarea class="input" rows="6" aria-label=t!("presets-instructions") placeholder=t!("presets-instructions-text") bind:value=instructions />
            </label>
            {setting(t!("presets-limit"), t!("presets-limit-text"), limit)}
            {when(move || is_limited.get(), tool_field)}
            {error_of(error)}
            <div class="actions">
                <span class="spacer" />
                {button("button", t!("cancel"), close)}
                {button("button primary", t!("save"), save)}
            </div>
        </div>
    }
    .into_any()
}
