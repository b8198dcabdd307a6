//! Runs the calling test again in a process of its own, which can be killed or given fewer rights.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// In such a process: the fixture's base folder, and the number that it was given.
pub fn role() -> Option<(PathBuf, usize)> {
    Some((
        std::env::var_os("ENGINE_TEST_BASE")?.into(),
        std::env::var("ENGINE_TEST_NUMBER").ok()?.parse().ok()?,
    ))
}

/// `wrapper` is a command line to run the test under, or empty.
pub fn command(wrapper: &[&str], base: &Path, number: usize) -> Command {
    let program = std::env::current_exe().unwrap();
    let mut words = wrapper.iter().map(std::ffi::OsStr::new).chain([program.as_os_str()]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    command.env("ENGINE_TEST_BASE", base).env("ENGINE_TEST_NUMBER", number.to_string()).stdout(Stdio::null());
    command
}

pub fn die() {
    rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL).unwrap();
    std::thread::sleep(std::time::Duration::MAX);
}

/// Whether this is the process in which to run the test. If not, the test has already passed there.
fn is_under(wrapper: &[&str]) -> bool {
    if role().is_some() {
        return true;
    }
    if Command::new(wrapper[0]).args(&wrapper[1..]).arg("true").status().is_ok_and(|status| status.success())
    {
        assert!(command(wrapper, Path::new("."), 0).status().unwrap().success());
    } else {
        eprintln!("skipped: `{}` does not work here", wrapper.join(" "));
    }
    false
}

/// As [`is_under`], for a process that permission bits apply to, as they do not to root.
pub fn is_unprivileged() -> bool {
    !rustix::process::geteuid().is_root()
        || is_under(&["unshare", "--user", "--map-user=1000", "--map-group=1000"])
}

/// As [`is_under`], for a process with mounts and inotify limits of its own.
pub fn is_in_own_namespace() -> bool {
    is_under(&["unshare", "--user", "--map-root-user", "--mount"])
}
