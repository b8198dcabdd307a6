//! The programs that git's configuration names, which the agent may have written.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use coppice_testkit::Say;
use serde_json::json;

use super::*;

fn script(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{text}\n")).unwrap();
    fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

fn fork() -> Say {
    Say::call("branch_fork", json!({ "displayName": "idea" }))
}

const COMMIT: &str = "git add -A && git -c user.name=t -c user.email=t@example.com commit -qm x";

#[test]
fn a_filter_in_a_repository_that_the_agent_made_stays_in_the_sandbox() {
    let rig = Rig::new();
    let mark = rig.path().join("ran");
    let make = format!(
        "git init -q && echo one > a.txt && echo '*.txt filter=x' > .gitattributes && {COMMIT} \
         && git config filter.x.clean 'touch {}; cat' \
         && echo two > a.txt",
        mark.display()
    );
    let board = Say::call("tracking_write", json!({ "rows": [crate::scoreboard::row("a", 0, "")] }));
    let session = rig.start("Hello", []);
    rig.go_on(&session, "Go", [bash(&make), board, Say::call("tracking_checkpoint", json!({})), fork()]);
    assert_eq!(worktrees(&rig), 1, "{:#?}", rig.results());
    assert!(rig.results()[2].contains("cp-1") && !mark.exists(), "{:#?}", rig.results());
    status(&rig, ".");
    assert!(mark.exists(), "plain git does run it");
}

#[test]
fn a_filter_of_a_submodule_that_the_agent_made_does_not_run() {
    let (rig, session) = repository();
    let mark = rig.path().join("ran");
    let made = Made::from(&rig, &session, &[]);
    let make = format!(
        "git init -q inner && cd inner && echo one > a.txt && echo '*.txt filter=x' > .gitattributes && {COMMIT} \
         && git config filter.x.clean 'touch {}; cat' && git config filter.x.required true",
        mark.display()
    );
    rig.go_on(&made.session, "Go", [bash(&make)]);
    made.run(&rig, "commit").succeeded();
    rig.go_on(&made.session, "More", [bash("echo two > inner/a.txt; echo new > new.txt")]);
    made.run(&rig, "commit").succeeded();
    assert!(!mark.exists());
    status(&rig, &made.folder);
    assert!(mark.exists(), "plain git does run it");
}

#[test]
fn a_filter_and_a_merge_driver_that_are_scripts_in_the_workspace_work_but_are_confined() {
    let (rig, session) = repository();
    let (mark, name) = (rig.path().join("ran"), "up it's $(a) 100%.up");
    let stray =
        format!("touch {} 2>/dev/null; cat {}/keys.toml 2>/dev/null", mark.display(), rig.home().display());
    script(
        &rig.root().join("tools/case"),
        &format!("{stray}; [ \"$3\" = '' ] || printf '%s\\n' \"$3\"; tr $1 $2"),
    );
    script(&rig.root().join("tools/both"), &format!("{stray}; cat \"$2\" >> \"$1\""));
    rig.write(".gitattributes", "*.up filter=up\nold.txt merge=both\n");
    rig.write(name, "quiet\n");
    commit(&rig, ".");
    rig.git(&["config", "filter.up.smudge", "tools/case a-z A-Z %f"]);
    rig.git(&["config", "filter.up.clean", "sed 1d | tools/case A-Z a-z"]);
    rig.git(&["config", "merge.both.driver", "tools/both %A %B"]);
    rig.write(name, format!("{name}\nQUIET\n"));
    rig.write(rig.home().join("keys.toml"), "# private\n");

    let made = Made::from(&rig, &session, &[]);
    assert_eq!(fs::read_to_string(made.file(name)).unwrap(), format!("{name}\nQUIET\n"));
    fs::write(made.file("old.txt"), "theirs\n").unwrap();
    rig.write("old.txt", "ours\n");
    assert!(!mark.exists());
    fs::remove_file(rig.home().join("keys.toml")).unwrap();
    commit(&rig, ".");
    commit(&rig, &made.folder);
    fs::remove_file(&mark).unwrap();
    let preview = rig.json(&["branch", "merge", "--preview", &made.id]);
    assert_eq!(preview["conflicts"], json!([]), "{preview}");
    assert!(!mark.exists());
}

#[test]
fn lfs_runs_as_it_is_installed_and_the_repository_names_no_program_for_it() {
    let (rig, session) = repository();
    rig.write(".gitattributes", "old.txt filter=lfs\n");
    commit(&rig, ".");
    let (programs, seen) = (rig.path().join("programs"), rig.path().join("seen"));
    let report = "echo \"[$(git config lfs.extension.x.smudge)$COPPICE_API_KEY]\"";
    script(&programs.join("git-lfs"), &format!("{report} > {}; cat", seen.display()));
    rig.git(&["config", "filter.lfs.smudge", "git-lfs smudge -- %f"]);
    rig.git(&["config", "lfs.extension.x.smudge", "./script"]);
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    Ran::of(rig.command(&["branch", "create", &session]).env("PATH", path).spawn().unwrap()).succeeded();
    assert_eq!(fs::read_to_string(seen).unwrap(), "[]\n");
}

#[test]
fn the_hooks_of_a_commit_and_a_merge_get_no_key() {
    let (rig, session) = repository();
    let (made, seen) = (Made::from(&rig, &session, &[]), rig.path().join("seen"));
    for hook in ["pre-commit", "post-merge"] {
        let text = format!("echo \"{hook} $COPPICE_API_KEY\" >> {}", seen.display());
        script(&rig.root().join(".git/hooks").join(hook), &text);
    }
    fs::write(made.file("new.txt"), "new\n").unwrap();
    made.run(&rig, "commit").succeeded();
    made.run(&rig, "merge").succeeded();
    assert_eq!(fs::read_to_string(seen).unwrap(), "pre-commit \npost-merge \n");
}
