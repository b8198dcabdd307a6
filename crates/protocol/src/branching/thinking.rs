//! Thinking trees: directions that are sessions of their own, and the Handoffs between them.
//!
//! A change to a tree is announced as a change to the sessions of the nodes that it touches.

use serde::{Deserialize, Serialize};

use crate::{Activity, ModelChoice, SessionId, Timestamp, request::requests};

requests! { ThinkingRequest for "thinking" {
    GetThinking -> ThinkingView,
    GetHandoffs -> Vec<ShownHandoff>,
    ExportThinking -> String,
    ChangeThinking -> Option<SessionId>,
}}

pub type TreeId = i64;
pub type HandoffId = i64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ThinkingTree {
    pub id: TreeId,
    pub revision: i64,
    pub ended_at: Option<Timestamp>,
    /// Oldest first, so the root leads.
    pub nodes: Vec<ThinkingNode>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ThinkingNode {
    pub id: SessionId,
    pub parent: Option<SessionId>,
    pub title: String,
    pub state: NodeState,
    /// A node with a message due counts as running.
    pub activity: Activity,
    pub has_conversation: bool,
    /// Why its last turn failed, if it did.
    pub failure: Option<String>,
    /// `None` for the default model.
    pub model: Option<ModelChoice>,
    /// It works in another folder than its parent.
    pub own_worktree: bool,
    pub created_at: Timestamp,
    pub inherited: Option<HandoffId>,
    /// Its final Handoff, or else its Current State.
    pub conclusion: Option<HandoffId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NodeState {
    Dormant,
    /// It waits for its parent's Handoff.
    Preparing,
    Exploring,
    Published,
    Refreshing,
    Returning,
    Returned,
    /// Its session was deleted before it returned.
    Deleted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HandoffKind {
    Inherited,
    Current,
    Final,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Handoff {
    pub id: HandoffId,
    /// The reader of an inherited Handoff, and the writer of any other.
    pub node: SessionId,
    pub kind: HandoffKind,
    pub time: Timestamp,
    pub text: String,
}

/// Why something cannot be done to a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeObstacle {
    Ended,
    Returned,
    Deleted,
    Preparing,
    Returning,
    Busy,
    NoConversation,
    Root,
    UnreturnedChildren,
    HasChildren,
    NoConclusions,
}

/// What the person can do to a node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeVerb {
    Message,
    Rename,
    Split,
    Progress,
    Return,
    Discard,
    Synthesise,
}

impl ThinkingTree {
    pub fn root(&self) -> &ThinkingNode {
        &self.nodes[0]
    }

    pub fn node(&self, id: &SessionId) -> Option<&ThinkingNode> {
        self.nodes.iter().find(|node| node.id == *id)
    }

    pub fn parent(&self, node: &ThinkingNode) -> Option<&ThinkingNode> {
        self.node(node.parent.as_ref()?)
    }

    pub fn children<'a>(&'a self, of: &'a ThinkingNode) -> impl Iterator<Item = &'a ThinkingNode> {
        self.nodes.iter().filter(|node| node.parent.as_ref() == Some(&of.id))
    }

    pub fn siblings<'a>(&'a self, of: &'a ThinkingNode) -> impl Iterator<Item = &'a ThinkingNode> {
        self.nodes.iter().filter(|node| node.parent == of.parent && node.id != of.id)
    }

    pub fn dormant(&self) -> impl Iterator<Item = &ThinkingNode> {
        self.nodes.iter().filter(|node| node.state == NodeState::Dormant)
    }

    pub fn depth(&self, node: &ThinkingNode) -> usize {
        std::iter::successors(self.parent(node), |node| self.parent(node)).count()
    }

    /// The first thing in the way of `verb`.
    pub fn obstacle(&self, node: &ThinkingNode, verb: NodeVerb) -> Option<NodeObstacle> {
        self.obstacles(node, verb).next()
    }

    /// All that is in the way of `verb`, the most lasting first.
    pub fn obstacles(
        &self,
        node: &ThinkingNode,
        verb: NodeVerb,
    ) -> impl Iterator<Item = NodeObstacle> + use<> {
        use NodeVerb::*;
        let is = |state| node.state == state;
        let mut open = self.children(node).filter(|child| !child.is_closed());
        [
            (NodeObstacle::Ended, self.ended_at.is_some()),
            (NodeObstacle::Returned, is(NodeState::Returned)),
            (NodeObstacle::Root, node.parent.is_none() && matches!(verb, Return | Discard)),
            (NodeObstacle::Deleted, is(NodeState::Deleted) && verb != Discard),
            (NodeObstacle::Preparing, is(NodeState::Preparing) && !matches!(verb, Rename | Discard)),
            (NodeObstacle::Returning, is(NodeState::Returning)),
            (NodeObstacle::HasChildren, verb == Discard && self.children(node).next().is_some()),
            (NodeObstacle::UnreturnedChildren, verb == Return && open.next().is_some()),
            (
                NodeObstacle::NoConclusions,
                verb == Synthesise && self.children(node).all(|child| child.conclusion.is_none()),
            ),
            (NodeObstacle::Busy, node.activity != Activity::Idle && !matches!(verb, Message | Rename)),
            (NodeObstacle::NoConversation, !node.has_conversation && matches!(verb, Progress | Return)),
        ]
        .into_iter()
        .filter_map(|(obstacle, holds)| holds.then_some(obstacle))
    }
}

impl ThinkingNode {
    /// Its parent need not wait for it.
    pub fn is_closed(&self) -> bool {
        matches!(self.state, NodeState::Returned | NodeState::Deleted)
    }
}

/// One of a session's trees: the newest, unless `tree` names another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetThinking {
    pub session: SessionId,
    pub tree: Option<TreeId>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ThinkingView {
    pub tree: Option<ThinkingTree>,
    /// Every tree that the session was in, newest first, with its root's title.
    pub trees: Vec<(TreeId, String)>,
}

/// Oldest first: every Handoff of a node, and the conclusions of its siblings and children.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetHandoffs {
    pub tree: TreeId,
    pub node: SessionId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShownHandoff {
    pub handoff: Handoff,
    /// Sanitised.
    pub html: String,
}

/// The tree and all its Handoffs, as Markdown.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportThinking {
    pub tree: TreeId,
}

/// Answers with the new node, if it makes one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangeThinking {
    /// The node to act on.
    pub session: SessionId,
    pub action: ThinkingAction,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ThinkingAction {
    /// An empty title means "Brainstorm".
    Start {
        title: String,
    },
    Split {
        title: String,
        worktree: bool,
    },
    /// Asks the node's parent again for the Handoff that the node waits for.
    RetrySplit,
    Rename {
        title: String,
    },
    Progress,
    Return,
    Discard,
    /// Starts every dormant node of the tree, those in `models` on that model.
    ExploreAll {
        models: Vec<(SessionId, ModelChoice)>,
    },
    /// Has the node weigh its children's conclusions.
    Synthesise,
    End,
}
