//! What a hook reads on its standard input. Scripts written for Claude Code compare its names.

use coppice_agent::{CallView, Output};
use coppice_protocol::{HookEvent, Permission};
use coppice_store::Session;
use serde_json::{Value, json};

const CLAUDE_NAMES: [(&str, &[&str]); 15] = [
    ("read", &["Read"]),
    ("read_image", &["Read"]),
    ("write", &["Write"]),
    ("edit", &["Edit", "MultiEdit"]),
    ("bash", &["Bash"]),
    ("glob", &["Glob"]),
    ("grep", &["Grep"]),
    ("web_fetch", &["WebFetch"]),
    ("web_search", &["WebSearch"]),
    ("todo_write", &["TodoWrite"]),
    ("skill", &["Skill"]),
    ("ask_user_question", &["AskUserQuestion"]),
    ("exit_plan_mode", &["ExitPlanMode"]),
    ("subagent", &["Task", "Agent"]),
    ("subagent_fork", &["Task", "Agent"]),
];

/// Claude Code's names for the tool, then ours.
pub fn names_of(tool: &str) -> Vec<&str> {
    let theirs =
        CLAUDE_NAMES.iter().filter(|(ours, _)| *ours == tool).flat_map(|(_, theirs)| theirs.iter().copied());
    theirs.chain([tool]).collect()
}

pub fn of_call(view: &CallView<'_>, output: Option<&Output>) -> Value {
    let mut arguments: Value = serde_json::from_str(&view.call.arguments).unwrap_or_else(|_| json!({}));
    if let Some((written, path)) = arguments.get_mut("file_path").zip(view.access.path()) {
        *written = json!(path.to_string_lossy());
    }
    let name = &view.call.name;
    let mut fields =
        json!({ "tool_name": names_of(name)[0], "coppice_tool_name": name, "tool_use_id": view.call.id });
    if let Some(Output { text, exit_code, .. }) = output {
        fields["tool_response"] = match exit_code {
            Some(code) => json!({ "stdout": text, "stderr": "", "exit_code": code, "interrupted": false }),
            None => json!({ "success": true, "output": text, "filePath": arguments.get("file_path") }),
        };
    }
    fields["tool_input"] = arguments;
    fields
}

/// Adds what every event has.
pub fn complete(mut fields: Value, event: HookEvent, session: &Session) -> Value {
    let summary = &session.summary;
    fields["hook_event_name"] = json!(event);
    fields["session_id"] = json!(summary.parent_agent().unwrap_or(&summary.id));
    fields["cwd"] = json!(summary.cwd);
    fields["transcript_path"] = json!("");
    fields["permission_mode"] = json!(match session.permission {
        Permission::ReadOnly => "default",
        Permission::WorkspaceWrite => "acceptEdits",
        Permission::Auto => "auto",
        Permission::DangerFullAccess => "bypassPermissions",
    });
    if summary.parent_agent().is_some() {
        fields["agent_id"] = json!(summary.id);
        fields["agent_type"] = json!(super::AGENT_TYPE);
    }
    fields
}
