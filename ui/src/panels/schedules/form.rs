//! The dialog that makes a task, or edits one.

use coppice_protocol::{AddSchedule, EditSchedule, ScheduleTime, ScheduleView};

use crate::{
    panels::branches::start::{Job, field, text_area},
    prelude::*,
    settings::permission_picker,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Once,
    Interval,
    Cron,
}

pub fn dialog(workspace: WorkspaceId, edited: Option<ScheduleView>) -> AnyView {
    let [prompt, title, at, every, cron] =
        ["", "", "09:00", "1h", "0 9 * * 1-5"].map(|text| RwSignal::new(text.to_owned()));
    let mut folder =
        app().workspaces.read_untracked().iter().find(|it| it.id == workspace).map(|it| it.path.clone());
    let permission = RwSignal::new(untrack(|| app().setting(|settings| settings.permission)));
    let (workspace, kind, job) = (StoredValue::new(workspace), RwSignal::new(Kind::Once), Job::new());
    if let Some(ScheduleView { task, time, folder: own, .. }) = edited.clone() {
        let (chosen, field, typed) = match time {
            ScheduleTime::At(typed) => (Kind::Once, at, typed),
            ScheduleTime::Every(typed) => (Kind::Interval, every, typed),
            ScheduleTime::Cron(typed) => (Kind::Cron, cron, typed),
        };
        kind.set(chosen);
        field.set(typed);
        prompt.set(task.prompt);
        title.set(task.title);
        permission.set(task.permission);
        folder = Some(own.path);
    }
    let (heading, confirm) = match edited {
        Some(_) => (t!("schedules-edit-title"), t!("save")),
        None => (t!("schedules-new-title"), t!("schedules-save")),
    };
    let edited = StoredValue::new(edited);
    let is_ready = move || !prompt.read().trim().is_empty();
    let save = move || {
        let (title, prompt, permission) = (title.get(), prompt.get(), permission.get());
        let time = match kind.get() {
            Kind::Once => ScheduleTime::At(at.get()),
            Kind::Interval => ScheduleTime::Every(every.get()),
            Kind::Cron => ScheduleTime::Cron(cron.get()),
        };
        let close = |_| app().close_dialog();
        let Some(old) = edited.get_value() else {
            let workspace = workspace.get_value();
            return job.run(call(AddSchedule { workspace, title, prompt, time, permission }), close);
        };
        let request = EditSchedule {
            id: old.task.id,
            title: changed(title, old.task.title),
            prompt: changed(prompt, old.task.prompt),
            time: changed(time, old.time),
            permission: changed(permission, old.task.permission),
        };
        job.run(call(request), close);
    };
    let kinds = vec![
        (Kind::Once, None, t!("schedules-once")),
        (Kind::Interval, None, t!("schedules-repeating")),
        (Kind::Cron, None, t!("schedules-by-cron")),
    ];
    let kinds =
        choice(Choice::Radios, t!("schedules-when"), kinds, move || kind.get(), move |next| kind.set(next));
    let time = move |kind| {
        let (label, value, hint) = match kind {
            Kind::Once => (t!("schedules-time"), at, t!("schedules-time-hint")),
            Kind::Interval => (t!("schedules-interval"), every, t!("schedules-interval-hint")),
            Kind::Cron => (t!("schedules-cron"), cron, t!("schedules-cron-hint")),
        };
        view! { <TextInput label value enter=save /><small>{hint}</small> }
    };
    let picker = permission_picker(permission.into(), move |next| permission.set(next), RwSignal::new(false));
    view! {
        <Dialog title=heading class="branch-form">
            <div class="dialog-body">
                {text_area(t!("schedules-prompt"), t!("schedules-prompt-hint"), prompt)}
                {field(t!("schedules-title"), view! { <TextInput label=t!("schedules-title") value=title placeholder=t!("schedules-title-hint") enter=save /> })}
                {field(t!("schedules-when"), (kinds, keyed(move || kind.get(), time)))}
                {folder.map(|folder| view! { <small class="subject" title=folder.clone()>{t!("schedules-folder", folder = folder.clone())}</small> })}
                {error_of(job.error)}
            </div>
            <footer>
                {picker}
                <span class="spacer" />
                {cancel_button()}
                {job.button("button primary", confirm, is_ready, save)}
            </footer>
        </Dialog>
    }
    .into_any()
}

/// Only changes are sent: the same interval, sent again, would move the next run.
fn changed<T: PartialEq>(new: T, old: T) -> Option<T> {
    (new != old).then_some(new)
}
