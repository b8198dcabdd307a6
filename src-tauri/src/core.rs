//! The core, a child process. It ends when its pipe closes, so it never outlives the window.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use coppice_protocol::{ALERTS, Alert, Call, CoreCall, Error, ErrorCode, Result, pipe_line, read_pipe_line};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tauri::ipc::Channel;
use tokio::sync::{RwLock, mpsc::UnboundedSender, oneshot};

/// A core that ends sooner would only end again, so the page is left to show the error.
const HEALTHY: Duration = Duration::from_secs(3);

pub enum Event {
    Alert(Alert),
    /// It ended unasked. The next call starts another, which recovers its work.
    Crashed,
}

pub struct Core {
    link: Mutex<Option<Link>>,
    /// Held to write during a repair, so that no call starts a core meanwhile.
    repairing: RwLock<()>,
    last_number: AtomicU64,
    events: UnboundedSender<Event>,
}

struct Link {
    process: Child,
    input: mpsc::Sender<String>,
    waiting: HashMap<u64, oneshot::Sender<String>>,
    feed: Option<(u64, Channel<String>)>,
}

impl Core {
    /// Starts the process at once. A failure is reported by the first call, which tries again.
    pub fn start(events: UnboundedSender<Event>) -> Arc<Self> {
        let core = Arc::new(Self {
            link: Mutex::new(None),
            repairing: RwLock::new(()),
            last_number: ALERTS.into(),
            events,
        });
        _ = core.linked(|_| ());
        core
    }

    /// The answer as the core wrote it: a `Result` in JSON.
    pub async fn exchange(self: &Arc<Self>, call: &CoreCall) -> Result<String> {
        let (number, (sender, answer)) = (self.next_number(), oneshot::channel());
        let line = pipe_line(number, &serde_json::to_string(call).map_err(Error::internal)?);
        let no_repair = self.repairing.read().await;
        self.linked(|link| {
            link.waiting.insert(number, sender);
            _ = link.input.send(line);
        })?;
        drop(no_repair);
        answer.await.map_err(|_| {
            Error::new(ErrorCode::Internal, "Coppice's core has stopped.")
                .with_hint("Try again. If it happens again, run `coppice doctor`.")
        })
    }

    pub async fn call<C: Call>(self: &Arc<Self>, request: C) -> Result<C::Answer> {
        self.ask(CoreCall::Request(request.into())).await
    }

    /// Feeds the updates to `channel`, in place of any earlier one.
    pub async fn follow(self: &Arc<Self>, after: Option<u64>, channel: Channel<String>) -> Result<()> {
        let stream = self.next_number();
        self.linked(|link| link.feed = Some((stream, channel)))?;
        self.ask(CoreCall::Follow { after, stream }).await
    }

    /// Whether it has work that outlasts `patience`. Other processes' turns do not count.
    pub async fn is_working(self: &Arc<Self>, patience: Duration) -> bool {
        self.ask(CoreCall::IsWorking { patience_ms: patience.as_millis() as u64 }).await.unwrap_or(false)
    }

    /// Waits until its turns and their commands have stopped.
    pub fn shutdown(&self) {
        let process = self.link.lock().take().map(|link| link.process);
        _ = process.map(|mut process| process.wait());
    }

    /// Ends the core, which holds the databases open. Answers as [`Core::exchange`] does.
    pub async fn repair(self: &Arc<Self>) -> Result<String> {
        let (_no_calls, core) = (self.repairing.write().await, self.clone());
        coppice_db::blocking(move || {
            core.shutdown();
            let output = run_core(|command| command.arg("--repair").output())?;
            String::from_utf8(output.stdout).map_err(Error::internal)
        })
        .await
    }

    async fn ask<T: DeserializeOwned>(self: &Arc<Self>, call: CoreCall) -> Result<T> {
        serde_json::from_str(&self.exchange(&call).await?).map_err(Error::internal)?
    }

    fn next_number(&self) -> u64 {
        self.last_number.fetch_add(1, Ordering::Relaxed) + 1
    }

    fn linked(self: &Arc<Self>, act: impl FnOnce(&mut Link)) -> Result<()> {
        let mut link = self.link.lock();
        act(match &mut *link {
            Some(link) => link,
            none => none.insert(self.spawn()?),
        });
        Ok(())
    }

    fn spawn(self: &Arc<Self>) -> Result<Link> {
        let mut process = run_core(|command| command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn())?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (mut stdin, stdout) = pipes.expect("both are piped");
        let (core, (input, lines)) = (self.clone(), mpsc::channel::<String>());
        thread::spawn(move || lines.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        thread::spawn(move || core.listen(stdout));
        Ok(Link { process, input, waiting: HashMap::new(), feed: None })
    }

    fn listen(&self, output: ChildStdout) {
        let started = Instant::now();
        for line in BufReader::new(output).lines().map_while(std::io::Result::ok) {
            self.hear(&line);
        }
        let Some(mut process) = self.link.lock().take().map(|link| link.process) else { return };
        tracing::error!("the core has ended: {:?}", process.wait());
        if started.elapsed() > HEALTHY {
            _ = self.events.send(Event::Crashed);
        }
    }

    fn hear(&self, line: &str) -> Option<()> {
        let (number, json) = read_pipe_line(line)?;
        if number == ALERTS {
            return self.events.send(Event::Alert(serde_json::from_str(json).ok()?)).ok();
        }
        let mut link = self.link.lock();
        if let Some(waiting) = link.as_mut()?.waiting.remove(&number) {
            return waiting.send(json.into()).ok();
        }
        let (_, feed) = link.as_ref()?.feed.clone().filter(|(stream, _)| *stream == number)?;
        drop(link);
        feed.send(json.into()).ok()
    }
}

fn run_core<T>(run: impl FnOnce(&mut Command) -> std::io::Result<T>) -> Result<T> {
    let name = format!("coppice{}", std::env::consts::EXE_SUFFIX);
    let program = std::env::current_exe().map_err(Error::internal)?.with_file_name(name);
    let mut command = Command::new(&program);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, NO_CONSOLE);
    run(command.arg("core"))
        .map_err(|cause| Error::io("start", &program, cause).with_hint("Install Coppice again."))
}

#[cfg(windows)]
const NO_CONSOLE: u32 = 0x0800_0000;
