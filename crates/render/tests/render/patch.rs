//! Patches are proved with real git.
#![cfg(unix)]

use std::{fs, os::unix::fs::PermissionsExt};

use coppice_protocol::{FileChange, FileStatus, Version};
use coppice_render::unified_patch;
use coppice_testkit::{Entry, Scratch};
use proptest::{strategy::ValueTree, test_runner::TestRunner};

use super::*;

const LINK: u32 = 0;

/// A mode and the content.
type State = Option<(u32, Vec<u8>)>;

fn state(mode: u32, bytes: impl AsRef<[u8]>) -> State {
    Some((mode, bytes.as_ref().to_vec()))
}

fn file(bytes: impl AsRef<[u8]>) -> State {
    state(0o644, bytes)
}

fn place(scratch: &Scratch, path: &str, state: &State) -> Option<Version> {
    let (mode, bytes) = state.as_ref()?;
    let blob = scratch.path().join("blob");
    fs::write(&blob, bytes).unwrap();
    let content = scratch.git(&["hash-object", blob.to_str().unwrap()]).trim().into();
    if *mode == LINK {
        std::os::unix::fs::symlink(str::from_utf8(bytes).unwrap(), scratch.root().join(path)).unwrap();
        return Some(Version::Link { content });
    }
    scratch.write(path, bytes);
    fs::set_permissions(scratch.root().join(path), fs::Permissions::from_mode(*mode)).unwrap();
    Some(Version::File { content, mode: *mode })
}

/// As git sees it, whatever the umask.
fn tree(scratch: &Scratch) -> Vec<(std::path::PathBuf, Entry)> {
    let mut tree: Vec<_> = scratch.tree().into_iter().collect();
    for (_, entry) in &mut tree {
        if let Entry::File { mode, .. } = entry {
            *mode &= 0o100;
        }
    }
    tree
}

/// One patch of all the cases must turn the old tree into the new, and back.
fn prove(cases: &[(&str, &str, State, State)]) {
    let (old, new) = (Scratch::new(), Scratch::new());
    let mut patch = Vec::new();
    for (from, path, before, after) in cases {
        let bytes = [before, after].map(|state| state.as_ref().map_or(&[][..], |(_, bytes)| bytes));
        let binary = bytes.iter().any(|bytes| bytes.contains(&0));
        let change = FileChange {
            path: path.to_string(),
            status: FileStatus::Modified,
            from: (!from.is_empty()).then(|| from.to_string()),
            before: place(&old, if from.is_empty() { path } else { from }, before),
            after: place(&new, path, after),
            added: 0,
            removed: 0,
            binary,
        };
        let ops = (!binary).then(|| line_ops(bytes[0], bytes[1]));
        patch.extend(unified_patch(&change, bytes[0], bytes[1], ops.as_deref()));
    }
    let (patch_file, original) = (old.path().join("all.patch"), tree(&old));
    fs::write(&patch_file, patch).unwrap();
    old.git(&["init"]);
    old.git(&["apply", patch_file.to_str().unwrap()]);
    assert_eq!(tree(&old), tree(&new));
    old.git(&["apply", "--reverse", patch_file.to_str().unwrap()]);
    // In reverse, git brings a deleted link back as a file, from its own patches too.
    let comparable = |mut tree: Vec<(std::path::PathBuf, Entry)>| {
        tree.retain(|(path, _)| path != "link to binary");
        tree
    };
    assert_eq!(comparable(tree(&old)), comparable(original));
}

#[test]
fn git_applies_every_kind_of_change() {
    let noise: Vec<u8> =
        (0..5_000_u32).map(|n| (n.wrapping_mul(n).wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    prove(&[
        ("", "dir/added", None, file("a\n")),
        ("", "deleted", file("a\nb"), None),
        ("", "added empty", None, file("")),
        ("", "deleted empty", file(""), None),
        ("", "emptied", file("a\n"), file("")),
        ("", "filled", file(""), file("a")),
        ("", "crlf", file("a\r\nb\r\nc\r\n"), file("a\r\nB\r\nc\n")),
        ("", "gbk", file(b"\xca\xf7\na\n"), file(b"\xca\xf7\nb\n")),
        ("", "mode only", file("a\n"), state(0o755, "a\n")),
        ("", "mode and text", state(0o755, "a\n"), file("b\n")),
        ("", "private", file("a\n"), state(0o600, "a\n")),
        ("", "new link", None, state(LINK, "nowhere")),
        ("", "moved link", state(LINK, "a"), state(LINK, "b")),
        ("", "file to link", file("a\n"), state(LINK, "b")),
        ("", "link to binary", state(LINK, "b"), file("\0")),
        ("old name", "new name", file("a\n"), file("a\n")),
        ("old\"树", "new\\🌳", file("a\nb\n"), state(0o755, "a\nc\n")),
        ("old.bin", "new.bin", file("\0a"), file("\0a")),
        ("", "-tab\there\n and\x01 more ", file("a\n"), file("b\n")),
        ("", "binary", file("\0a"), file(&noise)),
        ("", "new binary", None, file("\0")),
        ("", "deleted binary", file(&noise), None),
        ("", "looks like a patch", file("-- a\n++ b\n"), file("@@ -1 +1 @@\n\\ No\n")),
    ]);
}

#[test]
fn git_applies_random_edits() {
    let mut runner = TestRunner::new(seeded(1));
    let lines = prop::collection::vec(("[a-e]\r?\n", 0..12_u8), 0..40);
    let edits = prop::collection::vec((lines, "x?", "y?"), 40).new_tree(&mut runner).unwrap().current();
    let names: Vec<_> = (0..edits.len()).map(|number| number.to_string()).collect();
    let cases = names.iter().zip(edits).map(|(name, (lines, old_end, new_end))| {
        let without =
            |tag| lines.iter().filter(|line| line.1 != tag).map(|line| &line.0[..]).collect::<String>();
        ("", name.as_str(), file(without(0) + &old_end), file(without(1) + &new_end))
    });
    prove(&cases.collect::<Vec<_>>());
}
