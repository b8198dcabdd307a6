//! The scheduled tasks of every folder.

mod card;
mod form;

use coppice_protocol::{ListSchedules, SCHEDULES_PLUGIN, ScheduleView, Update};

use super::{Panel, Scope};
use crate::{extensions::Feature, prelude::*, settings::entries::keep_fresh, state::listen};

#[rustfmt::skip]
pub static FEATURE: Feature = Feature {
    panels: &[Panel { id: SCHEDULES_PLUGIN, title: || t!("plugin-schedules"), icon: lu::LuCalendarClock, tab: false, side: true, view }],
    ..Feature::NONE
};

fn view(Scope { workspace, .. }: Scope) -> AnyView {
    let tasks = load(|| ListSchedules);
    keep_fresh(tasks, SCHEDULES_PLUGIN);
    listen(move |numbered| {
        let session = match &numbered.update {
            Update::Session(detail) => &detail.summary.id,
            Update::SessionDeleted(id) => id,
            _ => return,
        };
        let ran_it = |view: &ScheduleView| view.task.last.as_ref().is_some_and(|run| run.session == *session);
        // An answer that is on its way may name a run that the last one did not.
        if untrack(|| tasks.pending.get() || tasks.with(|all| all.iter().any(ran_it)) == Some(true)) {
            tasks.reload();
        }
    });
    let all = Memo::new(move |_| tasks.with(Clone::clone).unwrap_or_default());
    let here = StoredValue::new(workspace);
    let add = move || app().show_dialog(move || form::dialog(here.get_value(), None));
    let card = move |first: ScheduleView| {
        let is_here = first.task.workspace == *here.read_value();
        let now = move |_: Option<&ScheduleView>| {
            all.read().iter().find(|view| view.task.id == first.task.id).unwrap_or(&first).clone()
        };
        card::card(Memo::new(now), is_here)
    };
    let list = move || {
        view! {
            <div class="schedules-head">
                <small>{t!("schedules-while-open")}</small>
                {button("button small", t!("schedules-new"), add)}
            </div>
            <For each=move || all.get() key=|view| view.task.id.clone() children=card />
        }
    };
    let none = move || {
        view! {
            {empty(lu::LuCalendarClock, t!("schedules-none"), t!("schedules-none-text"))}
            <div class="empty-action">{button("button primary", t!("schedules-new"), add)}</div>
        }
    };
    tasks
        .view(move || (when(move || all.read().is_empty(), none), when(move || !all.read().is_empty(), list)))
}
