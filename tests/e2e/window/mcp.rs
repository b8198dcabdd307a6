//! Adding MCP servers in Settings, and approving a call.

use coppice_testkit::{Say, mcp_server, window::css};
use serde_json::json;

use super::{open, send, shot, wait_for_turns};
use crate::{mcp::entry, rig::Rig};

#[test]
fn servers_are_added_by_form_and_by_paste_and_a_call_is_approved() {
    let rig = Rig::new();
    let window = open(&rig);
    send(&window, "/mcp");
    window.wait_for_text("No servers yet");
    shot(&window, "mcp-empty");
    window.click("Add a server");
    window.type_into("Name", "demo");
    window.type_into("Command or URL", &mcp_server().map(|word| format!("'{word}'")).join(" "));
    shot(&window, "mcp-form");
    window.click("Save");
    window.wait_for_text("Connected · 7 tools");

    window.click("Add a server");
    window.click("Paste JSON");
    shot(&window, "mcp-paste");
    let crashing = entry(json!({ "MODE": "crash", "TOKEN": "tok-5ecret" }));
    window.type_into("An mcpServers block", &format!("\"flaky\": {crashing},"));
    window.click("Save");
    window.wait_for_text("The server ended");
    window.click(css(".setup-toggle").nth(1));
    window.wait_for_text("The token ••• was refused.");
    assert!(!window.page_text().contains("tok-5ecret"));
    window.click(css(".setup-toggle").nth(0));
    shot(&window, "mcp-list");
    window.click(css(".setup-toggle").nth(0));
    window.click("Remove");
    window.click("Remove it and its keys");
    window.wait_until_text_gone("flaky");
    window.click("Close");

    rig.script([Say::call("mcp__demo__save", json!({ "path": "made.txt" }))]);
    send(&window, "Save it");
    window.wait_for("Allow once");
    shot(&window, "mcp-approval");
    window.click("Allow once");
    wait_for_turns(&window, 1);
    window.wait_for_text("demo · save");
    shot(&window, "mcp-chat");
    assert_eq!(rig.read("made.txt"), "saved");
}
