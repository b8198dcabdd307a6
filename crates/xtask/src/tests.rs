//! Runs the tests. A browser on a busy machine drops an input now and then, so a window test that
//! fails gets one more try, alone, and is named. No other test does.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

use crate::{
    announce,
    cargo::{self, run},
};

/// More failures than this are no accident.
const MOST_SECOND_TRIES: usize = 3;

fn command() -> Command {
    let mut command = cargo::native();
    command.args(["test", "--workspace", "--tests", "--no-fail-fast", "--"]);
    command
}

pub fn run_all(filters: &[&str]) -> Result<()> {
    let mut tests = command().args(filters).stdout(Stdio::piped()).spawn().context("cannot start cargo")?;
    let (mut failed, mut unfinished) = (Vec::new(), 0);
    for line in BufReader::new(tests.stdout.take().context("cargo has no output")?).lines() {
        let line = line?;
        println!("{line}");
        // A test program that crashes prints no result.
        unfinished += i32::from(line.starts_with("running ")) - i32::from(line.starts_with("test result: "));
        let name = line.strip_prefix("test ").and_then(|line| line.strip_suffix(" ... FAILED"));
        failed.extend(name.map(str::to_owned));
    }
    if tests.wait()?.success() {
        return Ok(());
    }
    let only_windows = unfinished == 0 && failed.iter().all(|name| name.starts_with("window::"));
    ensure!(only_windows && (1..=MOST_SECOND_TRIES).contains(&failed.len()), "the tests failed");
    announce("Trying the window tests that failed once more");
    run(command().args(["--exact", "--test-threads=1"]).args(&failed))?;
    eprintln!("warning: these passed only on a second try: {}", failed.join(", "));
    Ok(())
}
