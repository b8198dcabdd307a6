//! The log file, which the window and any number of commands share.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use tracing::{Level, level_filters::LevelFilter};
use tracing_subscriber::{
    Layer,
    filter::Targets,
    fmt::{self, writer::OptionalWriter},
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

use crate::Home;

/// Newest first. When the first is full, each takes the next one's name.
const FILES: [&str; 3] = ["coppice.log", "coppice.1.log", "coppice.2.log"];
const FILE_BYTES: u64 = 1024 * 1024;

/// What also goes to standard error.
#[derive(PartialEq)]
pub enum Echo {
    Nothing,
    Warnings,
}

pub fn folder(data: &Path) -> PathBuf {
    data.join("logs")
}

/// Sends this process's `tracing` events and panics to the log. It touches no file until the first.
pub fn start(echo: Echo) {
    let Ok(data) = Home::from_env().map(|home| home.data) else { return };
    let level = std::env::var("COPPICE_LOG").ok().and_then(|level| level.parse().ok());
    // Below a warning, libraries would tell of requests and their contents.
    let ours = Targets::new().with_target("coppice", level.unwrap_or(Level::INFO)).with_default(Level::WARN);
    let file = fmt::layer().with_writer(move || OptionalWriter::from(open(&folder(&data))));
    let stderr = fmt::layer().with_writer(io::stderr).with_filter(LevelFilter::WARN);
    let layers = tracing_subscriber::registry().with(ours).with(file.log_internal_errors(false));
    layers.with((echo == Echo::Warnings).then_some(stderr)).init();

    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!("{panic}");
        print(panic);
    }));
}

/// Opened for each event, which is rare, so that no process goes on writing to a renamed file.
fn open(folder: &Path) -> Option<File> {
    let paths = FILES.map(|name| folder.join(name));
    if paths[0].metadata().is_ok_and(|file| file.len() >= FILE_BYTES) {
        paths.windows(2).rev().for_each(|pair| _ = fs::rename(&pair[0], &pair[1]));
    }
    coppice_db::create_private_dir(folder).ok()?;
    coppice_db::private_file().append(true).open(&paths[0]).ok()
}

pub fn last_lines(folder: &Path, count: usize) -> String {
    let mut bytes = Vec::new();
    for name in FILES[..2].iter().rev() {
        _ = File::open(folder.join(name)).and_then(|mut file| file.read_to_end(&mut bytes));
    }
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_log_stays_bounded_and_keeps_its_newest_lines() {
        let folder = tempfile::tempdir().unwrap();
        let filler = "x".repeat(100_000);
        for number in 0..=55 {
            writeln!(open(folder.path()).unwrap(), "{filler} {number}").unwrap();
        }
        let files = fs::read_dir(folder.path()).unwrap();
        let sizes: Vec<_> = files.map(|file| file.unwrap().metadata().unwrap().len()).collect();
        assert_eq!(sizes.len(), FILES.len());
        assert!(sizes.iter().all(|size| *size < FILE_BYTES + 100_010), "{sizes:?}");
        assert_eq!(last_lines(folder.path(), 2).replace(&filler, ""), " 54\n 55");
    }
}
