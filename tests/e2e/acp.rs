//! `coppice acp`, as an editor drives it.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::mpsc,
    time::Duration,
};

use coppice_testkit::{Say, mcp_server};
use serde_json::{Value, json};

use crate::{
    guests::{npm_peers, peer},
    rig::*,
};

/// One pixel.
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

struct Editor {
    child: Child,
    lines: mpsc::Receiver<Value>,
    updates: Vec<Value>,
    /// The permission requests so far, and the kind of option that answers the next.
    asked: Vec<Value>,
    choice: &'static str,
    /// The name of each option that was chosen.
    chosen: Vec<Value>,
}

impl Editor {
    fn start(rig: &Rig, through_sdk: bool) -> Self {
        let mut command = rig.command(&["acp"]);
        if through_sdk {
            let mut sdk = Command::new("node");
            sdk.arg(peer("acp_sdk.mjs")).arg(command.get_program()).arg("acp").env_clear();
            sdk.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
                .env("NPM_PEERS", npm_peers());
            command = sdk;
        }
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            output.lines().try_for_each(|line| sender.send(serde_json::from_str(&line.unwrap()).unwrap()))
        });
        let mut editor = Self {
            child,
            lines,
            updates: Vec::new(),
            asked: Vec::new(),
            choice: "reject_once",
            chosen: Vec::new(),
        };
        assert_eq!(editor.call("initialize", json!({ "protocolVersion": 1 }))["protocolVersion"], 1);
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// `None` for anything but an answer.
    #[track_caller]
    fn next(&mut self) -> Option<Value> {
        let message = self.lines.recv_timeout(Duration::from_secs(60)).expect("a message");
        match message["method"].as_str() {
            None => return Some(message),
            Some("session/update") => self.updates.push(message["params"]["update"].clone()),
            Some(_) => {
                let options = message["params"]["options"].as_array().unwrap();
                let option = options.iter().find(|it| it["kind"] == self.choice).unwrap();
                self.chosen.push(option["name"].clone());
                self.send(json!({ "id": message["id"], "result": { "outcome": { "outcome": "selected", "optionId": option["optionId"] } } }));
                self.asked.push(message["params"]["toolCall"].clone());
            }
        }
        None
    }

    #[track_caller]
    fn answer(&mut self) -> Value {
        loop {
            if let Some(answer) = self.next() {
                return answer;
            }
        }
    }

    #[track_caller]
    fn try_call(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "id": 1, "method": method, "params": params }));
        self.answer()
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        let answer = self.try_call(method, params);
        answer.get("result").unwrap_or_else(|| panic!("{answer}")).clone()
    }

    #[track_caller]
    fn open(&mut self, rig: &Rig, servers: Value) -> Value {
        let session =
            self.call("session/new", json!({ "cwd": rig.root(), "mcpServers": servers }))["sessionId"]
                .clone();
        self.wait_for("available_commands_update");
        session
    }

    #[track_caller]
    fn prompt(&mut self, session: &Value, text: &str) {
        self.updates.clear();
        assert_eq!(self.call("session/prompt", prompt(session, text))["stopReason"], "end_turn");
    }

    fn of(&self, kind: &str) -> Vec<&Value> {
        self.updates.iter().filter(|update| update["sessionUpdate"] == kind).collect()
    }

    #[track_caller]
    fn wait_for(&mut self, kind: &str) {
        while self.of(kind).is_empty() {
            assert_eq!(self.next(), None);
        }
    }

    fn text(&self, kind: &str) -> String {
        self.of(kind).iter().filter_map(|update| update["content"]["text"].as_str()).collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        _ = self.child.wait();
    }
}

fn prompt(session: &Value, text: &str) -> Value {
    json!({ "sessionId": session, "prompt": [{ "type": "text", "text": text }] })
}

fn work_and_load(through_sdk: bool) {
    let rig = Rig::new();
    rig.write("a.txt", "one\n");
    let mut editor = Editor::start(&rig, through_sdk);
    let [node, script] = mcp_server();
    let session =
        editor.open(&rig, json!([{ "name": "demo", "command": node, "args": [script], "env": [] }]));
    assert!(editor.of("available_commands_update")[0].to_string().contains("\"rewind\""));

    let todos = json!({ "todos": [{ "content": "Count", "status": "in_progress" }] });
    rig.script([
        Say::think("Let me see.").and_text("Looking. ").and_call("todo_write", todos),
        read("a.txt"),
        edit("a.txt", "one", "two"),
        Say::call("mcp__demo__echo", json!({ "message": "hi" })),
    ]);
    editor.choice = "allow_once";
    let contents = json!([
        { "type": "text", "text": "Count on in " },
        { "type": "resource_link", "name": "a.txt", "uri": "file:///a.txt" },
        { "type": "resource", "resource": { "uri": "file:///unsaved.md", "text": "```\nnot on disk" } },
        { "type": "image", "mimeType": "image/png", "data": PNG },
    ]);
    assert_eq!(
        editor.call("session/prompt", json!({ "sessionId": session, "prompt": contents }))["stopReason"],
        "end_turn"
    );
    let first = &rig.model.requests()[0];
    assert!(
        first.text().contains("[a.txt](file:///a.txt)")
            && first.text().contains("````\n```\nnot on disk\n````")
    );
    assert_eq!((first.images().len(), rig.results().last().unwrap().as_str()), (1, "Echo: hi"));
    assert_eq!(editor.text("agent_message_chunk"), "Looking. Done.");
    assert_eq!(editor.text("agent_thought_chunk"), "Let me see.");
    assert_eq!((editor.text("user_message_chunk").as_str(), editor.of("tool_call").len()), ("", 4));
    assert_eq!(editor.of("plan")[0]["entries"][0]["status"], "in_progress");
    let diff =
        json!([{ "type": "diff", "path": rig.root().join("a.txt"), "oldText": "one\n", "newText": "two\n" }]);
    let has_diff = |editor: &Editor| {
        editor.updates.iter().any(|it| it["content"] == diff && it["status"] == "completed")
    };
    assert!(has_diff(&editor), "{:#?}", editor.updates);
    drop(editor);

    let mut editor = Editor::start(&rig, through_sdk);
    assert_eq!(
        editor.call("session/list", json!({ "cwd": rig.root() }))["sessions"][0]["sessionId"],
        session
    );
    assert_eq!(editor.call("session/list", json!({ "cwd": rig.home() }))["sessions"], json!([]));
    editor.call("session/load", json!({ "sessionId": session, "cwd": rig.root(), "mcpServers": [] }));
    assert!(editor.text("user_message_chunk").starts_with("Count on") && has_diff(&editor));
    assert_eq!(editor.text("agent_message_chunk"), "Looking. Done.");

    editor.prompt(&session, "/rewind 1");
    assert!(editor.asked[0].to_string().contains("a.txt") && rig.read("a.txt") == "two\n");
    editor.choice = "allow_once";
    editor.prompt(&session, "/rewind 1");
    assert_eq!(rig.read("a.txt"), "one\n");
    editor.call("session/close", json!({ "sessionId": session }));
}

fn ask_plan_and_cancel(through_sdk: bool) {
    let rig = Rig::new();
    let mut editor = Editor::start(&rig, through_sdk);
    let session = editor.open(&rig, json!([]));
    editor.call("session/set_mode", json!({ "sessionId": session, "modeId": "read-only" }));
    for (choice, is_written) in [("reject_once", false), ("allow_once", true)] {
        editor.choice = choice;
        rig.script([write("a.txt", "new\n")]);
        editor.prompt(&session, "Write it");
        assert_eq!(rig.exists("a.txt"), is_written);
        let asked = &editor.asked.last().unwrap()["toolCallId"];
        assert!(editor.of("tool_call").iter().any(|call| call["toolCallId"] == *asked));
    }

    editor.prompt(&session, "/permission workspace-write");
    editor.wait_for("current_mode_update");
    let options = editor.call(
        "session/set_config_option",
        json!({ "sessionId": session, "configId": "mode", "value": "plan" }),
    );
    assert_eq!(options["configOptions"][0]["currentValue"], "plan");
    rig.script([Say::call("exit_plan_mode", json!({ "plan": "# Add b" })), write("b.txt", "b\n")]);
    editor.prompt(&session, "Plan it");
    assert!(editor.asked.last().unwrap().to_string().contains("# Add b") && rig.exists("b.txt"));

    rig.model.push(Say::text("This goes on and on").stall());
    editor.updates.clear();
    editor.send(json!({ "id": 1, "method": "session/prompt", "params": prompt(&session, "Talk") }));
    editor.wait_for("agent_message_chunk");
    editor.send(json!({ "method": "session/cancel", "params": { "sessionId": session } }));
    assert_eq!(editor.answer()["result"]["stopReason"], "cancelled");

    rig.model.push(Say::status(400, json!({ "error": { "message": "No such model" } })));
    assert!(
        text_of(&editor.try_call("session/prompt", prompt(&session, "Fail"))["error"]["message"])
            .contains("No such model")
    );
    rig.script([Say::text("Cut sho").finish("length")]);
    assert_eq!(editor.call("session/prompt", prompt(&session, "Say much"))["stopReason"], "max_tokens");
    rig.script([]);
    editor.prompt(&session, "Go on");
    assert_eq!(editor.text("agent_message_chunk"), "Done.");
}

#[test]
fn an_editor_sees_the_work_loads_it_again_and_rewinds_it() {
    work_and_load(false);
}

#[test]
fn an_editor_approves_changes_modes_and_cancels() {
    ask_plan_and_cancel(false);
}

#[test]
#[ignore = "needs the packages in COPPICE_NPM_PEERS"]
fn the_official_sdk_takes_every_message() {
    work_and_load(true);
    ask_plan_and_cancel(true);
}

#[test]
fn a_bad_request_gets_an_error_and_the_next_is_served() {
    let rig = Rig::new();
    let mut editor = Editor::start(&rig, false);
    writeln!(editor.child.stdin.as_ref().unwrap(), "{{\"id\": 1, \"meth").unwrap();
    assert_eq!(editor.answer()["error"]["code"], -32700);
    let session = editor.open(&rig, json!([]));
    let audio =
        json!({ "sessionId": session, "prompt": [{ "type": "audio", "data": "", "mimeType": "audio/wav" }] });
    for (method, params, code) in [
        ("session/fly", json!({}), -32601),
        ("session/new", json!({ "cwd": "relative" }), -32602),
        ("session/new", json!([]), -32602),
        ("session/load", json!({ "sessionId": session, "cwd": rig.home() }), -32602),
        ("session/set_mode", json!({ "sessionId": session, "modeId": "wild" }), -32602),
        ("session/prompt", prompt(&json!("../nowhere"), "Hi"), -32002),
        ("session/prompt", prompt(&session, " "), -32602),
        ("session/prompt", audio, -32602),
    ] {
        assert_eq!(editor.try_call(method, params)["error"]["code"], code, "{method}");
    }

    // A cancel on the heels of its prompt.
    rig.model.respond_with(|_| Say::text("Endless").stall());
    editor.send(json!({ "id": 1, "method": "session/prompt", "params": prompt(&session, "Talk") }));
    editor.send(json!({ "method": "session/cancel", "params": { "sessionId": session } }));
    assert_eq!(editor.answer()["result"]["stopReason"], "cancelled");
    assert_eq!(rig.json(&["sessions"])[0]["running"], false);
}

#[test]
fn an_approval_that_lasts_is_not_called_once() {
    let rig = Rig::new();
    let mut editor = Editor::start(&rig, false);
    let session = editor.open(&rig, json!([]));
    editor.call("session/set_mode", json!({ "sessionId": session, "modeId": "read-only" }));
    editor.choice = "allow_once";
    let task = json!({ "title": "Tests", "prompt": "Run them", "every": "1d" });
    rig.script([write("a.txt", "a"), Say::call("schedule_task", task)]);
    editor.prompt(&session, "Run the tests daily");
    assert_eq!(editor.chosen, ["Allow once", "Allow"]);
}
