//! Shell completions and manual pages, made from the grammar. They need no store.

use std::{fs, path::Path, process::ExitCode};

use clap::CommandFactory;
use clap_complete::Shell;
use coppice_protocol::{Error, Result};

use crate::{arguments::Arguments, terminal};

pub fn completions(shell: Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "coppice", &mut script);
    terminal::bytes(&script);
    Ok(ExitCode::SUCCESS)
}

/// One page for each command.
pub fn manual(folder: &Path) -> Result<ExitCode> {
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Arguments::command(), folder))
        .map_err(|cause| Error::io("write to", folder, cause))?;
    Ok(ExitCode::SUCCESS)
}
