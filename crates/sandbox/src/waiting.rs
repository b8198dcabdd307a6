//! A shell that waits in a new sandbox for its one command. It takes that command only if a sandbox
//! set up at that moment would be the same.

use std::{
    ffi::OsString,
    fs::{self, File, Metadata},
    io::{PipeWriter, Write},
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{Mode, OFlags},
};

use crate::{Policy, Process, Script};

/// One line, so that errors name the command's own line numbers.
const WAIT: &str = "IFS= read -rd '' _folder && IFS= read -rd '' _command || exit; \
    exec </dev/null 2>&1; cd -P \"$_folder\" || exit; unset OLDPWD; SECONDS=0; eval -- \"$_command\"";

/// A pipe takes this much at once and whole. Bash reads it a byte at a time, so more would gain nothing.
const MAX_ORDER_BYTES: usize = 4096;

/// All that a sandbox is started with.
#[derive(PartialEq)]
pub(crate) struct Terms {
    words: Vec<OsString>,
    environment: Vec<(&'static str, PathBuf)>,
    withheld: Vec<String>,
}

impl Terms {
    pub fn of(policy: &Policy, script: &Script<'_>) -> Self {
        Self { words: policy.command(), environment: policy.environment(), withheld: script.withheld.into() }
    }
}

pub(crate) struct WaitingShell {
    process: Process,
    orders: PipeWriter,
    terms: Terms,
    mounted: Vec<Mounted>,
    /// A later mount would appear in the sandbox, writable.
    mount_table: File,
}

impl WaitingShell {
    pub fn start(terms: Terms, like: &Script<'_>) -> Option<Self> {
        let mount_table = File::open("/proc/self/mountinfo").ok()?;
        let mut paths: Vec<&Path> = terms.words.iter().map(Path::new).filter(|it| it.is_absolute()).collect();
        paths.dedup();
        let mounted = paths.into_iter().map(Mounted::at).collect::<Result<_, _>>().ok()?;
        let (input, orders) = std::io::pipe().ok()?;
        let script = Script { text: WAIT, folder: Path::new("/"), ..*like };
        let process = Process::start(terms.words.clone(), &script, input.into()).ok()?;
        Some(Self { process, orders, terms, mounted, mount_table })
    }

    /// `None` if the command was not run.
    pub fn run(mut self, terms: &Terms, script: &Script<'_>) -> Option<Process> {
        let order = [script.folder.as_os_str().as_bytes(), b"\0", script.text.as_bytes(), b"\0"].concat();
        let fits = order.len() <= MAX_ORDER_BYTES && !script.text.contains('\0');
        let mut table = [PollFd::new(&self.mount_table, PollFlags::PRI)];
        let is_current = self.terms == *terms
            && self.mounted.iter().all(Mounted::is_in_place)
            && poll(&mut table, Some(&Timespec::default())) == Ok(0);
        (fits && is_current && self.orders.write_all(&order).is_ok()).then_some(self.process)
    }
}

/// A mount stays with its file, so one that took the path later would have no protection.
struct Mounted {
    path: PathBuf,
    identity: Identity,
    /// While it is open, no new file gets its number.
    _pin: File,
}

/// A file that is unlinked loses its mount, even if another link to it takes its name. That shows in its ctime.
type Identity = (u64, u64, Option<(i64, i64)>);

fn identity(it: &Metadata) -> Identity {
    (it.dev(), it.ino(), (!it.is_dir()).then(|| (it.ctime(), it.ctime_nsec())))
}

impl Mounted {
    fn at(path: &Path) -> std::io::Result<Self> {
        let pin = File::from(rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?);
        Ok(Self { path: path.into(), identity: identity(&pin.metadata()?), _pin: pin })
    }

    fn is_in_place(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|now| identity(&now) == self.identity)
    }
}
