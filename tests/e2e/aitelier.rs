//! AItelier, against a mock that follows its documented tools.

use std::{
    cell::RefCell,
    sync::{Arc, Mutex},
};

use coppice_testkit::{Say, Site};
use serde_json::{Value, json};

use crate::{
    rig::{Ran, Rig, text_of},
    workflows::harness::kill_at_each_entry,
};

const TOKEN: &str = "admin-token-7391";

#[derive(Default)]
struct Remote {
    status: &'static str,
    /// The tools that were called, with their arguments.
    calls: Vec<(String, Value)>,
    waits: usize,
    refuses_host: bool,
}

pub struct Mock {
    pub url: String,
    remote: Arc<Mutex<Remote>>,
}

impl Remote {
    /// `None` drops the stream.
    fn call(&mut self, tool: &str, arguments: &Value, is_admin: bool) -> Option<Value> {
        let is_write = matches!(tool, "run_pipeline" | "answer_checkpoint" | "edit_role");
        if is_write && !is_admin {
            return Some(json!({ "error": "denied: this tool needs the admin token" }));
        }
        if arguments.get("run_id").is_some_and(|id| id != "r-1") {
            return Some(json!({ "error": "no run" }));
        }
        self.calls.push((tool.into(), arguments.clone()));
        let cut = |text: String, limit| text.chars().take(limit).collect::<String>();
        Some(match tool {
            "run_pipeline" => {
                self.status = if arguments["config"] == "broken" { "failed" } else { "paused" };
                json!({ "run_id": "r-1" })
            }
            "wait_for_run" => {
                self.waits += 1;
                match self.waits {
                    1 => json!({ "status": "waiting", "timed_out": true }),
                    2 => return None,
                    _ => json!({ "status": self.status, "current_node": "review", "timed_out": false }),
                }
            }
            "answer_checkpoint" if arguments["decision"] == "approve" && arguments["feedback"] != "" => {
                json!({ "error": "an approval takes no feedback" })
            }
            "answer_checkpoint" => {
                self.status = if arguments["decision"] == "approve" { "completed" } else { "paused" };
                json!({ "status": "running" })
            }
            "get_run_summary" => json!({
                "status": self.status,
                "steps": [{ "step": "write", "status": "completed" }, { "step": "sync", "status": "completed" }],
                "first_failure": { "step": "write", "error": "out of ink" },
            }),
            "get_step_output" if arguments["step"] == "write" => {
                let limit = if arguments["file"].is_null() { 20_000 } else { 200_000 };
                let (long, huge) = (cut("é".repeat(30_000), limit), cut("a".repeat(300_000), limit));
                json!({ "files": { "../../draft.md": "A first draft", "long.txt": long, "huge.txt": huge } })
            }
            _ => json!({ "error": "nothing there" }),
        })
    }
}

impl Mock {
    pub fn start() -> Self {
        let remote = Arc::<Mutex<Remote>>::default();
        let shared = remote.clone();
        let site = Site::answering(move |request| {
            let (head, body) = request.split_once("\r\n\r\n").unwrap();
            let (message, mut remote): (Value, _) =
                (serde_json::from_str(body).unwrap_or_default(), shared.lock().unwrap());
            let (params, status) = (&message["params"], |line: &str| (line.to_owned(), Vec::new()));
            let result = match message["method"].as_str() {
                _ if remote.refuses_host => return status("421 Misdirected Request"),
                _ if !head.contains(" /mcp ") => return status("404 Not Found"),
                None => return status("405 Method Not Allowed"),
                Some("initialize") => json!({
                    "protocolVersion": params["protocolVersion"],
                    "capabilities": { "tools": {} },
                    "serverInfo": { "name": "mock", "version": "1" },
                }),
                Some("tools/list") => {
                    let tool = |name| json!({ "name": name, "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": true } });
                    json!({ "tools": (["get_run_summary", "run_pipeline", "answer_checkpoint", "edit_role"].map(tool)) })
                }
                Some("tools/call") => {
                    let is_admin = head.to_lowercase().contains(&format!("x-aitelier-admin-token: {TOKEN}"));
                    let reply = remote.call(&text_of(&params["name"]), &params["arguments"], is_admin);
                    let event = |reply: Value| {
                        let result = json!({ "content": [{ "type": "text", "text": reply.to_string() }] });
                        format!(
                            "data: {}\n\n",
                            json!({ "jsonrpc": "2.0", "id": message["id"], "result": result })
                        )
                    };
                    return Site::page("text/event-stream", reply.map_or(": waiting\n\n".into(), event));
                }
                Some(_) => return status("202 Accepted"),
            };
            Site::page(
                "application/json",
                json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }).to_string(),
            )
        });
        Self { url: format!("{}/mcp", site.url), remote }
    }

    fn calls(&self, tool: &str) -> Vec<Value> {
        self.remote
            .lock()
            .unwrap()
            .calls
            .iter()
            .filter(|call| call.0 == tool)
            .map(|call| call.1.clone())
            .collect()
    }
}

fn connect(rig: &Rig, url: &str, token: &str) -> Ran {
    Ran::of(rig.command(&["aitelier", "connect", url]).env("AITELIER_ADMIN_TOKEN", token).spawn().unwrap())
}

fn connected() -> (Rig, Mock) {
    let (rig, mock) = (Rig::new(), Mock::start());
    connect(&rig, &mock.url, TOKEN).succeeded();
    (rig, mock)
}

#[test]
fn a_failed_connection_names_its_cause() {
    let (rig, mock) = (Rig::new(), Mock::start());
    rig.coppice(&["aitelier", "check"]).failed_with("not connected");
    connect(&rig, &mock.url.replace("/mcp", "/api"), TOKEN).failed_with("usually ends in /mcp");
    connect(&rig, &mock.url, "a-wrong-token").failed_with("admin token is missing or wrong");
    rig.coppice(&["workflow", "start", "aitelier", "config=essay"])
        .failed_with("admin token is missing or wrong");
    assert!(!connect(&rig, &mock.url, TOKEN).succeeded().out.contains(TOKEN));
    mock.remote.lock().unwrap().refuses_host = true;
    rig.coppice(&["aitelier", "check"]).failed_with("does not accept the host name");
}

#[test]
fn checkpoints_come_to_the_person_across_processes_and_no_model_is_asked() {
    let (rig, mock) = connected();
    let waiting =
        rig.coppice(&["workflow", "start", "aitelier", "config=essay", "seed_text=Tides", "--json"]).json();
    assert!(text_of(&waiting["gates"][0]["text"]).contains("A first draft"), "{:?}", waiting["reason"]);
    let run = text_of(&waiting["id"]);
    let answer =
        |choice, note| rig.coppice(&["workflow", "answer", &run, choice, "-m", note, "--json"]).json();
    assert_eq!(
        [answer("reject", ""), answer("reject", "Shorter")].map(|it| text_of(&it["status"])),
        ["waiting"; 2]
    );
    let done = answer("approve", "Fine");
    assert_eq!(done["status"], "complete", "{:?}", done["reason"]);

    assert_eq!(
        mock.calls("run_pipeline"),
        [json!({ "config": "essay", "seed_text": "Tides", "checkpoints": "ask" })]
    );
    let answers: Vec<_> =
        mock.calls("answer_checkpoint").iter().map(|it| json!([it["decision"], it["feedback"]])).collect();
    assert_eq!(json!(answers), json!([["reject", "Shorter"], ["approve", ""]]));
    let length = |name| rig.read(format!("aitelier/{run}/{name}")).chars().count();
    assert_eq!(["draft.md", "long.txt", "huge.txt.partial"].map(length), [13, 30_000, 200_000]);
    assert!(rig.model.requests().is_empty());
}

#[test]
fn a_failure_is_reported_and_a_late_answer_is_not_sent() {
    let (rig, mock) = connected();
    mock.remote.lock().unwrap().waits = 2;
    rig.coppice(&["workflow", "start", "aitelier", "config=broken"]).failed_with("write: out of ink");
    let waiting = rig.coppice(&["workflow", "start", "aitelier", "config=essay", "--json"]).json();
    mock.remote.lock().unwrap().status = "completed";
    rig.coppice(&["workflow", "answer", &text_of(&waiting["id"]), "approve"]).succeeded();
    assert_eq!(mock.calls("answer_checkpoint"), [Value::Null; 0]);
}

#[test]
fn the_agent_has_the_skill_but_answers_no_checkpoint_and_writes_nothing_unasked() {
    let (rig, mock) = connected();
    let call = |tool: &str, arguments| Say::call(format!("mcp__aitelier__{tool}"), arguments);
    let steps = [
        call("get_run_summary", json!({ "run_id": "r-1" })),
        call("answer_checkpoint", json!({ "run_id": "r-1", "decision": "approve" })),
        call("run_pipeline", json!({ "config": "essay" })),
        call("edit_role", json!({})),
    ];
    rig.start("Look at my pipelines", steps);
    let (results, request) = (rig.results(), rig.model.last_request());
    assert!(
        results[0].contains("out of ink") && results[1..].iter().all(|it| it.starts_with("Denied")),
        "{results:#?}"
    );
    assert!(request.text().contains("aitelier-pipelines") && !request.body.to_string().contains(TOKEN));
    assert_eq!(mock.remote.lock().unwrap().calls.len(), 1);
}

#[test]
fn after_a_kill_it_reattaches_and_starts_no_second_run() {
    let mock = RefCell::new(None);
    let prepare = || {
        let (rig, own) = connected();
        own.remote.lock().unwrap().waits = 2;
        mock.replace(Some(own));
        rig
    };
    let choose = |gate: &Value| if gate["choices"][0] == "repeat" { "repeat" } else { "approve" };
    let writes = |_: &Rig, _: &Value| {
        ["run_pipeline", "answer_checkpoint"].map(|tool| mock.borrow().as_ref().unwrap().calls(tool).len())
    };
    assert_eq!(
        kill_at_each_entry(prepare, &["workflow", "start", "aitelier", "config=essay"], choose, writes),
        [1, 1]
    );
}
