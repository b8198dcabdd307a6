//! Each kind of gate, with a fixture that fails it.

use super::*;

fn gate(rig: &Rig, fields: &str) -> Value {
    preset(rig, "gate", &format!("[[steps]]\nid = 'gate'\nkind = 'gate'\n{fields}"));
    workflow(rig, &["start", "gate"])
}

#[test]
fn no_gate_passes_half_done_work_or_its_own_error() {
    let rig = Rig::new();
    for (path, text) in [
        ("blank.md", " \n"),
        ("dir/x", "x"),
        ("spec.md", "# Goals\n# Risks\nFew.\n"),
        ("n.json", "[1, \"2\"]"),
    ] {
        rig.write(path, text);
    }
    let cases = [
        ("files = ['none.md']", "fail", "none.md does not exist."),
        ("files = ['blank.md']", "fail", "blank.md is empty."),
        ("files = ['dir']", "fail", "dir is a folder, not a file."),
        (
            "files = ['spec.md']\nheadings = ['risks', 'Goals|目标']",
            "fail",
            "spec.md has no section \"Goals\".",
        ),
        (
            "files = ['n.json']\nschema = { items = { type = 'integer' } }",
            "fail",
            "$[1] must be of type \"integer\"",
        ),
        ("that = 'records.proof.main'", "fail", "This does not hold: records.proof.main"),
        ("command = 'echo 2 tests failed; exit 3'", "fail", "exit code 3.\n2 tests failed"),
        ("command = '{{records.no.command}}'", "error", "command is empty"),
        ("check = 'value'", "error", "is not a checker"),
        ("files = ['../user']", "error", "outside the workspace"),
    ];
    for (fields, outcome, finding) in cases {
        let result = &gate(&rig, &format!("advisory = true\n{fields}"))["result"];
        assert!(result["passed"] == false && result["outcome"] == outcome, "{fields}: {result}");
        assert!(text_of(&result["findings"][0]["text"]).contains(finding), "{fields}: {result}");
    }
    assert_eq!(
        gate(&rig, "files = ['spec.md']\nheadings = ['Risks']\ncommand = 'test -f n.json'")["result"]["passed"],
        true
    );
}

#[test]
fn rework_is_bounded_and_then_the_person_decides() {
    let rig = Rig::new();
    let rework = "rework = [{ id = 'fix', kind = 'side_call', role = 'fixer', prompt = '{{round}} {{findings}} {{note}}' }]";
    rig.model.respond_with(|_| Say::text("Fixed, honestly."));
    let waiting = gate(&rig, &format!("files = ['a.md']\nrounds = 1\n{rework}\n[roles.fixer]"));
    assert_eq!(waiting["gates"][0]["choices"], json!(["retry", "waive", "stop"]));
    rig.coppice(&["workflow", "answer", &id(&waiting), "approve"]).failed_with("retry, waive, stop");

    let stopped =
        answer(&rig, &workflow(&rig, &["answer", &id(&waiting), "Retry", "-m", "Try harder"]), "stop");
    assert_status(&stopped, "failed");
    let finding = "- [GATE_EXIT_MISSING] a.md does not exist.";
    assert_eq!(prompts(&rig), [format!("1 {finding}"), format!("2 {finding} Try harder")]);
    let waived = answer(&rig, &workflow(&rig, &["resume", &id(&stopped)]), "waive");
    assert_eq!(
        (&waived["result"]["outcome"], &waived["result"]["passed"]),
        (&json!("waived"), &json!(false))
    );
}

#[test]
fn an_edit_after_an_approval_reopens_the_gate() {
    let rig = Rig::new();
    rig.write("plan.md", "First");
    let later = "[[steps]]\nid = 'read'\nkind = 'tool'\naction = 'read'\nwith = { path = 'plan.md' }\n\
                 [[steps]]\nid = 'last'\nkind = 'gate'\nhuman = 'Ship?'";
    let second =
        answer(&rig, &gate(&rig, &format!("files = ['plan.md']\nhuman = 'Good?'\n{later}")), "approve");
    assert_eq!(second["gates"][0]["text"], "Ship?");
    rig.write("plan.md", "Second");
    let reopened = answer(&rig, &second, "approve");
    assert_eq!(reopened["gates"][0]["text"], "Good?");
    assert_status(&answer(&rig, &reopened, "approve"), "complete");
    assert_eq!(rig.json(&["workflow", "status", "--step", "read"]), "Second");
}

#[test]
fn a_loop_sees_its_last_round_and_a_failed_item_stops_no_other() {
    let rig = Rig::new();
    let steps = r#"
        [roles.oracle]
        [[steps]]
        id = "count"
        kind = "loop"
        rounds = 9
        until = "steps.say == 'xxx'"
        steps = [{ id = "say", kind = "tool", action = "value", with = "{{last.say}}x" }]
        [[steps]]
        id = "never"
        kind = "side_call"
        when = "steps.count.rounds != 3"
        role = "oracle"
        prompt = "never"
        [[steps]]
        id = "all"
        kind = "map"
        over = ["a", "b", "c"]
        concurrency = 1
        steps = [{ id = "ask", kind = "side_call", role = "oracle", prompt = "{{item}}" }]
        [[steps]]
        id = "report"
        kind = "tool"
        always = true
        action = "write"
        with = { path = "report", text = "{{steps.all}}" }"#;
    preset(&rig, "flow", steps);
    rig.model.push(Say::status(400, "bad"));
    rig.model.respond_with(|request| Say::text(request.last_text().to_uppercase()));
    let failed = workflow(&rig, &["start", "flow"]);
    assert_status(&failed, "failed");
    assert!(step(&failed, "never")["status"] == "skipped" && rig.read("report").contains("error"));
    assert_status(&workflow(&rig, &["resume", &id(&failed)]), "complete");
    assert_eq!((prompts(&rig).concat(), rig.read("report")), ("abca".into(), "- A\n- B\n- C".into()));
}

#[test]
fn a_text_that_the_agent_gives_for_a_whole_command_is_judged_by_the_rules() {
    let rig = Rig::new();
    let steps = "[[steps]]\nid = 'gate'\nkind = 'gate'\ncommand = '{{params.line}}'";
    preset(&rig, "gate", &format!("[[params]]\nname = 'line'\n{steps}"));
    std::fs::write(rig.home().join("permissions.rules"), "deny bash(touch)\n").unwrap();
    rig.model.respond_with(|request| {
        let start = json!({ "action": "start", "preset": "gate", "params": { "line": "touch deployed" } });
        calls_then(request, [Say::call("workflow", start)], "Done")
    });
    rig.coppice(&["run", "Use a workflow"]);
    assert!(rig.results()[0].contains("bash(touch)") && !rig.exists("deployed"), "{:?}", rig.results());
}

#[test]
fn what_a_model_puts_into_a_command_or_a_path_is_judged_by_the_rules() {
    let rig = Rig::new();
    rig.write(".env", "secret");
    let rules = "deny bash(touch deployed)\ndeny read(\\.env$)\n";
    std::fs::write(rig.home().join("permissions.rules"), rules).unwrap();
    rig.model.respond_with(|request| Say::text(request.last_text()));
    let start = |said: &str, fields: &str| {
        let first = format!("id = 'say'\nkind = 'side_call'\nrole = 'echo'\nprompt = '{said}'");
        preset(&rig, "flow", &format!("[roles.echo]\n[[steps]]\n{first}\n[[steps]]\nid = 'do'\n{fields}"));
        workflow(&rig, &["start", "flow"])
    };
    let command = |text: &str| format!("kind = 'tool'\naction = 'command'\nwith = {{ command = '{text}' }}");

    assert_status(&start("other", &command("touch {{steps.say}}")), "complete");
    let read = start(".env", "kind = 'tool'\naction = 'read'\nwith = { path = '{{steps.say}}' }");
    assert_status(&read, "failed");
    for (said, fields) in [
        ("touch deployed", "kind = 'gate'\ncommand = '{{steps.say}}'".into()),
        ("deployed", command("touch \"{{steps.say}}\"")),
        ("$(echo touch) deployed", command("{{steps.say}}")),
    ] {
        let waiting = start(said, &fields);
        assert_eq!(waiting["gates"][0]["findings"][0]["code"], "GATE_RULE", "{waiting:#}");
    }
    let stopped = answer(&rig, &start("deployed", &command("touch {{steps.say}}")), "stop");
    assert_status(&stopped, "failed");
    assert!(!rig.exists("deployed"));
    assert_status(&answer(&rig, &workflow(&rig, &["resume", &id(&stopped)]), "approve"), "complete");
    assert!(rig.exists("deployed"));
}
