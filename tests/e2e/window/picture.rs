//! The README's picture: `cargo test -p coppice-tests -- --ignored readme_picture`.

use coppice_testkit::{Say, window::css};
use serde_json::json;

use super::{launcher, send, wait_for_turns};
use crate::rig::{Rig, edit};

const CART: &str = "const TAX = 0.2;

/** The price of a cart, in cents. */
export function total(items, discount = 0) {
  const subtotal = items.reduce((sum, item) => sum + item.price * item.count, 0);
  const taxed = subtotal * (1 + TAX);
  return Math.round(taxed - discount);
}
";

const CHECK: &str = "import { total } from './src/cart.js';

const cases = [[500, 1800], [5000, 0]];
for (const [discount, expected] of cases) {
  const found = total([{ price: 1000, count: 2 }], discount);
  console.log(found === expected ? 'ok  ' : 'FAIL', `2 × 1000 less ${discount} is ${found}`);
}
";

#[test]
#[ignore = "writes docs/images/coppice.png"]
fn readme_picture() {
    let rig = Rig::new();
    let shop = rig.path().join("shop");
    rig.write(shop.join("src/cart.js"), CART);
    rig.write(shop.join("check.js"), CHECK);
    rig.write(shop.join("package.json"), r#"{ "type": "module" }"#);
    let window = launcher(&rig).envs(rig.variables()).arg(&shop).open();
    window.resize(1440, 970);

    for earlier in ["Plan a checkout page", "Should prices be integers?", "Explain how stock is reserved"] {
        rig.script([]);
        send(&window, earlier);
        wait_for_turns(&window, 1);
        window.press("Ctrl+n");
        window.wait_for("Workspace");
    }

    let thought = "Tax is probably added to the full subtotal. I should read the cart first.";
    rig.model.push(Say::think(thought).and_call("read", json!({ "file_path": "src/cart.js" })));
    rig.model.push(edit(
        "src/cart.js",
        "const taxed = subtotal * (1 + TAX);\n  return Math.round(taxed - discount);",
        "const net = Math.max(0, subtotal - discount);\n  return Math.round(net * (1 + TAX));",
    ));
    rig.model
        .push(Say::call("bash", json!({ "command": "node check.js", "description": "Check the totals" })));
    rig.model.push(Say::text(
        "The discount now comes off **before** tax, and `total` can no longer go below zero. Both checks pass.",
    ));
    send(&window, "Take the discount off before tax");
    wait_for_turns(&window, 1);
    window.wait_for(css(".diff-side.added"));
    assert!(!window.page_text().contains(rig.path().to_str().unwrap()));
    window.screenshot(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/images/coppice.png"));
}
