//! The offer to import on the first run.

use coppice_testkit::window::css;
use serde_json::json;

use super::{launcher, shot};
use crate::{
    import::logs::{Dsh, put},
    rig::Rig,
};

#[test]
fn the_first_run_offers_to_import_and_the_sessions_open() {
    let rig = Rig::new();
    let mut log = Dsh::new("cart", 0, "/home/dev/not-here".as_ref());
    log.ask("Apply the discount before the tax");
    let todos = json!({ "todos": [{ "content": "Run the tests", "status": "completed" }] });
    log.call("todo_write", todos, Some("Updated the list."));
    log.call(
        "bash",
        json!({ "command": "npm test", "description": "Run the tests" }),
        Some("1 failing\n[exit code: 1]"),
    );
    log.call("subagent", json!({ "description": "Look for other callers" }), Some("There are none."));
    log.call(
        "edit",
        json!({ "file_path": "cart.js", "old_string": "a", "new_string": "b" }),
        Some("Edited."),
    );
    log.end("The discount now comes first.");
    log.save(&rig);
    put(&rig, "user/.dsh/sessions/--shop--/broken/session.jsonl", "not a log");
    put(&rig, "user/.dsh/.credentials.yaml", "DEEPSEEK_API_KEY: sk-0123456789abcdef");
    put(&rig, "user/.dsh/settings.yaml", format!("llm-deepseek:\n  baseURL: {}\n", rig.model.base_url()));

    let window = launcher(&rig).open();
    window.wait_for_text("Found on this machine: DSH");
    shot(&window, "import-first-run");
    window.click("Bring your sessions");
    window.wait_for_text("2 logs");
    shot(&window, "import-page");
    window.click("Import from DSH");
    window.wait_for_text("1 session imported");
    window.wait_for_text("It is not a log of DSH");
    window.wait_for_text("Providers: deepseek");
    shot(&window, "import-report");
    window.type_into("A folder to continue them in", rig.root().to_str().unwrap());
    window.click("Move them");
    window.wait_for_text("1 updated");
    window.click("Open the newest");
    window.wait_until_gone(css("dialog"));
    window.wait_for_text("The discount now comes first.");
    shot(&window, "import-chat");
}
