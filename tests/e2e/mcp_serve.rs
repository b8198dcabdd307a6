//! `coppice mcp serve`.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};

use crate::rig::{Ran, Rig, text_of};

struct Client {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Client {
    fn start(rig: &Rig, flags: &[&str]) -> Self {
        let mut command = rig.command(&[&["mcp", "serve"], flags].concat());
        let mut child = command.env_remove("COPPICE_BASE_URL").stdin(Stdio::piped()).spawn().unwrap();
        let mut client = Self { answers: BufReader::new(child.stdout.take().unwrap()), child };
        let about = json!({ "name": "Editor", "version": "1" });
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about });
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "coppice");
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        serde_json::from_str(&(&mut self.answers).lines().next().unwrap().unwrap()).unwrap()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let answer = self.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        let text =
            answer["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}")).into();
        if answer["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn end(self) {
        Ran::of(self.child).succeeded();
    }
}

#[test]
fn a_client_gets_the_shared_tools_and_no_others() {
    let rig = Rig::new();
    let mut client = Client::start(&rig, &[]);
    let listed = client.ask("tools/list", json!({}));
    let names: Vec<_> =
        listed["result"]["tools"].as_array().unwrap().iter().map(|it| text_of(&it["name"])).collect();
    for tool in ["rewind_now", "work_state", "task_passport_open", "memory_search", "sequentialthinking"] {
        assert!(names.contains(&tool.into()), "{names:?}");
    }
    let shell = client.ask("tools/call", json!({ "name": "bash", "arguments": { "command": "touch x" } }));
    assert!(shell["error"]["code"] == -32602 && !rig.exists("x"), "{shell}");
    assert!(client.call("work_state", json!({ "action": "fly" })).unwrap_err().contains("action"));

    client.call("work_state", json!({ "action": "goal", "text": "Ship the cart" })).unwrap();
    let thought = |number| json!({ "thought": "Hm", "thoughtNumber": number, "totalThoughts": 2, "nextThoughtNeeded": true });
    client.call("sequentialthinking", thought(1)).unwrap();
    assert!(client.call("sequentialthinking", thought(2)).unwrap().contains("\"thoughtHistoryLength\":2"));
    client.call("task_passport_new", json!({ "title": "Checkout", "goal": "Take cards" })).unwrap();
    assert!(client.call("task_passport_list", json!({})).unwrap().contains("Checkout"));
    client.end();

    let sessions = rig.json(&["sessions"]);
    assert_eq!((&sessions[0]["title"], &sessions[0]["running"]), (&json!("Editor (MCP)"), &json!(false)));
    assert!(rig.model.requests().is_empty());
    assert!(rig.coppice(&["run", "/checkpoint show"]).succeeded().out.contains("Ship the cart"));
}

#[test]
fn what_needs_the_person_waits_for_their_consent_and_can_be_rewound() {
    let rig = Rig::new();
    rig.write("a.txt", "one\n");
    let mut client = Client::start(&rig, &[]);
    let saved = client.call("rewind_now", json!({})).unwrap();
    let restore = json!({ "target": saved.trim_end_matches('.').rsplit(' ').next(), "apply": true });
    rig.write("a.txt", "two\n");
    assert!(client.call("rewind_restore", restore.clone()).unwrap_err().contains("--allow-restore"));
    assert_eq!(rig.read("a.txt"), "two\n");

    let entry = json!({ "decisions": [{ "choice": "Use SQLite" }] });
    assert!(client.call("memory_checkpoint", entry.clone()).unwrap_err().contains("/memory on"));
    assert!(!rig.exists("memory"));
    rig.coppice(&["run", "/memory on"]).succeeded();
    client.call("memory_checkpoint", entry).unwrap();
    assert!(client.call("memory_search", json!({ "query": "SQLite" })).unwrap().contains("Use SQLite"));
    client.end();

    let mut client = Client::start(&rig, &["--allow-restore"]);
    client.call("rewind_restore", restore).unwrap();
    client.end();
    assert_eq!(rig.read("a.txt"), "one\n");
    rig.json(&["rewind", &text_of(&rig.json(&["sessions"])[0]["id"]), "--to", "1", "--yes"]);
    assert_eq!(rig.read("a.txt"), "two\n");
}

#[test]
#[ignore = "needs COPPICE_TEST_INSPECTOR, the mcp-inspector program"]
fn the_official_inspector_lists_and_calls_the_tools() {
    let rig = Rig::new();
    let inspect = |arguments: &str| {
        let mut inspector = Command::new(std::env::var_os("COPPICE_TEST_INSPECTOR").unwrap());
        let home = format!("COPPICE_HOME={}", rig.home().display());
        inspector
            .args(["--cli", "env", &home])
            .arg(coppice_testkit::program("coppice"))
            .args(["mcp", "serve"]);
        inspector.arg(rig.root()).args(arguments.split(' ')).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ran::of(inspector.spawn().unwrap()).succeeded().out
    };
    assert!(inspect("--method tools/list").contains("task_passport_checkpoint"));
    inspect("--method tools/call --tool-name rewind_now --tool-arg note=inspected");
    assert!(inspect("--method tools/call --tool-name rewind_list").contains("inspected"));
}
