//! `/thinking`.

use coppice_agent::CommandContext;
use coppice_protocol::{CommandOutcome, Error, Result, SessionId, ThinkingAction, ThinkingTree};

use super::{actions, report, rules};

const USAGE: &str = "Use /thinking with one of: status, start [TITLE], split [--worktree] TITLE, split-retry [NODE], \
    rename TITLE, checkpoint, return, discard [NODE], explore-all [MODEL...], synthesise, export, end.";

pub async fn run(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let CommandContext { agent, session, arguments, .. } = *command;
    let (word, rest) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
    let (id, rest) = (&session.summary.id, rest.trim());
    let stored = agent.store.thinking_tree_of(id).await?;
    let tree = || stored.as_ref().ok_or_else(rules::no_tree);
    let mut target = id.clone();
    let action = match (word.to_lowercase().as_str(), rest) {
        ("" | "status", "") => None,
        ("export", "") => return Ok(CommandOutcome::Notice { text: report::export(agent, tree()?).await? }),
        ("start", title) => Some(ThinkingAction::Start { title: title.into() }),
        ("split", rest) => {
            let title = rest.strip_prefix("--worktree");
            Some(ThinkingAction::Split { title: title.unwrap_or(rest).into(), worktree: title.is_some() })
        }
        ("rename", title) => Some(ThinkingAction::Rename { title: title.into() }),
        (word @ ("split-retry" | "discard"), name) => {
            if !name.is_empty() {
                target = find(tree()?, name)?;
            }
            Some(if word == "discard" { ThinkingAction::Discard } else { ThinkingAction::RetrySplit })
        }
        ("checkpoint" | "progress", "") => Some(ThinkingAction::Progress),
        ("return", "") => Some(ThinkingAction::Return),
        ("explore-all", names) => {
            let config = agent.config()?;
            let parse =
                |name| crate::session::parse_model(&config, config.choose(session.model.as_ref()), name);
            let models = names.split_whitespace().map(parse).collect::<Result<Vec<_>>>()?;
            let dormant = tree()?.dormant().map(|node| node.id.clone());
            Some(ThinkingAction::ExploreAll { models: dormant.zip(models.into_iter().cycle()).collect() })
        }
        ("synthesise" | "synthesize", "") => Some(ThinkingAction::Synthesise),
        ("end", "") => Some(ThinkingAction::End),
        _ => {
            let typed = coppice_store::excerpt(arguments, 60);
            return Err(
                Error::invalid(format!("/thinking does not understand \"{typed}\".")).with_hint(USAGE)
            );
        }
    };
    let tree = match action {
        Some(action) => {
            if let Some(message) = actions::perform(agent, &target, action).await?.turn {
                return Ok(CommandOutcome::Turn { message });
            }
            // A node that discards itself is no longer found through its session.
            match (agent.store.thinking_tree_of(id).await?, stored) {
                (None, Some(left)) => Some(agent.store.thinking_tree(left.id).await?),
                (tree, _) => tree,
            }
        }
        None => stored,
    };
    let text = tree.map_or_else(|| rules::no_tree().to_string(), |tree| report::outline(&tree, id));
    Ok(CommandOutcome::Panel { panel: super::ID.into(), focus: None, text })
}

/// By its title, or the start of its id.
fn find(tree: &ThinkingTree, name: &str) -> Result<SessionId> {
    let mut named: Vec<_> = tree.nodes.iter().filter(|node| rules::same_title(&node.title, name)).collect();
    if named.is_empty() {
        named.extend(tree.nodes.iter().filter(|node| node.id.as_str().starts_with(name)));
    }
    coppice_store::only_match("direction", name, named.into_iter().map(|node| node.id.clone()).collect())
        .map_err(|error| error.with_hint("/thinking lists them with their ids."))
}
