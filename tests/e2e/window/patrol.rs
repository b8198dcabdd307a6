//! The Patrols panel, and the page that connects AItelier.

use coppice_testkit::{Say, window::css};
use serde_json::json;

use super::{open, send, shot};
use crate::{
    aitelier::Mock,
    patrol::{Shop, restock},
    rig::Rig,
};

#[test]
fn a_healed_selector_is_accepted_and_the_patrol_confirmed() {
    let rig = Rig::new();
    let shop = Shop::open(&rig);
    shop.add(&rig, json!([{ "name": "Look at the orders", "action": "screenshot" }, restock()]));
    *shop.buttons.lock().unwrap() = "<button id=refill>Restock</button>".into();
    let window = open(&rig);
    send(&window, "/patrols");
    window.wait_for("Morning orders");
    shot(&window, "patrol-list");
    window.click("Morning orders");
    window.click("Run now");
    window.wait_for("Screenshot of Look at the orders");
    window.wait_for_text("+ #refill");
    shot(&window, "patrol-healed");
    window.click("Use the new selector");
    window.wait_until_text_gone("+ #refill");
    window.click("Run now");
    window.wait_for("Confirm");
    let summary =
        json!({ "runId": rig.json(&["patrol", "report", "shop"])["run"], "summary": "Two orders wait." });
    rig.start("Sum the patrol up", [Say::call("patrol_save_summary", summary)]);
    window.click("All patrols");
    window.click("Morning orders");
    window.wait_for_text("Two orders wait.");
    shot(&window, "patrol-proven");
    window.click("Confirm");
    window.wait_until_gone(css(".patrol-draft"));
    assert_eq!(rig.json(&["patrol", "show", "shop"])["ready"], true);

    let mock = Mock::start();
    send(&window, "/aitelier");
    window.fill("Address", &mock.url);
    window.click("Connect");
    window.wait_for_text("the admin token is missing or wrong");
    shot(&window, "aitelier");
}

#[test]
fn an_inspection_is_imported_as_a_draft() {
    let rig = Rig::new();
    let text = Shop::open(&rig).inspection().to_string();
    rig.write("inspection.json", text.replace("credential:shop", "credential:SHOP_PASSWORD"));
    rig.write("broken.json", text.replace("browser_count", "browser_eval"));
    let window = open(&rig);
    send(&window, "/patrols");
    window.wait_for_text("No patrols yet");
    shot(&window, "patrol-empty");
    window.click("Import…");
    window.fill("File", "broken.json");
    window.click("Import");
    window.wait_for_text("Step 6: A patrol cannot do this");
    shot(&window, "patrol-import");
    window.fill("File", "inspection.json");
    window.press("Enter");
    window.wait_for_text("Store the credential SHOP_PASSWORD before you run it.");
    shot(&window, "patrol-import-notes");
    window.click("Show the patrol");
    window.wait_for_text("Expected: Two orders wait.");
    window.wait_for_text("You can confirm it once these steps have replayed cleanly.");
    window.wait_for("Export…");
    shot(&window, "patrol-imported");
}
