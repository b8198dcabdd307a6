//! Finds or installs a Rust that can build for other targets.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail};

use crate::{
    announce,
    cargo::{cargo_at, remove_variables, root, run, spell},
};

/// A compiler accepts only its own standard library, so conda-forge's comes with a whole toolchain.
const CONDA_RUST: &str = "1.96.0";

/// `name` is the folder for a toolchain from conda-forge, should one be needed.
pub fn cargo_for(targets: &[&str], name: &str) -> Result<Command> {
    let mut command = match toolchain(targets, name)? {
        Toolchain::Usual => cargo_at(Path::new("cargo")),
        Toolchain::Conda(prefix) => {
            let bin = prefix.join("bin");
            let mut command = cargo_at(&bin.join("cargo"));
            let path = std::env::var_os("PATH").unwrap_or_default();
            command.env("PATH", std::env::join_paths([bin].into_iter().chain(std::env::split_paths(&path)))?);
            command.env_remove("CARGO").env_remove("RUSTC");
            remove_variables(&mut command, &["RUSTUP_"]);
            command
        }
    };
    // Flags and unstable options that were meant for the native build.
    remove_variables(
        &mut command,
        &["RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS", "RUSTC_BOOTSTRAP", "CARGO_UNSTABLE_", "CARGO_RESOLVER_"],
    );
    Ok(command)
}

enum Toolchain {
    Usual,
    Conda(PathBuf),
}

fn toolchain(targets: &[&str], name: &str) -> Result<Toolchain> {
    let has_targets = |sysroot: &Path| targets.iter().all(|it| sysroot.join("lib/rustlib").join(it).is_dir());
    let names = targets.join(" and ");
    let sysroot = Command::new("rustc").current_dir(root()).args(["--print", "sysroot"]).output();
    let sysroot = PathBuf::from(String::from_utf8(sysroot.context("cannot start rustc")?.stdout)?.trim());
    if has_targets(&sysroot) {
        return Ok(Toolchain::Usual);
    }
    let prefix = std::env::home_dir().context("there is no home folder")?.join(".cache/coppice").join(name);
    if has_targets(&prefix) {
        return Ok(Toolchain::Conda(prefix));
    }

    announce(&format!("Installing Rust for {names}"));
    let mut rustup = Command::new("rustup");
    rustup.current_dir(root()).args(["target", "add"]).args(targets);
    if run(&mut rustup).is_ok() && has_targets(&sysroot) {
        return Ok(Toolchain::Usual);
    }

    announce(&format!(
        "rustup could not. Installing Rust {CONDA_RUST} from conda-forge in {}",
        prefix.display()
    ));
    let mut micromamba = Command::new("micromamba");
    micromamba.args(["create", "-y", "-q", "-c", "conda-forge", "-p"]).arg(&prefix);
    micromamba.arg(format!("rust={CONDA_RUST}"));
    micromamba.args(targets.iter().map(|target| format!("rust-std-{target}={CONDA_RUST}")));
    if run(&mut micromamba).is_ok() {
        return Ok(Toolchain::Conda(prefix));
    }
    bail!(
        "cannot install Rust for {names}. Run one of these, then try again:\n\n  {}\n  {}",
        spell(&rustup),
        spell(&micromamba)
    )
}
