//! Finds or installs a Rust that can build for wasm.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail};

use crate::{
    announce,
    cargo::{cargo_at, remove_variables, root, run, spell, target_folder},
};

pub const TARGET: &str = "wasm32-unknown-unknown";

/// A compiler accepts only its own standard library, so conda-forge's comes with a whole toolchain.
const CONDA_RUST: &str = "1.96.0";

/// Apart from the native build, since the compiler may be another.
pub fn build_folder() -> Result<PathBuf> {
    Ok(target_folder()?.join("ui"))
}

/// `cargo SUBCOMMAND` for the interface.
pub fn cargo(subcommand: &str) -> Result<Command> {
    let mut command = match toolchain()? {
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
    command.args([subcommand, "-p", "coppice-ui", "--target", TARGET, "--target-dir"]).arg(build_folder()?);
    Ok(command)
}

enum Toolchain {
    Usual,
    Conda(PathBuf),
}

fn toolchain() -> Result<Toolchain> {
    let sysroot = Command::new("rustc").current_dir(root()).args(["--print", "sysroot"]).output();
    let sysroot = PathBuf::from(String::from_utf8(sysroot.context("cannot start rustc")?.stdout)?.trim());
    if has_target(&sysroot) {
        return Ok(Toolchain::Usual);
    }
    let prefix = std::env::home_dir().context("there is no home folder")?.join(".cache/coppice/wasm-rust");
    if has_target(&prefix) {
        return Ok(Toolchain::Conda(prefix));
    }

    announce("Installing Rust's wasm target");
    let mut rustup = Command::new("rustup");
    rustup.current_dir(root()).args(["target", "add", TARGET]);
    if run(&mut rustup).is_ok() && has_target(&sysroot) {
        return Ok(Toolchain::Usual);
    }

    announce(&format!(
        "rustup could not. Installing Rust {CONDA_RUST} from conda-forge in {}",
        prefix.display()
    ));
    let mut micromamba = Command::new("micromamba");
    micromamba.args(["create", "-y", "-q", "-c", "conda-forge", "-p"]).arg(&prefix);
    micromamba.args([format!("rust={CONDA_RUST}"), format!("rust-std-{TARGET}={CONDA_RUST}")]);
    if run(&mut micromamba).is_ok() {
        return Ok(Toolchain::Conda(prefix));
    }
    bail!(
        "cannot install Rust's wasm target. Run one of these, then try again:\n\n  {}\n  {}",
        spell(&rustup),
        spell(&micromamba)
    )
}

fn has_target(sysroot: &Path) -> bool {
    sysroot.join("lib/rustlib").join(TARGET).is_dir()
}
