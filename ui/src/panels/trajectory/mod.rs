//! Every record of a session in time: what went in, what the model said, and what its tools did.

mod detail;
mod records;
mod replay;
mod schema;
mod trace;

use coppice_protocol::RecordKind;

use self::detail::Page;
pub use self::{
    records::Outline,
    replay::replay,
    trace::{Chosen, Trace},
};
use super::Scope;
use crate::{
    prelude::*,
    state::remembered,
    widgets::workbench::{Browser, search_field, tool, workbench},
};

/// What stands beside the list.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Beside {
    Record(usize),
    Range,
}

pub fn view(Scope { workspace, session }: Scope) -> AnyView {
    let Some(session) = session else { return nothing() };
    let trace = Trace::open(session, RwSignal::default());
    let (search, hides_calls) = (RwSignal::default(), RwSignal::new(false));
    let (by_duration, page) = (remembered("lanes-by-duration", false), RwSignal::new(Page::Summary));
    let outline =
        Outline::new(trace, search, move |record| record.kind != RecordKind::Tool || !hides_calls.get());
    let browser = Browser::new(Signal::default());
    let beside = Memo::new(move |_| {
        trace
            .span
            .get()
            .map(|span| if span.anchor == span.head { Beside::Record(span.head) } else { Beside::Range })
    });
    let pane = move |beside| {
        let close = icon_button(lu::LuX, t!("close"), move || trace.chosen.set(None));
        match beside {
            Some(Beside::Record(index)) => detail::detail(trace, index, page, close),
            Some(Beside::Range) => replay(workspace.clone(), trace, browser, close),
            None => ().into_any(),
        }
    };
    let toggle =
        |symbol, label, on: RwSignal<bool>| tool(symbol, label, Some(on.into()), move || on.set(!on.get()));
    let whole = move || {
        let is_all_folded = Signal::derive(move || outline.is_all_folded());
        view! {
            <div class="toolbar">
                {toggle(lu::LuClock, t!("by-duration"), by_duration)}
                {tool(lu::LuListCollapse, t!("fold-turns"), Some(is_all_folded), move || outline.fold_all(!is_all_folded.get()))}
                {toggle(lu::LuWrench, t!("fold-calls"), hides_calls)}
                <small class="spacer subject toolbar-note">{move || totals(trace)}</small>
                {search_field(t!("search-records"), search)}
            </div>
            {trace.strip(by_duration.into())}
            <div class="panes">{outline.view()}{keyed(move || beside.get(), pane.clone())}</div>
        }
    };
    let keys = move |key: &str, shift| match key {
        "j" | "k" => outline.key(key, shift),
        "escape" => trace.chosen.try_update(Option::take).flatten().is_some(),
        _ => beside.get() == Some(Beside::Range) && browser.key(key),
    };
    workbench("trajectory", keys, when_recorded(trace, whole))
}

/// The loading, error and empty states of a trace, or else `whole`.
pub fn when_recorded<V: IntoView + 'static>(
    trace: Trace,
    whole: impl Fn() -> V + Clone + Send + Sync + 'static,
) -> AnyView {
    let is_empty = move || trace.records.read().is_empty();
    trace.state.view(move || (when(is_empty, nothing), when(move || !is_empty(), whole.clone())))
}

fn totals(trace: Trace) -> String {
    let time = |kind| {
        let records = trace.records.read();
        trace::elapsed(
            records.iter().filter(|record| record.kind == kind).map(|record| record.duration_ms).sum(),
        )
    };
    let (count, model, tools) =
        (trace.records.read().len(), time(RecordKind::Assistant), time(RecordKind::Tool));
    t!("records-totals", count = count, model = model, tools = tools)
}

fn nothing() -> AnyView {
    empty(lu::LuChartNoAxesGantt, t!("trajectory-empty"), t!("trajectory-empty-text"))
}
