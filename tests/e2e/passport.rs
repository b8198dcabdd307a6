//! Task passports and packs.

use std::{
    path::PathBuf,
    process::Command,
    time::{Duration, SystemTime},
};

use coppice_testkit::Say;
use serde_json::{Value, json};

use crate::{
    rig::{Ran, Rig, text_of},
    work_state::command,
};

pub const ID: &str = "TP-2222-3333";

pub fn file(rig: &Rig, id: &str) -> PathBuf {
    rig.home().join(format!("passports/{id}.json"))
}

pub fn stored(rig: &Rig, id: &str) -> Value {
    serde_json::from_str(rig.read(file(rig, id)).trim_start_matches('\u{feff}')).unwrap()
}

/// As another program would, with a byte order mark and CRLF.
pub fn write_outside(rig: &Rig, version: u32, fields: Value) {
    let mut passport = json!({
        "id": ID, "version": version, "title": "Move", "goal": "Move the shop", "current_state": "Started", "harness": "other",
        "created_at": "2026-01-01T00:00:00Z", "next_steps": ["Pack"], "x_theirs": { "a": [1] },
        "facts": [{ "claim": "Port is free", "verified": true }, { "claim": "HTTP is text", "verified": true, "scope": "universal" }],
    });
    passport.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let temporary = file(rig, ID).with_extension("tmp");
    rig.write(&temporary, format!("\u{feff}{passport:#}\n").replace('\n', "\r\n"));
    std::fs::rename(temporary, file(rig, ID)).unwrap();
}

fn with_passport() -> Rig {
    let rig = Rig::new();
    write_outside(&rig, 1, json!({}));
    rig
}

fn open() -> Say {
    Say::call("task_passport_open", json!({ "passport_id": ID }))
}

fn save(expected: u32, mut state: Value) -> Say {
    state["id"] = json!(ID);
    Say::call("task_passport_checkpoint", json!({ "state": state, "expected_version": expected }))
}

fn landed_id(text: &str) -> String {
    text.strip_prefix("Landed as ").unwrap()[..12].to_owned()
}

#[test]
fn a_patch_keeps_the_rest_and_a_bad_one_writes_nothing() {
    let rig = with_passport();
    let bad = json!({ "goal": "", "facts": [{ "claim": "x" }], "next_steps": "one" });
    rig.start(
        &format!("Take over {ID}"),
        [open(), save(1, bad), save(1, json!({})), save(2, json!({ "current_state": "Half" }))],
    );
    let results = rig.results();
    assert!(
        results[0].contains("\"state_version\":1")
            && rig.model.requests()[0].tools().contains(&"task_passport_open".into())
    );
    assert!(
        ["`goal`", "`facts[0]`", "`next_steps`"].iter().all(|fault| results[1].contains(fault)),
        "{results:?}"
    );
    let now = stored(&rig, ID);
    let kept = json!([
        now["version"],
        now["current_state"],
        now["goal"],
        now["x_theirs"],
        now["created_at"],
        now["harness"]
    ]);
    assert_eq!(kept, json!([3, "Half", "Move the shop", { "a": [1] }, "2026-01-01T00:00:00Z", "coppice"]));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file(&rig, ID).metadata().unwrap()) & 0o777, 0o600);

    assert!(
        command(&rig, &format!("/passport history {ID}"))
            .lines()
            .next()
            .unwrap()
            .ends_with("coppice  current_state")
    );
    command(&rig, &format!("/passport revert {ID} 1"));
    assert_eq!(
        (&stored(&rig, ID)["version"], &stored(&rig, ID)["current_state"]),
        (&json!(4), &json!("Started"))
    );
    command(&rig, "/passport new Move");
    rig.coppice(&["run", "/passport move"]).failed_with("Several passports");
}

#[test]
fn separate_changes_merge_and_the_same_field_conflicts() {
    let rig = with_passport();
    let session = rig.start("Open it", [open()]);
    write_outside(&rig, 2, json!({ "current_state": "Theirs", "next_steps": ["Pack", "Drive"] }));
    let merging =
        json!({ "goal": "Move it all", "current_state": "Started", "next_steps": ["Plan", "Pack"] });
    rig.go_on(&session, "Save", [save(1, json!({ "current_state": "Mine" })), save(1, merging)]);
    assert!(rig.model.last_request().text().contains("ahead of this conversation, at version 2"));
    assert!(
        rig.results()[1].contains(
            "conflict: expected task passport version 1, found 2\n`current_state` is now: \"Theirs\""
        )
    );
    let now = stored(&rig, ID);
    assert_eq!(
        json!([now["version"], now["goal"], now["current_state"], now["next_steps"]]),
        json!([3, "Move it all", "Theirs", ["Plan", "Pack", "Drive"]])
    );
}

#[test]
fn a_rewind_leaves_the_passport_and_the_model_is_told() {
    let rig = with_passport();
    let session = rig.start("Save", [open(), save(1, json!({ "current_state": "Half" }))]);
    let report = rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert!(report["warnings"].to_string().contains(ID) && stored(&rig, ID)["version"] == 2);
    rig.go_on(&session, "Again", []);
    assert!(rig.model.last_request().text().contains("ahead of this conversation, at version 2"));
}

#[test]
fn a_lock_holds_while_its_owner_lives_and_is_cleared_when_stale() {
    let rig = with_passport();
    let lock = file(&rig, ID).with_extension("json.lock");
    let hold = |text: String| {
        rig.write(&lock, text);
        std::fs::File::options()
            .write(true)
            .open(&lock)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(60))
            .unwrap();
    };
    let add = format!("/passport add {ID} next Unpack");
    hold(json!({ "pid": std::process::id() }).to_string());
    rig.coppice(&["run", &add]).failed_with("busy");
    let mut ended = rig.spawn(&["--version"]);
    ended.wait().unwrap();
    for stale in [json!({ "pid": ended.id() }).to_string(), "{\"pi".into()] {
        hold(stale);
        command(&rig, &add);
    }
    assert!(stored(&rig, ID)["version"] == 3 && lock.parent().unwrap().read_dir().unwrap().count() == 1);
}

fn pack(out: &str, more: Value) -> Say {
    let mut arguments = json!({ "passport_id": ID, "out": out });
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Say::call("task_passport_pack", arguments)
}

fn luggage(rig: &Rig) -> Value {
    rig.write("docs/说明 1.md", "Notes\r\n");
    rig.write("logo.bin", [0, 159, 146, 150]);
    json!({
        "files": ["docs/说明 1.md", "logo.bin"], "actor": "ops",
        "asks": [{ "what": "Which port?", "accept": "A number" }], "landing_checks": [{ "check": "Node runs" }],
    })
}

#[test]
fn a_handoff_lands_as_a_new_passport_and_its_receipt_comes_home() {
    let rig = with_passport();
    rig.start("Pack it", [pack("a.taskpack", luggage(&rig)), pack("a.taskpack.json", luggage(&rig))]);
    let mut id = String::new();
    for (name, folder) in [("a.taskpack", "taskpack-files"), ("a.taskpack.json", "taskpack-files-2")] {
        assert!(command(&rig, &format!("/passport check {name}")).starts_with("10 of 10"));
        assert!(command(&rig, &format!("/passport land {name}")).contains("preview") && !rig.exists(folder));
        id = landed_id(&command(&rig, &format!("/passport land {name} confirm")));
        let landed = stored(&rig, &id);
        let steps: Vec<_> = landed["next_steps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|step| text_of(step)[..4].to_owned())
            .collect();
        assert_eq!(steps, ["Land", "Chec", "Answ", "Pack"]);
        assert_eq!(
            json!([landed["facts"][0]["verified"], landed["facts"][1]["verified"]]),
            json!([false, true])
        );
        assert_eq!(rig.read(format!("{folder}/docs/说明_1.md")), "Notes\r\n");
    }

    let answer = json!({ "passport_id": id, "kind": "receipt", "asks": [{ "id": "a1", "status": "answered", "answer": "8080" }] });
    let land = |into: &str| Say::call("task_passport_land", json!({ "path": "r.taskpack", "into": into }));
    rig.start("Answer", [pack("r.taskpack", answer), land(&id), land(ID)]);
    assert!(rig.results()[1].contains(&format!("answers {ID}")), "{:?}", rig.results());
    assert_eq!(
        json!([stored(&rig, ID)["asks"][0]["answer"], stored(&rig, ID)["current_state"]]),
        json!(["8080", "Started"])
    );

    let session = rig
        .start("Land", [Say::call("task_passport_land", json!({ "path": "a.taskpack", "files_out": "in" }))]);
    assert!(rig.exists("in/logo.bin"), "{:?}", rig.results());
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert!(!rig.exists("in/logo.bin"));
}

#[test]
fn secrets_and_chats_are_not_packed_and_no_attachment_leaves_its_folder() {
    let rig = with_passport();
    rig.write(".env", "A=1");
    rig.write("token.txt", format!("ghp_{}", "a".repeat(24)));
    let refused = [
        (json!({ "files": [".env"] }), "holds secrets"),
        (json!({ "files": ["token.txt"] }), "credential"),
        (json!({ "files": [file(&rig, ID)] }), "Denied"),
        (json!({ "note": "Hi\nUser: hello" }), "chat"),
        (json!({ "asks": [{ "what": "Why?" }] }), "would answer it"),
    ];
    rig.start("Pack it", refused.iter().map(|(more, _)| pack("a.taskpack", more.clone())));
    assert!(
        rig.results().iter().zip(&refused).all(|(result, (_, why))| result.contains(why)),
        "{:?}",
        rig.results()
    );
    assert!(!rig.exists("a.taskpack") && stored(&rig, ID)["version"] == 1);

    command(&rig, &format!("/passport pack {ID} a.taskpack.json confirm"));
    let mut flat: Value = serde_json::from_str(&rig.read("a.taskpack.json")).unwrap();
    let absolute = rig.path().join("out.txt");
    for name in ["../out.txt", absolute.to_str().unwrap(), "C:\\out.txt", ".git/config"] {
        flat["attachments"] = json!([{ "name": name, "encoding": "utf8", "data": "x" }]);
        rig.write("bad.json", flat.to_string());
        rig.coppice(&["run", "/passport land bad.json confirm"]).failed_with("leads out");
    }
    flat["attachments"] = json!([{ "name": "a", "encoding": "utf8", "data": "x", "sha256": "00" }]);
    rig.write("bad.json", flat.to_string());
    rig.coppice(&["run", "/passport land bad.json confirm"]).failed_with("does not match");
    assert!(!rig.exists("taskpack-files") && command(&rig, "/passport").lines().count() == 1);
}

/// A script with the npm package's modules, the store's folder and the workspace at hand.
fn peer(rig: &Rig, script: &str) -> Command {
    let prelude = "import fs from 'node:fs';
        import { createDirectoryPassportProvider } from 'task-passport/store';
        import * as bag from 'task-passport/bag';
        import * as taskpack from 'task-passport/taskpack';
        const [directory, id] = process.argv.slice(2);
        process.chdir(process.argv[1]);
        const store = createDirectoryPassportProvider({ directory, lockTimeoutMs: 60000 });";
    let mut node = Command::new("node");
    node.current_dir(
        std::env::var_os("TASK_PASSPORT_PEER").expect("TASK_PASSPORT_PEER names a folder with the package"),
    );
    node.args(["--input-type=module", "-e", &format!("{prelude}\n{script}")]).args([
        rig.root(),
        rig.home().join("passports"),
        ID.into(),
    ]);
    node.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped());
    node
}

#[test]
#[ignore = "needs the npm package task-passport"]
fn peer_and_coppice_race_and_no_fact_is_lost() {
    let rig = with_passport();
    let script = "let written = 0;
        while (!fs.existsSync('stop')) {
          const { state } = await store.open(id);
          const facts = [...state.facts, { claim: `node ${process.pid} ${written}`, verified: true }];
          await store.save({ ...state, facts, harness: 'node' }, state.version).then(() => written++, (error) => {
            if (!error.message.startsWith('conflict')) throw error;
          });
          await new Promise((resolve) => setTimeout(resolve, 30));
        }
        console.log(written);";
    let nodes: Vec<_> = (0..3).map(|_| peer(&rig, script).spawn().unwrap()).collect();
    let ours: usize = std::thread::scope(|scope| {
        let rig = &rig;
        let add = move |writer, number| {
            rig.coppice(&["run", &format!("/passport add {ID} fact coppice {writer} {number}")]).code == 0
        };
        let writers: Vec<_> = (0..3)
            .map(|writer| scope.spawn(move || (0..25).filter(|number| add(writer, *number)).count()))
            .collect();
        writers.into_iter().map(|writer| writer.join().unwrap()).sum()
    });
    rig.write("stop", "");
    let theirs: u64 = nodes.into_iter().map(|node| Ran::of(node).succeeded().json().as_u64().unwrap()).sum();
    println!("{ours} writes by Coppice and {theirs} by Node");
    let (now, writes) = (stored(&rig, ID), ours + theirs as usize);
    assert!(ours > 0 && theirs > 0);
    assert_eq!(
        (now["version"].as_u64().unwrap() as usize, now["facts"].as_array().unwrap().len()),
        (1 + writes, 2 + writes)
    );
}

#[test]
#[ignore = "needs the npm package task-passport"]
fn peer_and_coppice_read_each_others_packs() {
    let rig = with_passport();
    rig.start("Pack it", [pack("a.taskpack", luggage(&rig)), pack("a.taskpack.json", luggage(&rig))]);
    let script = "const zipped = bag.readZip(fs.readFileSync('a.taskpack'));
        const flat = taskpack.fromFlat(fs.readFileSync('a.taskpack.json', 'utf8'), { strict: true });
        const { state } = await store.open(id);
        const asks = [{ ...state.asks[0], status: 'answered', answer: '8080' }];
        const files = [{ name: 'n/说明.txt', data: Buffer.from('From Node') }];
        const handoff = bag.buildBag({ state, files, actor: 'node', machine: 'elsewhere' });
        fs.writeFileSync('n.taskpack', bag.writeZip(handoff));
        fs.writeFileSync('n.taskpack.json', taskpack.toFlat(handoff));
        fs.writeFileSync('r.taskpack', bag.writeZip(bag.buildBag({ state, kind: 'receipt', asks })));
        console.log(JSON.stringify([zipped, flat].map((it) => taskpack.conformance(it).passed)));";
    assert_eq!(Ran::of(peer(&rig, script).spawn().unwrap()).succeeded().json(), json!([10, 10]));
    for name in ["n.taskpack", "n.taskpack.json", "r.taskpack"] {
        assert!(command(&rig, &format!("/passport check {name}")).starts_with("10 of 10"));
        command(&rig, &format!("/passport land {name} confirm"));
    }
    assert!(
        rig.read("taskpack-files-2/n/说明.txt") == "From Node"
            && stored(&rig, ID)["asks"][0]["answer"] == "8080"
    );
    let listed = peer(&rig, "console.log((await store.list()).length)").spawn().unwrap();
    assert_eq!(Ran::of(listed).succeeded().json(), json!(3));
}
