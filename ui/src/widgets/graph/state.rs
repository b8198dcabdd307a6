//! A graph's layout, camera and selection, and the moves that change them.

use std::collections::{HashMap, HashSet};

use super::{
    GraphNode,
    camera::{Camera, MARGIN, Size},
    layout::{Area, Card, Layout, Shape},
};
use crate::prelude::*;

/// A view narrower than this shows an outline.
const NARROW: f64 = 480.0;

#[derive(PartialEq)]
pub struct Scene {
    pub nodes: Vec<GraphNode>,
    pub layout: Layout,
    cards: HashMap<SessionId, usize>,
}

impl Scene {
    fn new(nodes: Vec<GraphNode>, folded: &HashSet<SessionId>, card: Size, shape: Shape) -> Self {
        let indices: HashMap<_, _> = nodes.iter().zip(0..).map(|(node, index)| (&node.id, index)).collect();
        let parents: Vec<_> = nodes.iter().map(|node| indices.get(node.parent.as_ref()?).copied()).collect();
        let layout = Layout::new(&parents, |node| folded.contains(&nodes[node].id), card, shape);
        let cards =
            layout.cards.iter().zip(0..).map(|(card, index)| (nodes[card.node].id.clone(), index)).collect();
        Self { nodes, layout, cards }
    }

    pub fn index(&self, id: &SessionId) -> Option<usize> {
        self.cards.get(id).copied()
    }

    pub fn card(&self, id: &SessionId) -> Option<&Card> {
        self.layout.cards.get(self.index(id)?)
    }
}

#[derive(Clone, Copy)]
pub struct State {
    pub scene: Memo<Scene>,
    pub view: RwSignal<Size>,
    pub camera: RwSignal<Camera>,
    pub selected: RwSignal<Option<SessionId>>,
    pub folded: RwSignal<HashSet<SessionId>>,
    /// Until the person moves the camera, it follows the layout.
    steered: StoredValue<bool>,
    /// The card that stays in its place on screen when the layout changes, and where it was.
    anchor: StoredValue<Option<(SessionId, Area)>>,
}

impl State {
    pub fn new(
        nodes: Signal<Vec<GraphNode>>,
        selected: RwSignal<Option<SessionId>>,
        folded: RwSignal<HashSet<SessionId>>,
        card: Size,
        outline_height: f64,
    ) -> Self {
        let view = RwSignal::new((0.0, 0.0));
        let shape = Memo::new(move |_| match view.get().0 {
            width if width < NARROW => Shape::Outline(width - 2.0 * MARGIN),
            _ => Shape::Fan,
        });
        let state = Self {
            scene: Memo::new(move |_| {
                let height = if shape.get() == Shape::Fan { card.1 } else { outline_height };
                Scene::new(nodes.get(), &folded.read(), (card.0, height), shape.get())
            }),
            view,
            camera: RwSignal::new(Camera::TOP_LEFT),
            selected,
            folded,
            steered: StoredValue::new(false),
            anchor: StoredValue::new(None),
        };
        Effect::new(move |_| {
            state.scene.track();
            view.track();
            untrack(|| state.follow_layout());
        });
        let is_drawn = Memo::new(move |_| selected.get().filter(|id| state.scene.read().index(id).is_some()));
        Effect::new(move |_| {
            let id = is_drawn.get();
            untrack(|| {
                state.anchor_on(id);
                state
                    .selection()
                    .inspect(|&area| state.camera.set(state.camera.get().revealing(area, view.get())));
            });
        });
        state
    }

    pub fn is_outline(self) -> bool {
        self.scene.read().layout.shape != Shape::Fan
    }

    fn selection(self) -> Option<Area> {
        Some(self.scene.read().card(&self.selected.get()?)?.area)
    }

    fn anchor_on(self, id: Option<SessionId>) {
        let scene = self.scene.read();
        self.anchor.set_value(id.and_then(|id| scene.card(&id).map(|card| card.area).map(|area| (id, area))));
    }

    fn follow_layout(self) {
        let (camera, view, bounds) = (self.camera.get(), self.view.get(), self.scene.read().layout.bounds);
        let before = self.anchor.get_value();
        self.anchor_on(before.as_ref().map(|(id, _)| id.clone()));
        self.camera.set(match (before, self.anchor.get_value()) {
            _ if !self.steered.get_value() && self.is_outline() => {
                self.selection().map_or(Camera::TOP_LEFT, |area| Camera::TOP_LEFT.revealing(area, view))
            }
            _ if !self.steered.get_value() => Camera::opening(bounds, self.selection(), view),
            (Some((_, was)), Some((_, is))) => {
                camera.moved((was.x - is.x) * camera.scale, (was.y - is.y) * camera.scale)
            }
            _ if camera.window(view).meets(bounds) => camera,
            _ => Camera::opening(bounds, None, view),
        });
    }

    pub fn steer(self, change: impl FnOnce(Camera, Size) -> Camera) {
        self.steered.set_value(true);
        self.camera.set(change(self.camera.get(), self.view.get()));
    }

    pub fn zoom(self, factor: f64) {
        self.steer(|camera, view| camera.zoomed(factor, (view.0 / 2.0, view.1 / 2.0)));
    }

    pub fn fit(self) {
        self.steer(|_, view| Camera::fitting(self.scene.read().layout.bounds, view));
    }

    pub fn centre(self) {
        if let Some(area) = self.selection() {
            self.steer(|camera, view| {
                Camera { scale: camera.scale.max(1.0), ..camera }.centred_on(area, view)
            });
        }
    }

    pub fn toggle(self, id: SessionId) {
        self.anchor_on(Some(id.clone()));
        self.folded.update(|folded| _ = folded.remove(&id) || folded.insert(id));
    }

    /// Selects the card that an arrow key leads to.
    pub fn walk(self, arrow: &str) {
        let scene = self.scene.read();
        let cards = &scene.layout.cards;
        let next = self.selected.get().and_then(|id| scene.index(&id)).map_or(Some(0), |at| {
            let in_line = |index: &usize| self.is_outline() || cards[*index].depth == cards[at].depth;
            match arrow {
                "ArrowLeft" => cards[at].parent,
                "ArrowRight" => cards[at].children.first().copied(),
                "ArrowUp" => (0..at).rev().find(in_line),
                _ => (at + 1..cards.len()).find(in_line),
            }
        });
        if let Some(card) = next.and_then(|next| cards.get(next)) {
            self.selected.set(Some(scene.nodes[card.node].id.clone()));
        }
    }
}
