//! The Thinking tab, the chain of thoughts and `/key`.

use coppice_testkit::{
    Gate, Received, Say,
    window::{Window, css, named},
};
use serde_json::json;

use super::{open, send, wait_for_turns};
use crate::{
    rig::Rig,
    sequential::thought,
    thinking::{checkpoint, give_back},
};

/// Each direction's title, what its parent asks of it, and what it finds.
const DIRECTIONS: [(&str, &str, &str); 4] = [
    (
        "Cache at the edge",
        "Find out how much of a product page a CDN could serve, and what would go stale.",
        "- Everything but price and stock is the same for all visitors.\n- Purging by tag takes under a second.",
    ),
    (
        "Precompute the pages",
        "Work out whether pages can be built when a product changes, rather than on request.",
        "- A full rebuild takes 40 minutes, so it must be incremental.\n- Price changes touch 3,000 pages a day.",
    ),
    (
        "Fix the slow queries",
        "Profile the page's queries. Say how far indexes alone would take us.",
        "- `reviews` is scanned for every page: 610 of 840 ms.\n- An index on `product_id` brings it to 9 ms.",
    ),
    (
        "Stream the page in parts",
        "See whether sending the top of the page first makes it feel fast enough.",
        "- The first paint moves from 900 to 180 ms.\n- The total time does not change.",
    ),
];

/// A model that plays every node.
fn brainstorm(request: &Received) -> Say {
    let turn = request.messages().iter().rev().take_while(|message| message["role"] == "user");
    let asked: String = turn.filter_map(|message| message["content"].as_str()).collect();
    let own =
        DIRECTIONS.iter().find(|(title, ..)| request.text().contains(&format!("the direction \"{title}\"")));
    let found = own.map_or("- Add the index first.", |own| own.2);
    let handoff = format!(
        "## Confirmed conclusions\n{found}\n\n## Next action\nTry it on the staging shop, and measure."
    );
    if let Some(child) = asked.split("childId \"").nth(1).and_then(|rest| rest.split('"').next()) {
        Say::call(
            "thinking_fork_handoff",
            json!({ "childId": child, "handoff": "Try this one change, and measure it." }),
        )
    } else if asked.contains("return it now") {
        give_back(&handoff)
    } else if asked.contains("Weigh this node") {
        Say::text("Add the index first, then cache at the edge.")
    } else if asked.contains("Explore this direction") || asked.contains("Current State now") {
        checkpoint(&handoff)
    } else {
        Say::text("This looks promising. My findings are published for the other directions to read.")
    }
}

fn with_directions(rig: &Rig, window: &Window) {
    let directions = DIRECTIONS.map(|(title, task, _)| json!({ "title": title, "handoff": task }));
    rig.model.push(Say::call("thinking_start", json!({ "title": "Faster product pages" })));
    rig.model.push(Say::call("thinking_suggest", json!({ "directions": directions })));
    rig.model.push(Say::text("Here are four directions. Start any of them in the Thinking tab."));
    rig.model.respond_with(brainstorm);
    send(window, "Let's brainstorm faster product pages");
    wait_for_turns(window, 1);
    window.click("Show tree");
    wait_for_cards(window, "dormant", 4);
}

#[track_caller]
fn wait_for_cards(window: &Window, state: &str, count: usize) {
    let cards = format!(".graph-card .thinking-dot.{state}:not(.running)");
    window.wait_until(&format!("{count} cards are {state}"), || window.count(css(&cards)) == count);
}

#[track_caller]
fn select(window: &Window, title: &str) {
    window.click(named(title).within(".graph"));
    wait_for_selection(window, title);
}

#[track_caller]
fn wait_for_selection(window: &Window, title: &str) {
    window
        .wait_until(&format!("{title} is selected"), || window.text_of(css(".thinking-detail h3")) == title);
}

fn explore_all(window: &Window) {
    window.click("Explore all");
    window.click("Start 4 directions");
    wait_for_cards(window, "published", 4);
}

fn split(window: &Window, title: &str) {
    window.click("Split");
    window.type_into("Name of the direction", title);
    window.press("Enter");
    window.wait_until_gone("Name of the direction");
}

#[test]
fn a_brainstorm_is_explored_compared_synthesised_and_ended() {
    let rig = Rig::new();
    let window = open(&rig);
    with_directions(&rig, &window);
    explore_all(&window);

    select(&window, "Fix the slow queries");
    window.wait_for_text("Profile the page's queries");
    window.wait_for_text("3 of 3 published");
    super::shot(&window, "inside");
    assert_eq!(window.text_of(css(".header h1")), "Let's brainstorm faster product pages");
    window.click("Return");
    wait_for_cards(&window, "returned", 1);
    window.click("1 earlier version");
    window.wait_for(css(".handoff-version li"));
    super::shot(&window, "handoff");
    assert_eq!(window.count(css(".thinking-input textarea:disabled")), 1);

    window.click("Compare");
    window
        .wait_until("four conclusions stand side by side", || window.count(css(".thinking-columns ul")) == 4);
    super::shot(&window, "compare");
    window.click("Synthesise");
    window.wait_for_text("Add the index first, then cache at the edge.");
    window.wait_for_text("Handoff returned from Fix the slow queries");
    window.wait_for_text("Synthesise the directions");
    assert!(!window.page_text().contains("Weigh this node's directions"));
    super::shot(&window, "synthesis");
    window.click(css(".prompt-line .fold").last());
    window.wait_for_text("Weigh this node's directions");

    window.click("Thinking");
    window.click("End");
    window.click("End tree");
    window.wait_until_gone("Split");
    window.click("Tree actions");
    window.click("Export as Markdown");
    window.wait_for_text("### Final Handoff");
    super::shot(&window, "export");
}

#[test]
fn a_direction_is_split_retried_written_to_renamed_and_discarded() {
    let (rig, gate) = (Rig::new(), Gate::new());
    let window = open(&rig);
    with_directions(&rig, &window);
    rig.model.push(Say::status(401, "bad key").after(&gate));
    split(&window, "<b>Do nothing</b>");
    select(&window, "<b>Do nothing</b>");
    wait_for_cards(&window, "preparing", 1);
    gate.open();
    window.click("Retry");
    wait_for_cards(&window, "dormant", 5);

    let boxes = || {
        window.script(
            "return [...document.querySelectorAll('textarea')].filter((it) => it.offsetParent).length",
        )
    };
    assert_eq!(boxes(), 1);
    window.type_into("Message to the direction", "First line");
    window.press("Shift+Enter");
    window.type_into("Message to the direction", "second line");
    window.press("Enter");
    window.wait_for_text("This looks promising.");
    super::shot(&window, "direction");
    let request = rig.model.last_request().text();
    assert!(request.contains("First line\nsecond line") && !request.contains("Let's brainstorm"));

    window.click("Rename");
    window.fill("Name of the direction", "cache AT the edge");
    window.press("Enter");
    window.wait_for_text("There is already a direction called");
    super::shot(&window, "rename");
    window.fill("Name of the direction", "Wait");
    window.press("Enter");
    wait_for_selection(&window, "Wait");
    window.click("Discard");
    window.click("Discard direction");
    wait_for_selection(&window, "Faster product pages");

    select(&window, "Cache at the edge");
    window.click("Open conversation");
    window.wait_for_text("Your first message starts this direction.");
    window.wait_until("the composer is back", || boxes() == 1);
}

#[test]
fn the_graph_pans_zooms_and_folds_and_keeps_its_camera() {
    let rig = Rig::new();
    let window = open(&rig);
    with_directions(&rig, &window);
    let camera = || window.script("return document.querySelector('.graph-world').style.transform");
    let moves = |what: &str, act: &dyn Fn()| {
        let before = camera();
        act();
        window.wait_until(what, || camera() != before);
    };
    select(&window, "Cache at the edge");
    window.press("Shift+ArrowDown");
    wait_for_selection(&window, "Precompute the pages");
    let fitted = camera();
    moves("an arrow pans", &|| window.press("ArrowDown"));
    moves("minus zooms", &|| window.press("-"));
    let fire = |events: &str| {
        let view = "const view = document.querySelector('.graph-view');";
        window.script(&format!("{view} for (const event of [{events}]) view.dispatchEvent(event)"));
    };
    moves("the wheel zooms", &|| fire("new WheelEvent('wheel', { deltaY: 50, bubbles: true })"));
    let drag = "...[['down', 10], ['move', 60], ['up', 60]].map(([kind, clientX]) =>
        new PointerEvent('pointer' + kind, { clientX, buttons: 1, bubbles: true }))";
    moves("a drag pans", &|| fire(drag));

    let steered = camera();
    explore_all(&window);
    assert_eq!(camera(), steered);
    window.click("Fit to view");
    window.wait_until("it fits again", || camera() == fitted);
    window.click("Collapse Faster product pages");
    window.wait_until("only the root is left", || window.count(css(".graph-card")) == 1);
}

fn think(rig: &Rig, window: &Window) {
    rig.script([
        thought(1, json!({ "thought": "The page takes 840 ms. Rendering is the likely cause." })),
        thought(2, json!({ "thought": "The profile disagrees: 610 ms go to one query.", "revisesThought": 1 })),
        thought(3, json!({ "revisesThought": 9 })),
        thought(3, json!({ "thought": "A cache would hide it, but not on a miss.", "branchFromThought": 2, "branchId": "cache" })),
        thought(4, json!({ "thought": "An index fixes the cause. Do that.", "nextThoughtNeeded": false })),
    ]);
    send(window, "Think it through");
    wait_for_turns(window, 1);
    if window.count(css(".chain ol")) == 0 {
        window.click(css(".chain .fold"));
    }
}

#[test]
fn a_chain_of_thoughts_is_one_card() {
    let rig = Rig::new();
    let window = open(&rig);
    think(&rig, &window);
    window.click("Revised in 2");
    assert!(window.text_of(css(".chain .lit")).contains("The profile disagrees"));
    super::shot(&window, "chain");
    assert_eq!([".chain", ".chain li", ".chain .branch"].map(|part| window.count(css(part))), [1, 4, 1]);
    assert_eq!(window.text_of(css(".chain .badge")), "4/4");
    window.wait_for_text("this chain has thoughts 1 to 2");
}

#[test]
fn a_key_is_typed_in_a_masked_field_and_saved() {
    const KEY: &str = "sk-masked-0123456789";
    let rig = Rig::new();
    let window = open(&rig);
    send(&window, "/key anthropic");
    window.type_into(css("dialog input[type=password]"), KEY);
    super::shot(&window, "key");
    window.press("Enter");
    window.wait_for_text("is saved.");
    assert!(std::fs::read_to_string(rig.home().join("keys.toml")).unwrap().contains(KEY));

    let servers = rig.home().join("mcp.json");
    rig.write(&servers, r#"{ "mcpServers": { "docs": { "command": "docs", "disabled": true } } }"#);
    send(&window, "/key docs API_KEY");
    window.type_into(css("dialog input[type=password]"), KEY);
    window.press("Enter");
    window.wait_for_text("The key for docs (API_KEY) is saved");
    assert!(rig.read(&servers).contains(KEY));
    assert!(!window.page_text().contains(KEY) && rig.model.requests().is_empty());
}

#[test]
#[ignore = "writes docs/images/thinking.png"]
fn thinking_picture() {
    let rig = Rig::new();
    let shop = rig.path().join("shop");
    rig.write(shop.join("README.md"), "A shop.");
    let window = super::launcher(&rig).envs(rig.variables()).arg(&shop).open();
    window.resize(1440, 900);
    with_directions(&rig, &window);
    explore_all(&window);
    select(&window, "Fix the slow queries");
    window.click("Return");
    wait_for_cards(&window, "returned", 1);
    select(&window, "Cache at the edge");
    for (count, title) in [(1, "Purge by tag"), (2, "Load prices separately")] {
        split(&window, title);
        wait_for_cards(&window, "dormant", count);
        wait_for_cards(&window, "published", 3);
    }
    window.click("Progress");
    window.wait_for("1 earlier version");
    wait_for_cards(&window, "published", 3);
    window.screenshot(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/images/thinking.png"));
}
