//! Typing, commands, the queue and approvals.

use coppice_testkit::{Gate, Say, window::css};

use super::{open, send, wait_for_draft, wait_for_turns};
use crate::rig::{Rig, read, write};

#[test]
fn an_approval_takes_no_key_that_was_meant_for_the_composer() {
    let rig = Rig::new();
    let window = open(&rig);
    send(&window, "/perm");
    window.click("Read-only");
    assert_eq!(rig.json(&["sessions"]), serde_json::json!([]), "a command leaves no empty session");

    rig.script([write("no.txt", ""), write("yes.txt", "")]);
    send(&window, "Write both");
    window.wait_for("Allow once");
    ["Enter", "h", "i"].into_iter().for_each(|key| window.press(key));
    wait_for_draft(&window, "hi");
    assert_eq!(window.text_of(css(".approval pre")), "no.txt");
    super::shot(&window, "approval");

    window.click("Reject");
    window.wait_until("the next call asks", || window.text_of(css(".approval pre")) == "yes.txt");
    window.click("Allow once");
    wait_for_turns(&window, 1);
    assert_eq!((rig.exists("no.txt"), rig.exists("yes.txt")), (false, true));
}

#[test]
fn beside_the_panels_the_composer_still_holds_its_controls() {
    let rig = Rig::new();
    rig.start("Write", [write("a.txt", "a")]);
    let window = super::reopen(&rig);
    wait_for_turns(&window, 1);
    window.click("Open review");
    window.resize(1100, 820);
    window.wait_until("the chat is at its narrowest", || {
        window.script("return document.querySelector('.composer').offsetWidth < 420") == true
    });
    let fits = "const box = (it) => document.querySelector(it).getBoundingClientRect();
        const model = document.querySelector('.composer [aria-label=Model] .subject');
        return box('.send').right < box('.composer').right && model.scrollWidth <= model.clientWidth";
    assert_eq!(window.script(fits), true);
    super::shot(&window, "composer-narrow");
}

#[test]
fn messages_queue_steer_and_wait_out_a_stop() {
    let rig = Rig::new();
    rig.write("a.txt", "a");
    let window = open(&rig);
    let gate = Gate::new();
    rig.model.push(read("a.txt").after(&gate));
    rig.model.push(Say::text("Halfway there").stall());
    send(&window, "Start");
    window.wait_for("Stop");

    send(&window, "Never mind");
    window.click("Remove from queue");
    window.wait_until_text_gone("Never mind");
    send(&window, "Later");
    window.click("Edit queued message");
    window.fill("Queued text", "Afterwards");
    window.click("Save");
    window.type_into("Message", "Right now");
    window.press("Ctrl+Enter");
    window.wait_for_text("Next step");
    super::shot(&window, "queue");
    gate.open();
    window.wait_for_text("Halfway there");
    assert_eq!(rig.model.last_request().last_text(), "Right now");

    // The two presses must fall close together, however busy the machine is.
    window.script("for (const _ of [1, 2]) dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape' }))");
    window.wait_for_text("Interrupted");
    rig.script([]);
    window.click("Send now");
    wait_for_turns(&window, 2);
    assert_eq!(rig.said(&rig.only_session(), "user"), ["Start", "Right now", "Afterwards"]);
}

#[test]
fn typed_text_is_neither_sent_early_nor_lost() {
    let rig = Rig::new();
    let window = open(&rig);
    window.type_into("Message", "你好");
    let was_taken = window.script(
        "return [{ isComposing: true }, { keyCode: 229 }].some((ime) => !document.querySelector('textarea')
           .dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', bubbles: true, cancelable: true, ...ime })))",
    );
    assert_eq!((was_taken, window.text_of("Message")), (false.into(), "你好".into()));

    window.fill("Message", "/nonsense");
    window.press("Enter");
    window.click("Dismiss");
    wait_for_draft(&window, "/nonsense");

    rig.script([]);
    window.fill("Message", "Hello");
    window.press("Enter");
    wait_for_turns(&window, 1);
    window.type_into("Message", "unsent");
    window.press("Ctrl+n");
    wait_for_draft(&window, "");
    // The driver's web view forgets its storage when it ends, so a reload stands in for a restart.
    window.script("document.body.replaceChildren(); location.reload()");
    window.click(css(".entry.session .entry-main"));
    wait_for_draft(&window, "unsent");
}
