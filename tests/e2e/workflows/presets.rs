//! Presets as people write them.

use super::*;

#[test]
fn a_mistake_is_named_with_its_file_and_line() {
    let rig = Rig::new();
    let head = "[roles.writer]\n[[params]]\nname = 'topic'\n\n[[steps]]\nid = 'one'\n";
    let agent = "kind = 'agent'\nrole = 'writer'\n";
    let cases = [
        ("kind = 'agnet'".to_owned(), "line 7: unknown variant `agnet`"),
        ("kind = 'agent'\nrole = 'writer".into(), "line 8: "),
        (agent.into(), "line 5: this step needs prompt or template"),
        (
            "kind = 'agent'\nrole = 'poet'\nprompt = 'x'".into(),
            "line 8: there is no role \"poet\" here, only writer",
        ),
        (format!("{agent}promt = 'x'"), "line 9: there is no field \"promt\""),
        (
            format!("{agent}prompt = '''\nOn\n{{{{params.topc}}}}'''"),
            "line 11: there is no parameter \"topc\"",
        ),
        (format!("{agent}prompt = '{{{{steps.one}}}}'"), "line 9: there is no finished step \"one\""),
        (format!("{agent}prompt = 'x'\nafter = ['two']"), "line 10: there is no earlier step \"two\""),
        (format!("{agent}prompt = 'x'\nwhen = 'params.topic=1'"), "line 10: \"params.topic=1\" is no name"),
        (format!("{agent}template = 'a.md'"), "line 9: the file a.md is missing"),
        ("kind = 'tool'\naction = 'fly'".into(), "line 8: there is no action \"fly\""),
        (
            "kind = 'tool'\naction = 'command'\nwith.comand = 'ls'".into(),
            "line 9: there is no argument \"comand\"",
        ),
        (
            "kind = 'tool'\naction = 'write'\nwith = { path = 'a' }".into(),
            "line 9: this step needs with.text",
        ),
        (
            "kind = 'gate'\nhuman = 'Send?'\nchoices = ['yes', 'reject']".into(),
            "line 9: \"reject\" needs rework",
        ),
        ("kind = 'loop'\nrounds = -1\nsteps = []".into(), "line 8: this must be a whole number"),
    ];
    cases
        .iter()
        .zip(0..)
        .for_each(|((rest, _), at)| preset(&rig, &format!("bad-{at}"), &format!("{head}{rest}")));
    preset(&rig, "role", &format!("{head}{agent}prompt = 'x'"));
    std::fs::write(rig.home().join("workflows/role/roles/writer.md"), "You write.\n{{item}}").unwrap();

    let listed = workflow(&rig, &["list"]);
    let error = |id: &str| {
        text_of(
            &listed["presets"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap()["error"]["message"],
        )
    };
    for ((_, words), at) in cases.iter().zip(0..) {
        let error = error(&format!("bad-{at}"));
        assert!(error.contains(&format!("workflows/bad-{at}/preset.toml, {words}")), "{words}: {error}");
    }
    assert!(error("role").contains("role/roles/writer.md, line 2: there is no name \"item\""));
    rig.coppice(&["workflow", "start", "bad-0"]).failed_with("line 7");
    assert!(rig.coppice(&["doctor"]).out.contains("bad-0/preset.toml"));
}

#[test]
fn every_bundled_preset_is_valid_and_can_be_copied() {
    let rig = Rig::new();
    let presets = workflow(&rig, &["list"])["presets"].clone();
    assert_eq!(presets.as_array().unwrap().iter().find(|preset| !preset["error"].is_null()), None);
    let folder = text_of(&rig.json(&["workflow", "copy", "swarm", "Mine"])["folder"]);
    assert!(std::path::Path::new(&folder).join("roles/worker.md").is_file());
    assert!(rig.coppice(&["workflow", "list", "mine"]).succeeded().out.contains("concurrency=integer"));
    rig.coppice(&["workflow", "copy", "swarm", "mine"]).failed_with("already have");
    rig.coppice(&["workflow", "copy", "swarm", "../x"]).failed_with("cannot name");
}

#[test]
fn the_example_in_the_manual_is_valid() {
    let (rig, manual) = (Rig::new(), include_str!("../../../docs/workflow-presets.md"));
    preset(&rig, "notes", manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap());
    assert_eq!(rig.json(&["workflow", "list", "notes"])["name"], "Release notes");
}

#[test]
fn parameters_are_typed_in_a_file_as_people_save_it() {
    let rig = Rig::new();
    let params = r#"Params = [
        { Name = "count", Type = "Integer", Min = 1, Max = 3, Required = true },
        { name = "formalVerify", type = "choice", choices = ["off", "require"], default = "off" },
        { name = "tags", type = "list" },
        { name = "quick", type = "boolean" },
    ]
    [[Steps]]
    ID = "echo"
    Kind = "TOOL"
    Action = "Value"
    With = { allOfThem = "{{params}}" }"#;
    preset(&rig, "Typed", &format!("\u{feff}\n{params}\n\n").replace('\n', "\r\n"));
    let run =
        workflow(&rig, &["start", "typed", "count=2", "formalverify=Require", "tags=a, b", "quick=yes"]);
    assert_eq!(
        run["result"]["allOfThem"],
        json!({ "count": 2, "formalVerify": "require", "tags": ["a", "b"], "quick": true })
    );
    for (param, words) in [
        ("quick=no", "is required"),
        ("count=4", "from 1 to 3"),
        ("size=1", "no parameter \"size\""),
        ("3", "NAME=VALUE"),
    ] {
        rig.coppice(&["workflow", "start", "typed", param]).failed_with(words);
    }
}

#[test]
fn a_value_stays_text_within_the_quotes_of_a_command() {
    let (rig, value) = (Rig::new(), "it's  \"$(echo 5)\" *");
    let command =
        r#"printf '%s|' {{params.x}} "a {{params.x}}" 'b {{params.x}}' "$(echo {{params.x}})" > out"#;
    let head = "[[params]]\nname = 'x'\n[[steps]]\nid = 'a'\nkind = 'tool'\naction = 'command'";
    preset(&rig, "quotes", &format!("{head}\nwith.command = {}", serde_json::json!(command)));
    assert_status(&workflow(&rig, &["start", "quotes", &format!("x={value}")]), "complete");
    assert_eq!(rig.read("out"), format!("{value}|a {value}|b {value}|{value}|"));
}

#[test]
fn a_rejection_in_any_letter_case_does_not_pass_a_gate() {
    let rig = Rig::new();
    let gate = "[[steps]]\nid = 'a'\nkind = 'gate'\nhuman = 'Send?'\nchoices = ['Send', 'Reject', 'Stop']\n\
        rework = [{ id = 'b', kind = 'tool', action = 'value' }]";
    preset(&rig, "ask", gate);
    let again = answer(&rig, &workflow(&rig, &["start", "ask"]), "reject");
    assert_status(&answer(&rig, &again, "stop"), "failed");
}

#[test]
fn fresh_rounds_hand_on_only_a_report_and_end_when_the_check_agrees() {
    let rig = Rig::new();
    rig.model.respond_with(|request| match member(request).as_str() {
        "worker-0" => {
            calls_then(request, [bash("echo scaffold")], r#"{"done": false, "report": "Half way"}"#)
        }
        "worker-1" => Say::text(r#"{"done": true, "report": "Surely done"}"#),
        _ => calls_then(request, [write("goal.txt", "met")], r#"{"done": true, "report": "Written"}"#),
    });
    rig.json(&["run", "/workflow ralph check=\"test -f goal.txt\" Write goal.txt"]);
    let run = workflow(&rig, &["status"]);
    assert_status(&run, "complete");
    assert_eq!((&run["result"], run["members"].as_array().unwrap().len()), (&json!("Written"), 3));
    let heard = |who: &str| rig.model.requests().into_iter().find(|it| member(it) == who).unwrap().text();
    assert!(heard("worker-1").contains("Half way") && !heard("worker-1").contains("scaffold"));
    assert!(heard("worker-2").contains("test -f goal.txt") && !heard("worker-2").contains("Half way"));
}

#[test]
fn the_examples_in_the_docs_run_as_pasted() {
    let page = include_str!("../../../docs/workflow-presets.md").replace('\r', "");
    let blocks = |language: &str| -> String {
        page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
    };
    let rig = crate::git::repository();
    rig.write(rig.home().join("workflows/notes/preset.toml"), blocks("toml"));
    rig.write(rig.home().join("workflows/notes/roles/writer.md"), blocks("markdown"));
    rig.script([write("NOTES.md", "# Added\nA start.\n# Fixed\nNothing.\n")]);
    let run = workflow(&rig, &["start", "notes", "version=1.0"]);
    assert_status(&answer(&rig, &run, "approve"), "complete");
}
