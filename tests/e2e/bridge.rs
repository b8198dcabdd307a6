//! The session bridge.

use coppice_protocol::*;
use coppice_testkit::{Gate, Say, wait_until};
use serde_json::json;

use crate::{
    rig::*,
    thinking::{Grove, bare, give_back, parsed},
};

fn send(to: &str, prompt: &str) -> Say {
    Say::call("session_send", json!({ "sessionId": to, "prompt": prompt }))
}

/// What the model was told of the calls in a session.
fn results(rig: &Rig, session: &str) -> Vec<String> {
    rig.said(session, "tool")
}

/// Each session answers "Done.", except that it makes `calls` in answer to `prompt`.
fn on(rig: &Rig, prompt: &'static str, calls: Say) {
    rig.model.respond_with(move |request| {
        let mut turn = request.messages().iter().rev().take_while(|message| message["role"] == "user");
        let opens = |message: &serde_json::Value| {
            message["content"].as_str().is_some_and(|text| text.starts_with(prompt))
        };
        if turn.any(opens) { calls.clone() } else { Say::text("Done.") }
    });
}

#[test]
fn a_created_session_works_at_its_creators_level_and_knows_who_wrote() {
    let rig = Rig::new();
    on(
        &rig,
        "Make a session",
        Say::call("session_create", json!({ "title": "Helper", "prompt": "Count the files" })),
    );
    let creator = text_of(&rig.json(&["run", "--permission", "read-only", "Make a session"])["session"]);
    let created = SessionId(text_of(&parsed(&results(&rig, &creator)[0])["sessionId"]));
    assert_eq!(rig.said(created.as_str(), "assistant"), ["Done."]);
    let request =
        rig.model.requests().into_iter().find(|request| request.text().contains("Count the files")).unwrap();
    assert!(
        request.text().contains("The user did not type this message")
            && request.tools().contains(&"session_send".into())
    );

    let page = rig.window().call(GetChat { session: created, upto: None, after: None, limit: 50 });
    assert_eq!(page.session.permission, Permission::ReadOnly);
    assert_eq!(
        page.session.summary.origin,
        Some(Origin { kind: OriginKind::Bridge, session: creator.as_str().into() })
    );
    let RowBody::User { source: Some(source), .. } = &page.rows[0].body else { panic!("{:?}", page.rows) };
    assert_eq!((source.plugin.as_str(), source.label.as_str()), ("session-bridge", "Make a session"));

    rig.go_on(
        &creator,
        "List",
        [bare("session_list"), Say::call("session_list", json!({ "workspace": "/" }))],
    );
    let listed: Vec<_> = rig.results()[1..].iter().map(|result| parsed(result)).collect();
    let helper = json!({ "id": page.session.summary.id, "title": "Helper", "cwd": page.session.summary.cwd, "running": false });
    assert_eq!((&listed[0][0]["running"], &listed[0][1], &listed[1]), (&json!(true), &helper, &json!([])));
}

#[test]
fn a_cold_session_resumes_with_its_own_model_and_history() {
    let rig = Rig::new();
    let target = rig.start("Remember the pelican", []);
    rig.coppice(&["run", "--session", &target, "/model environment/its-own"]).succeeded();
    on(&rig, "Tell it", send(&target, "Wake up"));
    let sender = text_of(&rig.json(&["run", "Tell it"])["session"]);
    assert_eq!(
        parsed(&results(&rig, &sender)[0]),
        json!({ "sessionId": target, "mode": "queue", "resumed": true })
    );
    let woken: Vec<_> =
        rig.model.requests().into_iter().filter(|request| request.body["model"] == "its-own").collect();
    assert!(
        woken.len() == 1 && woken[0].text().contains("pelican") && woken[0].tools().contains(&"bash".into())
    );
}

#[test]
fn messages_to_another_process_arrive_once_and_in_order_and_can_be_cancelled() {
    let (rig, gate) = (Rig::new(), Gate::new());
    let window = rig.window();
    let target = window.new_session();
    rig.model.push(bare("session_list").after(&gate));
    window.send(&target, "Work", Delivery::Queue);
    rig.model.wait_for_requests(1);

    let message = |prompt: &str, mode: &str| json!({ "sessionId": target, "prompt": prompt, "mode": mode });
    let rest = [("two", "queue"), ("cancelled", "queue"), ("urgent", "interrupt"), ("three", "queue")];
    let calls = rest.iter().fold(send(target.as_str(), "one"), |say, (text, mode)| {
        say.and_call("session_send", message(text, mode))
    });
    on(&rig, "Tell it", calls);
    rig.json(&["run", "Tell it"]);
    let id = window.detail(&target).queue.remove(2).id;
    window.call(EditQueued { session: target.clone(), id, edit: QueueEdit::Remove });
    gate.open();
    window.wait_until_idle(&target);
    assert_eq!(rig.said(target.as_str(), "user"), ["Work", "urgent", "one", "two", "three"]);
    assert_eq!(window.detail(&target).totals.turns, 4);
}

#[test]
fn queued_messages_outlive_a_kill_and_are_not_overtaken() {
    for resumed_by_person in [true, false] {
        let rig = Rig::new();
        rig.model.push(Say::text("Working").stall());
        let mut process = rig.spawn(&["run", "Work"]);
        rig.model.wait_for_requests(1);
        let target = rig.only_session();
        let sender = rig.start("Tell it", [send(&target, "one"), send(&target, "two")]);
        process.kill().unwrap();
        process.wait().unwrap();

        rig.json(&["sessions"]);
        on(&rig, "Once more", send(&target, "three"));
        let (session, prompt, expected) = match resumed_by_person {
            true => (&target, "Go on", ["Work", "Go on", "one", "two"]),
            false => (&sender, "Once more", ["Work", "one", "two", "three"]),
        };
        rig.json(&["run", "--session", session, prompt]);
        assert_eq!(rig.said(&target, "user"), expected);
    }
}

/// Two sessions that answer each message with `fan` messages to the other. Answers with how many arrived.
fn ping_pong(rig: &Rig, fan: usize) -> (usize, String) {
    let pair = [rig.start("I am left", []), rig.start("I am right", [])];
    let ids = pair.clone();
    rig.model.respond_with(move |request| {
        let ping =
            json!({ "sessionId": ids[usize::from(request.messages()[1].to_string().contains("I am left"))], "prompt": "Ping" });
        // A reminder of the repeated call may follow its result.
        let last = request.messages().iter().rfind(|message| !message.to_string().contains("<context source")).cloned();
        match last.unwrap()["role"] == "tool" {
            true => Say::text("Done."),
            false => (0..fan).fold(Say::think("Again."), |say, _| say.and_call("session_send", ping.clone())),
        }
    });
    rig.json(&["run", "--session", &pair[0], "Start a session rally"]);
    let arrived = pair.iter().flat_map(|id| rig.said(id, "user")).filter(|text| text == "Ping").count();
    (arrived, pair.iter().flat_map(|id| results(rig, id)).collect())
}

#[test]
fn a_chain_stops_after_eight_hops_and_so_does_one_that_fans_out() {
    let (arrived, told) = ping_pong(&Rig::new(), 1);
    assert!(arrived == 8 && told.contains("reached 8 hops"), "{arrived}: {told}");

    let rig = Rig::new();
    std::fs::write(rig.home().join("config.toml"), "[plugins.session-bridge]\nmax_messages = 12\n").unwrap();
    let (arrived, told) = ping_pong(&rig, 3);
    assert!(arrived == 12 && told.contains("reached 12 messages"), "{arrived}: {told}");
}

#[test]
fn a_session_that_may_do_more_is_reached_only_with_approval() {
    let rig = Rig::new();
    let window = rig.window();
    let (sender, wider) = (window.new_session(), window.new_session());
    window.call(EditSession {
        session: wider.clone(),
        edit: SessionEdit::Permission(Permission::DangerFullAccess),
    });
    let workspace = window.call(OpenWorkspace { path: rig.path().join("user").to_string_lossy().into() }).id;
    let elsewhere = window.call(CreateSession { workspace, model: None, permission: None }).summary.id;
    rig.go_on(sender.as_str(), "Try", [send(wider.as_str(), "Unasked"), send(elsewhere.as_str(), "Unasked")]);
    assert!(rig.results().iter().all(|result| result.starts_with("Denied")), "{:?}", rig.results());

    on(&rig, "Tell it", send(wider.as_str(), "Approved"));
    window.send(&sender, "Tell it", Delivery::Queue);
    wait_until("it asks", || window.detail(&sender).approval.is_some());
    let approval = window.detail(&sender).approval.unwrap();
    assert!(approval.reason == ApprovalReason::WiderSession && approval.subject.ends_with("Approved"));
    window.call(AnswerApproval { session: sender.clone(), approval: approval.id, allow: true });
    window.wait_until_idle(&sender);
    window.wait_until_idle(&wider);
    assert_eq!(
        [rig.said(wider.as_str(), "user"), rig.said(elsewhere.as_str(), "user")].concat(),
        ["Approved"]
    );
}

#[test]
fn a_send_that_cannot_be_delivered_is_refused_with_the_reason() {
    let grove = Grove::new(&["Open", "Sealed"]);
    grove.turn("Sealed", "Return", [give_back("Final")]);
    grove.rig.model.push(Say::text("I forgot the Handoff."));
    grove.command("Caching", "/thinking split Pending").succeeded();
    let to = |title| send(grove.id(title).as_str(), "Hello");
    assert!(grove.result("Caching", to("Open")).contains("do not message each other"));

    let outsider = grove.rig.start("Hello", []);
    let calls = [
        send(&outsider, "Hello"),
        send("nobody", "Hello"),
        to("Sealed"),
        to("Pending"),
        send(grove.root.as_str(), " "),
    ];
    grove.rig.go_on(&outsider, "Try", calls);
    let reasons = ["to itself", "There is no session", "has returned", "still pending", "is empty"];
    assert_eq!(grove.rig.results().len(), reasons.len());
    for (result, reason) in grove.rig.results().iter().zip(reasons) {
        assert!(result.starts_with("Error") && result.contains(reason), "{result}");
    }
}
