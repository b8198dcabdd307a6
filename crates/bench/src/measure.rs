//! Clocks, scales and medians.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

pub fn progress(step: &str) {
    eprintln!("  {step}");
}

pub fn machine() -> String {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    format!("{cores} cores, load {}", load.split(' ').next().filter(|it| !it.is_empty()).unwrap_or("unknown"))
}

pub fn median<T: Ord + Copy>(mut samples: Vec<T>) -> T {
    samples.sort();
    samples[samples.len() / 2]
}

pub fn median_of(runs: usize, sample: impl FnMut(usize) -> Result<Duration>) -> Result<Duration> {
    Ok(median((0..runs).map(sample).collect::<Result<_>>()?))
}

pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(Duration, T)> {
    let start = Instant::now();
    let outcome = work()?;
    Ok((start.elapsed(), outcome))
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().with_context(|| cannot_start(command))?;
    printed(command, output)
}

/// The most private memory that the command's own process held, in bytes. Linux only.
pub fn peak_heap(command: &mut Command) -> Result<u64> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let child = command.spawn().with_context(|| cannot_start(command))?;
    let status = format!("/proc/{}/status", child.id());
    let sampler = thread::spawn(move || {
        let samples = std::iter::from_fn(|| {
            thread::sleep(Duration::from_millis(1));
            let status = fs::read_to_string(&status).ok()?;
            let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
            line.split_whitespace().next()?.parse::<u64>().ok()
        });
        samples.max()
    });
    printed(command, child.wait_with_output()?)?;
    Ok(1024 * sampler.join().ok().flatten().context("cannot read a process's memory on this system")?)
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {:?}", command.get_program())
}

fn printed(command: &Command, Output { status, stdout, stderr }: Output) -> Result<String> {
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let last_line = stdout.lines().last().unwrap_or_default();
    ensure!(
        status.success(),
        "{:?} {:?}: {status}\n{last_line}\n{stderr}",
        command.get_program(),
        command.get_args().collect::<Vec<_>>()
    );
    Ok(stdout)
}

/// Files and links in path order, relative to `top`, without any `.git`.
pub fn files_in(top: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let entry = entry?;
            if entry.file_name() == ".git" {
                continue;
            }
            if entry.file_type()?.is_dir() {
                folders.push(entry.path());
            } else {
                files.push(entry.path().strip_prefix(top)?.to_owned());
            }
        }
    }
    files.sort();
    Ok(files)
}

pub fn size_of_folder(folder: &Path) -> Result<u64> {
    files_in(folder)?.iter().map(|file| Ok(folder.join(file).symlink_metadata()?.len())).sum()
}

/// What `du` counts.
#[cfg(target_os = "linux")]
pub fn size_on_disk(paths: &[PathBuf]) -> Result<u64> {
    let listing = output(Command::new("du").args(["--summarize", "--total", "--block-size=1"]).args(paths))?;
    Ok(listing.lines().last().and_then(|total| total.split('\t').next()).unwrap_or_default().parse()?)
}

/// Writes out what earlier work left in the page cache, so that the next sample does not pay for it.
pub fn settle() -> Result<()> {
    output(&mut Command::new("sync")).map(drop)
}
