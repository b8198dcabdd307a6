//! Many sessions and many processes on one store.

use coppice_protocol::*;
use coppice_testkit::{Gate, Say, wait_until};

use crate::rig::*;

#[test]
fn six_processes_start_on_a_new_store_and_work_in_one_folder_at_once() {
    let (rig, gate) = (Rig::new(), std::sync::Arc::new(Gate::new()));
    let held = gate.clone();
    rig.model.respond_with(move |request| match request.tool_results().len() {
        0 => {
            write(&format!("{}.txt", text_of(&request.messages()[1]["content"]).lines().next().unwrap()), "x")
                .after(&*held)
        }
        _ => Say::text("Done."),
    });
    let processes: Vec<_> =
        (0..6).map(|number| rig.spawn(&["run", "--json", &format!("job{number}")])).collect();
    rig.model.wait_for_requests(6);
    gate.open();
    let sessions: Vec<_> = processes
        .into_iter()
        .map(|process| text_of(&Ran::of(process).succeeded().json()["session"]))
        .collect();

    assert_eq!(rig.tree().len(), 6);
    assert_eq!(actions(&rig.json(&["rewind", &sessions[3], "--to", "1", "--yes"])), ["delete job3.txt"]);
    rig.coppice(&["doctor"]).succeeded();
}

#[test]
fn a_message_for_a_session_that_runs_elsewhere_is_answered_there_once() {
    let (rig, gate) = (Rig::new(), Gate::new());
    let window = rig.window();
    let session = window.new_session();
    rig.model.push(Say::text("First answer.").after(&gate));
    rig.model.push(Say::text("Second answer."));
    window.send(&session, "First", Delivery::Queue);
    rig.model.wait_for_requests(1);
    let process = rig.spawn(&["run", "--session", session.as_str(), "Second"]);
    wait_until("it is queued", || window.detail(&session).queue.len() == 1);
    gate.open();

    assert_eq!(Ran::of(process).succeeded().out, "Second answer.\n");
    assert_eq!(rig.said(session.as_str(), "user"), ["First", "Second"]);
}

#[test]
fn the_window_follows_and_stops_a_turn_of_the_command_line() {
    let rig = Rig::new();
    let window = rig.window();
    let mut updates = window.host.subscribe(None);
    rig.model.push(Say::text("Working").stall());
    let process = rig.spawn(&["run", "--json", "From the terminal"]);
    let running = async {
        loop {
            for numbered in updates.next().await {
                match numbered.update {
                    Update::Session(detail) if detail.summary.activity == Activity::Running => {
                        return detail.summary;
                    }
                    _ => {}
                }
            }
        }
    };
    let session = window
        .runtime
        .block_on(async { tokio::time::timeout(std::time::Duration::from_secs(30), running).await })
        .unwrap();
    assert_eq!(session.title, "From the terminal");

    window.call(Stop { session: session.id });
    assert_eq!(Ran::of(process).json()["status"], "interrupted");
}

#[test]
fn deleting_a_session_spares_its_fork_and_the_files() {
    let rig = Rig::new();
    let source = rig.start("First", [write("a.txt", "a")]);
    rig.go_on(&source, "Second", []);
    let fork = text_of(&rig.json(&["rewind", &source, "--to", "2", "--fork", "--yes"])["session"]);
    let window = rig.window();
    window.call(EditSession { session: fork.as_str().into(), edit: SessionEdit::Title("Kept".into()) });
    window.call(DeleteSession { session: source.as_str().into() });

    assert_eq!((rig.only_session(), &rig.json(&["sessions"])[0]["title"]), (fork.clone(), &"Kept".into()));
    assert_eq!((rig.said(&fork, "user"), rig.read("a.txt")), (vec!["First".into()], "a".into()));
    rig.json(&["redo", &fork, "--yes"]);
    assert_eq!(rig.said(&fork, "user"), ["First", "Second"]);
    rig.coppice(&["doctor"]).succeeded();
}

#[test]
fn a_long_chat_comes_in_pages_that_join_up() {
    let rig = Rig::new();
    let session = SessionId(rig.start("Go", (0..20).map(|number| write(&format!("{number}.txt"), "x"))));
    let window = rig.window();
    let page = |upto, limit| window.call(GetChat { session: session.clone(), upto, after: None, limit });
    let (mut rows, mut upto) = (Vec::new(), None);
    loop {
        let earlier = page(upto, 7);
        rows.splice(..0, earlier.rows);
        upto = earlier.earlier;
        if upto.is_none() {
            break;
        }
    }
    assert_eq!(rows, page(None, 500).rows);
    assert_eq!(rows.iter().filter(|row| matches!(row.body, RowBody::Tool { .. })).count(), 20);
}

#[test]
fn the_command_line_stops_a_session_sends_its_parked_queue_and_deletes_it() {
    let rig = Rig::new();
    rig.model.push(Say::text("Working").stall());
    let first = rig.spawn(&["run", "First"]);
    rig.model.wait_for_requests(1);
    let session = rig.only_session();
    let second = rig.spawn(&["run", "--session", &session, "--steer", "Second"]);
    wait_until("it is queued", || rig.json(&["queue", &session])[0]["text"] == "Second");
    rig.json(&["stop", &session]);
    assert_eq!((Ran::of(first).code, Ran::of(second).code), (1, 1));

    rig.script([]);
    rig.json(&["queue", &session, "--send"]);
    assert_eq!(rig.said(&session, "user"), ["First", "Second"]);
    rig.coppice(&["run", "--session", &session, "--permission", "danger-full-access", "/nope"])
        .failed_with("/nope");
    assert!(rig.coppice(&["run", "--session", &session, "/permission"]).out.contains("* workspace-write"));

    rig.coppice(&["delete", &session]).failed_with("Nothing was deleted");
    rig.json(&["delete", &session, "--yes"]);
    let ran = rig.coppice(&["run", "--json", "--session", &session, "Third"]).failed_with("no session");
    assert_eq!(ran.json()["status"], "failed");
}
