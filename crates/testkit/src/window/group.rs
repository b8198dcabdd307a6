//! Process groups that cannot outlive the test, and the display.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

/// A program and all that it starts.
pub struct Group {
    /// Ends the group when its input closes, which also happens if the test itself is killed.
    guard: Child,
    member: Child,
}

impl Group {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut guard = Command::new("sh")
            .args(["-c", "trap '' TERM; read _; kill -s TERM 0; sleep 0.1; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        match command.stdin(Stdio::null()).process_group(guard.id().try_into()?).spawn() {
            Ok(member) => Ok(Self { guard, member }),
            Err(cause) => {
                guard.wait()?;
                Err(cause)
                    .context(format!("cannot start {:?}; `npm test` installs it", command.get_program()))
            }
        }
    }

    /// Of the program's process.
    pub fn id(&self) -> u32 {
        self.member.id()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes the guard's input first.
        _ = self.guard.wait();
        _ = self.member.wait();
    }
}

/// An X server without a screen, and a folder for what runs on it.
pub struct Display {
    pub name: String,
    _server: Group,
    folder: TempDir,
}

impl Display {
    pub fn start() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut server = Group::start(
            Command::new("Xvfb")
                .args(["-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp", "-noreset"])
                .stdout(Stdio::piped())
                .stderr(File::create(folder.path().join("display.log"))?),
        )?;
        // Xvfb picks a free number, and prints it once it is ready.
        let mut number = String::new();
        BufReader::new(server.member.stdout.as_mut().context("Xvfb has no output")?)
            .read_line(&mut number)?;
        ensure!(!number.is_empty(), "Xvfb ended: {}", fs::read_to_string(folder.path().join("display.log"))?);
        Ok(Self { name: format!(":{}", number.trim()), _server: server, folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A file rather than a pipe, which would block its writer once full.
    pub fn open_log(&self) -> Result<File> {
        Ok(File::options().create(true).append(true).open(self.folder().join("app.log"))?)
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.folder().join("app.log")).unwrap_or_default()).into_owned()
    }
}
