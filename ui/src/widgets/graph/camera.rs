//! What part of a graph is in view.

use super::layout::Area;

const SMALLEST: f64 = 0.15;
const LARGEST: f64 = 2.0;
/// Below this the cards are hard to read, so a graph never opens smaller.
const LEGIBLE: f64 = 0.8;
pub const MARGIN: f64 = 20.0;
/// The drawn area moves in steps of this many pixels, so most frames of a drag only move a transform.
const TILE: f64 = 200.0;

/// A width and a height, in pixels.
pub type Size = (f64, f64);

/// A point of the layout appears at `point * scale + (x, y)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    pub x: f64,
    pub y: f64,
    pub scale: f64,
}

impl Camera {
    pub const TOP_LEFT: Self = Self { x: MARGIN, y: MARGIN, scale: 1.0 };

    pub fn fitting(bounds: Area, view: Size) -> Self {
        let room = |view: f64, extent: f64| (view - 2.0 * MARGIN) / extent;
        let scale = room(view.0, bounds.width).min(room(view.1, bounds.height)).clamp(SMALLEST, 1.0);
        Self { scale, ..Self::TOP_LEFT }.centred_on(bounds, view)
    }

    /// Everything if that can be read, and otherwise the neighbourhood of `focus`.
    pub fn opening(bounds: Area, focus: Option<Area>, view: Size) -> Self {
        let whole = Self::fitting(bounds, view);
        if whole.scale >= LEGIBLE {
            return whole;
        }
        let near = Self { scale: LEGIBLE, ..Self::TOP_LEFT };
        focus.map_or(near, |focus| near.centred_on(focus, view)).within(bounds, view)
    }

    pub fn centred_on(self, area: Area, view: Size) -> Self {
        let (x, y) = (area.x + area.width / 2.0, area.middle());
        Self { x: view.0 / 2.0 - x * self.scale, y: view.1 / 2.0 - y * self.scale, ..self }
    }

    /// Leaves no empty band at one side while there is more to show at the other.
    pub fn within(self, bounds: Area, view: Size) -> Self {
        let hold = |at: f64, view: f64, extent: f64| at.max(view - MARGIN - extent * self.scale).min(MARGIN);
        Self { x: hold(self.x, view.0, bounds.width), y: hold(self.y, view.1, bounds.height), ..self }
    }

    /// Moves no further than it takes to show `area`.
    pub fn revealing(self, area: Area, view: Size) -> Self {
        let show = |at: f64, view: f64, from: f64, to: f64| {
            at.min(view - MARGIN - to * self.scale).max(MARGIN - from * self.scale)
        };
        Self {
            x: show(self.x, view.0, area.x, area.right()),
            y: show(self.y, view.1, area.y, area.bottom()),
            ..self
        }
    }

    pub fn moved(self, x: f64, y: f64) -> Self {
        Self { x: self.x + x, y: self.y + y, ..self }
    }

    /// What lies under the point `at` of the view stays there.
    pub fn zoomed(self, factor: f64, at: Size) -> Self {
        let scale = (self.scale * factor).clamp(SMALLEST, LARGEST);
        let factor = scale / self.scale;
        Self { x: at.0 - (at.0 - self.x) * factor, y: at.1 - (at.1 - self.y) * factor, scale }
    }

    /// The part of the layout that is worth drawing.
    pub fn window(self, view: Size) -> Area {
        let start = |at: f64| (-at / TILE).floor() * TILE / self.scale;
        let extent = |view: f64| (view + TILE) / self.scale;
        Area { x: start(self.x), y: start(self.y), width: extent(view.0), height: extent(view.1) }
    }

    pub fn transform(self) -> String {
        format!("translate({:.0}px, {:.0}px) scale({})", self.x, self.y, self.scale)
    }
}
