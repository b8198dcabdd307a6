//! Everything about one record.

use coppice_protocol::{GetTraceDetail, RecordKind, TraceDetail, TraceRecord};

use super::{
    schema,
    trace::{Trace, elapsed, kind_badge},
};
use crate::{prelude::*, widgets::workbench::moment};

/// Characters of a text on the Summary page, and on its own. Copy gives all of it.
const GLIMPSE: usize = 600;
const MOST_SHOWN: usize = 100_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Summary,
    Payload,
    Result,
    Schema,
    Timing,
}

impl Page {
    fn of(kind: RecordKind) -> &'static [Self] {
        match kind {
            RecordKind::Tool => &[Self::Summary, Self::Payload, Self::Result, Self::Schema, Self::Timing],
            RecordKind::System => &[Self::Summary, Self::Payload, Self::Schema, Self::Timing],
            RecordKind::User | RecordKind::Context => &[Self::Summary, Self::Payload, Self::Timing],
            RecordKind::Assistant | RecordKind::Retry => &[Self::Summary, Self::Result, Self::Timing],
        }
    }

    fn name(self) -> String {
        match self {
            Self::Summary => t!("record-summary"),
            Self::Payload => t!("record-payload"),
            Self::Result => t!("record-result"),
            Self::Schema => t!("record-schema"),
            Self::Timing => t!("record-timing"),
        }
    }
}

/// `wanted` is the page to show, where the record has one like it.
pub fn detail(trace: Trace, index: usize, wanted: RwSignal<Page>, close: AnyView) -> AnyView {
    let Some(record) = trace.record(index) else { return ().into_any() };
    let pages = Page::of(record.kind);
    let page = move || Some(wanted.get()).filter(|page| pages.contains(page)).unwrap_or(Page::Summary);
    let tabs = pages.iter().map(|page| (*page, None, page.name())).collect();
    let place = match (trace.turn_of(index), trace.step_of(index)) {
        (0, _) => String::new(),
        (turn, 0) => t!("turn-number", number = turn),
        (turn, step) => t!("record-place", turn = turn, step = step),
    };
    let (session, row) = (trace.session.get_value(), record.row.clone());
    let to_chat = (record.kind != RecordKind::System).then(|| {
        icon_button(lu::LuMessageSquare, t!("show-in-chat"), move || {
            crate::chat::reveal(session.clone(), row.clone())
        })
    });
    let (badge, event) = (kind_badge(&record), record.event.clone());
    let loaded = load(move || GetTraceDetail { event: event.clone() });
    let record = StoredValue::new(record);
    let body = move || loaded.with(|detail| contents(page(), &record.read_value(), detail, MOST_SHOWN));
    view! {
        <section class="pane detail record-detail" aria-label=t!("record-detail")>
            <header class="detail-head">{badge}<small class="spacer">{place}</small>{to_chat}{close}</header>
            {choice(Choice::Tabs, t!("record-detail"), tabs, page, move |page| wanted.set(page))}
            <div class="record-page" tabindex="0" role="tabpanel" aria-label=move || page().name()>
                {loaded.view(move || body)}
            </div>
        </section>
    }
    .into_any()
}

fn contents(page: Page, record: &TraceRecord, detail: &TraceDetail, most: usize) -> AnyView {
    let is_tool = record.kind == RecordKind::Tool;
    match page {
        Page::Summary => {
            let section = |page: &Page| {
                view! { <h4>{page.name()}</h4>{contents(*page, record, detail, GLIMPSE)} }
            };
            let sections =
                Page::of(record.kind).iter().filter(|page| matches!(page, Page::Payload | Page::Result));
            (overview(record, detail), sections.map(section).collect_view()).into_any()
        }
        Page::Payload if is_tool && !detail.arguments.is_empty() => {
            let argument = |(name, value): &(String, String)| passage(Some(name.clone()), value, true, most);
            // The schema's order puts an old text before the new one, which the alphabet does not.
            let order = detail.tools.first().and_then(|tool| tool.parameters["required"].as_array());
            let mut arguments: Vec<_> = detail.arguments.iter().collect();
            arguments.sort_by_key(|(name, _)| {
                order.and_then(|order| order.iter().position(|it| it == name)).unwrap_or(usize::MAX)
            });
            arguments.into_iter().map(argument).collect_view().into_any()
        }
        Page::Payload if is_tool => passage(None, "", true, most),
        Page::Payload | Page::Result => {
            let thought =
                detail.thought.as_ref().map(|text| passage(Some(t!("record-thought")), text, false, most));
            let has_text = thought.is_none() || !detail.text.is_empty();
            (thought, has_text.then(|| passage(None, &detail.text, is_tool, most))).into_any()
        }
        Page::Schema => schema::tools(&detail.tools),
        Page::Timing => timing(record, detail),
    }
}

fn passage(name: Option<String>, text: &str, is_code: bool, most: usize) -> AnyView {
    if text.is_empty() && name.is_none() {
        return view! { <p class="muted">{t!("record-nothing")}</p> }.into_any();
    }
    let end = text.char_indices().nth(most).map_or(text.len(), |(at, _)| at);
    let (shown, left, whole) =
        (text[..end].trim_end().to_owned(), text[end..].chars().count(), text.to_owned());
    view! {
        <div class="passage" class:is-code=is_code>
            {name.map(|name| view! { <span class="passage-name">{name}</span> })}
            <pre>{shown}</pre>
            {(left > 0).then(|| view! { <small>{t!("record-more", count = left)}</small> })}
            {copy_button(move || whole.clone())}
        </div>
    }
    .into_any()
}

fn facts<const N: usize>(facts: [(String, Option<String>); N]) -> AnyView {
    let fact = |(name, value): (String, Option<String>)| {
        value.map(|value| view! { <dt>{name}</dt><dd>{value}</dd> })
    };
    view! { <dl class="facts">{facts.into_iter().map(fact).collect_view()}</dl> }.into_any()
}

fn overview(record: &TraceRecord, detail: &TraceDetail) -> AnyView {
    let name = match record.kind {
        RecordKind::Tool => t!("record-tool"),
        RecordKind::Assistant => t!("lane-model"),
        _ => t!("record-source"),
    };
    let status = if record.failed { t!("record-failed") } else { t!("record-completed") };
    let has_status = matches!(record.kind, RecordKind::Tool | RecordKind::Retry);
    let tokens = |usage: coppice_protocol::Usage| {
        let [input, cached, output] = [usage.input, usage.cached, usage.output].map(format::count);
        t!("record-usage", input = input, cached = cached, output = output)
    };
    facts([
        (name, Some(record.name.clone()).filter(|name| !name.is_empty())),
        (t!("record-status"), has_status.then_some(status)),
        (t!("record-started"), Some(moment(record.start))),
        (t!("record-duration"), (record.duration_ms > 0).then(|| elapsed(record.duration_ms))),
        (t!("record-tokens"), detail.usage.map(tokens)),
        (t!("lane-tools"), (record.kind == RecordKind::System).then(|| detail.tools.len().to_string())),
    ])
}

fn timing(record: &TraceRecord, detail: &TraceDetail) -> AnyView {
    let writing = detail.first_token_ms.map(|first| record.duration_ms.saturating_sub(first));
    let speed = detail.usage.zip(writing).and_then(|(usage, ms)| (usage.output * 1000).checked_div(ms));
    let bar = detail.first_token_ms.zip(writing).map(|(waiting, writing)| {
        let grow = |ms: u64| format!("flex: {}", ms.max(1));
        view! { <div class="timing-bar" aria-hidden="true"><span style=grow(waiting) /><span style=grow(writing) /></div> }
    });
    let took_time = record.duration_ms > 0;
    let facts = facts([
        (t!("record-started"), Some(moment(record.start))),
        (t!("record-ended"), took_time.then(|| moment(record.start + record.duration_ms as i64))),
        (t!("record-duration"), took_time.then(|| elapsed(record.duration_ms))),
        (t!("record-first-token"), detail.first_token_ms.map(elapsed)),
        (t!("record-writing"), writing.map(elapsed)),
        (t!("record-speed"), speed.map(|speed| t!("record-speed-value", count = speed))),
    ]);
    (bar, facts).into_any()
}
