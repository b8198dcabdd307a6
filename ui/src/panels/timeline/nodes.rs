//! The history as a list, newest first, with each turn's steps under its prompt.

use coppice_protocol::TimelineNode;

use super::{Source, Timeline, history::message_of, names};
use crate::{
    prelude::*,
    widgets::workbench::{List, Span, moment},
};

const ROW_HEIGHT: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Row {
    /// Above the steps from `newest` to `oldest`.
    Turn {
        newest: usize,
        oldest: usize,
    },
    Node(usize),
}

fn rows(nodes: &[TimelineNode]) -> Vec<Row> {
    let (mut rows, mut start) = (Vec::new(), 0);
    for run in nodes.chunk_by(|one, other| message_of(one) == message_of(other)) {
        let end = start + run.len();
        rows.extend(message_of(&run[0]).map(|_| Row::Turn { newest: start, oldest: end - 1 }));
        rows.extend((start..end).map(Row::Node));
        start = end;
    }
    rows
}

pub fn view(timeline: Timeline) -> AnyView {
    let history = timeline.history;
    let rows = Memo::new(move |_| rows(&history.nodes.read()));
    let row_of = move |index: usize| rows.read().iter().position(|row| *row == Row::Node(index));
    let list = List::new(ROW_HEIGHT, move || rows.read().len(), move || row_of(timeline.span.get()?.head));
    list.follow(move || timeline.selection.get());
    let newest = Memo::new(move |_| Some((history.node(0)?.checkpoint, row_of(0)?)));
    Effect::watch(
        move || newest.get(),
        move |_, before, _| {
            let (id, row) = before?.as_ref()?;
            list.hold(row_of(history.position(id)?)?.checked_sub(*row)?);
            Some(())
        },
        false,
    );
    let row = move |at: usize| {
        // Older pages arrive behind the rows on screen, which need not be drawn again for them.
        let content = Memo::new(move |_| {
            let row = *rows.read().get(at)?;
            let (Row::Turn { newest: index, .. } | Row::Node(index)) = row;
            let node = history.node(index)?;
            Some((row, history.cause(&node), timeline.title(&node), node))
        });
        let draw = move || {
            content.get().map(|(row, cause, title, node)| match row {
                Row::Turn { newest, oldest } => turn(timeline, Span { anchor: newest, head: oldest }, cause),
                Row::Node(index) => step(
                    timeline,
                    list.id(at),
                    index,
                    &node,
                    title,
                    cause.is_some_and(|cause| cause.abandoned),
                ),
            })
        };
        draw.into_any()
    };
    view! {
        <div class="pane nodes">
            {list.view("listbox", t!("checkpoints"), move |key, extend| timeline.key(key, extend), row)}
            <p class="key-hints">
                <span><kbd>"J"</kbd><kbd>"K"</kbd>{t!("keys-step")}</span>
                <span><kbd>"N"</kbd><kbd>"P"</kbd>{t!("keys-change")}</span>
                <span><kbd>"Shift"</kbd>{t!("keys-range")}</span>
            </p>
        </div>
    }
    .into_any()
}

fn turn(timeline: Timeline, steps: Span, cause: Option<coppice_protocol::Cause>) -> AnyView {
    let text = cause.as_ref().map_or_else(|| t!("deleted-session"), |cause| format::one_line(&cause.text));
    let other = cause.as_ref().filter(|cause| Some(&cause.session) != timeline.session().as_ref());
    let session =
        other.map(|cause| cause.session_title.clone()).filter(|_| timeline.source.get() == Source::Project);
    let (hint, is_abandoned) = (text.clone(), cause.as_ref().is_some_and(|cause| cause.abandoned));
    view! {
        <div class="list-row turn-row" class:abandoned=is_abandoned title=hint on:click=move |_| timeline.pick(steps)>
            {icon(lu::LuMessageSquare)}
            <span class="subject">{text}</span>
            {cause.as_ref().and_then(names::abandoned_badge)}
            {session.map(|title| view! { <span class="badge session">{title}</span> })}
        </div>
    }
    .into_any()
}

fn step(
    timeline: Timeline,
    id: String,
    index: usize,
    node: &TimelineNode,
    title: String,
    abandoned: bool,
) -> AnyView {
    let (symbol, author) = names::author(node.author);
    let mark =
        if message_of(node).is_some() { view! { <span class="bead" /> }.into_any() } else { icon(symbol) };
    let is_latest = move || index == 0 && timeline.filter.read().trim().is_empty();
    let hint =
        [title.clone(), format!("{author} · {}", moment(node.time))].into_iter().chain(node.paths.clone());
    let hint = hint.collect::<Vec<_>>().join("\n");
    let pick = move |event: ev::MouseEvent| {
        timeline.pick(Span::towards(timeline.span.get(), index, event.shift_key()))
    };
    let (time, name) = (node.time, title.clone());
    view! {
        <div
            class="list-row node-row"
            class:undone=node.is_undone()
            class:abandoned=abandoned
            data-author=node.author.name()
            id=id
            role="option"
            title=hint
            aria-label=if node.is_undone() { format!("{name} ({})", t!("node-undone")) } else { name }
            aria-selected=move || aria(timeline.span.get().is_some_and(|span| span.contains(index)))
            on:click=pick
        >
            {mark}
            <span class="subject">{title}</span>
            {move || is_latest().then(|| view! { <span class="latest-mark">{t!("node-latest")}</span> })}
            <span class="spacer" />
            {names::file_count(node)}
            <small>{move || format::age(time, app().now.get())}</small>
        </div>
    }
    .into_any()
}
