//! Adding or editing a provider: its address and key, a check, then a model.

use coppice_protocol::{
    ChangeSetting, CheckProvider, ErrorCode, KeySource, Provider, ProviderDraft, WireFormat,
};

use crate::prelude::*;

/// `back` leaves the form. The first run has nowhere to go back to.
pub fn add(back: Option<Callback<()>>) -> AnyView {
    let presets = StoredValue::new(app().setting(|settings| settings.presets.clone()));
    let chosen = RwSignal::new(presets.read_value().first().map(|_| 0));
    let named =
        presets.get_value().into_iter().enumerate().map(|(index, preset)| (Some(index), None, preset.name));
    let options = named.chain([(None, Some(lu::LuServer), t!("custom-provider"))]).collect();
    let fields = move |index: Option<usize>| {
        let Some(preset) = index.map(|index| presets.read_value()[index].clone()) else {
            let (id, name, base_url, models) = Default::default();
            let blank = ProviderDraft { id, name, format: WireFormat::OpenAi, base_url, models, key: None };
            return Form::new(blank, back).view(true, t!("key-optional"));
        };
        let key_hint = if preset.key_variable.is_some() { t!("key-paste") } else { t!("key-optional") };
        let (id, name, format, base_url, models) =
            (preset.id, preset.name, preset.format, preset.base_url, preset.models);
        Form::new(ProviderDraft { id, name, format, base_url, models, key: None }, back).view(false, key_hint)
    };
    view! {
        <div class="presets">
            {choice(Choice::Radios, t!("provider"), options, move || chosen.get(), move |index| chosen.set(index))}
        </div>
        {keyed(move || chosen.get(), fields)}
    }
    .into_any()
}

pub fn edit(provider: Provider, back: Callback<()>) -> AnyView {
    let Provider { id, name, format, base_url, models, key, .. } = provider;
    let form = Form::new(ProviderDraft { id, name, format, base_url, models, key: None }, Some(back));
    form.tried.set(true);
    form.view(true, if key == KeySource::None { t!("key-optional") } else { t!("key-keep") })
}

/// The core points to Settings for the key, but here its field is just above.
fn with_own_hint(mut error: Error) -> Error {
    if error.code == ErrorCode::Auth {
        error.hint = Some(t!("key-refused"));
    }
    error
}

#[derive(Clone, Copy)]
struct Form {
    id: StoredValue<String>,
    name: RwSignal<String>,
    format: RwSignal<WireFormat>,
    base_url: RwSignal<String>,
    key: RwSignal<String>,
    models: RwSignal<Vec<String>>,
    model: RwSignal<String>,
    /// A check has ended. Even after a failure a model can be named, since not every server lists them.
    tried: RwSignal<bool>,
    /// The last check succeeded, and nothing that it checked has changed.
    connected: RwSignal<bool>,
    busy: RwSignal<bool>,
    error: RwSignal<Option<Error>>,
    back: Option<Callback<()>>,
}

impl Form {
    fn new(draft: ProviderDraft, back: Option<Callback<()>>) -> Self {
        let form = Self {
            id: StoredValue::new(draft.id),
            name: RwSignal::new(draft.name),
            format: RwSignal::new(draft.format),
            base_url: RwSignal::new(draft.base_url),
            key: RwSignal::default(),
            model: RwSignal::new(draft.models.first().cloned().unwrap_or_default()),
            models: RwSignal::new(draft.models),
            tried: RwSignal::default(),
            connected: RwSignal::default(),
            busy: RwSignal::default(),
            error: RwSignal::default(),
            back,
        };
        let checked = move || (form.format.track(), form.base_url.track(), form.key.track());
        Effect::watch(checked, move |_, _, _| form.connected.set(false), false);
        form
    }

    /// The chosen model comes first, which makes it the provider's default.
    fn draft(self) -> ProviderDraft {
        let trimmed =
            |text: RwSignal<String>| Some(text.read().trim().to_owned()).filter(|text| !text.is_empty());
        let model = trimmed(self.model);
        let others = self.models.get().into_iter().filter(|other| Some(other) != model.as_ref());
        ProviderDraft {
            id: self.id.get_value(),
            name: trimmed(self.name).unwrap_or_else(|| t!("custom-provider")),
            format: self.format.get(),
            base_url: trimmed(self.base_url).unwrap_or_default(),
            models: model.clone().into_iter().chain(others).collect(),
            key: trimmed(self.key),
        }
    }

    fn submit<T: 'static>(
        self,
        request: impl Future<Output = Result<T>> + 'static,
        done: impl FnOnce(T) + 'static,
    ) {
        if self.busy.get() {
            return;
        }
        self.busy.set(true);
        self.error.set(None);
        spawn_local(async move {
            let result = request.await;
            if !self.busy.is_disposed() {
                self.busy.set(false);
                self.tried.set(true);
                result.map_or_else(|error| self.error.set(Some(with_own_hint(error))), done);
            }
        });
    }

    fn check(self) {
        self.connected.set(false);
        self.submit(call(CheckProvider(self.draft())), move |models| {
            self.connected.set(true);
            let Some(first) = models.first() else { return };
            if self.model.read_untracked().is_empty() {
                self.model.set(first.clone());
            }
            self.models.set(models);
        });
    }

    fn save(self) {
        self.submit(call(ChangeSetting::SaveProvider(self.draft())), move |settings| {
            app().settings.set(Some(settings));
            self.back.inspect(|back| back.run(()));
        });
    }

    fn view(self, custom: bool, key_hint: String) -> AnyView {
        let field = |label: String, control: AnyView| view! { <div class="field"><span>{label}</span>{control}</div> };
        let input = move |label: String, value, placeholder: String, secret| {
            let input = view! { <TextInput label=label.clone() value placeholder secret enter=move || self.check() /> };
            field(label, input.into_any())
        };
        let identity = custom.then(|| {
            let formats = vec![
                (WireFormat::OpenAi, None, t!("format-openai")),
                (WireFormat::Responses, None, t!("format-responses")),
                (WireFormat::Anthropic, None, t!("format-anthropic")),
            ];
            let format = choice(
                Choice::Radios,
                t!("format"),
                formats,
                move || self.format.get(),
                move |it| self.format.set(it),
            );
            let name = input(t!("provider-name"), self.name, t!("custom-provider"), false);
            (name, field(t!("format"), format))
        });
        let items = move || {
            let item = |model: String| {
                let is_chosen = *self.model.read() == model;
                MenuItem::new(model.clone(), move || self.model.set(model.clone())).checked(is_chosen)
            };
            self.models.get().into_iter().map(item).collect::<Vec<_>>()
        };
        let model = move || {
            let menu = move || view! { <Menu label=t!("choose-model") class="button" items>{icon(lu::LuChevronDown)}</Menu> };
            let control = view! {
                <div class="field-line">
                    <TextInput label=t!("model-name") value=self.model enter=move || self.save() />
                    {when(move || !self.models.read().is_empty(), menu)}
                </div>
            };
            field(t!("model-name"), control.into_any())
        };
        let connected = || view! { <span class="connected" role="status">{icon(lu::LuCircleCheck)}{t!("connected")}</span> };
        let save = move || {
            let is_unready = move || self.busy.get() || self.model.read().trim().is_empty();
            view! { <button type="button" class="button primary" disabled=is_unready on:click=move |_| self.save()>{t!("save")}</button> }
        };
        view! {
            <div class="form">
                {identity}
                {input(t!("base-url"), self.base_url, "https://example.com/v1".to_owned(), false)}
                {input(t!("api-key"), self.key, key_hint, true)}
                {when(move || self.tried.get(), model)}
                {error_of(self.error)}
                <div class="actions">
                    {when(move || self.connected.get(), connected)}
                    <span class="spacer" />
                    {self.back.map(|back| button("button", t!("cancel"), move || back.run(())))}
                    <button
                        type="button"
                        class="button"
                        class:primary=move || !self.tried.get()
                        disabled=move || self.base_url.read().trim().is_empty()
                        on:click=move |_| self.check()
                    >
                        {when(move || self.busy.get(), spinner)}
                        {t!("check-connection")}
                    </button>
                    {when(move || self.tried.get(), save)}
                </div>
            </div>
        }
        .into_any()
    }
}
