//! The ring, the inspector, the Compaction panel and its settings.

use coppice_testkit::{Say, window::css};

use super::{open, send, wait_for_turns};
use crate::{
    compaction::{configure, filler, window_of},
    rig::{Rig, read},
};

#[test]
fn the_ring_opens_the_inspector_where_a_span_is_compacted_and_brought_back() {
    let rig = Rig::new();
    configure(&rig, &window_of(32_000));
    rig.write("src/pool.rs", format!("const MAX_IDLE: u32 = 4; // MAX_IDLE since v1.4\n{}", filler(6000)));
    let window = open(&rig);
    rig.script([read("src/pool.rs")]);
    send(&window, "Never touch the lockfile");
    wait_for_turns(&window, 1);
    window.click(css(".row.user [aria-label='Keep in context']"));
    window.wait_for(css(".row.user [aria-pressed='true']"));

    window.click("Context usage");
    window.click(css(".block:has([data-kind='result']) button"));
    window.wait_until("the result is shown", || window.text_of("As the model gets it").contains("MAX_IDLE"));
    window.click(css(".block:has([data-kind='result']) input"));
    window.click(css(".block:has([data-kind='user']) input"));
    super::shot(&window, "inspector");
    rig.model.push(Say::text(
        "## Request\nKeep the pool small.\n\n## Files\n- `src/pool.rs` sets the idle limit.",
    ));
    window.click("Summarise");
    window.wait_for(css(".block [data-kind='summary']"));
    rig.script([]);
    send(&window, "Go on");
    wait_for_turns(&window, 2);
    let sent = rig.model.last_request().text();
    assert!(
        sent.contains("Keep the pool small")
            && sent.contains("Never touch the lockfile")
            && !sent.contains("const MAX_IDLE")
    );

    window.click(css(".row.reshape .fold"));
    send(&window, "/compaction");
    window.wait_for_text("Working");
    super::shot(&window, "compaction");
    window.click(css(".summary-record .button"));
    window.wait_for_text("Summary undone");

    window.click("Compaction settings");
    window.click("Ladder");
    window.click("Remove tier 1");
    window.click("Add a model");
    let saved = || std::fs::read_to_string(rig.home().join("config.toml")).unwrap();
    window.wait_until("the ladder is saved", || {
        ["\"ladder\"", "consolidating", "models = "].iter().all(|it| saved().contains(it))
    });
    assert!(!saved().contains("gentle"));
    super::shot(&window, "settings");
}
