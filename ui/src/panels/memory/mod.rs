//! Project memory: a panel, a page of the settings, and a chip under the composer.

mod manage;
pub mod parts;
mod sections;

use coppice_protocol::{
    EditMemory, GetMemory, MemoryConsent, MemoryEdit, MemoryFile, MemoryStatus, WorkspaceSummary,
};

use self::parts::Editor;
use super::{Panel, Scope};
use crate::{
    chat::Conversation,
    extensions::{Feature, SettingsPage},
    prelude::*,
};

pub static FEATURE: Feature = Feature {
    panels: &[Panel {
        id: "memory",
        title: || t!("memory"),
        icon: lu::LuNotebookText,
        tab: false,
        side: true,
        view: panel,
    }],
    status_chips: &[chip],
    settings_pages: &[SettingsPage {
        id: "memory",
        title: || t!("memory"),
        icon: lu::LuNotebookText,
        view: settings,
    }],
    ..Feature::NONE
};

thread_local! {
    /// Fires when a panel sees the files or the consent change, so that the chip need not poll.
    static CHANGED: ArcTrigger = ArcTrigger::new();
}

/// One workspace's memory on screen.
#[derive(Clone, Copy)]
struct Shown {
    workspace: StoredValue<WorkspaceId>,
    editor: Editor,
    file: RwSignal<MemoryFile>,
    query: RwSignal<String>,
    status: RwSignal<Option<MemoryStatus>>,
}

impl Shown {
    fn request(self, edit: MemoryEdit) -> EditMemory {
        EditMemory { workspace: self.workspace.get_value(), edit }
    }

    fn edit(self, edit: MemoryEdit) {
        self.editor.act(self.request(edit));
    }

    fn is(self, test: impl Fn(&MemoryStatus) -> bool) -> bool {
        self.status.read().as_ref().is_some_and(test)
    }

    fn enable(self) {
        let language = document().document_element().and_then(|root| root.get_attribute("lang"));
        self.edit(MemoryEdit::Enable { chinese: language.is_some_and(|tag| tag.starts_with("zh")) });
    }
}

fn panel(Scope { workspace, .. }: Scope) -> AnyView {
    let shown = Shown {
        workspace: StoredValue::new(workspace),
        editor: Editor::new(),
        file: RwSignal::new(MemoryFile::Project),
        query: RwSignal::default(),
        status: RwSignal::default(),
    };
    let note = move |status| {
        shown.status.set(Some(status));
        CHANGED.with(ArcTrigger::notify);
    };
    let invitation = move || {
        view! {
            <div class="notes-invitation">
                {empty(lu::LuNotebookText, t!("memory-invite"), t!("memory-invite-text"))}
                {button("button primary", t!("memory-turn-on"), move || shown.enable())}
            </div>
        }
    };
    let files = move || {
        let search = t!("memory-search");
        view! {
            {manage::switch(shown)}
            {when(move || shown.is(|it| it.stale), || warning(t!("memory-stale")))}
            <TextInput label=search.clone() placeholder=search value=shown.query />
            {when(move || shown.query.read().trim().is_empty(), move || sections::files(shown))}
            {when(move || !shown.query.read().trim().is_empty(), move || sections::hits(shown))}
        }
    };
    view! {
        <div class="notes">
            {shown.editor.follow(move || GetMemory { workspace: shown.workspace.get_value() }, note)}
            {when(move || shown.is(|it| it.files.is_empty()), invitation)}
            {when(move || shown.is(|it| !it.files.is_empty()), files)}
            {when(move || shown.is(|_| true), move || manage::tools(shown))}
        </div>
    }
    .into_any()
}

fn chip(conversation: Conversation) -> AnyView {
    let activity = Memo::new(move |_| conversation.activity());
    let chip = move || {
        let status = load(move || {
            activity.get();
            CHANGED.with(ArcTrigger::track);
            GetMemory { workspace: untrack(|| conversation.workspace()) }
        });
        let state = Memo::new(move |_| {
            status.with(|status| match (status.consent, status.files.is_empty(), status.stale) {
                (MemoryConsent::Off, ..) | (_, true, _) => ("off", t!("memory-chip-off")),
                (MemoryConsent::On, _, true) => ("behind", t!("memory-chip-stale")),
                (MemoryConsent::On, ..) => ("on", t!("memory-chip-on")),
                (MemoryConsent::Unasked, ..) => ("on", t!("memory-chip-read")),
            })
        });
        let face = |(state, text): (&'static str, String)| {
            view! {
                <button type="button" class="memory-chip" data-state=state on:click=|_| _ = super::open("memory")>
                    {icon(lu::LuNotebookText)}
                    {text}
                </button>
            }
        };
        move || state.get().map(face)
    };
    when(move || app().has_plugin("memory") && conversation.with(|_| ()).is_some(), chip)
}

fn settings() -> AnyView {
    let (filter, workspaces) = (RwSignal::new(String::new()), app().workspaces.get_untracked());
    if workspaces.is_empty() {
        return empty(lu::LuFolder, t!("no-folder"), t!("no-folder-text"));
    }
    let open = RwSignal::new(untrack(|| app().workspace()).map(|current| current.id));
    let section = move |WorkspaceSummary { id, name, path }: WorkspaceSummary| {
        let (id, words) = (StoredValue::new(id), format!("{name} {path}"));
        let is_open = move || open.read().as_ref() == Some(&*id.read_value());
        let body = move || {
            (
                panel(Scope { workspace: id.get_value(), session: None }),
                super::autopilot::settings(id.get_value()),
            )
        };
        view! {
            <section class="storage" hidden=move || !format::matches(&words, &filter.read())>
                <button
                    type="button"
                    class="file-toggle"
                    aria-expanded=move || aria(is_open())
                    on:click=move |_| open.set((!is_open()).then(|| id.get_value()))
                >
                    {icon(lu::LuChevronRight)}
                    <strong>{name}</strong>
                    <span class="subject muted">{path}</span>
                </button>
                {when(is_open, body)}
            </section>
        }
    };
    let label = t!("memory-filter");
    view! {
        <div class="memory-filter"><TextInput label=label.clone() placeholder=label value=filter /></div>
        {workspaces.into_iter().map(section).collect_view()}
    }
    .into_any()
}
