//! Measures the `coppice` program beside its peers. `docs/performance.md` gives the method.

mod agent;
mod articles;
#[cfg(target_os = "linux")]
mod branches;
mod checkpoints;
mod context;
mod finding;
mod import;
mod measure;
mod memory;
#[cfg(target_os = "linux")]
mod plugins;
mod serve;
mod shadow;
mod subject;
mod subtitles;
mod table;
#[cfg(target_os = "linux")]
mod thinking;
mod timeline;
mod tree;
mod turn;
#[cfg(target_os = "linux")]
mod window;
mod workflows;

use std::{fs, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::table::Table;

type Section = fn(&mut Table) -> Result<()>;

const SECTIONS: &[(&str, Section)] = &[
    ("agent", agent::measure),
    #[cfg(target_os = "linux")]
    ("window", window::measure),
    ("checkpoints", checkpoints::measure),
    ("finding", finding::measure),
    #[cfg(target_os = "linux")]
    ("thinking", thinking::measure),
    ("branches", branches::measure),
    ("memory", memory::measure),
    ("articles", articles::measure),
    ("workflows", workflows::measure),
    ("subtitles", subtitles::measure),
    ("api", serve::api),
    ("hook", serve::hooks),
    #[cfg(target_os = "linux")]
    ("timeline", timeline::measure),
    ("import", import::measure),
    #[cfg(target_os = "linux")]
    ("plugins", plugins::measure),
    ("context", context::measure),
    ("compaction", context::price),
];

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("error: no section is named {unknown:?}. The sections are: {}.", names.join(", "));
        return ExitCode::from(2);
    }

    let mut status = ExitCode::SUCCESS;
    for (name, section) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            let mut table = Table::default();
            let outcome = section(&mut table);
            println!("\n## {name} ({})\n\n{table}", measure::machine());
            if let Err(error) = outcome {
                eprintln!("error: {error:#}");
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}

/// A path from the environment. Relative ones start at the repository, where npm runs its scripts.
fn path_setting(name: &str) -> Result<Option<PathBuf>> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty());
    value.map(|path| fs::canonicalize(&path).with_context(|| format!("{name} is {path:?}"))).transpose()
}

/// Outside any repository, and on a real disk, which the temporary folder may not be.
fn work_folder() -> Result<PathBuf> {
    let folder = std::env::home_dir().context("there is no home folder")?.join(".cache/coppice/bench");
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// On the same file system as the trees, as a person's data and projects usually are.
fn scratch() -> Result<TempDir> {
    Ok(TempDir::with_prefix_in("scratch-", work_folder()?)?)
}
