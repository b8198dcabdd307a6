//! What each permission lets a tool do when nobody is there to approve more.

use coppice_testkit::Say;
use serde_json::json;

use crate::rig::*;

/// Not under `/tmp`, which the sandbox replaces.
fn elsewhere() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

#[test]
fn by_default_only_what_a_checkpoint_can_undo_is_writable() {
    let (rig, outside) = (Rig::new(), elsewhere());
    rig.git(&["init"]);
    std::os::unix::fs::symlink(outside.path(), rig.root().join("door")).unwrap();
    let escape = json!({ "command": "touch door/c", "sandbox_permissions": "danger-full-access", "justification": "Needed." });
    rig.start(
        "Go",
        [
            bash("touch inside /tmp/scratch-file \"$TMPDIR/other\" && echo fine"),
            bash("touch door/a"),
            bash("echo x > .git/config"),
            write("door/b", "b"),
            write(".git/hooks/pre-commit", "x"),
            Say::call("bash", escape),
            Say::call("bash", json!({ "command": "echo same", "sandbox_permissions": "workspace-write" })),
        ],
    );

    let results = rig.results();
    assert_eq!((results[0].as_str(), results[6].as_str()), ("fine", "same"));
    assert!(results[1..3].iter().all(|result| result.contains("The sandbox blocked")), "{results:#?}");
    assert!(results[3..6].iter().all(|result| result.contains("nobody is there")), "{results:#?}");
    assert_eq!(outside.path().read_dir().unwrap().count(), 0);
    assert!(rig.read(".git/config").contains("[core]") && !rig.exists(".git/hooks/pre-commit"));
}

#[test]
fn read_only_changes_nothing_and_full_access_asks_nothing() {
    let (rig, outside) = (Rig::new(), elsewhere());
    rig.write("a.txt", "a\n");
    let before = rig.tree();
    rig.script([bash("cat a.txt; rm a.txt"), write("b.txt", "b"), edit("a.txt", "a", "b")]);
    let session = text_of(&rig.json(&["run", "--permission", "read-only", "Go"])["session"]);
    assert!(rig.results()[0].starts_with("a\n") && rig.results()[1].contains("read-only"));
    assert_eq!(rig.tree(), before);

    rig.script([
        bash(&format!("touch {}/a", outside.path().display())),
        write(&format!("{}/b", outside.path().display()), "b"),
    ]);
    rig.json(&["run", "--session", &session, "--permission", "danger-full-access", "Go"]);
    assert_eq!(outside.path().read_dir().unwrap().count(), 2);
}

#[test]
fn keys_and_credentials_never_reach_the_model() {
    let (rig, user) = (Rig::new(), elsewhere());
    let home = user.path().join("coppice");
    std::fs::create_dir_all(user.path().join(".ssh")).unwrap();
    std::fs::create_dir_all(&home).unwrap();
    std::fs::write(user.path().join(".ssh/id_test"), "PRIVATE-SSH").unwrap();
    std::fs::write(home.join("note"), "PRIVATE-DATA").unwrap();
    rig.write(".env", format!("KEY={KEY}\n"));
    rig.script([
        bash(&format!("env; cat ~/.ssh/id_test {}/note .env", home.display())),
        read("~/.ssh/id_test"),
        read(home.join("note").to_str().unwrap()),
        Say::call("grep", json!({ "pattern": "PRIV.TE", "path": user.path() })),
        read(".env"),
        write(".env", "KEY=[key withheld by Coppice]\nMORE=1\n"),
    ]);
    Ran::of(rig.command(&["run", "Go"]).env("HOME", user.path()).env("COPPICE_HOME", &home).spawn().unwrap())
        .succeeded();

    let sent = rig.model.last_request().body.to_string();
    for secret in [KEY, "COPPICE_API_KEY", "PRIVATE-"] {
        assert!(!sent.contains(secret), "{secret} in {:#?}", rig.results());
    }
    assert_eq!(rig.results()[3..5], ["No matches.", "1\tKEY=[key withheld by Coppice]\n"]);
    assert_eq!(rig.read(".env"), format!("KEY={KEY}\n"));
}

#[test]
fn the_network_can_be_closed() {
    let rig = Rig::new();
    let port = rig.model.base_url().rsplit(':').next().unwrap().trim_end_matches("/v1").to_owned();
    let connect = || bash(&format!("(: </dev/tcp/127.0.0.1/{port}) 2>/dev/null && echo open || echo closed"));
    let session = rig.start("Go", [connect()]);
    std::fs::write(rig.home().join("config.toml"), "network = false\n").unwrap();
    rig.go_on(&session, "Again", [connect()]);
    assert_eq!(rig.results(), ["open", "closed"]);
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_sandbox_a_command_needs_approval() {
    let rig = Rig::new();
    rig.script([bash("touch made")]);
    Ran::of(rig.command(&["run", "Go"]).env("PATH", rig.path()).spawn().unwrap()).succeeded();
    assert!(rig.results()[0].contains("no sandbox is available"));
    assert!(!rig.exists("made"));
}

#[cfg(target_os = "linux")]
#[test]
fn what_is_protected_cannot_be_moved_away_with_its_parent() {
    let rig = Rig::new();
    rig.write(".gitignore", "node_modules\n");
    rig.write("lib/dep/code.txt", "code\n");
    rig.git(&["init", "lib/dep"]);
    rig.start(
        "Go",
        [bash("mv lib node_modules"), bash("rm -rf node_modules; echo more >> lib/dep/code.txt")],
    );
    assert!(rig.results()[0].contains("The sandbox blocked"), "{:?}", rig.results());
    assert!(rig.exists("lib/dep/.git/HEAD"));
    assert_eq!(rig.read("lib/dep/code.txt"), "code\nmore\n");
}

#[cfg(target_os = "linux")]
#[test]
fn what_is_protected_stays_so_when_it_is_replaced_between_two_commands() {
    let (rig, outside) = (Rig::new(), elsewhere());
    rig.git(&["init"]);
    let anew = || {
        std::fs::remove_dir_all(rig.root().join(".git")).unwrap();
        rig.git(&["init"]);
    };
    assert!(rig.second_command(anew, "echo x > .git/config").contains("The sandbox blocked"));

    rig.git(&["init", "--separate-git-dir", outside.path().join("git").to_str().unwrap()]);
    let relink = || {
        let (file, other) = (rig.root().join(".git"), rig.root().join("other"));
        std::fs::hard_link(&file, &other).unwrap();
        std::fs::remove_file(&file).unwrap();
        std::fs::rename(&other, &file).unwrap();
    };
    assert!(rig.second_command(relink, "echo x > .git").contains("The sandbox blocked"));

    let nested = || drop(rig.git(&["init", "nested"]));
    assert!(rig.second_command(nested, "echo x > nested/.git/config").contains("The sandbox blocked"));
}

#[test]
fn a_later_command_of_a_turn_runs_as_the_first_does() {
    let rig = Rig::new();
    rig.write("sub dir/kept", "");
    let command = "sleep 1; cat; echo \"$PWD $# $0 $((SECONDS / 3))\" '汉 \\ '\nnothing-here\nexit 7";
    let call = || Say::call("bash", json!({ "command": command, "workdir": "sub dir" }));
    let long = format!("printf %s {} | wc -c", "x".repeat(9000));
    rig.start("Go", [call(), call(), call(), call(), bash(&long), bash("touch cut\0 off")]);

    let results = rig.results();
    assert!(results[0].contains("/sub dir 0 bash 0 汉 \\ \nbash: line 2: nothing-here"), "{results:#?}");
    assert!(results[0].ends_with("[exit code: 7]") && results[1..4].iter().all(|it| *it == results[0]));
    assert_eq!(results[4].trim(), "9000");
    assert!(!rig.exists("cut"));
    coppice_testkit::wait_until("no shell waits", || !is_running(rig.root().to_str().unwrap()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_whose_folder_the_sandbox_hides_runs_nowhere() {
    let (rig, hidden) = (Rig::new(), tempfile::tempdir_in("/tmp").unwrap());
    let call = || Say::call("bash", json!({ "command": "echo ran", "workdir": hidden.path() }));
    rig.start("Go", [call(), call()]);
    let results = rig.results();
    assert!(results.iter().all(|it| it.contains("No such file") && !it.contains("ran\n")), "{results:#?}");
}

fn write_below(folder: &std::path::Path, path: &str, text: &str) {
    std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
    std::fs::write(folder.join(path), text).unwrap();
}

#[test]
fn the_sign_ins_of_other_agents_are_hidden_wherever_a_variable_puts_them() {
    let (rig, user) = (Rig::new(), elsewhere());
    let files = ".gemini/a .local/share/opencode/a .claude.json codex/a claude/a dsh/a xdg/gh/a xdg/open";
    files.split(' ').for_each(|path| write_below(user.path(), path, &format!("[{path}]")));
    rig.script([bash(&format!("cd; cat {files} 2>/dev/null; true"))]);
    let moved = [
        ("CODEX_HOME", "codex"),
        ("CLAUDE_CONFIG_DIR", "claude"),
        ("DSH_HOME", "dsh"),
        ("XDG_CONFIG_HOME", "xdg"),
    ];
    let mut command = rig.command(&["run", "Go"]);
    command.env("HOME", user.path()).env("DOCKER_CONFIG", user.path());
    Ran::of(command.envs(moved.map(|(name, path)| (name, user.path().join(path)))).spawn().unwrap())
        .succeeded();
    assert_eq!(rig.results(), ["[xdg/open]"]);
}

#[cfg(target_os = "linux")]
#[test]
fn code_that_is_unpacked_in_a_cache_is_not_shared_with_the_sandbox() {
    let (rig, user) = (Rig::new(), elsewhere());
    let unpacked = ".npm/_npx/a .cargo/registry/src/a .cargo/git/checkouts/a .cache/uv/a";
    let downloads = ".npm/_cacache/a .cargo/registry/cache/a";
    let all = format!("{unpacked} {downloads}");
    all.split(' ').for_each(|path| write_below(user.path(), path, "mine"));
    let change = format!("cd; mv .npm/_npx .npm/old 2>/dev/null; for f in {all}; do printf x > $f; done");
    rig.script([bash(&change), bash(&format!("cd; cat {all}"))]);
    Ran::of(rig.command(&["run", "Go"]).env("HOME", user.path()).spawn().unwrap()).succeeded();
    assert_eq!(rig.results()[1], "xxxxxx");
    let outside = all.split(' ').map(|path| std::fs::read_to_string(user.path().join(path)).unwrap());
    assert_eq!(outside.collect::<Vec<_>>(), ["mine", "mine", "mine", "mine", "x", "x"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_large_ignored_folder_is_writable_only_if_a_build_remakes_it() {
    let rig = Rig::new();
    rig.write(".gitignore", "vendor\nbin\nout\nbuild\n");
    rig.write("app/app.csproj", "");
    let folders = ["vendor", "bin", "out", "build", "app/bin"];
    for folder in folders {
        rig.write(format!("{folder}/large"), "");
        std::fs::File::create(rig.root().join(folder).join("large")).unwrap().set_len(70_000_000).unwrap();
    }
    rig.start("Go", [bash("rm {vendor,bin,out,build,app/bin}/large")]);
    assert_eq!(folders.map(|folder| rig.exists(format!("{folder}/large"))), [true, true, true, false, false]);
}
