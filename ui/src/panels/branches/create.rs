//! The dialog that makes a branch.

use coppice_protocol::{CreateBranch, ForkConversation, GetSession, StartPoint};

use super::start::{Job, Start, field, text_area};
use crate::prelude::*;

pub fn open(session: SessionId, point: StartPoint) {
    app().show_dialog(move || dialog(Start::new(session.clone(), point.clone())));
}

/// Shows a session that the list may not have heard of yet.
pub fn enter(session: SessionId) {
    app().close_dialog();
    app().attempt(async move {
        let summary = call(GetSession { session: session.clone() }).await?.summary;
        if untrack(|| app().summary(&session)).is_none() {
            app().sessions.write().insert(0, summary.into());
        }
        app().open(Some(session));
        Ok(())
    });
}

fn dialog(start: Start) -> AnyView {
    let (name, notes, job) = (RwSignal::new(String::new()), RwSignal::new(String::new()), Job::new());
    let can_branch = move || start.refusal().is_none();
    let is_ready = move || can_branch() && !name.read().trim().is_empty();
    let create = move || {
        if is_ready() {
            let request = CreateBranch {
                session: start.session.get_value(),
                name: name.get(),
                notes: notes.get(),
                start: start.get(),
                request: None,
            };
            job.run(call(request), |branch| enter(branch.own.session));
        }
    };
    let fork = move || {
        let request = ForkConversation {
            session: start.session.get_value(),
            name: name.get(),
            point: start.point.get_value(),
        };
        job.run(call(request), enter);
    };
    let history = move || {
        let options =
            vec![(false, None, t!("branch-history-inherit")), (true, None, t!("branch-history-blank"))];
        field(
            t!("branch-history"),
            choice(
                Choice::Radios,
                t!("branch-history"),
                options,
                move || start.blank.get(),
                move |blank| start.blank.set(blank),
            ),
        )
    };
    let options = move || {
        (
            text_area(t!("branch-notes"), t!("branch-notes-hint"), notes),
            when(move || start.has_history(), history),
            start.files_view(),
        )
    };
    view! {
        <Dialog title=t!("branch-new") class="branch-form">
            <div class="dialog-body">
                {when(can_branch, || view! { <p class="muted">{t!("branch-new-text")}</p> })}
                {start.refusal_view()}
                {field(t!("branch-name"), view! { <TextInput label=t!("branch-name") value=name placeholder=t!("branch-name-hint") enter=create /> })}
                {when(can_branch, options)}
                {error_of(job.error)}
            </div>
            <footer>
                {start.progress_view(job)}
                {cancel_button()}
                {when(can_branch, move || job.button("button primary", t!("branch-create"), is_ready, create))}
                {when(move || !can_branch(), move || job.button("button primary", t!("branch-fork"), move || start.has_history(), fork))}
            </footer>
        </Dialog>
    }
    .into_any()
}
