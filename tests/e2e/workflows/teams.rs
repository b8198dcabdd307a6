//! Roles, the board, mail, ballots, and the queue and residents schedulers.

use super::*;

fn mail(to: &str, message: &str) -> Say {
    Say::call("mailbox_send", json!({ "to": to, "message": message }))
}

fn update(task: &str, revision: u64, action: &str) -> Say {
    Say::call("team_task_update", json!({ "task_id": task, "expected_revision": revision, "action": action }))
}

/// What the members were told of their calls, each result once.
fn all_results(rig: &Rig) -> Vec<String> {
    rig.model.requests().iter().filter_map(|request| results(request).pop()).collect()
}

#[test]
fn a_role_is_held_to_its_tools_and_paths_and_its_reply_to_its_schema() {
    let rig = Rig::new();
    let role = "[roles.scribe]\ntools = ['write', 'bash']\nwrites = ['notes']\nreply = { type = 'object', required = ['ok'] }";
    let alias =
        "[aliases]\nsave = { tool = 'write', rename = { to = 'file_path' } }\nspawn = { tool = 'subagent' }";
    preset(
        &rig,
        "one",
        &format!("{role}\n{alias}\n[[steps]]\nid = 'a'\nkind = 'agent'\nrole = 'scribe'\nprompt = 'Go'"),
    );
    let calls = [
        write("notes/../src.rs", "x"),
        bash("echo x > src.rs"),
        Say::call("spawn", json!({ "prompt": "x" })),
        Say::call("save", json!({ "to": "notes/a.md", "content": "A" })),
    ];
    rig.script(calls);
    rig.model.push(Say::text("{\"ok\": true}"));
    let run = workflow(&rig, &["start", "one"]);
    assert_eq!(
        (&run["result"], &run["artifacts"][0]["path"]),
        (&json!({ "ok": true }), &json!("notes/a.md"))
    );
    let (told, last) = (rig.results(), rig.model.last_request());
    assert!(
        told[0].contains("writes only to notes") && told[2].contains("Unknown tool") && !rig.exists("src.rs"),
        "{told:?}"
    );
    assert!(last.last_text().contains("it is not JSON") && last.text().contains("You are the scribe."));
    assert_eq!(last.tools(), ["write", "bash"]);
    assert!(
        run["spent"]["tokens"].as_u64() > Some(0) && run["members"][0]["tokens"] == run["spent"]["tokens"]
    );
}

#[test]
fn of_two_claims_at_once_one_wins() {
    let rig = Rig::new();
    let steps = r#"
        [roles.hand]
        tools = ["team_task_*"]
        [[steps]]
        id = "add"
        kind = "tool"
        action = "tasks"
        with = { add = [{ id = "dig", subject = "Dig" }, { id = "plant", subject = "Plant", blocked_by = ["dig"] }] }
        [[steps]]
        id = "race"
        kind = "map"
        over = [1, 2]
        steps = [{ id = "try", kind = "agent", role = "hand", prompt = "Work" }]"#;
    preset(&rig, "board", steps);
    rig.model.respond_with(|request| {
        calls_then(request, [update("plant", 1, "claim"), update("dig", 1, "claim")], "Done")
    });
    let run = workflow(&rig, &["start", "board"]);
    let count = |words: &str| all_results(&rig).iter().filter(|result| result.contains(words)).count();
    assert_eq!([count("blocked by dig"), count("in_progress"), count("now at revision 2")], [2, 1, 1]);
    assert!(text_of(&run["tasks"][0]["owner"]).starts_with("hand-"));
}

const PAIR: &str = "[roles.peer]\ncount = 2\ntools = ['mailbox_send']\n\
                    [[steps]]\nid = 'live'\nkind = 'residents'\nroles = ['peer']\nprompt = 'Settle in'\n";

#[test]
fn mail_wakes_residents_and_a_loop_of_it_is_cut() {
    let rig = Rig::new();
    preset(&rig, "pair", PAIR);
    rig.model.respond_with(|request| {
        let (told, other) = (told(request), if member(request) == "peer-1" { "peer-2" } else { "peer-1" });
        // The answer to a mail can come within the turn that sent it.
        match told.rsplit_once("> Ball") {
            _ if request.messages().last().is_some_and(|last| last["role"] == "tool") => Say::text("Hit"),
            Some((_, rest)) => mail(other, &format!("Ball!{}", rest.lines().next().unwrap_or(""))),
            None if other == "peer-2" => mail(other, "Ball"),
            None => Say::text("Ready"),
        }
    });
    let run = workflow(&rig, &["start", "pair"]);
    assert_status(&run, "complete");
    let sent: Vec<_> = run["mail"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", text_of(&it["from"]), text_of(&it["text"])))
        .collect();
    assert_eq!(sent, ["peer-1 Ball", "peer-2 Ball!", "peer-1 Ball!!", "peer-2 Ball!!!"]);
    assert!(all_results(&rig).iter().any(|result| result.contains("PING_PONG")));
}

#[test]
fn a_stall_calls_a_meeting_and_residents_end_when_their_condition_holds() {
    let rig = Rig::new();
    let trigger = r#"until = "records.state.solved"
        [[triggers]]
        stall_seconds = 1
        steps = [
            { id = "meet", kind = "meeting", roles = ["peer"], prompt = "Why so quiet?" },
            { id = "end", kind = "tool", action = "record", with = { kind = "state", id = "solved", value = true } },
        ]"#;
    preset(&rig, "pair", &format!("{PAIR}{trigger}"));
    rig.model.respond_with(|request| Say::text(format!("Words of {}", member(request))));
    assert_eq!(workflow(&rig, &["start", "pair"])["result"]["done"], true);
    assert!(told(&rig.model.last_request()).contains("Why so quiet?\n\npeer-1 said:\nWords of peer-1"));
}

#[test]
fn first_votes_are_sealed_and_later_ones_are_debated() {
    let rig = Rig::new();
    let ballot = "[[steps]]\nid = 'vote'\nkind = 'ballot'\nroles = ['judge']\nrounds = 3\nprompt = 'True?'";
    preset(&rig, "vote", &format!("[roles.judge]\ncount = 3\ntools = ['mailbox_send']\n{ballot}"));
    rig.model.respond_with(|request| {
        let (me, is_first) = (member(request), !told(request).contains("did not decide"));
        let vote =
            json!({ "value": u8::from(!is_first || me != "judge-3"), "reason": format!("Secret of {me}") });
        calls_then(request, is_first.then(|| mail("all", &format!("Secret of {me}"))), &vote.to_string())
    });
    let result = &workflow(&rig, &["start", "vote"])["result"];
    assert_eq!((&result["value"], result["rounds"].as_array().unwrap().len()), (&json!(1.0), 2));
    for request in rig.model.requests() {
        let has_heard = request.text().contains("Secret of");
        assert_eq!(has_heard, told(&request).contains("judge-3 voted 0.0"), "{}", request.text());
    }
}

#[test]
fn a_queue_follows_its_planner_and_its_ranks_through_any_kill() {
    let prepare = || {
        let rig = Rig::new();
        let steps = r#"
            [roles.planner]
            [roles.solver]
            [[steps]]
            id = "add"
            kind = "tool"
            action = "tasks"
            with.add = [
                { id = "late", subject = "Late", priority = 5 }, { id = "never", subject = "Never", priority = -1 },
                { id = "soon", subject = "Soon", priority = 1 }, { id = "next", subject = "Next", blocked_by = ["soon"] },
            ]
            [[steps]]
            id = "work"
            kind = "queue"
            concurrency = 1
            planner = "planner"
            steps = [{ id = "solve", kind = "side_call", role = "solver", prompt = "{{item.subject}}" }]"#;
        preset(&rig, "queue", steps);
        rig.model.respond_with(|request| match member(request).as_str() {
            // The host refuses a task that is not ready.
            "planner" if !told(request).contains("cannot be used") => Say::text(r#"{"order": ["next"]}"#),
            "planner" => Say::text(r#"{"order": ["late"]}"#),
            _ => Say::text("Solved"),
        });
        rig
    };
    let order = |_: &Rig, run: &Value| {
        let keys = run["steps"].as_array().unwrap().iter().map(|step| text_of(&step["key"]));
        keys.filter_map(|key| Some(key.strip_prefix("work/")?.strip_suffix("/solve")?.to_owned()))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        kill_at_each_entry(prepare, &["workflow", "start", "queue"], |_| "", order),
        ["late", "soon", "next"]
    );
}

#[test]
fn a_sessions_preset_narrows_the_members_only_of_a_run_that_its_agent_starts() {
    let rig = Rig::new();
    rig.write(rig.home().join("presets/lead.toml"), "tools = ['read', 'workflow']");
    let step = "[[steps]]\nid = 'a'\nkind = 'agent'\nrole = 'peer'\nprompt = 'Go'";
    preset(&rig, "one", &format!("[roles.peer]\ntools = ['read', 'mailbox_read']\n{step}"));
    rig.model.respond_with(|_| Say::text("Done"));
    let tools = || rig.model.requests().iter().rfind(|request| member(request) == "peer").unwrap().tools();
    rig.model.push(Say::call("workflow", json!({ "action": "start", "preset": "one" })));
    let session = text_of(&rig.json(&["run", "--preset", "lead", "Start the workflow"])["session"]);
    assert_eq!(tools(), ["read"]);
    rig.json(&["run", "--session", &session, "/workflow one"]);
    assert_eq!(tools(), ["read", "mailbox_read"]);
}
