//! When to compact, the ladder's tiers, and the models that write summaries.

use coppice_protocol::{
    ChangeSetting, CompactionMode, CompactionSettings, CompactionTier, GetCompactionSettings, ModelChoice,
    SummaryLaw,
};
use serde_json::json;

use super::words;
use crate::{
    prelude::*,
    settings::{picker_with, setting},
};

#[derive(Clone, Copy)]
struct Form {
    /// It may be invalid while the person edits it. Only a valid one is saved.
    draft: RwSignal<CompactionSettings>,
    error: RwSignal<Option<Error>>,
}

impl Form {
    fn change(self, change: impl FnOnce(&mut CompactionSettings)) {
        self.draft.update(change);
        let settings = self.draft.get_untracked().checked();
        self.error.set(settings.clone().err().map(|error| Error { hint: None, ..error }));
        let Ok(settings) = settings else { return };
        let (values, defaults) = (json!(settings), json!(CompactionSettings::default()));
        app().attempt(async move {
            for key in ["mode", "tiers", "models"] {
                let value = (values[key] != defaults[key]).then(|| values[key].clone());
                call(ChangeSetting::PluginValue { id: "compaction".into(), key: key.into(), value }).await?;
            }
            Ok(())
        });
    }
}

pub fn page() -> AnyView {
    let loaded = load(|| GetCompactionSettings);
    loaded.view(move || {
        form(Form {
            draft: RwSignal::new(loaded.with(Clone::clone).unwrap_or_default()),
            error: RwSignal::new(None),
        })
    })
}

fn form(form: Form) -> AnyView {
    let modes = vec![
        (CompactionMode::Late, None, t!("compaction-mode-late")),
        (CompactionMode::Ladder, None, t!("compaction-mode-ladder")),
        (CompactionMode::Overflow, None, t!("compaction-mode-overflow")),
    ];
    let mode = choice(
        Choice::Radios,
        t!("compaction-when"),
        modes,
        move || form.draft.read().mode,
        move |mode| form.change(|it| it.mode = mode),
    );
    let add_model = move || {
        let model = app().setting(|settings| settings.model.clone());
        form.change(|it| it.models.extend(model));
    };
    let has_room = move || form.draft.read().models.len() < CompactionSettings::MOST_MODELS;
    view! {
        {setting(t!("compaction-when"), t!("compaction-when-text"), mode)}
        {when(move || form.draft.read().mode == CompactionMode::Ladder, move || ladder(form))}
        {error_of(form.error)}
        {setting(t!("compaction-routes"), t!("compaction-routes-text"), when(has_room, move || button("button small", t!("compaction-add-model"), add_model)))}
        <For each=move || 0..form.draft.read().models.len() key=|at| *at children=move |at| model(form, at) />
    }
    .into_any()
}

fn ladder(form: Form) -> AnyView {
    let add = move || {
        form.change(|it| {
            let top = it.tiers.last().map_or(0.0, |top| top.ratio);
            it.tiers.push(CompactionTier {
                ratio: ((top + 1.0) * 50.0).round() / 100.0,
                retain_ratio: 0.05,
                law: SummaryLaw::Maximum,
            });
        })
    };
    view! {
        <div class="tiers">
            <small>{t!("compaction-tier-at")}</small>
            <small>{t!("compaction-tier-keep")}</small>
            <small>{t!("compaction-tier-law")}</small>
            <span />
            <For each=move || 0..form.draft.read().tiers.len() key=|at| *at children=move |at| tier(form, at) />
            <div class="actions">
                {button("button small", t!("compaction-add-tier"), add)}
                {button("button small quiet", t!("compaction-reset-tiers"), move || form.change(|it| it.tiers = CompactionSettings::default().tiers))}
            </div>
        </div>
    }
    .into_any()
}

fn tier(form: Form, at: usize) -> AnyView {
    let current = move || form.draft.read().tiers.get(at).copied();
    let percent = move |label: String, field: fn(&mut CompactionTier) -> &mut f64| {
        let shown = move || current().map(|mut tier| (*field(&mut tier) * 100.0).round().to_string());
        let typed = move |event| {
            form.change(|it| {
                *field(&mut it.tiers[at]) = event_target_value(&event).parse().unwrap_or(0.0) / 100.0
            })
        };
        view! { <input class="input" type="number" min="1" max="100" aria-label=format!("{label} {}", at + 1) prop:value=shown on:change=typed /> }
    };
    let laws = move || {
        let item = |law| {
            MenuItem::new(words::law(law), move || form.change(|it| it.tiers[at].law = law))
                .checked(current().is_some_and(|tier| tier.law == law))
        };
        [SummaryLaw::Gentle, SummaryLaw::Standard, SummaryLaw::Consolidating, SummaryLaw::Maximum]
            .map(item)
            .into_iter()
            .collect::<Vec<_>>()
    };
    view! {
        {percent(t!("compaction-tier-at"), |tier| &mut tier.ratio)}
        {percent(t!("compaction-tier-keep"), |tier| &mut tier.retain_ratio)}
        <Menu label=format!("{} {}", t!("compaction-tier-law"), at + 1) class="picker" items=laws>
            <span class="subject spacer">{move || current().map(|tier| words::law(tier.law))}</span>
            {icon(lu::LuChevronDown)}
        </Menu>
        {icon_button(lu::LuX, t!("compaction-remove-tier", number = at + 1), move || form.change(|it| _ = it.tiers.remove(at)))}
    }
    .into_any()
}

fn model(form: Form, at: usize) -> AnyView {
    let current = Signal::derive(move || form.draft.read().models.get(at).cloned());
    let choose = move |model: ModelChoice| form.change(|it| it.models[at] = model);
    view! {
        <div class="setting summary-model">
            <span class="muted">{at + 1}</span>
            {picker_with(Signal::stored(Vec::new()), current, choose, RwSignal::default())}
            <span class="spacer" />
            {icon_button(lu::LuX, t!("compaction-remove-model", number = at + 1), move || form.change(|it| _ = it.models.remove(at)))}
        </div>
    }
    .into_any()
}
