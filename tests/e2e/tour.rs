//! The tour from the command line, with no model set up.

use crate::rig::*;

#[test]
fn the_scripted_agent_breaks_a_test_that_bisect_finds_and_a_rewind_mends() {
    let rig = Rig::new();
    let run = |folder: &str, arguments: &[&str]| {
        let mut command = rig.command(&[&["--json"], arguments].concat());
        Ran::of(command.current_dir(folder).env("TMPDIR", rig.path()).spawn().unwrap()).succeeded().json()
    };
    let tour = run(".", &["tour"]);
    let (session, folder) = (text_of(&tour["session"]), text_of(&tour["cwd"]));
    let passes = || {
        std::process::Command::new("sh")
            .arg("test.sh")
            .current_dir(&folder)
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(passes());

    assert!(
        text_of(&run(&folder, &["run", "--session", &session, "给结账加上折扣码"])["text"])
            .contains("测试失败")
    );
    assert!(!passes());
    let culprit = run(&folder, &["bisect", "--", "sh", "test.sh"]);
    let timeline = run(&folder, &["timeline"]);
    let step =
        timeline.as_array().unwrap().iter().find(|it| it["checkpoint"] == culprit["checkpoint"]).unwrap();
    assert!(text_of(&step["label"]).contains("free_from"), "{step}");
    run(&folder, &["rewind", &session, "--to", "1", "--yes"]);
    assert!(passes());

    assert!(
        text_of(&run(&folder, &["run", "--session", &session, "Rewrite it in Go"])["text"]).contains("脚本")
    );
    assert!(rig.model.requests().is_empty(), "the configured model hears nothing of the tour");
}
