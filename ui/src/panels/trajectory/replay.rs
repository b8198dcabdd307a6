//! The diff that a range of records implies, rebuilt from the log alone.

use coppice_protocol::{ReplayNote, ReplayTrace};

use super::trace::Trace;
use crate::{prelude::*, widgets::workbench::Browser};

const MOST_NOTES: usize = 200;

/// Of the chosen records, or else of the whole session. `actions` go at the end of its heading.
pub fn replay(workspace: WorkspaceId, trace: Trace, browser: Browser, actions: AnyView) -> AnyView {
    let request = Memo::new(move |_| {
        let records = trace.records.read();
        let seq = |index: usize| records.get(index).map(|record| record.seq);
        let (from, to) = match trace.span.get() {
            Some(span) => (seq(span.first()).map(|seq| seq - 1), seq(span.last())),
            None => (None, records.iter().rfind(|record| record.writes).map(|record| record.seq)),
        };
        ReplayTrace { session: trace.session.get_value(), from, to }
    });
    let loaded = load(move || request.get());
    browser.show(move || {
        let changes = loaded.with(|replay| replay.changes.clone()).unwrap_or_default();
        let left = changes.total.saturating_sub(changes.files.len() as u64);
        (changes.files, left)
    });
    let heading = move || match trace.span.get() {
        None => t!("replay-all"),
        Some(span) if span.anchor == span.head => {
            trace.record(span.head).as_ref().map(super::trace::title).unwrap_or_default()
        }
        Some(span) => t!("replay-range", count = span.last() - span.first() + 1),
    };
    let notes = Memo::new(move |_| loaded.with(|replay| replay.notes.clone()).unwrap_or_default());
    let note_list = move || {
        let line = |note: &ReplayNote| match note {
            ReplayNote::Command { subject } => t!("replay-command", command = format::one_line(subject)),
            ReplayNote::MissingBase { path } => t!("replay-missing-base", path = path.as_str()),
        };
        let lines = move || {
            notes.read().iter().take(MOST_NOTES).map(|note| view! { <li>{line(note)}</li> }).collect_view()
        };
        view! {
            <details class="replay-notes" open=notes.read().len() <= 2>
                <summary>{icon(lu::LuInfo)}{move || t!("replay-notes", count = notes.read().len())}</summary>
                <ul>{lines}</ul>
            </details>
        }
    };
    let files = move || {
        let nothing = || empty(lu::LuFileDiff, t!("replay-empty"), t!("replay-empty-text"));
        (
            when(move || !notes.read().is_empty(), note_list),
            browser.view(workspace.clone(), || (), |_| ().into_any(), nothing),
        )
    };
    view! {
        <section class="pane detail wide" aria-label=t!("replay")>
            <header class="detail-head">
                <div class="detail-title">
                    <h3 class="subject">{heading}</h3>
                    <p>{browser.totals()}<span class="subject">{t!("replay-source")}</span></p>
                </div>
                {actions}
            </header>
            {loaded.view(files)}
        </section>
    }
    .into_any()
}
