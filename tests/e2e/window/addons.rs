//! Installing the example plugin, and using its panel.

use coppice_testkit::{
    Gate,
    window::{Window, css},
};

use super::{open, reopen, send, shot, wait_for_draft, wait_for_turns};
use crate::{
    import::logs::put,
    rig::{Rig, text_of, write},
    serve::serve,
};

const HEAT_MAP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/heat-map");

/// What a panel can reach, none of it outside the page.
const REACH: &str = "
    const fails = async (attempt) => { try { await attempt(); return false } catch { return true } };
    const asked = new Promise((resolve) => addEventListener('message', ({ data }) => data.id === 'own' && resolve(data)));
    parent.postMessage({ jsonrpc: '2.0', id: 'own', method: 'resources/read', params: { uri: 'coppice://session' } }, '*');
    const attempts = [() => parent.document.title, () => localStorage.length, () => fetch('data:,a')];
    return Promise.all([origin, typeof __TAURI_INTERNALS__, asked.then((it) => it.error.message), ...attempts.map(fails)])";

#[track_caller]
fn wait_for_panel_text(window: &Window, text: &str) {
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

#[test]
fn a_panel_that_loops_is_stopped_while_the_turn_goes_on() {
    let rig = Rig::new();
    put(
        &rig,
        "spin/plugin.json",
        r#"{"name": "spin", "panels": [{"title": "Spinner", "file": "panel.html"}]}"#,
    );
    put(&rig, "spin/panel.html", "<p>Calm</p>");
    rig.json(&["plugin", "add", "../spin", "--link", "--yes"]);
    let mut window = open(&rig);
    let gate = Gate::new();
    rig.script([write("late.txt", "done").after(&gate)]);
    send(&window, "Take your time");
    window.wait_for("Stop");
    send(&window, "/plugins");
    wait_for_panel_text(&window, "Calm");

    put(&rig, "spin/panel.html", "<script>for (;;);</script>");
    // A command that the driver sends to a frozen page never returns.
    window.script("setTimeout(() => document.querySelector('[title=\"Reload the panel\"]').click(), 200)");
    let list = rig.home().join("window/stopped-panels");
    window.wait_until("the panel is stopped", || std::fs::read(&list).is_ok_and(|it| it == b"spin/0"));
    gate.open();
    window.wait_until("the turn goes on", || rig.exists("late.txt"));

    // The driver lost its page with the old process.
    window.quit();
    let window = reopen(&rig);
    window.wait_for_text("was stopped");
    shot(&window, "plugins-stopped");
    put(&rig, "spin/panel.html", "<p>Mended</p>");
    window.click("Start it again");
    wait_for_panel_text(&window, "Mended");
}

#[test]
#[ignore = "needs chromium, chromedriver, and COPPICE_TEST_EXT_APPS: the folder of that npm package"]
fn the_manuals_panel_and_the_official_sdk_work_in_a_browser() {
    let rig = Rig::new();
    let manual = include_str!("../../../docs/plugins.md");
    let example =
        |language: &str| manual.split(&format!("```{language}")).nth(1).unwrap().split("```").next().unwrap();
    put(&rig, "prompts/plugin.json", example("json"));
    put(&rig, "prompts/panel.html", example("html"));
    let sdk = std::env::var("COPPICE_TEST_EXT_APPS").unwrap() + "/dist/src/app-with-deps.js";
    let sdk = std::fs::read_to_string(sdk).unwrap();
    let class = sdk.rsplit_once(" as App}").unwrap().0.rsplit(',').next().unwrap();
    let page = format!(
        "<body><script type=module>{sdk}
        const theApp = new {class}({{ name: 'sdk', version: '1' }});
        await theApp.connect();
        const theAnswer = await theApp.readServerResource({{ uri: 'coppice://timeline' }});
        document.body.textContent = [theApp.getHostVersion().name, theAnswer.contents[0].mimeType].join(' sends ');
        </script>"
    );
    put(&rig, "sdk/panel.html", page);
    put(
        &rig,
        "sdk/plugin.json",
        r#"{"name": "sdk", "panels": [{"file": "panel.html"}], "grants": ["timeline"]}"#,
    );
    for plugin in ["../prompts", "../sdk"] {
        rig.json(&["plugin", "add", plugin, "--link", "--yes"]);
    }
    let _served = serve(&rig, &[]);
    let browser = Window::chromium().env("LANGUAGE", "en").open();
    browser.go_to(&text_of(&rig.json(&["serve", "--link"])["link"]));
    rig.script([]);
    send(&browser, "A first prompt");
    wait_for_turns(&browser, 1);
    send(&browser, "/plugins");
    wait_for_panel_text(&browser, "A first prompt");
    shot(&browser, "plugins-browser");
    browser.click("sdk");
    wait_for_panel_text(&browser, "Coppice sends application/json");
    let reach = browser.script_in_frame(REACH).unwrap();
    assert_eq!(
        [&reach[0], &reach[3], &reach[4], &reach[5]].map(ToString::to_string),
        ["\"null\"", "true", "true", "true"]
    );
}
