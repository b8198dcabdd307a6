//! Build chores. The npm scripts install the system's packages and then come here.

mod cargo;
mod cross;
mod linking;
mod page;
mod tests;
mod toolchain;
mod wasm;

use std::process::ExitCode;

use anyhow::Result;

use crate::cargo::{Profile, run};

const USAGE: &str = "Usage: cargo xtask TASK

  ui [--release]     build the page into dist/debug or dist/release
  build              build the release programs
  test [FILTER...]   build everything and run the tests
  lint               check formatting, and run clippy for this machine and for wasm
  cross [OPTION...]  run clippy for Windows and macOS
  bench [SECTION...] measure the release command line beside its peers";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let done = match arguments.as_slice() {
        ["ui"] => page::build(Profile::Debug),
        ["ui", "--release"] => page::build(Profile::Release),
        ["build"] => build(&[]),
        ["test", filters @ ..] => test(filters),
        ["lint"] => lint(),
        ["cross", options @ ..] => cross::check(options),
        ["bench", sections @ ..] => bench(sections),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match done {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn announce(step: &str) {
    eprintln!("==> {step}");
}

fn build(more: &[&str]) -> Result<()> {
    page::build(Profile::Release)?;
    announce("Building the release programs (the first time takes several minutes)");
    run(cargo::native()
        .envs(linking::variable())
        .args(["build", "--release", "-p", "coppice", "-p", "coppice-desktop"])
        .args(["--features", "coppice-desktop/custom-protocol"])
        .args(more))
}

fn test(filters: &[&str]) -> Result<()> {
    page::build(Profile::Debug)?;
    announce("Building the programs and the tests");
    // `cargo test` alone would leave out the programs that the end-to-end tests start.
    run(cargo::native().args(["build", "--workspace", "--bins", "--tests"]))?;
    announce("Running the tests");
    tests::run_all(filters)
}

fn lint() -> Result<()> {
    const DENY: [&str; 3] = ["--", "-D", "warnings"];
    announce("Checking formatting");
    run(cargo::native().args(["fmt", "--all", "--check"]))?;
    announce("Running clippy");
    run(cargo::native().args(["clippy", "--workspace", "--all-targets"]).args(DENY))?;
    run(cargo::native().args(["clippy", "-p", "xtask", "--features", "bindgen"]).args(DENY))?;
    announce("Running clippy for wasm");
    run(wasm::cargo("clippy")?.args(DENY))
}

fn bench(sections: &[&str]) -> Result<()> {
    // Optimised, because the scripted model's own time counts in every step. Built with the
    // programs, it shares their dependencies.
    build(&["-p", "coppice-bench"])?;
    announce("Running the benchmark");
    run(cargo::cargo_at(&cargo::target_folder()?.join("release/coppice-bench")).args(sections))
}
