//! A forest of session cards that pans, zooms and folds. Only what is in view is in the page.

mod camera;
mod layout;
mod state;

use std::collections::HashSet;

use self::{camera::Size, layout::Shape, state::State};
use crate::prelude::*;

const ZOOM_STEP: f64 = 1.25;
const PAN_STEP: f64 = 64.0;
/// A press that moves less than this many pixels is a click.
const SLOP: f64 = 4.0;

#[derive(Clone, PartialEq)]
pub struct GraphNode {
    pub id: SessionId,
    /// A node whose parent is missing is a root.
    pub parent: Option<SessionId>,
    /// The card's accessible name.
    pub label: String,
    /// Marks the edge from the parent with its kind, and the kind's name.
    pub edge: Option<(Icon, String)>,
}

#[component]
pub fn Graph(
    label: String,
    /// Siblings and trees keep this order.
    #[prop(into)]
    nodes: Signal<Vec<GraphNode>>,
    selected: RwSignal<Option<SessionId>>,
    /// What is inside a card. Called once, when the card comes into view.
    #[prop(into)]
    card: Callback<(SessionId,), AnyView>,
    /// The nodes whose descendants are hidden.
    #[prop(optional)]
    folded: RwSignal<HashSet<SessionId>>,
    /// For Enter on the selection.
    #[prop(optional, into)]
    open: Option<Callback<(SessionId,)>>,
    #[prop(default = (216.0, 58.0))] card_size: Size,
    /// A lower card for the outline, whose container has the class `outline`.
    #[prop(optional)]
    outline_height: Option<f64>,
) -> AnyView {
    let state = State::new(nodes, selected, folded, card_size, outline_height.unwrap_or(card_size.1));
    let State { scene, camera, view, .. } = state;
    let node = NodeRef::<html::Div>::new();
    dom::on_resize(node, move || {
        if let Some(node) = node.try_get_untracked().flatten().filter(|node| node.client_width() > 0) {
            view.set((node.client_width().into(), node.client_height().into()));
        }
    });
    let window = Memo::new(move |_| camera.get().window(view.get()));
    let in_view = move || {
        let (scene, window) = (scene.read(), window.get());
        let cards = scene.layout.cards.iter().filter(|card| card.area.meets(window));
        cards.map(|card| scene.nodes[card.node].id.clone()).collect::<Vec<_>>()
    };
    let lineage = move || {
        let scene = scene.read();
        Some(scene.layout.lineage(scene.index(&selected.get()?)?))
    };
    let world = move || {
        view! {
            <div class="graph-world" style:transform=move || camera.get().transform()>
                <svg class="graph-edges" aria-hidden="true">
                    <path d=move || scene.read().layout.edges_in(window.get()) />
                    <path class="lineage" d=lineage />
                </svg>
                <For each=in_view key=SessionId::clone children=move |id| place(state, id, card) />
            </div>
        }
    };
    let drag = Drag { from: StoredValue::new(None), moving: RwSignal::new(false) };
    view! {
        <div class="graph" class:outline=move || state.is_outline()>
            <div
                class="graph-view"
                class:dragging=drag.moving
                node_ref=node
                role="application"
                aria-label=label
                aria-description=t!("graph-keys")
                tabindex="0"
                on:pointerdown=move |event| drag.start(&event)
                on:pointermove=move |event| drag.follow(&event, state, node)
                on:pointerup=move |_| drag.end()
                on:pointercancel=move |_| drag.end()
                on:click=move |_| _ = node.get().map(|node| node.focus())
                on:wheel=move |event| wheel(&event, state, node)
                on:keydown=move |event| keydown(&event, state, open)
            >
                {when(move || view.get().0 > 0.0, world)}
            </div>
            <div class="graph-tools" on:keydown=move |event| keydown(&event, state, None)>
                {icon_button(lu::LuMinus, t!("graph-zoom-out"), move || state.zoom(1.0 / ZOOM_STEP))}
                {icon_button(lu::LuPlus, t!("graph-zoom-in"), move || state.zoom(ZOOM_STEP))}
                {icon_button(lu::LuScan, t!("graph-fit"), move || state.fit())}
                {icon_button(lu::LuLocateFixed, t!("graph-centre"), move || state.centre())}
            </div>
        </div>
    }
    .into_any()
}

/// A card, with the mark on its edge and the toggle for its children.
fn place(state: State, id: SessionId, content: Callback<(SessionId,), AnyView>) -> AnyView {
    let content = untrack(|| content.run((id.clone(),)));
    let id = StoredValue::new(id);
    let placed = Memo::new(move |_| {
        let scene = state.scene.read();
        let card = scene.card(&id.read_value())?;
        let node = &scene.nodes[card.node];
        Some((card.area, card.branches, node.label.clone(), card.parent.and(node.edge.clone())))
    });
    let style = move || {
        let area = placed.read().as_ref()?.0;
        Some(format!("left:{}px;top:{}px;width:{}px;height:{}px", area.x, area.y, area.width, area.height))
    };
    let label = move || placed.get().map(|placed| placed.2).unwrap_or_default();
    let branches = move || placed.read().as_ref().map_or(0, |placed| placed.1);
    let mark = move || {
        let (symbol, kind) = placed.get()?.3?;
        Some(
            view! { <span class="graph-mark" role="img" aria-label=kind.clone() title=kind>{icon(symbol)}</span> },
        )
    };
    let is_folded = move || state.folded.read().contains(&id.read_value());
    let toggle = move || {
        let name = move || match is_folded() {
            true => t!("graph-expand", name = label()),
            false => t!("graph-collapse", name = label()),
        };
        view! {
            <button
                type="button"
                class="graph-toggle"
                tabindex="-1"
                aria-label=name
                title=name
                aria-expanded=move || aria(!is_folded())
                on:click=move |_| state.toggle(id.get_value())
            >
                {move || if is_folded() { branches().into_any() } else { icon(lu::LuMinus) }}
            </button>
        }
    };
    view! {
        <div class="graph-node" style=style>
            <button
                type="button"
                class="graph-card"
                tabindex="-1"
                aria-label=label
                aria-pressed=move || aria(state.selected.read().as_ref() == Some(&id.read_value()))
                on:click=move |_| state.selected.set(Some(id.get_value()))
            >
                {content}
            </button>
            {mark}
            {when(move || branches() > 0, toggle)}
        </div>
    }
    .into_any()
}

#[derive(Clone, Copy)]
struct Drag {
    from: StoredValue<Option<Size>>,
    moving: RwSignal<bool>,
}

fn position(event: &ev::MouseEvent) -> Size {
    (event.client_x().into(), event.client_y().into())
}

impl Drag {
    fn start(self, event: &ev::PointerEvent) {
        self.from.set_value((event.button() < 2).then(|| position(event)));
    }

    fn follow(self, event: &ev::PointerEvent, state: State, node: NodeRef<html::Div>) {
        let Some(from) = self.from.get_value().filter(|_| event.buttons() != 0) else { return };
        let to = position(event);
        let (x, y) = (to.0 - from.0, to.1 - from.1);
        if !self.moving.get() {
            if x.hypot(y) < SLOP {
                return;
            }
            // Capturing only now leaves clicks to the cards, and keeps the end of a drag from being one.
            _ = node.get().map(|node| node.set_pointer_capture(event.pointer_id()));
            self.moving.set(true);
        }
        self.from.set_value(Some(to));
        state.steer(|camera, _| camera.moved(x, y));
    }

    fn end(self) {
        self.from.set_value(None);
        self.moving.set(false);
    }
}

/// Zooms at the pointer. An outline reads as a list, so there the wheel scrolls unless Ctrl is held.
fn wheel(event: &ev::WheelEvent, state: State, node: NodeRef<html::Div>) {
    let Some(frame) = node.get().map(|node| node.get_bounding_client_rect()) else { return };
    event.prevent_default();
    let (shape, bounds) = state.scene.with(|scene| (scene.layout.shape, scene.layout.bounds));
    if shape == Shape::Fan || event.ctrl_key() {
        let (pointer, factor) = (position(event), (-event.delta_y().clamp(-100.0, 100.0) / 400.0).exp());
        state.steer(|camera, _| camera.zoomed(factor, (pointer.0 - frame.left(), pointer.1 - frame.top())));
    } else {
        state.steer(|camera, view| camera.moved(-event.delta_x(), -event.delta_y()).within(bounds, view));
    }
}

fn keydown(event: &ev::KeyboardEvent, state: State, open: Option<Callback<(SessionId,)>>) {
    if event.ctrl_key() || event.meta_key() || event.alt_key() {
        return;
    }
    let pan = |x: f64, y: f64| state.steer(|camera, _| camera.moved(x * PAN_STEP, y * PAN_STEP));
    let selection = state.selected.get().filter(|_| dom::closest(event, ".graph-view").is_some());
    match (event.key().as_str(), selection, open) {
        (arrow, ..) if arrow.starts_with("Arrow") && event.shift_key() => state.walk(arrow),
        ("ArrowLeft", ..) => pan(1.0, 0.0),
        ("ArrowRight", ..) => pan(-1.0, 0.0),
        ("ArrowUp", ..) => pan(0.0, 1.0),
        ("ArrowDown", ..) => pan(0.0, -1.0),
        ("+" | "=", ..) => state.zoom(ZOOM_STEP),
        ("-", ..) => state.zoom(1.0 / ZOOM_STEP),
        ("f" | "F", ..) => state.fit(),
        ("c" | "C", ..) => state.centre(),
        (" ", Some(id), _) => state.toggle(id),
        ("Enter", Some(id), Some(open)) => open.run((id,)),
        _ => return,
    }
    event.prevent_default();
}
