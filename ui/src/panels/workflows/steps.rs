//! The live graph: one level for each step that is opened, and the chosen step's result below.

use std::{collections::HashMap, sync::Arc};

use coppice_protocol::{GetRunStep, RunAction, RunStatus, RunStep, RunStepStatus as Status, parent_step};
use serde_json::{Map, Value};

use super::{
    RunView, gates,
    layout::{CARD_HEIGHT, Layout},
    team, words,
};
use crate::prelude::*;

const SHOWN_ITEMS: usize = 50;

#[derive(Default, PartialEq)]
struct Tree {
    steps: HashMap<String, Arc<RunStep>>,
    /// By key, the keys of the steps directly within it.
    within: HashMap<String, Vec<String>>,
}

impl Tree {
    fn of(steps: &[RunStep]) -> Self {
        let mut tree = Self::default();
        for step in steps {
            tree.within.entry(parent_step(&step.key).into()).or_default().push(step.key.clone());
            tree.steps.insert(step.key.clone(), Arc::new(step.clone()));
        }
        tree
    }

    fn within(&self, key: &str) -> impl Iterator<Item = &RunStep> {
        self.within.get(key).into_iter().flatten().map(|key| &*self.steps[key])
    }

    /// The names of `fields` in the order of the steps, if they are those of one level, such as a swarm's lanes.
    fn as_steps(&self, fields: &Map<String, Value>) -> Option<Vec<&str>> {
        self.within.values().filter(|keys| keys.len() == fields.len()).find_map(|keys| {
            keys.iter().map(|key| key.rsplit('/').next().filter(|name| fields.contains_key(*name))).collect()
        })
    }

    /// Until the person chooses: the outer step that is under way, or else the largest.
    fn likeliest(&self) -> Option<String> {
        let is_live =
            |step: &&RunStep| !matches!(step.status, Status::Pending | Status::Done | Status::Skipped);
        let largest = || self.within("").max_by_key(|step| self.within(&step.key).count());
        self.within("").find(is_live).or_else(largest).map(|step| step.key.clone())
    }
}

#[derive(Clone, Copy)]
struct Graph {
    tree: Memo<Tree>,
    chosen: RwSignal<Option<String>>,
    shown: Memo<Option<String>>,
}

pub fn view(run: RunView) -> AnyView {
    let (tree, chosen) = (run.part(|it| Tree::of(&it.steps)), RwSignal::new(None::<String>));
    let shown = Memo::new(move |_| chosen.get().or_else(|| tree.read().likeliest()));
    let graph = Graph { tree, chosen, shown };
    let levels = Memo::new(move |_| {
        let key = shown.get().unwrap_or_default();
        let ends = [0]
            .into_iter()
            .chain(key.match_indices('/').map(|(at, _)| at))
            .chain((!key.is_empty()).then_some(key.len()));
        ends.map(|end| key[..end].to_owned())
            .filter(|key| tree.read().within.contains_key(key))
            .collect::<Vec<_>>()
    });
    view! {
        <div class="runs-graph">
            <For each=move || levels.get() key=String::clone children=move |key| level(graph, key) />
        </div>
        {keyed(move || shown.get(), move |key| key.and_then(|key| detail(run, graph, key)))}
    }
    .into_any()
}

fn level(graph: Graph, key: String) -> AnyView {
    let title = graph.tree.read_untracked().steps.get(&key).map(|step| translated(&step.title));
    let label = title.clone().unwrap_or_else(|| t!("runs-steps"));
    let (frame, width) = (NodeRef::<html::Div>::new(), RwSignal::new(0.0));
    dom::on_resize(frame, move || {
        _ = frame.try_get_untracked().flatten().map(|frame| width.set(f64::from(frame.client_width())))
    });
    let shape = Memo::new(move |_| {
        let tree = graph.tree.read();
        let keys = tree.within.get(&key).cloned().unwrap_or_default();
        let places: HashMap<_, _> = keys.iter().zip(0..).collect();
        let awaited = |step: &RunStep| step.after.iter().filter_map(|key| places.get(key).copied()).collect();
        let after: Vec<Vec<usize>> = tree.within(&key).map(awaited).collect();
        (keys, after)
    });
    let layout = Memo::new(move |_| {
        let shape = shape.read();
        let layout = Layout::new(&shape.1, width.get());
        (shape.0.iter().cloned().zip(layout.places.clone()).collect::<HashMap<_, _>>(), layout)
    });
    let world = move || {
        let size = move || layout.with(|(_, it)| format!("width:{}px;height:{}px", it.size.0, it.size.1));
        view! {
            <div class="runs-world" style=size>
                <svg aria-hidden="true"><path d=move || layout.read().1.edges.clone() /></svg>
                <For each=move || shape.read().0.clone() key=String::clone children=move |key| card(graph, layout, key) />
            </div>
        }
    };
    let arrows = |event: ev::KeyboardEvent| {
        let rove = |keys| dom::rove(&event, keys, ".runs-level", ".runs-step");
        _ = rove(dom::LEFT_RIGHT).or_else(|| rove(dom::UP_DOWN));
    };
    view! {
        <div class="runs-level" role="group" aria-label=label on:keydown=arrows>
            {title.map(|title| view! { <small>{icon(lu::LuCornerDownRight)}<span class="subject">{title}</span></small> })}
            <div class="runs-scroll"><div node_ref=frame>{when(move || width.get() > 0.0, world)}</div></div>
        </div>
    }
    .into_any()
}

/// With the place of each card by its key.
type Placed = (HashMap<String, (f64, f64)>, Layout);

fn card(graph: Graph, layout: Memo<Placed>, key: String) -> AnyView {
    let key = StoredValue::new(key);
    let style = Memo::new(move |_| {
        let layout = layout.read();
        let (x, y) = layout.0.get(&*key.read_value())?;
        Some(format!("left:{x}px;top:{y}px;width:{}px;height:{CARD_HEIGHT}px", layout.1.card_width))
    });
    let step = Memo::new(move |_| graph.tree.read().steps.get(&*key.read_value()).cloned());
    let look = Memo::new(move |_| step.read().as_deref().map(words::of_step));
    let title =
        Memo::new(move |_| step.read().as_ref().map(|step| translated(&step.title)).unwrap_or_default());
    let line = Memo::new(move |_| {
        let (step, tree, name) = (step.get()?, graph.tree.read(), look.get()?.2);
        let all = tree.within(&step.key).count();
        let done = tree
            .within(&step.key)
            .filter(|inner| matches!(inner.status, Status::Done | Status::Skipped))
            .count();
        Some(match step.status {
            Status::Running if !step.note.is_empty() => translated(&format::one_line(&step.note)),
            Status::Running if all > 1 => format!("{name} · {done}/{all}"),
            Status::Done if step.duration_ms >= 100 => {
                format!("{name} · {}", format::duration(step.duration_ms))
            }
            _ => name,
        })
    });
    let is_open = Memo::new(move |_| {
        let is_under = |shown: &String| {
            shown
                .strip_prefix(key.read_value().as_str())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        graph.shown.read().as_ref().is_some_and(is_under)
    });
    let node = NodeRef::<html::Button>::new();
    // Only sideways, so that the page does not move under the reader.
    Effect::new(move |_| {
        let node = node.get().filter(|_| is_open.get())?;
        let scroller = node.closest(".runs-scroll").ok()??;
        let (left, right) =
            (node.offset_left(), node.offset_left() + node.offset_width() + 24 - scroller.client_width());
        scroller.set_scroll_left(scroller.scroll_left().min(left).max(right));
        Some(())
    });
    view! {
        <button
            type="button"
            class="runs-step"
            node_ref=node
            style=move || style.get()
            title=move || title.get()
            data-status=move || step.read().as_ref().map(|step| format!("{:?}", step.status))
            aria-label=move || look.get().map(|look| format!("{}: {}", title.get(), look.2))
            aria-pressed=move || aria(is_open.get())
            on:click=move |_| graph.chosen.set(Some(key.get_value()))
        >
            {move || look.get().map(|(tone, symbol, _)| words::mark(tone, symbol))}
            <span class="runs-text"><strong class="subject">{title}</strong><small class="subject">{move || line.get()}</small></span>
        </button>
    }
    .into_any()
}

fn detail(run: RunView, graph: Graph, key: String) -> Option<AnyView> {
    let first = graph.tree.read_untracked().steps.get(&key)?.clone();
    let (key, title, member) = (StoredValue::new(key), translated(&first.title), first.member.clone());
    let step = Memo::new(move |_| graph.tree.read().steps.get(&*key.read_value()).unwrap_or(&first).clone());
    let status = Memo::new(move |_| step.read().status);
    let result = load(move || {
        status.track();
        GetRunStep { run: run.id(), step: key.get_value() }
    });
    let facts = move || {
        let step = step.get();
        let tokens = (step.tokens > 0).then(|| t!("runs-token-count", count = format::count(step.tokens)));
        let time = (step.duration_ms >= 100).then(|| format::duration(step.duration_ms));
        [words::kind(step.kind), step.member.clone(), tokens, time]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" · ")
    };
    let badge = move || {
        let (tone, _, name) = words::of_step(&step.read());
        words::badge(tone, name)
    };
    let is_aborted = run.part(|it| it.summary.status == RunStatus::Aborted);
    let can_retry = move || matches!(status.get(), Status::Done | Status::Failed) && !is_aborted.get();
    let retry = move || {
        button("button small", t!("runs-retry-step"), move || {
            run.act(RunAction::Retry { step: key.get_value() })
        })
    };
    let failure =
        Memo::new(move |_| step.with(|step| (step.status == Status::Failed).then(|| step.note.clone())));
    let shown = view! {
        <section class="runs-detail" aria-label=t!("runs-step", title = title.clone())>
            <header>
                <strong class="subject">{title.clone()}</strong>
                {badge}
                <small class="subject">{facts}</small>
                <span class="spacer" />
                {member.map(|member| team::open_button(run, member))}
                {when(can_retry, retry)}
            </header>
            {move || failure.get().map(|note| view! { <p class="runs-failure">{translated(&note)}</p> })}
            {move || result.with(|value| value_view(value, 0, &graph.tree.read_untracked()))}
        </section>
    };
    Some(shown.into_any())
}

fn is_blank(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|it| it.is_empty())
}

/// Any result, as text, lists and labelled fields.
fn value_view(value: &Value, depth: usize, tree: &Tree) -> AnyView {
    match value {
        _ if is_blank(value) => ().into_any(),
        Value::Bool(flag) => if *flag { t!("runs-yes") } else { t!("runs-no") }.into_any(),
        Value::String(text) => view! { <p class="runs-value">{if text.len() < 16 { translated(text) } else { text.clone() }}</p> }.into_any(),
        Value::Array(items) if depth < 5 => {
            let more = items.len().checked_sub(SHOWN_ITEMS).filter(|more| *more > 0);
            let item = |item: &Value| view! { <li>{value_view(item, depth + 1, tree)}</li> };
            let items: Vec<_> =
                items.iter().filter(|item| !is_blank(item)).take(SHOWN_ITEMS).map(item).collect();
            view! { <ul class="runs-items">{items}</ul>{more.map(|more| view! { <small>{t!("runs-more-items", count = more)}</small> })} }.into_any()
        }
        Value::Object(fields) if depth < 5 => {
            let steps = tree.as_steps(fields);
            let names = steps.clone().unwrap_or_else(|| fields.keys().map(String::as_str).collect());
            let field = |name: &str| {
                let value = &fields[name];
                let findings =
                    (name == "findings").then(|| serde_json::from_value(value.clone()).ok()).flatten();
                let shown = findings.map_or_else(|| value_view(value, depth + 1, tree), gates::findings);
                let label = if steps.is_some() { name.to_owned() } else { translated(&words::capitalised(name)) };
                view! { <dt>{label}</dt><dd>{shown}</dd> }
            };
            let fields: Vec<_> =
                names.into_iter().filter(|name| !is_blank(&fields[*name])).take(SHOWN_ITEMS).map(field).collect();
            view! { <dl class="runs-fields">{fields}</dl> }.into_any()
        }
        other => format::one_line(&other.to_string()).into_any(),
    }
}
