//! One run of the app under WebKitWebDriver.

use std::{
    ffi::OsString,
    fs,
    io::{BufRead, BufReader, BufWriter, Read, Write},
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{
    PATIENCE, check,
    group::{Display, Group},
    retry,
};

pub struct App {
    pub program: PathBuf,
    /// A browser for a peer's page, in place of a Tauri program.
    pub is_chromium: bool,
    pub arguments: Vec<String>,
    pub variables: Vec<(OsString, OsString)>,
}

pub struct Driver {
    address: SocketAddr,
    session: String,
    pub app: Pid,
    pub started: SystemTime,
    _group: Group,
}

impl Driver {
    pub fn start(app: &App, display: &Display) -> Result<Self> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let group = Group::start(command(app, display)?.arg(format!("--port={}", address.port())))?;
        retry(PATIENCE, || true, || request(address, "GET", "/status", None))
            .with_context(|| display.log())?;

        // The driver does not tell the app's process id, so a shell notes its own and becomes the app.
        let id_file = display.folder().join("app.pid");
        let options =
            if app.is_chromium { chromium_options(app, &id_file)? } else { tauri_options(app, &id_file) };
        let body = json!({ "capabilities": { "alwaysMatch": options } });
        let answer = request(address, "POST", "/session", Some(body)).with_context(|| display.log())?;

        let driver = Self {
            address,
            session: answer["sessionId"].as_str().context("the driver gave no session")?.to_owned(),
            started: id_file.metadata()?.modified()?,
            app: Pid::from_raw(fs::read_to_string(id_file)?.trim().parse()?).context("the app has no id")?,
            _group: group,
        };
        let loaded = "return location.protocol !== 'about:' && document.readyState === 'complete'";
        retry(PATIENCE, || driver.app_runs(), || check(driver.run(loaded, json!([]))? == true))
            .with_context(|| format!("the page did not load\n{}", display.log()))?;
        Ok(driver)
    }

    pub fn send(&self, method: &str, path: &str, body: Option<Value>) -> Result<Value> {
        ensure!(self.app_runs(), "the app has ended");
        request(self.address, method, &format!("/session/{}{path}", self.session), body)
    }

    pub fn run(&self, script: &str, arguments: Value) -> Result<Value> {
        self.send("POST", "/execute/sync", Some(json!({ "script": script, "args": arguments })))
    }

    /// A zombie has no program any more.
    pub fn app_runs(&self) -> bool {
        fs::read_link(format!("/proc/{}/exe", self.app.as_raw_nonzero())).is_ok()
    }

    pub fn end_app(&self, signal: Signal, limit: Duration) -> Result<()> {
        if self.app_runs() {
            kill_process(self.app, signal)?;
        }
        retry(limit, || true, || check(!self.app_runs()))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // The agent's commands have groups of their own, which only the app can end.
        _ = self.end_app(Signal::TERM, Duration::from_secs(5));
    }
}

fn tauri_options(app: &App, id_file: &Path) -> Value {
    let mut arguments =
        vec![json!("-c"), json!(r#"echo $$ > "$0" && exec "$@""#), json!(id_file), json!(app.program)];
    arguments.extend(app.arguments.iter().map(|argument| json!(argument)));
    json!({ "webkitgtk:browserOptions": { "binary": "/bin/sh", "args": arguments } })
}

fn chromium_options(app: &App, id_file: &Path) -> Result<Value> {
    const QUIET: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --window-size=1280,820";
    let starter = id_file.with_extension("sh");
    fs::write(&starter, format!("#!/bin/sh\necho $$ > {id_file:?} && exec {:?} \"$@\"\n", app.program))?;
    fs::set_permissions(&starter, fs::Permissions::from_mode(0o700))?;
    // As root it does not start otherwise.
    let unconfined = rustix::process::geteuid().is_root().then_some("--no-sandbox");
    let arguments: Vec<_> = QUIET.split(' ').chain(unconfined).collect();
    Ok(json!({ "goog:chromeOptions": { "binary": starter, "args": arguments } }))
}

/// The app inherits this environment, which keeps it away from the developer's desktop, data and keys.
fn command(app: &App, display: &Display) -> Result<Command> {
    let driver = if app.is_chromium { "chromedriver" } else { "WebKitWebDriver" };
    // Screenshots hang under WEBKIT_DISABLE_DMABUF_RENDERER.
    let mut command = crate::command_without(driver, |name| {
        name.starts_with("COPPICE_") || name.starts_with("WEBKIT_") || name.ends_with("_API_KEY")
    });
    command
        .env("TAURI_WEBVIEW_AUTOMATION", "true")
        .env("DISPLAY", &display.name)
        .env("GDK_BACKEND", "x11")
        .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
        .env("NO_AT_BRIDGE", "1")
        .env("LC_ALL", "C.UTF-8")
        .env("COPPICE_HOME", display.folder().join("home"))
        .env("XDG_DATA_HOME", display.folder().join("data"))
        .envs(app.variables.iter().cloned())
        .stdout(display.open_log()?)
        .stderr(display.open_log()?);
    Ok(command)
}

fn request(address: SocketAddr, method: &str, path: &str, body: Option<Value>) -> Result<Value> {
    let body = body.map(|body| body.to_string()).unwrap_or_default();
    let mut stream = BufWriter::new(TcpStream::connect_timeout(&address, PATIENCE)?);
    stream.get_ref().set_read_timeout(Some(PATIENCE))?;
    let length = body.len();
    write!(stream, "{method} {path} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {length}\r\n\r\n{body}")?;
    stream.flush()?;

    let (mut answer, mut head) = (BufReader::new(stream.get_ref()), String::new());
    while !head.ends_with("\r\n\r\n") {
        ensure!(
            answer.read_line(&mut head).with_context(|| format!("no answer to {method} {path}"))? > 0,
            "the driver's answer is cut short"
        );
    }
    let length = head
        .to_lowercase()
        .lines()
        .find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = String::new();
    answer.take(length.context("the driver's answer has no length")?).read_to_string(&mut body)?;
    let value = serde_json::from_str::<Value>(&body)?["value"].take();
    ensure!(head.split(' ').nth(1) == Some("200"), "{} {}", value["error"], value["message"]);
    Ok(value)
}
