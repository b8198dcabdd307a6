//! A mathematics run's tab: its cards as a graph of what rests on what, and the chosen card.

mod detail;
pub mod projects;
mod words;

use coppice_protocol::{ClaimKind, ClaimNode, ListClaims, Standing, SteerStudy, Steering};

use super::{
    branches::start::Job,
    workflows::{
        PresetView, RunView,
        layout::{CARD_HEIGHT, Layout},
        words::{badge, mark},
    },
};
use crate::prelude::*;

pub const VIEW: PresetView =
    PresetView { fits: |run| run.params.get("formal_verify").is_some(), title: || t!("claims"), view };

/// These three are always named, so that they are never taken for one another.
const ALWAYS_COUNTED: usize = 3;
const COUNTED: [Standing; 7] = [
    Standing::MachineChecked,
    Standing::Agreed,
    Standing::Waived,
    Standing::FormalRequired,
    Standing::Undecided,
    Standing::Refuted,
    Standing::Open,
];

#[derive(Clone, Copy)]
struct Study {
    run: RunView,
    nodes: Memo<Vec<ClaimNode>>,
    chosen: RwSignal<Option<String>>,
    shown: Memo<Option<ClaimNode>>,
}

impl Study {
    fn request(self, steering: Steering) -> SteerStudy {
        SteerStudy { run: self.run.id(), steering }
    }
}

fn view(run: RunView) -> AnyView {
    let revision = run.part(|it| it.revision);
    let loaded = load(move || {
        revision.get();
        ListClaims { run: run.id() }
    });
    let (nodes, chosen) =
        (Memo::new(move |_| loaded.with(Vec::clone).unwrap_or_default()), RwSignal::new(None));
    let shown = Memo::new(move |_| {
        let (nodes, id) = (nodes.read(), chosen.get());
        nodes.iter().find(|node| Some(&node.id) == id.as_ref()).or(nodes.first()).cloned()
    });
    let study = Study { run, nodes, chosen, shown };
    let page = move |id: Option<String>| id.map(|id| detail::view(study, id));
    let body = move |is_empty: bool| match is_empty {
        true => empty(lu::LuSigma, t!("claims-none"), t!("claims-none-text")),
        false => {
            let id = Memo::new(move |_| shown.read().as_ref().map(|node| node.id.clone()));
            (projects::heading(run), counts(study), graph(study), keyed(move || id.get(), page), adder(study))
                .into_any()
        }
    };
    let is_empty = Memo::new(move |_| nodes.read().is_empty());
    loaded.view(move || keyed(move || is_empty.get(), body))
}

fn counts(study: Study) -> AnyView {
    let badges = move || {
        let nodes = study.nodes.read();
        let counted = |(at, standing): (usize, Standing)| {
            let count =
                nodes.iter().filter(|it| it.kind == ClaimKind::Claim && it.standing == standing).count();
            let (tone, _, name) = words::of_standing(standing);
            (count > 0 || at < ALWAYS_COUNTED)
                .then(|| badge(if count > 0 { tone } else { "" }, format!("{name} {count}")))
        };
        COUNTED.into_iter().enumerate().filter_map(counted).collect::<Vec<_>>()
    };
    view! { <div class="actions">{badges}</div> }.into_any()
}

/// For each card, those that lead to it: its lemmas, its answers and its parts.
fn sources(nodes: &[ClaimNode]) -> Vec<Vec<usize>> {
    let leading = |node: &ClaimNode| {
        let leads = |other: &ClaimNode| {
            other.parent.as_ref() == Some(&node.id)
                || other.kind != ClaimKind::Problem && node.depends.contains(&other.id)
        };
        nodes.iter().enumerate().filter(|(_, other)| leads(other)).map(|(at, _)| at).collect()
    };
    nodes.iter().map(leading).collect()
}

fn graph(study: Study) -> AnyView {
    let (frame, width) = (NodeRef::<html::Div>::new(), RwSignal::new(0.0));
    dom::on_resize(frame, move || {
        _ = frame.try_get_untracked().flatten().map(|frame| width.set(f64::from(frame.client_width())))
    });
    let after = Memo::new(move |_| sources(&study.nodes.read()));
    let layout = Memo::new(move |_| Layout::new(&after.read(), width.get()));
    let size = move || layout.with(|it| format!("width:{}px;height:{}px", it.size.0, it.size.1));
    let arrows = |event: ev::KeyboardEvent| {
        let rove = |keys| dom::rove(&event, keys, ".claims-graph", ".runs-step");
        _ = rove(dom::LEFT_RIGHT).or_else(|| rove(dom::UP_DOWN));
    };
    // Cards are only ever added at the end, so a place in the list names one.
    let places = move || 0..after.read().len();
    let world = move || {
        view! {
            <div class="runs-world" style=size>
                <svg aria-hidden="true"><path d=move || layout.read().edges.clone() /></svg>
                <For each=places key=|at| *at children=move |at| card(study, layout, at) />
            </div>
        }
    };
    view! {
        <div class="runs-graph claims-graph" role="group" aria-label=t!("claims-graph") on:keydown=arrows>
            <div class="runs-scroll"><div node_ref=frame>{when(move || width.get() > 0.0, world)}</div></div>
        </div>
    }
    .into_any()
}

fn card(study: Study, layout: Memo<Layout>, at: usize) -> AnyView {
    let node = Memo::new(move |_| study.nodes.read().get(at).cloned().unwrap_or_default());
    let look = Memo::new(move |_| words::of_node(&node.read()));
    let style = move || {
        let layout = layout.read();
        let (x, y) = *layout.places.get(at)?;
        Some(format!("left:{x}px;top:{y}px;width:{}px;height:{CARD_HEIGHT}px", layout.card_width))
    };
    let is_shown = move || study.shown.read().as_ref().is_some_and(|shown| shown.id == node.read().id);
    let (ClaimNode { id, kind, title, title_html, .. }, chosen) = (node.get_untracked(), study.chosen);
    let label = format!("{id} {title}");
    view! {
        <button
            type="button"
            class="runs-step"
            class:claims-problem={kind == ClaimKind::Problem}
            style=style
            title=title
            aria-label=move || format!("{label}: {}", look.read().2)
            aria-pressed=move || aria(is_shown())
            on:click=move |_| chosen.set(Some(id.clone()))
        >
            {move || look.with(|(tone, symbol, _)| mark(tone, *symbol))}
            <span class="runs-text">
                <strong class="subject claims-title" inner_html=title_html />
                <small class="subject">{move || format!("{} · {}", node.read().id, look.read().2)}</small>
            </span>
        </button>
    }
    .into_any()
}

type Addition = (fn() -> String, fn(String) -> Steering);

/// The last is only for the presets that have residents.
const ADDITIONS: [Addition; 3] = [
    (|| t!("claims-problem"), |statement| Steering::Add { kind: ClaimKind::Problem, statement }),
    (|| t!("claims-claim"), |statement| Steering::Add { kind: ClaimKind::Claim, statement }),
    (|| t!("claims-meeting"), |agenda| Steering::Meeting { agenda }),
];

fn adder(study: Study) -> AnyView {
    let (kind, text, job) = (RwSignal::new(0usize), RwSignal::new(String::new()), Job::new());
    let offered =
        2 + usize::from(study.run.detail.read_untracked().params.get("meeting_keep_every").is_some());
    let items = move || {
        let item =
            |at: usize| MenuItem::new(ADDITIONS[at].0(), move || kind.set(at)).checked(at == kind.get());
        (0..offered).map(item).collect::<Vec<_>>()
    };
    let add = move || {
        let steering = ADDITIONS[kind.get_untracked()].1(text.get_untracked());
        job.run(call(study.request(steering)), move |()| text.set(String::new()));
    };
    view! {
        <div class="runs-compose claims-adder">
            <Menu label=t!("claims-kind") class="picker" items>
                {move || ADDITIONS[kind.get()].0()}
                {icon(lu::LuChevronDown)}
            </Menu>
            <TextInput label=t!("claims-statement") placeholder=t!("claims-statement-hint") value=text enter=add />
            {job.button("button", t!("claims-add"), move || !text.read().trim().is_empty(), add)}
        </div>
        {error_of(job.error)}
    }
    .into_any()
}
