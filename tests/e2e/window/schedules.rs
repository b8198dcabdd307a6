//! The panel of scheduled tasks.

use coppice_testkit::{Say, window::css};
use serde_json::json;

use super::{desktop::answer, open, send, shot, wait_for_turns};
use crate::rig::*;

#[test]
fn a_task_is_made_run_paused_and_deleted_and_quitting_asks_while_one_is_live() {
    let rig = Rig::new();
    let window = open(&rig);
    send(&window, "/schedule");
    window.wait_for_text("Nothing is scheduled");
    shot(&window, "schedules-none");
    window.click("New task");
    window.wait_for_text("Runs in ");
    window.fill("Prompt", "Read yesterday's commits, and list <b>anything</b> that lacks a test.");
    window.fill("Title", "Morning review");
    window.click("At an interval");
    window.fill("Interval", "often");
    window.click("Schedule");
    window.wait_for_text("\"often\" is not an interval.");
    shot(&window, "schedules-form");
    window.fill("Interval", "2h");
    window.click("Schedule");
    window.wait_for_text("Every 2 hours");
    window.wait_for_text("<b>anything</b>");
    window.wait_for(css(".schedule-prompt .copy"));

    rig.model.push(Say::text("Two commits lack a test."));
    window.click("Run now");
    window.wait_for_text("Two commits lack a test.");
    window.click(css(".schedule-last"));
    wait_for_turns(&window, 1);
    window.click("Pause");
    window.wait_for_text("Paused");

    let task = json!({ "title": "Nightly tests", "prompt": "Run the tests and report failures.", "cron": "0 3 * * *" });
    rig.script([Say::call("schedule_task", task)]);
    send(&window, "Run the tests nightly");
    window.wait_for("Allow");
    shot(&window, "schedules-approval");
    window.click("Allow");
    window.wait_for_text("Next: ");
    wait_for_turns(&window, 2);
    shot(&window, "schedules");
    window.click(css(".schedule [aria-label='Delete task']").nth(0));
    window.click("Delete");
    window.wait_until_text_gone("Every 2 hours");

    window.script(r#"__TAURI__.core.invoke("call", { message: '"Quit"' })"#);
    answer(&window, "^Quit while work is running or scheduled", "Escape");
    assert_eq!(rig.json(&["schedule"])[0]["task"]["title"], "Nightly tests");
}

#[test]
fn a_task_is_edited_and_keeps_its_next_run_unless_its_time_changes() {
    let rig = Rig::new();
    let id = crate::schedules::add(
        &rig,
        &["--every", "2h", "--permission", "read-only", "--title", "Notes", "Tidy up"],
    );
    rig.script([write("notes.txt", "no")]);
    assert_eq!(rig.coppice(&["schedule", "run", &id]).code, 1);
    let next = || rig.json(&["schedule"])[0]["task"]["next_at"].clone();
    let (before, window) = (next(), open(&rig));
    send(&window, "/schedule");
    window.wait_for_text("A call was refused");
    window.click("Edit task");
    window.wait_for("Interval");
    assert_eq!([window.text_of("Prompt"), window.text_of("Interval")], ["Tidy up", "2h"]);
    shot(&window, "schedules-edit");
    window.fill("Prompt", "Sort the notes by date");
    window.click("Save");
    window.wait_until_gone("Save");
    window.wait_for_text("Sort the notes by date");
    assert_eq!(next(), before);

    window.click("Edit task");
    window.fill("Title", "Nightly notes");
    window.click("By cron");
    window.fill("Cron line", "0 3 * * *");
    window.click("Save");
    window.wait_for_text("cron 0 3 * * *");
    window.wait_for_text("Nightly notes");
    assert_ne!(next(), before);
    shot(&window, "schedules-edited");
}
