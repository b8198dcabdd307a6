//! Finding and starting programs.

use std::{env, ffi::OsStr, path::PathBuf, process::Command};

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

/// The command of a scripted MCP server. The head of its file says how to steer it.
pub fn mcp_server() -> [String; 2] {
    ["node", concat!(env!("CARGO_MANIFEST_DIR"), "/src/mcp_server.mjs")].map(String::from)
}

/// A command that does not inherit the variables whose names are `hidden`.
pub fn command_without(program: impl AsRef<OsStr>, hidden: impl Fn(&str) -> bool) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os().filter(|(name, _)| hidden(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command
}
