//! Closing, quitting and launching again, on a display with no tray and no D-Bus.

use std::process::Command;

use coppice_testkit::{
    Gate, program,
    window::{Window, css},
};

use super::{open, send, wait_for_turns};
use crate::rig::{Rig, write};

/// The system's dialogs are beyond WebDriver's reach.
pub fn xdotool(window: &Window, arguments: &[&str]) -> bool {
    let output = Command::new("xdotool").env("DISPLAY", window.display()).args(arguments).output();
    output.expect("`npm test` installs xdotool").status.success()
}

fn is_shown(window: &Window, title: &str) -> bool {
    xdotool(window, &["search", "--onlyvisible", "--name", title])
}

/// A real key, which goes to the window under the pointer.
fn press_in(window: &Window, title: &str, key: &str) {
    let point = ["search", "--onlyvisible", "--name", title, "mousemove", "--window", "%1", "9", "9"];
    xdotool(window, &[&point[..], &["windowfocus", "%1", "key", "--window", "0", key]].concat());
}

/// The key is pressed again if it came too early.
pub fn answer(window: &Window, title: &str, key: &str) {
    window.wait_until(&format!("{title:?} is asked"), || is_shown(window, title));
    window.wait_until(&format!("{title:?} is answered"), || {
        press_in(window, title, key);
        !is_shown(window, title)
    });
}

#[test]
fn work_goes_on_behind_a_closed_window_which_a_second_launch_brings_back() {
    let rig = Rig::new();
    let window = open(&rig);
    let gate = Gate::new();
    rig.script([write("late.txt", "done").after(&gate)]);
    send(&window, "Take your time");
    rig.model.wait_for_requests(1);

    window.press("Ctrl+,");
    window.click("About");
    window.wait_for("Copy diagnostics");
    window.click("Quit Coppice");
    answer(&window, "^Quit while work is running", "Escape");
    window.click("Close");

    // A request is dropped while the last answer is still on its way.
    window.wait_until("closing is explained", || {
        window.script(r#"__TAURI__.core.invoke("call", { message: '"Close"' })"#);
        is_shown(&window, "^Coppice keeps working")
    });
    answer(&window, "^Coppice keeps working", "Return");
    window.wait_until("the window is hidden", || !is_shown(&window, "^Coppice$"));
    gate.open();
    window.wait_until("the work is done", || rig.exists("late.txt"));

    let launch = |folder: Option<&std::path::Path>| {
        let mut second = Command::new(program("coppice-desktop"));
        second.args(folder).env("COPPICE_HOME", rig.home()).env("DISPLAY", window.display());
        assert!(second.status().unwrap().success());
    };
    launch(None);
    window.wait_until("the window is back", || is_shown(&window, "^Coppice$"));
    wait_for_turns(&window, 1);

    let other = rig.path().join("second-project");
    std::fs::create_dir(&other).unwrap();
    launch(Some(&other));
    window.wait_for_text("second-project");
    window.wait_until_gone(css(".turn-end"));
}

#[test]
fn a_core_that_dies_in_a_turn_is_replaced_and_the_draft_stays() {
    let rig = Rig::new();
    let window = open(&rig);
    let gate = Gate::new();
    rig.script([write("early.txt", "kept"), write("late.txt", "never").after(&gate)]);
    send(&window, "Take your time");
    rig.model.wait_for_requests(2);
    window.wait_for("Stop");
    window.type_into("Message", "Half a thought");
    // A core that ends just after its start is not replaced unasked.
    window.wait_until("the page is old enough", || window.script("return performance.now() > 3500") == true);
    window.script("document.body.classList.add('earlier-page')");

    let children = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", window.id())).unwrap();
    let is_core =
        |id: &&str| std::fs::read(format!("/proc/{id}/comm")).is_ok_and(|name| name == b"coppice\n");
    let core = children.split_whitespace().find(is_core).unwrap();
    assert!(Command::new("sh").args(["-c", "kill -9 $0", core]).status().unwrap().success());

    window.wait_until_gone(css(".earlier-page"));
    window.wait_for("Continue");
    super::wait_for_draft(&window, "Half a thought");
    assert_eq!((rig.read("early.txt"), rig.exists("late.txt")), ("kept".into(), false));
}
