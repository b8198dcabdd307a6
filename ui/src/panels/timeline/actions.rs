//! The ways back. Each opens the restore dialog, which previews it.

use coppice_protocol::{
    Author, Cause, CheckpointId, FileChange, FileChoices, GetSession, RestoreTarget, RollbackExtent,
    SessionDetail, TimelineNode, Update,
};

use super::{Timeline, names};
use crate::{
    chat::{self, restore},
    prelude::*,
    state::listen,
    widgets::workbench::tool,
};

/// `file` narrows it to one file, under both its names if it was renamed.
pub fn roll_back(
    timeline: Timeline,
    checkpoint: CheckpointId,
    extent: RollbackExtent,
    file: Option<&FileChange>,
) {
    let only = file.into_iter().flat_map(|file| file.from.iter().chain([&file.path])).cloned().collect();
    let node = timeline.history.position(&checkpoint).and_then(|at| timeline.history.node(at));
    let name = node.map_or_else(|| checkpoint.to_string(), |node| timeline.title(&node));
    let quote = match extent {
        RollbackExtent::Step => t!("ask-take-back", name = name),
        RollbackExtent::Hunk { .. } => t!("ask-take-part", name = name),
        _ => t!("ask-return", name = name),
    };
    let target = RestoreTarget::Rollback {
        workspace: timeline.workspace(),
        session: timeline.session(),
        checkpoint,
        extent,
    };
    restore::ask(target, FileChoices { only, ..FileChoices::default() }, Some(quote));
}

pub fn can_take_back(node: &TimelineNode) -> bool {
    node.files() > 0 && !node.is_undone() && !matches!(node.author, Author::Baseline | Author::Pruned)
}

pub fn take_back_button(timeline: Timeline, node: &TimelineNode) -> Option<AnyView> {
    let id = node.checkpoint.clone();
    let take_back = move || roll_back(timeline, id.clone(), RollbackExtent::Step, None);
    can_take_back(node).then(|| tool(lu::LuUndo2, t!("take-step-back"), None, take_back))
}

/// The prompt behind a node, which leads to it in the chat.
pub fn prompt_link(cause: &Cause) -> AnyView {
    let Cause { session, message, text, .. } = cause.clone();
    let jump = move |_| chat::reveal(session.clone(), message.to_string());
    view! {
        // An abandoned message is no longer in the chat.
        <button type="button" class="prompt-link" aria-label=t!("go-to-message") title=text.clone() disabled=cause.abandoned on:click=jump>
            {icon(lu::LuMessageSquare)}
            <span class="subject">{format::one_line(&text)}</span>
        </button>
        {names::abandoned_badge(cause)}
    }
    .into_any()
}

/// Reverses the last restore, until the conversation has gone on from it.
pub fn undo_button(timeline: Timeline) -> AnyView {
    let is_offered = RwSignal::new(false);
    let is_fresh = |detail: &SessionDetail| detail.redo.as_ref().is_some_and(|offer| offer.fresh);
    if let Some(session) = timeline.session() {
        let request = GetSession { session: session.clone() };
        let detail = load(move || request.clone());
        Effect::new(move |_| detail.with(|detail| is_offered.set(is_fresh(detail))));
        listen(move |numbered| match &numbered.update {
            Update::Session(detail) if detail.summary.id == session => is_offered.set(is_fresh(detail)),
            Update::Resync => detail.reload(),
            _ => {}
        });
    } else {
        let is_rollback = |node: &TimelineNode| node.deed().is_some_and(|deed| deed.is_rollback());
        Effect::new(move |_| is_offered.set(timeline.history.nodes.read().first().is_some_and(is_rollback)));
    }
    let undo = move || match timeline.session() {
        Some(session) => restore::redo(session, FileChoices::default()),
        None => restore::ask(
            RestoreTarget::UndoRollback { workspace: timeline.workspace() },
            FileChoices::default(),
            None,
        ),
    };
    let button = move || {
        let button = tool(lu::LuRotateCcw, t!("undo-restore"), None, undo);
        view! { <span class="undo" on:click:capture=dom::single_click>{button}</span> }
    };
    when(move || is_offered.get(), button)
}
