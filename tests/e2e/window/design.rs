//! Every view, panel and page of the settings, in Chinese and in a small window.

use coppice_testkit::window::{Window, css};
use serde_json::json;

use super::{reopen, shot, shots};
use crate::rig::{Rig, bash, write};

/// Opens each tab of a list, and returns the flaws that stay.
fn flaws_behind(window: &Window, tabs: &str, name: &str) -> Vec<String> {
    window.wait_for(css(tabs).nth(0));
    let mut flaws = Vec::new();
    for at in 0..window.count(css(tabs)) {
        // WebDriver does not scroll to a tab of which a sliver shows.
        window.script(&format!(
            "document.querySelectorAll({tabs:?})[{at}].scrollIntoView({{ block: 'nearest' }})"
        ));
        window.click(css(tabs).nth(at));
        window.wait_until("it has loaded", || window.count(css(".loading")) == 0);
        shot(window, &format!("{name}-{at}"));
        for theme in ["dark", "light"] {
            shots::set_theme(window, theme);
            let found = shots::run(window, "flaws.js", &json!({ "chinese": true }));
            flaws
                .extend(found.as_array().unwrap().iter().map(|flaw| format!("{name} {at}, {theme}: {flaw}")));
        }
    }
    flaws
}

#[test]
fn every_screen_is_legible_fits_and_speaks_chinese() {
    let rig = Rig::new();
    rig.start("给结账加上折扣码", [write("discount.sh", "echo 10\n"), bash("false")]);
    let window = reopen(&rig);
    window.wait_for("Message");
    window.press("Ctrl+,");
    window.click("中文");
    window.wait_for("打开配置文件");
    window.resize(900, 600);

    let mut flaws = flaws_behind(&window, ".settings-layout > .tabs button", "settings");
    window.click(css("dialog header .icon-button").nth(0));
    window.wait_until_gone(css("dialog"));
    flaws.extend(flaws_behind(&window, ".header .tabs button", "view"));
    window.click("对话");
    window.click("显示面板");
    flaws.extend(flaws_behind(&window, ".side-rail button", "panel"));
    assert!(flaws.is_empty(), "{}", flaws.join("\n"));
}
