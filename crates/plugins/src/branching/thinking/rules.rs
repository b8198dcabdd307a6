//! The limits of a tree, and the words for each refusal.

use coppice_agent::Agent;
use coppice_protocol::{Error, ErrorCode, NodeObstacle, Result, ThinkingNode, ThinkingTree};
use serde::Deserialize;

const MAX_TITLE_CHARS: usize = 80;

/// `[plugins.thinking]` in `config.toml`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    #[serde(alias = "maxdepth")]
    max_depth: usize,
    #[serde(alias = "maxbranches")]
    max_branches: usize,
    #[serde(alias = "maxnodes")]
    max_nodes: usize,
    #[serde(alias = "maxhandoffchars")]
    pub max_handoff_chars: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_depth: 4, max_branches: 6, max_nodes: 40, max_handoff_chars: 8000 }
    }
}

fn past_limit(message: String, advice: &str, setting: &str) -> Error {
    Error::new(ErrorCode::TooLarge, message)
        .with_hint(format!("{advice}, or raise {setting} under [plugins.thinking] in config.toml."))
}

impl Limits {
    pub fn of(agent: &Agent) -> Result<Self> {
        agent.config()?.plugin_settings(super::ID)
    }

    /// Whether `parent` can take children with these titles.
    pub fn room(&self, tree: &ThinkingTree, parent: &ThinkingNode, titles: &[String]) -> Result<()> {
        let Self { max_depth, max_branches, max_nodes, .. } = *self;
        if tree.depth(parent) >= max_depth {
            let message = format!(
                "A tree is at most {max_depth} levels deep, and \"{}\" is at the last.",
                parent.title
            );
            return Err(past_limit(message, "Explore it here, split a node higher up", "max_depth"));
        }
        if tree.children(parent).count() + titles.len() > max_branches {
            let message = format!("A node has at most {max_branches} directions.");
            return Err(past_limit(message, "Discard one, split another node", "max_branches"));
        }
        if tree.nodes.len() + titles.len() > max_nodes {
            let message = format!("A tree has at most {max_nodes} nodes.");
            return Err(past_limit(message, "Discard a direction, start another tree", "max_nodes"));
        }
        titles.iter().enumerate().try_for_each(|(index, title)| {
            let existing = tree.children(parent).map(|child| child.title.as_str());
            distinct(title, existing.chain(titles[..index].iter().map(String::as_str)))
        })
    }
}

/// The text as it is stored.
pub fn handoff(agent: &Agent, text: &str) -> Result<String> {
    let (text, limit) = (text.trim(), Limits::of(agent)?.max_handoff_chars);
    match text.chars().count() {
        0 => Err(Error::invalid("The Handoff is blank.").with_hint("Write what its reader needs to know.")),
        length if length > limit => {
            let message = format!("The Handoff has {length} characters, and the limit is {limit}.");
            Err(past_limit(message, "Shorten it", "max_handoff_chars"))
        }
        _ => Ok(agent.config()?.mask_keys(text.into())),
    }
}

/// The title as it is stored.
pub fn title(text: &str) -> Result<String> {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let title = words.collect::<Vec<_>>().join(" ");
    match title.chars().count() {
        0 => Err(Error::invalid("The title is blank.").with_hint("Name the direction in a few words.")),
        length if length > MAX_TITLE_CHARS => Err(Error::invalid(format!(
            "The title has {length} characters, and the limit is {MAX_TITLE_CHARS}."
        ))
        .with_hint("Name the direction in a few words.")),
        _ => Ok(title),
    }
}

pub fn same_title(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}

pub fn distinct<'a>(title: &str, mut siblings: impl Iterator<Item = &'a str>) -> Result<()> {
    match siblings.find(|sibling| same_title(sibling, title)) {
        Some(taken) => Err(Error::invalid(format!("There is already a direction called \"{taken}\" here."))
            .with_hint("Choose a title that tells them apart.")),
        None => Ok(()),
    }
}

pub fn no_tree() -> Error {
    Error::not_found("This session is not in a thinking tree.")
        .with_hint("Start one with thinking_start, or /thinking start.")
}

pub fn quoted<'a>(nodes: impl Iterator<Item = &'a ThinkingNode>) -> String {
    nodes.map(|node| format!("\"{}\"", node.title)).collect::<Vec<_>>().join(", ")
}

pub fn refusal(tree: &ThinkingTree, node: &ThinkingNode, obstacle: NodeObstacle) -> Error {
    let open = quoted(tree.children(node).filter(|child| !child.is_closed()));
    let unreturned = format!("has directions that have not returned: {open}");
    let (fact, advice) = match obstacle {
        NodeObstacle::Ended => {
            ("is in a tree that has ended", "Start a new one with thinking_start, or /thinking start.")
        }
        NodeObstacle::Returned => {
            ("has returned and is read-only", "Go on in its parent, or split a new direction there.")
        }
        NodeObstacle::Deleted => ("has lost its session", "Discard it."),
        NodeObstacle::Preparing => (
            "is still pending: it waits for its parent's Handoff",
            "Wait for it. If the parent has stopped, choose Retry or run /thinking split-retry.",
        ),
        NodeObstacle::Returning => ("is returning", "Let it finish with thinking_return, or stop its turn."),
        NodeObstacle::Busy => ("is running", "Wait for its turn to end, or stop it."),
        NodeObstacle::NoConversation => {
            ("has no conversation yet", "Send it a message first, or discard it.")
        }
        NodeObstacle::Root => ("is the root, which cannot return or be discarded", "End the tree instead."),
        NodeObstacle::UnreturnedChildren => (unreturned.as_str(), "Have each return, or discard it."),
        NodeObstacle::HasChildren => {
            ("has directions of its own", "Only a leaf can be discarded, so start with those.")
        }
        NodeObstacle::NoConclusions => (
            "has no direction with a conclusion yet",
            "Explore its directions, and let one publish or return.",
        ),
    };
    let code = if obstacle == NodeObstacle::Busy { ErrorCode::Busy } else { ErrorCode::Invalid };
    Error::new(code, format!("\"{}\" {fact}.", node.title)).with_hint(advice)
}
