//! The scoreboard's dock, its milestones and the Tracks dialog.

use coppice_testkit::{Say, window::css};
use serde_json::json;

use super::{open, send, wait_for_line, wait_for_turns};
use crate::rig::{Rig, write};

#[test]
fn a_board_shows_its_evidence_takes_actions_and_links_a_milestone_to_its_diff() {
    let rig = Rig::new();
    let window = open(&rig);
    let items =
        json!([{ "label": "Read the rows", "done": true }, { "label": "Write them back", "done": false }]);
    let rows = json!([
        { "id": "schema", "label": "Design the schema", "percent": 100, "evidence": "db/schema.sql" },
        { "id": "import", "label": "Import old orders", "evidence": "Reading works in db/import.js", "items": items },
        { "id": "deploy", "label": "Deploy to staging", "status": "blocked", "note": "Needs a database key" },
        { "id": "docs", "label": "Update the manual" },
    ]);
    let docs = json!({ "merge": true, "rows": [{ "id": "docs", "percent": 30, "evidence": "Outlined" }] });
    rig.script([
        write("db/schema.sql", "create table orders;\n"),
        write("db/import.js", "read();\n"),
        Say::call("tracking_write", json!({ "rows": rows, "note": "Moving orders to SQLite" })),
        Say::call("tracking_checkpoint", json!({ "label": "Schema settled" })),
        write("db/import.js", "read();\ncheck();\n"),
        Say::call("tracking_write", docs),
    ]);
    send(&window, "/track Move the orders to SQLite");
    wait_for_turns(&window, 1);
    for text in ["Checked", "Stale", "Claimed", "Since cp-1 Schema settled: +6%"] {
        window.wait_for_text(text);
    }

    window.click(css(".score-row[data-status='active'] .score-line").nth(0));
    super::shot(&window, "dock");
    rig.script([]);
    window.click("Pursue");
    wait_for_turns(&window, 2);
    assert!(rig.model.last_request().text().contains("Work on the scoreboard row \"Import old orders\""));

    window.click("Milestones");
    window.wait_for(css(".milestones .diff-side.added"));
    wait_for_line(&window, "added", "check();");
    super::shot(&window, "milestones");
    window.press("Escape");
    window.click("Tracks");
    window.wait_for_text("3 of 4 rows open");
    super::shot(&window, "tracks");
    window.click("Dismiss scoreboard");
    window.wait_until_gone(css(".scoreboard"));
}
