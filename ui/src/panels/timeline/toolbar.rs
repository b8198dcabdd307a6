//! The bar above the history, and the snapshot dialog that it opens.

use coppice_protocol::TakeSnapshot;

use super::{Source, Timeline, Tool, actions, selection::Selection};
use crate::{
    prelude::*,
    widgets::workbench::{search_field, tool},
};

pub fn main(timeline: Timeline) -> AnyView {
    let source = timeline.source;
    let sources = timeline.session().map(|_| {
        let sources = vec![
            (Source::Session, None, t!("source-session")),
            (Source::Project, None, t!("source-project")),
            (Source::Trace, None, t!("source-trace")),
        ];
        choice(Choice::Radios, t!("source"), sources, move || source.get(), move |chosen| source.set(chosen))
    });
    let blame = move || {
        timeline.blame(
            timeline
                .browser
                .current
                .get()
                .filter(|file| file.after.is_some())
                .map(|file| file.path)
                .unwrap_or_default(),
        )
    };
    view! {
        <div class="toolbar">
            {sources}
            {search_field(t!("filter-by-path"), timeline.filter)}
            <span class="spacer" />
            {actions::undo_button(timeline)}
            {tool(lu::LuUserSearch, t!("blame"), None, blame)}
            {tool(lu::LuBug, t!("bisect"), None, move || timeline.tool.set(Some(Tool::Bisect)))}
            {tool(lu::LuCamera, t!("snapshot"), None, move || ask_snapshot(timeline))}
        </div>
    }
    .into_any()
}

/// The bar of a tool, which leads back to the history.
pub fn of_tool(timeline: Timeline, name: String, controls: AnyView) -> AnyView {
    view! {
        <div class="toolbar single">
            {icon_button(lu::LuArrowLeft, t!("back-to-timeline"), move || timeline.tool.set(None))}
            <h3>{name}</h3>
            {controls}
        </div>
    }
    .into_any()
}

fn ask_snapshot(timeline: Timeline) {
    let (workspace, session) = (timeline.workspace(), timeline.session());
    app().show_dialog(move || {
        let (note, error, is_saving) = (RwSignal::<String>::default(), RwSignal::new(None), RwSignal::new(false));
        let request = StoredValue::new(TakeSnapshot { workspace: workspace.clone(), session: session.clone(), label: String::new() });
        let save = move || {
            if is_saving.get() {
                return;
            }
            is_saving.set(true);
            let request = TakeSnapshot { label: note.get(), ..request.get_value() };
            spawn_local(async move {
                match call(request).await {
                    Ok(_) if is_saving.is_disposed() => {}
                    Ok(_) => {
                        timeline.selection.try_set(Selection::Head);
                        app().close_dialog();
                    }
                    Err(cause) if is_saving.is_disposed() => app().failure.set(Some(cause)),
                    Err(cause) => error.set(Some(cause)),
                }
                is_saving.try_set(false);
            });
        };
        view! {
            <Dialog title=t!("snapshot-title")>
                <div class="dialog-body">
                    <p class="muted">{t!("snapshot-text")}</p>
                    <TextInput label=t!("snapshot-note") placeholder=t!("snapshot-note") value=note enter=save />
                    {error_of(error)}
                </div>
                <footer>
                    {cancel_button()}
                    <button type="button" class="button primary" disabled=move || is_saving.get() on:click=move |_| save()>
                        {t!("snapshot-save")}
                    </button>
                </footer>
            </Dialog>
        }
    });
}
