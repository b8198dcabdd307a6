//! Renaming, archiving and deleting a session.

use std::sync::Arc;

use coppice_protocol::{Call, DeleteSession, EditSession, SessionEdit, SessionSummary};

use crate::prelude::*;

pub fn title(session: &SessionSummary) -> String {
    if session.title.is_empty() { t!("untitled") } else { session.title.clone() }
}

pub fn items(session: Arc<SessionSummary>) -> Vec<MenuItem> {
    let dialog = |view: fn(&SessionSummary) -> AnyView| {
        let session = session.clone();
        move || {
            let session = session.clone();
            app().show_dialog(move || view(&session));
        }
    };
    let (id, archived) = (session.id.clone(), session.archived);
    let archive =
        move || app().act(EditSession { session: id.clone(), edit: SessionEdit::Archived(!archived) });
    let (label, symbol) =
        if archived { (t!("unarchive"), lu::LuArchiveRestore) } else { (t!("archive"), lu::LuArchive) };
    vec![
        MenuItem::new(t!("rename"), dialog(rename)).icon(lu::LuPencil),
        MenuItem::new(label, archive).icon(symbol),
        MenuItem::new(t!("delete"), dialog(delete)).icon(lu::LuTrash2).danger(),
    ]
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

fn rename(session: &SessionSummary) -> AnyView {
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

fn delete(session: &SessionSummary) -> AnyView {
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
