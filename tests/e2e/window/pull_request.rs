//! The pull request's panel, against a stand-in for `gh`.

use super::{launcher, send, shot, wait_for_turns};
use crate::{
    pull_request::{add_remote, is_pushed, set_up},
    rig::*,
};

#[test]
fn a_pull_request_is_created_for_the_commit_that_was_seen_and_its_failures_go_to_the_agent() {
    let rig = Rig::new();
    let path = set_up(&rig);
    let window = launcher(&rig).envs(rig.variables()).env("PATH", path).arg(rig.root()).open();
    send(&window, "/pr");
    window.wait_for_text("This repository has no remote");
    shot(&window, "pr-no-remote");
    add_remote(&rig);
    rig.git(&["switch", "-c", "discount"]);
    window.click("Refresh");
    window.wait_for_text("No pull request yet");
    shot(&window, "pr-none");

    window.click("Create…");
    window.wait_for_text("“discount” to “origin”");
    shot(&window, "pr-create");
    rig.git(&["commit", "--allow-empty", "-m", "Unseen"]);
    window.click("Push and create");
    window.wait_for_text("Nothing was pushed");
    assert!(!is_pushed(&rig));
    window.click("Cancel");
    window.click("Create…");
    window.click("Push and create");
    window.wait_for_text("Round <b>once</b>");
    window.wait_for_text("1 resolved thread is not shown.");
    assert!(is_pushed(&rig) && !window.page_text().contains("Settled long ago"));

    rig.script([]);
    window.click("Have the agent fix them");
    wait_for_turns(&window, 1);
    assert!(rig.model.last_request().text().contains("expected 90, got 100"));
    window.wait_for_text("Changes requested");
    shot(&window, "pr");

    let view = rig.path().join("bin/view.json");
    rig.write(
        &view,
        rig.read(&view).replace(r#""number":7"#, r#""number":8"#).replace("before tax", "twice"),
    );
    window.click("Have the agent address them");
    window.wait_for_text("is #8, not #7");
    window.wait_for_text("Apply the discount twice");
    assert_eq!(rig.model.requests().len(), 1);
}
