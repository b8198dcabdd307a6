//! What a person can do to a session, from its menu, a shortcut or the palette.

use coppice_protocol::{
    Activity, Call, DeleteSession, EditSession, ForkConversation, MarkSession, SessionDetail, SessionEdit,
    SessionMark, SessionSummary, StartPoint, Update,
};

use crate::{prelude::*, state::listen};

pub fn title(session: &SessionSummary) -> String {
    if session.title.is_empty() { t!("untitled") } else { session.title.clone() }
}

fn mark(session: &SessionId, mark: SessionMark, on: bool) {
    app().act(MarkSession { session: session.clone(), mark, on });
}

pub fn toggle_pin(session: &SessionSummary) {
    mark(&session.id, SessionMark::Pinned, !session.pinned);
}

pub fn toggle_unread(session: &SessionSummary) {
    mark(&session.id, SessionMark::Unread, !session.unread);
}

pub fn toggle_archive(session: &SessionSummary) {
    app().act(EditSession { session: session.id.clone(), edit: SessionEdit::Archived(!session.archived) });
}

/// Goes on in a copy of the conversation, on the same files.
pub fn fork(session: &SessionSummary) {
    let is_free = |name: &String| app().sessions.read_untracked().iter().all(|other| other.title != *name);
    let name = (1..u32::MAX).map(|number| format!("{} ({number})", title(session))).find(is_free);
    let request = ForkConversation {
        session: session.id.clone(),
        name: name.unwrap_or_default(),
        point: StartPoint::Latest,
    };
    app().attempt(async { call(request).await.map(|fork| app().open(Some(fork))) });
}

pub fn rename(session: &SessionSummary) {
    let session = session.clone();
    app().show_dialog(move || rename_dialog(&session));
}

pub fn delete(session: &SessionSummary) {
    let session = session.clone();
    app().show_dialog(move || delete_dialog(&session));
}

/// A turn that ends out of sight marks its session as unread, and opening it takes the mark away.
pub fn track_unread() {
    // With the plugin switched off there is no mark to keep, and nothing to report.
    let set = |session: &SessionId, on| {
        let request = MarkSession { session: session.clone(), mark: SessionMark::Unread, on };
        spawn_local(async { _ = call(request).await });
    };
    listen(move |numbered| {
        if let Update::Session(detail) = &numbered.update
            && untrack(|| ended_unseen(detail))
        {
            set(&detail.summary.id, true);
        }
    });
    Effect::new(move |_| {
        let shown = app().session.get()?;
        untrack(|| app().summary(&shown))?.unread.then(|| set(&shown, false))
    });
}

fn ended_unseen(SessionDetail { summary: now, totals, .. }: &SessionDetail) -> bool {
    // A short turn in another process may be over before it was ever seen running.
    let has_run = app()
        .summary(&now.id)
        .is_none_or(|before| before.activity != Activity::Idle || before.updated_at < now.updated_at);
    let is_shown = app().session.read().as_ref() == Some(&now.id);
    has_run
        && totals.turns > 0
        && now.activity == Activity::Idle
        && !now.unread
        && !is_shown
        && now.parent_agent().is_none()
}

/// Closes the dialog once the request has succeeded.
fn submit(request: impl Call + 'static, error: RwSignal<Option<Error>>) {
    spawn_local(async move {
        match call(request).await {
            Ok(_) => app().close_dialog(),
            Err(cause) => _ = error.try_set(Some(cause)),
        }
    });
}

fn rename_dialog(session: &SessionSummary) -> AnyView {
    let (id, title) = (StoredValue::new(session.id.clone()), RwSignal::new(session.title.clone()));
    let error = RwSignal::new(None);
    let save =
        move || submit(EditSession { session: id.get_value(), edit: SessionEdit::Title(title.get()) }, error);
    let select = |event: ev::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
    view! {
        <Dialog title=t!("rename-title")>
            <div class="dialog-body">
                <TextInput label=t!("session-title") value=title enter=save on:focus=select />
                {error_of(error)}
            </div>
            <footer>{cancel_button()}{button("button primary", t!("save"), save)}</footer>
        </Dialog>
    }
    .into_any()
}

fn delete_dialog(session: &SessionSummary) -> AnyView {
    let (id, error) = (session.id.clone(), RwSignal::new(None));
    let text = t!("delete-text", title = title(session));
    let delete = move || submit(DeleteSession { session: id.clone() }, error);
    view! {
        <Dialog title=t!("delete-title")>
            <div class="dialog-body"><p>{text}</p>{error_of(error)}</div>
            <footer>{cancel_button()}{button("button danger", t!("delete"), delete)}</footer>
        </Dialog>
    }
    .into_any()
}
