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
    pub program: PathBuf,
    pub home: TempDir,
}

impl Coppice {
    pub fn new() -> Result<Self> {
        let program =
            path_setting("COPPICE_BENCH_PROGRAM")?.unwrap_or_else(|| coppice_testkit::program("coppice"));
        Ok(Self { program, home: scratch()? })
    }

    pub fn model(base_url: &str) -> [(&'static str, &str); 3] {
        [("COPPICE_BASE_URL", base_url), ("COPPICE_API_KEY", "none"), ("COPPICE_MODEL", "scripted")]
    }

    pub fn desktop(&self) -> PathBuf {
        self.program.with_file_name("coppice-desktop")
    }

    /// It draws as it does for a person with no GPU. The tests turn that off, for their screenshots.
    #[cfg(target_os = "linux")]
    pub fn window(&self) -> coppice_testkit::window::Launcher {
        let launcher = coppice_testkit::window::Window::of(self.desktop()).env("LANGUAGE", "en");
        launcher.env("COPPICE_HOME", self.home.path()).env("WEBKIT_DISABLE_DMABUF_RENDERER", "1")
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
        command.envs(Self::model(base_url));
        command
    }
}

pub struct Dsh {
    node: PathBuf,
    pub modules: PathBuf,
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
            modules: folder.join("node_modules"),
            home: scratch()?,
        }))
    }

    pub fn command(&self, folder: &Path, base_url: &str) -> Command {
        let mut command = without_keys(&self.node, folder);
        command.arg(self.modules.join("@deepseek-ai/dsh/lib/bin.js")).env("DSH_HOME", self.home.path());
        command.envs([
            ("DEEPSEEK_BASE_URL", base_url),
            ("DEEPSEEK_API_KEY", "none"),
            ("DSH_TELEMETRY_DISABLED", "1"),
        ]);
        command
    }
}

impl Agent for Dsh {
    fn turn(&self, folder: &Path, base_url: &str) -> Command {
        let mut command = self.command(folder, base_url);
        command.args(["--profile", "headless", PROMPT]);
        command
    }
}

/// No real model can be reached by mistake.
fn without_keys(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut command = coppice_testkit::command_without(program, |name| name.ends_with("_API_KEY"));
    command.current_dir(folder);
    command
}
