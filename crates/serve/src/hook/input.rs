//! The JSON that an agent writes to a hook's standard input. Both agents use the same field names.

use std::{io::Read, path::Path};

use coppice_protocol::{
    Error, ErrorCode, HookMoment, HookReport, HookedAgent, HookedCall, Result, ToolStatus,
};
use serde_json::Value;

use super::HookCall;

pub const MAX_INPUT_BYTES: u64 = 64 << 20;
/// Of a prompt, a reply or a call's arguments. The checkpoints hold the files whole in any case.
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_OUTPUT_BYTES: usize = 32 << 10;
const PATCH_HEADS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

impl HookCall {
    /// `None` for an event or a tool that changes no file. `project` is `CLAUDE_PROJECT_DIR`.
    pub fn read(
        input: impl Read,
        agent: Option<HookedAgent>,
        project: Option<String>,
    ) -> Result<Option<Self>> {
        let mut bytes = Vec::new();
        let read = input.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes);
        if read.map_err(|cause| Error::io("read", "standard input".as_ref(), cause))? as u64 > MAX_INPUT_BYTES
        {
            return Err(Error::new(ErrorCode::TooLarge, "The hook's input is larger than 64 MiB."));
        }
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let input = Input(serde_json::from_str(&text).map_err(|cause| not_a_call(&cause.to_string()))?);

        let by_fields =
            if input.text("turn_id").is_some() { HookedAgent::Codex } else { HookedAgent::ClaudeCode };
        let agent = agent.unwrap_or(by_fields);
        // Claude Code's `cwd` follows its shell.
        let folder = match project.filter(|project| !project.is_empty() && agent == HookedAgent::ClaudeCode) {
            Some(project) => project,
            None => input.text("workspace_cwd").map_or_else(|| input.required("cwd"), Ok)?.into(),
        };
        let (conversation, model) =
            (input.required("session_id")?.into(), input.text("model").map(Into::into));
        let moment = input.moment(folder.as_ref())?;
        Ok(moment.map(|moment| Self { folder, report: HookReport { agent, conversation, model, moment } }))
    }
}

fn not_a_call(cause: &str) -> Error {
    Error::invalid(format!("The input is not a hook call: {cause}."))
        .with_hint("Claude Code and Codex run this command. `coppice hook install --help` tells how.")
}

fn clip(text: &str, limit: usize) -> String {
    let end = text.floor_char_boundary(limit);
    format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" })
}

struct Input(Value);

impl Input {
    fn text(&self, name: &str) -> Option<&str> {
        self.0[name].as_str().filter(|text| !text.is_empty())
    }

    fn required(&self, name: &str) -> Result<&str> {
        self.text(name).ok_or_else(|| not_a_call(&format!("it has no \"{name}\"")))
    }

    fn moment(&self, folder: &Path) -> Result<Option<HookMoment>> {
        let long = |name| clip(self.text(name).unwrap_or_default(), MAX_TEXT_BYTES);
        let after = |status, output: String| {
            let output = clip(&output, MAX_OUTPUT_BYTES);
            Ok(self.call(folder)?.map(|call| HookMoment::After { call, status, output }))
        };
        Ok(match self.required("hook_event_name")? {
            // A subagent's prompt is part of its parent's turn.
            "UserPromptSubmit" if self.text("agent_id").is_none() => Some(HookMoment::Prompt(long("prompt"))),
            "PreToolUse" => self.call(folder)?.map(HookMoment::Before),
            "PostToolUse" => return after(ToolStatus::Done, self.output()),
            "PostToolUseFailure" if self.0["is_interrupt"] == true => {
                return after(ToolStatus::Interrupted, long("error"));
            }
            "PostToolUseFailure" => return after(ToolStatus::Failed, long("error")),
            "Stop" => Some(HookMoment::End { completed: true, reply: long("last_assistant_message") }),
            "Interrupt" | "SessionEnd" => Some(HookMoment::End { completed: false, reply: String::new() }),
            _ => None,
        })
    }

    fn call(&self, folder: &Path) -> Result<Option<HookedCall>> {
        // Codex also reports calls that it only reviews, and calls on other machines.
        if self.0["review_only"] == true || self.0["tool_target_is_remote"] == true {
            return Ok(None);
        }
        let (name, arguments) = (self.required("tool_name")?, &self.0["tool_input"]);
        let argument = |name: &str| arguments[name].as_str();
        let (tool, files): (_, Vec<&str>) = match name {
            "Bash" | "PowerShell" => ("bash", Vec::new()),
            "Write" => ("write", Vec::from_iter(argument("file_path"))),
            "Edit" | "MultiEdit" => ("edit", Vec::from_iter(argument("file_path"))),
            "NotebookEdit" => ("edit", Vec::from_iter(argument("notebook_path"))),
            "apply_patch" => ("edit", patched(argument("command").unwrap_or_default())),
            _ if name.starts_with("mcp__") => (name, Vec::new()),
            _ => return Ok(None),
        };
        let cwd = self.text("cwd").map_or(folder, Path::new);
        let paths: Vec<_> = files.iter().map(|file| cwd.join(file)).collect();
        let command = argument("command").filter(|_| tool == "bash").map(|text| clip(text, MAX_OUTPUT_BYTES));
        let subject = match &command {
            Some(command) => argument("description").unwrap_or(command).into(),
            None if tool == name => name.trim_start_matches("mcp__").replacen("__", " · ", 1),
            None => {
                let shown =
                    paths.iter().map(|path| path.strip_prefix(folder).unwrap_or(path).to_string_lossy());
                shown.collect::<Vec<_>>().join(", ")
            }
        };
        let arguments =
            Some(arguments.to_string()).filter(|json| json.starts_with('{') && json.len() <= MAX_TEXT_BYTES);
        Ok(Some(HookedCall {
            id: self.required("tool_use_id")?.into(),
            tool: tool.into(),
            subject,
            command,
            path: if let [only] = &paths[..] { Some(only.to_string_lossy().into()) } else { None },
            arguments: arguments.unwrap_or_else(|| "{}".into()),
        }))
    }

    /// What a file tool returns repeats the file, which the step's diff shows better.
    fn output(&self) -> String {
        match &self.0["tool_response"] {
            Value::String(text) => text.clone(),
            other if self.text("tool_name").is_some_and(|name| name.starts_with("mcp__")) => {
                other.to_string()
            }
            other => {
                let streams = ["stdout", "stderr"].map(|name| other[name].as_str().unwrap_or_default());
                streams.join("\n").trim_matches('\n').into()
            }
        }
    }
}

fn patched(patch: &str) -> Vec<&str> {
    let named =
        patch.lines().filter_map(|line| PATCH_HEADS.iter().find_map(|head| line.trim().strip_prefix(head)));
    named.map(str::trim).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    fn before(tool: &str, arguments: Value) -> Option<HookedCall> {
        let input = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/shop", "tool_use_id": "t",
            "tool_name": tool, "tool_input": arguments,
        });
        match HookCall::read(input.to_string().as_bytes(), None, None).unwrap()?.report.moment {
            HookMoment::Before(call) => Some(call),
            other => panic!("{other:?}"),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_patch_owns_a_path_only_if_it_names_just_one(files in prop::collection::vec((0..4usize, "[a-zé]{1,8}"), 0..4)) {
            let hunks: String = files.iter().map(|(head, name)| format!("{}{name}\r\n+{}x\n", PATCH_HEADS[*head], PATCH_HEADS[0])).collect();
            let call = before("apply_patch", json!({ "command": hunks })).unwrap();
            let names: Vec<_> = files.iter().map(|(_, name)| name.as_str()).collect();
            prop_assert_eq!(call.subject, names.join(", "));
            prop_assert_eq!(call.path.is_some(), names.len() == 1);
        }

        #[test]
        fn any_arguments_give_a_call_whose_own_are_an_object(tool in "Bash|Write|Edit|apply_patch|mcp__a__b", text in ".*", wrapped: bool) {
            let arguments = if wrapped { json!({ "command": text, "file_path": text }) } else { json!(text) };
            let call = before(&tool, arguments).unwrap();
            prop_assert!(serde_json::from_str::<Value>(&call.arguments).unwrap().is_object());
        }
    }

    #[test]
    fn a_mutated_call_is_read_or_refused_as_invalid() {
        let sample = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/树", "tool_use_id": "t", "turn_id": "1",
        "tool_name": "apply_patch", "tool_input": { "command": "*** Add File: é\n+x\n" },
        });
        coppice_testkit::fuzz_bytes(&[&sample.to_string()], |bytes| {
            let refusal = HookCall::read(bytes, None, None).err();
            assert!(refusal.is_none_or(|error| error.code == Error::invalid("").code));
        });
    }
}
