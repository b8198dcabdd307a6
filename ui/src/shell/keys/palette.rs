//! One box that reaches every action, panel, page of the settings, command and session.

use std::sync::Arc;

use super::{ACTIONS, caps, chosen, keys_of};
use crate::{extensions::each, i18n, panels, prelude::*, settings, state::focus_composer};

const MOST_SHOWN: usize = 100;
/// Before anything is typed.
const RECENT_SESSIONS: usize = 4;

#[derive(Clone)]
struct Entry {
    icon: Icon,
    title: String,
    /// Searched too.
    note: String,
    keys: String,
    run: Arc<dyn Fn() + Send + Sync>,
}

fn entry(icon: Icon, title: String, note: String, run: impl Fn() + Send + Sync + 'static) -> Entry {
    Entry { icon, title, note, keys: String::new(), run: Arc::new(run) }
}

pub fn open(search: &'static str) {
    app().show_dialog(move || dialog(search));
}

/// All but the sessions, of which there may be thousands.
fn fixed_entries() -> Vec<Entry> {
    let (app, chosen) = (app(), chosen());
    let actions =
        ACTIONS.iter().filter(|action| action.id != "palette" && action.applies()).map(|action| Entry {
            keys: keys_of(action, &chosen),
            ..entry(action.icon, action.title(), String::new(), || action.run())
        });
    let mut entries: Vec<_> = actions.collect();
    entries
        .push(entry(lu::LuMessageSquare, t!("chat"), t!("palette-panel"), move || app.layout.tab.set(None)));
    entries.extend(each(|it| it.panels).map(|panel| {
        let open = move || {
            if panel.tab { app.layout.tab.set(Some(panel.id.into())) } else { _ = panels::open(panel.id) }
        };
        entry(panel.icon, (panel.title)(), t!("palette-panel"), open)
    }));
    entries
        .extend(each(|it| it.sidebar_items).map(|it| entry(it.icon, (it.title)(), String::new(), it.open)));
    entries.extend(settings::pages().into_iter().map(|(page, symbol, title)| {
        entry(symbol.unwrap_or(lu::LuSettings), title, t!("settings"), move || settings::open(page))
    }));
    let has_composer = document().query_selector(".composer").is_ok_and(|found| found.is_some());
    entries.extend(app.commands.get().into_iter().filter(|_| has_composer).map(|command| {
        let summary = i18n::text_or(&format!("command-{}", command.name), &command.summary);
        entry(lu::LuSquareSlash, format!("/{}", command.name), summary, move || {
            if app.layout.tab_has_box.get_untracked() {
                app.layout.tab.set(None);
            }
            app.layout.wanted_command.set(Some(command.clone()))
        })
    }));
    entries.extend(app.workspaces.get().into_iter().map(|workspace| {
        let title = t!("new-session-in", name = workspace.name);
        entry(lu::LuFolder, title, String::new(), move || app.start_session(Some(workspace.id.clone())))
    }));
    entries
}

fn sessions(search: &str, most: usize) -> Vec<Entry> {
    let (all, workspaces, open) = (app().sessions.get(), app().workspaces.get(), app().session.get());
    let found = all.iter().filter(|it| {
        let is_idle_choice = search.is_empty() && (it.archived || Some(&it.id) == open.as_ref());
        !it.title.is_empty() && !is_idle_choice && format::matches(&it.title, search)
    });
    let listed = found.filter_map(|session| {
        let (id, workspace) = (session.id.clone(), workspaces.iter().find(|it| it.id == session.workspace)?);
        let open = move || app().open(Some(id.clone()));
        Some(entry(lu::LuMessageSquareText, session.title.clone(), workspace.name.clone(), open))
    });
    listed.take(most).collect()
}

/// A title that starts with the search comes first, then one that holds it, then a note that does.
fn find(fixed: &[Entry], search: &str) -> Vec<Entry> {
    if search.is_empty() {
        return [sessions("", RECENT_SESSIONS), fixed.to_vec()].concat();
    }
    let holds = |entry: &&Entry| format::matches(&format!("{} {}", entry.title, entry.note), search);
    let mut found: Vec<_> = fixed.iter().filter(holds).cloned().chain(sessions(search, MOST_SHOWN)).collect();
    found.sort_by_cached_key(|entry| {
        (
            !entry.title.to_lowercase().starts_with(&search.to_lowercase()),
            !format::matches(&entry.title, search),
        )
    });
    found.truncate(MOST_SHOWN);
    found
}

fn dialog(first_search: &'static str) -> AnyView {
    let (search, active) = (RwSignal::new(first_search.to_owned()), RwSignal::new(0));
    let fixed = untrack(fixed_entries);
    let found = Memo::new_with_compare(
        move |_| search.with(|search| untrack(|| find(&fixed, search.trim()))),
        |_, _| true,
    );
    let choose = move |index: usize| {
        let Some(entry) = found.read_untracked().get(index).cloned() else { return };
        app().close_dialog();
        focus_composer();
        (entry.run)();
    };
    let option_id = |index: usize| format!("palette-{index}");
    let keydown = move |event: ev::KeyboardEvent| {
        if let Some(next) = dom::step(&event, dom::UP_DOWN, Some(active.get()), found.read().len()) {
            active.set(next);
            document().get_element_by_id(&option_id(next)).inspect(dom::reveal);
        } else if dom::is_enter(&event) {
            event.prevent_default();
            choose(active.get());
        }
    };
    let option = move |(index, Entry { icon: symbol, title, note, keys, .. }): (usize, Entry)| {
        view! {
            <div id=option_id(index) class="menu-item" role="option" aria-selected=move || aria(active.get() == index) on:click=move |_| choose(index)>
                {icon(symbol)}
                <span class="subject palette-title">{title}</span>
                <span class="subject muted spacer">{note}</span>
                {caps(&keys)}
            </div>
        }
    };
    let typed = move |event| {
        search.set(event_target_value(&event));
        active.set(0);
    };
    view! {
        <Dialog title=t!("action-palette") class="palette">
            <label class="palette-search">
                {icon(lu::LuSearch)}
                <input
                    class="input"
                    role="combobox"
                    aria-expanded="true"
                    aria-controls="palette-list"
                    aria-activedescendant=move || option_id(active.get())
                    aria-label=t!("palette-search")
                    placeholder=t!("palette-search")
                    spellcheck="false"
                    prop:value=first_search
                    on:input=typed
                    on:keydown=keydown
                />
            </label>
            <div id="palette-list" role="listbox" aria-label=t!("action-palette")>
                {keyed(move || search.get(), move |_| found.get().into_iter().enumerate().map(option).collect_view())}
                {when(move || found.read().is_empty(), || view! { <p class="palette-empty">{t!("no-matches")}</p> })}
            </div>
        </Dialog>
    }
    .into_any()
}
