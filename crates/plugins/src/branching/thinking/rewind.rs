//! What a rewind's preview says about a tree. Other sessions may have acted on the tree, so a
//! rewind of one conversation takes none of it back.

use coppice_agent::Agent;
use coppice_protocol::{HandoffKind, NodeState, Result, SessionId, Timestamp};

use super::rules::quoted;

/// For a rewind that withdraws what the session did from `since` on.
pub async fn notes(agent: &Agent, session: &SessionId, since: Timestamp) -> Result<Vec<String>> {
    let Some(tree) = agent.store.thinking_tree_of(session).await? else { return Ok(Vec::new()) };
    let Some(node) = tree.node(session) else { return Ok(Vec::new()) };
    let topic = &tree.root().title;
    if let Some(ended_at) = tree.ended_at {
        return Ok(Vec::from_iter(
            (ended_at >= since).then(|| format!("The thinking tree \"{topic}\" stays ended.")),
        ));
    }
    let conclusions: Vec<_> = tree.children(node).chain([node]).filter_map(|node| node.conclusion).collect();
    let handoffs = agent.store.handoffs(tree.id, &conclusions, &[]).await?;
    let wrote = |id: &SessionId, kind| {
        handoffs.iter().any(|handoff| handoff.node == *id && handoff.kind == kind && handoff.time >= since)
    };
    let made = quoted(tree.children(node).filter(|child| child.created_at >= since));
    let returned = quoted(tree.children(node).filter(|child| wrote(&child.id, HandoffKind::Final)));
    let notes = [
        (
            node.parent.is_none() && node.created_at >= since,
            format!("The thinking tree \"{topic}\" stays. To start afresh, end it in the Thinking tab."),
        ),
        (
            !made.is_empty(),
            format!("These directions stay, with their conversations, until you discard them: {made}."),
        ),
        (
            wrote(session, HandoffKind::Current),
            "The published Current State stays, since siblings may have read it. Progress replaces it."
                .into(),
        ),
        (
            !returned.is_empty(),
            format!("The Handoffs returned from {returned} stay, and the agent is given them again."),
        ),
        (
            node.state == NodeState::Returned,
            "This direction stays returned and read-only, and its parent keeps the final Handoff. \
             To go on from here, rewind into a new session."
                .into(),
        ),
    ];
    Ok(notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect())
}
