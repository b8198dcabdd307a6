//! Generated titles.

use coppice_protocol::{EditSession, SessionEdit};
use coppice_testkit::{Gate, Say, wait_until};

use crate::rig::{KEY, Rig};

#[test]
fn the_window_names_a_session_once_and_a_command_only_when_asked() {
    let rig = Rig::new();
    rig.model.title_with(Say::text("**Title:** “Fix the login page.”\n"));
    let unnamed = rig.start("please fix it", []);
    assert!(rig.model.title_requests().is_empty());

    let core = rig.window();
    let session = core.new_session();
    rig.script([]);
    core.turn(&session, &format!("the login fails with {KEY}"));
    wait_until("the title is written", || core.detail(&session).summary.title == "Fix the login page");
    rig.script([]);
    core.turn(&session, "Thanks");
    core.runtime.block_on(core.host.settled());
    let [request] = &rig.model.title_requests()[..] else { panic!("not one request") };
    assert!(request.text().contains("the login fails") && !request.text().contains(KEY));

    rig.json(&["run", "--session", &unnamed, "/title"]);
    assert_eq!(rig.json(&["show", &unnamed])["title"], "Fix the login page");
    assert_eq!(rig.json(&["usage", "--session", &unnamed])["purposes"].as_array().unwrap().len(), 2);
}

#[test]
fn a_given_title_stays_though_it_comes_late_or_repeats_the_first_words() {
    let (rig, gate) = (Rig::new(), Gate::new());
    rig.model.title_with(Say::text("Generated").after(&gate));
    let core = rig.window();
    let sessions = ["Mine", "Hello"].map(|title| {
        let session = core.new_session();
        rig.script([]);
        let asked = rig.model.title_requests().len();
        core.turn(&session, "Hello");
        wait_until("a title is asked for", || rig.model.title_requests().len() > asked);
        core.call(EditSession { session: session.clone(), edit: SessionEdit::Title(title.into()) });
        session
    });
    gate.open();
    core.runtime.block_on(core.host.settled());
    assert_eq!(sessions.map(|session| core.detail(&session).summary.title), ["Mine", "Hello"]);
}

#[test]
fn an_answer_that_is_no_title_changes_nothing() {
    let rig = Rig::new();
    rig.model.title_with(Say::text("Sure!\nFirst, open the file."));
    let core = rig.window();
    let session = core.new_session();
    rig.script([]);
    core.turn(&session, "Hello");
    core.runtime.block_on(core.host.settled());
    assert!(!rig.model.title_requests().is_empty());
    assert_eq!(core.detail(&session).summary.title, "Hello");
}
