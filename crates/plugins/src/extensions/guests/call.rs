//! A guest's tool call, in Coppice's terms.

use coppice_acp::{Call, CallContent, Kind, Status};
use coppice_agent::{Access, Intent, Places, Widening, both_ends};
use coppice_protocol::{Changes, EventId, Result, Timestamp, ToolCall, ToolCard, ToolStatus, row_key};
use coppice_store::excerpt;
use serde_json::Value;

const SUBJECT_CHARS: usize = 200;
const LABEL_CHARS: usize = 80;
const OUTPUT_BYTES: usize = 50 * 1024;

/// A call that has no result yet.
pub struct Open {
    pub call: Call,
    /// Of the reply that will hold it.
    pub event: EventId,
    /// When it was reported, or allowed.
    pub since: Timestamp,
    /// Why it was not allowed.
    pub refusal: Option<String>,
    /// What it had changed when it asked for permission.
    pub changes: Option<Changes>,
}

impl Open {
    pub fn new(call: Call, since: Timestamp) -> Self {
        Self { call, event: coppice_db::new_id(), since, refusal: None, changes: None }
    }

    pub fn kind(&self) -> Kind {
        self.call.kind.unwrap_or(Kind::Other)
    }

    pub fn may_write(&self) -> bool {
        !matches!(self.kind(), Kind::Read | Kind::Search | Kind::Think | Kind::Fetch | Kind::SwitchMode)
    }

    pub fn row(&self) -> String {
        row_key(&self.event, 0)
    }

    /// The name of Coppice's own tool where one does the same, so that cards and rules apply.
    fn tool(&self) -> &'static str {
        match self.kind() {
            Kind::Read => "read",
            Kind::Edit => "edit",
            Kind::Search => "grep",
            Kind::Execute => "bash",
            Kind::Fetch => "web_fetch",
            Kind::Delete => "guest_delete",
            Kind::Move => "guest_move",
            Kind::Think | Kind::SwitchMode | Kind::Other => "guest_tool",
        }
    }

    fn input(&self, name: &str) -> Option<&Value> {
        self.call.raw_input.as_ref()?.get(name)
    }

    fn command(&self) -> Option<String> {
        match self.input("command").filter(|_| self.kind() == Kind::Execute)? {
            Value::Array(words) => Some(shell_words::join(words.iter().filter_map(Value::as_str))),
            line => line.as_str().map(String::from),
        }
    }

    /// The one file that it names, if it names only one.
    fn path(&self) -> Option<&str> {
        let changed = self.call.content.iter().flatten().filter_map(|content| match content {
            CallContent::Diff { path, .. } => Some(path.as_str()),
            _ => None,
        });
        let mut paths = self.call.locations.iter().flatten().map(|it| it.path.as_str()).chain(changed);
        let first = paths.next()?;
        paths.all(|other| other == first).then_some(first)
    }

    fn subject(&self, places: &Places) -> String {
        let subject = match (self.kind(), self.path()) {
            (Kind::Read | Kind::Edit | Kind::Delete, Some(path)) => Some(places.display(path.as_ref())),
            (Kind::Execute, _) => self.input("description").and_then(Value::as_str).map(String::from),
            _ => None,
        };
        excerpt(subject.as_ref().or(self.call.title.as_ref()).map_or("", String::as_str), SUBJECT_CHARS)
    }

    /// For the timeline.
    pub fn label(&self, places: &Places) -> String {
        let subject = self.command().unwrap_or_else(|| self.subject(places));
        format!("{} {}", self.tool().trim_start_matches("guest_"), excerpt(&subject, LABEL_CHARS))
    }

    pub fn card(&self, places: &Places) -> ToolCard {
        let status = match self.call.status {
            None | Some(Status::Pending) => ToolStatus::Pending,
            Some(Status::InProgress) => ToolStatus::Running,
            Some(_) if self.refusal.is_some() => ToolStatus::Denied,
            Some(Status::Completed) => ToolStatus::Done,
            Some(Status::Failed) => ToolStatus::Failed,
        };
        ToolCard {
            tool: self.tool().into(),
            subject: self.subject(places),
            input: self.command(),
            status,
            exit_code: None,
            changes: None,
            duration_ms: (coppice_db::now() - self.since).max(0) as u64,
            images: Vec::new(),
            data: Value::Null,
        }
    }

    pub fn logged(&self) -> ToolCall {
        let arguments = self.call.raw_input.as_ref().filter(|input| input.is_object());
        let arguments = arguments.map_or("{}".into(), Value::to_string);
        ToolCall { id: self.event.to_string(), name: self.tool().into(), arguments }
    }

    pub fn output(&self) -> String {
        let texts = self.call.content.iter().flatten().filter_map(|content| match content {
            CallContent::Content { content } => Some(content.clone().into_text()),
            _ => None,
        });
        let text = match (&self.refusal, texts.collect::<Vec<_>>().join("\n"), &self.call.raw_output) {
            (Some(why), ..) => format!("Denied: {why}"),
            (_, text, Some(raw)) if text.is_empty() => {
                raw.as_str().map_or_else(|| raw.to_string(), String::from)
            }
            (_, text, _) => text,
        };
        // Guests fence output for editors that show it as Markdown.
        let fenced =
            text.trim().strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
        both_ends(fenced.filter(|inner| !inner.contains("\n```")).unwrap_or(&text), OUTPUT_BYTES).into()
    }

    /// What the guest says that it would do.
    pub fn intent(&self, places: &Places) -> Result<Intent> {
        let url = self.input("url").and_then(Value::as_str);
        let access = match (self.kind(), self.command(), self.path(), url) {
            (_, Some(text), ..) => {
                Access::Command { text, folder: places.workspace.clone(), widening: Widening::default() }
            }
            (Kind::Edit | Kind::Delete, _, Some(path), _) => Access::Write(places.resolve(path)?),
            (Kind::Read | Kind::Search, _, Some(path), _) => Access::Read(places.resolve(path)?),
            (Kind::Fetch, .., Some(url)) => Access::Fetch(url.into()),
            _ => Access::External { read_only: false },
        };
        let diffs = self.call.content.iter().flatten().filter_map(|content| match content {
            CallContent::Diff { path, old_text, new_text } => {
                let old_text = old_text.as_deref().unwrap_or_default();
                let ops = coppice_workspace::line_ops(old_text.as_bytes(), new_text.as_bytes());
                let name = if self.path().is_some() { String::new() } else { format!("\n{path}") };
                Some(format!("{name}\n{}", coppice_render::unified_hunks(old_text, new_text, &ops)))
            }
            _ => None,
        });
        let mut proposal: String = diffs.collect();
        if proposal.is_empty() && matches!(access, Access::External { .. } | Access::Write(_)) {
            proposal = self.call.raw_input.as_ref().map(|input| format!("\n{input:#}")).unwrap_or_default();
        }
        let subject = self.call.title.clone().unwrap_or_default();
        Ok(Intent {
            proposal: Some(proposal).filter(|text| !text.is_empty()),
            ..Intent::new(subject, access)
        })
    }
}
