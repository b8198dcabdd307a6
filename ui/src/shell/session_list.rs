//! Workspaces with their sessions. Only the rows in view are in the page.

use std::collections::HashMap;

use coppice_protocol::{Activity, CloseWorkspace};

use super::session_menu;
use crate::{prelude::*, state::remembered};

/// The style sheet has the same number.
const ROW_HEIGHT: usize = 34;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Entry {
    Workspace(WorkspaceId),
    Session(SessionId),
}

pub fn session_list(search: RwSignal<String>, archived: RwSignal<bool>) -> AnyView {
    let folded = remembered("folded-workspaces", Vec::new());
    let entries = Memo::new(move |_| entries(&search.read(), archived.get(), &folded.read()));
    let viewport = Viewport::new(ROW_HEIGHT, move || entries.read().len());
    let visible = move || {
        let rows = viewport.rows.get();
        entries.read().get(rows).unwrap_or_default().to_vec()
    };
    let row = move |entry| match entry {
        Entry::Workspace(id) => untrack(|| workspace_row(id, folded)),
        Entry::Session(id) => untrack(|| session_row(id)),
    };
    let nothing = move || match (search.read().trim().is_empty(), archived.get()) {
        (false, _) => t!("no-matches"),
        (true, true) => t!("no-archived"),
        (true, false) => t!("no-workspaces"),
    };
    view! {
        <div class="entries" node_ref=viewport.node on:scroll=move |_| viewport.measure()>
            <div
                style:height=move || px(entries.read().len() * ROW_HEIGHT)
                style:padding-top=move || px(viewport.rows.get().start * ROW_HEIGHT)
            >
                <For each=visible key=Entry::clone children=row />
            </div>
            {when(move || entries.read().is_empty(), move || view! { <p class="entries-empty">{nothing}</p> })}
        </div>
    }
    .into_any()
}

fn entries(search: &str, archived: bool, folded: &[WorkspaceId]) -> Vec<Entry> {
    let is_filtered = archived || !search.trim().is_empty();
    let sessions = app().sessions.read();
    let mut by_workspace = HashMap::<_, Vec<_>>::new();
    for session in sessions.iter() {
        let is_unused = session.title.is_empty() && session.activity == Activity::Idle;
        if !is_unused && session.archived == archived && format::matches(&session.title, search) {
            by_workspace.entry(&session.workspace).or_default().push(Entry::Session(session.id.clone()));
        }
    }
    let mut entries = Vec::new();
    for workspace in app().workspaces.read().iter() {
        let sessions = by_workspace.remove(&workspace.id).unwrap_or_default();
        if !is_filtered || !sessions.is_empty() {
            entries.push(Entry::Workspace(workspace.id.clone()));
        }
        if is_filtered || !folded.contains(&workspace.id) {
            entries.extend(sessions);
        }
    }
    entries
}

fn workspace_row(id: WorkspaceId, folded: RwSignal<Vec<WorkspaceId>>) -> Option<AnyView> {
    let workspace = app().workspaces.read().iter().find(|workspace| workspace.id == id)?.clone();
    let id = StoredValue::new(id);
    let is_open = move || !folded.read().contains(&id.read_value());
    let toggle = move |_| {
        if is_open() {
            folded.write().push(id.get_value())
        } else {
            folded.write().retain(|other| *other != id.get_value())
        }
    };
    let close = move || {
        let workspace = id.get_value();
        app().attempt(async move {
            let was_on_screen = untrack(|| app().workspace()).is_some_and(|shown| shown.id == workspace);
            call(CloseWorkspace { workspace }).await?;
            if was_on_screen {
                app().open(None);
            }
            Ok(())
        });
    };
    let items = move || {
        vec![MenuItem::new(t!("close-workspace"), close).icon(lu::LuFolderX).hint(t!("close-workspace-text"))]
    };
    let name = workspace.name;
    let (start, actions) =
        (t!("new-session-in", name = name.clone()), t!("actions-for", name = name.clone()));
    let view = view! {
        <div class="entry workspace">
            <button type="button" class="entry-main" title=workspace.path aria-expanded=move || aria(is_open()) on:click=toggle>
                {move || icon(if is_open() { lu::LuFolderOpen } else { lu::LuFolder })}
                <span class="subject">{name}</span>
            </button>
            <Menu label=actions class="icon-button" items>{icon(lu::LuEllipsis)}</Menu>
            {icon_button(lu::LuPlus, start, move || app().start_session(Some(id.get_value())))}
        </div>
    };
    Some(view.into_any())
}

fn session_row(id: SessionId) -> Option<AnyView> {
    let first = app().summary(&id)?;
    let id = StoredValue::new(id);
    let summary = Memo::new(move |_| app().summary(&id.read_value()).unwrap_or_else(|| first.clone()));
    let title = Memo::new(move |_| session_menu::title(&summary.read()));
    let activity = Memo::new(move |_| summary.read().activity);
    let is_current = move || app().session.read().as_ref() == Some(&*id.read_value());
    let mark = move || match activity.get() {
        Activity::Idle => None,
        Activity::Running => Some(view! { <span class="spinner" role="img" aria-label=t!("running") /> }),
        Activity::Waiting => Some(view! { <span class="waiting" role="img" aria-label=t!("approval") /> }),
    };
    let open = RwSignal::new(false);
    let menu = move |title: String| {
        view! {
            <Menu label=t!("actions-for", name = title) class="icon-button" open items=move || session_menu::items(summary.get())>
                {icon(lu::LuEllipsis)}
            </Menu>
        }
    };
    let context_menu = move |event: ev::MouseEvent| {
        event.prevent_default();
        open.set(true);
    };
    let view = view! {
        <div class="entry session" class:current=is_current>
            <button
                type="button"
                class="entry-main"
                title=title
                aria-current=move || is_current().then_some("page")
                on:click=move |_| app().open(Some(id.get_value()))
                on:contextmenu=context_menu
            >
                <span class="mark">{mark}</span>
                <span class="subject">{title}</span>
                <small>{move || format::age(summary.read().updated_at, app().now.get())}</small>
            </button>
            {keyed(move || title.get(), menu)}
        </div>
    };
    Some(view.into_any())
}
