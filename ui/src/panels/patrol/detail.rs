//! One patrol: its steps, with what a run made of each.

use coppice_protocol::{
    ChangePatrol, GetPatrolPicture, ListPatrolReports, ListRuns, PatrolAction, PatrolChange, PatrolOutcome,
    PatrolReport, PatrolStatus, PatrolStep, PatrolView, RunStatus, StartWorkflow,
};

use crate::{
    panels::workflows::{open_run, runs_changed},
    prelude::*,
    settings::entries::{self, badge},
};

pub fn view(
    workspace: StoredValue<WorkspaceId>,
    patrol: Memo<PatrolView>,
    back: impl Fn() + 'static,
) -> AnyView {
    let id = StoredValue::new(patrol.read_untracked().runbook.id.clone());
    let change = Callback::new(move |change| {
        app().act(ChangePatrol { workspace: workspace.get_value(), id: id.get_value(), change });
    });
    let loaded = load(move || ListPatrolReports { workspace: workspace.get_value(), id: id.get_value() });
    entries::keep_fresh(loaded, "patrol");
    let reports: Memo<Vec<PatrolReport>> = Memo::new(move |_| loaded.with(Clone::clone).unwrap_or_default());
    let chosen = RwSignal::new(None::<String>);
    let report = Memo::new(move |_| {
        let reports = reports.read();
        reports.iter().find(|it| Some(&it.run) == chosen.read().as_ref()).or(reports.first()).cloned()
    });
    let now = dom::clock(std::time::Duration::from_secs(60));
    let past = move |it: PatrolReport| {
        let (run, has_failed) = (StoredValue::new(it.run.clone()), it.failure().is_some());
        let verdict = if has_failed { t!("patrol-failed") } else { t!("patrol-passed") };
        let label = move || format!("{verdict} · {}", format::age(it.time, now.get()));
        let is_shown =
            move || aria(report.read().as_ref().is_some_and(|shown| shown.run == *run.read_value()));
        view! { <button type="button" class:bad=has_failed aria-label=label.clone() title=label aria-pressed=is_shown on:click=move |_| chosen.set(Some(run.get_value())) /> }
    };
    let row = move |step: PatrolStep| {
        let own = step.id.clone();
        let outcome = Memo::new(move |_| {
            let report = report.get()?;
            Some((report.run, report.steps.into_iter().find(|it| it.step == own)?))
        });
        (move || step_row(&step, outcome.get(), change)).into_any()
    };
    let remarks = move || {
        let text = report.read().as_ref().map(|it| it.remarks.clone()).filter(|text| !text.is_empty())?;
        Some(
            view! { <div class="patrol-heading"><h3>{t!("patrol-remarks")}</h3></div><p class="patrol-remarks">{text}</p> },
        )
    };
    let schedule = RwSignal::new(patrol.read_untracked().runbook.schedule.clone());
    let set_schedule = move || change.run(PatrolChange::Schedule(schedule.get()));
    let is_edited = move || schedule.read().trim() != patrol.read().runbook.schedule;
    let deleting = RwSignal::new(false);
    let delete = move || match deleting.get() {
        true => button("button small danger", t!("patrol-delete-really"), move || {
            change.run(PatrolChange::Delete)
        }),
        false => button("button small quiet", t!("patrol-delete"), move || deleting.set(true)),
    };
    view! {
        <div class="patrol">
            <div class="patrol-title">
                {icon_button(lu::LuArrowLeft, t!("patrol-back"), back)}
                <strong class="subject">{move || patrol.read().runbook.name.clone()}</strong>
                {move || super::state(&patrol.read())}
                <span class="spacer" />
                {run_button(workspace, id, move || chosen.set(None))}
            </div>
            <p class="muted">{move || patrol.read().runbook.description.clone()}</p>
            <p class="muted">{move || Some(patrol.get().runbook.expected_result).filter(|it| !it.is_empty()).map(|text| t!("patrol-expected", text = text))}</p>
            {when(move || !patrol.read().runbook.ready, move || confirmation(patrol, change))}
            <div class="patrol-heading">
                <h3>{t!("patrol-steps")}</h3>
                <div class="patrol-past" role="group" aria-label=t!("patrol-runs")>
                    <For each=move || reports.get() key=|it| (it.run.clone(), it.failure().is_some()) children=past />
                    {when(move || !reports.read().is_empty(), || view! { <small>{t!("patrol-runs")}</small> })}
                </div>
            </div>
            <ol class="patrol-steps"><For each=move || patrol.get().runbook.steps key=PatrolStep::summary children=row /></ol>
            {remarks}
            <div class="patrol-heading"><h3>{t!("patrol-schedule")}</h3></div>
            <div class="field-line">
                <TextInput label=t!("patrol-schedule") value=schedule placeholder=t!("patrol-schedule-hint") enter=set_schedule />
                {when(is_edited, move || button("button", t!("save"), set_schedule))}
            </div>
            <small>{t!("patrol-schedule-text")}</small>
            <div class="actions">
                {button("button small quiet", t!("patrol-export"), move || super::files::export(workspace.get_value(), id.get_value()))}
                {delete}
            </div>
        </div>
    }
    .into_any()
}

/// While a run is under way or waits, it leads there instead.
fn run_button(
    workspace: StoredValue<WorkspaceId>,
    id: StoredValue<String>,
    starts: impl Fn() + 'static,
) -> AnyView {
    let changed = runs_changed(None, || false);
    let runs = load(move || {
        changed.track();
        let (workspace, preset) = (Some(workspace.get_value()), Some("patrol".into()));
        ListRuns { workspace, preset, unfinished: true, ..ListRuns::default() }
    });
    let active = Memo::new(move |_| {
        let ending = format!(" {}", id.get_value());
        runs.with(|runs| {
            runs.iter().find(|run| run.status.is_active() && run.title.ends_with(&ending)).cloned()
        })
        .flatten()
    });
    let press = move |_| match active.get_untracked() {
        Some(run) => open_run(run.id),
        None => {
            starts();
            app().act(StartWorkflow::new(
                "patrol",
                workspace.get_value(),
                None,
                serde_json::json!({ "id": id.get_value() }),
            ));
        }
    };
    let status = Memo::new(move |_| active.read().as_ref().map(|run| run.status == RunStatus::Waiting));
    let face = move || match status.get() {
        None => (icon(lu::LuPlay), t!("patrol-run")),
        Some(true) => (icon(lu::LuHand), t!("patrol-waiting")),
        Some(false) => (spinner(), t!("patrol-running")),
    };
    view! { <button type="button" class="button small" on:click=press>{face}</button> }.into_any()
}

fn confirmation(patrol: Memo<PatrolView>, change: Callback<PatrolChange>) -> AnyView {
    let proven = move || patrol.read().proven;
    let confirm = move || change.run(PatrolChange::Confirm(patrol.read().fingerprint.clone()));
    view! {
        <div class="patrol-draft">
            <p>{move || if proven() { t!("patrol-proven") } else { t!("patrol-unproven") }}</p>
            {when(proven, move || button("button small primary", t!("patrol-confirm"), confirm))}
        </div>
    }
    .into_any()
}

fn verb(action: PatrolAction) -> String {
    match action {
        PatrolAction::Navigate => t!("patrol-navigate"),
        PatrolAction::Snapshot | PatrolAction::ReadPage => t!("patrol-read"),
        PatrolAction::Count => t!("patrol-count"),
        PatrolAction::Click => t!("patrol-click"),
        PatrolAction::Press => t!("patrol-press"),
        PatrolAction::Scroll => t!("patrol-scroll"),
        PatrolAction::Wait => t!("patrol-wait"),
        PatrolAction::Screenshot => t!("patrol-screenshot"),
        PatrolAction::Type => t!("patrol-type"),
        PatrolAction::TypeCredential => t!("patrol-type-credential"),
        PatrolAction::Checkpoint => t!("patrol-checkpoint"),
    }
}

fn diff(lines: Vec<String>) -> AnyView {
    let line = |line: String| view! { <span class=if line.starts_with('+') { "added" } else { "removed" }>{line.clone()}</span> };
    view! { <code class="patrol-diff">{lines.into_iter().map(line).collect_view()}</code> }.into_any()
}

fn picture(run: String, step: String, name: String) -> AnyView {
    let loaded = load(move || GetPatrolPicture { run: run.clone(), step: step.clone() });
    let show = move || {
        let (source, name) = (loaded.with(Clone::clone)?, name.clone());
        let (large, title) = (source.clone(), name.clone());
        let enlarge = move |_| {
            let (large, title) = (large.clone(), title.clone());
            app().show_dialog(move || {
                let large = large.clone();
                view! { <Dialog title=title.clone() class="large"><div class="dialog-body"><img src=large alt="" /></div></Dialog> }
            });
        };
        Some(
            view! { <button type="button" class="patrol-picture" aria-label=t!("patrol-picture", name = name) on:click=enlarge><img src=source alt="" /></button> },
        )
    };
    show.into_any()
}

fn step_row(
    step: &PatrolStep,
    outcome: Option<(String, PatrolOutcome)>,
    change: Callback<PatrolChange>,
) -> AnyView {
    let has_run = outcome.is_some();
    let (run, PatrolOutcome { status, error, text, healed, picture: has_picture, changes, .. }) =
        outcome.unwrap_or_default();
    let (class, symbol, state) = match status {
        PatrolStatus::Passed => ("passed", lu::LuCircleCheck, t!("patrol-passed")),
        PatrolStatus::Failed => ("failed", lu::LuCircleX, t!("patrol-failed")),
        PatrolStatus::Skipped => {
            ("", lu::LuCircleDashed, if has_run { t!("patrol-skipped") } else { t!("patrol-not-run") })
        }
    };
    let expects = step.expect.as_ref().map(|test| match test.mode.as_str() {
        "not-contains" => t!("patrol-expects-not", text = test.value.clone()),
        _ => t!("patrol-expects", text = test.value.clone()),
    });
    let offer = healed.filter(|selector| *selector != step.selector).map(|selector| {
        let lines = vec![format!("- {}", step.selector), format!("+ {selector}")];
        let accept = PatrolChange::Selector { step: step.id.clone(), selector };
        view! {
            <small>{t!("patrol-healed")}</small>
            {diff(lines)}
            <div class="actions">{button("button small", t!("patrol-accept"), move || change.run(accept.clone()))}</div>
        }
    });
    let counted = (step.action == PatrolAction::Count && !text.is_empty()).then(|| badge("", text));
    view! {
        <li class=class>
            <span role="img" aria-label=state.clone() title=state>{icon(symbol)}</span>
            <div>
                <p>{step.title().to_owned()}" "{counted}</p>
                <small>{verb(step.action)}" "<code>{format!("{} {}", step.selector, step.value)}</code></small>
                {expects.map(|text| view! { <small>{text}</small> })}
                {(!error.is_empty()).then(|| view! { <p class="patrol-error">{translated(&error)}</p> })}
                {offer}
                {(!changes.is_empty()).then(|| (view! { <small>{t!("patrol-changed")}</small> }, diff(changes)))}
                {has_picture.then(|| picture(run, step.id.clone(), step.title().into()))}
            </div>
        </li>
    }
    .into_any()
}
