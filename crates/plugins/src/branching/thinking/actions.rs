//! What the person does to a tree, from the window or with `/thinking`.

use std::sync::Arc;

use coppice_agent::Agent;
use coppice_protocol::{
    Delivery, Error, EventId, HandoffKind, ModelChoice, NodeState, NodeVerb, Result, SessionId, Source,
    ThinkingAction,
};
use coppice_store::{Mail, Session, TreeEdit};
use serde_json::json;

use super::{
    change::{self, Place, change},
    rules::{self, Limits},
};

const EXPLORE: &str = "Explore this direction: look into what matters, and say what you conclude and what speaks \
    against it. Change no files unless your Handoff asks for that. Publish your Current State when you are done.";
const PROGRESS: &str = "Publish this node's Current State now with thinking_checkpoint. Do nothing else.";
const RETURN: &str =
    "Write this direction's final Handoff and return it now with thinking_return. Do nothing else.";
const SYNTHESISE: &str = "Weigh this node's directions against each other: where they agree, where they conflict, \
    and which evidence is strongest. Recommend one, or a combination, and say what would change your mind. \
    Publish the result with thinking_checkpoint, and give it in your reply.";

#[derive(Default)]
pub struct Performed {
    /// The node that a split made.
    pub node: Option<SessionId>,
    /// The message that began a turn in the node that was acted on.
    pub turn: Option<EventId>,
}

/// A message for a node, which shows `state` until the message's turn ends. The chat shows its `gist`.
fn request(gist: &str, text: &str, state: Option<NodeState>) -> Mail {
    let data = json!({ "state": state, "gist": gist });
    let source = Source { plugin: super::ID.into(), label: "Thinking".into(), session: None, data };
    Mail { source: Some(source), ..Mail::new(text, Delivery::Queue) }
}

fn send(node: &SessionId, mail: Mail) -> TreeEdit {
    TreeEdit::Send { node: node.clone(), mail }
}

fn inheritance_request(child: &SessionId, title: &str) -> Mail {
    let text = format!(
        "Write the Handoff for the new direction \"{title}\": what it needs from this conversation, and no more. \
         Give it with thinking_fork_handoff, childId \"{child}\". Do nothing else."
    );
    request(&format!("Write the Handoff for \"{title}\""), &text, None)
}

/// The session, if it could run a turn on `model` or else on its own.
async fn runnable(agent: &Arc<Agent>, id: &SessionId, model: Option<&ModelChoice>) -> Result<Session> {
    let session = agent.store.session(id).await?;
    agent.config()?.model(model.or(session.model.as_ref()))?;
    agent.places(&session.summary)?;
    // A request that a dead process stored but never began would keep the node busy for good.
    agent.wake(id).await?;
    Ok(session)
}

pub async fn perform(agent: &Arc<Agent>, id: &SessionId, action: ThinkingAction) -> Result<Performed> {
    let ask = |verb, gist, text, state| turn(agent, id, verb, request(gist, text, Some(state)));
    match action {
        ThinkingAction::Split { title, worktree } => return split(agent, id, &title, worktree).await,
        ThinkingAction::Progress => {
            return ask(NodeVerb::Progress, "Publish the Current State", PROGRESS, NodeState::Refreshing)
                .await;
        }
        ThinkingAction::Return => {
            return ask(NodeVerb::Return, "Return the final Handoff", RETURN, NodeState::Returning).await;
        }
        ThinkingAction::Synthesise => return synthesise(agent, id).await,
        ThinkingAction::Start { title } => _ = change::start(agent, id, &title).await?,
        ThinkingAction::RetrySplit => retry_split(agent, id).await?,
        ThinkingAction::Rename { title } => rename(agent, id, rules::title(&title)?).await?,
        ThinkingAction::Discard => discard(agent, id).await?,
        ThinkingAction::ExploreAll { models } => explore_all(agent, id, models).await?,
        ThinkingAction::End => _ = change(agent, id, |_| Ok(vec![TreeEdit::End])).await?,
    }
    Ok(Performed::default())
}

async fn turn(agent: &Arc<Agent>, id: &SessionId, verb: NodeVerb, mail: Mail) -> Result<Performed> {
    runnable(agent, id, None).await?;
    let turn = Some(mail.id.clone());
    change(agent, id, |place| place.allows(verb).map(|()| vec![send(id, mail)])).await?;
    Ok(Performed { node: None, turn })
}

async fn split(agent: &Arc<Agent>, id: &SessionId, title: &str, worktree: bool) -> Result<Performed> {
    let (limits, parent) = (Limits::of(agent)?, agent.store.session(id).await?);
    let mut session = change::child_session(&parent, title)?;
    let (child, titles) = (session.id.clone(), [session.title.clone()]);
    let needs_handoff = |place: Place<'_>| {
        place.allows(NodeVerb::Split)?;
        limits.room(place.tree, place.node, &titles)?;
        Ok::<_, Error>(place.node.has_conversation)
    };
    // Checked twice, so that a refusal comes before git is touched.
    agent.wake(id).await?;
    if needs_handoff(Place::find(agent.store.thinking_tree_of(id).await?.as_ref(), id)?)? {
        runnable(agent, id, None).await?;
    }
    if worktree {
        session.workspace =
            crate::branches::worktree_for(agent, &parent, &child, &titles[0]).await?.own.workspace;
    }
    let mut turn = None;
    change(agent, id, |place| {
        let mail = needs_handoff(place)?.then(|| inheritance_request(&child, &titles[0]));
        turn = mail.as_ref().map(|mail| mail.id.clone());
        let add = TreeEdit::Add { session, parent: id.clone(), waiting: mail.is_some() };
        Ok([add].into_iter().chain(mail.map(|mail| send(id, mail))).collect())
    })
    .await?;
    Ok(Performed { node: Some(child), turn })
}

async fn retry_split(agent: &Arc<Agent>, id: &SessionId) -> Result<()> {
    fn waiting_on(Place { tree, node }: Place<'_>) -> Result<Place<'_>> {
        let parent = tree.parent(node).filter(|_| node.state == NodeState::Preparing);
        let not_waiting = || Error::invalid(format!("\"{}\" does not wait for a Handoff.", node.title));
        Ok(Place { tree, node: parent.ok_or_else(not_waiting)? })
    }
    let tree = agent.store.thinking_tree_of(id).await?;
    let parent = &waiting_on(Place::find(tree.as_ref(), id)?)?.node.id;
    runnable(agent, parent, None).await?;
    let retry = |place: Place<'_>| {
        waiting_on(place)?.allows(NodeVerb::Split)?;
        Ok(vec![send(parent, inheritance_request(id, &place.node.title))])
    };
    change(agent, id, retry).await.map(drop)
}

async fn rename(agent: &Arc<Agent>, id: &SessionId, title: String) -> Result<()> {
    let rename = |place: Place<'_>| {
        place.allows(NodeVerb::Rename)?;
        rules::distinct(&title, place.tree.siblings(place.node).map(|sibling| sibling.title.as_str()))?;
        Ok(vec![TreeEdit::Rename { node: id.clone(), title }])
    };
    change(agent, id, rename).await.map(drop)
}

/// The session is archived, or deleted if nothing was ever said or could have been made in it.
async fn discard(agent: &Arc<Agent>, id: &SessionId) -> Result<()> {
    let mut unused = false;
    change(agent, id, |place| {
        place.allows(NodeVerb::Discard)?;
        unused =
            matches!(place.node.state, NodeState::Dormant | NodeState::Preparing) && !place.node.own_worktree;
        Ok(vec![TreeEdit::Discard { node: id.clone() }])
    })
    .await?;
    if unused && agent.store.session(id).await?.totals.turns == 0 {
        agent.delete_session(id).await?;
    }
    Ok(())
}

async fn explore_all(
    agent: &Arc<Agent>,
    id: &SessionId,
    models: Vec<(SessionId, ModelChoice)>,
) -> Result<()> {
    let model_of = |node: &SessionId| models.iter().find(|(of, _)| of == node).map(|(_, model)| model);
    let tree = agent.store.thinking_tree_of(id).await?;
    for node in Place::find(tree.as_ref(), id)?.tree.dormant() {
        runnable(agent, &node.id, model_of(&node.id)).await?;
    }
    let start = |place: Place<'_>| {
        let mut edits = Vec::new();
        for node in place.tree.dormant().map(|node| &node.id) {
            edits.extend(
                model_of(node).map(|model| TreeEdit::SetModel { node: node.clone(), model: model.clone() }),
            );
            edits.push(send(node, request("Explore this direction", EXPLORE, None)));
        }
        match edits.is_empty() {
            true => {
                Err(Error::invalid("No direction is waiting to be started.")
                    .with_hint("Split a new one first."))
            }
            false => Ok(edits),
        }
    };
    change(agent, id, start).await.map(drop)
}

/// The node already has the final Handoffs, so only the Current States go with the request.
async fn synthesise(agent: &Arc<Agent>, id: &SessionId) -> Result<Performed> {
    let tree = agent.store.thinking_tree_of(id).await?;
    let Place { tree, node } = Place::find(tree.as_ref(), id)?;
    let conclusions: Vec<_> = tree.children(node).filter_map(|child| child.conclusion).collect();
    let handoffs = agent.store.handoffs(tree.id, &conclusions, &[]).await?;
    let mut text = SYNTHESISE.to_owned();
    for child in tree.children(node) {
        text += &format!("\n\nDirection \"{}\": ", child.title);
        match handoffs.iter().find(|handoff| handoff.node == child.id) {
            Some(handoff) if handoff.kind == HandoffKind::Final => {
                text += "returned; you have its final Handoff."
            }
            Some(handoff) => {
                text += "still open. Its agent's Current State:";
                text.extend(handoff.text.lines().flat_map(|line| ["\n> ", line]));
            }
            None => text += "no conclusion yet.",
        }
    }
    turn(agent, id, NodeVerb::Synthesise, request("Synthesise the directions", &text, None)).await
}
