//! One node or a range of them, named so that it outlasts new nodes, filters and restarts.

use coppice_protocol::{ChangeSet, CheckpointId, TimelineNode};
use serde::{Deserialize, Serialize};

use crate::widgets::workbench::Span;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Selection {
    /// Whichever node is the newest.
    #[default]
    Head,
    Node(CheckpointId),
    /// From the state after `from` to the state after `to`, or to the files as they are now.
    Range {
        from: CheckpointId,
        to: Option<CheckpointId>,
        moves_older_end: bool,
    },
}

impl Selection {
    pub fn between(from: CheckpointId, to: Option<CheckpointId>) -> Self {
        Self::Range { from, to, moves_older_end: true }
    }

    /// Here and below, `nodes` are newest first.
    pub fn of(span: Span, nodes: &[TimelineNode]) -> Option<Self> {
        let (newest, oldest) = (nodes.get(span.first())?, nodes.get(span.last())?);
        Some(match span.last() {
            0 => Self::Head,
            last if last == span.first() => Self::Node(newest.checkpoint.clone()),
            last => Self::Range {
                from: before(oldest).clone(),
                to: Some(newest.checkpoint.clone()),
                moves_older_end: span.head == last,
            },
        })
    }

    /// The nodes that it covers, as far as they are listed.
    pub fn span(&self, nodes: &[TimelineNode]) -> Option<Span> {
        let position = |id: &CheckpointId| nodes.iter().position(|node| node.checkpoint == *id);
        match self {
            Self::Head => nodes.first().map(|_| Span::at(0)),
            Self::Node(id) => position(id).map(Span::at),
            Self::Range { from, to, moves_older_end } => {
                let newest = to.as_ref().map_or(Some(0), position)?;
                let oldest = nodes.iter().position(|node| before(node) == from);
                let oldest =
                    oldest.or_else(|| position(from)?.checked_sub(1)).filter(|oldest| *oldest >= newest)?;
                let (anchor, head) = if *moves_older_end { (newest, oldest) } else { (oldest, newest) };
                Some(Span { anchor, head })
            }
        }
    }

    pub fn changes(&self, nodes: &[TimelineNode]) -> Option<ChangeSet> {
        Some(match self.clone() {
            Self::Head => ChangeSet::Checkpoint(nodes.first()?.checkpoint.clone()),
            Self::Node(id) => ChangeSet::Checkpoint(id),
            Self::Range { from, to, .. } => ChangeSet::Between { from, to },
        })
    }
}

/// The state just before a node. The oldest node has only its own.
pub fn before(node: &TimelineNode) -> &CheckpointId {
    node.previous.as_ref().unwrap_or(&node.checkpoint)
}

#[cfg(test)]
mod tests {
    use super::{super::history::tests::nodes, *};

    #[test]
    fn a_range_holds_both_its_ends_and_stays_put_as_nodes_come() {
        let span = Span { anchor: 3, head: 1 };
        let selection = Selection::of(span, &nodes((0..6).rev())).unwrap();
        assert_eq!(
            selection.changes(&[]),
            Some(ChangeSet::Between { from: "c1".into(), to: Some("c4".into()) })
        );
        assert_eq!(selection.span(&nodes((0..6).rev())), Some(span));
        assert_eq!(selection.span(&nodes((0..8).rev())), Some(Span { anchor: 5, head: 3 }));
    }

    #[test]
    fn a_range_that_runs_backwards_covers_no_node() {
        assert_eq!(Selection::between("c4".into(), Some("c1".into())).span(&nodes((0..6).rev())), None);
    }
}
