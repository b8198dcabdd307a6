//! The form that starts a run, made from a preset's typed parameters, and copying a preset.

use coppice_protocol::{
    CopyWorkflowPreset, ListWorkflowPresets, ParamKind, RunAction, RunBudget, StartWorkflow, WorkflowParam,
    WorkflowPreset,
};
use serde_json::{Map, Value};

use super::{RunView, opened, words};
use crate::{
    panels::{
        Scope,
        branches::start::{Job, field},
    },
    prelude::*,
};

/// Each parameter with its text. The core reads the text as the type, and names what is wrong with it.
#[derive(Clone, Copy)]
struct Form(StoredValue<Vec<(WorkflowParam, RwSignal<String>)>>);

impl Form {
    /// With the values in `current`, or else the defaults.
    fn new(params: Vec<WorkflowParam>, current: &Value) -> Self {
        let entry = |param: WorkflowParam| {
            let text = match current.get(&param.name).unwrap_or(&param.default) {
                Value::Null => String::new(),
                Value::String(text) if param.kind != ParamKind::Json => text.clone(),
                Value::Array(items) if param.kind == ParamKind::List => {
                    items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
                }
                other => other.to_string(),
            };
            (param, RwSignal::new(text))
        };
        Self(StoredValue::new(params.into_iter().map(entry).collect()))
    }

    fn is_ready(self) -> bool {
        self.0.read_value().iter().all(|(param, text)| !param.required || !text.read().trim().is_empty())
    }

    fn values(self) -> Map<String, Value> {
        self.0
            .read_value()
            .iter()
            .map(|(param, text)| (param.name.clone(), text.get_untracked().into()))
            .collect()
    }

    fn view(self) -> AnyView {
        view! { <div class="runs-params">{self.0.get_value().into_iter().map(|(param, text)| input(param, text)).collect_view()}</div> }.into_any()
    }
}

fn input(param: WorkflowParam, text: RwSignal<String>) -> AnyView {
    let label =
        translated(&if param.label.is_empty() { words::capitalised(&param.name) } else { param.label });
    let help = (!param.help.is_empty()).then(|| view! { <small>{translated(&param.help)}</small> });
    let (class, control) = match param.kind {
        ParamKind::Boolean => {
            let toggle = move |event| text.set(event_target_checked(&event).to_string());
            return view! {
                <label class="check wide">
                    <input type="checkbox" aria-label=label.clone() prop:checked=move || text.get() == "true" on:change=toggle />
                    <span>{label.clone()}{help}</span>
                </label>
            }
            .into_any();
        }
        ParamKind::Choice => {
            let options = param.choices.into_iter().map(|it| (it.clone(), None, translated(&it))).collect();
            (
                "wide",
                choice(Choice::Radios, label.clone(), options, move || text.get(), move |it| text.set(it)),
            )
        }
        ParamKind::Text | ParamKind::Json => {
            let rows = if param.kind == ParamKind::Text { 3 } else { 1 };
            (
                "wide",
                view! { <textarea class="input" rows=rows aria-label=label.clone() bind:value=text /> }
                    .into_any(),
            )
        }
        kind => {
            let placeholder = if kind == ParamKind::Model { t!("runs-own-model") } else { String::new() };
            let is_short = matches!(kind, ParamKind::Integer | ParamKind::Number);
            (
                if is_short { "" } else { "wide" },
                view! { <TextInput label=label.clone() value=text placeholder /> }.into_any(),
            )
        }
    };
    view! { <div class=class>{field(label, (control, help))}</div> }.into_any()
}

pub fn open(scope: Scope) {
    app().show_dialog(move || {
        let (scope, presets) = (StoredValue::new(scope.clone()), load(|| ListWorkflowPresets));
        let (wanted, copied) = (RwSignal::new("swarm".to_owned()), RwSignal::new(None::<String>));
        let chosen = Memo::new(move |_| {
            presets.with(|all| all.iter().find(|it| it.id == wanted.get()).or(all.first()).cloned()).flatten()
        });
        let items = move || {
            let item = |preset: WorkflowPreset| {
                let group =
                    if preset.folder.is_some() { t!("runs-own-presets") } else { t!("runs-bundled-presets") };
                let (is_chosen, id) = (wanted.get_untracked() == preset.id, preset.id.clone());
                MenuItem::new(translated(&preset.name), move || wanted.set(id.clone()))
                    .hint(preset.id)
                    .group(group)
                    .checked(is_chosen)
            };
            let mut all = presets.with(Vec::clone).unwrap_or_default();
            all.sort_by_key(|preset| preset.folder.is_some());
            all.into_iter().map(item).collect::<Vec<_>>()
        };
        let after_copy = move |id: String, folder: String| {
            copied.set(Some(folder));
            wanted.set(id);
            presets.reload();
        };
        let body = move || {
            chosen.get().map(|preset| {
                // A copy keeps the name of its original.
                let name = translated(&preset.name)
                    + &preset.folder.as_ref().map(|_| format!(" ({})", preset.id)).unwrap_or_default();
                let picker = view! {
                    <Menu label=t!("runs-preset") class="picker strong" items>
                        {icon(lu::LuWorkflow)}<span class="subject">{name}</span>{icon(lu::LuChevronDown)}
                    </Menu>
                };
                let is_fresh = preset.folder.is_some() && preset.folder == copied.get_untracked();
                untrack(|| form(scope, preset, picker.into_any(), is_fresh, after_copy))
            })
        };
        view! { <Dialog title=t!("runs-new") class="runs-form">{presets.view(move || body)}</Dialog> }
    });
}

fn copy_row(
    preset: String,
    job: Job,
    done: impl Fn(String, String) + Copy + Send + Sync + 'static,
) -> AnyView {
    let name = RwSignal::new(format!("my-{preset}"));
    let preset = StoredValue::new(preset);
    let copy = move || {
        let id = name.get_untracked().trim().to_lowercase();
        job.run(call(CopyWorkflowPreset { preset: preset.get_value(), id: id.clone() }), move |folder| {
            done(id, folder)
        });
    };
    view! {
        <div class="runs-compose">
            <TextInput label=t!("runs-copy-name") value=name enter=copy />
            {job.button("button", t!("runs-make-copy"), move || !name.read().trim().is_empty(), copy)}
        </div>
    }
    .into_any()
}

fn form(
    scope: StoredValue<Scope>,
    preset: WorkflowPreset,
    picker: AnyView,
    is_fresh: bool,
    after_copy: impl Fn(String, String) + Copy + Send + Sync + 'static,
) -> AnyView {
    let WorkflowPreset { id, description, folder, params, budget, error, .. } = preset;
    let (id, form, job, is_copying) =
        (StoredValue::new(id), Form::new(params, &Value::Null), Job::new(), RwSignal::new(false));
    let limits = [budget.tokens, budget.minutes, budget.steps].map(|limit| RwSignal::new(limit.to_string()));
    let budget = move || {
        let [tokens, minutes, steps] =
            limits.map(|text| text.read().trim().parse().ok().filter(|limit| *limit > 0));
        Some(RunBudget { tokens: tokens?, minutes: minutes?, steps: steps? })
    };
    let is_usable = error.is_none();
    let start = move || {
        let Scope { workspace, session } = scope.get_value();
        let request = StartWorkflow {
            permission: untrack(|| {
                app().new_session.permission.get().unwrap_or_else(|| app().setting(|it| it.permission))
            }),
            budget: untrack(budget).unwrap_or_default(),
            ..StartWorkflow::new(&id.read_value(), workspace, session, form.values().into())
        };
        job.run(call(request), |run| {
            opened().set(Some(run.id));
            app().close_dialog();
        });
    };
    let limit = |(label, value): (String, RwSignal<String>)| {
        field(label.clone(), view! { <TextInput label value /> })
    };
    let limits = [t!("runs-token-limit"), t!("runs-minute-limit"), t!("runs-step-limit")]
        .into_iter()
        .zip(limits)
        .map(limit)
        .collect_view();
    let place = folder.map(|folder| {
        let text = if is_fresh { t!("runs-copied") } else { t!("runs-folder") };
        view! { <p class="runs-folder"><small>{text}</small><code class="subject" title=folder.clone()>{folder.clone()}</code>{copy_button(move || folder.clone())}</p> }
    });
    view! {
        <div class="dialog-body">
            <div class="runs-bar">
                {picker}
                {button("button quiet small", t!("runs-copy"), move || is_copying.set(!is_copying.get_untracked()))}
            </div>
            {when(move || is_copying.get(), move || copy_row(id.get_value(), job, after_copy))}
            <p class="muted">{translated(&description)}</p>
            {place}
            {error.map(|error| error_card(&error, ()))}
            {is_usable.then(|| view! { {form.view()}<div class="runs-limits">{limits}</div> })}
        </div>
        <div class="runs-form-error">{error_of(job.error)}</div>
        <footer>
            {cancel_button()}
            {job.button("button primary", t!("runs-start"), move || is_usable && form.is_ready() && budget().is_some(), start)}
        </footer>
    }
    .into_any()
}

pub fn change_params(run: RunView) {
    let (detail, request) = (run.detail.get_untracked(), run.request(RunAction::Resume));
    app().show_dialog(move || {
        let (form, job, request) = (Form::new(detail.declared_params.clone(), &detail.params), Job::new(), request.clone());
        let before = form.values();
        let save = move || {
            let params = form.values().into_iter().filter(|(name, value)| before.get(name) != Some(value)).collect();
            let request = coppice_protocol::ActOnRun { action: RunAction::Set { params }, ..request.clone() };
            job.run(call(request), |()| app().close_dialog());
        };
        view! {
            <Dialog title=t!("runs-params") class="runs-form">
                <div class="dialog-body"><p class="muted">{t!("runs-params-text")}</p>{form.view()}</div>
                <div class="runs-form-error">{error_of(job.error)}</div>
                <footer>{cancel_button()}{job.button("button primary", t!("save"), move || form.is_ready(), save)}</footer>
            </Dialog>
        }
    });
}
