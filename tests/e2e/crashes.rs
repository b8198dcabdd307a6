//! `kill -9` loses nothing that was shown as done.

use std::io::{BufRead, BufReader};

use coppice_testkit::{Say, wait_until};
use serde_json::{Value, json};

use crate::rig::*;

#[test]
fn a_kill_during_a_command_leaves_a_valid_session_whose_changes_can_be_rewound() {
    for (permission, sleep) in [("workspace-write", "sleep 7005"), ("danger-full-access", "sleep 7006")] {
        let rig = Rig::new();
        rig.write("keep.txt", "keep\n");
        let before = rig.tree();
        let command = json!({ "command": format!("rm keep.txt; touch started; {sleep}") });
        rig.model.push(
            write("a.txt", "a")
                .and_call("bash", command)
                .and_call("write", json!({ "file_path": "c.txt", "content": "c" })),
        );
        let mut process = rig.spawn(&["run", "--permission", permission, "Go"]);
        wait_until("the command runs", || rig.exists("started"));
        assert_eq!(rig.json(&["sessions"])[0]["running"], true);
        process.kill().unwrap();
        process.wait().unwrap();

        wait_until("the command ends with it", || !is_running(sleep));
        assert_eq!(rig.json(&["sessions"])[0]["running"], false);
        let session = rig.only_session();
        rig.go_on(&session, "Well?", []);
        let results = rig.results();
        assert!(
            results[0] == "Created a.txt."
                && results[1..].iter().all(|result| result.starts_with("Interrupted")),
            "{results:?}"
        );

        let report = rig.json(&["rewind", &session, "--to", "1", "--yes"]);
        assert!(report["warnings"].to_string().contains("Coppice ended during"), "{report}");
        assert_eq!(rig.tree(), before);
        rig.coppice(&["doctor"]).succeeded();
    }
}

#[test]
fn whatever_was_printed_before_a_kill_is_there_after_it() {
    let rig = Rig::new();
    rig.write("start.txt", "start\n");
    let before = rig.tree();
    let session = rig.start("Begin", []);
    rig.model.respond_with(|request| write(&format!("file-{}.txt", request.messages().len()), "x"));

    for steps in 1..=6 {
        let mut process = rig.spawn(&["run", "--json", "--session", &session, "Write"]);
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let lines = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let shown: Vec<_> = lines.filter(|line| line["type"] == "tool").take(steps).collect();
        process.kill().unwrap();
        process.wait().unwrap();

        let stored = rig.json(&["show", &session]).to_string();
        assert_eq!(shown.len(), steps);
        for step in shown {
            assert!(
                stored.contains(&text_of(&step["id"])) && rig.exists(text_of(&step["subject"])),
                "{step}"
            );
        }
    }
    rig.coppice(&["doctor"]).succeeded();
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert_eq!(rig.tree(), before);
}

#[test]
fn after_a_kill_during_a_rewind_conversation_and_files_agree() {
    let rig = Rig::new();
    (0..200).for_each(|number| rig.write(format!("{number:03}.txt"), "old\n"));
    let before = rig.tree();
    let session = rig.start("Change all", [bash("for file in *.txt; do echo new > $file; done")]);
    let after = rig.tree();

    // At once, as soon as the first file is back, and as soon as the last one is.
    for watched in [None, Some("000.txt"), Some("199.txt")] {
        let mut process = rig.spawn(&["rewind", &session, "--to", "1", "--yes"]);
        while watched.is_some_and(|path| rig.read(path) != "old\n") && process.try_wait().unwrap().is_none() {
        }
        let _ = process.kill();
        process.wait().unwrap();

        let rewound = rig.said(&session, "user").is_empty();
        assert_eq!(&rig.tree(), if rewound { &before } else { &after });
        if rewound {
            rig.json(&["redo", &session, "--yes"]);
        }
    }
    assert_eq!(rig.tree(), after);
}

#[test]
fn ctrl_c_ends_the_turn_as_interrupted() {
    let rig = Rig::new();
    rig.model.push(Say::text("Thinking").stall());
    let process = rig.spawn(&["run", "--json", "Go"]);
    rig.model.wait_for_requests(1);
    assert!(
        std::process::Command::new("kill")
            .args(["-INT", &process.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    let ran = Ran::of(process);
    assert_eq!((ran.code, &ran.json()["status"]), (1, &json!("interrupted")));
}
