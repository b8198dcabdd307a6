//! The scrolling column of rows.

use coppice_protocol::Activity;

use super::{Conversation, lines, rows, scroll::Scroll};
use crate::prelude::*;

#[component]
pub fn Transcript(conversation: Conversation) -> AnyView {
    let Conversation { rows, following, error, earlier, detail, drawn, .. } = conversation;
    // What is on screen goes first: its rows are drawn, and its diffs asked for, before the next page.
    let scroll = Scroll::new(following, move || {
        if drawn.get_untracked() {
            dom::after_paint(move || conversation.load_earlier());
        }
    });
    let click = move |event: ev::MouseEvent| {
        if dom::closest(&event, "[aria-expanded]").is_some() {
            scroll.hold();
        }
    };
    // A page may hold no rows at all, and then no change of size asks for the next.
    Effect::watch(
        move || (earlier.track(), drawn.track()),
        move |_, _, _| request_animation_frame(move || scroll.settle()),
        false,
    );
    if conversation.line().is_none() {
        go_to_wanted_row(conversation, scroll);
    }
    let activity = Memo::new(move |_| conversation.activity());
    let is_loading = move || error.read().is_none() && (detail.read().is_none() || earlier.read().is_some());
    let is_blank = move || {
        !is_loading()
            && error.read().is_none()
            && rows.read().0.is_empty()
            && conversation.lines.read().is_empty()
            && activity.get() == Activity::Idle
    };
    let end = Signal::derive(move || {
        conversation.line().map(|line| line.tip).or(conversation.with(|it| it.head.clone()))
    });
    let working = || view! { <div class="working" role="status">{spinner()}{t!("working")}</div> };
    let jump = move || {
        view! { <div class="jump">{icon_button(lu::LuArrowDown, t!("jump-to-end"), move || scroll.jump_to_end())}</div> }
    };
    view! {
        <div class="transcript">
            <div
                class="transcript-scroll"
                node_ref=scroll.viewport
                tabindex="0"
                role="region"
                aria-label=t!("conversation")
                on:scroll=move |_| scroll.settle()
                on:wheel=move |_| scroll.touch()
                on:keydown=move |_| scroll.touch()
                on:pointerdown=move |_| scroll.touch()
            >
                <div class="column" node_ref=scroll.content on:click=click>
                    {move || error.get().map(|error| failed(&error, move || conversation.reload()))}
                    {when(is_loading, loading)}
                    {when(is_blank, || empty(lu::LuMessageSquare, t!("chat-empty"), t!("chat-empty-text")))}
                    <div class="rows" node_ref=scroll.list>
                        <For each=move || rows.get().0 key=|slot| slot.id children=move |slot| untrack(|| rows::row(conversation, slot)) />
                    </div>
                    {lines::markers(conversation, end)}
                    {when(move || activity.get() == Activity::Running, working)}
                </div>
            </div>
            {when(move || !following.get(), jump)}
        </div>
    }
    .into_any()
}

/// Serves [`super::reveal`], loading earlier pages until the row is among them.
fn go_to_wanted_row(conversation: Conversation, scroll: Scroll) {
    let wanted = app().layout.wanted_row;
    Effect::new(move |_| {
        let Some(name) = wanted.get().filter(|_| conversation.detail.read().is_some()) else { return };
        // The session that is on its way off the screen may hear of it first.
        if app().session.get_untracked() != Some(conversation.session()) {
            return;
        }
        conversation.following.set(false);
        match conversation.rows.read().find(&name) {
            Some(slot) => request_animation_frame(move || scroll.show(&format!("[data-slot='{slot}']"))),
            None if conversation.earlier.read().is_some() => return conversation.load_earlier(),
            None => app().notice.set(Some(t!("row-not-found"))),
        }
        wanted.set(None);
    });
}
