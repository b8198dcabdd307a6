//! Images from the composer to the chat and back, and sending a message again.

use coppice_testkit::{Say, window::css};
use serde_json::json;

use super::{open, send, shot, wait_for_draft, wait_for_turns};
use crate::{
    images::draw,
    rig::{Rig, write},
};

#[test]
fn an_image_is_attached_sent_rewound_edited_and_retried() {
    let rig = Rig::new();
    let dropped = draw(&rig, "dropped.png", (300, 200), 40);
    rig.model.title_with(Say::text("Two pictures"));
    let mut window = open(&rig);
    window.type_into("Message", "Compare these");
    window
        .script(&format!("dispatchEvent(new CustomEvent('file-drag', {{ detail: {} }}))", json!([dropped])));
    window.wait_for("Remove dropped.png");
    window.script(
        "const canvas = document.createElement('canvas');
        canvas.getContext('2d').fillRect(20, 20, 100, 60);
        canvas.toBlob((blob) => {
            const files = new DataTransfer();
            files.items.add(new File([blob], 'pasted.png'));
            const event = new ClipboardEvent('paste', { clipboardData: files, bubbles: true });
            document.querySelector('.composer textarea').dispatchEvent(event);
        })",
    );
    window.wait_for("Remove pasted.png");
    window.restart();
    window.wait_for("Remove pasted.png");
    rig.script([]);
    window.click("Send");
    wait_for_turns(&window, 1);
    window.wait_for_text("Two pictures");
    assert_eq!(rig.model.last_request().images().len(), 2);
    window.click("Enlarge dropped.png");
    window.wait_for(css(".image-viewer img"));
    shot(&window, "image-viewer");
    window.press("Escape");

    window.click("Rewind to here");
    window.click("Rewind");
    wait_for_draft(&window, "Compare these");
    window.click("Remove dropped.png");
    rig.script([write("a.txt", "a\n")]);
    send(&window, " again");
    wait_for_turns(&window, 1);
    assert_eq!(rig.model.last_request().images().len(), 1);

    window.click("Edit and resend");
    window.fill("Edited message", "Describe it");
    shot(&window, "edit-message");
    window.press("Enter");
    window.wait_for("Include a.txt");
    rig.model.push(Say::text("A box."));
    window.click("Rewind and send");
    window.wait_for_text("A box.");
    window.wait_for("Open the earlier line: Compare these again");
    wait_for_turns(&window, 1);
    assert!(!rig.exists("a.txt") && window.text_of("Message").is_empty());

    rig.model.push(Say::text("A black box."));
    window.click("Retry on a model");
    window.click("scripted");
    window.wait_for_text("A black box.");
    let request = rig.model.last_request();
    assert!(
        request.images().len() == 1
            && request.text().contains("Describe it")
            && !request.text().contains("A box.")
    );
}
