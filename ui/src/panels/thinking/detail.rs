//! The selected node: what can be done to it, its Handoffs, and a box to write to it.

use coppice_protocol::{
    Activity, ChangeThinking, CommandOutcome, Delivery, NodeState, NodeVerb, RowBody, SendMessage, Sent,
    Stop, ThinkingAction, ThinkingNode,
};

use super::{dialogs, handoffs, state::Tree, words};
use crate::{chat::Conversation, prelude::*, state::Draft};

/// How much of a reply is previewed, in bytes.
const PREVIEW: usize = 400;

pub fn view(tree: Tree, id: SessionId, selected: RwSignal<Option<SessionId>>) -> AnyView {
    let node = tree.node(id.clone());
    let exists = move || node.read().state != NodeState::Deleted;
    let status = move || {
        let node = node.read();
        view! {
            {words::dot(node.state, node.activity == Activity::Running)}
            {words::state(node.state)}
            {node.model.as_ref().map(|choice| view! { <span class="thinking-model subject">{choice.model.clone()}</span> })}
        }
    };
    let rename =
        move || icon_button(lu::LuPencil, t!("thinking-rename"), move || dialogs::rename(node.get()));
    let enter = move || {
        view! {
            <button type="button" class="thinking-link" on:click=move |_| super::enter(node.get().id)>
                {t!("thinking-enter")}
                {icon(lu::LuArrowRight)}
            </button>
        }
    };
    let no_rename = tree.obstacle(node, NodeVerb::Rename);
    view! {
        <section class="thinking-detail" aria-label=t!("thinking-detail")>
            <div class="thinking-scroll">
                <header>
                    <h3>{move || node.get().title}</h3>
                    {when(move || no_rename.read().is_none(), rename)}
                </header>
                <p class="thinking-state">{status}<span class="spacer" />{when(exists, enter)}</p>
                {when(move || !tree.has_ended() && node.read().state != NodeState::Returned, move || actions(tree, node))}
                {attention(tree, node)}
                {handoffs::cards(tree, node, selected)}
            </div>
            {when(move || exists() && !tree.has_ended(), move || footer(tree, node, id.clone()))}
        </section>
    }
    .into_any()
}

fn act(node: Memo<ThinkingNode>, action: ThinkingAction) {
    app().act(ChangeThinking { session: node.get().id, action });
}

/// Says what it does, or why it cannot now.
pub fn action_button(
    class: &'static str,
    (symbol, label, help): (Icon, String, String),
    obstacle: Memo<Option<String>>,
    run: impl Fn() + 'static,
) -> AnyView {
    let run: Box<dyn Fn()> = Box::new(run);
    view! {
        <button
            type="button"
            class=class
            aria-label=label.clone()
            title=move || obstacle.get().unwrap_or_else(|| help.clone())
            disabled=move || obstacle.read().is_some()
            on:click=move |_| run()
        >
            {icon(symbol)}
            <span>{label.clone()}</span>
        </button>
    }
    .into_any()
}

fn actions(tree: Tree, node: Memo<ThinkingNode>) -> AnyView {
    let action = |face, verb, run: fn(Memo<ThinkingNode>)| {
        action_button("button small", face, tree.obstacle(node, verb), move || run(node))
    };
    let split = (lu::LuPlus, t!("thinking-split"), t!("thinking-split-help"));
    let progress = (lu::LuCircleDot, t!("thinking-progress"), t!("thinking-progress-help"));
    let last = if node.read().parent.is_some() {
        let give_back = (lu::LuCheck, t!("thinking-return"), t!("thinking-return-help"));
        let discard = (lu::LuTrash2, t!("thinking-discard"), t!("thinking-discard-help"));
        let no_discard = tree.obstacle(node, NodeVerb::Discard);
        vec![
            action(give_back, NodeVerb::Return, |node| act(node, ThinkingAction::Return)),
            action_button("button small quiet thinking-discard", discard, no_discard, move || {
                dialogs::discard(node.get())
            }),
        ]
    } else {
        let end = (lu::LuSquare, t!("thinking-end"), t!("thinking-end-help"));
        vec![action_button("button small", end, Memo::new(|_| None), move || dialogs::end(node.get()))]
    };
    view! {
        <div class="thinking-actions">
            {action(split, NodeVerb::Split, |node| dialogs::split(node.get()))}
            {action(progress, NodeVerb::Progress, |node| act(node, ThinkingAction::Progress))}
            {last}
        </div>
    }
    .into_any()
}

/// What waits for the person, if anything does.
fn attention(tree: Tree, node: Memo<ThinkingNode>) -> AnyView {
    let need = Memo::new(move |_| {
        let node = node.get();
        let tree = tree.read();
        match tree.parent(&node).filter(|_| node.state == NodeState::Preparing) {
            _ if tree.ended_at.is_some() => None,
            Some(parent) if parent.activity == Activity::Idle => {
                Some((t!("thinking-no-inheritance"), parent.failure.clone(), true))
            }
            _ if node.activity == Activity::Waiting => Some((t!("thinking-waiting-text"), None, false)),
            _ => node.failure.map(|cause| (t!("thinking-failed-text"), Some(cause), false)),
        }
    });
    let callout = move |(text, cause, can_retry): (String, Option<String>, bool)| {
        let retry =
            || button("button small", t!("thinking-retry"), move || act(node, ThinkingAction::RetrySplit));
        view! {
            <div class="callout warning" role="status">
                {icon(lu::LuTriangleAlert)}
                <div class="callout-text">
                    <p>{text}</p>
                    <p class="muted">{cause.as_deref().map(translated)}</p>
                    <div class="actions">{can_retry.then(retry)}</div>
                </div>
            </div>
        }
    };
    (move || need.get().map(callout)).into_any()
}

/// In the centre, two boxes would leave a doubt about where a message goes.
fn replace_composer() -> NodeRef<html::Footer> {
    let (node, has_box) = (NodeRef::<html::Footer>::new(), app().layout.tab_has_box);
    Effect::new(move |_| {
        node.get()?.closest(".centre").ok()??;
        has_box.set(true);
        on_cleanup(move || has_box.set(false));
        Some(())
    });
    node
}

fn footer(tree: Tree, node: Memo<ThinkingNode>, id: SessionId) -> AnyView {
    let refusal = tree.obstacle(node, NodeVerb::Message);
    // Not the session's own draft, which the composer may be showing at the same time.
    let draft = StoredValue::new(Draft::of(Some(&format!("branch-{id}").into())));
    let text = move || draft.read_value().get();
    let send = move || {
        if text().trim().is_empty() {
            return;
        }
        let (draft, session) = (draft.get_value(), node.get().id);
        let text = draft.take();
        spawn_local(async move {
            match app()
                .report(call(SendMessage { session, text: text.clone(), delivery: Delivery::Queue }).await)
            {
                Some(Sent::Command(CommandOutcome::Notice { text } | CommandOutcome::Pick { text, .. })) => {
                    app().notice.set(Some(text));
                }
                Some(_) => {}
                None => draft.give_back(&text),
            }
        });
    };
    let keydown = move |event: ev::KeyboardEvent| {
        if dom::is_enter(&event) {
            event.prevent_default();
            send();
        }
    };
    let stop = move || {
        icon_button(lu::LuSquare, t!("thinking-stop"), move || app().act(Stop { session: node.get().id }))
    };
    let is_here = untrack(|| app().session.get()).as_ref() == Some(&id);
    view! {
        <footer class:here=is_here node_ref=replace_composer()>
            {latest_reply(id)}
            <div class="thinking-input">
                <div class="grow" data-text=text>
                    <textarea
                        rows="1"
                        aria-label=t!("thinking-input")
                        placeholder=move || refusal.get().unwrap_or_else(|| t!("thinking-input-to", title = node.get().title))
                        disabled=move || refusal.read().is_some()
                        prop:value=text
                        on:input=move |event| draft.read_value().set(event_target_value(&event))
                        on:keydown=keydown
                    />
                </div>
                {when(move || node.read().activity != Activity::Idle, stop)}
                <button
                    type="button"
                    class="icon-button send"
                    aria-label=t!("thinking-input-send")
                    disabled=move || text().trim().is_empty() || refusal.read().is_some()
                    on:click=move |_| send()
                >
                    {icon(lu::LuArrowUp)}
                </button>
            </div>
        </footer>
    }
    .into_any()
}

/// Markdown as one line, with a dot where each of its lines ended.
fn plain(markdown: &str) -> String {
    let text = markdown.replace(['*', '#', '`'], "");
    let lines = text.lines().map(|line| line.trim().trim_start_matches("- "));
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" · ")
}

/// The start of the node's last reply, or its end while it streams.
fn latest_reply(id: SessionId) -> AnyView {
    let conversation = Conversation::open(id);
    let preview = Memo::new(move |_| {
        let running = conversation.activity() != Activity::Idle;
        let found = conversation.rows().into_iter().rev().find_map(|row| match &row.read().body {
            RowBody::User { .. } => Some(None),
            RowBody::Text { text, .. } if running => {
                Some(Some(text[text.ceil_char_boundary(text.len().saturating_sub(PREVIEW))..].to_owned()))
            }
            RowBody::Text { text, .. } => Some(Some(text[..text.floor_char_boundary(PREVIEW)].to_owned())),
            _ => None,
        });
        found.flatten().map(|text| plain(&text))
    });
    let shown = move || {
        let streams = move || conversation.activity() != Activity::Idle;
        view! { <div class="thinking-reply" class:streaming=streams><p>{move || preview.get()}</p></div> }
    };
    when(move || preview.read().is_some(), shown)
}
