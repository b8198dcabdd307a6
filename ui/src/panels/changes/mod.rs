//! The net effect of a session on the files.

use coppice_protocol::{ChangeSet, Changes, ListChanges};

use super::Scope;
use crate::{prelude::*, state::files_changed};

pub fn view(Scope { workspace, session }: Scope) -> AnyView {
    let Some(session) = session else { return nothing() };
    let changed = files_changed(workspace.clone());
    let request =
        ListChanges { workspace, of: ChangeSet::Session(session), offset: 0, limit: FILES_PER_PAGE };
    let request = StoredValue::new(request);
    let loaded = load(move || {
        changed.track();
        request.get_value()
    });
    let changes = Memo::new(move |_| loaded.with(Changes::clone).unwrap_or_default());
    let list = move || {
        let ListChanges { workspace, of, .. } = request.get_value();
        let summary = move || {
            let changes = changes.read();
            let is_whole = changes.files.len() as u64 == changes.total;
            (t!("files-changed", count = changes.total), is_whole.then(|| line_counts(&changes.files)))
        };
        view! {
            <h3 class="panel-heading">{summary}</h3>
            <FileList workspace changes of=Some(of) />
        }
    };
    let is_empty = move || changes.read().total == 0;
    loaded.view(move || (when(is_empty, nothing), when(move || !is_empty(), list)))
}

fn nothing() -> AnyView {
    empty(lu::LuFileDiff, t!("changes-empty"), t!("changes-empty-text"))
}
