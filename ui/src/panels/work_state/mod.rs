//! The work state of a workspace, edited in place.

use coppice_protocol::{
    EditWorkState, ExportWorkState, GetWorkState, WorkEdit, WorkItem, WorkKind, WorkStatus, WorkView,
};

use super::{
    Panel, Scope,
    memory::parts::{Editor, adder, role_name, turn_button},
};
use crate::{extensions::Feature, prelude::*};

pub static FEATURE: Feature = Feature {
    panels: &[Panel {
        id: "work-state",
        title: || t!("plugin-work-state"),
        icon: lu::LuSignpost,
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
    /// The version that a clear from this panel made.
    cleared: RwSignal<Option<u32>>,
}

impl Shown {
    fn request(self, edit: WorkEdit) -> EditWorkState {
        EditWorkState { workspace: self.workspace.get_value(), edit }
    }

    fn edit(self, edit: WorkEdit) {
        self.editor.act(self.request(edit));
    }
}

fn kind_name(kind: WorkKind) -> String {
    match kind {
        WorkKind::Goal => t!("work-goal"),
        WorkKind::Focus => t!("work-focus"),
        WorkKind::Next => t!("work-next"),
        WorkKind::Decision => t!("work-decisions"),
        WorkKind::Unresolved => t!("work-unresolved"),
        WorkKind::Artifact => t!("work-artifacts"),
    }
}

fn status_name(status: WorkStatus) -> String {
    match status {
        WorkStatus::Planned => t!("work-planned"),
        WorkStatus::Active => t!("work-active"),
        WorkStatus::Blocked => t!("work-blocked"),
        WorkStatus::Paused => t!("work-paused"),
        WorkStatus::Done => t!("work-done"),
    }
}

fn panel(Scope { workspace, .. }: Scope) -> AnyView {
    let shown =
        Shown { workspace: StoredValue::new(workspace), editor: Editor::new(), cleared: RwSignal::default() };
    let kind = RwSignal::new(WorkKind::Next);
    let kinds = move || {
        Vec::from(
            WorkKind::ALL
                .map(|it| MenuItem::new(kind_name(it), move || kind.set(it)).checked(it == kind.get())),
        )
    };
    let add = move |text| {
        call(shown.request(WorkEdit::Add {
            kind: kind.get_untracked(),
            text,
            deadline: None,
            deliverable: None,
        }))
    };
    view! {
        <div class="notes">
            <div class="note-adder">
                <Menu label=t!("work-kind") class="picker" items=kinds>
                    {move || kind_name(kind.get())}
                    {icon(lu::LuChevronDown)}
                </Menu>
                {adder(shown.editor, t!("work-add"), RwSignal::default(), add)}
            </div>
            {shown.editor.follow(move || GetWorkState { workspace: shown.workspace.get_value() }, move |view| body(shown, view))}
        </div>
    }
    .into_any()
}

fn body(shown: Shown, WorkView { version, state }: WorkView) -> AnyView {
    if state.items.is_empty() {
        let undo =
            move || button("button", t!("work-undo-clear"), move || shown.edit(WorkEdit::Undo { version }));
        return view! {
            <div class="notes-invitation">
                {empty(lu::LuSignpost, t!("work-empty"), t!("work-empty-text"))}
                {when(move || shown.cleared.get().is_some_and(|cleared| cleared <= version), undo)}
            </div>
        }
        .into_any();
    }
    let status = state.status;
    let statuses = move || {
        let item = |it| {
            MenuItem::new(status_name(it), move || shown.edit(WorkEdit::Status { status: it }))
                .checked(it == status)
        };
        Vec::from(WorkStatus::ALL.map(item))
    };
    let export = move || {
        let request = ExportWorkState { workspace: shown.workspace.get_value() };
        app().attempt(async move { call(request).await.map(super::passport::open) });
    };
    let clear = move || {
        shown.cleared.set(Some(version + 1));
        shown.edit(WorkEdit::Clear);
    };
    let group = |kind| {
        let mut items: Vec<_> = state.of_kind(kind).cloned().collect();
        if kind == WorkKind::Decision {
            items.reverse();
        }
        let count = kind
            .can_be_done()
            .then(|| format!("{}/{}", items.iter().filter(|it| it.done).count(), items.len()));
        (!items.is_empty()).then(|| {
            view! {
                <section class="note-group">
                    <h3>{kind_name(kind)}<small>{count}</small></h3>
                    <ul>{items.into_iter().map(|item| row(shown, item)).collect_view()}</ul>
                </section>
            }
        })
    };
    view! {
        <div class="actions">
            <Menu label=t!("work-status") class="chip" items=statuses>
                <span class="work-dot" data-status=status.name() />
                {status_name(status)}
                {icon(lu::LuChevronDown)}
            </Menu>
            <span class="spacer" />
            {button("button small quiet", t!("work-export"), export)}
            {button("button small quiet", t!("work-clear"), clear)}
        </div>
        {WorkKind::ALL.map(group).into_iter().collect_view()}
    }
    .into_any()
}

fn row(shown: Shown, item: WorkItem) -> AnyView {
    let (key, done, item) = (item.id.clone(), item.done, StoredValue::new(item));
    let id = move || item.read_value().id.clone();
    let save = move |text| {
        call(shown.request(WorkEdit::Reword { id: id(), was: item.read_value().text.clone(), text }))
    };
    let resting = move || {
        let WorkItem { kind, text, deadline, deliverable, author, time, .. } = item.get_value();
        let tick = kind.can_be_done().then(|| {
            let toggle = move |_| shown.edit(WorkEdit::Done { id: id(), done: !done });
            view! { <input type="checkbox" aria-label=text.clone() prop:checked=done on:change=toggle /> }
        });
        let facts = [
            Some(role_name(author.role)),
            Some(format::age(time, dom::now())),
            deadline.map(|date| t!("work-due", date = date)),
            deliverable,
        ];
        let turn =
            author.session.zip(author.message).and_then(|(session, message)| turn_button(session, message.0));
        view! {
            {tick}
            <div class="note-words">
                <p>{text.clone()}</p>
                <small>{id()}" · "{facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")}</small>
            </div>
            <div class="note-tools">
                {turn}
                {icon_button(lu::LuPencil, t!("notes-edit", name = id()), move || shown.editor.begin(&id(), &text))}
                {icon_button(lu::LuX, t!("notes-remove", name = id()), move || shown.edit(WorkEdit::Remove { id: id() }))}
            </div>
        }
    };
    view! { <li class="note-row" class:done=done>{shown.editor.or(key, save, resting)}</li> }.into_any()
}
