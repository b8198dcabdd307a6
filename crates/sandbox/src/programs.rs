//! Starting a program alike on every system.

use std::{
    env,
    ffi::{OsStr, OsString},
};

use coppice_protocol::{Error, ErrorCode, Result};
use tokio::process::Command;

/// Without it, each console program that the window starts flashes a console of its own.
#[cfg(windows)]
pub const NO_CONSOLE: u32 = 0x0800_0000;

/// For a program whose output only Coppice reads.
pub fn background_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    // Coppice's own input may be the window's pipe or an editor's.
    command.stdin(std::process::Stdio::null());
    #[cfg(windows)]
    command.creation_flags(NO_CONSOLE);
    command
}

/// On Windows the `bash` on the path is WSL's, which sees other paths and programs, so take git's.
pub fn bash() -> Result<OsString> {
    if !cfg!(windows) {
        return Ok("bash".into());
    }
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path)
        .filter(|folder| folder.is_absolute() && folder.join("git.exe").is_file())
        .find_map(|git| {
            git.ancestors().skip(1).take(2).map(|top| top.join(r"bin\bash.exe")).find(|it| it.is_file())
        })
        .map(OsString::from)
        .ok_or_else(|| {
            Error::new(ErrorCode::Io, "Commands need the bash of Git for Windows, which was not found.")
                .with_hint("Run `winget install Git.Git`, then restart Coppice.")
        })
}
