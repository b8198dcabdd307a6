//! `coppice core`: the window's host. It lives in this program so that it is installed only once.

use std::{
    io::{self, Write},
    process::ExitCode,
    sync::{Arc, mpsc::Sender},
    thread,
    time::Duration,
};

use coppice_host::{Caller, Host, Options};
use coppice_protocol::{ALERTS, CoreCall, Error, ErrorCode, Result, pipe_line, read_pipe_line};
use serde::Serialize;
use serde_json::Value;
use tokio::{
    sync::{Mutex, OnceCell, mpsc},
    task::JoinHandle,
};

use crate::terminal;

struct Core {
    host: OnceCell<Host>,
    output: Output,
    feed: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Clone)]
struct Output(Sender<String>);

/// Serves until the window closes its end of the pipe, as it also does by dying.
pub async fn serve() -> Result<ExitCode> {
    let core = Arc::new(Core { host: OnceCell::new(), output: Output::start(), feed: Mutex::default() });
    let (sender, mut lines) = mpsc::unbounded_channel();
    thread::spawn(move || {
        io::stdin().lines().map_while(io::Result::ok).try_for_each(|line| sender.send(line))
    });
    // It opens while the webview starts. The page learns of a failure from its first call.
    let early = core.clone();
    tokio::spawn(async move { early.host().await.is_ok() });

    let mut interruption = std::pin::pin!(terminal::interruption());
    while let Some(line) = tokio::select! { line = lines.recv() => line, () = &mut interruption => None } {
        tokio::spawn(core.clone().hear(line));
    }
    if let Some(host) = core.host.get() {
        host.shutdown().await;
    }
    Ok(ExitCode::SUCCESS)
}

/// For a window that has ended its core. Prints a `Result` as JSON.
pub async fn repair() -> Result<ExitCode> {
    terminal::json(&coppice_host::repair(&Options::from_env()?.data).await);
    Ok(ExitCode::SUCCESS)
}

impl Core {
    /// A failure is not remembered, so the person can mend its cause and try again.
    async fn host(&self) -> Result<&Host> {
        let open = || async {
            let options = Options::from_env()?.for_window();
            let data = options.data.clone();
            let host = Host::open(options).await?;
            tokio::spawn(coppice_serve::hook::listen(host.clone(), data));
            let output = self.output.clone();
            tokio::spawn(host.clone().watch_for_alerts(move |alert| output.send(ALERTS, &alert)));
            Ok(host)
        };
        self.host.get_or_try_init(open).await
    }

    async fn hear(self: Arc<Self>, line: String) -> Option<()> {
        let (number, json) = read_pipe_line(&line)?;
        let call = serde_json::from_str(json).map_err(Error::internal);
        // In a task of its own, so that a panic is answered too.
        let core = self.clone();
        let answered = tokio::spawn(async move { core.answer(call?).await }).await;
        let answer = answered.unwrap_or_else(|panic| Err(Error::internal(panic)));
        if let Err(error) = &answer
            && matches!(error.code, ErrorCode::Internal | ErrorCode::Storage)
        {
            tracing::warn!("a request failed: {}", error.message);
        }
        self.output.send(number, &answer);
        Some(())
    }

    async fn answer(&self, call: CoreCall) -> Result<Value> {
        let host = self.host().await?;
        match call {
            CoreCall::Request(request) => host.dispatch(Caller::Person, request).await,
            CoreCall::Follow { after, stream } => {
                let (mut updates, output) = (host.subscribe(after), self.output.clone());
                let feed = tokio::spawn(async move {
                    loop {
                        output.send(stream, &updates.next().await);
                    }
                });
                self.feed.lock().await.replace(feed).inspect(JoinHandle::abort);
                Ok(Value::Null)
            }
            CoreCall::IsWorking { patience_ms } => {
                let patience = Duration::from_millis(patience_ms);
                Ok((host.has_live_schedules().await || host.is_working(patience).await).into())
            }
        }
    }
}

impl Output {
    /// A thread writes, so that a window that is slow to read holds up no turn.
    fn start() -> Self {
        let (sender, lines) = std::sync::mpsc::channel::<String>();
        thread::spawn(move || lines.iter().try_for_each(|line| io::stdout().write_all(line.as_bytes())));
        Self(sender)
    }

    fn send(&self, number: u64, value: &impl Serialize) {
        _ = serde_json::to_string(value).map(|json| self.0.send(pipe_line(number, &json)));
    }
}
