//! The cost in the chat, and the Usage page.

use coppice_testkit::window::css;

use super::{open, send, shot, wait_for_turns};
use crate::{rig::Rig, usage::costly};

#[test]
fn a_price_that_is_typed_in_replaces_unknown_everywhere() {
    let rig = Rig::new();
    rig.model.push(costly());
    let window = open(&rig);
    send(&window, "Hello");
    wait_for_turns(&window, 1);
    window.click(css(".cost-chip"));
    window.click("Edit the prices of scripted");
    window.fill("Input price", "2");
    window.click("Save");
    window.wait_for_text("Give both an input price and an output price.");
    window.fill("Output price", "10");
    window.click("Save");
    window.wait_until("the page has the cost", || window.text_of(css(".usage .figures")).contains("$3.00"));
    shot(&window, "usage");
    window.click("Close");
    for place in [".cost-chip", ".turn-end"] {
        window.wait_until(place, || window.text_of(css(place)).contains("$3.00"));
    }
    rig.model.push(costly());
    send(&window, "Again");
    window.wait_until("the session's cost follows", || window.text_of(css(".cost-chip")) == "$6.00");
}
