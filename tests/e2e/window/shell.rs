//! The sidebar, the panels and the settings.

use coppice_testkit::window::{Window, css, named};

use super::{launcher, open, reopen, send, wait_for_turns};
use crate::rig::{KEY, Rig, write};

#[test]
fn a_session_under_the_pointer_opens_at_once_and_is_up_to_date() {
    let rig = Rig::new();
    let apples = rig.start("Apples", []);
    rig.start("Pears", []);
    let window = reopen(&rig);
    wait_for_turns(&window, 1);
    let row = "document.querySelector('.entry-main[title=Apples]')";
    window.script(&format!("{row}.dispatchEvent(new PointerEvent('pointerenter'))"));
    rig.go_on(&apples, "Are they ripe?", []);
    rig.start("Plums", []);
    window.wait_for_text("Plums");
    // No answer from the core can come between a click and its microtasks.
    let shown = window.script(&format!(
        "{row}.click();
        return (async () => {{
            for (let turn = 0; turn < 1000; turn++) await null;
            return document.querySelector('.rows').textContent;
        }})()"
    ));
    assert!(shown.as_str().unwrap().contains("Are they ripe?"), "{shown}");
    rig.script([]);
    send(&window, "And now?");
    wait_for_turns(&window, 3);
}

#[test]
fn sessions_are_found_renamed_archived_and_deleted() {
    let rig = Rig::new();
    rig.start("Apples", []);
    rig.start("Pears", [write("pears.txt", "ripe\n")]);
    let window = reopen(&rig);
    let wait_for_list =
        |count| window.wait_until("the list fits", || window.count(css(".entry.session")) == count);
    wait_for_list(2);

    window.click("Show panels");
    window.click(named("Changes").within(".side"));
    window.wait_for_text("1 file changed");
    window.wait_for(named("Diff of pears.txt").within(".side"));
    super::shot(&window, "changes");
    window.click("Coverage");
    window.wait_for_text("Files protected");
    super::shot(&window, "coverage");
    window.click("Hide panels");

    window.type_into("Search sessions", "APP");
    wait_for_list(1);
    window.press("Escape");
    wait_for_list(2);

    window.click("Actions for Apples");
    super::shot(&window, "menu");
    window.click("Rename");
    window.fill("Title", "Quinces");
    window.press("Enter");
    window.click("Actions for Quinces");
    window.click("Archive");
    wait_for_list(1);
    window.click("Show archived sessions");
    window.click("Actions for Quinces");
    window.click("Unarchive");
    window.click("Show archived sessions");
    wait_for_list(2);

    window.click("Actions for Pears");
    window.click("Delete");
    window.wait_for_text("Delete this session?");
    super::shot(&window, "delete");
    window.click("Delete");
    wait_for_list(1);
    assert_eq!(rig.json(&["sessions"])[0]["title"], "Quinces");
    assert!(rig.exists("pears.txt"));
}

#[test]
fn a_folder_that_does_not_open_is_not_replaced_by_another() {
    let rig = Rig::new();
    let session = rig.start("Apples", []);
    let missing = rig.path().join("missing");
    let window = launcher(&rig).envs(rig.variables()).arg(&missing).open();
    window.wait_for(css(".dialog .callout.error"));
    assert_eq!(window.text_of("Folder path"), missing.to_string_lossy());

    window.click("Cancel");
    window.wait_for("Choose a folder");
    send(&window, "Pears");
    window.wait_for("Folder path");
    assert_eq!(rig.only_session(), session);

    window.fill("Folder path", &rig.root().to_string_lossy());
    window.press("Enter");
    window.wait_for("Workspace");
    assert_eq!(window.text_of("Message"), "Pears");
}

#[test]
fn the_history_of_a_folder_is_there_before_the_first_message() {
    let rig = Rig::new();
    rig.start("Pears", [write("pears.txt", "ripe\n")]);
    let window = open(&rig);
    window.wait_for("Message");
    window.click("Timeline");
    window.wait_for("write pears.txt");

    window.click("Chat");
    rig.script([]);
    send(&window, "Apples");
    wait_for_turns(&window, 1);
}

#[test]
fn settings_apply_at_once_and_last() {
    let rig = Rig::new();
    let mut window = reopen(&rig);
    window.wait_for("Message");
    window.press("Ctrl+,");
    window.click("Models");
    window.click(css(".setting .icon-button[aria-label^=Edit]"));
    window.wait_for("API key");
    super::shot(&window, "provider");
    assert!(!window.script("return document.body.innerHTML").to_string().contains(KEY));
    assert_eq!(window.text_of("API key"), "");

    window.click("General");
    window.click("Dark");
    window.click("中文");
    window.wait_for("打开配置文件");
    window.restart();
    window.wait_for("新建会话");
    assert_eq!(window.script("return document.documentElement.dataset.theme"), "dark");
}

#[test]
fn a_store_that_cannot_open_and_a_broken_configuration_are_explained() {
    let rig = Rig::new();
    // A file stands where the data folder should be.
    let home = rig.path().join("blocked");
    std::fs::write(&home, "").unwrap();
    let window = launcher(&rig).envs(rig.variables()).env("COPPICE_HOME", &home).open();
    window.wait_for_text("Coppice cannot start");
    super::shot(&window, "fatal");

    std::fs::remove_file(&home).unwrap();
    rig.write(home.join("config.toml"), "theme = ");
    window.click("Try again");
    window.wait_for_text("The configuration has a problem");
    super::shot(&window, "bad-config");
    rig.write(home.join("config.toml"), "");
    window.wait_until_text_gone("The configuration has a problem");
}

#[test]
fn a_damaged_store_is_repaired_from_the_window() {
    use crate::survival::{damage, sessions_db};
    let rig = Rig::new();
    damage::work(&rig);
    damage::overwrite(&sessions_db(&rig), 0, 100);
    let window = launcher(&rig).envs(rig.variables()).open();
    window.wait_for_text("sessions.db. The database is damaged");
    super::shot(&window, "damaged");
    window.click("Repair…");
    window.click("Repair");
    window.wait_for_text("Every row could be read.");
    super::shot(&window, "repaired");
    window.click("Continue");
    window.wait_for_text("Turn 3");
}

#[test]
fn the_panels_split_into_two_panes_that_are_remembered() {
    let rig = Rig::new();
    rig.start("Pears", [write("pears.txt", "ripe\n")]);
    let mut window = reopen(&rig);
    let panes = "return [...document.querySelectorAll('.side-pane')].map((pane) => \
        [...pane.querySelectorAll('.side-tab')].map((tab) => tab.ariaLabel + ' ').join('') + '> ' + pane.querySelector('.panel').ariaLabel).join(' | ')";
    let shows = |window: &Window, wanted: &str| window.wait_until(wanted, || window.script(panes) == wanted);
    let upper_height =
        |window: &Window| window.script("return document.querySelector('.side-pane').offsetHeight");
    window.wait_for("Message");
    window.press("Ctrl+\\");
    shows(&window, "Timeline > Timeline | Files > Files");
    window.wait_for(named("pears.txt").within(".explorer"));
    window.click(named("Terminal").within(".side-rail"));
    window.click(named("Timeline").within(".side-pane"));
    window.click(named("Changes").within(".side-rail"));
    shows(&window, "Timeline Changes > Changes | Files Terminal > Terminal");
    window.wait_for(named("Diff of pears.txt").within(".side"));
    super::shot(&window, "split");

    window.click("Keep only the upper panel");
    shows(&window, "> Changes");
    window.press("Ctrl+\\");
    shows(&window, "Timeline Changes > Changes | Files Terminal > Terminal");

    let before = upper_height(&window).as_i64().unwrap();
    let place = window.script(
        "const { x, y, width } = document.querySelector('.side-pane > .resizer').getBoundingClientRect(); \
         return [x + width / 2 + screenX, y + 3 + screenY].map(Math.round).join(' ')",
    );
    let drag = format!(
        "mousemove {} mousedown 1 sleep 0.2 mousemove_relative 0 60 sleep 0.2 mouseup 1",
        place.as_str().unwrap()
    );
    super::desktop::xdotool(&window, &drag.split(' ').collect::<Vec<_>>());
    window.wait_until("it follows", || (upper_height(&window).as_i64().unwrap() - before - 60).abs() < 3);
    let dragged = upper_height(&window);
    window.restart();
    shows(&window, "Timeline Changes > Changes | Files Terminal > Terminal");
    assert_eq!(upper_height(&window), dragged);

    window.resize(900, 600);
    window.click(named("Files").within(".side-pane"));
    window.click(named("Timeline").within(".side-pane"));
    shows(&window, "Timeline Changes > Timeline | Files Terminal > Files");
    super::shot(&window, "split-small");
    let flaws = super::shots::run(&window, "flaws.js", &serde_json::json!({}));
    assert_eq!(flaws.as_array().unwrap().len(), 0, "{flaws}");
    for left in ["Changes > Changes | Files Terminal > Files", "> Files", ""] {
        window.press("Ctrl+w");
        shows(&window, left);
    }
}
