//! Where the cards of a forest go, and the lines between them.

use std::fmt::Write;

const COLUMN_GAP: f64 = 64.0;
const ROW_GAP: f64 = 12.0;
const OUTLINE_GAP: f64 = 6.0;
const TREE_GAP: f64 = 32.0;
const INDENT: f64 = 30.0;
const BEND: f64 = 16.0;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn right(self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(self) -> f64 {
        self.y + self.height
    }

    pub fn middle(self) -> f64 {
        self.y + self.height / 2.0
    }

    pub fn meets(self, other: Self) -> bool {
        self.x < other.right() && other.x < self.right() && self.y < other.bottom() && other.y < self.bottom()
    }

    fn with(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        Self {
            x,
            y,
            width: self.right().max(other.right()) - x,
            height: self.bottom().max(other.bottom()) - y,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Shape {
    /// Left to right, each parent level with the middle of its children.
    #[default]
    Fan,
    /// One card a row, indented, all ending at this width: for a narrow place.
    Outline(f64),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Card {
    /// Its index among the nodes that were laid out.
    pub node: usize,
    pub area: Area,
    pub depth: usize,
    /// Indices of cards.
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// How many children it has, shown or not.
    pub branches: usize,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Layout {
    /// In reading order: each parent, then its descendants.
    pub cards: Vec<Card>,
    pub bounds: Area,
    pub shape: Shape,
}

impl Layout {
    /// `parents` holds the index of each node's parent. A cycle is cut open.
    pub fn new(
        parents: &[Option<usize>],
        folded: impl Fn(usize) -> bool,
        size: (f64, f64),
        shape: Shape,
    ) -> Self {
        let mut trees: Vec<_> = Vec::new();
        let mut cards = in_reading_order(&without_cycles(parents), folded);
        for (index, card) in cards.iter().enumerate() {
            match trees.last_mut() {
                Some((_, end)) if card.parent.is_some() => *end = index + 1,
                _ => trees.push((index, index + 1)),
            }
        }
        let extents: Vec<_> =
            trees.iter().map(|&(from, to)| place(&mut cards, from, to, size, shape)).collect();

        // Many trees flow into columns, so that the whole is about as wide as a screen is.
        let surface: f64 =
            extents.iter().map(|tree| (tree.width + COLUMN_GAP) * (tree.height + TREE_GAP)).sum();
        let column_height = if shape == Shape::Fan { surface.sqrt().max(640.0) } else { f64::INFINITY };
        let (mut x, mut y, mut bounds) = (0.0, 0.0, Area::default());
        for (&(from, to), tree) in trees.iter().zip(extents) {
            if y > column_height {
                (x, y) = (bounds.right() + COLUMN_GAP, 0.0);
            }
            for card in &mut cards[from..to] {
                card.area = Area { x: card.area.x + x, y: card.area.y + y, ..card.area };
            }
            bounds = bounds.with(Area { x, y, ..tree });
            y += tree.height + TREE_GAP;
        }
        Self { cards, bounds, shape }
    }

    /// An SVG path of the edges that cross `window`.
    pub fn edges_in(&self, window: Area) -> String {
        let mut path = String::new();
        for parent in &self.cards {
            let last = parent.children.len().saturating_sub(1);
            for (place, child) in parent.children.iter().map(|&child| self.cards[child].area).enumerate() {
                // Siblings share a trunk, which the first and the last of them draw in full.
                let level = child.y < window.bottom() && window.y < child.bottom();
                if (level || place == 0 || place == last) && parent.area.with(child).meets(window) {
                    self.edge(parent.area, child, &mut path);
                }
            }
        }
        path
    }

    /// An SVG path from a card's root to the card.
    pub fn lineage(&self, mut card: usize) -> String {
        let mut path = String::new();
        while let Some(parent) = self.cards[card].parent {
            self.edge(self.cards[parent].area, self.cards[card].area, &mut path);
            card = parent;
        }
        path
    }

    fn edge(&self, parent: Area, child: Area, path: &mut String) {
        let (end, to) = (child.x, child.middle());
        if self.shape == Shape::Fan {
            let (start, from) = (parent.right(), parent.middle());
            let trunk = start + COLUMN_GAP / 2.0;
            let bend = ((to - from) / 2.0).clamp(-BEND, BEND);
            let (before, after, leaves, arrives) = (trunk - BEND, trunk + BEND, from + bend, to - bend);
            _ = write!(path, "M{start} {from}H{before}Q{trunk} {from} {trunk} {leaves}");
            _ = write!(path, "V{arrives}Q{trunk} {to} {after} {to}H{end}");
        } else {
            let (trunk, from, arrives) = (parent.x + INDENT / 2.0, parent.bottom(), to - BEND);
            _ = write!(path, "M{trunk} {from}V{arrives}Q{trunk} {to} {end} {to}");
        }
    }
}

fn without_cycles(parents: &[Option<usize>]) -> Vec<Option<usize>> {
    let mut parents = parents.to_vec();
    let mut reached_from = vec![None; parents.len()];
    for start in 0..parents.len() {
        let mut next = Some(start);
        while let Some(node) = next.filter(|&node| reached_from[node].is_none()) {
            reached_from[node] = Some(start);
            next = parents[node];
        }
        if let Some(node) = next.filter(|&node| reached_from[node] == Some(start)) {
            parents[node] = None;
        }
    }
    parents
}

fn in_reading_order(parents: &[Option<usize>], folded: impl Fn(usize) -> bool) -> Vec<Card> {
    let mut children = vec![Vec::new(); parents.len()];
    let mut waiting = Vec::new();
    for (node, parent) in parents.iter().enumerate().rev() {
        match parent {
            Some(parent) => children[*parent].push(node),
            None => waiting.push((node, None)),
        }
    }
    let mut cards: Vec<Card> = Vec::new();
    while let Some((node, parent)) = waiting.pop() {
        let index = cards.len();
        let depth = parent.map_or(0, |parent: usize| {
            cards[parent].children.push(index);
            cards[parent].depth + 1
        });
        let branches = children[node].len();
        cards.push(Card { node, area: Area::default(), depth, parent, children: Vec::new(), branches });
        if branches > 0 && !folded(node) {
            waiting.extend(children[node].iter().map(|&child| (child, Some(index))));
        }
    }
    cards
}

/// Lays out one tree at the origin, and gives its extent.
fn place(cards: &mut [Card], from: usize, to: usize, (width, height): (f64, f64), shape: Shape) -> Area {
    let mut y = 0.0;
    for card in &mut cards[from..to] {
        let depth = card.depth as f64;
        card.area = match shape {
            Shape::Fan => Area { x: depth * (width + COLUMN_GAP), y, width, height },
            Shape::Outline(right) => {
                Area { x: depth * INDENT, y, width: (right - depth * INDENT).max(width * 0.7), height }
            }
        };
        if shape != Shape::Fan {
            y += height + OUTLINE_GAP;
        } else if card.children.is_empty() {
            y += height + ROW_GAP;
        }
    }
    for index in (from..to).rev().filter(|_| shape == Shape::Fan) {
        if let (Some(&first), Some(&last)) = (cards[index].children.first(), cards[index].children.last()) {
            let middle = f64::midpoint(cards[first].area.y, cards[last].area.y).round();
            // A straight edge looks better than one with a slight kink.
            let mut levels = cards[index].children.iter().map(|&child| cards[child].area.y);
            cards[index].area.y = levels.find(|y| (y - middle).abs() < 2.0 * BEND).unwrap_or(middle);
        }
    }
    cards[from..to].iter().fold(Area::default(), |extent, card| extent.with(card.area))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: (f64, f64) = (200.0, 56.0);

    #[test]
    fn no_two_cards_overlap_whatever_the_parentage() {
        // Parents picked by a fixed scramble, so there are roots, deep chains and cycles.
        let parents: Vec<_> = (0..600usize).map(|n| (n % 11 != 0).then_some(n * n * 7919 % 600)).collect();
        for shape in [Shape::Fan, Shape::Outline(300.0)] {
            let cards = Layout::new(&parents, |_| false, SIZE, shape).cards;
            assert_eq!(cards.len(), 600);
            for (index, card) in cards.iter().enumerate() {
                assert!(cards[..index].iter().all(|other| !other.area.meets(card.area)));
            }
        }
    }

    #[test]
    fn a_folded_card_hides_its_descendants_and_still_counts_its_children() {
        let layout =
            Layout::new(&[None, Some(0), Some(1), Some(2), Some(0)], |node| node == 1, SIZE, Shape::Fan);
        let shown: Vec<_> = layout.cards.iter().map(|card| (card.node, card.branches)).collect();
        assert_eq!(shown, [(0, 2), (1, 1), (4, 0)]);
    }

    #[test]
    fn a_huge_family_draws_only_the_edges_in_view() {
        let parents: Vec<_> = (0..10_000).map(|node| (node > 0).then_some(0)).collect();
        let layout = Layout::new(&parents, |_| false, SIZE, Shape::Fan);
        let path = layout.edges_in(Area { x: 0.0, y: 5000.0, width: 1000.0, height: 680.0 });
        assert_eq!(path.matches('M').count(), 12);
    }
}
