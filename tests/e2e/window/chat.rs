//! What the rows show: failures, hostile text, long histories and long diffs.

use coppice_testkit::{
    Say,
    window::{Window, css},
};

use super::{open, reopen, send, wait_for_line, wait_for_turns};
use crate::rig::{Rig, bash, read};

#[test]
fn a_failure_says_what_happened_and_offers_a_way_on() {
    let rig = Rig::new();
    let window = open(&rig);
    rig.model.push(Say::status(503, "overloaded").header("retry-after", 0));
    rig.model.push(Say::status(401, "bad key"));
    send(&window, "Hello");
    window.wait_for_text("Retry 1 of");
    window.wait_for_text("The provider did not accept the key");
    super::shot(&window, "failure");

    window.click("Open settings");
    window.wait_for("Add provider");
    window.press("Escape");
    rig.script([]);
    window.click("Continue");
    window.wait_for_text("Done.");
}

#[test]
fn hostile_text_stays_text() {
    const HOSTILE: &str = "<img src=x onerror=hacked=1><script>hacked=1</script>";
    let rig = Rig::new();
    let window = open(&rig);
    rig.model.push(Say::think(HOSTILE).and_call(HOSTILE, serde_json::json!({})));
    rig.model.push(bash(&format!("echo '{HOSTILE}' | tee '<img src=x>.html'")));
    let link = format!("[a](javascript:hacked=1) ![b]({}/b.png)", rig.model.base_url());
    rig.model.push(Say::text(format!("{HOSTILE}\n\n{link}\n\n```html\n{HOSTILE}\n```")));
    send(&window, HOSTILE);
    wait_for_turns(&window, 1);
    window.wait_for("Copy code");

    assert_eq!(window.text_of(css(".bubble")), HOSTILE);
    wait_for_line(&window, "added", HOSTILE);
    let planted =
        "return document.querySelectorAll('body :is(img:not(.logo), script, [href^=javascript])').length";
    assert_eq!(
        (window.script(planted), window.script("return 'hacked' in window")),
        (0.into(), false.into())
    );
}

fn scroll(window: &Window, selector: &str, top: u32) {
    window.script(&format!("document.querySelector('{selector}').scrollTop = {top}"));
}

#[test]
fn long_chats_and_long_diffs_load_as_they_are_scrolled() {
    let rig = Rig::new();
    let names: Vec<_> = (0..100).map(|number| format!("{number}.txt")).collect();
    names.iter().for_each(|name| rig.write(name, "text"));
    let session = rig.start("The very first message", names.iter().map(|name| read(name)));
    rig.go_on(&session, "Count", [bash("seq -f 'line %g' 20000 > long.txt")]);
    let window = reopen(&rig);

    // This strip moves the chat as it arrives.
    window.wait_for_text("1 file to review");
    window.click(css(".turn-end .chip"));
    window.wait_for_text("line 1\n");
    scroll(&window, ".diff-scroll", 1_000_000);
    window.wait_for_text("line 20000");
    assert!(window.count(css(".diff-row")) < 100);

    // The row at the top stays where it is when a page arrives above it.
    assert_eq!(window.count(css(".row.user")), 1);
    let moved = window.script(
        "const row = document.querySelector('.row');
         document.querySelector('.transcript-scroll').scrollTop = 0;
         const top = row.getBoundingClientRect().top;
         const frame = () => new Promise(requestAnimationFrame);
         return (async () => {
           while (!row.previousElementSibling) await frame();
           for (const _ of [1, 2, 3, 4]) await frame();
           return Math.abs(row.getBoundingClientRect().top - top);
         })()",
    );
    assert!(moved.as_f64().unwrap() <= 2.0, "it moved by {moved} pixels");
    window.wait_until("the first message is loaded", || {
        scroll(&window, ".transcript-scroll", 0);
        window.count(css(".row.user")) == 2
    });
    window.click("Jump to the end");
    window.wait_until_gone("Jump to the end");
}
