//! What a rewind's preview says about a tree. Other sessions may have acted on the tree, so a
//! rewind of one conversation takes none of it back.

use coppice_agent::{Agent, RewindPart};
use coppice_protocol::{Event, HandoffKind, NodeState, Result, SessionId, ThinkingTree, Timestamp};

use super::rules::quoted;

pub async fn part(agent: &Agent, session: &SessionId, withdrawn: &[Event]) -> Result<RewindPart> {
    let Some(tree) = agent.store.thinking_tree_of(session).await? else { return Ok(RewindPart::default()) };
    let notes = match withdrawn.first() {
        Some(first) => notes(agent, &tree, session, first.time).await?,
        None => Vec::new(),
    };
    let topic = &tree.root().title;
    let left_behind =
        format!("The thinking tree \"{topic}\" stays with this session. The new session is no part of it.");
    Ok(RewindPart { notes, fork_notes: Some(vec![left_behind]), ..RewindPart::default() })
}

/// For a rewind in place that withdraws what the session did from `since` on.
async fn notes(
    agent: &Agent,
    tree: &ThinkingTree,
    session: &SessionId,
    since: Timestamp,
) -> Result<Vec<String>> {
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
