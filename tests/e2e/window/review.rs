//! The review queue, approvals and comments.

use coppice_testkit::window::css;

use super::{open, send, wait_for_turns};
use crate::rig::{Rig, write};

#[test]
fn comments_outlast_the_panel_and_reach_the_agent_with_the_approval() {
    let rig = Rig::new();
    let window = open(&rig);
    rig.script([write("a.txt", "fine\n"), write("b.txt", "first\nsloppy line\n")]);
    send(&window, "Write two files");
    window.wait_for_text("2 files to review");
    window.click("Open review");
    window.wait_for("Diff of a.txt");
    window.resize(1280, 820);
    window.wait_until("the chat keeps its room", || {
        window.script("return innerWidth == 1280 && document.querySelector('.centre').offsetWidth >= 500")
            == true
    });
    window.click("Approve file");
    window.wait_for_text("1 file to review");

    window.click("Comment on line 2");
    window.type_into("Comment at b.txt:2", "Tidy this");
    window.type_into("Feedback", "Otherwise good");
    window.click("Hide panels");
    window.click("Open review");
    assert_eq!(window.text_of("Comment at b.txt:2"), "Tidy this");
    super::shot(&window, "comments");

    rig.script([]);
    window.click("Approve & checkpoint");
    window.wait_for_text("Nothing to review");
    super::shot(&window, "empty");
    wait_for_turns(&window, 2);
    let said = rig.said(&rig.only_session(), "user").pop().unwrap();
    assert!(
        said.contains("approved") && said.ends_with("Otherwise good\n\nb.txt:2\n> sloppy line\nTidy this"),
        "{said}"
    );
    window.wait_until_gone("Open review");
    assert_eq!((window.count(css(".comments li")), window.text_of("Feedback")), (0, String::new()));

    send(&window, "/review all");
    window.wait_for("Diff of a.txt");
}
