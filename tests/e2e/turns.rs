//! The turn loop: what the model is sent, queueing, steering, Stop and approvals.

use coppice_host::Caller;
use coppice_protocol::*;
use coppice_testkit::{Gate, Say, wait_until};
use serde_json::{Value, json};

use crate::rig::*;

#[test]
fn a_turn_prints_json_lines_and_is_stored() {
    let rig = Rig::new();
    rig.write("cart.js", "let total = 1;\n");
    rig.model.push(
        Say::think("Look first.")
            .and_text("I will read it.")
            .and_call("read", json!({ "file_path": "cart.js" })),
    );
    rig.model.push(edit("cart.js", "1", "2"));
    rig.model.push(Say::text("It is **2** now."));

    let ran = rig.coppice(&["run", "--json", "Make the total 2"]).succeeded();

    let lines: Vec<Value> = ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds: Vec<_> = lines.iter().map(|line| text_of(&line["type"])).collect();
    assert_eq!(kinds, ["session", "user", "thought", "text", "tool", "tool", "text", "result"]);
    let session = text_of(&lines[0]["session"]);
    assert_eq!(
        (&ran.json()["status"], &ran.json()["text"]),
        (&json!("completed"), &json!("It is **2** now."))
    );
    assert_eq!(rig.read("cart.js"), "let total = 2;\n");
    let listed = &rig.json(&["sessions"])[0];
    assert_eq!(
        (&listed["title"], &listed["cwd"], &listed["running"]),
        (&json!("Make the total 2"), &json!(rig.root()), &json!(false))
    );
    assert_eq!(rig.said(&session[..5], "assistant"), ["I will read it.", "It is **2** now."]);
    assert_eq!(rig.said(&session, "tool"), ["1\tlet total = 1;\n", "Edited cart.js at line 1."]);
}

#[test]
fn the_reply_goes_to_standard_output_without_terminal_escapes() {
    let rig = Rig::new();
    rig.model.push(bash("true"));
    rig.model.push(Say::text("Plain \u{1b}]0;title\u{7}text"));
    let ran = rig.coppice(&["run", "Go"]).succeeded();
    assert_eq!(ran.out, "Plain ]0;titletext\n");
    assert!(ran.err.contains("· bash Run it"), "{ran:?}");
}

#[test]
fn requests_only_grow_at_the_end_across_processes() {
    let rig = Rig::new();
    rig.write("AGENTS.md", "Use tabs.");
    let session = rig.start("One", [Say::think("Hm.").and_call("bash", json!({ "command": "echo 1" }))]);
    rig.write("AGENTS.md", "Use spaces.");
    rig.go_on(&session, "Two", [write("a.txt", "a")]);
    rig.go_on(&session, "Three", []);

    let requests = rig.model.requests();
    for pair in requests.windows(2) {
        assert!(pair[1].messages().starts_with(pair[0].messages()));
        assert_eq!(pair[0].body["tools"], pair[1].body["tools"]);
    }
    let last = rig.model.last_request();
    assert_eq!(
        (last.text().matches("Use tabs.").count(), last.text().matches("Use spaces.").count()),
        (1, 1)
    );
    assert_eq!(
        last.messages().iter().find(|message| message["role"] == "assistant").unwrap()["reasoning_content"],
        "Hm."
    );
    assert_eq!(last.tools()[..6], ["read", "write", "edit", "glob", "grep", "bash"]);
    assert!(requests[0].size < 16_000, "{}", requests[0].size);
}

#[test]
fn instructions_come_from_the_repository_root_down_and_never_through_a_link_out_of_it() {
    let rig = Rig::new();
    rig.git(&["init"]);
    rig.write("agents.md", "\u{feff}Root rule.\r\n");
    rig.write("app/AGENTS.md", "App rule.");
    rig.write("app/CLAUDE.md", "App rule.");
    std::fs::write(rig.path().join("secret"), "Not for the model.").unwrap();
    std::os::unix::fs::symlink(rig.path().join("secret"), rig.root().join("CLAUDE.md")).unwrap();
    std::fs::write(rig.home().join("AGENTS.md"), "My rule.").unwrap();
    rig.script([]);
    Ran::of(rig.command(&["run", "Go"]).current_dir(rig.root().join("app")).spawn().unwrap()).succeeded();

    let text = rig.model.last_request().text();
    let rules: Vec<_> =
        text.lines().filter(|line| line.ends_with("rule.") || line.contains("Not for")).collect();
    assert_eq!(rules, ["My rule.", "Root rule.", "App rule."]);
}

#[test]
fn a_steering_message_joins_the_turn_and_a_queued_one_waits_for_the_next() {
    let (rig, gate) = (Rig::new(), Gate::new());
    let window = rig.window();
    let session = window.new_session();
    rig.script([bash("true").after(&gate), Say::text("First done.")]);
    window.send(&session, "First", Delivery::Queue);
    rig.model.wait_for_requests(1);
    window.send(&session, "Later", Delivery::Queue);
    window.send(&session, "Also this", Delivery::Steer);
    gate.open();
    window.wait_until_idle(&session);

    let lasts: Vec<_> = rig.model.requests().iter().skip(1).map(|request| request.last_text()).collect();
    assert_eq!(lasts, ["Also this", "Later"]);
    assert_eq!(window.detail(&session).totals.turns, 2);
}

#[test]
fn stop_keeps_the_partial_reply_and_parks_the_queue() {
    let rig = Rig::new();
    let window = rig.window();
    let session = window.new_session();
    let page = || window.call(GetChat { session: session.clone(), upto: None, after: None, limit: 50 });
    rig.model.push(Say::text("Half a thou").stall());
    window.send(&session, "Go", Delivery::Queue);
    wait_until("the text streams", || {
        page().live.iter().any(|row| matches!(&row.body, RowBody::Text { text, .. } if text == "Half a thou"))
    });
    window.send(&session, "Next", Delivery::Queue);

    window.call(Stop { session: session.clone() });

    let stopped = page();
    assert!(stopped.live.is_empty());
    let [.., text, end] = stopped.rows.as_slice() else { panic!("{stopped:?}") };
    assert!(matches!(&text.body, RowBody::Text { text, incomplete: true, .. } if text == "Half a thou"));
    assert!(matches!(&end.body, RowBody::TurnEnd(end) if end.status == TurnStatus::Interrupted));
    assert!(stopped.session.queue[0].parked);
    assert_eq!(rig.model.requests().len(), 1);

    rig.script([]);
    window.call(EditQueued {
        session: session.clone(),
        id: stopped.session.queue[0].id.clone(),
        edit: QueueEdit::Steer,
    });
    window.wait_until_idle(&session);
    assert_eq!(rig.model.last_request().last_text(), "Next");
}

#[test]
fn stop_in_the_second_of_three_calls_leaves_one_result_each_and_no_process() {
    let rig = Rig::new();
    let window = rig.window();
    let session = window.new_session();
    let second = json!({ "command": "echo partial > b.txt; sleep 7001 & setsid sleep 7001 & wait" });
    rig.model.push(
        write("a.txt", "a")
            .and_call("bash", second)
            .and_call("write", json!({ "file_path": "c.txt", "content": "c" })),
    );
    window.send(&session, "Go", Delivery::Queue);
    wait_until("the command runs", || rig.exists("b.txt"));

    window.call(Stop { session: session.clone() });

    wait_until("its processes are gone", || !is_running("sleep 7001"));
    rig.script([]);
    window.turn(&session, "Well?");
    let results = rig.results();
    assert_eq!(results[0], "Created a.txt.");
    assert!(results[1].contains("Interrupted") && results[2].contains("Interrupted"), "{results:?}");
    assert!(!rig.exists("c.txt"));
    assert_eq!(
        actions(&rig.json(&["rewind", session.as_str(), "--to", "1", "--yes"])),
        ["delete a.txt", "delete b.txt"]
    );
}

#[test]
fn only_a_person_approves_and_an_approved_write_outside_can_be_rewound() {
    let rig = Rig::new();
    let window = rig.window();
    let session = window.new_session();
    let outside = rig.path().join("outside.txt");
    std::fs::write(&outside, "old").unwrap();
    let path = outside.to_str().unwrap();
    rig.script([edit(path, "old", "rejected"), edit(path, "old", "new")]);
    window.send(&session, "Go", Delivery::Queue);

    for (request, allow) in [(1, false), (2, true)] {
        rig.model.wait_for_requests(request);
        wait_until("it asks", || window.detail(&session).approval.is_some());
        let detail = window.detail(&session);
        let approval = detail.approval.unwrap();
        assert_eq!(
            (approval.reason, approval.subject, detail.summary.activity),
            (
                ApprovalReason::OutsideWorkspace,
                format!("{path}\n- old\n+ {}", if allow { "new" } else { "rejected" }),
                Activity::Waiting
            )
        );
        let answer = AnswerApproval { session: session.clone(), approval: approval.id, allow };
        let refused = window.runtime.block_on(window.host.call(Caller::Program, answer.clone()));
        assert_eq!(refused.unwrap_err().code, ErrorCode::Forbidden);
        assert_eq!(std::fs::read_to_string(&outside).unwrap(), "old");
        window.call(answer);
    }
    window.wait_until_idle(&session);

    assert!(rig.results()[0].contains("rejected this call"));
    assert_eq!(std::fs::read_to_string(&outside).unwrap(), "new");
    rig.json(&["rewind", session.as_str(), "--to", "1", "--yes"]);
    assert_eq!(std::fs::read_to_string(&outside).unwrap(), "old");
}

#[test]
fn a_page_and_the_updates_after_it_add_up_to_the_stored_chat() {
    let rig = Rig::new();
    let window = rig.window();
    let session = window.new_session();
    let page = || window.call(GetChat { session: session.clone(), upto: None, after: None, limit: 500 });
    let pause = std::time::Duration::from_millis(3);
    rig.script([Say::think("Let me see what is here.")
        .and_text("# Plan\n\nOne **step**.\n\nThen more.")
        .and_call("bash", json!({ "command": "echo hi" }))
        .paced(pause)]);
    window.send(&session, "Go", Delivery::Queue);
    rig.model.wait_for_requests(1);
    let start = page();
    window.wait_until_idle(&session);
    let end = page();

    let (mut rows, mut live) = (start.rows, start.live);
    let mut updates = window.host.subscribe(Some(start.seq));
    let batch = if end.seq > start.seq { window.runtime.block_on(updates.next()) } else { Vec::new() };
    for numbered in batch {
        let Update::Chat { change, .. } = numbered.update else { continue };
        match change {
            ChatChange::Stored { rows: stored, .. } => {
                live.retain(|row| stored.iter().all(|stored| stored.key != row.key));
                rows.extend(stored);
            }
            ChatChange::Put { row } if live.iter().all(|known| known.key != row.key) => live.push(*row),
            ChatChange::Put { row: _ } => {}
            ChatChange::Append { key, .. } => assert!(live.iter().any(|row| row.key == key)),
            other => panic!("{other:?}"),
        }
    }
    assert_eq!((rows, live), (end.rows, Vec::new()));
}
