//! A tree as text: for the terminal, for the model, and as a Markdown document.

use coppice_agent::Agent;
use coppice_protocol::{Handoff, HandoffKind, NodeState, Result, SessionId, ThinkingNode, ThinkingTree};
use serde_json::{Value, json};

use super::change::Place;

const STATUSES: [&str; 3] = ["active", "returning", "returned"];

fn status_of(node: &ThinkingNode) -> &'static str {
    STATUSES
        [usize::from(node.state == NodeState::Returning) + 2 * usize::from(node.state == NodeState::Returned)]
}

fn counts(tree: &ThinkingTree) -> [usize; 3] {
    STATUSES.map(|status| tree.nodes.iter().filter(|node| status_of(node) == status).count())
}

fn state_name(tree: &ThinkingTree, node: &ThinkingNode) -> &'static str {
    match node.state {
        NodeState::Exploring if tree.ended_at.is_some() => "ended",
        NodeState::Dormant => "not started",
        NodeState::Preparing => "preparing inheritance",
        NodeState::Exploring => "exploring",
        NodeState::Published => "progress published",
        NodeState::Refreshing => "refreshing",
        NodeState::Returning => "returning",
        NodeState::Returned => "returned",
        NodeState::Deleted => "session deleted",
    }
}

pub fn tally(tree: &ThinkingTree) -> String {
    let [active, returning, returned] = counts(tree);
    match tree.ended_at {
        Some(_) => format!("Ended, with {returned} of {} directions returned.", tree.nodes.len() - 1),
        None => format!("{active} active, {returning} returning, {returned} returned."),
    }
}

/// Of the Handoffs, only the children's Current States: the node is told of the others anyway.
pub async fn status(agent: &Agent, Place { tree, node }: Place<'_>) -> Result<Value> {
    let open = tree.children(node).filter(|child| child.state != NodeState::Returned);
    let current = agent
        .store
        .handoffs(tree.id, &open.filter_map(|child| child.conclusion).collect::<Vec<_>>(), &[])
        .await?;
    let describe = |node: &ThinkingNode| {
        let mut entry =
            json!({ "id": node.id, "parent": node.parent, "title": node.title, "state": node.state });
        if let Some(handoff) = current.iter().find(|handoff| handoff.node == node.id) {
            entry["currentState"] = handoff.text.as_str().into();
        }
        entry
    };
    let [active, returning, returned] = counts(tree);
    Ok(json!({
        "node": node.id,
        "status": status_of(node),
        "counts": { "active": active, "returning": returning, "returned": returned },
        "nodes": tree.nodes.iter().map(describe).collect::<Vec<_>>(),
    }))
}

/// Each parent before its children, with the lines that lead to it.
fn walk(tree: &ThinkingTree) -> Vec<(String, &ThinkingNode)> {
    let (mut order, mut waiting) = (Vec::new(), vec![(String::new(), tree.root())]);
    while let Some((lines, node)) = waiting.pop() {
        let above = lines.replace("├─ ", "│  ").replace("└─ ", "   ");
        let last_first = tree.children(node).collect::<Vec<_>>().into_iter().rev().enumerate();
        waiting.extend(
            last_first.map(|(at, child)| (format!("{above}{}─ ", if at == 0 { '└' } else { '├' }), child)),
        );
        order.push((lines, node));
    }
    order
}

pub fn outline(tree: &ThinkingTree, current: &SessionId) -> String {
    let line = |(lines, node): (String, &ThinkingNode)| {
        let here = if node.id == *current { "  (this session)" } else { "" };
        let failure = node.failure.as_ref().map(|cause| format!(", failed: {cause}")).unwrap_or_default();
        format!("{lines}{}  [{}{failure}]  {}{here}\n", node.title, state_name(tree, node), node.id)
    };
    walk(tree).into_iter().map(line).collect::<String>() + &tally(tree)
}

/// A title that stays plain text in Markdown.
fn escaped(title: &str) -> String {
    title.chars().flat_map(|c| "\\`*_[]<>#|~&".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

pub async fn export(agent: &Agent, tree: &ThinkingTree) -> Result<String> {
    let ids: Vec<_> = tree.nodes.iter().map(|node| node.id.clone()).collect();
    let (handoffs, nodes) = (agent.store.handoffs(tree.id, &[], &ids).await?, walk(tree));
    let mut page = format!("# {}\n\n{}\n\n", escaped(&tree.root().title), tally(tree));
    for (_, node) in &nodes {
        page += &format!(
            "{}- {} ({})\n",
            "  ".repeat(tree.depth(node)),
            escaped(&node.title),
            state_name(tree, node)
        );
    }
    for (_, node) in nodes {
        let mut own: Vec<&Handoff> = handoffs.iter().filter(|handoff| handoff.node == node.id).collect();
        if own.is_empty() {
            continue;
        }
        let path =
            std::iter::successors(Some(node), |node| tree.parent(node).filter(|up| up.parent.is_some()));
        let path = path.map(|node| escaped(&node.title)).reduce(|below, above| format!("{above} › {below}"));
        page += &format!("\n## {}\n", path.unwrap_or_default());
        own.sort_by_key(|handoff| (handoff.kind != HandoffKind::Inherited, -handoff.id));
        for handoff in own {
            let name = match handoff.kind {
                HandoffKind::Inherited => "From parent",
                HandoffKind::Final => "Final Handoff",
                HandoffKind::Current if node.conclusion == Some(handoff.id) => "Current State",
                HandoffKind::Current => "Earlier Current State",
            };
            // Quoted, so that a Handoff's own headings and open code fences stay inside it.
            page += &format!("\n### {name}\n\n");
            page.extend(
                handoff.text.lines().flat_map(|line| [if line.is_empty() { ">" } else { "> " }, line, "\n"]),
            );
        }
    }
    Ok(page)
}
