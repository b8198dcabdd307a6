//! Shadow git: a private repository over the work tree, the usual design in coding agents.

use std::path::Path;

use anyhow::Result;
use tempfile::TempDir;

use crate::{measure::output, scratch, tree::git};

pub struct Shadow<'a> {
    root: &'a Path,
    repository: TempDir,
}

impl<'a> Shadow<'a> {
    pub fn over(root: &'a Path) -> Result<Self> {
        let shadow = Self { root, repository: scratch()? };
        shadow.git(&["init", "--quiet"])?;
        Ok(shadow)
    }

    pub fn checkpoint(&self) -> Result<String> {
        self.git(&["add", "-A"])?;
        Ok(self.git(&["write-tree"])?.trim().to_owned())
    }

    pub fn restore(&self, checkpoint: &str) -> Result<()> {
        self.git(&["read-tree", "--reset", "-u", checkpoint]).map(drop)
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        output(
            git(self.root)
                .env("GIT_DIR", self.repository.path())
                .env("GIT_WORK_TREE", self.root)
                .args(arguments),
        )
    }
}
