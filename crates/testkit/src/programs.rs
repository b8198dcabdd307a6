//! Finds the programs that the end-to-end tests start.

use std::{env, path::PathBuf};

/// The built `coppice` or `coppice-desktop`, of the same profile as the running test.
#[track_caller]
pub fn program(name: &str) -> PathBuf {
    let mut folder = env::current_exe().expect("a running program has a path");
    folder.pop();
    if folder.ends_with("deps") {
        folder.pop();
    }
    let path = folder.join(name).with_extension(env::consts::EXE_EXTENSION);
    assert!(path.is_file(), "{} is not built. `npm test` builds it.", path.display());
    path
}
