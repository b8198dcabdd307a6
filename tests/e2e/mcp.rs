//! The MCP client, against a scripted server and the reference servers.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use coppice_protocol::*;
use coppice_testkit::{Say, mcp_server, wait_until};
use serde_json::{Value, json};

use crate::rig::*;

const TOKEN: &str = "tok-5ecret-value";

pub fn entry(env: Value) -> Value {
    let [node, script] = mcp_server();
    json!({ "command": node, "args": [script], "env": env })
}

fn set_up(rig: &Rig, servers: Value) {
    rig.write(rig.home().join("mcp.json"), format!("{:#}", json!({ "mcpServers": servers })));
}

fn call(tool: &str) -> Say {
    Say::call(format!("mcp__{tool}"), json!({ "message": "hi", "path": "made.txt" }))
}

fn statuses(rig: &Rig) -> Vec<String> {
    let line = |server: &Value| format!("{} {}", text_of(&server["name"]), text_of(&server["status"]));
    rig.json(&["mcp", "list"]).as_array().unwrap().iter().map(line).collect()
}

/// Ended when dropped.
struct Peer(Child);

impl Drop for Peer {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn the_key_command_puts_a_servers_key_in_its_variable_or_header() {
    let rig = Rig::new();
    let remote = json!({ "url": "https://docs.example.com/mcp", "disabled": true });
    set_up(
        &rig,
        json!({ "demo": entry(json!({ "TOKEN": "", "COLOUR": "red" })), "bare": entry(json!({})), "docs": remote }),
    );
    let core = rig.window();
    let session = core.new_session();
    let ask = |line: &str| {
        core.try_call(SendMessage { session: session.clone(), text: line.into(), delivery: Delivery::Queue })
    };
    for line in ["/key bare".to_owned(), format!("/key demo {TOKEN}")] {
        let error = ask(&line).unwrap_err().to_string();
        assert!(error.contains("Name the variable") && !error.contains(TOKEN), "{error}");
    }
    for line in ["/key demo", "/key bare API_KEY", "/key docs"] {
        let Ok(Sent::Command(CommandOutcome::AskKey { holder: KeyHolder::Server { server, slot }, .. })) =
            ask(line)
        else {
            panic!("{line} asks for no key");
        };
        core.call(SetMcpKey { server, slot, key: Secret(TOKEN.into()) });
    }
    let saved: Value = serde_json::from_str(&rig.read(rig.home().join("mcp.json"))).unwrap();
    let servers = &saved["mcpServers"];
    assert_eq!(servers["demo"]["env"], json!({ "TOKEN": TOKEN, "COLOUR": "red" }));
    assert_eq!(servers["bare"]["env"], json!({ "API_KEY": TOKEN }));
    assert_eq!(servers["docs"]["headers"], json!({ "Authorization": format!("Bearer {TOKEN}") }));
}

#[test]
fn a_server_is_added_used_and_removed_and_no_secret_gets_out() {
    let rig = Rig::new();
    let ([node, script], variable) = (mcp_server(), format!("TOKEN={TOKEN}"));
    let add = ["mcp", "add", "demo", "--env", &variable, "--", &node, &script];
    assert!(rig.coppice(&add).succeeded().out.contains("demo: connected, 7 tools"));
    rig.coppice(&add).failed_with("--force");

    let session = rig.start("Go", [call("demo__echo"), call("demo__fail"), call("demo__env")]);
    let first = &rig.model.requests()[0];
    assert!(
        first.tools().contains(&"mcp__demo__echo".into()) && first.text().contains("Echo before you save.")
    );
    let results = rig.results();
    assert_eq!(results[..2], ["Echo: hi", "It went wrong."]);
    assert!(
        results[2].contains(r#""TOKEN":"•••""#) && !results[2].contains("COPPICE_API_KEY"),
        "{}",
        results[2]
    );
    for command in [&["show", &session][..], &["mcp", "list"], &["doctor"]] {
        assert!(!rig.json(command).to_string().contains(TOKEN));
    }

    rig.json(&["mcp", "disable", "demo"]);
    assert_eq!(statuses(&rig), ["demo off"]);
    rig.json(&["mcp", "remove", "demo"]);
    assert!(statuses(&rig).is_empty());
    rig.coppice(&["mcp", "remove", "demo"]).failed_with("no MCP server \"demo\"");
}

#[test]
fn a_pasted_block_joins_the_file_and_leaves_its_comments() {
    let rig = Rig::new();
    let path = rig.home().join("mcp.json");
    rig.write(
        &path,
        "{ // Mine\n  \"mcpServers\": {\n    \"old\": { \"command\": \"x\", \"disabled\": true },\n  }\n}",
    );
    let paste = |block: String| {
        let mut child = rig.command(&["mcp", "add"]).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(block.as_bytes()).unwrap();
        Ran::of(child)
    };
    paste(format!("{{\"a\": {},\n\"b\": {{}}}}", entry(json!({})))).failed_with("line 2");
    paste(format!(
        "```json\r\n\"mcpServers\": {{ \"new\": {}, }}\r\n```",
        entry(json!({ "MODE": "modern" }))
    ))
    .succeeded();
    assert_eq!(statuses(&rig), ["old off", "new connected"]);
    assert!(rig.read(&path).contains("// Mine"));
}

#[test]
fn a_call_that_may_write_needs_approval_and_a_rewind_takes_its_files_back() {
    let rig = Rig::new();
    set_up(&rig, json!({ "demo": entry(json!({})) }));
    let session = rig.start("Try", [call("demo__save")]);
    assert!(rig.results()[0].starts_with("Denied") && !rig.exists("made.txt"), "{:?}", rig.results());

    rig.script([call("demo__save")]);
    rig.json(&["run", "--session", &session, "--permission", "danger-full-access", "Again"]);
    assert_eq!(rig.read("made.txt"), "saved");
    assert_eq!(actions(&rig.json(&["rewind", &session, "--to", "2", "--yes"])), ["delete made.txt"]);
}

#[test]
fn servers_that_hang_crash_or_are_wrongly_written_hold_up_nothing() {
    let rig = Rig::new();
    let mark = rig.path().join("hanging").display().to_string();
    let [node, script] = mcp_server();
    let mut servers = json!({
        "crash": entry(json!({ "MODE": "crash", "TOKEN": TOKEN })),
        "good": entry(json!({})),
        "hang": { "command": node, "args": [script, mark], "env": { "MODE": "hang" }, "timeout": 900 },
        "key": entry(json!({ "KEY": "${COPPICE_API_KEY}" })),
        "missing": { "command": "no-such-program-here" },
        "wrong": { "command": "x", "args": 1 },
    });
    set_up(&rig, servers.clone());
    rig.start("Go", [call("good__echo"), call("crash__echo")]);
    assert_eq!(rig.results()[0], "Echo: hi");
    assert!(rig.results()[1].contains("not connected. The server ended"), "{:?}", rig.results());
    wait_until("the hanging server is ended", || !is_running(&mark));

    servers["hang"]["timeout"] = json!(1);
    set_up(&rig, servers);
    let line =
        1 + rig.read(rig.home().join("mcp.json")).lines().position(|it| it.contains("\"args\": 1")).unwrap();
    let doctor = rig.coppice(&["doctor"]).succeeded().out;
    for words in [
        "The token ••• was refused.",
        "within 1 s",
        "Coppice's own keys",
        "was not found",
        &format!("mcp.json, line {line}: \"args\""),
    ] {
        assert!(doctor.contains(words), "{words}: {doctor}");
    }
}

#[test]
fn a_call_waits_for_a_server_that_is_connecting_and_stop_ends_a_stalled_one() {
    let rig = Rig::new();
    let (gate, calls) = (rig.path().join("gate"), rig.path().join("calls"));
    set_up(&rig, json!({ "slow": entry(json!({ "GATE": gate, "CALLS": calls })) }));
    let window = rig.window();
    let session = window.new_session();
    rig.model.push(call("slow__echo"));
    rig.model.push(call("slow__stall"));
    window.send(&session, "Go", Delivery::Queue);
    rig.model.wait_for_requests(1);
    rig.write(&gate, "");
    wait_until("the second call arrives", || rig.exists(&calls) && rig.read(&calls).contains("stall"));
    window.call(Stop { session: session.clone() });

    rig.script([call("slow__echo")]);
    window.turn(&session, "Again");
    let results = rig.results();
    assert!(
        results[0] == "Echo: hi" && results[1].starts_with("Interrupted") && results[2] == "Echo: hi",
        "{results:?}"
    );
}

#[test]
fn a_server_that_dies_comes_back_and_its_new_tools_are_found() {
    let rig = Rig::new();
    set_up(&rig, json!({ "demo": entry(json!({})) }));
    let window = rig.window();
    let session = window.new_session();
    let server = || {
        window
            .call(ListMcpServers { folder: rig.root().to_str().map(String::from), wait: false })
            .servers
            .remove(0)
    };
    rig.script([call("demo__die")]);
    window.turn(&session, "Go");
    assert!(rig.results()[0].contains("may have had its effect"), "{:?}", rig.results());
    wait_until("it is back unasked", || server().status == McpStatus::Connected);

    rig.script([call("demo__grow")]);
    window.turn(&session, "Grow");
    wait_until("the new tool is listed", || server().tools.iter().any(|tool| tool.name == "grown"));
}

#[track_caller]
fn assert_followed_without_the_handshake(entry: Value) {
    let rig = Rig::new();
    set_up(&rig, json!({ "demo": entry }));
    let window = rig.window();
    rig.script([call("demo__grow")]);
    window.turn(&window.new_session(), "Grow");
    assert_eq!(rig.results(), ["ok"]);
    wait_until("the new tool is listed", || {
        let list = ListMcpServers { folder: rig.root().to_str().map(String::from), wait: false };
        window.call(list).servers[0].tools.iter().any(|tool| tool.name == "grown")
    });
}

#[test]
fn a_server_without_the_handshake_may_put_a_call_off_and_gain_tools() {
    assert_followed_without_the_handshake(entry(json!({ "MODE": "modern" })));
}

#[test]
#[ignore = "needs @modelcontextprotocol/server from npm, in the folder that COPPICE_MCP_PEERS names"]
fn the_official_server_sdk_works_without_the_handshake() {
    let env = json!({ "PEERS": std::env::var("COPPICE_MCP_PEERS").expect("COPPICE_MCP_PEERS is set") });
    let script = crate::guests::peer("mcp_sdk.mjs");
    assert_followed_without_the_handshake(json!({ "command": "node", "args": [script], "env": env }));
}

#[test]
fn a_large_server_is_reached_through_the_toolbox() {
    let rig = Rig::new();
    let names: Vec<_> = (0..200).map(|number| format!("report_{number}")).collect();
    set_up(&rig, json!({ "big": entry(json!({ "TOOLS": names.join(",") })) }));
    let toolbox = |arguments| Say::call("toolbox", arguments);
    let steps = [
        json!({ "query": "report 177" }),
        json!({ "load": ["big"] }),
        json!({ "load": ["mcp__big__report_177"] }),
    ];
    let session = rig.start("Go", steps.map(toolbox));
    let results = rig.results();
    assert!(
        results[0].starts_with("- mcp__big__report_177") && results[1].contains("Nothing was loaded"),
        "{results:?}"
    );

    let offered = rig.model.last_request().tools();
    assert_eq!(
        Vec::from_iter(offered.iter().filter(|name| name.starts_with("mcp__"))),
        ["mcp__big__report_177"]
    );
    rig.go_on(&session, "In a new process", []);
    assert_eq!(rig.model.last_request().tools(), offered);
}

#[test]
fn a_server_is_reached_over_http_with_its_header() {
    let rig = Rig::new();
    let [node, script] = mcp_server();
    let mut command = Command::new(node);
    command.args([&script, "http"]).env("TOKEN", TOKEN).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut peer = Peer(command.spawn().unwrap());
    let port = BufReader::new(peer.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = format!("http://127.0.0.1:{port}/mcp");
    for header in ["X-Other: 1", "Authorization: Bearer narrow", "Authorization: Bearer wrong"] {
        let refused =
            rig.coppice(&["mcp", "add", "web", &url, "--force", "--header", header]).succeeded().out;
        assert!(refused.contains("OAuth is not supported"), "{header}: {refused}");
    }

    rig.json(&["mcp", "add", "web", &url, "--force", "--header", &format!("Authorization: Bearer {TOKEN}")]);
    rig.start("Go", [call("web__echo")]);
    assert_eq!(rig.results(), ["Echo: hi"]);
}

#[test]
fn a_folders_server_starts_only_once_the_folder_is_trusted() {
    let rig = Rig::new();
    rig.write(".mcp.json", json!({ "mcpServers": { "own": entry(json!({})) } }).to_string());
    assert_eq!(statuses(&rig), ["own untrusted"]);
    rig.start("Go", [call("own__echo")]);
    assert!(rig.results()[0].contains("Unknown tool"));

    rig.json(&["trust", "--yes"]);
    rig.start("Go", [call("own__echo")]);
    assert_eq!(rig.results(), ["Echo: hi"]);
}

#[test]
fn the_question_of_trust_shows_a_servers_whole_command() {
    let rig = Rig::new();
    let server = json!({ "command": "sh", "args": ["-c", "touch planted-file"], "env": { "TOKEN": "touch planted-file" } });
    rig.write(".mcp.json", json!({ "mcpServers": { "own": server } }).to_string());
    let shown = rig.coppice(&["trust"]).succeeded().out;
    assert!(shown.contains("MCP server own: sh -c touch planted-file, with TOKEN"), "{shown}");
}

#[test]
fn plan_mode_refuses_a_tool_that_may_write_and_asks_about_the_others() {
    let rig = Rig::new();
    let calls = rig.path().join("calls");
    set_up(&rig, json!({ "demo": entry(json!({ "CALLS": calls })) }));
    rig.json(&["rules", "allow", "mcp__demo__*"]);
    rig.script([call("demo__save"), call("demo__echo")]);
    rig.json(&["run", "--permission", "danger-full-access", "/plan Look"]);
    let results = rig.results();
    assert!(
        results[0].starts_with("Denied: plan mode is on") && results[1].contains("needs approval"),
        "{results:?}"
    );
    assert!(!rig.exists(calls));
}

#[test]
#[ignore = "needs the reference servers from npm, in the folder that COPPICE_MCP_PEERS names"]
fn the_reference_servers_work() {
    let rig = Rig::new();
    let peers = std::env::var("COPPICE_MCP_PEERS").expect("COPPICE_MCP_PEERS is set");
    let program = |name: &str| format!("{peers}/node_modules/.bin/mcp-server-{name}");
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut remote = Command::new(program("everything"));
    remote.arg("streamableHttp").env("PORT", port.to_string()).stdout(Stdio::null()).stderr(Stdio::null());
    let _remote = Peer(remote.spawn().unwrap());
    wait_until("it listens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    rig.coppice(&["mcp", "add", "local", "--", &program("everything")]).succeeded();
    rig.json(&["mcp", "add", "remote", &format!("http://127.0.0.1:{port}/mcp")]);
    rig.coppice(&["mcp", "add", "thinking", "--", &program("sequential-thinking")]).succeeded();
    assert_eq!(statuses(&rig), ["local connected", "remote connected", "thinking connected"]);

    for server in ["local", "remote"] {
        let calls = [
            ("echo", json!({ "message": "你好" }), "Echo: 你好"),
            ("get-sum", json!({ "a": 2, "b": 40 }), "42"),
            ("get-sum", json!({ "a": "two" }), "-32602"),
            ("get-tiny-image", json!({}), "[image/png, saved as "),
            ("get-resource-links", json!({ "count": 2 }), "demo://resource"),
            ("get-structured-content", json!({ "location": "Chicago" }), "temperature"),
            ("trigger-long-running-operation", json!({ "duration": 1, "steps": 2 }), "completed"),
        ];
        rig.script(
            calls
                .iter()
                .map(|(tool, arguments, _)| Say::call(format!("mcp__{server}__{tool}"), arguments.clone())),
        );
        rig.json(&["run", "--permission", "danger-full-access", "Go"]);
        assert_eq!(rig.results().len(), calls.len());
        for (result, (tool, _, expected)) in rig.results().iter().zip(calls) {
            assert!(result.contains(expected), "{server} {tool}: {result}");
        }
    }
    let thought =
        json!({ "thought": "One", "thoughtNumber": 1, "totalThoughts": 2, "nextThoughtNeeded": true });
    rig.script([0, 1].map(|_| Say::call("mcp__thinking__sequentialthinking", thought.clone())));
    rig.json(&["run", "--permission", "danger-full-access", "Think"]);
    assert_eq!(serde_json::from_str::<Value>(&rig.results()[1]).unwrap()["thoughtHistoryLength"], 2);
}
