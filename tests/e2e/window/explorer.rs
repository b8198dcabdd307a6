//! The file tree, and `@` in the composer.

use coppice_testkit::window::{css, named};

use super::{open, send, wait_for_draft, wait_for_turns};
use crate::rig::{Rig, write};

#[test]
fn files_are_mentioned_browsed_and_previewed() {
    let rig = Rig::new();
    rig.write("docs/my notes.md", "# Quinces\n");
    rig.write("src/cart.js", "let a = 1;\nlet b = 2;\n");
    let window = open(&rig);
    window.type_into("Message", "Read @myno");
    window.wait_for(css(".mentions mark"));
    window.press("Enter");
    wait_for_draft(&window, "Read @\"docs/my notes.md\" ");
    rig.script([write("src/new.js", "let c = 3;\n")]);
    window.press("Enter");
    wait_for_turns(&window, 1);
    assert!(rig.model.last_request().text().contains("1\t# Quinces"));

    send(&window, "/files");
    window.click(named("src").within(".explorer"));
    window.wait_for("Added in this session");
    window.click(named("cart.js").within(".explorer"));
    window.wait_for(css(".source-line .hl-keyword"));
    rig.write("src/cart.js", "let a = 1;\nlet edited = 2;\n");
    rig.write("later.txt", "");
    window.wait_for_text("let edited");
    window.wait_for("later.txt");
    window.click(css(".source-number").nth(1));
    super::shot(&window, "files");
    window.click(named("Mention in the chat").within(".file-preview"));
    wait_for_draft(&window, "@src/cart.js:2-2 ");

    rig.write("leaf.svg", r#"<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><circle cx="45" cy="45" r="40" fill="green"/></svg>"#);
    window.click("leaf.svg");
    window.wait_until("it is drawn", || {
        window.script("return document.querySelector('.file-picture img')?.naturalWidth") == 90
    });
    super::shot(&window, "picture");

    window.type_into("Find a file", "notes");
    window.wait_until("one file fits", || window.count(css(".found-row")) == 1);
    window.press("Enter");
    window.wait_for(css(".file-document h1"));
    window.click("Blame this file");
    window.wait_for(css(".side .timeline"));
}
