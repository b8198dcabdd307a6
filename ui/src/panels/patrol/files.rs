//! Importing a patrol from a file, and exporting one.

use coppice_protocol::{AddPatrol, AddedPatrol, ExportPatrol};

use crate::{
    panels::branches::start::{Job, field},
    prelude::*,
    transport,
};

pub fn export(workspace: WorkspaceId, id: String) {
    let name = format!("{id}.inspection.json");
    app().attempt(
        async move { transport::save_text(name, call(ExportPatrol { workspace, id }).await?).await },
    );
}

/// The panel then shows the patrol that `chosen` names.
pub fn import(workspace: StoredValue<WorkspaceId>, chosen: RwSignal<Option<String>>) -> AnyView {
    let (path, replace, job) = (RwSignal::new(String::new()), RwSignal::new(false), Job::new());
    let workspace = StoredValue::new(workspace.get_value());
    let is_ready = move || !path.read().trim().is_empty();
    let add = move || {
        // A file manager copies a path with its quotes.
        let path = path.read_untracked().trim().trim_matches(['"', '\'']).to_owned();
        let request = AddPatrol { workspace: workspace.get_value(), path, replace: replace.get_untracked() };
        job.run(call(request), move |AddedPatrol { runbook, notes }| {
            chosen.try_set(Some(runbook.id));
            if notes.is_empty() { app().close_dialog() } else { app().show_dialog(move || noted(&notes)) }
        });
    };
    let enter = move || _ = untrack(is_ready).then(add);
    view! {
        <Dialog title=t!("patrol-import-title")>
            <div class="dialog-body">
                <p class="muted">{t!("patrol-import-text")}</p>
                {field(t!("patrol-import-file"), view! { <TextInput label=t!("patrol-import-file") value=path placeholder=t!("patrol-import-hint") enter /> })}
                <label class="check"><input type="checkbox" bind:checked=replace /><span>{t!("patrol-import-replace")}</span></label>
                {error_of(job.error)}
            </div>
            <footer>{cancel_button()}{job.button("button primary", t!("patrol-import-confirm"), is_ready, add)}</footer>
        </Dialog>
    }
    .into_any()
}

fn noted(notes: &[String]) -> AnyView {
    let notes = notes.iter().map(|note| view! { <li>{translated(note)}</li> }).collect_view();
    view! {
        <Dialog title=t!("patrol-imported")>
            <div class="dialog-body"><ul class="patrol-notes">{notes}</ul></div>
            <footer>{button("button primary", t!("patrol-import-show"), || app().close_dialog())}</footer>
        </Dialog>
    }
    .into_any()
}
