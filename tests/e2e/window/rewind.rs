//! The choices in a preview, and the lines that a rewind leaves behind.

use coppice_testkit::{
    Say,
    window::{css, named},
};

use super::{open, reopen, send, wait_for_draft, wait_for_line, wait_for_turns};
use crate::{
    rig::{Rig, bash, write},
    survival::checkpoints_db,
};

#[test]
fn a_rewind_does_only_what_its_preview_showed() {
    let rig = Rig::new();
    rig.start("Make three files", [write("a.txt", "a\n"), write("b.txt", "b\n"), write("c.txt", "c\n")]);
    let window = reopen(&rig);
    window.type_into("Message", "half a thought");

    window.click("Rewind to here");
    window.click("Include b.txt");
    window.wait_for_text("Skip: left out");
    rig.write("a.txt", "mine\n");
    window.click("Rewind");
    window.wait_for_text("Things changed after the last preview");
    window.wait_for("Overwrite conflicting files");
    super::shot(&window, "conflict");
    assert!(rig.exists("c.txt"));

    window.click("Rewind");
    window.wait_for_text("1 file was skipped:\na.txt");
    super::shot(&window, "skipped");
    wait_for_draft(&window, "Make three files\n\nhalf a thought");
    assert_eq!((rig.read("a.txt"), rig.exists("b.txt"), rig.exists("c.txt")), ("mine\n".into(), true, false));
}

#[test]
fn without_its_checkpoints_a_rewind_offers_the_chat_alone() {
    let rig = Rig::new();
    rig.start("Make a file", [write("a.txt", "a\n")]);
    std::fs::remove_dir_all(checkpoints_db(&rig).parent().unwrap()).unwrap();
    let window = reopen(&rig);
    window.click("Rewind to here");
    window.wait_for_text("The checkpoints of that message are missing.");
    assert_eq!(window.count(named("Try again").within("dialog")), 0);
    super::shot(&window, "checkpoints-gone");
    window.click("Rewind the chat only");
    window.wait_for_text("The files stay as they are.");
    window.click("Rewind");
    wait_for_draft(&window, "Make a file");
    assert!(rig.exists("a.txt"));
}

#[test]
fn the_redo_of_an_earlier_rewind_is_previewed() {
    let rig = Rig::new();
    rig.start("Make a file", [write("a.txt", "a\n")]);
    let window = reopen(&rig);
    window.click("Rewind to here");
    window.click("Files only");
    window.wait_for_text("The conversation stays as it is.");
    window.click("Rewind");
    window.wait_for("Redo");
    rig.script([]);
    send(&window, "Go on");
    wait_for_turns(&window, 2);
    window.wait_for_text("An earlier rewind can still be reversed");

    window.click("Redo");
    window.wait_for("Include a.txt");
    assert!(!rig.exists("a.txt"));
    window.click("Redo");
    window.wait_until("the file is back", || rig.exists("a.txt"));
}

#[test]
fn an_abandoned_line_can_be_read_and_resumed() {
    let rig = Rig::new();
    let window = open(&rig);
    rig.model.push(write("plan.txt", "first\n"));
    rig.model.push(Say::text("Still on the first plan").stall());
    send(&window, "First plan");
    window.wait_for_text("Still on the first plan");

    window.click("Rewind to here");
    window.click("Stop and rewind");
    wait_for_draft(&window, "First plan");
    assert!(!rig.exists("plan.txt"));

    rig.script([write("plan.txt", "second\n")]);
    window.fill("Message", "Second plan");
    window.press("Enter");
    wait_for_turns(&window, 1);

    window.click("Open the earlier line: First plan");
    window.wait_for_text("Still on the first plan");
    super::shot(&window, "earlier-line");
    assert_eq!(window.count("Rewind to here"), 0, "the line is only read");
    window.click("Resume this line");
    window.click("Resume");
    window.wait_for("Open the earlier line: Second plan");
    assert_eq!(rig.read("plan.txt"), "first\n");
}

#[test]
fn a_failed_command_is_undone_and_a_message_is_forked() {
    let rig = Rig::new();
    let session = rig.start("Say hello", []);
    rig.go_on(&session, "Build it", [bash("echo half > junk.txt; exit 3")]);
    let window = reopen(&rig);

    wait_for_line(&window, "added", "half");
    window.click("Take back its changes");
    window.wait_for_text("Take back changes");
    window.click(named("Take back").within("dialog"));
    window.wait_for("Redo");
    assert!(!rig.exists("junk.txt"));

    send(&window, "/rewind");
    window.type_into("Filter", "build");
    window.wait_until("one message is left", || window.count(css(".pick-list button")) == 1);
    super::shot(&window, "picker");
    window.press("Enter");
    window.click("As a fork");
    window.wait_for_text("goes on in a new session");
    window.click(named("Rewind"));
    wait_for_draft(&window, "Build it");
    wait_for_turns(&window, 1);
    assert_eq!(window.count(css(".entry.session")), 2);
    assert_eq!(rig.said(&session, "user"), ["Say hello", "Build it"]);
}
