//! How the agent's tools and the person's actions change a tree.

use std::sync::Arc;

use coppice_agent::{Agent, Signal};
use coppice_protocol::{
    HandoffKind, NodeObstacle, NodeVerb, OriginKind, Result, SessionId, ThinkingNode, ThinkingTree,
};
use coppice_store::{NewSession, Session, TreeEdit};

use super::rules;

/// A node of a live tree.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub tree: &'a ThinkingTree,
    pub node: &'a ThinkingNode,
}

impl<'a> Place<'a> {
    pub fn find(tree: Option<&'a ThinkingTree>, session: &SessionId) -> Result<Self> {
        let (tree, node) =
            tree.and_then(|tree| Some((tree, tree.node(session)?))).ok_or_else(rules::no_tree)?;
        match tree.ended_at {
            Some(_) => Err(rules::refusal(tree, node, NodeObstacle::Ended)),
            None => Ok(Self { tree, node }),
        }
    }

    pub fn allows(self, verb: NodeVerb) -> Result<()> {
        self.allows_despite(verb, &[])
    }

    pub fn allows_despite(self, verb: NodeVerb, ignored: &[NodeObstacle]) -> Result<()> {
        let obstacle = self.tree.obstacles(self.node, verb).find(|obstacle| !ignored.contains(obstacle));
        obstacle.map_or(Ok(()), |obstacle| Err(rules::refusal(self.tree, self.node, obstacle)))
    }

    pub fn publish(self, kind: HandoffKind, text: String) -> TreeEdit {
        TreeEdit::Publish { node: self.node.id.clone(), kind, text }
    }
}

/// The session's live tree and whether it is new. A blank title means "Brainstorm".
pub async fn start(agent: &Agent, session: &SessionId, title: &str) -> Result<(ThinkingTree, bool)> {
    let title = rules::title(if title.trim().is_empty() { "Brainstorm" } else { title })?;
    let started = agent.store.start_thinking(session, &title).await?;
    agent.signal(Signal::Changed(session.clone()));
    Ok(started)
}

pub fn child_session(parent: &Session, title: &str) -> Result<NewSession> {
    Ok(NewSession { title: rules::title(title)?, ..NewSession::child_of(parent, OriginKind::Thinking) })
}

/// Makes all the edits that `decide` asks for, or none. Answers with the new revision.
pub async fn change(
    agent: &Arc<Agent>,
    session: &SessionId,
    decide: impl FnOnce(Place<'_>) -> Result<Vec<TreeEdit>>,
) -> Result<i64> {
    let (tree, edits) =
        agent.store.change_thinking(session, |tree| decide(Place::find(tree, session)?)).await?;
    let changed = |node: &SessionId| agent.signal(Signal::Changed(node.clone()));
    changed(session);
    for edit in &edits {
        match edit {
            TreeEdit::Add { session, .. } => changed(&session.id),
            TreeEdit::Send { node, .. } => agent.wake(node).await?,
            TreeEdit::Publish { node, kind: HandoffKind::Final, .. } => {
                if let Some(parent) = tree.node(node).and_then(|node| node.parent.as_ref()) {
                    announce_return(agent, parent).await;
                }
            }
            TreeEdit::Publish { node, .. } | TreeEdit::SetModel { node, .. } => changed(node),
            TreeEdit::Rename { .. } | TreeEdit::Discard { .. } | TreeEdit::End => {}
        }
    }
    Ok(tree.revision + 1)
}

/// The return is stored either way. A parent that cannot take the notice now gets it with its next
/// request, or at the next start.
pub async fn announce_return(agent: &Arc<Agent>, parent: &SessionId) {
    _ = agent.refresh(parent).await;
}
