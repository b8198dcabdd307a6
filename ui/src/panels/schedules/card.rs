//! One task: when it runs next, how it last went, and its buttons.

use coppice_protocol::{
    DeleteSchedule, PauseSchedule, Permission, Recurrence, RunSchedule, ScheduleOutcome, ScheduleView,
    ScheduledTask, Timestamp,
};
use wasm_bindgen::JsValue;

use super::form;
use crate::{i18n, prelude::*, settings::entries::badge};

pub fn card(view: Memo<ScheduleView>, is_here: bool) -> AnyView {
    let ScheduleView { task, folder, .. } = view.get_untracked();
    let (id, is_asking) = (StoredValue::new(task.id), RwSignal::new(false));
    let run = move || {
        app()
            .attempt(async move { call(RunSchedule { id: id.get_value() }).await?.error.map_or(Ok(()), Err) })
    };
    let pause = move || {
        let task = &view.read().task;
        let (paused, symbol, label) = match task.paused {
            true => (false, lu::LuCalendarCheck, t!("schedules-resume")),
            false => (true, lu::LuPause, t!("schedules-pause")),
        };
        let set = move || app().act(PauseSchedule { id: id.get_value(), paused });
        task.next_at.map(|_| icon_button(symbol, label, set))
    };
    let edit = move || {
        let edited = view.get();
        app().show_dialog(move || form::dialog(edited.task.workspace.clone(), Some(edited.clone())))
    };
    let title = Memo::new(move |_| view.read().task.title.clone());
    let text =
        Memo::new(move |_| Some(view.read().task.prompt.clone()).filter(|text| *text != *title.read()));
    let buttons = move || match is_asking.get() {
        true => (
            button("button small danger", t!("schedules-delete-now"), move || {
                app().act(DeleteSchedule { id: id.get_value() })
            }),
            button("button small", t!("cancel"), move || is_asking.set(false)),
        )
            .into_any(),
        false => (
            icon_button(lu::LuPlay, t!("schedules-run"), run),
            pause,
            icon_button(lu::LuPencil, t!("schedules-edit"), edit),
            icon_button(lu::LuTrash2, t!("schedules-delete"), move || is_asking.set(true)),
        )
            .into_any(),
    };
    view! {
        <section class="schedule" aria-label=title>
            <header>
                <strong class="subject" title=title>{title}</strong>
                {buttons}
            </header>
            {move || text.get().map(prompt)}
            <div class="schedule-facts">
                {move || badge("", recurrence(&view.read().task.recurrence))}
                {move || permission(view.read().task.permission)}
                {(!is_here).then(|| view! { <span class="badge" title=folder.path>{folder.name}</span> })}
                <span class="muted">{move || next(&view.read().task)}</span>
            </div>
            {move || last_run(view.get())}
        </section>
    }
    .into_any()
}

fn prompt(text: String) -> AnyView {
    let shown = text.clone();
    view! { <div class="schedule-prompt"><p tabindex="0">{shown}</p>{copy_button(move || text.clone())}</div> }.into_any()
}

fn recurrence(recurrence: &Recurrence) -> String {
    match recurrence {
        Recurrence::Once => t!("schedules-once"),
        Recurrence::Every { minutes } if minutes % 1440 == 0 => t!("schedules-days", count = minutes / 1440),
        Recurrence::Every { minutes } if minutes % 60 == 0 => t!("schedules-hours", count = minutes / 60),
        Recurrence::Every { minutes } => t!("schedules-minutes", count = *minutes),
        Recurrence::Cron { line } => format!("cron {line}"),
    }
}

fn permission(permission: Permission) -> AnyView {
    match permission {
        Permission::ReadOnly => badge("", t!("permission-read-only")),
        Permission::WorkspaceWrite => badge("", t!("permission-write")),
        Permission::Auto => badge("", t!("permission-auto")),
        Permission::DangerFullAccess => badge("warn", t!("permission-full")),
    }
}

fn next(task: &ScheduledTask) -> String {
    match task.next_at {
        None => t!("schedules-over"),
        Some(_) if task.paused => t!("schedules-paused"),
        Some(time) if time <= app().now.get() => t!("schedules-due"),
        Some(time) => t!("schedules-next", time = date(time)),
    }
}

fn date(time: Timestamp) -> String {
    let date = js_sys::Date::new(&JsValue::from_f64(time as f64));
    let year = if date.get_full_year() == js_sys::Date::new_0().get_full_year() {
        ""
    } else {
        r#""year":"numeric","#
    };
    let parts = format!(
        r#"{{{year}"month":"short","day":"numeric","hour":"2-digit","minute":"2-digit","hourCycle":"h23"}}"#
    );
    date.to_locale_string(i18n::locale().tag(), &js_sys::JSON::parse(&parts).unwrap_or_default()).into()
}

fn last_run(ScheduleView { task, outcome, result, .. }: ScheduleView) -> Option<AnyView> {
    let (run, outcome) = task.last.zip(outcome)?;
    let mark = match outcome {
        ScheduleOutcome::Running => badge("", t!("schedules-running")),
        ScheduleOutcome::Waiting => badge("warn", t!("desktop-waiting")),
        ScheduleOutcome::Completed => badge("good", t!("desktop-finished")),
        ScheduleOutcome::Refused => badge("warn", t!("schedules-refused")),
        ScheduleOutcome::Failed => badge("bad", t!("desktop-failed")),
        ScheduleOutcome::Interrupted => badge("", t!("interrupted")),
        ScheduleOutcome::Gone => badge("", t!("schedules-gone")),
    };
    let result = match outcome {
        ScheduleOutcome::Failed => translated(&result),
        ScheduleOutcome::Refused => result.split(" · ").map(translated).collect::<Vec<_>>().join(" · "),
        _ => result,
    };
    let has_session = run.error.is_none() && outcome != ScheduleOutcome::Gone;
    let open = move |_| app().open(Some(run.session.clone()));
    let view = view! {
        <button type="button" class="schedule-last" disabled=!has_session title=has_session.then(|| t!("schedules-open")) on:click=open>
            <span>
                {mark}
                <small>{date(run.started_at)}</small>
                {has_session.then(|| icon(lu::LuChevronRight))}
            </span>
            {(!result.is_empty()).then(|| view! { <span class="schedule-result">{result}</span> })}
        </button>
    };
    Some(view.into_any())
}
