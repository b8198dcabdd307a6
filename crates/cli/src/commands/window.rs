//! `coppice [FOLDER]`.

use std::{
    path::PathBuf,
    process::{Command, ExitCode},
};

use coppice_protocol::{Error, Result};

pub fn open(folder: Option<PathBuf>) -> Result<ExitCode> {
    if let Some(folder) = folder.as_ref().filter(|folder| !folder.is_dir()) {
        let error = Error::not_found(format!("\"{}\" is neither a command nor a folder.", folder.display()));
        crate::terminal::report(&error.with_hint("`coppice --help` lists the commands."));
        return Ok(ExitCode::from(2));
    }
    let name = format!("coppice-desktop{}", std::env::consts::EXE_SUFFIX);
    // On macOS the command is a link into the app.
    let beside = std::env::current_exe()
        .and_then(std::fs::canonicalize)
        .ok()
        .map(|own| own.with_file_name(&name))
        .filter(|path| path.exists());
    let program = beside.unwrap_or_else(|| name.into());
    let status =
        Command::new(&program).args(folder.and_then(|folder| std::path::absolute(folder).ok())).status();
    let status = status.map_err(|cause| {
        Error::io("start", &program, cause).with_hint(
            "Install a package that has the window, build it with `npm run build`, or use `coppice run`.",
        )
    })?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
