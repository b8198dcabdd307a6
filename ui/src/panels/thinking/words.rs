//! The names and colours of a node's states.

use coppice_protocol::{NodeObstacle, NodeState};

use crate::prelude::*;

pub const STATES: [NodeState; 8] = {
    use NodeState::*;
    [Dormant, Preparing, Exploring, Published, Refreshing, Returning, Returned, Deleted]
};

fn describe(state: NodeState) -> (&'static str, String) {
    match state {
        NodeState::Dormant => ("dormant", t!("thinking-dormant")),
        NodeState::Preparing => ("preparing", t!("thinking-preparing")),
        NodeState::Exploring => ("exploring", t!("thinking-exploring")),
        NodeState::Published => ("published", t!("thinking-published")),
        NodeState::Refreshing => ("refreshing", t!("thinking-refreshing")),
        NodeState::Returning => ("returning", t!("thinking-returning")),
        NodeState::Returned => ("returned", t!("thinking-returned")),
        NodeState::Deleted => ("deleted", t!("thinking-deleted")),
    }
}

pub fn state(state: NodeState) -> String {
    describe(state).1
}

pub fn dot(state: NodeState, running: bool) -> AnyView {
    let class = format!("thinking-dot {}{}", describe(state).0, if running { " running" } else { "" });
    view! { <span class=class title=running.then(|| t!("thinking-running")) /> }.into_any()
}

pub fn obstacle(obstacle: NodeObstacle) -> String {
    match obstacle {
        NodeObstacle::Ended => t!("thinking-not-ended"),
        NodeObstacle::Returned => t!("thinking-not-returned"),
        NodeObstacle::Deleted => t!("thinking-not-deleted"),
        NodeObstacle::Preparing => t!("thinking-not-preparing"),
        NodeObstacle::Returning => t!("thinking-not-returning"),
        NodeObstacle::Busy => t!("thinking-not-busy"),
        NodeObstacle::NoConversation => t!("thinking-not-started"),
        NodeObstacle::Root => t!("thinking-not-root"),
        NodeObstacle::UnreturnedChildren => t!("thinking-not-open-children"),
        NodeObstacle::HasChildren => t!("thinking-not-leaf"),
        NodeObstacle::NoConclusions => t!("thinking-not-concluded"),
    }
}
