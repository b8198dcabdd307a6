//! `@` in a message, and the search for a file to name.

use coppice_protocol::{FindFiles, RefreshFiles};

use crate::rig::{KEY, Rig};

#[test]
fn files_folders_and_sessions_reach_the_model_once_and_leave_with_a_rewind() {
    let rig = Rig::new();
    rig.write("my notes.txt", "\u{feff}buy quinces\r\n");
    rig.write("docs/说明.md", "one\ntwo\nthree\n");
    let earlier = rig.start("The password of the shed is hazel", []);
    let session = rig.start("Hello", []);
    let prompt = format!(
        "Use @\"my notes.txt\", @docs/ and 看@docs/说明.md:2-2吧 @session:{earlier} me@nowhere @missing"
    );
    rig.go_on(&session, &prompt, []);
    let sent = rig.model.last_request().text();
    for wanted in
        ["1\tbuy quinces\n", "holds:\n说明.md", "2\ttwo\n", "User: The password of the shed is hazel"]
    {
        assert!(sent.contains(wanted), "{wanted:?} in {sent}");
    }
    assert!(!sent.contains("three") && !sent.contains("not attached"), "{sent}");

    rig.go_on(&session, "Again @\"my notes.txt\"", []);
    assert_eq!(rig.model.last_request().text().matches("buy quinces").count(), 1);
    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    rig.go_on(&session, "Never mind", []);
    assert!(!rig.model.last_request().text().contains("buy quinces"));
}

#[test]
fn a_mention_obeys_the_rules_and_limits_of_reading() {
    let rig = Rig::new();
    rig.write(rig.path().join("user/.ssh/id"), "hidden-1");
    rig.write(rig.home().join("own.txt"), "hidden-2");
    std::os::unix::fs::symlink(rig.home().join("own.txt"), rig.root().join("link")).unwrap();
    rig.write(".env", format!("KEY={KEY}\n"));
    rig.start("@~/.ssh/id @link @.env @session:nobody", []);
    let sent = rig.model.last_request().text();
    assert!(!sent.contains("hidden-") && !sent.contains(KEY), "{sent}");
    for wanted in ["credentials", "not open to tools", "KEY=[key withheld", "There is no session"] {
        assert!(sent.contains(wanted), "{wanted:?} in {sent}");
    }

    (0..5).for_each(|number| {
        rig.write(format!("big{number}"), "a long enough line of some text\n".repeat(9000))
    });
    rig.start("@big0 @big1 @big2 @big3 @big4", []);
    let sent = rig.model.last_request().text();
    assert!(sent.len() < 170_000 && sent.contains("Go on with offset") && sent.contains("no room"));
}

#[test]
fn the_name_of_a_file_counts_most_and_ignored_files_are_not_offered() {
    let rig = Rig::new();
    for path in ["c/a/r/t.js", "src/deep/cart.js", "src/cart.js", "built/cart.js", "文档/使用 说明.md"]
    {
        rig.write(path, "");
    }
    rig.write(".gitignore", "built\n");
    let core = rig.window();
    let workspace = core.detail(&core.new_session()).summary.workspace;
    let find =
        |text: &str| core.call(FindFiles { workspace: workspace.clone(), text: text.into(), limit: 9 });
    let paths = |text| find(text).iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(paths("CART"), ["src/cart.js", "src/deep/cart.js", "c/a/r/t.js"]);
    assert_eq!(
        find("说明")[0].0,
        [("文档/使用 ".into(), false), ("说明".into(), true), (".md".into(), false)]
    );
    assert_eq!(paths("")[..4], [".gitignore", "c/", "src/", "文档/"]);

    rig.write("new.txt", "");
    core.call(RefreshFiles { workspace: workspace.clone() });
    assert_eq!(paths("new"), ["new.txt"]);
    rig.write(".gitignore", "/*\n");
    assert_eq!(rig.coppice(&["run", "/find new"]).succeeded().out.trim(), "new.txt");
}

#[test]
fn a_long_file_is_cut_to_fit_a_small_window() {
    use crate::compaction::{configure, filler, window_of, work};
    let rig = Rig::new();
    configure(&rig, &window_of(12_000));
    work(&rig, 0, 0, 12_000, |_| coppice_testkit::Say::text("Gist."));
    ["a.txt", "b.txt"].into_iter().for_each(|name| rig.write(name, filler(10_000)));
    rig.json(&["run", "Compare @a.txt with @b.txt"]);
    let sent = rig.model.last_request().text();
    assert!(sent.contains("more characters were cut") && sent.contains("if you need them: @b.txt"));
}
