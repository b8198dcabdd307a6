//! Every block of the next request, with its cost and its exact text.

use coppice_protocol::{
    ContextBlock, ContextBlockKind as Kind, EventId, GetContextBlock, GetPressure, InspectContext, Pressure,
};

use super::selection::Selection;
use crate::{
    panels::{
        Scope,
        compaction::{context_changed, fullness},
    },
    prelude::*,
};

/// The style sheet has the same number.
const ROW_HEIGHT: usize = 30;

type Opened = RwSignal<Option<(EventId, Kind)>>;

fn nothing() -> AnyView {
    empty(lu::LuLayers, t!("mind-empty"), t!("mind-empty-text"))
}

fn name(kind: Kind) -> String {
    match kind {
        Kind::System => t!("mind-kind-system"),
        Kind::Tools => t!("mind-kind-tools"),
        Kind::Summary => t!("mind-kind-summary"),
        Kind::Context => t!("mind-kind-context"),
        Kind::User => t!("mind-kind-user"),
        Kind::Assistant => t!("mind-kind-assistant"),
        Kind::Result => t!("mind-kind-result"),
    }
}

pub fn view(Scope { session, .. }: Scope) -> AnyView {
    let Some(session) = session else { return nothing() };
    let (changed, session) = (context_changed(session.clone()), StoredValue::new(session));
    let current = move || {
        changed.track();
        session.get_value()
    };
    let (loaded, pressure) = (
        load(move || InspectContext { session: current() }),
        load(move || GetPressure { session: current() }),
    );
    let blocks = Memo::new(move |_| loaded.with(Vec::clone).unwrap_or_default());
    let inspector = move || {
        let (opened, selection) = (Opened::new(None), Selection::new(blocks));
        let shown = move || {
            opened.with(|it| {
                blocks
                    .read()
                    .iter()
                    .find(|block| it.as_ref() == Some(&(block.event.clone(), block.kind)))
                    .map(|block| (block.event.clone(), block.kind, block.size))
            })
        };
        view! {
            <div class="inspector">
                {move || overview(&blocks.read(), pressure.with(|it| it.window).flatten())}
                {list(blocks, opened, selection)}
                {keyed(shown, move |it| it.map(|(event, kind, _)| text(GetContextBlock { session: session.get_value(), event, kind }, opened)))}
                {selection.bar(session.get_value())}
            </div>
        }
    };
    let is_empty = move || blocks.read().is_empty();
    loaded.view(move || (when(is_empty, nothing), when(move || !is_empty(), inspector)))
}

fn overview(blocks: &[ContextBlock], window: Option<u64>) -> AnyView {
    let of = |kind| {
        (kind, blocks.iter().filter(|block| block.kind == kind).map(|block| block.tokens).sum::<u64>())
    };
    let shares: Vec<_> = Kind::ALL.map(of).into_iter().filter(|(_, tokens)| *tokens > 0).collect();
    let tokens = shares.iter().map(|(_, tokens)| tokens).sum();
    let whole = window.unwrap_or(0).max(tokens) as f64;
    let part = |&(kind, tokens): &(Kind, u64)| view! { <i data-kind=kind.name() style:width=format!("{:.2}%", tokens as f64 * 100.0 / whole) /> };
    let key = |&(kind, tokens): &(Kind, u64)| view! { <li><i class="swatch" data-kind=kind.name() />{name(kind)}<small>{format::count(tokens)}</small></li> };
    view! {
        <header>
            <h3 class="panel-heading">{fullness(&Pressure { tokens, window })}</h3>
            <span class="meter stacked">{shares.iter().map(part).collect_view()}</span>
            <ul class="shares">{shares.iter().map(key).collect_view()}</ul>
        </header>
    }
    .into_any()
}

fn list(blocks: Memo<Vec<ContextBlock>>, opened: Opened, selection: Selection) -> AnyView {
    let viewport = Viewport::new(ROW_HEIGHT, move || blocks.read().len());
    let visible = move || {
        viewport.rows.get().filter_map(|at| Some((at, blocks.read().get(at)?.clone()))).collect::<Vec<_>>()
    };
    let row = move |(at, block): (usize, ContextBlock)| {
        let ContextBlock { event, number, kind, label, preview, .. } = block;
        let id = StoredValue::new((event, kind));
        let is_open = move || opened.read().as_ref() == Some(&*id.read_value());
        let tick = (!matches!(kind, Kind::System | Kind::Tools)).then(|| view! {
            <input type="checkbox" aria-label=t!("mind-select", number = number) prop:checked=move || selection.holds(at) on:change=move |_| selection.toggle(at) />
        });
        let (what, preview) = match kind {
            Kind::Context | Kind::Result => (crate::core_text::translated(&label), preview),
            _ => (name(kind), format!("{label} {preview}")),
        };
        view! {
            <div class="block" class:chosen=move || selection.holds(at) style:top=px(at * ROW_HEIGHT)>
                <span class="tick">{tick}</span>
                <button type="button" aria-expanded=move || aria(is_open()) on:click=move |_| opened.set((!is_open()).then(|| id.get_value()))>
                    <i class="swatch" data-kind=kind.name() title=name(kind) />
                    <strong class="subject">{what}</strong>
                    <span class="subject spacer">{preview}</span>
                    {when(move || super::is_pinned(&id.read_value().0), || icon(lu::LuPin))}
                    <small>{move || blocks.read().get(at).map(|block| format::count(block.tokens))}</small>
                </button>
            </div>
        }
    };
    view! {
        <div class="blocks" role="group" aria-label=t!("mind-blocks") node_ref=viewport.node on:scroll=move |_| viewport.measure()>
            <div style:height=move || px(blocks.read().len() * ROW_HEIGHT)>
                <For each=visible key=|(at, block)| (*at, block.event.clone(), block.kind, block.size) children=row />
            </div>
        </div>
    }
    .into_any()
}

fn text(request: GetContextBlock, opened: Opened) -> AnyView {
    let (kind, session, event) = (request.kind, request.session.clone(), request.event.clone());
    let loaded = load(move || request.clone());
    let text = move || loaded.with(String::clone).unwrap_or_default();
    view! {
        <section class="block-text" aria-label=t!("mind-text")>
            <header>
                <strong>{name(kind)}</strong>
                <small class="spacer">{t!("mind-text")}</small>
                {matches!(kind, Kind::User | Kind::Assistant).then(|| super::pin(session, event))}
                {copy_button(text)}
                {icon_button(lu::LuX, t!("close"), move || opened.set(None))}
            </header>
            {loaded.view(move || view! { <pre tabindex="0">{text}</pre> })}
        </section>
    }
    .into_any()
}
