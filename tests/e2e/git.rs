//! The git tools and `/commit`.

use coppice_protocol::Delivery;
use coppice_testkit::Say;
use serde_json::{Value, json};

use crate::{
    permissions::{answer, next_approval},
    rig::Rig,
};

pub fn repository() -> Rig {
    let rig = Rig::new();
    rig.write("a.txt", "one\n");
    rig.git(&["init", "-q"]);
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Start"]);
    rig
}

pub fn commit(message: &str, paths: &[&str]) -> Say {
    Say::call("git_commit", json!({ "message": message, "paths": paths }))
}

fn call(tool: &str) -> Say {
    Say::call(tool, json!({}))
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| panic!("{text}"))
}

#[test]
fn a_commit_is_checked_first_and_is_exactly_what_was_shown() {
    let rig = repository();
    rig.write("a.txt", "two\n");
    rig.write("new/b c.txt", "line\n".repeat(300_000));
    rig.write("left.txt", "");
    let state = || (rig.git(&["status", "--porcelain"]), rig.git(&["count-objects"]));
    let before = state();
    let window = rig.window();
    let session = window.new_session();
    let good = || commit("feat: add b\n\n# Why", &["a.txt", "new"]);
    let bad = [
        commit("Add b", &["a.txt"]),
        commit("fix: a", &[]),
        commit("fix: a", &["*"]),
        commit("fix: a", &["../x"]),
    ];
    rig.script(bad.into_iter().chain([good(), good(), good()]));
    window.send(&session, "/commit keep it short", Delivery::Queue);

    let approval = next_approval(&window, &session);
    let patch = approval.patch.clone().unwrap();
    assert!(
        approval.subject.starts_with("# On main\nfeat: add b")
            && patch.contains("-one\n+two")
            && patch.contains("more lines")
    );
    assert_eq!(state(), before);
    answer(&window, &session, approval, false);
    let approval = next_approval(&window, &session);
    rig.write("a.txt", "three\n");
    answer(&window, &session, approval, true);
    answer(&window, &session, next_approval(&window, &session), true);
    window.wait_until_idle(&session);

    let results = rig.results();
    let expected = [
        "type(scope)",
        "Nothing is staged",
        "did not match",
        "outside the workspace",
        "rejected",
        "no longer",
    ];
    assert!(results.iter().zip(expected).all(|(result, words)| result.contains(words)), "{results:#?}");
    assert_eq!(parsed(&results[6])["hash"], rig.git(&["rev-parse", "HEAD"]).trim());
    assert_eq!(rig.git(&["log", "-1", "--format=%B"]).trim(), "feat: add b\n\n# Why");
    assert_eq!(state().0, "?? left.txt\n");
    let request = rig.model.last_request();
    assert!(request.text().contains("keep it short") && request.tools().contains(&"git_commit".into()));

    rig.json(&["rewind", session.as_str(), "--to", "1", "--yes"]);
    assert_eq!((rig.git(&["rev-list", "--count", "HEAD"]).trim(), &*rig.read("a.txt")), ("2", "three\n"));
}

#[test]
fn the_tools_work_from_the_first_commit_on() {
    let rig = Rig::new();
    rig.coppice(&["run", "/commit"]).failed_with("not in a git repository");
    rig.git(&["init", "-q"]);
    rig.coppice(&["run", "/commit"]).failed_with("nothing to commit");
    rig.write("价.txt", "one\n");
    rig.start("Go", [call("git_log"), call("git_status"), commit("feat: start", &["."])]);
    let results = rig.results();
    assert_eq!((parsed(&results[0]), &parsed(&results[1])["untracked"]), (json!([]), &json!(["价.txt"])));
    assert!(
        results[2].contains("needs approval")
            && !rig.model.last_request().tools().contains(&"git_log".into())
    );

    rig.json(&["rules", "allow", "git_commit,git_branch"]);
    let branch = |action, name| Say::call("git_branch", json!({ "action": action, "name": name }));
    let too_many = Say::call("git_log", json!({ "max_count": 101 }));
    let steps = [commit("feat: start", &["."]), call("git_log"), too_many, branch("create", "idea")];
    rig.start(
        "Go",
        steps.into_iter().chain([
            branch("create", "--orphan"),
            branch("switch", "no"),
            branch("switch", "main"),
        ]),
    );
    let results = rig.results();
    assert_eq!(parsed(&results[1])[0]["subject"], "feat: start", "{results:#?}");
    assert_eq!(parsed(&results[3]), json!({ "current": "idea", "branches": ["idea", "main"] }));
    assert!([2, 4, 5].iter().all(|at| results[*at].starts_with("Error")), "{results:#?}");
    assert_eq!(parsed(&results[6])["current"], "main");

    rig.write("价.txt", "a longer line\n".repeat(100_000));
    rig.start("Go", [call("git_diff"), Say::call("git_diff", json!({ "staged": true }))]);
    let results = rig.results();
    assert!(results[0].contains("100000 insertions") && results[0].len() < 60_000);
    assert_eq!(results[1], "No staged changes.");
}

#[test]
#[cfg(unix)]
fn reading_runs_no_program_that_the_repository_names() {
    use std::os::unix::fs::PermissionsExt;

    let rig = repository();
    rig.write("inner/a.txt", "one\n");
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]] {
        rig.git(&[&["-C", "inner"], arguments].concat());
    }
    rig.git(&["add", "inner"]);
    let (program, mark) = (rig.root().join("hooks/post-index-change"), rig.path().join("ran"));
    rig.write(&program, format!("#!/bin/sh\ntouch {}\n", mark.display()));
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    for (folder, name) in [(".", "a=b"), ("inner", "other")] {
        rig.write(format!("{folder}/.gitattributes"), format!("*.txt filter={name} diff=x\n"));
        rig.write(format!("{folder}/a.txt"), "two\n");
        let filters = ["clean", "process"].map(|key| format!("filter.{name}.{key}"));
        let others = ["core.fsmonitor", "diff.external", "diff.x.command", "diff.x.textconv", "core.pager"];
        for key in filters.iter().map(String::as_str).chain(others) {
            rig.git(&["-C", folder, "config", key, program.to_str().unwrap()]);
        }
    }
    for (key, value) in
        [("core.hooksPath", "hooks"), ("diff.submodule", "diff"), ("filter.a=b.required", "true")]
    {
        rig.git(&["config", key, value]);
    }
    rig.start("Go", [call("git_status"), call("git_diff"), call("git_log"), commit("fix: a", &["."])]);
    let results = rig.results();
    assert_eq!(parsed(&results[0])["unstaged"], json!(["M a.txt"]));
    assert!(results[1].contains("+two") && results[3].contains("needs approval"), "{results:#?}");
    assert!(!mark.exists());
    std::process::Command::new("git").arg("status").current_dir(rig.root()).output().unwrap();
    assert!(mark.exists(), "plain git does run them");
}

#[test]
#[cfg(unix)]
fn a_repository_that_the_agent_made_cannot_aim_git_at_another_folder() {
    let rig = Rig::new();
    rig.write(rig.path().join("private.txt"), "hidden word\n");
    let make = format!(
        "git init -q && touch private.txt && git add . && git -c user.name=t -c user.email=t@example.com commit -qm x \
         && git config core.worktree {}",
        rig.path().display()
    );
    let fork = Say::call("branch_fork", json!({ "displayName": "idea" }));
    let session = rig.start("Hello", []);
    rig.go_on(&session, "Go", [crate::rig::bash(&make), call("git_diff"), fork]);
    let results = rig.results();
    assert!(results[1..].iter().all(|text| text.contains("core.worktree names another")), "{results:#?}");
    assert!(rig.git(&["diff"]).contains("hidden word"), "plain git does read there");
}

#[test]
fn the_tools_work_in_a_workspace_that_is_a_submodule() {
    let rig = repository();
    let store = rig.path().join("modules");
    rig.git(&["init", "-q", "--separate-git-dir", store.to_str().unwrap()]);
    rig.git(&["config", "core.worktree", rig.root().to_str().unwrap()]);
    rig.write("a.txt", "two\n");
    rig.start("Go", [call("git_diff")]);
    assert!(rig.results()[0].contains("+two"), "{:#?}", rig.results());
}

#[test]
fn no_search_or_diff_shows_a_file_that_a_read_rule_covers() {
    let rig = repository();
    rig.write("vault/b.txt", "one\n");
    rig.git(&["add", "."]);
    rig.start("Hello", [crate::rig::bash("echo open word > a.txt; echo hidden word > vault/b.txt")]);
    rig.write(rig.home().join("permissions.rules"), "deny read(vault/)\n");
    let undone = Say::call("rewind_diff", json!({ "target": "latest", "mode": "revert" }));
    rig.start("Look", [Say::call("grep", json!({ "pattern": "word" })), call("git_diff"), undone]);
    let results = rig.results();
    let is_right = |text: &String| text.contains("open word") && !text.contains("hidden word");
    assert!(results.len() == 3 && results.iter().all(is_right), "{results:?}");
}
