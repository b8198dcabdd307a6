//! Where the steps within one step go, and the lines between them.

use std::fmt::Write;

pub const CARD_HEIGHT: f64 = 48.0;
const CARD_WIDTH: f64 = 168.0;
const MIN_CARD_WIDTH: f64 = 140.0;
const GAP: f64 = 8.0;
/// Between a step and those that wait for it, across and down.
const REACH: (f64, f64) = (36.0, 22.0);
/// A narrower graph runs downwards.
const NARROW: f64 = 520.0;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Layout {
    /// The top left corner of each card.
    pub places: Vec<(f64, f64)>,
    pub card_width: f64,
    pub size: (f64, f64),
    /// An SVG path.
    pub edges: String,
}

/// For each step, the length of the longest chain before it. A step may wait for a later one.
fn ranks(after: &[Vec<usize>]) -> Vec<usize> {
    let mut ranks = vec![0; after.len()];
    for _ in after {
        let before = ranks.clone();
        for (step, awaited) in after.iter().enumerate() {
            ranks[step] = awaited.iter().map(|other| ranks[*other] + 1).max().unwrap_or(0).min(after.len());
        }
        if ranks == before {
            break;
        }
    }
    ranks
}

impl Layout {
    /// `after` holds, for each step, the indices of those that it waits for.
    pub fn new(after: &[Vec<usize>], width: f64) -> Self {
        let ranks = ranks(after);
        let mut layers = vec![Vec::new(); ranks.iter().max().map_or(0, |last| last + 1)];
        ranks.iter().enumerate().for_each(|(step, rank)| layers[*rank].push(step));
        let widest = layers.iter().map(Vec::len).max().unwrap_or(1);
        let is_across = layers.len() > 1 && width >= NARROW;
        let mut layout = Self { places: vec![(0.0, 0.0); after.len()], ..Self::default() };
        if is_across {
            let fitting = (width + REACH.0) / layers.len() as f64 - REACH.0;
            layout.card_width = fitting.floor().clamp(MIN_CARD_WIDTH, CARD_WIDTH + 32.0);
            let (pitch, row) = (layout.card_width + REACH.0, CARD_HEIGHT + GAP);
            for (layer, steps) in layers.iter().enumerate() {
                // Beside a long column, a centred card would be out of sight.
                let top = (widest.min(6).saturating_sub(steps.len())) as f64 * row / 2.0;
                steps.iter().zip(0..).for_each(|(step, at)| {
                    layout.places[*step] = (layer as f64 * pitch, top + f64::from(at) * row)
                });
            }
            layout.size = (layers.len() as f64 * pitch - REACH.0, widest as f64 * row - GAP);
        } else {
            let least = if width < NARROW { MIN_CARD_WIDTH } else { CARD_WIDTH };
            let columns = (((width + GAP) / (least + GAP)) as usize).clamp(1, widest.max(1));
            layout.card_width = ((width + GAP) / columns as f64 - GAP).floor().clamp(1.0, 240.0);
            let (pitch, mut y) = (layout.card_width + GAP, 0.0);
            for steps in &layers {
                for row in steps.chunks(columns) {
                    let left = if layers.len() > 1 {
                        ((width + GAP - row.len() as f64 * pitch) / 2.0).floor()
                    } else {
                        0.0
                    };
                    row.iter()
                        .zip(0..)
                        .for_each(|(step, at)| layout.places[*step] = (left + f64::from(at) * pitch, y));
                    y += CARD_HEIGHT + GAP;
                }
                y += REACH.1 - GAP;
            }
            layout.size = (width, (y - REACH.1).max(0.0));
        }
        for (step, awaited) in after.iter().enumerate() {
            awaited.iter().for_each(|other| layout.join(*other, step, is_across));
        }
        layout
    }

    /// A line keeps to the gaps, and bends in the one before its end.
    fn join(&mut self, from: usize, to: usize, is_across: bool) {
        let ((x0, y0), (x1, y1), (width, height)) =
            (self.places[from], self.places[to], (self.card_width, CARD_HEIGHT));
        _ = if is_across {
            let (y0, y1, turn, bend) =
                (y0 + height / 2.0, y1 + height / 2.0, x1 - REACH.0, x1 - REACH.0 / 2.0);
            write!(self.edges, "M{} {y0}H{turn}C{bend} {y0} {bend} {y1} {x1} {y1}", x0 + width)
        } else {
            let (x0, x1, turn, bend) = (x0 + width / 2.0, x1 + width / 2.0, y1 - REACH.1, y1 - REACH.1 / 2.0);
            write!(self.edges, "M{x0} {}V{turn}C{x0} {bend} {x1} {bend} {x1} {y1}", y0 + height)
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_comes_after_those_it_waits_for_and_no_cards_overlap() {
        let after = [vec![], vec![0], vec![0], vec![0], vec![1, 5], vec![3]];
        for width in [150.0, 330.0, 900.0] {
            let Layout { places, card_width, size, .. } = Layout::new(&after, width);
            for (step, (x, y)) in places.iter().copied().enumerate() {
                assert!(x >= 0.0 && x + card_width <= size.0 && y + CARD_HEIGHT <= size.1, "{width}: {step}");
                let is_apart = |other: &(f64, f64)| {
                    (other.0 - x).abs() >= card_width || (other.1 - y).abs() >= CARD_HEIGHT
                };
                assert!(places[..step].iter().all(is_apart), "{width}: {step}");
                let is_before =
                    |other: &usize| if width < NARROW { places[*other].1 < y } else { places[*other].0 < x };
                assert!(after[step].iter().all(is_before), "{width}: {step}");
            }
        }
    }
}
