//! A shell command and everything that it starts.

use std::{ffi::OsString, path::Path, process::Stdio};

use coppice_protocol::{Error, ErrorCode, Result};
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::{
    io::AsyncReadExt,
    process::{ChildStderr, ChildStdin, ChildStdout},
};

use crate::Policy;

/// Linux takes no longer argument.
const MAX_SCRIPT_BYTES: usize = 120 * 1024;

/// Marks the processes of an unconfined command, so that those which leave its group can be found.
const MARK: &str = "COPPICE_COMMAND";

/// Ends the process group when Coppice's end of standard input closes, as it does on `kill -9`.
const LIFELINE: &str =
    r#"exec 3<&0 </dev/null; (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-"#;

/// Nobody is there to page through output or answer a prompt.
const UNATTENDED: [(&str, &str); 6] = [
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_OPTIONAL_LOCKS", "0"),
];

pub struct Script<'a> {
    pub text: &'a str,
    pub folder: &'a Path,
    /// `None` runs it unconfined.
    pub policy: Option<&'a Policy>,
    /// Variables to leave out of its environment.
    pub withheld: &'a [String],
}

/// A running command. Dropping it ends all its processes.
pub struct Process {
    child: Box<dyn ChildWrapper>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    exit_code: Option<i32>,
    mark: Option<String>,
    _lifeline: Option<ChildStdin>,
}

impl Process {
    pub fn spawn(script: &Script<'_>) -> Result<Self> {
        if script.text.len() > MAX_SCRIPT_BYTES {
            return Err(Error::new(ErrorCode::TooLarge, "The command is longer than 120 KiB.")
                .with_hint("Write it to a file and run that."));
        }
        // One stream keeps output and errors in the order in which they were written.
        let text = format!("exec 2>&1; {}", script.text);
        let confinement = script.policy.map(crate::confine).unwrap_or_default();
        Self::start(confinement, &Script { text: &text, ..*script }, Stdio::null())
    }

    /// `words` confine it under the script's policy. It gets `input` only in a namespace.
    pub(crate) fn start(mut words: Vec<OsString>, script: &Script<'_>, input: Stdio) -> Result<Self> {
        let in_namespace = script.policy.is_some() && cfg!(target_os = "linux");
        if in_namespace {
            // Left to itself, bubblewrap goes to the home folder when the sandbox hides this one.
            let folder =
                script.folder.canonicalize().map_err(|cause| Error::io("open", script.folder, cause))?;
            words.splice(1..1, ["--chdir".into(), folder.into()]);
        }
        let needs_lifeline = cfg!(unix) && !in_namespace;
        if needs_lifeline {
            words.extend(["/bin/sh", "-c", LIFELINE, "sh"].map(OsString::from));
        }
        words.extend([crate::bash()?, "-c".into(), script.text.into()]);
        let mark = (!in_namespace).then(coppice_db::new_id::<String>);
        let mut command = CommandWrap::with_new(&words[0], |command| {
            command.args(&words[1..]).current_dir(script.folder).envs(UNATTENDED);
            command.envs(script.policy.map(Policy::environment).unwrap_or_default());
            command.envs(mark.iter().map(|mark| (MARK, mark)));
            for name in script.withheld {
                command.env_remove(name);
            }
            command.stdin(if needs_lifeline { Stdio::piped() } else { input });
            command.stdout(Stdio::piped()).stderr(Stdio::piped());
        });
        // A session of its own also cuts it off from the terminal that Coppice was started in. Making
        // one here takes a full fork, which costs milliseconds, so bubblewrap makes its own.
        #[cfg(unix)]
        match in_namespace {
            true => command.wrap(process_wrap::tokio::ProcessGroup::leader()),
            false => command.wrap(process_wrap::tokio::ProcessSession),
        };
        #[cfg(windows)]
        command
            .wrap(process_wrap::tokio::CreationFlags(crate::NO_CONSOLE))
            .wrap(process_wrap::tokio::JobObject);
        let mut child = command.spawn().map_err(|cause| Error::io("run", words[0].as_ref(), cause))?;
        let (stdout, stderr, _lifeline) =
            (child.stdout().take(), child.stderr().take(), child.stdin().take());
        Ok(Self { child, stdout, stderr, exit_code: None, mark, _lifeline })
    }

    /// Appends the next output to `buffer`. Answers with the exit code once the shell has ended,
    /// whatever it left running has been ended too, and all output was read. Cancel-safe.
    pub async fn read(&mut self, buffer: &mut Vec<u8>) -> Option<i32> {
        let (mut out, mut err) = ([0; 16 * 1024], [0; 1024]);
        loop {
            let ended = self.exit_code.is_some();
            if ended && self.stdout.is_none() && self.stderr.is_none() {
                return self.exit_code;
            }
            let chunk = tokio::select! {
                length = read_some(&mut self.stderr, &mut err) => &err[..length],
                length = read_some(&mut self.stdout, &mut out) => &out[..length],
                status = self.child.inner_mut().wait(), if !ended => {
                    self.exit_code = Some(status.map_or(-1, exit_code));
                    self.kill();
                    continue;
                }
                // A process beyond our reach, such as one under sudo, may hold the pipe for ever.
                () = tokio::time::sleep(std::time::Duration::from_millis(500)), if ended => return self.exit_code,
            };
            if !chunk.is_empty() {
                buffer.extend_from_slice(chunk);
                return None;
            }
        }
    }

    /// Ends every process of the command. [`Process::read`] then runs to its end.
    pub fn kill(&mut self) {
        let _ = self.child.start_kill();
        if let Some(mark) = self.mark.take() {
            kill_marked(&mark);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.exit_code.is_none() {
            self.kill();
        }
    }
}

/// Closes the stream at its end, and never answers for a closed one.
async fn read_some(stream: &mut Option<impl AsyncReadExt + Unpin>, buffer: &mut [u8]) -> usize {
    let Some(open) = stream else { return std::future::pending().await };
    let length = open.read(buffer).await.unwrap_or(0);
    if length == 0 {
        *stream = None;
    }
    length
}

fn exit_code(status: std::process::ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(-1)
}

#[cfg(target_os = "linux")]
fn kill_marked(mark: &str) {
    use rustix::process::{Pid, Signal, kill_process};
    let wanted = format!("{MARK}={mark}");
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(pid) = entry.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?)) else {
            continue;
        };
        let environment = std::fs::read(entry.path().join("environ")).unwrap_or_default();
        if environment.split(|byte| *byte == 0).any(|variable| variable == wanted.as_bytes()) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn kill_marked(_mark: &str) {}
