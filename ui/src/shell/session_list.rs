//! Workspaces with their sessions. Only the rows in view are in the page.

use coppice_protocol::{Activity, CloseWorkspace};

use super::session_menu;
use crate::{
    chat::ahead,
    panels::{
        branches,
        lookup::{
            actions,
            arrangement::{Arrangement, Entry},
            message_hits,
        },
    },
    prelude::*,
};

/// The style sheet has the same number.
const ROW_HEIGHT: usize = 34;

#[derive(Clone, Copy)]
struct Moving {
    arrangement: Arrangement,
    entries: Memo<Vec<Entry>>,
    dragged: RwSignal<Option<SessionId>>,
}

impl Moving {
    /// How far below one session another stands, if no heading parts them.
    fn distance(self, from: &SessionId, to: &SessionId) -> Option<isize> {
        let entries = self.entries.read();
        let place =
            |id: &SessionId| entries.iter().position(|entry| matches!(entry, Entry::Session(it) if it == id));
        let (from, to) = (place(from)?, place(to)?);
        let between = &entries[from.min(to)..from.max(to)];
        between.iter().all(|entry| matches!(entry, Entry::Session(_))).then_some(to as isize - from as isize)
    }

    fn shift(self, session: &SessionId, by: isize) -> Option<()> {
        let entries = self.entries.get();
        let place = entries.iter().position(|entry| *entry == Entry::Session(session.clone()))?;
        let Entry::Session(neighbour) = entries.get(place.checked_add_signed(by)?)? else { return None };
        self.arrangement.put(session, neighbour);
        Some(())
    }
}

pub fn session_list(arrangement: Arrangement) -> AnyView {
    let entries = Memo::new(move |_| arrangement.entries());
    let moving = Moving { arrangement, entries, dragged: RwSignal::default() };
    let viewport = Viewport::new(ROW_HEIGHT, move || entries.read().len());
    let visible = move || {
        let rows = viewport.rows.get();
        entries.read().get(rows).unwrap_or_default().to_vec()
    };
    let heading = |symbol, text: String| {
        Some(view! { <h3 class="entries-heading group">{icon(symbol)}{text}</h3> }.into_any())
    };
    let row = move |entry| match entry {
        Entry::Pinned => heading(lu::LuPin, t!("sessions-pinned")),
        Entry::Others => heading(lu::LuMessagesSquare, t!("sessions-others")),
        Entry::Workspace(id) => untrack(|| workspace_row(id, arrangement.folded)),
        Entry::Session(id) => untrack(|| session_row(id, moving)),
    };
    let nothing = move || match (arrangement.is_searching(), arrangement.archived.get()) {
        (true, _) => t!("lookup-no-titles"),
        (false, true) => t!("no-archived"),
        (false, false) => t!("no-workspaces"),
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
            {when(move || arrangement.is_searching(), move || message_hits(arrangement.search))}
        </div>
    }
    .into_any()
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

fn session_row(id: SessionId, moving: Moving) -> Option<AnyView> {
    let first = app().summary(&id)?;
    let origin = first.origin.as_ref().map(|origin| origin.kind);
    let id = StoredValue::new(id);
    let summary = Memo::new(move |_| app().summary(&id.read_value()).unwrap_or_else(|| first.clone()));
    let title = Memo::new(move |_| session_menu::title(&summary.read()));
    let state = Memo::new(move |_| summary.with(|summary| (summary.activity, summary.unread)));
    let asks = Memo::new(move |_| summary.read().asks);
    let is_current = move || app().session.read().as_ref() == Some(&*id.read_value());
    let mark = move || {
        let (class, label) = match state.get() {
            (Activity::Running, _) => ("spinner", t!("running")),
            (Activity::Waiting, _) => ("waiting", t!("approval")),
            (Activity::Idle, _) if asks.get() => ("waiting", t!("desktop-waiting")),
            (Activity::Idle, true) => ("unread-dot", t!("session-unread")),
            (Activity::Idle, false) => {
                let (symbol, label) = branches::words::kind(Some(origin?));
                return Some(view! { <span class="origin" title=label>{icon(symbol)}</span> }.into_any());
            }
        };
        Some(view! { <span class=class role="img" aria-label=label /> }.into_any())
    };
    let drop_distance = move || moving.distance(moving.dragged.read().as_ref()?, &id.read_value());
    let hovered = RwSignal::new(0_isize);
    let drag_start = move |event: ev::DragEvent| {
        // WebKit starts no drag that carries nothing.
        event.data_transfer().inspect(|data| _ = data.set_data("application/x-coppice-session", "move"));
        moving.dragged.set(Some(id.get_value()));
    };
    let drag_over = move |event: ev::DragEvent| {
        if let Some(distance) = drop_distance() {
            event.prevent_default();
            hovered.set(distance);
        }
    };
    let put = move |event: ev::DragEvent| {
        event.prevent_default();
        hovered.set(0);
        moving.dragged.get().inspect(|dragged| moving.arrangement.put(dragged, &id.get_value()));
    };
    let keydown = move |event: ev::KeyboardEvent| {
        if let Some(down) = dom::UP_DOWN.iter().position(|key| event.alt_key() && *key == event.key()) {
            event.stop_propagation();
            moving.shift(&id.get_value(), if down == 1 { 1 } else { -1 });
            // A row loses the focus when it is moved in the page.
            let row = event_target::<web_sys::HtmlElement>(&event);
            request_animation_frame(move || _ = row.focus());
        }
    };
    let click = move |_| {
        // Opening takes the mark away, but this one is open already.
        if is_current() && summary.read().unread {
            actions::toggle_unread(&summary.read());
        }
        app().open(Some(id.get_value()));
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
        <div
            class="entry session"
            class:current=is_current
            class:unread=move || state.get().1
            class:archived=move || summary.read().archived
            class:drop-above=move || hovered.get().is_negative()
            class:drop-below=move || hovered.get().is_positive()
            draggable="true"
            on:dragstart=drag_start
            on:dragover=drag_over
            on:dragleave=move |_| hovered.set(0)
            on:drop=put
            on:dragend=move |_| moving.dragged.set(None)
        >
            <button
                type="button"
                class="entry-main"
                title=title
                aria-current=move || is_current().then_some("page")
                on:pointerenter=move |_| ahead::load(Some(id.get_value()))
                on:pointerleave=|_| ahead::load(None)
                on:click=click
                on:contextmenu=context_menu
                on:keydown=keydown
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
