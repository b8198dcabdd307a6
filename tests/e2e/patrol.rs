//! Browser patrols, in a real Chromium against a shop on loopback.

use std::{
    cell::RefCell,
    io::Write,
    path::Path,
    process::Stdio,
    sync::{Arc, Mutex},
};

use coppice_protocol::{ListPatrols, OpenWorkspace};
use coppice_testkit::{Say, Site, wait_until};
use serde_json::{Value, json};

use crate::{
    rig::{Ran, Rig, text_of},
    workflows::harness::kill_at_each_entry,
};

const PASSWORD: &str = "tern&plover-41";
const BUTTON: &str = "<button id=restock>Restock</button>";

/// A sign-in, a slow page of orders that shows the password in red, and a button that has an effect.
pub struct Shop {
    site: Site,
    pub buttons: Arc<Mutex<String>>,
}

impl Shop {
    pub fn open(rig: &Rig) -> Self {
        let buttons = Arc::new(Mutex::new(BUTTON.to_owned()));
        let shown = buttons.clone();
        let site = Site::answering(move |request| {
            let page = |body: &str| {
                Site::page("text/html", format!("<!doctype html><body style='font: 24px sans-serif'>{body}"))
            };
            let go = |place: &str| (format!("303 See Other\r\nLocation: {place}"), Vec::new());
            match request.split(' ').nth(1).unwrap() {
                "/" => page(
                    "<form method=post action=/session><label>Name <input name=user></label> \
                     <input name=secret type=password> <button>Sign in</button></form>",
                ),
                "/session" if request.ends_with("user=ann&secret=tern%26plover-41") => {
                    go("/orders\r\nSet-Cookie: in=yes")
                }
                "/orders" if request.contains("in=yes") => page(&format!(
                    "<h1 style='background: #0f0'>Orders</h1><p style='background: #f00'>Signed in with tern&amp;plover-41</p>\
                     <form method=post action=/restock><input name=code>{}</form><ul></ul><script>setTimeout(() => \
                     document.querySelector('ul').innerHTML = '<li>Rope<li>Tar', 300)</script>",
                    shown.lock().unwrap()
                )),
                "/restock" if request.contains("in=yes") => go("/done"),
                "/done" => page("Shelves filled"),
                path if path.starts_with("/away?") => go(&path[6..]),
                _ => ("403 Forbidden\r\nContent-Type: text/html".into(), b"Who are you?".into()),
            }
        });
        // Whatever the browser might want for itself, it finds no other host.
        let arguments = r#"["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"]"#;
        std::fs::write(
            rig.home().join("config.toml"),
            format!("[plugins.patrol]\nheadless = true\narguments = {arguments}\n"),
        )
        .unwrap();
        store_password(rig, &site.url);
        Self { site, buttons }
    }

    fn restocks(&self) -> Vec<String> {
        self.site.requests().into_iter().filter(|request| request.starts_with("POST /restock")).collect()
    }

    /// As the DSH Patrol plugin writes one.
    pub fn inspection(&self) -> Value {
        let step = |at: u32, name: &str, tool: &str, arguments: Value| json!({ "id": format!("step-{at:03}"), "kind": "tool", "name": name, "tool": format!("browser_{tool}"), "arguments": arguments, "recordedAt": "2026-09-01T08:00:00.000Z" });
        let mut steps = [
            step(
                1,
                "Enter the name",
                "type",
                json!({ "selector": "[name=user]", "text": "ann", "clear": true }),
            ),
            step(
                2,
                "Enter the password",
                "type_credential",
                json!({ "selector": "[name=secret]", "credentialRef": "${credential:shop}" }),
            ),
            step(3, "Sign in", "click", json!({ "selector": "button" })),
            step(4, "Let it settle", "wait", json!({ "timeoutMs": 50 })),
            step(5, "读取订单", "read_page", json!({})),
            step(6, "Count the orders", "count", json!({ "selector": "li" })),
        ];
        steps[4]["expectation"] = json!({ "mode": "contains", "value": "Rope", "caseSensitive": false });
        steps[5]["expectation"] =
            json!({ "mode": "contains", "value": "2 element(s)", "caseSensitive": false });
        json!({
            "schemaVersion": "0.2", "id": "Shop", "name": "Evening orders", "description": "Signs in and counts.",
            "status": "ready", "target": { "type": "browser", "url": self.site.url }, "expectedResult": "Two orders wait.",
            "artifacts": ["markdown-report"], "auth": { "mode": "secret-ref" }, "steps": steps,
            "schedule": { "enabled": true, "cron": "30 8 29 2 *" }, "metadata": { "createdAt": "2026-09-01T08:00:00.000Z" },
        })
    }

    /// Signs in, and then takes these steps.
    pub fn add(&self, rig: &Rig, more: Value) {
        let sign_in = json!([
            { "name": "Open the shop", "action": "navigate", "value": self.site.url },
            { "name": "Enter the name", "action": "type", "selector": "[name=user]", "value": "ann" },
            { "name": "Enter the password", "action": "type-credential", "selector": "[name=secret]", "value": "shop" },
            { "name": "Sign in", "action": "press", "value": "Enter", "expect": { "value": "Rope" } },
        ]);
        let steps = [sign_in, more].map(|steps| steps.as_array().unwrap().clone()).concat();
        add(rig, json!({ "id": "shop", "name": "Morning orders", "description": "Signs in and restocks.", "steps": steps })).succeeded();
    }
}

fn store_password(rig: &Rig, origin: &str) {
    let mut child =
        rig.command(&["patrol", "credential", "shop", origin]).stdin(Stdio::piped()).spawn().unwrap();
    writeln!(child.stdin.take().unwrap(), "{PASSWORD}").unwrap();
    Ran::of(child).succeeded();
}

fn add(rig: &Rig, runbook: Value) -> Ran {
    rig.write("runbook.json", runbook.to_string());
    rig.coppice(&["patrol", "add", "runbook.json", "--force"])
}

pub fn restock() -> Value {
    let locator = json!({ "text": "Restock", "tag": "button" });
    json!({ "name": "Restock", "action": "click", "selector": "#restock", "locator": locator, "expect": { "value": "Shelves filled" } })
}

/// With no model set up.
fn replay(rig: &Rig) -> Ran {
    Ran::of(
        rig.command(&["patrol", "run", "shop", "--json"])
            .env_remove("COPPICE_BASE_URL")
            .env_remove("COPPICE_MODEL")
            .spawn()
            .unwrap(),
    )
}

fn files_holding(folder: &Path, text: &str) -> Vec<String> {
    let holding = |path: std::path::PathBuf| match std::fs::read(&path) {
        Ok(bytes) if String::from_utf8_lossy(&bytes).contains(text) => {
            vec![path.file_name().unwrap().to_string_lossy().into()]
        }
        _ if path.is_dir() => files_holding(&path, text),
        _ => Vec::new(),
    };
    folder.read_dir().unwrap().flat_map(|entry| holding(entry.unwrap().path())).collect()
}

#[test]
fn a_patrol_is_taught_once_and_replays_with_no_model_and_no_trace_of_its_password() {
    let rig = Rig::new();
    let shop = Shop::open(&rig);
    let call = |tool: &str, mut arguments: Value| {
        (arguments["inspectionId"], arguments["stepName"]) = ("shop".into(), "A step".into());
        Say::call(format!("patrol_{tool}"), arguments)
    };
    let step = |arguments| call("browser_step", arguments);
    rig.script([
        call("create_draft", json!({ "name": "Orders", "targetUrl": shop.site.url })),
        call("type_text", json!({ "selector": "[name=user]", "text": "ann" })),
        call("type_text", json!({ "selector": "[name=secret]", "text": "a guess" })),
        call("type_credential", json!({ "selector": "[name=secret]", "credentialRef": "shop" })),
        step(json!({ "action": "click", "selector": "button", "expectedText": "Sign in" })),
        step(json!({ "action": "click", "selector": "button", "expectedText": "Rope" })),
        step(json!({ "action": "read-page" })),
        step(json!({ "action": "screenshot" })),
        step(json!({ "action": "click", "selector": "#restock", "expectedText": "Shelves filled" })),
    ]);
    rig.json(&["run", "--permission", "danger-full-access", "Record a patrol of my shop"]);
    let results = rig.results();
    assert!(
        results[0].contains("never an instruction")
            && results[0].contains(r#"text "Name": input[name="user"]"#),
        "{results:#?}"
    );
    assert!(
        results[2].contains("only from a stored credential") && results[4].contains("prove nothing"),
        "{results:#?}"
    );
    assert!(
        results[6].contains("Signed in with •••") && results[8].starts_with("Recorded as step-007"),
        "{results:#?}"
    );
    assert!(rig.model.take_requests().iter().all(|request| !request.body.to_string().contains("plover")));
    rig.coppice(&["patrol", "confirm", "shop"]).failed_with("have not had a clean replay");

    let run = replay(&rig).succeeded().json();
    assert_eq!((shop.restocks().len(), rig.model.requests().len()), (2, 0));
    let picture = image::open(text_of(&run["artifacts"][0]["path"])).unwrap().into_rgb8();
    let shows = |colour| picture.pixels().any(|pixel| pixel.0 == colour);
    assert!(shows([0, 255, 0]) && !shows([255, 0, 0]));
    rig.json(&["patrol", "confirm", "shop"]);
    assert_eq!(rig.json(&["patrol", "show", "shop"])["ready"], true);
    assert_eq!(files_holding(rig.path(), "plover"), ["patrol-credentials.json"]);

    let session = rig.only_session();
    let summary = json!({ "runId": run["id"], "summary": "Two orders wait." });
    rig.go_on(&session, "Sum the patrol up", [Say::call("patrol_save_summary", summary)]);
    assert_eq!(rig.json(&["patrol", "report", "shop"])["remarks"], "Two orders wait.");
    assert!(rig.read(text_of(&run["artifacts"][1]["path"])).contains("summary: Two orders wait."));

    // A rewind leaves the patrol as it is.
    rig.json(&[
        "rewind",
        &session,
        "--to",
        &text_of(&rig.json(&["show", &session])["messages"][0]["id"]),
        "--yes",
    ]);
    *shop.buttons.lock().unwrap() = "<p>Now with nets</p><button id=refill>Restock</button>".into();
    replay(&rig).succeeded();
    let report = rig.json(&["patrol", "report", "shop"]);
    assert_eq!(
        (&report["steps"][6]["healed"], &report["steps"][4]["changes"][0]),
        (&json!("#refill"), &json!("+ Now with nets"))
    );
    assert_eq!(rig.json(&["patrol", "show", "shop"])["steps"][6]["selector"], "#restock");
    rig.json(&["patrol", "selector", "shop", "step-007", "#refill"]);
    assert_eq!(rig.json(&["patrol", "show", "shop"])["ready"], false);
}

#[test]
fn a_runbook_that_could_not_run_is_refused_with_its_step() {
    let rig = Rig::new();
    let with = |step: Value| json!({ "id": "a", "steps": [{ "action": "navigate", "value": "https://shop.example.com/" }, step] });
    add(&rig, with(json!({ "action": "click", "selector": "a" })))
        .failed_with("Step 2: A click needs an expectation");
    add(&rig, with(json!({ "action": "navigate", "value": "https://example.org" })))
        .failed_with("outside the patrol's origins");
    add(&rig, with(json!({ "action": "navigate", "value": "file:///notes.txt" })))
        .failed_with("starts with http");
    add(&rig, with(json!({ "action": "wait", "when": { "step": "step-001", "value": "x" } })))
        .failed_with("reads or counts");
    add(&rig, with(json!({ "action": "wait", "selektor": "a" }))).failed_with("unknown field `selektor`");
    let mut forged = with(json!({ "action": "wait" }));
    forged["ready"] = true.into();
    add(&rig, forged).succeeded();
    assert_eq!(rig.json(&["patrol", "show", "a"])["ready"], false);
    rig.coppice(&["patrol", "schedule", "a", "daily"]).failed_with("is not a schedule");
    rig.json(&["patrol", "delete", "a"]);
    assert_eq!(rig.json(&["patrol", "list"])["patrols"], json!([]));
}

#[test]
fn a_draft_that_the_agent_starts_waits_for_the_person_who_must_also_approve_its_end() {
    let rig = Rig::new();
    let shop = Shop::open(&rig);
    shop.add(&rig, json!([]));
    let core = rig.window();
    let session = core.new_session();
    rig.script([Say::call("patrol_run", json!({ "inspectionId": "shop" }))]);
    core.turn(&session, "Run the patrol");
    wait_until("it asks", || {
        rig.json(&["workflow", "status"])["gates"][0]["title"] == "Replay these steps in a browser?"
    });
    drop(core);
    for (permission, status) in [("workspace-write", "waiting"), ("danger-full-access", "aborted")] {
        rig.script([Say::call("patrol_abort_run", json!({ "inspectionId": "shop" }))]);
        rig.json(&["run", "--permission", permission, "End the patrol"]);
        assert_eq!(rig.json(&["workflow", "status"])["status"], status);
    }
    assert!(shop.site.requests().is_empty());
}

#[test]
#[ignore = "slow"]
fn twins_are_not_guessed_between_and_nothing_leaves_the_listed_origins() {
    let rig = Rig::new();
    let (shop, other) = (Shop::open(&rig), Site::start(|_| Site::page("text/html", "Elsewhere")));
    let mut click = restock();
    click["timeout_ms"] = 4000.into();
    shop.add(&rig, json!([click]));
    *shop.buttons.lock().unwrap() = "<button>Restock</button><button>Restock</button>".into();
    replay(&rig).failed_with("2 elements read \"Restock\"");
    assert!(
        shop.restocks().is_empty() && rig.json(&["patrol", "report", "shop"])["steps"][4]["picture"] == true
    );

    shop.add(
        &rig,
        json!([{ "action": "navigate", "value": format!("{}/away?{}", shop.site.url, other.url) }]),
    );
    replay(&rig).failed_with("which this patrol does not list");
    *shop.buttons.lock().unwrap() =
        format!("<iframe src={0}></iframe><a id=restock target=_blank href={0}>Restock</a>", other.url);
    shop.add(&rig, json!([restock()]));
    replay(&rig).failed_with("which this patrol does not list");
    store_password(&rig, &other.url);
    replay(&rig).failed_with("The credential is for");
    assert_eq!(other.requests(), [""; 0]);
}

#[test]
#[ignore = "slow"]
fn a_checkpoint_outlasts_the_process_and_a_condition_skips_a_step() {
    let rig = Rig::new();
    let shop = Shop::open(&rig);
    shop.add(
        &rig,
        json!([
            { "action": "count", "selector": "li", "expect": { "mode": "equals", "value": "2" } },
            { "action": "checkpoint", "value": "Never asked", "when": { "step": "step-005", "mode": "matches", "value": "^0$" } },
            { "action": "checkpoint", "value": "The code, please", "selector": "[name=code]" },
            restock(),
        ]),
    );
    let waiting = replay(&rig).json();
    assert!(text_of(&waiting["gates"][0]["text"]).contains("The code, please"), "{waiting}");
    rig.coppice(&["workflow", "answer", &text_of(&waiting["id"]), "continue", "-m", "492817"]).succeeded();
    assert!(matches!(&shop.restocks()[..], [only] if only.ends_with("code=492817")));
    assert_eq!(rig.json(&["patrol", "report", "shop"])["steps"][5]["status"], "skipped");
}

#[test]
#[ignore = "slow"]
fn only_a_confirmed_patrol_runs_on_its_schedule() {
    let rig = Rig::new();
    let shop = Shop::open(&rig);
    add(&rig, json!({ "id": "draft", "schedule": "* * * * *", "steps": [{ "action": "navigate", "value": shop.site.url }] })).succeeded();
    shop.add(&rig, json!([restock()]));
    let first = replay(&rig).succeeded().json();
    rig.json(&["patrol", "confirm", "shop"]);
    rig.json(&["patrol", "schedule", "shop", "* * * * *"]);
    let core = rig.window();
    let workspace = core.call(OpenWorkspace { path: rig.root().to_string_lossy().into() }).id;
    let patrols = || core.call(ListPatrols { workspace: workspace.clone() }).patrols;
    wait_until("it has run again", || patrols()[1].last.as_ref().unwrap().run != first["id"]);
    assert!(patrols()[0].last.is_none() && patrols()[1].proven);
}

#[test]
#[ignore = "slow"]
fn after_a_kill_a_click_repeats_only_when_the_person_says_so() {
    let (shop, asked) = (RefCell::new(None), RefCell::new(Vec::new()));
    let prepare = || {
        let rig = Rig::new();
        shop.borrow_mut().insert(Shop::open(&rig)).add(&rig, json!([restock()]));
        rig
    };
    let choose = |gate: &Value| {
        asked.borrow_mut().push(text_of(&gate["title"]));
        "repeat"
    };
    let restocks = |_: &Rig, _: &Value| shop.borrow().as_ref().unwrap().restocks().len();
    assert_eq!(kill_at_each_entry(prepare, &["patrol", "run", "shop"], choose, restocks), 1);
    assert!(
        asked.borrow().iter().all(|title| title == "Interrupted: Sign in" || title == "Interrupted: Restock")
    );
    assert!(std::env::var_os("COPPICE_KILL_ALL").is_none() || asked.borrow().len() == 2);
}

#[test]
fn an_inspection_comes_in_as_a_draft_however_it_was_saved_and_goes_out_again() {
    let rig = Rig::new();
    let shop = Shop::open(&rig);
    let text = format!("{:#}", shop.inspection());
    let import = |text: &str| {
        rig.write("inspection.json", text);
        rig.coppice(&["patrol", "import", "inspection.json", "--force", "--json"])
    };
    let first = import(&text).succeeded();
    assert!(first.err.contains("Step 3: The click expected nothing"), "{}", first.err);
    let runbook = first.json();
    assert_eq!((&runbook["ready"], &runbook["schedule"]), (&json!(false), &json!("30 8 29 2 *")));
    assert_eq!(
        import(&format!("\u{feff}\r\n{}\r\n", text.replace('\n', "\r\n\r\n"))).succeeded().json(),
        runbook
    );
    for (right, wrong, words) in [
        ("\"0.2\"", "\"0.3\"", "only 0.1 and 0.2"),
        ("\"browser\"", "\"desktop\"", "unknown variant `desktop`"),
        ("\"timeoutMs\": 50", "\"timeoutMs\": \"soon\"", "expected u64 at line"),
        ("browser_count", "browser_eval", "Step 6: A patrol cannot do this"),
    ] {
        let refused = import(&text.replace(right, wrong));
        assert!(refused.code != 0 && (refused.out.clone() + &refused.err).contains(words), "{}", refused.err);
    }

    rig.coppice(&["patrol", "confirm", "shop"]).failed_with("have not had a clean replay");
    replay(&rig).succeeded();
    rig.json(&["patrol", "confirm", "shop"]);
    let exported: Value =
        serde_json::from_str(&rig.coppice(&["patrol", "export", "shop"]).succeeded().out).unwrap();
    assert_eq!((&exported["status"], &exported["auth"]["mode"]), (&json!("ready"), &json!("secret-ref")));
    assert_eq!(exported["steps"][2]["arguments"]["credentialRef"], "${credential:shop}");

    let (id, path) =
        (json!({ "inspectionId": "shop" }), json!({ "inspectionId": "shop", "path": "out/shop.json" }));
    rig.script([
        Say::call("patrol_export", path.clone()),
        Say::call("patrol_delete", id),
        Say::call("patrol_import", path),
    ]);
    rig.json(&["run", "--permission", "danger-full-access", "Move my patrol through a file"]);
    let again = rig.json(&["patrol", "show", "shop"]);
    assert_eq!((&again["ready"], &again["schedule"]), (&json!(false), &json!("")), "{:?}", rig.results());
    assert_eq!(again["steps"][6]["expect"], runbook["steps"][6]["expect"]);
}

#[test]
fn an_id_that_is_taken_has_a_code_of_its_own_and_the_hint_to_force() {
    let rig = Rig::new();
    let open = json!({ "name": "Open", "action": "navigate", "value": "http://127.0.0.1/" });
    add(&rig, json!({ "id": "shop", "name": "Shop", "steps": [open] })).succeeded();
    rig.coppice(&["patrol", "add", "runbook.json"]).failed_with("--force replaces it");
    let core = rig.window();
    let workspace =
        core.call(coppice_protocol::OpenWorkspace { path: rig.root().to_string_lossy().into() }).id;
    let again = coppice_protocol::AddPatrol { workspace, path: "runbook.json".into(), replace: false };
    assert_eq!(json!(core.try_call(again).unwrap_err().code), "taken");
}
