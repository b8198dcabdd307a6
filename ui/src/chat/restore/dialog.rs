//! The preview of a restore.

use coppice_protocol::{
    ErrorCode, FileAction, FileChoices, Resend, RestoreReport, RestoreTarget, RestoreWarning, RewindScope,
    RollbackExtent, UncoveredReason,
};

use super::{files, plan::Plan};
use crate::prelude::*;

pub fn preview(
    target: RestoreTarget,
    choices: FileChoices,
    quote: Option<String>,
    then: Option<Resend>,
) -> AnyView {
    let (title, verb, stop_verb) = match target {
        _ if then.is_some() => (t!("resend-title"), t!("resend-confirm"), t!("resend-stop-and-confirm")),
        RestoreTarget::Rewind { .. } | RestoreTarget::RewindToStep { .. } => {
            (t!("rewind-title"), t!("rewind"), t!("stop-and-rewind"))
        }
        RestoreTarget::Redo { .. } => (t!("redo-title"), t!("redo"), t!("stop-and-redo")),
        RestoreTarget::Resume { .. } => (t!("resume-title"), t!("resume"), t!("stop-and-resume")),
        RestoreTarget::Rollback { extent: RollbackExtent::Folder, .. } => {
            (t!("rollback-title"), t!("roll-back"), t!("stop-and-roll-back"))
        }
        RestoreTarget::Rollback { .. } => (t!("take-back-title"), t!("take-back"), t!("stop-and-take-back")),
        RestoreTarget::UndoRollback { .. } => {
            (t!("undo-rollback-title"), t!("undo-restore"), t!("undo-restore"))
        }
    };
    let workspace = match &target {
        RestoreTarget::Rollback { workspace, .. } | RestoreTarget::UndoRollback { workspace } => {
            Some(workspace.clone())
        }
        _ => target.session().and_then(|session| Some(app().summary(session)?.workspace.clone())),
    };
    let is_to_checkpoint =
        matches!(target, RestoreTarget::Rollback { .. } | RestoreTarget::RewindToStep { .. });
    let is_rewind = matches!(target, RestoreTarget::Rewind { .. });
    let plan = Plan::new(target, choices, then);
    let body = move || {
        let warnings =
            move || plan.preview.with(|preview| preview.warnings.iter().map(caution).collect_view());
        view! {
            <p class="restore-summary">{icon(lu::LuMessageSquare)}{move || plan.preview.with(|preview| conversation(preview, plan.then.get_value()))}</p>
            {warnings}
            {super::options::list(plan)}
            {workspace.clone().map(|workspace| files::list(plan, workspace))}
        }
    };
    let remedy = move |error: &Error| {
        let offer = || is_rewind.then(|| chat_only_button(plan.target)).into_any();
        (error.code == ErrorCode::CheckpointsGone).then(offer)
    };
    let does_nothing = move || {
        let is_idle = |it: &RestoreReport| {
            !it.forks
                && it.withdrawn + it.returned == 0
                && it.files.iter().all(|file| file.action == FileAction::Skip)
        };
        (is_rewind || is_to_checkpoint) && plan.preview.with(is_idle) == Some(true)
    };
    let assurance = move || {
        if is_rewind || is_to_checkpoint { t!("rewind-reversible") } else { t!("restore-saves-first") }
    };
    let confirm = move || {
        let (verb, stop_verb) = (verb.clone(), stop_verb.clone());
        let node = NodeRef::<html::Button>::new();
        let is_waiting = move || plan.preview.pending.get() || plan.applying.get();
        // Enter confirms, unless the person has already moved on to a control.
        Effect::new(move |_| {
            let is_unfocused = dom::focused().is_some_and(|it| it.class_list().contains("dialog-frame"));
            node.get().filter(|_| is_unfocused).map(|node| node.focus())
        });
        view! {
            <button
                type="button"
                class="button primary"
                node_ref=node
                disabled=move || is_waiting() || does_nothing()
                on:click=move |_| plan.confirm()
            >
                {when(move || plan.applying.get(), spinner)}
                {move || if plan.must_stop() { stop_verb.clone() } else { verb.clone() }}
            </button>
        }
    };
    view! {
        <Dialog title class="restore">
            <div class="dialog-body" aria-busy=move || aria(plan.preview.pending.get())>
                {quote.map(|quote| view! { <blockquote>{quote}</blockquote> })}
                {is_rewind.then(|| options(plan.target, plan.then.read_value().is_some()))}
                {when(move || plan.outdated.get(), || warning(t!("preview-outdated")))}
                {error_of(plan.error)}
                {plan.preview.view_or(body, remedy)}
            </div>
            <footer>
                <p class="muted">{move || plan.preview.with(|_| assurance())}</p>
                {cancel_button()}
                {when(move || plan.preview.with(|_| ()).is_some(), confirm)}
            </footer>
        </Dialog>
    }
    .into_any()
}

fn chat_only_button(target: RwSignal<RestoreTarget>) -> AnyView {
    button("button small", t!("rewind-chat-only"), move || {
        if let RestoreTarget::Rewind { scope, .. } = &mut *target.write() {
            *scope = RewindScope::Chat;
        }
    })
}

fn options(target: RwSignal<RestoreTarget>, resends: bool) -> AnyView {
    let read = move || match *target.read() {
        RestoreTarget::Rewind { scope, fork, .. } => (scope, fork),
        _ => Default::default(),
    };
    let write = move |new_scope, new_fork| {
        if let RestoreTarget::Rewind { scope, fork, .. } = &mut *target.write() {
            (*scope, *fork) = (new_scope, new_fork && new_scope != RewindScope::Files);
        }
    };
    let mut scopes = vec![
        (RewindScope::Both, None, t!("scope-both")),
        (RewindScope::Chat, None, t!("scope-chat")),
        (RewindScope::Files, None, t!("scope-files")),
    ];
    scopes.retain(|(scope, ..)| !resends || *scope != RewindScope::Files);
    let place = move || {
        let places = vec![(false, None, t!("place-here")), (true, Some(lu::LuGitFork), t!("place-fork"))];
        choice(Choice::Radios, t!("place"), places, move || read().1, move |fork| write(read().0, fork))
    };
    view! {
        <div class="restore-options">
            {choice(Choice::Radios, t!("scope"), scopes, move || read().0, move |scope| write(scope, read().1))}
            {when(move || read().0 != RewindScope::Files, place)}
        </div>
    }
    .into_any()
}

fn conversation(preview: &RestoreReport, then: Option<Resend>) -> String {
    let sentences = [
        (preview.withdrawn > 0 && !preview.forks).then(|| t!("restore-withdrawn", count = preview.withdrawn)),
        (preview.returned > 0).then(|| t!("restore-returned", count = preview.returned)),
        preview.forks.then(|| t!("restore-forks")),
        preview.returns_to.clone().map(|title| t!("restore-returns-to", title = title)),
        preview.draft.as_ref().map(|_| {
            then.map_or_else(|| t!("restore-draft"), |it| t!("resend-then", model = it.model.model))
        }),
    ];
    let said: Vec<_> = sentences.into_iter().flatten().collect();
    if said.is_empty() { t!("restore-chat-stays") } else { said.join(" ") }
}

fn caution(caution: &RestoreWarning) -> AnyView {
    match caution.clone() {
        RestoreWarning::Running => warning(t!("warning-running")),
        RestoreWarning::OtherSessionRunning { title } => warning(t!("warning-other-session", title = title)),
        RestoreWarning::HeadMoved { from, to } => warning(t!("warning-head-moved", from = from, to = to)),
        RestoreWarning::KilledStep { label } => warning(t!("warning-killed-step", label = label)),
        RestoreWarning::LongCommand { label } => warning(t!("warning-long-command", label = label)),
        RestoreWarning::ImportedTurns => warning(t!("warning-imported")),
        RestoreWarning::NewerMessagesStay => remark(lu::LuInfo, t!("warning-newer-stay")),
        RestoreWarning::MergeLater { checkpoint } => {
            remark(lu::LuInfo, t!("warning-merge-later", checkpoint = checkpoint.to_string()))
        }
        // Most rewinds have some of these, so they must not look like alarms or bury the files.
        RestoreWarning::Plugin { text } => remark(lu::LuInfo, translated(&text)),
        RestoreWarning::CommandsRan { mut uncovered } => {
            uncovered.sort_by_key(|entry| entry.reason == UncoveredReason::Reserved);
            let paths: Vec<_> = uncovered.into_iter().map(|entry| entry.path).collect();
            let text = if paths.is_empty() {
                t!("warning-commands")
            } else {
                t!("warning-commands-except", paths = paths.join(", "))
            };
            remark(lu::LuSquareTerminal, text)
        }
    }
}

fn remark(symbol: Icon, text: String) -> AnyView {
    view! { <p class="restore-summary muted">{icon(symbol)}{text}</p> }.into_any()
}
