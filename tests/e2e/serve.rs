//! `coppice serve`: the API, and who may do what through it.

use std::io::BufRead;

use coppice_protocol::{EditSession, SessionEdit};
use coppice_testkit::{Connection, Served, wait_until};
use serde_json::{Value, json};

use crate::rig::{Rig, actions, bash, read, text_of, write};

pub fn serve(rig: &Rig, flags: &[&str]) -> Served {
    Served::start(rig.command(&[&["serve", "--json", "--port", "0"], flags].concat()))
}

fn workspace(api: &mut Connection) -> String {
    text_of(&api.get("/api/workspaces").json()[0]["id"])
}

fn link_code(rig: &Rig) -> Value {
    text_of(&rig.json(&["serve", "--link"])["link"]).split_once("#code=").unwrap().1.into()
}

/// As the page is once it has signed in.
fn as_person(rig: &Rig, served: &Served) -> Connection {
    let mut page = served.connect();
    let key = text_of(&page.post("/api/sign-in", link_code(rig)).json()["key"]);
    page.headers = page.headers.replace(&served.token, &key);
    page
}

/// The stream's updates, up to the first that holds `text`.
fn updates_until(stream: &mut Connection, text: &str) -> Vec<Value> {
    let mut updates = Vec::new();
    for line in (&mut stream.stream).lines().map(Result::unwrap) {
        if let Some(json) = line.strip_prefix("data: ") {
            updates.push(serde_json::from_str(json).unwrap());
            if json.contains(text) {
                return updates;
            }
        }
    }
    panic!("the stream ended before {text}");
}

#[test]
fn a_program_runs_a_turn_and_reads_what_it_did() {
    let rig = Rig::new();
    let served = serve(&rig, &[]);
    let (mut api, mut stream) = (served.connect(), served.connect());
    assert!(stream.get("/api/events").head.contains("text/event-stream"));
    let workspace = workspace(&mut api);
    let session =
        text_of(&api.post("/api/sessions", json!({ "workspace": workspace })).json()["summary"]["id"]);
    rig.script([write("a.txt", "one\n")]);
    let sent =
        api.post(&format!("/api/sessions/{session}/messages"), json!({ "text": "Make a file" })).json();

    let updates = updates_until(&mut stream, "turn-end");
    let mut resumed = served.connect();
    resumed.headers += &format!("Last-Event-ID: {}\r\n", updates[0]["seq"]);
    resumed.get("/api/events");
    assert_eq!(updates_until(&mut resumed, "turn-end"), updates[1..]);

    wait_until("the API lists what the command does", || {
        let listed = api.get("/api/sessions").json();
        listed[0]["running"] == false && listed == rig.json(&["sessions"])
    });
    let messages = api.get(&format!("/api/sessions/{}/messages", &session[..6])).json();
    assert_eq!(messages["messages"][0]["id"], sent["message"]);
    let trace = api.get(&format!("/api/sessions/{session}/trace")).json();
    let call = trace.as_array().unwrap().iter().find(|record| record["kind"] == "tool").unwrap();
    assert!(api.get(&format!("/api/trace/{}", text_of(&call["event"]))).body.contains("a.txt"));

    let replayed = api.get(&format!("/api/sessions/{session}/trace/diff")).json();
    assert!(text_of(&replayed["patch"]).contains("+one") && replayed["notes"] == json!([]), "{replayed}");
    let after = api.get(&format!("/api/sessions/{session}/trace/diff?from={}", call["seq"])).json();
    assert_eq!(after["total"], 0);

    let timeline = api.get(&format!("/api/workspaces/{workspace}/timeline?session={session}")).json();
    let step = text_of(&timeline["timeline"]["nodes"][0]["checkpoint"]);
    let diff = api.get(&format!("/api/workspaces/{workspace}/diff?checkpoint={step}")).json();
    assert!(text_of(&diff["patch"]).contains("+one") && diff["total"] == 1, "{diff}");
    rig.write("a.txt", "two\n");
    let since = api.get(&format!("/api/workspaces/{workspace}/diff?from={step}")).json();
    assert!(text_of(&since["patch"]).contains("-one\n+two"), "{since}");
}

#[test]
fn a_secret_file_is_shown_to_the_person_and_not_to_the_token() {
    let rig = Rig::new();
    rig.write(".env", "A=hunter1\n");
    rig.write("show.sh", "grep -rs ^A= .; sleep 0.2; grep -rs ^B= .; sleep 0.2\n");
    let served = serve(&rig, &[]);
    let (mut api, mut stream) = (served.connect(), served.connect());
    stream.get("/api/events");
    let workspace = workspace(&mut api);
    let first =
        text_of(&api.post(&format!("/api/workspaces/{workspace}/snapshots"), json!({})).json()["checkpoint"]);
    let session =
        text_of(&api.post("/api/sessions", json!({ "workspace": workspace })).json()["summary"]["id"]);
    rig.script([
        read(".env"),
        write(".env", "A=hunter2\n"),
        bash("echo B=hunter3 >> .env"),
        bash("sh show.sh"),
        write("a.txt", "one\n"),
    ]);
    api.post(&format!("/api/sessions/{session}/messages"), json!({ "text": "Go" })).json();
    let updates = Value::from(updates_until(&mut stream, "turn-end")).to_string();
    assert!(!updates.contains("hunter") && updates.contains("show.sh"), "{updates}");

    let diff = api.get(&format!("/api/workspaces/{workspace}/diff?from={first}")).json();
    assert!(text_of(&diff["patch"]).contains("+one") && diff["left_out"] == json!([".env"]), "{diff}");
    let trace = api.get(&format!("/api/sessions/{session}/trace")).json();
    let records = trace.as_array().unwrap().iter().map(|it| format!("trace/{}", text_of(&it["event"])));
    let of_session = ["messages", "trace", "trace/diff"].map(|route| format!("sessions/{session}/{route}"));
    let of_folder =
        ["timeline".into(), format!("diff?from={first}")].map(|it| format!("workspaces/{workspace}/{it}"));
    for route in records.chain(of_session).chain(of_folder) {
        let answer = api.get(&format!("/api/{route}")).json().to_string();
        assert!(!answer.contains("hunter"), "{route}: {answer}");
    }
    let preview =
        api.post(&format!("/api/sessions/{session}/rewind"), json!({ "to": "1" })).json().to_string();
    assert!(preview.contains(".env") && !preview.contains("hunter"), "{preview}");
    assert!(rig.coppice(&["diff", &first]).succeeded().out.contains("+A=hunter2\n+B=hunter3"));
    assert!(rig.said(&session, "tool")[0].contains("hunter1"));

    rig.json(&["run", "--session", &session, "/permission read-only"]);
    rig.script([read(".env"), write(".env", "A=hunter4\n")]);
    api.post(&format!("/api/sessions/{session}/messages"), json!({ "text": "Again" })).json();
    let updates = Value::from(updates_until(&mut stream, "\"approval\":{")).to_string();
    let waiting = api.get(&format!("/api/sessions/{session}")).json();
    assert!(
        waiting["approval"].is_object() && !format!("{waiting}{updates}").contains("hunter"),
        "{updates}"
    );
}

#[test]
fn the_token_applies_restores_and_merges_only_if_the_person_said_so() {
    let rig = Rig::new();
    rig.write("README.md", "Shop\n");
    for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "Start"]] {
        rig.git(arguments);
    }
    let session = rig.start("Make a file", [write("a.txt", "one\n")]);
    let rewind = format!("/api/sessions/{session}/rewind");

    let plain = serve(&rig, &[]);
    let mut api = plain.connect();
    let preview = api.post(&rewind, json!({ "to": "1" })).json();
    assert_eq!(actions(&preview), ["delete a.txt"]);
    let refused = api.post(&rewind, json!({ "to": "1", "apply": true }));
    assert!(refused.status == 403 && refused.body.contains("--trust-token") && rig.exists("a.txt"));
    let branch = text_of(
        &api.post("/api/branches", json!({ "session": session, "name": "idea", "notes": "Try" })).json()["id"],
    );
    let listed = api.get("/api/branches").json()[0].clone();
    assert_eq!((&listed["name"], &listed["notes"]), (&json!("idea"), &json!("Try")));
    let creation = api.get("/api/operations").json()[0].clone();
    assert_eq!((&creation["kind"], &creation["branch"]), (&json!("create"), &json!(branch)));
    let recover = format!("/api/operations/{}/recover", text_of(&creation["id"]));
    assert_eq!(api.post(&recover, json!({})).status, 403);
    assert_eq!(api.get(&format!("/api/branches/{branch}")).json()["ahead"], 0);
    let (act, discard) =
        (format!("/api/branches/{branch}/actions"), json!({ "action": { "kind": "discard" } }));
    assert_eq!(
        api.post(&format!("/api/branches/{branch}/preview"), discard.clone()).json()["obstacles"],
        json!([])
    );
    assert_eq!(api.post(&act, discard.clone()).status, 403);

    let trusted = serve(&rig, &["--trust-token"]);
    let mut api = trusted.connect();
    assert_eq!(api.post(&recover, json!({})).json()["state"], "succeeded");
    assert_eq!(api.post(&act, discard).json()["state"], "succeeded");
    let own = text_of(&listed["own"]["session"]);
    rig.window().call(EditSession { session: own.as_str().into(), edit: SessionEdit::Archived(true) });
    let own = format!("/api/sessions/{own}");
    assert_eq!(api.get(&own).json()["summary"]["archived"], true);
    api.post(&format!("/api/branches/{branch}/unarchive"), json!({})).json();
    assert_eq!(api.get(&own).json()["summary"]["archived"], false);
    assert_eq!(api.post(&rewind, json!({ "to": "1", "apply": true, "token": "old" })).status, 409);
    api.post(&rewind, json!({ "to": "1", "apply": true })).json();
    assert!(!rig.exists("a.txt"));
    api.post(&format!("/api/sessions/{session}/redo"), json!({ "apply": true })).json();

    let workspace = text_of(&api.get(&format!("/api/sessions/{session}")).json()["summary"]["workspace"]);
    let base = format!("/api/workspaces/{workspace}");
    let saved = api.post(&format!("{base}/snapshots"), json!({})).json()["checkpoint"].clone();
    rig.write("a.txt", "two\n");
    // A slip in a field's name must not widen a rollback to the whole folder.
    let slip =
        api.post(&format!("{base}/rollback"), json!({ "checkpoint": saved, "path": ["b"], "apply": true }));
    assert!(slip.status == 400 && slip.body.contains("path"), "{slip:?}");
    api.post(&format!("{base}/rollback"), json!({ "checkpoint": saved, "apply": true })).json();
    assert_eq!(rig.read("a.txt"), "one\n");
    api.post(&format!("{base}/rollback/undo"), json!({ "apply": true })).json();
    assert_eq!(rig.read("a.txt"), "two\n");
}

#[test]
fn only_a_browser_that_came_by_a_link_is_the_person() {
    let rig = Rig::new();
    rig.coppice(&["serve", "--link"]).failed_with("No server is running");
    let served = serve(&rig, &["--trust-token"]);
    let (mut api, mut page) = (served.connect(), as_person(&rig, &served));
    let code = link_code(&rig);
    let tries = [json!("lock"), json!(served.token), code.clone(), code];
    assert_eq!(tries.map(|code| api.post("/api/sign-in", code).status), [401, 401, 200, 401]);

    let old = link_code(&rig);
    let codes = rig.home().join("serve").join(served.address.rsplit(':').next().unwrap());
    let file = std::fs::File::options().write(true).open(codes.join(text_of(&old))).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(api.post("/api/sign-in", old).status, 401);

    let create = json!({ "method": "create-session", "params": { "workspace": workspace(&mut api), "permission": "danger-full-access" } });
    assert_eq!(served.connect().post("/api/call", create.clone()).status, 403);
    let wide = text_of(&page.post("/api/call", create).json()["Ok"]["summary"]["id"]);
    for text in ["Do anything", "/permission auto"] {
        assert_eq!(api.post(&format!("/api/sessions/{wide}/messages"), json!({ "text": text })).status, 403);
    }

    // The agent's shell can neither read a waiting code nor make one.
    let waiting = text_of(&link_code(&rig));
    rig.start("Look around", [bash(&format!("ls {0}; touch {0}/abc", codes.display()))]);
    assert!(!rig.results()[0].contains(&waiting) && !codes.join("abc").exists());
}

#[test]
fn strangers_and_bad_requests_are_refused() {
    let rig = Rig::new();
    let served = serve(&rig, &[]);
    let token = format!("Authorization: Bearer {}\r\n", served.token);
    let status = |path: &str, headers: &str| {
        Connection { headers: headers.into(), ..served.connect() }.get(path).status
    };
    for (headers, expected) in [
        ("Host: localhost:9999\r\nOrigin: http://localhost:9999\r\n", 200),
        ("Host: [::1]:9999\r\n", 200),
        ("Host: localhost.example.com\r\n", 403),
        ("Host: localhost:9999\r\nOrigin: http://localhost:3000\r\n", 403),
        ("Host: localhost:9999\r\nOrigin: null\r\n", 403),
        ("", 403),
    ] {
        assert_eq!(status("/api/sessions", &format!("{headers}{token}")), expected, "{headers}");
    }
    for path in ["/api/sessions", "/api/events", "/api/branches"] {
        assert_eq!(status(path, "Host: localhost\r\n"), 401);
        assert_eq!(status(path, "Host: localhost\r\nAuthorization: Bearer wrong\r\n"), 401);
    }
    assert_eq!(status("/", "Host: example.com\r\n"), 403);
    assert_eq!(status("/../../Cargo.toml", "Host: localhost\r\n"), 404);

    let mut api = served.connect();
    assert!(api.get("/").head.contains("frame-ancestors 'none'"));
    assert_eq!(api.get("/api/sessions/nothing").status, 404);
    assert_eq!(api.get("/api/workspaces/..%2Fother/timeline").status, 404);
    assert_eq!(api.get("/api/workspaces/any/timeline?limit=many").status, 400);
    assert_eq!(api.send("POST /api/sessions", 1, "{").status, 400);
    assert_eq!(api.send("POST /api/sessions", 9 << 20, "").status, 413);
    let port = served.address.rsplit(':').next().unwrap();
    rig.coppice(&["serve", "--port", port]).failed_with("--port");
}

#[test]
fn the_description_is_whole_and_every_route_in_it_needs_the_token() {
    let rig = Rig::new();
    let served = serve(&rig, &[]);
    let stranger = || Connection { headers: "Host: localhost\r\n".into(), ..served.connect() };
    let answer = stranger().get("/api/openapi.json");
    let description = answer.json();
    for reference in answer.body.split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(description.pointer(pointer).is_some(), "{pointer}");
    }
    assert!(description["components"]["schemas"]["TimelineNode"]["properties"]["author"].is_object());
    assert_eq!(description["paths"]["/api/sessions"]["get"]["operationId"], "list_sessions");
    for (path, methods) in description["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            let what = format!("{} {}", method.to_uppercase(), path.replace(['{', '}'], ""));
            assert_eq!(stranger().send(&what, 0, "").status, 401, "{what}");
        }
    }
}
