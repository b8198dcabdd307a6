//! Adding a guest agent in Settings, picking it in the composer, and answering its request.

use coppice_testkit::window::css;

use super::{open, send, shot, wait_for_turns};
use crate::{guests::command, rig::Rig};

#[test]
fn an_agent_is_added_checked_and_picked_and_its_request_is_approved() {
    let rig = Rig::new();
    let window = open(&rig);
    send(&window, "/guest");
    window.wait_for_text("claude-agent-acp");
    window.click("Add an agent");
    window.type_into("Name", "My agent");
    window.type_into("Command", &command(&rig));
    window.type_into("The folder where it keeps its sign-in and history", "~/.scripted");
    shot(&window, "guests-form");
    window.click("Save");
    window.click(css(".setup-toggle").nth(4));
    window.click("Check");
    window.wait_for_text("scripted 1.0 answered");
    window.click(css(".setup-toggle").nth(0));
    shot(&window, "guests-list");
    window.click("Close");
    window.wait_until_gone("Add an agent");

    window.click("Model");
    window.wait_for("My agent");
    shot(&window, "guests-menu");
    window.click("My agent");
    window.wait_until("the guest is picked", || window.text_of("Model").contains("My agent"));
    send(&window, "say I will add the file. ; ask echo hello > a.txt ; say It is there.");
    window.wait_for("Allow once");
    shot(&window, "guests-approval");
    window.click("Allow once");
    wait_for_turns(&window, 1);
    window.wait_for_text("a.txt");
    shot(&window, "guests-chat");
    assert_eq!(rig.read("a.txt"), "hello\n");
}
