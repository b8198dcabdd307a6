//! The eight `thinking_*` tools. Only the first is on offer outside a tree.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{AnyTool, Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{Error, HandoffKind, NodeObstacle, NodeState, NodeVerb, Result, SessionId};
use coppice_store::{TreeEdit, excerpt};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    change::{self, Place, change},
    context::{Role, role},
    report,
    rules::{self, Limits},
};

/// A node that calls a tool is running.
const OWN_TURN: &[NodeObstacle] = &[NodeObstacle::Busy];

pub fn all() -> Vec<Arc<dyn AnyTool>> {
    vec![
        Arc::new(Start),
        Arc::new(Suggest),
        Arc::new(Split),
        Arc::new(ForkHandoff),
        Arc::new(Checkpoint),
        Arc::new(Return),
        Arc::new(End),
        Arc::new(Status),
    ]
}

fn done(message: &str, revision: i64, mut rest: Value) -> Output {
    (rest["ok"], rest["message"], rest["revision"]) = (true.into(), message.into(), revision.into());
    Output::done(rest.to_string())
}

fn id<'a>(call: &'a Call<'_>) -> &'a SessionId {
    &call.session.summary.id
}

/// The first line that is not a heading.
fn gist(handoff: &str) -> Result<Intent> {
    let line = handoff.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    Intent::about(excerpt(line.unwrap_or(handoff).trim_start_matches(['-', '*', ' ']), 100))
}

#[derive(Deserialize, JsonSchema)]
struct Topic {
    title: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Direction {
    /// A few words that set it apart.
    title: String,
    /// The Handoff in Markdown. The direction knows nothing else.
    handoff: String,
}

#[derive(Deserialize, JsonSchema)]
struct Directions {
    directions: Vec<Direction>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Inheritance {
    child_id: String,
    handoff: String,
}

#[derive(Deserialize, JsonSchema)]
struct Written {
    /// The whole Handoff, in Markdown.
    handoff: String,
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

struct Start;

#[async_trait]
impl Tool for Start {
    type Arguments = Topic;
    const NAME: &str = "thinking_start";
    const DESCRIPTION: &str = "When the user wants to brainstorm or explore alternatives separately, make this \
        session the root of a thinking tree. The tools for creating its directions follow.";

    fn intent(&self, topic: &Topic, _: &Places) -> Result<Intent> {
        Intent::about(topic.title.clone().unwrap_or_default())
    }

    async fn run(&self, topic: Topic, call: &Call<'_>) -> Result<Output> {
        let (tree, new) = change::start(call.agent, id(call), &topic.title.unwrap_or_default()).await?;
        let state = if new { "is now the root of" } else { "is already in" };
        let message = format!("This session {state} the thinking tree \"{}\".", tree.root().title);
        Ok(done(&message, tree.revision, json!({})))
    }
}

/// Creates dormant children. Answers with the revision and their ids.
async fn add(
    call: &Call<'_>,
    directions: &[Direction],
    check: impl FnOnce(Place<'_>) -> Result<()>,
) -> Result<(i64, Vec<SessionId>)> {
    let (limits, mut parent) = (Limits::of(call.agent)?, call.session.clone());
    parent.permission = call.permission;
    let (mut edits, mut ids, mut titles) = (Vec::new(), Vec::new(), Vec::new());
    for direction in directions {
        let session = change::child_session(&parent, &direction.title)?;
        let (node, text) = (session.id.clone(), rules::handoff(call.agent, &direction.handoff)?);
        ids.push(node.clone());
        titles.push(session.title.clone());
        edits.push(TreeEdit::Add { session, parent: id(call).clone(), waiting: false });
        edits.push(TreeEdit::Publish { node, kind: HandoffKind::Inherited, text });
    }
    let revision = change(call.agent, id(call), |place| {
        place.allows_despite(NodeVerb::Split, OWN_TURN)?;
        check(place)?;
        limits.room(place.tree, place.node, &titles)?;
        Ok(edits)
    });
    Ok((revision.await?, ids))
}

struct Suggest;

#[async_trait]
impl Tool for Suggest {
    type Arguments = Directions;
    const NAME: &str = "thinking_suggest";
    const DESCRIPTION: &str =
        "Create the root's first 2 to 4 directions. They stay dormant until the user starts them.";

    fn offered(&self, conversation: &Conversation) -> bool {
        role(conversation) == Some(Role::Root)
    }

    fn intent(&self, arguments: &Directions, _: &Places) -> Result<Intent> {
        let titles: Vec<_> = arguments.directions.iter().map(|direction| direction.title.trim()).collect();
        Intent::about(titles.join(" · "))
    }

    async fn run(&self, Directions { directions }: Directions, call: &Call<'_>) -> Result<Output> {
        let count = directions.len();
        if !(2..=4).contains(&count) {
            return Err(Error::invalid(format!("thinking_suggest takes 2 to 4 directions, not {count}."))
                .with_hint("Keep the strongest. thinking_split adds a single one."));
        }
        let first_of_root = |Place { tree, node }: Place<'_>| {
            let problem = match (&node.parent, tree.nodes.len()) {
                (None, 1) => return Ok(()),
                (None, _) => {
                    format!("The root already has directions: {}.", rules::quoted(tree.children(node)))
                }
                (Some(_), _) => "Only the root can suggest directions.".into(),
            };
            Err(Error::invalid(problem).with_hint("Add one at a time with thinking_split."))
        };
        let (revision, ids) = add(call, &directions, first_of_root).await?;
        let message =
            format!("Created {count} dormant directions. The user starts them in the Thinking tab.");
        Ok(done(&message, revision, json!({ "sessionIds": ids })))
    }
}

struct Split;

#[async_trait]
impl Tool for Split {
    type Arguments = Direction;
    const NAME: &str = "thinking_split";
    const DESCRIPTION: &str = "Create one dormant direction under this node.";

    fn offered(&self, conversation: &Conversation) -> bool {
        role(conversation).is_some()
    }

    fn intent(&self, direction: &Direction, _: &Places) -> Result<Intent> {
        Intent::about(&direction.title)
    }

    async fn run(&self, direction: Direction, call: &Call<'_>) -> Result<Output> {
        let (revision, ids) = add(call, &[direction], |_| Ok(())).await?;
        Ok(done("Created a dormant direction.", revision, json!({ "sessionId": ids[0] })))
    }
}

struct ForkHandoff;

#[async_trait]
impl Tool for ForkHandoff {
    type Arguments = Inheritance;
    const NAME: &str = "thinking_fork_handoff";
    const DESCRIPTION: &str =
        "Give a direction that the user split off the Handoff it waits for. Ends your turn.";

    fn offered(&self, conversation: &Conversation) -> bool {
        role(conversation).is_some()
    }

    fn intent(&self, inheritance: &Inheritance, _: &Places) -> Result<Intent> {
        gist(&inheritance.handoff)
    }

    async fn run(&self, inheritance: Inheritance, call: &Call<'_>) -> Result<Output> {
        let (child, text) =
            (SessionId(inheritance.child_id), rules::handoff(call.agent, &inheritance.handoff)?);
        let revision = change(call.agent, id(call), |Place { tree, node }| {
            let problem = match tree.children(node).find(|node| node.id == child) {
                Some(node) if node.state == NodeState::Preparing => {
                    return Ok(vec![Place { tree, node }.publish(HandoffKind::Inherited, text)]);
                }
                Some(node) => format!(
                    "\"{}\" does not wait for a Handoff, and an inherited one never changes.",
                    node.title
                ),
                None => format!("\"{}\" is not a child of this node.", excerpt(child.as_str(), 80)),
            };
            Err(Error::invalid(problem)
                .with_hint("thinking_status lists the children. One that waits is \"preparing\"."))
        });
        let output = done("The direction has its Handoff.", revision.await?, json!({ "sessionId": child }));
        Ok(Output { ends_turn: true, ..output })
    }
}

struct Checkpoint;

#[async_trait]
impl Tool for Checkpoint {
    type Arguments = Written;
    const NAME: &str = "thinking_checkpoint";
    const DESCRIPTION: &str = "Replace this node's Current State, the Handoff that its siblings read.";

    fn offered(&self, conversation: &Conversation) -> bool {
        role(conversation).is_some()
    }

    fn intent(&self, written: &Written, _: &Places) -> Result<Intent> {
        gist(&written.handoff)
    }

    async fn run(&self, written: Written, call: &Call<'_>) -> Result<Output> {
        let (text, mut ends_turn) = (rules::handoff(call.agent, &written.handoff)?, false);
        let revision = change(call.agent, id(call), |place| {
            place.allows_despite(NodeVerb::Progress, OWN_TURN)?;
            ends_turn = place.node.state == NodeState::Refreshing;
            Ok(vec![place.publish(HandoffKind::Current, text)])
        });
        let output = done("Current State published.", revision.await?, json!({}));
        Ok(Output { ends_turn, ..output })
    }
}

struct Return;

#[async_trait]
impl Tool for Return {
    type Arguments = Written;
    const NAME: &str = "thinking_return";
    const DESCRIPTION: &str = "Give the parent this direction's final Handoff and seal the direction for good. \
        Only when the user asks or agrees. Ends your turn.";

    fn offered(&self, conversation: &Conversation) -> bool {
        role(conversation) == Some(Role::Direction)
    }

    fn intent(&self, written: &Written, _: &Places) -> Result<Intent> {
        gist(&written.handoff)
    }

    async fn run(&self, written: Written, call: &Call<'_>) -> Result<Output> {
        let text = rules::handoff(call.agent, &written.handoff)?;
        let revision = change(call.agent, id(call), |place| {
            place.allows_despite(NodeVerb::Return, &[NodeObstacle::Busy, NodeObstacle::Returning])?;
            Ok(vec![place.publish(HandoffKind::Final, text)])
        });
        let output = done("Returned to the parent. This direction is sealed.", revision.await?, json!({}));
        Ok(Output { ends_turn: true, ..output })
    }
}

struct End;

#[async_trait]
impl Tool for End {
    type Arguments = Nothing;
    const NAME: &str = "thinking_end";
    const DESCRIPTION: &str =
        "End the whole tree, only if the user asks for that. Sessions and Handoffs are kept.";

    fn offered(&self, conversation: &Conversation) -> bool {
        role(conversation).is_some()
    }

    fn intent(&self, _: &Nothing, _: &Places) -> Result<Intent> {
        Intent::about("")
    }

    async fn run(&self, _: Nothing, call: &Call<'_>) -> Result<Output> {
        let revision = change(call.agent, id(call), |_| Ok(vec![TreeEdit::End])).await?;
        Ok(done("The tree has ended. Its sessions and Handoffs are kept.", revision, json!({})))
    }
}

struct Status;

#[async_trait]
impl Tool for Status {
    type Arguments = Nothing;
    const NAME: &str = "thinking_status";
    const DESCRIPTION: &str =
        "List the tree's nodes and their states, with the Current States of this node's children.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        role(conversation).is_some()
    }

    fn intent(&self, _: &Nothing, _: &Places) -> Result<Intent> {
        Intent::about("")
    }

    async fn run(&self, _: Nothing, call: &Call<'_>) -> Result<Output> {
        let tree = call.agent.store.thinking_tree_of(id(call)).await?;
        let place = Place::find(tree.as_ref(), id(call))?;
        Ok(done(&report::tally(place.tree), place.tree.revision, report::status(call.agent, place).await?))
    }
}
