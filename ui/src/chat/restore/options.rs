//! The plugins' checkboxes in the preview of a rewind.

use coppice_protocol::{RESTORE_MEMORY, RETRACT_WORK_STATE, RestoreOption};

use super::plan::Plan;
use crate::prelude::*;

const MOST_ITEMS: usize = 8;

pub fn list(plan: Plan) -> AnyView {
    let options =
        Memo::new(move |_| plan.preview.with(|preview| preview.options.clone()).unwrap_or_default());
    (move || options.get().into_iter().map(|option| checkbox(plan, option)).collect_view()).into_any()
}

fn checkbox(plan: Plan, RestoreOption { id, text, mut items }: RestoreOption) -> AnyView {
    let label = match id.as_str() {
        RESTORE_MEMORY => t!("memory-rewind"),
        RETRACT_WORK_STATE => t!("work-rewind"),
        _ => text,
    };
    let more = items.drain(items.len().min(MOST_ITEMS)..).count();
    items.extend((more > 0).then(|| t!("files-more", count = more)));
    let id = StoredValue::new(id);
    let toggle = move |event| {
        let options = &mut plan.choices.write().options;
        options.retain(|other| *other != *id.read_value());
        options.extend(event_target_checked(&event).then(|| id.get_value()));
    };
    view! {
        <label class="check">
            <input
                type="checkbox"
                aria-label=label.clone()
                prop:checked=move || plan.choices.read().options.contains(&id.read_value())
                on:change=toggle
            />
            <span>{label.clone()}{items.into_iter().map(|item| view! { <small>{item}</small> }).collect_view()}</span>
        </label>
    }
    .into_any()
}
