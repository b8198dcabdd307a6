//! The basic tools, as a model uses them.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use coppice_testkit::{Say, wait_until};
use serde_json::json;

use crate::rig::*;

#[test]
fn calls_in_one_reply_take_effect_in_order() {
    let rig = Rig::new();
    rig.write("b.txt", "bee\n");
    let reply = write("new/a.txt", "one\n")
        .and_call("read", json!({ "file_path": "new/a.txt" }))
        .and_call("read", json!({ "file_path": "b.txt" }))
        .and_call("edit", json!({ "file_path": "new/a.txt", "old_string": "one", "new_string": "two" }))
        .and_call("bash", json!({ "command": "cat a.txt; echo oops >&2; exit 3", "workdir": "new" }));
    rig.start("Go", [reply]);
    assert_eq!(
        rig.results(),
        [
            "Created new/a.txt.",
            "1\tone\n",
            "1\tbee\n",
            "Edited new/a.txt at line 1.",
            "two\noops\n[exit code: 3]"
        ]
    );
}

#[test]
fn read_pages_and_names_what_it_cannot_show() {
    let rig = Rig::new();
    rig.write("long.txt", (1..=3000).map(|number| format!("line {number}\r\n")).collect::<String>());
    rig.write("image.bin", [0, 1, 2]);
    assert!(std::process::Command::new("mkfifo").arg(rig.root().join("pipe")).status().unwrap().success());
    let reply = Say::call("read", json!({ "file_path": "long.txt", "offset": 10, "limit": 2 }));
    let reply = ["image.bin", "pipe", ".", "nothing"]
        .iter()
        .fold(reply, |reply, path| reply.and_call("read", json!({ "file_path": path })));
    rig.start("Go", [reply]);

    let results = rig.results();
    assert_eq!(results[0], "10\tline 10\n11\tline 11\n[Lines 10-11 of 3000. Go on with offset 12.]");
    for (result, expected) in results[1..].iter().zip([
        "binary file of 3 bytes",
        "not a regular file",
        "is a folder",
        "does not exist",
    ]) {
        assert!(result.contains(expected), "{result}");
    }
}

#[test]
fn an_edit_keeps_the_mode_and_the_other_bytes_and_spares_a_hard_link() {
    let rig = Rig::new();
    rig.write("run.sh", b"\xEF\xBB\xBFa\r\nb\nc");
    let (path, twin) = (rig.root().join("run.sh"), rig.path().join("twin"));
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o750)).unwrap();
    std::fs::hard_link(&path, &twin).unwrap();
    std::os::unix::fs::symlink("run.sh", rig.root().join("link")).unwrap();

    rig.start("Go", [edit("link", "a\nb", "A\nb")]);

    assert_eq!(std::fs::read(&path).unwrap(), b"\xEF\xBB\xBFA\r\nb\nc");
    assert_eq!(std::fs::read(&twin).unwrap(), b"\xEF\xBB\xBFa\r\nb\nc");
    assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o750);
    assert!(rig.root().join("link").is_symlink());
}

#[test]
fn a_file_that_is_unread_or_has_changed_since_is_not_overwritten() {
    let rig = Rig::new();
    rig.write("notes.md", "mine\n");
    let session = rig.start("Go", [write("notes.md", "blind"), read("notes.md")]);
    assert!(rig.results()[0].contains("Read it before"));

    rig.write("notes.md", "mine\nand more\n");
    rig.go_on(&session, "Again", [write("notes.md", "stale")]);
    assert!(
        rig.model
            .last_request()
            .text()
            .contains("differ from what you last saw. Read one again before you rely on it.\n- notes.md")
    );
    assert!(rig.results()[2].contains("has changed since you last read it"));
    assert_eq!(rig.read("notes.md"), "mine\nand more\n");

    rig.go_on(
        &session,
        "Once more",
        [read("notes.md"), bash("echo own >> notes.md"), write("notes.md", "fresh")],
    );
    assert_eq!(rig.read("notes.md"), "fresh");
    assert_eq!(rig.model.last_request().text().matches("differ from what").count(), 1);
}

#[test]
fn searches_skip_what_git_ignores() {
    let rig = Rig::new();
    rig.write(".gitignore", "vendor/\n");
    rig.write("src/a.rs", "fn alpha() {}\r\nfn beta() {}\r\n");
    rig.write("src/deep/b.py", "def alpha(): pass\n");
    rig.write("vendor/c.rs", "fn alpha() {}\n");
    rig.write("vendor/only.lock", "");
    let reply = Say::call("glob", json!({ "pattern": "*.rs" }))
        .and_call("glob", json!({ "pattern": "src/**/*.{py,go}" }))
        .and_call("glob", json!({ "pattern": "**/*.lock" }))
        .and_call("grep", json!({ "pattern": "alpha" }))
        .and_call("grep", json!({ "pattern": r"beta\(\) \{\}$", "include": "*.rs" }))
        .and_call("grep", json!({ "pattern": "alpha", "path": "vendor" }))
        .and_call("grep", json!({ "pattern": "(" }));
    rig.start("Go", [reply]);

    let results = rig.results();
    let both = "src/a.rs:1:fn alpha() {}\nsrc/deep/b.py:1:def alpha(): pass";
    assert_eq!(
        results[..6],
        [
            "src/a.rs",
            "src/deep/b.py",
            "vendor/only.lock",
            both,
            "src/a.rs:2:fn beta() {}",
            "vendor/c.rs:1:fn alpha() {}"
        ]
    );
    assert!(results[6].contains("The pattern is not valid"));
}

#[test]
fn long_output_is_bounded_and_the_rest_can_be_read() {
    let rig = Rig::new();
    let session = rig.start("Go", [bash("seq 1 200000")]);
    let result = rig.results().remove(0);
    assert!(result.len() < 40_000 && result.starts_with("1\n2\n") && result.ends_with("\n200000"));

    let saved = result.split("All of it is in ").nth(1).unwrap().split(']').next().unwrap();
    rig.go_on(
        &session,
        "More",
        [
            Say::call("grep", json!({ "pattern": "^123456$", "path": saved })),
            bash(&format!("wc -l < {saved}")),
        ],
    );
    assert!(rig.results()[1].ends_with(":123456:123456"));
    assert_eq!(rig.results()[2].trim(), "200000");
}

#[test]
fn a_timeout_ends_the_whole_tree_with_and_without_the_sandbox() {
    for (permission, seconds) in [("workspace-write", 7002), ("danger-full-access", 7003)] {
        let rig = Rig::new();
        let command = format!("echo started; (setsid sleep {seconds} &); trap '' TERM; sleep {seconds}");
        rig.script([Say::call("bash", json!({ "command": command, "timeoutMs": 1500 }))]);
        rig.json(&["run", "--permission", permission, "Go"]);
        assert_eq!(rig.results(), ["started\n[Timed out after 1500 ms; the command was ended.]"]);
        wait_until("its processes are gone", || !is_running(&format!("sleep {seconds}")));
    }
}

#[test]
fn a_background_process_does_not_hold_up_the_call() {
    let rig = Rig::new();
    rig.script([bash("sleep 7004 & echo left")]);
    rig.json(&["run", "--permission", "danger-full-access", "Go"]);
    assert_eq!(rig.results(), ["left"]);
    wait_until("it is gone", || !is_running("sleep 7004"));
}

#[test]
fn a_command_on_a_file_does_not_count_as_reading_it() {
    let rig = Rig::new();
    rig.write("read.txt", "1\n");
    rig.write("unread.txt", "1\n");
    let session = rig.start("Look", [read("read.txt")]);
    rig.write("read.txt", "1\nmine\n");
    rig.go_on(
        &session,
        "Go",
        [
            bash("echo 2 | tee -a read.txt unread.txt"),
            write("read.txt", "stale"),
            write("unread.txt", "blind"),
        ],
    );
    assert_eq!((rig.read("read.txt"), rig.read("unread.txt")), ("1\nmine\n2\n".into(), "1\n2\n".into()));
}
