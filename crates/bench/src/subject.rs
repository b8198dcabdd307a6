//! The agents that are measured, each with an empty home of its own.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use tempfile::TempDir;

use crate::{path_setting, scratch};

pub trait Agent {
    /// Runs one turn in `folder` against the model at `base_url`.
    fn turn(&self, folder: &Path, base_url: &str) -> Command;
}

const PROMPT: &str = "Make the change.";

pub struct Coppice {
    program: PathBuf,
    pub home: TempDir,
}

impl Coppice {
    pub fn new() -> Result<Self> {
        let program =
            path_setting("COPPICE_BENCH_PROGRAM")?.unwrap_or_else(|| coppice_testkit::program("coppice"));
        Ok(Self { program, home: scratch()? })
    }

    pub fn command(&self, folder: &Path, arguments: &[&str]) -> Command {
        let mut command = without_keys(&self.program, folder);
        command.args(arguments).arg("--json").env("COPPICE_HOME", self.home.path());
        command
    }
}

impl Agent for Coppice {
    fn turn(&self, folder: &Path, base_url: &str) -> Command {
        let mut command = self.command(folder, &["run", PROMPT]);
        command.envs([
            ("COPPICE_BASE_URL", base_url),
            ("COPPICE_API_KEY", "none"),
            ("COPPICE_MODEL", "scripted"),
        ]);
        command
    }
}

pub struct Dsh {
    node: PathBuf,
    script: PathBuf,
    home: TempDir,
}

impl Dsh {
    pub const HOW_TO_GET: &str = "DSH was not measured. Copy crates/bench/dsh elsewhere, run `npm ci --legacy-peer-deps` \
        in the copy, and set COPPICE_BENCH_DSH to it. DSH needs Node.js 22.19 or later; COPPICE_BENCH_NODE \
        names one that is not on the PATH.";

    pub fn find() -> Result<Option<Self>> {
        let Some(folder) = path_setting("COPPICE_BENCH_DSH")? else { return Ok(None) };
        Ok(Some(Self {
            node: path_setting("COPPICE_BENCH_NODE")?.unwrap_or_else(|| "node".into()),
            script: folder.join("node_modules/@deepseek-ai/dsh/lib/bin.js"),
            home: scratch()?,
        }))
    }
}

impl Agent for Dsh {
    fn turn(&self, folder: &Path, base_url: &str) -> Command {
        let mut command = without_keys(&self.node, folder);
        command.arg(&self.script).args(["--profile", "headless", PROMPT]).env("DSH_HOME", self.home.path());
        command.envs([
            ("DEEPSEEK_BASE_URL", base_url),
            ("DEEPSEEK_API_KEY", "none"),
            ("DSH_TELEMETRY_DISABLED", "1"),
        ]);
        command
    }
}

/// No real model can be reached by mistake.
fn without_keys(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = coppice_testkit::command_without(program, |name| name.ends_with("_API_KEY"));
    command.current_dir(folder);
    command
}
