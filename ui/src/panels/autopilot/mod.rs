//! The autopilot's inbox and vault.

use coppice_protocol::{EditVault, GetVault, VaultEdit, VaultEntry, VaultKind, VaultReview, VaultView};

use super::{
    Panel, Scope,
    memory::parts::{Editor, age_of, more_button, turn_button},
};
use crate::{extensions::Feature, prelude::*, settings::setting};

pub static FEATURE: Feature = Feature {
    panels: &[Panel {
        id: "autopilot",
        title: || t!("vault"),
        icon: lu::LuInbox,
        tab: false,
        side: true,
        view: panel,
    }],
    ..Feature::NONE
};

#[derive(Clone, Copy)]
struct Shown {
    workspace: StoredValue<WorkspaceId>,
    editor: Editor,
    limit: RwSignal<u32>,
    /// The entry whose deletion waits for a second click.
    deleting: RwSignal<Option<String>>,
}

impl Shown {
    fn new(workspace: WorkspaceId, limit: u32) -> Self {
        Self {
            workspace: StoredValue::new(workspace),
            editor: Editor::new(),
            limit: RwSignal::new(limit),
            deleting: RwSignal::default(),
        }
    }

    fn follow(self, draw: impl Fn(VaultView) -> AnyView + Copy + Send + Sync + 'static) -> AnyView {
        self.editor
            .follow(move || GetVault { workspace: self.workspace.get_value(), limit: self.limit.get() }, draw)
    }

    fn request(self, edit: VaultEdit) -> EditVault {
        EditVault { workspace: self.workspace.get_value(), edit }
    }

    fn edit(self, edit: VaultEdit) {
        self.editor.act(self.request(edit));
    }

    fn switch(self, on: bool) -> AnyView {
        let set = move |on| self.edit(VaultEdit::Switch { on });
        setting(
            t!("plugin-autopilot"),
            t!("vault-switch-text"),
            view! { <Switch label=t!("plugin-autopilot") on set /> },
        )
    }
}

/// For a workspace's part of the Memory page.
pub fn settings(workspace: WorkspaceId) -> AnyView {
    let shown = Shown::new(workspace, 0);
    let draw = move |view: VaultView| {
        let name = RwSignal::new(view.server.unwrap_or_default());
        let save = move || shown.edit(VaultEdit::Server { name: Some(name.get_untracked()) });
        let server = view! {
            <div class="field-line">
                <TextInput label=t!("vault-server") placeholder=t!("vault-server-none") value=name enter=save />
                {button("button", t!("save"), save)}
            </div>
        };
        (shown.switch(view.on), view.on.then(|| setting(t!("vault-server"), t!("vault-server-text"), server)))
            .into_any()
    };
    view! { <div class="vault-settings">{shown.follow(draw)}</div> }.into_any()
}

fn panel(Scope { workspace, .. }: Scope) -> AnyView {
    let shown = Shown::new(workspace, 30);
    view! { <div class="notes">{shown.follow(move |view| body(shown, view))}</div> }.into_any()
}

fn body(shown: Shown, view: VaultView) -> AnyView {
    let VaultView { on, folder, inbox, inbox_total, kept, kept_total, queued, unsent, failure, .. } = view;
    if !on && inbox_total + kept_total == 0 {
        return view! {
            <div class="notes-invitation">
                {empty(lu::LuInbox, t!("vault-invite"), t!("vault-invite-text"))}
                {button("button primary", t!("vault-turn-on"), move || shown.edit(VaultEdit::Switch { on: true }))}
            </div>
        }
        .into_any();
    }
    let run = move || shown.edit(VaultEdit::RunNow);
    let waiting =
        if queued > 0 { t!("vault-queued", count = queued) } else { t!("vault-unsent", count = unsent) };
    let progress = match failure {
        Some(error) => Some(failed(&error, run)),
        None => (queued + unsent > 0).then(|| {
            view! { <div class="actions"><small class="spacer">{waiting}</small>{button("button small", t!("vault-run"), run)}</div> }.into_any()
        }),
    };
    let group = move |title: String, total: u32, entries: Vec<(VaultEntry, Option<VaultEntry>)>| {
        let left = total - entries.len() as u32;
        (total > 0).then(|| {
            view! {
                <section class="note-group">
                    <h3>{title}<small>{total}</small></h3>
                    <div class="note-list">{entries.into_iter().map(|(entry, alike)| card(shown, entry, alike)).collect_view()}</div>
                    {more_button(left, shown.limit)}
                </section>
            }
        })
    };
    view! {
        {shown.switch(on)}
        {progress}
        {(inbox_total + kept_total == 0).then(|| empty(lu::LuInbox, t!("vault-empty"), t!("vault-empty-text")))}
        {group(t!("vault-inbox"), inbox_total, inbox)}
        {group(t!("vault-kept"), kept_total, kept.into_iter().map(|entry| (entry, None)).collect())}
        <small class="note-place">{folder}</small>
    }
    .into_any()
}

fn kind_name(kind: VaultKind) -> String {
    match kind {
        VaultKind::Decision => t!("vault-decision"),
        VaultKind::Fact => t!("vault-fact"),
        VaultKind::Learning => t!("vault-learning"),
        VaultKind::Convention => t!("vault-convention"),
    }
}

fn card(shown: Shown, entry: VaultEntry, alike: Option<VaultEntry>) -> AnyView {
    let VaultEntry { path, kind, title, content, timestamp, review, session, turns, rewound, .. } = entry;
    let (stored_path, content) = (StoredValue::new(path), StoredValue::new(content));
    let path = move || stored_path.get_value();
    let save = move |new| {
        call(shown.request(VaultEdit::Reword { path: path(), was: content.get_value(), content: new }))
    };
    let is_deleting = move || shown.deleting.read().as_ref() == Some(&*stored_path.read_value());
    let alike = alike.map(|old| {
        let supersede = move || shown.edit(VaultEdit::Supersede { path: path(), old: old.path.clone() });
        view! {
            <div class="vault-alike">
                <small>{t!("vault-alike")}</small>
                <p>{old.content}</p>
                {button("button small", t!("vault-supersede"), supersede)}
            </div>
        }
    });
    let turn = session.zip(turns.into_iter().next()).filter(|_| !rewound);
    let question = move || {
        view! {
            <div class="actions">
                <small class="spacer">{t!("vault-delete-text")}</small>
                {button("button small danger", t!("delete"), move || shown.edit(VaultEdit::Delete { path: path() }))}
                {button("button small", t!("cancel"), move || shown.deleting.set(None))}
            </div>
        }
    };
    let accept = move || {
        button("button small primary", t!("vault-accept"), move || {
            shown.edit(VaultEdit::Accept { path: path() })
        })
    };
    view! {
        <article class="note">
            <header>
                <h3>{title.clone()}</h3>
                {turn.and_then(|(session, message)| turn_button(session, message.0))}
                {icon_button(lu::LuPencil, t!("notes-edit", name = title.clone()), move || shown.editor.begin(&path(), &content.get_value()))}
                {icon_button(lu::LuTrash2, t!("notes-remove", name = title), move || shown.deleting.set(Some(path())))}
            </header>
            {shown.editor.or(path(), save, move || view! { <p class="note-text">{content.get_value()}</p> })}
            {alike}
            <footer class="actions">
                <span class="badge">{kind_name(kind)}</span>
                {rewound.then(|| view! { <span class="badge warn">{t!("vault-rewound")}</span> })}
                <small class="spacer">{age_of(&timestamp)}</small>
                {(review == VaultReview::Pending).then(accept)}
            </footer>
            {when(is_deleting, question)}
        </article>
    }
    .into_any()
}
