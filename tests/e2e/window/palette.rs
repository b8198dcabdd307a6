//! The command palette, and shortcuts that can be changed.

use coppice_testkit::window::{Window, css};

use super::{reopen, shot, wait_for_draft};
use crate::rig::Rig;

fn enter(window: &Window, search: &str) {
    window.press("Ctrl+Shift+p");
    window.type_into("Search commands, sessions and panels", search);
    window.wait_until("it comes first", || window.text_of(css(".palette [role=option]")).starts_with(search));
    shot(window, "palette");
    window.press("Enter");
}

fn choose(window: &Window, search: &str) {
    enter(window, search);
    window.wait_until_gone(css(".palette"));
}

#[test]
fn the_palette_reaches_sessions_panels_and_commands_and_keys_can_be_changed() {
    let rig = Rig::new();
    rig.start("Mend the roof", []);
    rig.start("Paint the door", []);
    let window = reopen(&rig);
    let shows = |title: &str| window.wait_until(title, || window.text_of(css(".header h1")) == title);
    shows("Paint the door");
    choose(&window, "Mend the");
    shows("Mend the roof");
    choose(&window, "Timeline");
    window.wait_for(css(".timeline"));
    choose(&window, "Chat");

    window.type_into("Message", "half a thought");
    enter(&window, "/help");
    window.wait_for_text("/rewind");
    shot(&window, "help");
    window.press("Escape");
    window.wait_until_gone(css("dialog"));
    wait_for_draft(&window, "half a thought");

    window.press("Ctrl+/");
    window.click("Change the shortcut for Rename this session");
    window.press("Ctrl+n");
    window.wait_for("Reset all");
    shot(&window, "keys");
    window.press("Escape");
    window.wait_until_gone(css(".dialog"));
    window.press("Ctrl+n");
    window.fill("Title", "The roof");
    window.press("Enter");
    shows("The roof");
}
