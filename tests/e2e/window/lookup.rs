//! The sidebar's search, marks and order.

use coppice_testkit::window::{Window, css, named};
use serde_json::json;

use super::reopen;
use crate::rig::Rig;

#[track_caller]
fn wait_for_list(window: &Window, expected: &[&str]) {
    let rows = "return [...document.querySelectorAll('.entry .subject, .entries-heading')].map((it) => it.textContent.trim())";
    window.wait_until(&format!("the list is {expected:?}"), || window.script(rows) == json!(expected));
}

#[test]
fn sessions_are_searched_marked_and_arranged() {
    let rig = Rig::new();
    let apples = rig.start("Apples", []);
    rig.go_on(&apples, "Keep <b>them</b> in the 地窖 over winter", []);
    rig.start("Pears", []);
    rig.start("Plums", []);
    let window = reopen(&rig);
    wait_for_list(&window, &["shop", "Plums", "Pears", "Apples"]);

    rig.go_on(&apples, "And in spring?", []);
    window.wait_for("Unread");
    window.type_into("Search sessions", "wint");
    window.wait_for(css(".hit mark"));
    assert!(window.text_of(css(".hit")).contains("地窖 over winter"));
    super::shot(&window, "search");
    window.click(css(".hit"));
    window.wait_for_text("Keep <b>them</b> in the");
    window.wait_until_gone("Unread");
    assert_eq!(window.count(css(".notice")), 0);
    window.click("Search sessions");
    window.press("Escape");

    window.click("Actions for Pears");
    window.click("Pin");
    window.click("Actions for Plums");
    window.click("Mark as unread");
    window.wait_for("Unread");
    window.click("View options");
    super::shot(&window, "view-options");
    window.click("In one list");
    window.wait_for_text("Others");
    let last = window.text_of(css(".entry.session .subject").last());
    let other = if last == "Plums" { "Apples" } else { "Plums" };
    window.script("[...document.querySelectorAll('.entry-main')].at(-1).focus()");
    window.press("Alt+ArrowUp");
    wait_for_list(&window, &["Pinned", "Pears", "Others", &last, other]);

    window.click("Actions for Pears");
    window.click("Fork");
    wait_for_list(&window, &["Pinned", "Pears", "Others", "Pears (1)", &last, other]);
    window.script(
        "const rows = document.querySelectorAll('.entry.session');
         for (const [row, kind] of [[1, 'dragstart'], [3, 'dragover'], [3, 'drop']])
           rows[row].dispatchEvent(new DragEvent(kind, { cancelable: true }));",
    );
    wait_for_list(&window, &["Pinned", "Pears", "Others", &last, other, "Pears (1)"]);
}

#[test]
fn a_message_that_a_fork_shares_opens_in_either_session() {
    let rig = Rig::new();
    let session = rig.start("Apples keep in the cellar", []);
    rig.go_on(&session, "Pears", []);
    let fork = rig.json(&["rewind", &session, "--to", "2", "--fork", "--yes"])["session"].clone();
    rig.go_on(fork.as_str().unwrap(), "Quinces instead", []);
    rig.start("The cellar is damp", []);
    let window = reopen(&rig);
    window.type_into("Search sessions", "cellar");
    window.click("Also in 1 other session");
    window.wait_for(css("[role=menuitem]"));
    super::shot(&window, "search-shared");
    window.click(named("↩ Apples keep in the cellar").within(".menu"));
    window.wait_for_text("Pears");
    window.click(css(".hit").last());
    window.wait_for_text("Quinces instead");
    assert_eq!(window.count(css(".hit")), 2);
}
