//! Cargo for the interface.

use std::{path::PathBuf, process::Command};

use anyhow::Result;

use crate::{cargo::target_folder, toolchain};

pub const TARGET: &str = "wasm32-unknown-unknown";

/// Apart from the native build, since the compiler may be another.
pub fn build_folder() -> Result<PathBuf> {
    Ok(target_folder()?.join("ui"))
}

pub fn cargo(subcommand: &str) -> Result<Command> {
    let mut command = toolchain::cargo_for(&[TARGET], "wasm-rust")?;
    command.args([subcommand, "-p", "coppice-ui", "--target", TARGET, "--target-dir"]).arg(build_folder()?);
    Ok(command)
}
