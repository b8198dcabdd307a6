//! Pull requests, against a stand-in for `gh` and a remote on the disk.

use std::os::unix::fs::PermissionsExt;

use coppice_protocol::{CreatePullRequest, ErrorCode, OpenWorkspace, PullRequestProposal};
use serde_json::json;

use crate::rig::*;

/// Answers from the files beside it, in the words and exit codes of gh 2.23.
const GH: &str = r#"#!/bin/sh
here=${0%/*}
printf '%s\n' "$@" "key=$COPPICE_API_KEY" >> "$here/calls"
if [ -f "$here/signed-out" ]; then echo 'To get started with GitHub CLI, please run:  gh auth login' >&2; exit 4; fi
case "$1 $2" in
  'pr view') cat "$here/view.json" 2>/dev/null || { echo 'no pull requests found for branch "x"' >&2; exit 1; } ;;
  'pr create') cat > "$here/body"; cp "$here/made.json" "$here/view.json"; echo https://github.invalid/oak/shop/pull/7 ;;
  'repo view') echo '{"defaultBranchRef":{"name":"trunk"}}' ;;
  'run view') echo 'test: expected 90, got 100' ;;
  'api graphql') cat "$here/lines.json" ;;
  *) exit 1 ;;
esac
"#;

/// A repository on `trunk` with no remote. Answers with a PATH on which `gh` is the stand-in.
pub fn set_up(rig: &Rig) -> String {
    let gh = rig.path().join("bin/gh");
    rig.write(&gh, GH);
    std::fs::set_permissions(&gh, std::fs::Permissions::from_mode(0o755)).unwrap();
    let run = |name, conclusion: &str| {
        json!({ "__typename": "CheckRun", "name": name, "workflowName": "CI", "conclusion": conclusion,
            "status": if conclusion.is_empty() { "IN_PROGRESS" } else { "COMPLETED" },
            "detailsUrl": "https://github.invalid/oak/shop/actions/runs/41/job/5" })
    };
    let made = json!({
        "number": 7, "title": "Apply the discount before tax", "url": "https://github.invalid/oak/shop/pull/7",
        "state": "OPEN", "isDraft": false, "headRefName": "discount", "baseRefName": "trunk",
        "reviewDecision": "CHANGES_REQUESTED",
        "statusCheckRollup": [run("lint", "SUCCESS"), run("test", "FAILURE"), run("package", ""),
            { "__typename": "StatusContext", "context": "licence", "state": "SUCCESS", "targetUrl": "" }],
        "reviews": [
            { "author": { "login": "ash" }, "body": "Nearly there.", "state": "CHANGES_REQUESTED", "submittedAt": "2030-01-02T10:00:00Z" },
            { "author": { "login": "elm" }, "body": "Not sent yet", "state": "PENDING", "submittedAt": null }],
        "comments": [{ "author": null, "body": "Spam", "createdAt": "2030-01-01T10:00:00Z", "isMinimized": true }],
    });
    let thread = |is_resolved, body| {
        let comment = json!({ "author": { "login": "ash" }, "body": body, "path": "src/cart.js", "line": 12,
            "createdAt": "2030-01-02T09:00:00Z", "state": "SUBMITTED", "isMinimized": false });
        json!({ "isResolved": is_resolved, "comments": { "nodes": [comment] } })
    };
    let lines =
        json!([thread(true, "Settled long ago"), thread(false, "Round <b>once</b>, as in @notes.txt")]);
    rig.write(rig.path().join("bin/made.json"), made.to_string());
    rig.write(rig.path().join("bin/lines.json"), lines.to_string());
    rig.write("notes.txt", "Not for the model");
    rig.git(&["init", "-b", "trunk"]);
    rig.git(&["commit", "--allow-empty", "-m", "Apply the discount before tax"]);
    format!("{}:{}", rig.path().join("bin").display(), std::env::var("PATH").unwrap())
}

pub fn add_remote(rig: &Rig) {
    rig.git(&["init", "--bare", "../remote.git"]);
    rig.git(&["remote", "add", "origin", "../remote.git"]);
}

pub fn is_pushed(rig: &Rig) -> bool {
    rig.git(&["ls-remote", "origin"]).contains("refs/heads/discount")
}

fn on_path(rig: &Rig, path: &str, arguments: &[&str]) -> Ran {
    Ran::of(rig.command(arguments).env("PATH", path).spawn().unwrap())
}

#[test]
fn each_reason_for_having_no_pull_request_is_named() {
    let rig = Rig::new();
    rig.coppice(&["pr"]).failed_with("not in a git repository");
    let path = set_up(&rig);
    on_path(&rig, &path, &["pr"]).failed_with("has no remote");
    add_remote(&rig);
    on_path(&rig, &path, &["pr", "create", "--yes"]).failed_with("default branch");

    let bare = rig.path().join("only-git");
    std::fs::create_dir(&bare).unwrap();
    let git = std::env::split_paths(&path).map(|folder| folder.join("git")).find(|git| git.exists());
    std::os::unix::fs::symlink(git.unwrap(), bare.join("git")).unwrap();
    on_path(&rig, bare.to_str().unwrap(), &["pr"]).failed_with("not installed");

    rig.write(rig.path().join("bin/view.json"), "{");
    on_path(&rig, &path, &["pr"]).failed_with("cannot be read");
    rig.write(rig.path().join("bin/signed-out"), "");
    on_path(&rig, &path, &["pr"]).failed_with("gh auth login");
    rig.git(&["switch", "--detach"]);
    on_path(&rig, &path, &["pr"]).failed_with("No branch");
}

#[test]
fn it_is_created_only_when_confirmed_and_its_failures_and_comments_reach_the_agent() {
    let rig = Rig::new();
    let path = set_up(&rig);
    add_remote(&rig);
    rig.git(&["switch", "-c", "discount"]);
    let coppice = |arguments: &[&str]| on_path(&rig, &path, arguments);
    coppice(&["run", "/pr checks"]).failed_with("no pull request");
    coppice(&["pr", "create"]).failed_with("--yes");
    assert!(!is_pushed(&rig));
    let made =
        coppice(&["pr", "create", "--title=--web $(id)", "--body", "Why", "--draft", "--yes"]).succeeded();
    assert!(made.out.ends_with("/pull/7\n") && is_pushed(&rig));
    let calls = rig.read(rig.path().join("bin/calls"));
    assert!(
        calls.contains("create\n--title=--web $(id)\n--base=trunk\n--body-file=-\n--draft\nkey=\n"),
        "{calls}"
    );
    assert_eq!(rig.read(rig.path().join("bin/body")), "Why");

    let shown = coppice(&["pr"]).succeeded().out;
    let expected = "  failed   CI / test\n  pending  CI / package\n  passed   CI / lint\n  passed   licence\n\n\
        ash src/cart.js:12\n  Round <b>once</b>, as in @notes.txt\n\nash\n  Nearly there.\n\n\
        1 resolved thread is not shown.\n";
    assert!(shown.contains("open, changes requested") && shown.ends_with(expected), "{shown}");

    for (what, told, untold) in [
        ("checks", "> test: expected 90, got 100", "CI / lint"),
        ("comments", "src/cart.js:12", "Not for the model"),
        ("comments", "Round <b>once</b>", "Settled long ago"),
    ] {
        rig.script([]);
        coppice(&["run", &format!("/pr {what}")]).succeeded();
        let sent = rig.model.last_request().text();
        assert!(
            sent.contains(told) && sent.contains("The user did not type") && !sent.contains(untold),
            "{sent}"
        );
    }
}

#[test]
fn a_request_with_no_title_is_refused_before_anything_runs() {
    let rig = Rig::new();
    let core = rig.window();
    let workspace = core.call(OpenWorkspace { path: rig.root().to_string_lossy().into() }).id;
    let [branch, commit, remote, base, title] = ["a", "b", "c", "d", " "].map(String::from);
    let proposal = PullRequestProposal { branch, commit, remote, base, title };
    let error = core
        .try_call(CreatePullRequest { workspace, proposal, body: String::new(), draft: false })
        .unwrap_err();
    assert!(error.code == ErrorCode::Invalid && error.message.contains("title"), "{error}");
}

fn with_a_pull_request(rig: &Rig) -> String {
    let path = set_up(rig);
    add_remote(rig);
    rig.git(&["switch", "-c", "discount"]);
    rig.write(rig.path().join("bin/view.json"), rig.read(rig.path().join("bin/made.json")));
    path
}

#[test]
fn only_the_number_that_was_named_is_handed_over_and_a_retry_takes_back_that_turn_alone() {
    let rig = Rig::new();
    let path = with_a_pull_request(&rig);
    let session = rig.start("Mine", [write("a.txt", "a")]);
    let run = |command: &str| on_path(&rig, &path, &["run", "--yes", "--session", &session, command]);
    run("/pr comments 6").failed_with("is #7, not #6");
    run("/pr comments six").failed_with("optional number");
    for command in ["/pr comments 7", "/retry"] {
        rig.script([]);
        run(command).succeeded();
        let sent = rig.model.last_request().text();
        assert_eq!(sent.matches("The user did not type").count(), 1, "{sent}");
        assert!(
            sent.contains("src/cart.js:12") && !sent.contains("Not for the model") && rig.exists("a.txt")
        );
    }
    assert_eq!(rig.model.requests().len(), 4);
}

#[test]
fn an_edit_replaces_the_hand_over_and_leaves_the_turn_before_it() {
    let rig = Rig::new();
    let path = with_a_pull_request(&rig);
    let session = rig.start("Mine", [write("a.txt", "a")]);
    for (command, file) in [("/pr comments", "b.txt"), ("/edit Only round once", "c.txt")] {
        rig.script([write(file, "new")]);
        on_path(&rig, &path, &["run", "--yes", "--session", &session, command]).succeeded();
    }
    assert_eq!(rig.said(&session, "user"), ["Mine", "Only round once"]);
    assert_eq!(["a.txt", "b.txt", "c.txt"].map(|file| rig.exists(file)), [true, false, true]);
    assert!(!rig.model.last_request().text().contains("The user did not type"));
}

#[test]
fn a_summary_keeps_the_comments_and_that_the_person_did_not_type_them() {
    use crate::compaction::{configure, window_of, work};
    let rig = Rig::new();
    let path = with_a_pull_request(&rig);
    configure(&rig, &window_of(16_000));
    work(&rig, 16, 1500, 16_000, |_| coppice_testkit::Say::text("Files were read."));
    on_path(&rig, &path, &["run", "/pr comments"]).succeeded();
    let sent = rig.model.last_request().text();
    assert!(sent.contains("which the user did not type, word for word") && sent.contains("src/cart.js:12"));
}
