//! Repairing a damaged database. The core ends meanwhile, so this takes the whole window.

use coppice_protocol::Repair;

use crate::{prelude::*, transport};

thread_local! {
    static SHOWN: ArcRwSignal<bool> = ArcRwSignal::new(false);
}

pub(super) fn is_shown() -> bool {
    SHOWN.with(ArcRwSignal::clone).get()
}

fn show(shown: bool) {
    SHOWN.with(ArcRwSignal::clone).set(shown);
}

/// A browser's server holds the store open, so there the command line has to do it.
pub fn repair_button() -> Option<AnyView> {
    (!transport::in_browser()).then(|| button("button small", t!("repair-open"), || show(true)))
}

#[derive(Clone)]
enum Stage {
    Asking,
    Working,
    Done(Result<Vec<Repair>>),
}

pub(super) fn screen() -> AnyView {
    let stage = RwSignal::new(Stage::Asking);
    let start = move || {
        stage.set(Stage::Working);
        spawn_local(async move { _ = stage.try_set(Stage::Done(transport::repair().await)) });
    };
    let body = move || match stage.get() {
        Stage::Asking => view! {
            <p class="muted">{t!("repair-text")}</p>
            <div class="actions">
                {button("button", t!("cancel"), || show(false))}
                {button("button primary", t!("repair-start"), start)}
            </div>
        }
        .into_any(),
        Stage::Working => loading(),
        Stage::Done(outcome) => {
            let outcome = outcome.map_or_else(|error| failed(&error, start), report);
            (outcome, button("button primary", t!("continue"), || _ = window().location().reload()))
                .into_any()
        }
    };
    view! { <main class="fatal">{logo()}<h1>{t!("repair-title")}</h1>{body}</main> }.into_any()
}

fn report(repairs: Vec<Repair>) -> AnyView {
    if repairs.is_empty() {
        return view! { <p class="muted">{t!("repair-none")}</p> }.into_any();
    }
    let lines = repairs.iter().flat_map(Repair::lines).map(|line| view! { <p>{translated(&line)}</p> });
    view! { <div class="repair-report">{lines.collect_view()}</div> }.into_any()
}
