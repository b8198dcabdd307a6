//! Thumbs, and their page in Settings.

use coppice_testkit::window::css;

use super::{reopen, send, shot};
use crate::rig::*;

#[test]
fn a_thumb_outlasts_a_restart_is_listed_and_can_be_taken_back() {
    let rig = Rig::new();
    let session = rig.start("Tidy the cart", []);
    let pressed = |name: &str| css(&format!("[aria-label='{name}'][aria-pressed='true']"));
    let mut window = reopen(&rig);
    window.click("Good answer");
    window.wait_for(pressed("Good answer"));
    window.click("Bad answer");
    window.wait_until_gone(pressed("Good answer"));
    window.restart();
    window.wait_for(pressed("Bad answer"));
    send(&window, "/feedback It <b>never</b> ran the tests.");
    window.wait_for_text("sent nowhere");
    shot(&window, "thumbs");

    send(&window, "/feedback");
    window.wait_for_text("It <b>never</b> ran the tests.");
    assert_eq!(window.count(css(".feedback-entry")), 2);
    shot(&window, "feedback");
    window.click(css(".feedback-entry > button").nth(2));
    window.click("Bad answer");
    window.wait_until_gone(pressed("Bad answer"));
    let all = rig.json(&["feedback"]);
    assert!(all.as_array().unwrap().len() == 1 && all[0]["session"] == session, "{all}");
}
