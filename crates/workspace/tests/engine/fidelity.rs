//! A restore gives back the same names, bytes, kinds and permission bits.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

use coppice_protocol::*;
use coppice_workspace::*;

use crate::{child, fixture::*};

#[tokio::test]
async fn a_merge_leaves_the_bytes_of_other_lines_alone() {
    let f = Fixture::new(r"printf '\326\320\r\none\r\n\351\nend' > a").await;
    f.write("m1", "a", b"\xd6\xd0\r\ntwo\r\n\xe9\nend").await;
    fs::write(f.root.join("a"), b"\xd6\xd0\r\ntwo\r\n\xe9\xe8\nend").unwrap();
    assert_eq!(f.rewind(&["m1"]).await, "merge a");
    assert_eq!(fs::read(f.root.join("a")).unwrap(), b"\xd6\xd0\r\none\r\n\xe9\xe8\nend");
}

#[tokio::test]
async fn permission_bits_come_back_exactly() {
    let f = Fixture::new(
        "echo s > script; chmod 755 script; echo k > key; chmod 600 key; echo p > plain; mkdir -m 700 d e",
    )
    .await;
    let changes = f.round_trip("echo >> script; rm key; chmod 640 plain; chmod 755 d; rmdir e").await;
    assert_eq!(summary(&changes), "modified d, deleted e, deleted key, modified plain, modified script");
}

#[tokio::test]
async fn a_mode_set_by_the_person_survives_the_rewind_of_an_edit() {
    let f = Fixture::new("echo a > a; chmod 644 a").await;
    f.write("m1", "a", "b\n").await;
    f.sh("chmod 755 a");
    f.rewind(&["m1"]).await;
    assert_eq!(f.picture()["a"], Thing::File(b"a\n".to_vec(), 0o755));
}

#[tokio::test]
async fn read_only_folders_are_taken_back() {
    if !child::is_unprivileged() {
        return;
    }
    let f = Fixture::new("mkdir -p d/e; echo a > d/e/a").await;
    f.round_trip("echo b > d/e/a; mkdir -p new/deep; echo n > new/deep/n; chmod -R a-w d new").await;
    f.sh("chmod -R u+w .");
}

#[tokio::test]
async fn links_are_kept_as_links() {
    let f = Fixture::new(
        "echo o > ../out; ln -s nowhere dangling; ln -s loop loop; ln -s ../out outside; echo f > file",
    )
    .await;
    let changes = f
        .round_trip("rm dangling loop outside file; echo plain > outside; ln -s ../out file; ln -s . here")
        .await;
    assert_eq!(changes.total, 5);
    assert_eq!(f.read("../out"), "o\n");
}

#[tokio::test]
async fn a_restore_never_writes_through_a_link() {
    let f =
        Fixture::new("mkdir d ../elsewhere; echo a > d/a; echo b > d/b; echo theirs > ../elsewhere/b").await;
    let elsewhere = picture(&f.base.join("elsewhere"));
    f.round_trip("rm -r d; ln -s ../elsewhere d").await;
    f.sh("rm d; mkdir d; echo a > d/a; echo b > d/b");

    f.run("m1", "rm d/a; echo c > d/b").await;
    f.sh("rm -r d; ln -s ../elsewhere d");
    assert_eq!(f.restore_with(undo(&["m1"]), force()).await.1, "Blocked d/a, Blocked d/b");
    assert_eq!(picture(&f.base.join("elsewhere")), elsewhere);
}

#[tokio::test]
async fn a_restore_leaves_the_other_names_of_a_file_alone() {
    let f = Fixture::new("echo old > a").await;
    f.run("m1", "echo new > a; ln a ../outside").await;
    f.rewind(&["m1"]).await;
    assert_eq!(f.read("a") + &f.read("../outside"), "old\nnew\n");
}

#[tokio::test]
async fn odd_names_match_only_themselves() {
    let f = Fixture::new(CROWD).await;
    let names =
        ["文件", "🌳", "e\u{301}", "a\nb", "\"q'", "-rf", "[id]*", "i", "\u{fffd}FF", "back\\slash", " "];
    let names =
        names.iter().map(|name| name.as_bytes()).chain(cfg!(target_os = "linux").then_some(&b"\xff"[..]));
    let places: Vec<_> = names.map(|name| f.root.join(OsStr::from_bytes(name))).collect();
    for place in &places {
        let changes = f.write("m1", place, place.as_os_str().as_bytes()).await;
        assert_eq!(disk_path(&f.root, &changes.files[0].path), *place);
    }
    let only = FileChoices { only: vec!["[id]*".into()], ..FileChoices::default() };
    assert_eq!(f.restore_with(undo(&["m1"]), only).await.1, "delete [id]*");
    let changes = f.round_trip("find . -maxdepth 1 -type f -exec rm {} +").await;
    assert_eq!(changes.total as usize, places.len() - 1);
}

#[tokio::test]
async fn files_and_folders_swap_places_and_empty_folders_count() {
    let f = Fixture::new("echo a > a; mkdir -p c/d gone; echo e > c/d/e").await;
    let changes = f.round_trip("rm -r a c gone; mkdir a empty; echo b > a/b; echo c > c").await;
    assert_eq!(
        summary(&changes),
        "modified a, added a/b, modified c, deleted c/d/e, added empty, deleted gone"
    );
}

#[tokio::test]
async fn a_new_folder_stays_when_the_person_has_a_file_in_it() {
    let f = Fixture::new("echo was > f").await;
    f.write("m1", "d/e/theirs", "x").await;
    f.run("m1", "rm f; mkdir f").await;
    f.sh("echo m > d/mine; echo m > f/mine");
    assert_eq!(f.rewind(&["m1"]).await, "delete d/e/theirs, Blocked f");
    assert_eq!(f.picture().into_keys().collect::<Vec<_>>(), ["d", "d/mine", "f", "f/mine"]);
}

#[tokio::test]
async fn a_change_of_case_is_taken_back_without_losing_the_file() {
    let f = Fixture::new("echo r > Readme.md; mkdir Docs; echo d > Docs/d").await;
    let changes = f.round_trip("mv Readme.md x; mv x README.md; mv Docs x; mv x docs").await;
    assert_eq!(summary(&changes), "renamed README.md, renamed docs/d");
}

#[tokio::test]
async fn a_rewind_touches_only_its_own_files() {
    let f = Fixture::new(&format!("{CROWD} echo a > a; touch -t 202001010000 a crowd/*")).await;
    f.run("m1", "echo b > a; touch -t 202001010000 a").await;
    let others = f.sh("ls -il crowd");
    f.rewind(&["m1"]).await;
    assert_eq!(f.sh("ls -il crowd"), others);
    assert_eq!(f.sh("find . -type f -newer crowd/1"), "./a\n");
}

/// Run it with `TMPDIR` on a volume that ignores case to see the collision.
#[tokio::test]
async fn a_name_that_differs_only_in_case_is_never_overwritten() {
    let f = Fixture::new("echo theirs > Readme").await;
    f.run("m1", "rm Readme").await;
    f.sh("echo mine > README");
    let expected = if f.has("Readme") { "Blocked Readme" } else { "recover Readme" };
    assert_eq!(f.restore_with(undo(&["m1"]), force()).await.1, expected);
    assert_eq!(f.read("README"), "mine\n");
}

#[tokio::test]
async fn git_applies_a_patch_for_names_that_are_not_utf8() {
    let f = Fixture::new("git init -q").await;
    let changes =
        f.run("m1", r#"echo a > "$(printf 'a\377b')"; echo b > "$(printf '\357\277\275FF')""#).await;
    let (after, mut patch) = (f.picture(), Vec::new());
    for file in &changes.files {
        let bytes = f.workspace.content(file.after.as_ref().unwrap().content().unwrap()).await.unwrap();
        let ops = coppice_workspace::line_ops(b"", &bytes);
        patch.extend(coppice_render::unified_patch(file, b"", &bytes, Some(&ops)));
    }
    std::fs::write(f.base.join("patch"), patch).unwrap();
    f.rewind(&["m1"]).await;
    f.sh("git apply ../patch");
    assert_eq!((changes.total, f.picture()), (2, after));
}
