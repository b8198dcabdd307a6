//! One run of the app under WebKitWebDriver.

use std::{
    ffi::OsString,
    fs,
    io::{Read, Write},
    net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream},
    path::PathBuf,
    process::Command,
    time::Duration,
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
    pub arguments: Vec<String>,
    pub variables: Vec<(OsString, OsString)>,
}

pub struct Driver {
    address: SocketAddr,
    session: String,
    app: Pid,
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
        let mut arguments =
            vec![json!("-c"), json!(r#"echo $$ > "$0" && exec "$@""#), json!(id_file), json!(app.program)];
        arguments.extend(app.arguments.iter().map(|argument| json!(argument)));
        let options = json!({ "webkitgtk:browserOptions": { "binary": "/bin/sh", "args": arguments } });
        let body = json!({ "capabilities": { "alwaysMatch": options } });
        let answer = request(address, "POST", "/session", Some(body)).with_context(|| display.log())?;

        let driver = Self {
            address,
            session: answer["sessionId"].as_str().context("the driver gave no session")?.to_owned(),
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

/// The app inherits this environment, which keeps it away from the developer's desktop, data and keys.
fn command(app: &App, display: &Display) -> Result<Command> {
    // Screenshots hang under WEBKIT_DISABLE_DMABUF_RENDERER.
    let mut command = crate::command_without("WebKitWebDriver", |name| {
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
    let mut stream = TcpStream::connect_timeout(&address, PATIENCE)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    // HTTP/1.0, so that the answer is not chunked and ends with the connection.
    let head =
        format!("{method} {path} HTTP/1.0\r\nHost: {address}\r\nContent-Length: {}\r\n\r\n", body.len());
    stream.write_all((head + &body).as_bytes())?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer).with_context(|| format!("no answer to {method} {path}"))?;

    let (head, body) = answer.split_once("\r\n\r\n").context("the driver's answer is cut short")?;
    let value = serde_json::from_str::<Value>(body)?["value"].take();
    ensure!(head.split(' ').nth(1) == Some("200"), "{} {}", value["error"], value["message"]);
    Ok(value)
}
