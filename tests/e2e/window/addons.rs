//! Installing the example plugin, and using its panel.

use coppice_testkit::window::{Window, css};

use super::{open, send, shot, wait_for_draft, wait_for_turns};
use crate::rig::{Rig, write};

const HEAT_MAP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/heat-map");

/// What a panel can reach, none of it outside the page.
const REACH: &str = "
    const fails = async (attempt) => { try { await attempt(); return false } catch { return true } };
    const asked = new Promise((resolve) => addEventListener('message', ({ data }) => data.id === 'own' && resolve(data)));
    parent.postMessage({ jsonrpc: '2.0', id: 'own', method: 'resources/read', params: { uri: 'coppice://session' } }, '*');
    const attempts = [() => parent.document.title, () => localStorage.length, () => fetch('data:,a')];
    return Promise.all([origin, typeof __TAURI_INTERNALS__, asked.then((it) => it.error.message), ...attempts.map(fails)])";

#[track_caller]
pub fn wait_for_panel_text(window: &Window, text: &str) {
    window.wait_until(&format!("the panel shows {text:?}"), || {
        window
            .script_in_frame("return document.body.textContent")
            .is_some_and(|it| it.to_string().contains(text))
    });
}

#[test]
fn the_heat_map_is_installed_follows_the_agent_and_the_theme_and_stays_in_its_frame() {
    let rig = Rig::new();
    let window = open(&rig);
    let files = [
        "src/cart.js",
        "src/tax.js",
        "src/cart.js",
        "tests/cart.test.js",
        "src/cart.js",
        "README.md",
        "src/tax.js",
    ];
    rig.script(files.iter().enumerate().map(|(at, file)| write(file, &at.to_string())));
    send(&window, "Mend the cart");
    wait_for_turns(&window, 1);
    send(&window, "/plugins");
    window.wait_for_text("No plugin panels");
    shot(&window, "plugins-no-panel");
    window.click("Manage plugins");
    window.wait_for_text("Nothing is installed yet.");
    window.click("Add a plugin");
    window.type_into("Folder or git URL", HEAT_MAP);
    shot(&window, "plugins-add");
    window.click("Continue");
    window.wait_for_text("Reads the timeline");
    shot(&window, "plugins-review");
    window.click("Install");
    window.wait_for("Use Heat map");
    rig.json(&["plugin", "add", crate::addons::kit(&rig, &["session"]).to_str().unwrap(), "--yes"]);
    window.wait_for("Use Tool kit");
    window.click(css(".setup-toggle").nth(1));
    shot(&window, "plugins-list");
    window.click("Close");
    window.wait_until_gone(css("dialog"));

    wait_for_panel_text(&window, "cart.jssrc/×3");
    shot(&window, "plugins-heat-map");
    let lacks = "The plugin lacks the grant \"session\".";
    assert_eq!(
        window.script_in_frame(REACH),
        Some(serde_json::json!(["null", "undefined", lacks, true, true, true]))
    );
    for (theme, colour) in [("dark", "rgb(233, 235, 234)"), ("light", "rgb(24, 28, 26)")] {
        window.script(&format!("document.documentElement.dataset.theme = '{theme}'"));
        let shown = || window.script_in_frame("return getComputedStyle(document.body).color");
        window.wait_until(&format!("the panel is {theme}"), || shown().is_some_and(|it| it == colour));
    }
    rig.script([write("src/cart.js", "again")]);
    send(&window, "Once more");
    wait_for_turns(&window, 2);
    wait_for_panel_text(&window, "cart.jssrc/×4");
    window.script("document.querySelector('.addon-frame').focus()");
    window.script_in_frame("document.querySelector('#files button').click()");
    wait_for_draft(&window, "/hot-spot src/cart.js");

    rig.json(&["plugin", "disable", "heat-map"]);
    wait_for_panel_text(&window, "Served");
}
