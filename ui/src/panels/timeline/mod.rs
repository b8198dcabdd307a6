//! The history of the files: who changed what, and the ways back.

mod actions;
mod bisect;
mod blame;
mod detail;
mod heading;
mod history;
mod names;
mod nodes;
mod scrubber;
mod selection;
mod toolbar;

use coppice_protocol::{ChangeSet, Focus, TimelineNode};
use serde::{Deserialize, Serialize};

use self::{history::History, selection::Selection};
use super::{
    Scope,
    trajectory::{self, Chosen, Outline, Trace},
};
use crate::{
    prelude::*,
    widgets::workbench::{Browser, Span, kept, moved, on_focus, workbench},
};

/// Whose history is shown.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Source {
    Session,
    Project,
    /// The session's log alone, with no checkpoint.
    Trace,
}

/// What takes the place of the history for a while.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tool {
    Blame,
    Bisect,
}

#[derive(Clone, Copy)]
struct Timeline {
    scope: StoredValue<Scope>,
    source: RwSignal<Source>,
    tool: RwSignal<Option<Tool>>,
    filter: RwSignal<String>,
    history: History,
    selection: RwSignal<Selection>,
    /// The selection as positions in the history, where 0 is the newest.
    span: Memo<Option<Span>>,
    traced: RwSignal<Chosen>,
    blamed: RwSignal<String>,
    browser: Browser,
    /// Moves through the list on screen. Each list puts its own here.
    step: StoredValue<Option<Callback<(String, bool), bool>>>,
}

pub fn view(scope: Scope) -> AnyView {
    let timeline = Timeline::new(scope);
    on_focus("timeline", move |focus| timeline.focus(focus));
    let screen = move || timeline.tool.get().ok_or_else(|| timeline.source.get() == Source::Trace);
    let body = move |screen| match screen {
        Ok(Tool::Blame) => blame::view(timeline),
        Ok(Tool::Bisect) => bisect::view(timeline),
        Err(true) => (toolbar::main(timeline), trace(timeline)).into_any(),
        Err(false) => (toolbar::main(timeline), checkpoints(timeline)).into_any(),
    };
    let keys = move |key: &str, shift| match key {
        "j" | "k" => {
            timeline.step.get_value().and_then(|step| step.try_run((key.into(), shift))) == Some(true)
        }
        "escape" => timeline.tool.try_update(Option::take).flatten().is_some(),
        _ => timeline.tool.get() != Some(Tool::Blame) && timeline.browser.key(key),
    };
    workbench("timeline", keys, keyed(screen, body))
}

impl Timeline {
    fn new(scope: Scope) -> Self {
        let (session, filter) = (scope.session.clone(), RwSignal::new(String::new()));
        let owner = session.as_ref().map_or(scope.workspace.as_str(), SessionId::as_str);
        let first = if session.is_some() { Source::Session } else { Source::Project };
        let source = kept("timeline-source", owner, first);
        let selection = kept("timeline-selection", owner, Selection::Head);
        let wanted = move || (session.clone().filter(|_| source.get() != Source::Project), filter.get());
        let history = History::open(scope.workspace.clone(), wanted);
        Self {
            scope: StoredValue::new(scope),
            source,
            tool: RwSignal::default(),
            filter,
            history,
            selection,
            span: Memo::new(move |_| selection.read().span(&history.nodes.read())),
            traced: RwSignal::default(),
            blamed: RwSignal::default(),
            browser: Browser::new(filter.into()),
            step: StoredValue::new(None),
        }
    }

    fn workspace(self) -> WorkspaceId {
        self.scope.read_value().workspace.clone()
    }

    fn session(self) -> Option<SessionId> {
        self.scope.read_value().session.clone()
    }

    fn focus(self, focus: Focus) {
        self.tool.set(None);
        self.filter.set(String::new());
        match focus {
            Focus::Changes { of: ChangeSet::Checkpoint(id) } => self.selection.set(Selection::Node(id)),
            Focus::Changes { of: ChangeSet::Between { from, to } } => {
                self.selection.set(Selection::between(from, to))
            }
            Focus::Trace { from, to } => {
                let range = (from.unwrap_or(0).saturating_add(1), to.unwrap_or(i64::MAX));
                self.traced.set(from.or(to).map(|_| range));
                return self.source.set(Source::Trace);
            }
            Focus::Bisect => return self.tool.set(Some(Tool::Bisect)),
            Focus::Blame { path } => return self.blame(path),
            _ => {}
        }
        self.source.set(Source::Project);
    }

    fn pick(self, span: Span) {
        if let Some(selection) = self.history.nodes.with(|nodes| Selection::of(span, nodes)) {
            self.selection.set(selection);
        }
    }

    fn key(self, key: &str, extend: bool) -> bool {
        let (from, count) = (self.span.get(), self.history.nodes.read().len());
        moved(key, from.map(|span| span.head), count)
            .map(|to| self.pick(Span::towards(from, to, extend)))
            .is_some()
    }

    fn take_keys(self, step: impl Fn(&str, bool) -> bool + Send + Sync + 'static) {
        self.step.set_value(Some(Callback::new(move |(key, shift): (String, bool)| step(&key, shift))));
    }

    fn title(self, node: &TimelineNode) -> String {
        names::title(node, |id| Some(names::plain_title(&self.history.node(self.history.position(id)?)?)))
    }

    /// Goes to a node from a tool, widening the history if it lacks the node.
    fn show(self, node: &TimelineNode, path: Option<String>) {
        if self.source.get() == Source::Trace || self.history.position(&node.checkpoint).is_none() {
            self.filter.set(String::new());
            self.source.set(Source::Project);
        }
        self.selection.set(Selection::Node(node.checkpoint.clone()));
        self.browser.path.set(path);
        self.tool.set(None);
    }

    fn blame(self, path: String) {
        self.blamed.set(path);
        self.tool.set(Some(Tool::Blame));
    }
}

fn checkpoints(timeline: Timeline) -> AnyView {
    let Timeline { history, selection, source, filter, .. } = timeline;
    timeline.take_keys(move |key, extend| timeline.key(key, extend));
    // A node that the list does not hold gives way to the newest, until it is listed again.
    let shown = Memo::new(move |_| {
        let is_whole = history.nodes.read().len() == history.total.get();
        let is_lost =
            matches!(*selection.read(), Selection::Node(_)) && timeline.span.read().is_none() && is_whole;
        let nodes = history.nodes.read();
        if is_lost { Selection::Head.changes(&nodes) } else { selection.read().changes(&nodes) }
    });
    let nothing = move || match (filter.read().trim(), source.get()) {
        ("", Source::Session) => empty(lu::LuHistory, t!("timeline-empty"), t!("timeline-empty-session")),
        ("", _) => empty(lu::LuHistory, t!("timeline-empty"), t!("timeline-empty-project")),
        (part, _) => empty(lu::LuSearchX, t!("no-matches"), t!("timeline-no-path", part = part)),
    };
    let whole = move || {
        view! {
            {scrubber::view(timeline)}
            <div class="panes">
                {nodes::view(timeline)}
                <section class="pane detail" aria-label=t!("selected-changes")>
                    {move || shown.get().map(|of| heading::view(timeline, of))}
                    {detail::files(timeline, shown)}
                </section>
            </div>
        }
    };
    let is_empty = move || history.nodes.read().is_empty();
    history.state.view(move || (when(is_empty, move || nothing), when(move || !is_empty(), whole)))
}

fn trace(timeline: Timeline) -> AnyView {
    let Some(session) = timeline.session() else { return ().into_any() };
    let trace = Trace::open(session, timeline.traced);
    let outline = Outline::new(trace, RwSignal::default(), |record| record.writes);
    timeline.take_keys(move |key, extend| outline.key(key, extend));
    let whole = move || {
        let clear = move || icon_button(lu::LuX, t!("replay-clear"), move || trace.chosen.set(None));
        let clear = when(move || trace.span.read().is_some(), clear);
        view! {
            {trace.strip(Signal::stored(false))}
            <div class="panes">{outline.view()}{trajectory::replay(timeline.workspace(), trace, timeline.browser, clear)}</div>
        }
    };
    trajectory::when_recorded(trace, whole)
}
