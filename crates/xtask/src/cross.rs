//! Type-checks both programs for the systems that this machine cannot build for.

use anyhow::Result;

use crate::{
    announce,
    cargo::{root, run, target_folder},
    toolchain,
};

const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

pub fn check(options: &[&str]) -> Result<()> {
    let mut cargo = toolchain::cargo_for(&TARGETS, "cross-rust")?;
    announce("Running clippy for Windows and macOS");
    cargo.args(["clippy", "--keep-going", "-p", "coppice", "-p", "coppice-desktop", "--target-dir"]);
    cargo.arg(target_folder()?.join("cross"));
    for target in TARGETS {
        cargo.args(["--target", target]);
        for tool in ["CC", "AR", "RC"] {
            cargo.env(format!("{tool}_{}", target.replace('-', "_")), root().join("scripts/no-compiler.sh"));
        }
    }
    run(cargo.args(options).args(["--", "-D", "warnings"]))
}
