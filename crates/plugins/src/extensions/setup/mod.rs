//! What MCP servers, hooks and skills have in common: files that a person writes, and programs
//! that those files name.

mod folder;
pub mod json;
pub mod program;
pub mod variables;

use std::path::{Path, PathBuf};

use coppice_agent::{Agent, Conversation, read_text};
use coppice_protocol::{Event, EventBody, EventId, UserMessage};

pub use self::folder::{copy_folder, local_path};
use self::json::Json;

/// What a folder's broken file asks to be trusted for.
pub const NOT_JSON: &str = "Nothing: it is not valid JSON";

/// Names a file and a line.
pub fn problem(path: &Path, line: usize, cause: impl std::fmt::Display) -> String {
    format!("{}, line {line}: {}.", path.display(), cause.to_string().trim_end_matches('.'))
}

/// The user messages that the next request is the first to carry, oldest first.
pub fn new_messages(conversation: &Conversation) -> Vec<(&EventId, &UserMessage)> {
    let is_answer = |event: &Event| matches!(event.body, EventBody::Assistant(_) | EventBody::TurnEnd(_));
    let events = conversation.events();
    let since = events.iter().rposition(|event| is_answer(event)).unwrap_or(0);
    let messages = events[since..].iter().filter_map(|event| match &event.body {
        EventBody::User(message) => Some((&event.id, message)),
        _ => None,
    });
    messages.collect()
}

/// The root of the repository that holds the folder, or else the folder.
pub fn top_of(folder: &Path) -> &Path {
    folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(folder)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The person's own, for every folder.
    Personal,
    /// A folder's, as the person trusted it.
    Trusted,
    /// A folder's, as it now is. It is read only to be shown.
    Untrusted,
}

/// Files that were read, each outranking those before it.
#[derive(Default)]
pub struct Files {
    pub read: Vec<(Json, Standing)>,
    pub problems: Vec<String>,
}

impl Files {
    pub fn add_personal(&mut self, path: PathBuf) {
        self.add(read_text(&path), path, Standing::Personal);
    }

    pub async fn add_trusted(&mut self, agent: &Agent, folder: &Path, names: &[&str]) {
        for name in names {
            self.add(agent.trusted_file(folder, name).await, folder.join(name), Standing::Trusted);
        }
    }

    /// Those that differ from what is in force.
    pub async fn add_untrusted(&mut self, agent: &Agent, folder: &Path, names: &[&str]) {
        for name in names {
            let present = read_text(&folder.join(name));
            if present != agent.trusted_file(folder, name).await {
                self.add(present, folder.join(name), Standing::Untrusted);
            }
        }
    }

    fn add(&mut self, text: coppice_protocol::Result<Option<String>>, path: PathBuf, standing: Standing) {
        match text
            .map_err(|error| error.message)
            .and_then(|text| text.map(|it| Json::parse(path, it)).transpose())
        {
            Ok(json) => self.read.extend(json.map(|json| (json, standing))),
            Err(problem) => self.problems.push(problem),
        }
    }
}
