//! Each model's prices, context window and vision, and the person's own values for them.

use coppice_protocol::{ChangeSetting, KnownModel, ListModels, ModelEntry, Tariff};

use crate::{prelude::*, settings::setting};

/// A provider may list hundreds.
const MOST_SHOWN: usize = 12;

pub fn editor() -> AnyView {
    let models = load(|| {
        app().settings.track();
        ListModels
    });
    let (search, editing) = (RwSignal::new(String::new()), RwSignal::new(None));
    let shown = move || {
        let fits = |model: &&KnownModel| format::matches(&model.choice.key(), &search.read());
        models
            .with(|all| all.iter().filter(fits).take(MOST_SHOWN).cloned().collect::<Vec<_>>())
            .unwrap_or_default()
    };
    let filter =
        move || view! { <TextInput label=t!("usage-find") placeholder=t!("usage-find") value=search /> };
    let list = move || {
        // By all that a row shows, so that an open form outlives a change to any other setting.
        view! { <For each=shown key=|model| format!("{model:?}") children=move |model| row(model, editing) /> }
    };
    view! {
        <div class="settings-heading">
            <h3>{t!("usage-prices")}</h3>
            {when(move || models.with(Vec::len) > Some(MOST_SHOWN), filter)}
        </div>
        <p class="usage-note muted">{t!("usage-prices-text")}</p>
        {models.view(list)}
    }
    .into_any()
}

fn row(model: KnownModel, editing: RwSignal<Option<String>>) -> AnyView {
    let KnownModel { choice, facts, entry } = &model;
    let provider =
        app().setting(|it| Some(it.providers.iter().find(|it| it.id == choice.provider)?.name.clone()));
    let prices = facts.prices.map_or_else(
        || t!("usage-no-price"),
        |it| {
            t!(
                "usage-price-line",
                input = figure(it.input),
                cached = figure(it.cached),
                output = figure(it.output)
            )
        },
    );
    let tariff = facts.prices.and_then(|prices| match prices.tariff {
        Tariff::Flat => None,
        Tariff::HalfOffPeak => Some(t!("usage-off-peak")),
        Tariff::LongContext { above, .. } => Some(t!("usage-long-context", tokens = format::count(above))),
    });
    let parts = [Some(provider.unwrap_or_else(|| choice.provider.clone())), Some(prices), tariff];
    let text = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
    let key = StoredValue::new(choice.key());
    let is_open = move || editing.read().as_ref() == Some(&*key.read_value());
    let edit = icon_button(lu::LuPencil, t!("usage-edit", name = choice.model.clone()), move || {
        editing.set((!is_open()).then(|| key.get_value()));
    });
    let own =
        (*entry != ModelEntry::default()).then(|| view! { <span class="badge">{t!("usage-edited")}</span> });
    (setting(choice.model.clone(), text, (own, edit)), when(is_open, move || form(model.clone(), editing)))
        .into_any()
}

/// 2, 0.30, 0.006.
fn figure(price: f64) -> String {
    let text = price.to_string();
    if text.split_once('.').is_some_and(|(_, cents)| cents.len() == 1) { text + "0" } else { text }
}

/// An empty field leaves the value to Coppice.
fn number<T: std::str::FromStr>(text: RwSignal<String>, is_valid: fn(&T) -> bool) -> Result<Option<T>> {
    let text = text.get();
    let digits = text.trim().trim_start_matches('$');
    let wrong = || Error::invalid(t!("usage-not-a-number", text = text.clone()));
    (!digits.is_empty()).then(|| digits.parse().ok().filter(is_valid).ok_or_else(wrong)).transpose()
}

fn form(
    KnownModel { choice: model, facts, entry }: KnownModel,
    editing: RwSignal<Option<String>>,
) -> AnyView {
    let field = |value: Option<String>| RwSignal::new(value.unwrap_or_default());
    let prices = [entry.input_price, entry.cached_price, entry.cache_write_price, entry.output_price]
        .map(|price| field(price.map(|price| price.to_string())));
    let window = field(entry.context_window.map(|tokens| tokens.to_string()));
    let (vision, error, model) = (RwSignal::new(entry.vision), RwSignal::new(None), StoredValue::new(model));
    let read = move || {
        let [input, cached, cache_write, output] =
            prices.map(|text| number(text, |it: &f64| it.is_finite() && *it >= 0.0));
        let entry = ModelEntry {
            context_window: number(window, |_| true)?,
            vision: vision.get(),
            input_price: input?,
            cached_price: cached?,
            cache_write_price: cache_write?,
            output_price: output?,
        };
        let has_price = prices.iter().any(|text| !text.read().trim().is_empty());
        if has_price && entry.over(facts).prices.is_none() {
            return Err(Error::invalid(t!("usage-need-both")));
        }
        Ok(entry)
    };
    let save = move |entry: Result<ModelEntry>| {
        let model = model.get_value();
        spawn_local(async move {
            match async { call(ChangeSetting::ModelEntry { model, entry: entry? }).await }.await {
                Ok(settings) => {
                    editing.try_set(None);
                    app().settings.set(Some(settings));
                }
                Err(cause) => _ = error.try_set(Some(cause)),
            }
        });
    };
    let input = move |label: String, value, known: Option<String>| {
        let placeholder = known.unwrap_or_else(|| t!("usage-unknown"));
        view! {
            <div class="field">
                <span>{label.clone()}</span>
                <TextInput label value placeholder enter=move || save(read()) />
            </div>
        }
        .into_any()
    };
    let known = facts.prices.map(|it| [it.input, it.cached, it.cache_write, it.output]);
    let labels = [
        t!("usage-input-price"),
        t!("usage-cached-price"),
        t!("usage-write-price"),
        t!("usage-output-price"),
    ];
    let price =
        |(index, label): (usize, String)| input(label, prices[index], known.map(|it| figure(it[index])));
    let sights = vec![
        (None, None, t!("usage-vision-auto")),
        (Some(true), None, t!("usage-vision-yes")),
        (Some(false), None, t!("usage-vision-no")),
    ];
    let reset = (entry != ModelEntry::default())
        .then(|| button("button small quiet", t!("usage-reset"), move || save(Ok(ModelEntry::default()))));
    let node = NodeRef::<html::Div>::new();
    Effect::new(move |_| {
        let form = node.get()?;
        dom::focus_in(&form, &["input"]);
        dom::reveal(&form);
        Some(())
    });
    view! {
        <div class="form price-form" node_ref=node>
            <div class="price-fields">{labels.into_iter().enumerate().map(price).collect_view()}</div>
            <div class="field-pair">
                {input(t!("usage-window"), window, facts.context_window.map(|tokens| tokens.to_string()))}
                <div class="field">
                    <span>{t!("usage-vision")}</span>
                    {choice(Choice::Radios, t!("usage-vision"), sights, move || vision.get(), move |it| vision.set(it))}
                </div>
            </div>
            {error_of(error)}
            <div class="actions">
                {reset}
                <span class="spacer" />
                {button("button small", t!("cancel"), move || editing.set(None))}
                {button("button small primary", t!("save"), move || save(read()))}
            </div>
        </div>
    }
    .into_any()
}
