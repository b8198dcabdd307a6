//! What an installer takes from the command line, and what goes into a bug report.

use std::{fs, process::Command};

use coppice_testkit::Say;

use crate::rig::{Ran, Rig};

#[test]
fn bash_completes_a_command() {
    let rig = Rig::new();
    let script = rig.path().join("coppice.bash");
    fs::write(&script, rig.coppice(&["completions", "bash"]).succeeded().out).unwrap();
    let complete = r#". "$0"; COMP_WORDS=(coppice rew); COMP_CWORD=1; _coppice coppice rew coppice; echo "${COMPREPLY[@]}""#;
    let completed = Command::new("bash").args(["-c", complete]).arg(script).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&completed.stdout), "rewind\n");
    assert!(!rig.home().join("sessions.db").exists(), "building a package makes no store");
}

#[test]
fn each_command_has_a_manual_page() {
    let rig = Rig::new();
    rig.coppice(&["manual", "man"]).succeeded();
    let page = |name| fs::read_to_string(rig.root().join("man").join(name)).unwrap();
    assert!(page("coppice.1").contains(r"coppice\-rewind(1)"));
    assert!(page("coppice-rewind.1").contains(r"\-\-fork"));
}

#[test]
fn diagnostics_hold_the_log_but_no_secret_and_no_conversation() {
    let rig = Rig::new();
    rig.start("A private question", [Say::text("A private answer")]);
    let (logs, config) = (rig.home().join("logs"), rig.home().join("config.toml"));
    assert!(rig.coppice(&["doctor"]).succeeded().out.contains(logs.to_str().unwrap()));

    let log = "WARN refused sk-hush-model, hush-variable and hush-setting\n\
               WARN https://me:hush@example.com/hush?key=hush with Bearer hush failed\n";
    fs::create_dir_all(&logs).unwrap();
    fs::write(logs.join("coppice.log"), log).unwrap();
    fs::write(&config, "[plugins.guests.codex]\noptions = ['hush-setting']\n").unwrap();
    let report = || {
        let mut command = rig.command(&["diagnostics"]);
        command.env("COPPICE_API_KEY", "sk-hush-model").env("FORGE_TOKEN", "hush-variable");
        let report = Ran::of(command.spawn().unwrap()).succeeded().out;
        assert!(!report.contains("hush") && !report.contains("private"), "{report}");
        report
    };
    assert!(report().contains("WARN https://example.com with Bearer [hidden] failed"));

    fs::write(&config, "theme = 'hush-misplaced'\n").unwrap();
    assert!(report().contains("config: Warning"));
}
