//! Scheduled tasks.

use coppice_host::Caller;
use coppice_protocol::{
    AnswerApproval, Approval, Delivery, EditSession, ListSchedules, Permission, RunSchedule, ScheduleOutcome,
    SessionEdit, SessionId,
};
use coppice_testkit::{Say, wait_until};
use serde_json::{Value, json};

use crate::{
    rig::*,
    survival::{sessions_db, sql},
};

pub fn add(rig: &Rig, arguments: &[&str]) -> String {
    text_of(&rig.json(&[&["schedule", "add"], arguments].concat())["task"]["id"])
}

/// As if Coppice had been closed for ten days.
fn fall_behind(rig: &Rig) {
    let query = "UPDATE schedules SET due_at = due_at - 864000000,
        body = json_set(body, '$.next_at', (body ->> 'next_at') - 864000000)";
    sql(&sessions_db(rig), query);
}

fn only_task(rig: &Rig) -> Value {
    let tasks = rig.json(&["schedule"]);
    assert_eq!(tasks.as_array().unwrap().len(), 1, "{tasks}");
    tasks[0].clone()
}

/// Answers the approval that the session comes to, and waits for the turn's end.
pub fn decide(core: &Core, session: &SessionId, allow: bool) -> Approval {
    wait_until("it asks", || core.detail(session).approval.is_some());
    let approval = core.detail(session).approval.unwrap();
    core.call(AnswerApproval { session: session.clone(), approval: approval.id.clone(), allow });
    core.wait_until_idle(session);
    approval
}

#[test]
fn many_missed_runs_are_one_run_however_many_processes_look() {
    let rig = Rig::new();
    add(&rig, &["--every", "1h", "--title", "Notes", "Write the notes"]);
    let next = only_task(&rig)["task"]["next_at"].clone();
    assert_eq!(rig.json(&["schedule", "due"]), json!([]));
    fall_behind(&rig);
    rig.script([write("notes.txt", "noted")]);
    let processes: Vec<_> = (0..6).map(|_| rig.spawn(&["schedule", "due"])).collect();
    processes.into_iter().for_each(|process| drop(Ran::of(process).succeeded()));

    let (session, view) = (rig.only_session(), only_task(&rig));
    assert_eq!(rig.said(&session, "user"), ["Write the notes"]);
    assert_eq!((&view["outcome"], &view["result"]), (&json!("completed"), &json!("Done.")));
    assert_eq!((&view["task"]["next_at"], rig.model.requests().len()), (&next, 2));
    assert_eq!(actions(&crate::todos::rewind(&rig, &session, "1")), ["delete notes.txt"]);
}

#[test]
fn open_windows_run_a_task_once_and_then_nothing_keeps_them_open() {
    let rig = Rig::new();
    let windows = [rig.window(), rig.window()];
    let is_live = || windows[0].runtime.block_on(windows[0].host.has_live_schedules());
    assert!(!is_live());
    rig.script([]);
    add(&rig, &["--at", "in 2s", "Say hello"]);
    assert!(is_live());
    wait_until("it has run", || {
        windows[1].call(ListSchedules)[0].outcome == Some(ScheduleOutcome::Completed)
    });
    assert_eq!(rig.said(&rig.only_session(), "user"), ["Say hello"]);
    assert!(!is_live());
}

#[test]
fn a_run_that_was_claimed_by_a_process_that_died_is_sent_by_the_next() {
    let rig = Rig::new();
    add(&rig, &["--every", "1d", "Look around"]);
    let session = rig.window().new_session();
    let run = json!({ "started_at": 1, "session": session, "message": "claimed", "sent": false });
    let claim = format!("UPDATE schedules SET due_at = 1, body = json_set(body, '$.last', json('{run}'))");
    rig.script([]);
    // The second time, it died after it had sent the prompt.
    for _ in 0..2 {
        sql(&sessions_db(&rig), &claim);
        assert_eq!(rig.json(&["schedule", "due"])[0]["outcome"], "completed");
    }
    assert_eq!(rig.said(&rig.only_session(), "user"), ["Look around"]);
}

#[test]
fn a_paused_task_runs_only_by_hand_and_within_its_permission() {
    let rig = Rig::new();
    let id = add(&rig, &["--cron", "0 3 1 * *", "--permission", "read-only", "Tidy up"]);
    rig.json(&["schedule", "pause", &id[..4]]);
    (0..4).for_each(|_| fall_behind(&rig));
    assert_eq!(rig.json(&["schedule", "due"]), json!([]));
    rig.script([write("a.txt", "no")]);
    assert_eq!(rig.coppice(&["schedule", "run", &id]).code, 1);
    assert!(rig.results()[0].contains("read-only") && !rig.exists("a.txt"));

    rig.json(&["schedule", "resume", &id]);
    assert_eq!(rig.json(&["schedule", "due"]), json!([]));
    rig.json(&["schedule", "delete", &id]);
    rig.coppice(&["schedule", "run", &id]).failed_with("There is no scheduled task");
    rig.only_session();
}

#[test]
fn a_run_whose_write_was_refused_is_not_done_until_the_person_goes_on_there() {
    let rig = Rig::new();
    rig.write("a.txt", "mine");
    add(&rig, &["--every", "1h", "--permission", "read-only", "Tidy up"]);
    fall_behind(&rig);
    rig.script([write("b.txt", "no")].into_iter().chain((0..15).map(|n| bash(&format!("echo {n}")))));
    let ran = rig.coppice(&["schedule", "due"]);
    assert!(ran.code == 1 && ran.out.contains("refused. write b.txt · Denied: "), "{ran:?}");
    assert_eq!(only_task(&rig)["outcome"], "refused");
    rig.go_on(&rig.only_session(), "Only look", [read("a.txt")]);
    assert_eq!(only_task(&rig)["outcome"], "completed");
}

#[test]
fn an_edit_changes_only_what_it_names_and_a_new_time_revives_a_task() {
    let rig = Rig::new();
    let id = add(&rig, &["--at", "in 1h", "--permission", "read-only", "Look around"]);
    let edit = |change: &[&str]| rig.coppice(&[&["schedule", "edit", &id[..4], "--json"], change].concat());
    let mut expected = only_task(&rig)["task"].clone();
    assert_eq!([edit(&[]).code, edit(&["--at", "09:00", "--every", "1h"]).code], [2, 2]);
    edit(&["--every", "5s", "Other words"]).failed_with("not an interval");
    edit(&["/compact"]).failed_with("slash command");
    edit(&["Write", "the notes"]).succeeded();
    (expected["prompt"], expected["title"]) = (json!("Write the notes"), json!("Write the notes"));
    assert_eq!(only_task(&rig)["task"], expected);

    edit(&["--title", "Notes", "--permission", "workspace-write"]).succeeded();
    edit(&["Write them down"]).succeeded();
    fall_behind(&rig);
    rig.script([write("notes.txt", "noted")]);
    let task = rig.json(&["schedule", "due"])[0]["task"].clone();
    assert!(task["title"] == "Notes" && task["next_at"].is_null() && rig.exists("notes.txt"), "{task}");
    assert_eq!(rig.said(&rig.only_session(), "user"), ["Write them down"]);

    let view = edit(&["--every", "120m"]).succeeded().json();
    assert!(view["task"]["next_at"].is_i64() && view["outcome"] == "completed", "{view}");
    assert_eq!(view["time"], json!({ "every": "2h" }));
}

#[test]
fn a_run_that_cannot_start_says_why_and_bad_tasks_are_refused() {
    let rig = Rig::new();
    rig.coppice(&["schedule", "add", "--every", "5s", "Go"]).failed_with("not an interval");
    rig.coppice(&["schedule", "add", "--every", "5m", "/compact"]).failed_with("slash command");
    assert_eq!(rig.coppice(&["schedule", "add", "Go"]).code, 2);
    add(&rig, &["--every", "5m", "Go"]);
    fall_behind(&rig);
    std::fs::remove_dir_all(rig.root()).unwrap();
    let elsewhere =
        |arguments: &[&str]| Ran::of(rig.command(arguments).current_dir(rig.path()).spawn().unwrap());
    let ran = elsewhere(&["schedule", "due"]);
    assert!(ran.code == 1 && ran.out.contains("no longer exists"), "{ran:?}");
    assert_eq!(elsewhere(&["sessions", "--json"]).json(), json!([]));
}

#[test]
fn the_model_needs_approval_even_with_full_access_and_passes_on_its_own_rights() {
    let rig = Rig::new();
    let propose =
        || Say::call("schedule_task", json!({ "title": "Tests", "prompt": "Run them", "every": "1d" }));
    rig.start("Hello", [propose()]);
    assert!(!rig.model.last_request().tools().contains(&"schedule_task".into()));
    assert!(rig.results()[0].contains("nobody is there"));

    let core = rig.window();
    for (permission, allow) in [(Permission::DangerFullAccess, false), (Permission::ReadOnly, true)] {
        let session = core.new_session();
        core.call(EditSession { session: session.clone(), edit: SessionEdit::Permission(permission) });
        rig.script([propose()]);
        core.send(&session, "Run the tests daily", Delivery::Queue);
        let shown = decide(&core, &session, allow).subject;
        assert!(["every 1d", permission.name(), "Run them"].iter().all(|it| shown.contains(it)), "{shown}");
        assert!(rig.model.last_request().tools().contains(&"schedule_task".into()));
    }
    let task = only_task(&rig)["task"].clone();
    assert_eq!(task["permission"], "read-only");
    let by_a_program = core.host.call(Caller::Program, RunSchedule { id: text_of(&task["id"]) });
    assert!(core.runtime.block_on(by_a_program).is_err());
}

#[test]
fn the_prompt_is_the_persons_own_message() {
    let rig = Rig::new();
    rig.write("notes.txt", "Water the oaks");
    let prompt = "Do as @notes.txt says";
    let id = add(&rig, &["--every", "1d", "--title", "Chores", prompt]);
    assert_eq!(only_task(&rig)["task"]["prompt"], prompt);
    rig.script([]);
    rig.json(&["schedule", "run", &id]);
    let sent = rig.model.last_request().text();
    assert!(sent.contains("Water the oaks") && !sent.contains("did not type"), "{sent}");
    let session = rig.only_session();
    rig.go_on(&session, "/retry", []);
    assert_eq!(rig.said(&session, "user"), [prompt]);
}
