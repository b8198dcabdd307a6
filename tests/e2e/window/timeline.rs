//! The Timeline: browsing, the ways back, blame and bisect.

use coppice_testkit::{
    Say,
    window::{Window, css, named},
};

use super::{reopen, send};
use crate::rig::{Rig, bash, edit, read, write};

fn lines(first: &str, last: &str) -> String {
    format!("{first}\n{}{last}\n", "same\n".repeat(20))
}

/// Two turns, with an edit of the person's between them.
fn two_turns(rig: &Rig) {
    rig.write("a.txt", lines("top", "bottom"));
    let session = rig.start("Shout", [read("a.txt"), write("a.txt", &lines("TOP", "BOTTOM"))]);
    rig.write("mine.txt", "by hand\n");
    rig.go_on(&session, "Add two", [bash("mkdir -p src && echo one > src/one && echo two > src/two")]);
}

/// By key, since the button moves when the preview's diff arrives.
pub fn confirm(window: &Window) {
    window.wait_for(css(".dialog .button.primary:focus:enabled"));
    window.press("Enter");
}

fn wait_for_diff(window: &Window, path: &str) {
    window.wait_for(css(&format!(".timeline [aria-label='Diff of {path}'] .diff-side")));
}

#[test]
fn keys_ranges_and_the_filter_choose_what_is_shown_and_the_choice_is_kept() {
    let rig = Rig::new();
    two_turns(&rig);
    let window = reopen(&rig);
    window.click("Timeline");
    wait_for_diff(&window, "src/one");
    window.wait_for_text("Latest");
    assert_eq!(window.text_of(css(".node-files").nth(0)), "2 files");
    window.press("n");
    wait_for_diff(&window, "src/two");
    window.press("j");
    wait_for_diff(&window, "mine.txt");
    window.press("Shift+j");
    window.wait_for("To");
    super::shot(&window, "range");
    wait_for_diff(&window, "a.txt");

    window.click("Chat");
    window.click("Timeline");
    window.wait_until("the range is back", || window.count(css(".node-row[aria-selected=true]")) == 2);
    window.click("Clear the range");
    window.type_into("Filter by path", "A.TXT");
    window.wait_until("one step is left", || window.count(css(".node-row")) == 1);
    wait_for_diff(&window, "a.txt");
    window.click("Go to the message");
    window.wait_for(css(".bubble"));
}

#[test]
fn the_timeline_follows_what_another_process_does_to_the_checkpoints() {
    let rig = Rig::new();
    two_turns(&rig);
    let window = reopen(&rig);
    window.click("Timeline");
    wait_for_diff(&window, "src/one");
    window.click("Project");
    rig.json(&["snapshot", "-m", "From a terminal"]);
    window.wait_for_text("From a terminal");
    rig.json(&["run", "/rewind clear confirm"]);
    window.wait_until("only the first checkpoint is left", || window.count(css(".node-row")) == 1);
    super::shot(&window, "cleared");
}

#[test]
fn a_hunk_a_step_and_the_folder_go_back_and_each_can_be_undone() {
    let rig = Rig::new();
    two_turns(&rig);
    let (window, whole) = (reopen(&rig), rig.tree());
    window.click("Timeline");
    let undo = || {
        window.click("Undo restore");
        window.wait_until("the files are back", || rig.tree() == whole);
        window.wait_until_gone("Undo restore");
    };

    window.click("write a.txt");
    window.click(named("Take back").nth(1));
    confirm(&window);
    window.wait_for("Took back part of “write a.txt”");
    super::shot(&window, "took-back");
    assert_eq!(rig.read("a.txt"), lines("TOP", "bottom"));
    undo();

    window.click("Take this step back");
    confirm(&window);
    window.wait_for("write a.txt (Undone)");
    assert_eq!((rig.read("a.txt"), rig.exists("src/one")), (lines("top", "bottom"), true));
    undo();

    window.click("More for this step");
    window.click("Roll the folder back to this point");
    window.wait_for(named("Roll back").within("dialog"));
    confirm(&window);
    window.wait_for("Rolled back to “write a.txt”");
    assert_eq!((rig.exists("mine.txt"), rig.exists("src/one")), (false, false));
    undo();
}

#[test]
fn blame_leads_from_a_line_to_its_prompt_and_its_step() {
    let rig = Rig::new();
    two_turns(&rig);
    let window = reopen(&rig);
    send(&window, "/blame a.txt");
    window.wait_for_text("Already there");
    window.click(css(".blame-row").nth(0));
    assert_eq!(window.text_of("Go to the message").trim(), "Shout");
    super::shot(&window, "blame");
    window.click("Show this step");
    wait_for_diff(&window, "a.txt");

    window.click("Snapshot");
    window.type_into("Note (optional)", "All is well");
    window.press("Enter");
    window.wait_for("All is well");
}

#[test]
fn bisect_finds_the_step_and_offers_to_take_it_back() {
    let rig = Rig::new();
    rig.start("Work", [write("flag", "good\n"), write("b", ""), edit("flag", "good", "bad"), write("c", "")]);
    let window = reopen(&rig);
    window.click("Timeline");
    window.click("Bisect");
    window.type_into("Command that fails", "! grep bad flag");
    super::shot(&window, "bisect-form");
    window.press("Enter");
    wait_for_diff(&window, "flag");
    assert_eq!(window.text_of(css(".detail-title h3")).trim(), "edit flag");
    window.click("Take this step back");
    confirm(&window);
    window.wait_for_text("Undone");
    assert_eq!((rig.read("flag"), rig.exists("c")), ("good\n".into(), true));
}

#[test]
fn older_pages_follow_the_newest_and_only_what_is_in_view_is_in_the_page() {
    let rig = Rig::new();
    let write = |say: Say, number| {
        say.and_call("write", serde_json::json!({ "file_path": format!("{number}.txt"), "content": "x" }))
    };
    rig.start("Many", [(0..230).fold(Say::think("Write."), write)]);
    let window = reopen(&rig);
    window.click("Timeline");
    window.click("write 229.txt");
    window.wait_until("the oldest step is reached", || {
        window.press("End");
        window.count("write 0.txt") == 1
    });
    wait_for_diff(&window, "0.txt");
    assert!(window.count(css(".node-row")) < 80);
}

const CART: &str = "import { priceOf } from './prices.js';

const TAX = 0.2;

/** What the customer pays, in cents. */
export function total(items, discount = 0) {
  const subtotal = items.reduce((sum, item) => sum + priceOf(item) * item.count, 0);
  const taxed = subtotal * (1 + TAX);
  return Math.round(taxed - discount);
}

export function count(items) {
  return items.reduce((sum, item) => sum + item.count, 0);
}

export function isEmpty(items) {
  return count(items) === 0;
}

export function label(item) {
  return `${item.name}: ${priceOf(item)}`;
}
";

const MOVE: &str = "mkdir src/money && mv src/prices.js src/money/
sed -i 's|./prices|./money/prices|; s|priceOf(item)}|format(priceOf(item))}|; s|{ priceOf }|{ format, priceOf }|; s|TAX|VAT|' src/cart.js
echo 'export const format = (cents) => `$${cents / 100}`;' >> src/money/prices.js
echo \"export * from './prices.js';\" > src/money/index.js
";

/// A small shop, over three turns, one of which was rewound.
fn shop(rig: &Rig) {
    rig.write("src/cart.js", CART);
    rig.write("src/prices.js", "export const priceOf = (item) => item.cents;\n");
    rig.write("README.md", "# Shop\n");
    let fix = edit(
        "src/cart.js",
        "const taxed = subtotal * (1 + TAX);\n  return Math.round(taxed - discount);",
        "const net = Math.max(0, subtotal - discount);\n  return Math.round(net * (1 + TAX));",
    );
    let check = "import { total } from '../src/cart.js';\n\nconsole.assert(total([{ cents: 1000, count: 1 }], 500) === 600);\n";
    let first = [
        Say::text("I will start with the cart.")
            .and_call("read", serde_json::json!({ "file_path": "src/cart.js" })),
        fix,
        write("test/cart.test.js", check),
    ];
    let session = rig.start("Apply the discount before tax, and add a test", first);
    rig.go_on(
        &session,
        "Keep prices as floats",
        [
            read("src/prices.js"),
            edit("src/prices.js", "cents", "cents / 100"),
            write("src/round.js", "export const round = Math.round;\n"),
        ],
    );
    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    rig.write("README.md", "# Shop\n\nPrices are in cents.\n");
    rig.go_on(
        &session,
        "Move the money code into its own folder",
        [
            write("scripts/move.sh", MOVE),
            bash("sh scripts/move.sh"),
            bash("rm -r scripts"),
            read("README.md"),
            edit("README.md", "cents.", "cents; see src/money."),
        ],
    );
}

#[test]
#[ignore = "writes docs/images/timeline.png"]
fn timeline_picture() {
    let rig = Rig::new();
    shop(&rig);
    let window = reopen(&rig);
    window.resize(1440, 900);
    window.click("Timeline");
    window.click("bash sh scripts/move.sh");
    window.click("src/cart.js");
    wait_for_diff(&window, "src/cart.js");
    window.hover(css(".diff-side.removed").nth(1));
    window.screenshot(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/images/timeline.png"));
}

#[test]
fn a_short_pane_does_not_scroll_around_its_lists() {
    let rig = Rig::new();
    let steps = (1..=8).map(|n| bash(&format!("for name in a b c d; do seq 60 > {n}$name.txt; done")));
    rig.start("Count the pears", steps);
    let window = reopen(&rig);
    window.wait_for("Message");
    window.press("Ctrl+\\");
    window.wait_for(css(".side .timeline .diff-side"));
    let scrolling = "return [...document.querySelector('.side-pane').querySelectorAll('*')].filter((it) => \
        it.scrollHeight > it.clientHeight && /auto|scroll/.test(getComputedStyle(it).overflowY)).map((it) => it.classList[0]).join()";
    for (width, height, file) in [(1440, 900, "8b.txt"), (900, 600, "8c.txt")] {
        window.resize(width, height);
        window.wait_until("only the list and the diff scroll", || {
            window.script(scrolling) == "long-list,diff-scroll"
        });
        window.click(css(".file-picker"));
        window.click(named(file).within(".menu"));
        window.wait_for(format!("Diff of {file}").as_str());
        super::shot(&window, &format!("timeline-short-{height}"));
    }
}
