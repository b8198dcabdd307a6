//! A policy as bubblewrap's arguments.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use crate::policy::{Policy, Right, StandIn};

pub(crate) fn command(policy: &Policy) -> Vec<OsString> {
    // In a PID namespace of its own the whole tree ends with the shell, or with Coppice, and cannot
    // read Coppice's environment. Without capabilities, root cannot undo the mounts.
    let fixed = "bwrap --new-session --die-with-parent --unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";
    let mut arguments: Vec<OsString> = fixed.split(' ').map(OsString::from).collect();
    let mut push =
        |words: &[&dyn AsRef<OsStr>]| arguments.extend(words.iter().map(|word| word.as_ref().into()));
    if !policy.network {
        push(&[&"--unshare-net"]);
    }
    // A read-only mount does not stop a connection to a socket, and the sockets in these two folders
    // (D-Bus, Docker, X11, ssh-agent) lead out of the sandbox.
    push(&[&"--bind", &policy.scratch, &"/tmp"]);
    if Path::new("/run").is_dir() {
        push(&[&"--tmpfs", &"/run"]);
        for path in needed_from_run() {
            push(&[&"--ro-bind", &path, &path]);
        }
    }
    if let Some(StandIn { original, copy, lent }) = &policy.stand_in {
        push(&[&"--bind", copy, original]);
        for (path, layer) in lent {
            let path = original.join(path);
            match layer {
                Some(layer) => {
                    push(&[&"--overlay-src", &path, &"--overlay", &layer.changes, &layer.work, &path])
                }
                None => push(&[&"--ro-bind", &path, &path]),
            }
        }
    }
    let mut masks = Vec::new();
    for (path, right) in policy.rules() {
        match right {
            Right::Write => push(&[&"--bind", &path, &path]),
            Right::Read => push(&[&"--ro-bind", &path, &path]),
            Right::None if path.is_dir() => {
                push(&[&"--tmpfs", &path]);
                masks.push(path);
            }
            Right::None => push(&[&"--ro-bind", &"/dev/null", &path]),
        }
    }
    for (real, copy) in policy.unpacked_code() {
        match copy {
            Some(copy) => push(&[&"--bind", &copy, &real]),
            None => push(&[&"--ro-bind", &real, &real]),
        }
    }
    // Last, since deeper rules need their mount points made. A write there must fail, not vanish.
    for path in masks {
        push(&[&"--remount-ro", &path]);
    }
    push(&[&"--"]);
    arguments
}

/// Name resolution, and the programs of NixOS.
fn needed_from_run() -> impl Iterator<Item = PathBuf> {
    let resolver = Path::new("/etc/resolv.conf").canonicalize().ok().filter(|path| path.starts_with("/run"));
    resolver.into_iter().chain(Some(PathBuf::from("/run/current-system")).filter(|path| path.exists()))
}
