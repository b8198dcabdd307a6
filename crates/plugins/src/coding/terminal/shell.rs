//! A shell on a pseudo-terminal. Reading, writing and waiting all block, so each has a thread.

use std::{
    io::{Read, Write},
    num::NonZeroU16,
    path::Path,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use coppice_protocol::{Error, ErrorCode, Result, TerminalInput, TerminalRow, TerminalScreen, TerminalSize};
use parking_lot::Mutex;
use portable_pty::{ChildKiller, CommandBuilder, MasterPty, PtySize, native_pty_system};
use tokio::sync::watch;

use super::{input, screen};

const SCROLLBACK_LINES: usize = 10_000;
const MAX_INPUT_BYTES: usize = 4 << 20;
/// Writes that may wait for a program that does not read.
const MAX_WAITING_WRITES: usize = 4096;
/// After this a reader gets the same screen again, so that one that has left holds nothing for ever.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Default)]
struct Progress {
    version: u64,
    exit_code: Option<u32>,
}

pub struct Shell {
    parser: Mutex<vt100::Parser<screen::Replies>>,
    progress: watch::Sender<Progress>,
    /// The version that was last read, and its rows.
    sent: Mutex<(Option<u64>, Vec<TerminalRow>)>,
    keyboard: mpsc::SyncSender<Vec<u8>>,
    /// `None` once it is hung up.
    pty: Mutex<Option<Box<dyn MasterPty + Send>>>,
    killer: Mutex<Box<dyn ChildKiller + Send + Sync>>,
}

fn bounded(size: TerminalSize) -> (NonZeroU16, NonZeroU16, PtySize) {
    let (rows, cols) = (size.rows.clamp(2, 500), size.columns.clamp(10, 1000));
    let non_zero = |count| NonZeroU16::new(count).unwrap_or(NonZeroU16::MIN);
    (non_zero(rows), non_zero(cols), PtySize { rows, cols, ..PtySize::default() })
}

fn command(folder: &Path, withheld: &[String]) -> CommandBuilder {
    let mut command = CommandBuilder::new_default_prog();
    // As in other terminals, only macOS starts a login shell.
    if cfg!(target_os = "linux") {
        command = CommandBuilder::new(command.get_shell());
    }
    command.cwd(folder);
    withheld.iter().for_each(|name| command.env_remove(name));
    // The emulator has no line-drawing character set, so curses is asked to draw in Unicode.
    for (name, value) in
        [("TERM", "xterm-256color"), ("COLORTERM", "truecolor"), ("NCURSES_NO_UTF8_ACS", "1")]
    {
        command.env(name, value);
    }
    if ["LC_ALL", "LC_CTYPE", "LANG"].iter().all(|name| command.get_env(name).is_none()) {
        command.env("LC_CTYPE", if cfg!(target_os = "macos") { "UTF-8" } else { "C.UTF-8" });
    }
    command
}

impl Shell {
    pub fn start(folder: &Path, size: TerminalSize, withheld: &[String]) -> Result<Arc<Self>> {
        let failed = |cause| Error::io("start a shell in", folder, cause);
        // The library would start in the home folder instead.
        if !folder.is_dir() {
            return Err(Error::not_found(format!("The folder {} no longer exists.", folder.display())));
        }
        let (rows, columns, size) = bounded(size);
        let pair = native_pty_system().openpty(size).map_err(failed)?;
        let output = pair.master.try_clone_reader().map_err(failed)?;
        let mut writer = pair.master.take_writer().map_err(failed)?;
        let mut child = pair.slave.spawn_command(command(folder, withheld)).map_err(failed)?;
        let (keyboard, typed) = mpsc::sync_channel::<Vec<u8>>(MAX_WAITING_WRITES);
        let shell = Arc::new(Self {
            parser: Mutex::new(vt100::Parser::new_with_callbacks(
                rows,
                columns,
                SCROLLBACK_LINES,
                Default::default(),
            )),
            progress: watch::Sender::default(),
            sent: Mutex::default(),
            keyboard,
            pty: Mutex::new(Some(pair.master)),
            killer: Mutex::new(child.clone_killer()),
        });
        // Dropping the writer types a newline, which would run a half-typed command. It lives as
        // long as `keyboard`, and the two threads below keep that until the shell is gone.
        thread::spawn(move || typed.iter().for_each(|bytes| _ = writer.write_all(&bytes)));
        let (reading, waiting) = (shell.clone(), shell.clone());
        thread::spawn(move || reading.emulate(output));
        thread::spawn(move || {
            let code = child.wait().map_or(1, |status| status.exit_code());
            waiting.progress.send_modify(|progress| progress.exit_code = Some(code));
            waiting.changed();
        });
        Ok(shell)
    }

    fn emulate(&self, mut output: impl Read) {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = output.read(&mut buffer) {
            let mut parser = self.parser.lock();
            parser.process(&buffer[..length]);
            let replies = std::mem::take(&mut parser.callbacks_mut().0);
            // Fairly, or a flood would keep Ctrl+C from getting in.
            parking_lot::MutexGuard::unlock_fair(parser);
            if !replies.is_empty() {
                _ = self.keyboard.try_send(replies.into_bytes());
            }
            self.changed();
        }
    }

    fn changed(&self) {
        self.progress.send_modify(|progress| progress.version += 1);
    }

    pub fn write(&self, inputs: Vec<TerminalInput>) -> Result<()> {
        let mut parser = self.parser.lock();
        let mut bytes = Vec::new();
        for input in inputs {
            if let TerminalInput::Resize(size) = input {
                let (rows, columns, size) = bounded(size);
                parser.set_size(rows, columns);
                self.pty.lock().iter().for_each(|pty| _ = pty.resize(size));
            }
            bytes.extend(input::apply(input, parser.screen_mut()));
        }
        drop(parser);
        self.changed();
        if bytes.len() > MAX_INPUT_BYTES {
            return Err(Error::new(ErrorCode::TooLarge, "The paste is longer than 4 MiB.")
                .with_hint("Save it as a file."));
        }
        self.keyboard
            .try_send(bytes)
            .map_err(|_| Error::new(ErrorCode::Busy, "The program is not reading its input."))
    }

    pub async fn screen(&self, known: Option<u64>) -> TerminalScreen {
        let mut progress = self.progress.subscribe();
        _ = tokio::time::timeout(PATIENCE, progress.wait_for(|now| Some(now.version) != known)).await;
        let Progress { version, exit_code } = *progress.borrow();
        let (rows, status) = screen::read(self.parser.lock().screen(), exit_code);
        let mut sent = self.sent.lock();
        let before = if known.is_some() && sent.0 == known { &sent.1[..] } else { &[] };
        let changed =
            rows.iter().enumerate().map(|(at, row)| (before.get(at) != Some(row)).then(|| row.clone()));
        let screen = TerminalScreen { version, rows: changed.collect(), status };
        // The screen may be ahead of its version, so two readers of one version can hold different rows.
        let is_ambiguous = sent.0 == Some(version) && sent.1 != rows;
        *sent = ((!is_ambiguous).then_some(version), rows);
        screen
    }

    pub fn text(&self) -> String {
        screen::text(self.parser.lock().screen_mut())
    }

    pub async fn ended(&self) {
        _ = self.progress.subscribe().wait_for(|progress| progress.exit_code.is_some()).await;
    }

    /// The shell passes it on to its jobs. If Coppice is killed instead, the system does the same.
    pub fn hang_up(&self) {
        // The id of a process that has ended may be another's by now.
        if self.progress.borrow().exit_code.is_none() {
            _ = self.killer.lock().kill();
        }
        self.pty.lock().take();
    }
}
