//! The thinking tree.

mod actions;
mod crashes;
mod isolation;
mod limits;

use coppice_protocol::*;
use coppice_testkit::{Say, wait_until};
use serde_json::{Value, json};

use crate::rig::*;

pub fn suggest(titles: &[&str]) -> Say {
    let direction = |title: &&str| json!({ "title": title, "handoff": format!("Inherited by {title}") });
    Say::call("thinking_suggest", json!({ "directions": titles.iter().map(direction).collect::<Vec<_>>() }))
}

pub fn split(title: &str) -> Say {
    Say::call("thinking_split", json!({ "title": title, "handoff": format!("Inherited by {title}") }))
}

pub fn checkpoint(handoff: &str) -> Say {
    Say::call("thinking_checkpoint", json!({ "handoff": handoff }))
}

pub fn give_back(handoff: &str) -> Say {
    Say::call("thinking_return", json!({ "handoff": handoff }))
}

pub fn bare(tool: &str) -> Say {
    Say::call(tool, json!({}))
}

/// A root with dormant directions, and a host as the window has.
pub struct Grove {
    pub core: Core,
    pub rig: Rig,
    pub root: SessionId,
}

impl Grove {
    pub fn new(titles: &[&str]) -> Self {
        let rig = Rig::new();
        let core = rig.window();
        let grove = Self { root: core.new_session(), core, rig };
        let start = Say::call("thinking_start", json!({ "title": "Caching" }));
        grove.turn("Caching", "Let's brainstorm. ROOT-SECRET", [start, suggest(titles), Say::text("Made.")]);
        grove
    }

    pub fn tree(&self) -> ThinkingTree {
        self.core.call(GetThinking { session: self.root.clone(), tree: None }).tree.unwrap()
    }

    #[track_caller]
    pub fn node(&self, title: &str) -> ThinkingNode {
        self.tree().nodes.into_iter().find(|node| node.title == title).expect(title)
    }

    /// The root is "Caching".
    pub fn id(&self, title: &str) -> SessionId {
        if title == "Caching" { self.root.clone() } else { self.node(title).id }
    }

    /// Runs a turn with exactly these replies. Answers with the text of its last request.
    pub fn turn(&self, title: &str, text: &str, replies: impl IntoIterator<Item = Say>) -> String {
        replies.into_iter().for_each(|reply| self.rig.model.push(reply));
        self.core.turn(&self.id(title), text);
        self.rig.model.last_request().text()
    }

    /// What the model is told of one call.
    pub fn result(&self, title: &str, call: Say) -> String {
        self.turn(title, "Go", [call, Say::text("Done.")]);
        self.rig.results().pop().unwrap()
    }

    pub fn act(&self, title: &str, action: ThinkingAction) -> Result<Option<SessionId>> {
        self.core.try_call(ChangeThinking { session: self.id(title), action })
    }

    pub fn settle(&self) {
        wait_until("every node is idle", || {
            self.tree().nodes.iter().all(|node| node.activity == Activity::Idle)
        });
    }

    pub fn command(&self, title: &str, line: &str) -> Ran {
        self.rig.coppice(&["run", "--session", self.id(title).as_str(), line])
    }

    /// How many return notices the node's conversation shows.
    pub fn notices(&self, title: &str) -> usize {
        let messages = self.core.call(GetTranscript { session: self.id(title) }).messages;
        messages
            .iter()
            .filter_map(|message| message.label.as_ref())
            .filter(|label| label.starts_with("Handoff returned from"))
            .count()
    }
}

pub fn parsed(result: &str) -> Value {
    serde_json::from_str(result).unwrap_or_else(|_| panic!("not JSON: {result}"))
}
