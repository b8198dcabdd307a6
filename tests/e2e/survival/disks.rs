//! Full and read-only disks, as mounts that only the test's own process sees.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use coppice_protocol::{Delivery, SendMessage};
use coppice_testkit::{Gate, Say};

use super::{sessions_db, upgrades::upgrade};
use crate::rig::*;

/// Whether this is the process in which to run the test. If not, the test has already passed there.
fn has_own_mounts() -> bool {
    if std::env::var_os("OWN_MOUNTS").is_some() {
        return true;
    }
    let unshare = || {
        let mut command = Command::new("unshare");
        command.args(["--user", "--map-root-user", "--mount"]).env("OWN_MOUNTS", "1");
        command
    };
    if unshare().arg("true").status().is_ok_and(|status| status.success()) {
        let thread = std::thread::current();
        let test = ["--exact", "--nocapture", thread.name().unwrap()];
        let ran = unshare().arg(std::env::current_exe().unwrap()).args(test).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    } else {
        eprintln!("skipped: `unshare` does not work here");
    }
    false
}

struct Mount(PathBuf);

impl Mount {
    fn new(options: &[&str], source: &Path, place: PathBuf) -> Self {
        assert!(Command::new("mount").args(options).args([source, &place]).status().unwrap().success());
        Self(place)
    }

    fn small(place: PathBuf) -> Self {
        Self::new(&["-t", "tmpfs", "-o", "size=16m"], Path::new("none"), place)
    }

    fn read_only(place: PathBuf) -> Self {
        Self::new(&["--bind", "-o", "ro"], &place.clone(), place)
    }

    fn fill(&self) {
        let mut filler = fs::File::options().create(true).append(true).open(self.0.join(".filler")).unwrap();
        std::io::copy(&mut std::io::repeat(0), &mut filler).unwrap_err();
    }

    fn free(&self) {
        fs::remove_file(self.0.join(".filler")).unwrap();
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("-l").arg(&self.0).status();
    }
}

#[test]
fn a_home_that_fills_up_is_named_and_everything_goes_on_once_there_is_room() {
    if !has_own_mounts() {
        return;
    }
    let rig = Rig::new();
    let disk = Mount::small(rig.home());
    rig.write("a.txt", "mine\n");
    let before = rig.tree();
    let session = rig.start("First", [write("b.txt", "b")]);

    let gate = Gate::new();
    rig.model.push(write("c.txt", &"c".repeat(3_000_000)).after(&gate));
    let asked = rig.model.requests().len();
    let running = rig.spawn(&["run", "--session", &session, "Second"]);
    rig.model.wait_for_requests(asked + 1);
    disk.fill();
    gate.open();
    Ran::of(running).failed_with("The disk is full");
    disk.fill();
    for command in [&["run", "--session", &session, "Third"][..], &["rewind", &session, "--to", "1", "--yes"]]
    {
        rig.coppice(command).failed_with("The disk is full");
    }
    assert!(rig.exists("b.txt") && !rig.exists("c.txt"));
    disk.free();

    let window = rig.window();
    disk.fill();
    let message = SendMessage {
        session: session.as_str().into(),
        text: "x".repeat(3_000_000),
        delivery: Delivery::Queue,
    };
    assert_eq!(window.try_call(message).unwrap_err().message, "The disk is full.");
    let refusal = upgrade(&sessions_db(&rig), "sessions", &["DROP TABLE lines"]).unwrap_err();
    assert!(refusal.message.contains("no room for the backup"), "{refusal}");
    disk.free();
    rig.model.push(Say::text("Done."));
    window.turn(&session.as_str().into(), "Fourth");

    assert_eq!(rig.said(&session, "user"), ["First", "Second", "Fourth"]);
    rig.coppice(&["doctor"]).succeeded();
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert_eq!(rig.tree(), before);
}

#[test]
fn a_full_or_read_only_workspace_keeps_its_files_whole() {
    if !has_own_mounts() {
        return;
    }
    let rig = Rig::new();
    let disk = Mount::small(rig.root());
    rig.write(".gitignore", ".filler\n");
    rig.write("a.txt", "mine\n");
    let session = rig.start("First", [read("a.txt"), write("a.txt", "theirs\n")]);
    let refused = |causes: [&str; 2]| {
        rig.go_on(&session, "Again", [write("a.txt", "lost\n")]);
        assert!(rig.results().last().unwrap().contains(causes[0]), "{:?}", rig.results());
        let ran = rig.coppice(&["rewind", &session, "--to", "1", "--yes"]);
        assert!(ran.code == 1 && (ran.out.clone() + &ran.err).contains(causes[1]), "{ran:?}");
        assert_eq!(rig.read("a.txt"), "theirs\n");
    };
    disk.fill();
    refused(["No space left", "too full to write a.txt"]);
    disk.free();
    let frozen = Mount::read_only(rig.root());
    refused(["Read-only file system"; 2]);
    drop(frozen);

    // The same rewind again picks up the file that it skipped.
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert_eq!((rig.read("a.txt"), rig.tree().len()), ("mine\n".into(), 2));
    rig.coppice(&["doctor"]).succeeded();
}

#[test]
fn a_read_only_home_is_named_with_a_way_out() {
    if !has_own_mounts() {
        return;
    }
    let rig = Rig::new();
    let session = rig.start("First", []);
    let frozen = Mount::read_only(rig.home());
    let ran = rig.coppice(&["run", "--session", &session, "Second"]).failed_with("Read-only file system");
    assert!(ran.err.contains(rig.home().to_str().unwrap()) && ran.err.contains("COPPICE_HOME"), "{ran:?}");
    drop(frozen);
    assert_eq!(rig.said(&session, "user"), ["First"]);
}

#[test]
fn a_disk_that_is_mounted_between_two_commands_is_read_only_to_the_second() {
    if !has_own_mounts() {
        return;
    }
    // As on a desktop, where a new mount appears in every namespace made before.
    assert!(Command::new("mount").args(["--make-rshared", "/"]).status().unwrap().success());
    let (rig, place) = (Rig::new(), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let mut disk = None;
    let mount = || disk = Some(Mount::small(place.path().into()));
    let result = rig.second_command(mount, &format!("touch '{}/a'", place.path().display()));
    assert!(result.contains("The sandbox blocked"), "{result}");
}
