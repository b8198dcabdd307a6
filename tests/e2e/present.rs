//! Handing over finished files.

use coppice_testkit::Say;
use serde_json::{Value, json};

use crate::rig::*;

pub fn present(files: Value) -> Say {
    Say::call("present", json!({ "files": files }))
}

#[test]
fn the_command_line_lists_each_file_once() {
    let rig = Rig::new();
    rig.write("out/sales.md", "# Sales\n");
    rig.write("sales.csv", "a,b\n");
    let files = json!([{ "path": "out/sales.md", "description": "The summary" }, { "path": "sales.csv" }, { "path": "./sales.csv" }]);
    rig.script([present(files)]);
    let ran = rig.coppice(&["run", "Write a report"]).succeeded();
    assert!(ran.err.contains("· present\n  out/sales.md  The summary\n  sales.csv\n"), "{ran:?}");
    assert_eq!(rig.results(), ["The user now has: out/sales.md, sales.csv."]);
    assert!(rig.model.last_request().tools().contains(&"present".into()));
}

#[test]
fn a_file_that_is_missing_or_kept_from_the_model_is_named() {
    let rig = Rig::new();
    rig.write("fine.txt", "");
    rig.write("private/plan.txt", "");
    rig.write(rig.path().join("outside.txt"), "");
    std::os::unix::fs::symlink(rig.path().join("outside.txt"), rig.root().join("link.txt")).unwrap();
    rig.json(&["rules", "deny", "read(private/)"]);
    let cases = [
        ("gone.txt", "gone.txt does not exist"),
        (".", "not a regular file"),
        ("link.txt", "link.txt is outside the workspace"),
        ("private/plan.txt", "private/plan.txt: It is not read unasked"),
    ];
    let calls = cases.map(|(path, _)| present(json!([{ "path": "fine.txt" }, { "path": path }])));
    rig.start("Hello", calls.into_iter().chain([present(json!([]))]));
    let results = rig.results();
    for ((_, cause), result) in cases.iter().zip(&results) {
        assert!(result.contains(cause) && result.contains("No file was presented"), "{result}");
    }
    assert!(results[4].contains("1 to 20"));
    assert!(!rig.model.last_request().tools().contains(&"present".into()));
}
