//! What an action on a branch would do, and the button that does it.

use coppice_protocol::{
    ActOnBranch, Branch, BranchAction, BranchPreview, ErrorCode, OperationKind, PreviewBranchAction,
};

use super::{
    actions::callout,
    branches_changed,
    start::{Job, field},
    words,
};
use crate::prelude::*;

pub fn open(branch: Branch, action: BranchAction) {
    app().show_dialog(move || {
        let (branch, action) = (branch.clone(), action.clone());
        view! {
            <Dialog title=title(&branch, &action) class="branch-preview">
                {sheet(branch, action, Callback::from(|| app().close_dialog()))}
            </Dialog>
        }
    });
}

pub fn title(branch: &Branch, action: &BranchAction) -> String {
    format!("{} · {}", words::action(action.kind()), branch.name)
}

/// A dialog's body and footer. A way out of an obstacle takes its place until that is done.
pub fn sheet(branch: Branch, action: BranchAction, close: Callback<()>) -> AnyView {
    let (branch, stack) = (StoredValue::new(branch), RwSignal::new(vec![action]));
    let back = Callback::from(move || match stack.read_untracked().len() {
        1 => queue_microtask(move || close.run(())),
        _ => queue_microtask(move || _ = stack.write().pop()),
    });
    let ask = Callback::from(move |action| stack.write().push(action));
    keyed(
        move || stack.read().len(),
        move |depth| step(branch, stack.read()[depth - 1].clone(), depth > 1, ask, back),
    )
}

fn step(
    branch: StoredValue<Branch>,
    first: BranchAction,
    is_detour: bool,
    ask: super::actions::Ask,
    back: Callback<()>,
) -> AnyView {
    let (kind, action, job) = (first.kind(), RwSignal::new(first), Job::new());
    let (changed, message, id) =
        (branches_changed(), RwSignal::new(String::new()), move || branch.read_value().id.clone());
    let loaded = load(move || {
        changed.track();
        PreviewBranchAction { branch: id(), action: action.get() }
    });
    let preview = Memo::new(move |before: Option<&BranchPreview>| match before {
        // The action's own progress must not redraw what was confirmed.
        Some(before) if job.busy.get() => before.clone(),
        _ => loaded.with(BranchPreview::clone).unwrap_or_default(),
    });
    let is_idle = move || {
        let preview = preview.read();
        let brings_nothing = preview.changes.total == 0 && preview.commits.is_empty();
        brings_nothing && matches!(kind, OperationKind::Merge | OperationKind::Sync | OperationKind::Apply)
    };
    // A reload does not disable it, which would swallow a click. The token refuses a stale preview.
    let is_ready = move || loaded.with(|preview| preview.obstacles.is_empty()) == Some(true) && !is_idle();
    let confirm = move || {
        let action = match action.get() {
            BranchAction::Commit { side, .. } => BranchAction::Commit { side, message: message.get() },
            action => action,
        };
        if is_ready() {
            let token = Some(preview.read().token.clone()).filter(|token| !token.is_empty());
            job.run(call(ActOnBranch { branch: id(), action, token, request: None }), move |_| back.run(()));
        }
    };
    Effect::new(move |_| {
        job.error.get().filter(|error| error.code == ErrorCode::StalePreview).map(|_| loaded.reload())
    });
    let commit_message = (kind == OperationKind::Commit).then(|| {
        dom::focus_soon(".branch-sheet .input");
        let input = view! { <TextInput label=t!("branch-commit-message") value=message placeholder=branch.read_value().name.clone() enter=confirm /> };
        field(t!("branch-commit-message"), input)
    });
    let overwrite = move || {
        let toggle = move |event| action.set(BranchAction::Apply { force: event_target_checked(&event) });
        view! { <label class="check"><input type="checkbox" on:change=toggle /><span>{t!("branch-overwrite")}</span></label> }
    };
    let can_overwrite = move || match action.get() {
        BranchAction::Apply { force } => force || !preview.read().conflicts.is_empty(),
        _ => false,
    };
    let contents = move || {
        let obstacles: Vec<_> =
            preview.read().obstacles.iter().map(|obstacle| callout(&id(), obstacle, ask)).collect();
        let nothing = (obstacles.is_empty() && is_idle())
            .then(|| empty(lu::LuCheck, t!("branch-nothing"), t!("branch-nothing-text")));
        (obstacles, nothing, contents(&branch.read_value(), kind, preview.get()))
    };
    let is_final = matches!(kind, OperationKind::Discard | OperationKind::Purge | OperationKind::AbortMerge);
    view! {
        <div class="dialog-body branch-sheet">
            <div>{is_detour.then(|| view! { <h3>{words::action(kind)}</h3> })}<p class="muted">{words::explanation(kind)}</p></div>
            {error_of(job.error)}
            {commit_message}
            {loaded.view(move || contents)}
        </div>
        <footer>
            {when(can_overwrite, overwrite)}
            <span class="spacer" />
            {when(move || job.busy.get(), spinner)}
            {button("button", t!("cancel"), move || back.run(()))}
            {job.button(if is_final { "button danger" } else { "button primary" }, words::action(kind), is_ready, confirm)}
        </footer>
    }
    .into_any()
}

fn section(title: String, body: impl IntoView + 'static) -> AnyView {
    view! { <section><h4>{title}</h4>{body.into_any()}</section> }.into_any()
}

fn contents(branch: &Branch, kind: OperationKind, preview: BranchPreview) -> AnyView {
    let BranchPreview { commits, changes, conflicts, ignored, .. } = preview;
    let is_merge = matches!(kind, OperationKind::Merge | OperationKind::Sync);
    let conflict_note = (!conflicts.is_empty()).then(|| {
        let files = conflicts.join(", ");
        warning(if is_merge {
            t!("branch-will-conflict", files = files)
        } else {
            t!("branch-will-skip", files = files)
        })
    });
    let commits = (!commits.is_empty()).then(|| {
        let title = t!("branch-commits", count = commits.len());
        let lines = commits.into_iter().map(
            |commit| view! { <li><code>{commit.id}</code><span class="subject">{commit.subject}</span></li> },
        );
        section(title, view! { <ul class="branch-commits">{lines.collect_view()}</ul> })
    });
    let ignored = (!ignored.is_empty()).then(|| {
        let chips = ignored
            .into_iter()
            .map(|path| view! { <span class="chip"><span class="subject">{path}</span></span> });
        let title =
            if kind == OperationKind::Apply { t!("branch-left-out") } else { t!("branch-ignored-kept") };
        section(title, view! { <div class="chips">{chips.collect_view()}</div> })
    });
    let workspace = branch.parent.workspace.clone();
    let files = (changes.total > 0).then(|| {
        section(t!("files-changed", count = changes.total), view! { <FileList workspace changes of=None /> })
    });
    (conflict_note, commits, ignored, files).into_any()
}
