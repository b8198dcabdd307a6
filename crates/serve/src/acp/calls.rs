//! A tool's card as the editor's tool call.

use std::path::Path;

use coppice_acp::{Call, CallContent, Content, Kind, Location, Status};
use coppice_protocol::{FileChange, SessionSummary, ToolCard, ToolStatus, Version};
use serde_json::json;

use super::{Editor, fenced};

const MAX_DIFFS: usize = 20;
const MAX_DIFF_BYTES: usize = 1 << 20;

fn kind(tool: &str) -> Kind {
    match tool {
        "read" | "read_image" => Kind::Read,
        "write" | "edit" => Kind::Edit,
        "grep" | "glob" | "memory_search" => Kind::Search,
        "bash" => Kind::Execute,
        "web_fetch" | "web_search" => Kind::Fetch,
        "todo_write" => Kind::Think,
        _ if tool.contains("thinking") => Kind::Think,
        _ => Kind::Other,
    }
}

pub(super) fn text_content(text: &str) -> CallContent {
    CallContent::Content { content: Content::text(fenced(text)) }
}

fn absolute(session: &SessionSummary, path: &str) -> String {
    Path::new(&session.cwd).join(path).to_string_lossy().into()
}

impl Editor {
    pub(super) async fn describe(
        &self,
        session: &SessionSummary,
        key: &str,
        card: &ToolCard,
        output: &str,
    ) -> Call {
        let kind = kind(&card.tool);
        let status = match card.status {
            ToolStatus::Pending => Status::Pending,
            ToolStatus::Running => Status::InProgress,
            ToolStatus::Done if card.exit_code.unwrap_or(0) == 0 => Status::Completed,
            _ => Status::Failed,
        };
        let files = card.changes.iter().flat_map(|changes| &changes.files).take(MAX_DIFFS);
        let mut content = Vec::new();
        for file in files.clone() {
            content.extend(self.diff(session, file).await);
        }
        // The diff of a file tool says all that its output would.
        if !output.trim().is_empty() && (kind != Kind::Edit || content.is_empty()) {
            content.insert(0, text_content(output));
        }
        let named =
            Some(&card.subject).filter(|path| matches!(kind, Kind::Read | Kind::Edit) && !path.is_empty());
        let paths: Vec<_> = named.map_or_else(|| files.map(|file| &file.path).collect(), |path| vec![path]);
        let command = card.input.as_ref().filter(|_| kind == Kind::Execute);
        Call {
            tool_call_id: key.into(),
            title: Some(
                command
                    .cloned()
                    .unwrap_or_else(|| format!("{} {}", card.tool, card.subject).trim_end().into()),
            ),
            kind: Some(kind),
            status: Some(status),
            content: Some(content),
            locations: Some(
                paths.into_iter().map(|path| Location { path: absolute(session, path) }).collect(),
            ),
            raw_input: command.map(|command| json!({ "command": command, "description": card.subject })),
            raw_output: None,
        }
    }

    /// `None` unless each side is a text file of modest size, or absent.
    async fn diff(&self, session: &SessionSummary, file: &FileChange) -> Option<CallContent> {
        let mut sides = [None, None];
        for (side, version) in sides.iter_mut().zip([&file.before, &file.after]) {
            *side = match version {
                None => None,
                Some(Version::File { content, .. }) if !file.binary => {
                    let bytes = self.host.content(&session.workspace, content).await.ok()?;
                    Some(String::from_utf8(bytes).ok().filter(|text| text.len() <= MAX_DIFF_BYTES)?)
                }
                Some(_) => return None,
            };
        }
        let [old_text, new_text] = sides;
        Some(CallContent::Diff {
            path: absolute(session, &file.path),
            old_text,
            new_text: new_text.unwrap_or_default(),
        })
    }
}
