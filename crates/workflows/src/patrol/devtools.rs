//! A Chromium of our own, spoken to over a pipe, so that no port is open to other programs.

use std::{collections::HashMap, path::Path, process::Stdio, sync::Arc, time::Duration};

use coppice_agent::Config;
use coppice_protocol::{Error, ErrorCode, Result};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::Child,
    sync::{mpsc, oneshot},
    task::JoinHandle,
    time::timeout,
};

use super::runbook::origin_of;

const PROGRAMS: [&str; 7] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "microsoft-edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];
/// Chromium reads descriptor 3 and writes 4, and ends when 3 closes. As root it has no sandbox.
const LAUNCH: &str =
    r#"[ "$(id -u)" = 0 ] && set -- --no-sandbox "$@"; exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;
/// With no cache, since a page may show a credential, and a check must not pass on yesterday's copy.
const FLAGS: &str = "--remote-debugging-pipe --no-first-run --no-default-browser-check --disable-sync \
    --disable-background-networking --disable-component-update --disable-extensions --no-pings --mute-audio \
    --disable-dev-shm-usage --disk-cache-dir=/dev/null --password-store=basic --use-mock-keychain --window-size=1280,800";
const LOG: &str = "coppice-browser.log";
/// For any one answer. A step has its own, shorter limit.
const PATIENCE: Duration = Duration::from_secs(150);

/// `[plugins.patrol]`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    browser: Option<String>,
    arguments: Vec<String>,
    headless: Option<bool>,
}

impl Settings {
    pub fn program(&self) -> Result<std::path::PathBuf> {
        if cfg!(windows) {
            return Err(Error::invalid("Patrols do not run on Windows."));
        }
        let mut names = self.browser.as_deref().map_or(PROGRAMS.to_vec(), |name| vec![name]).into_iter();
        names.find_map(|name| which::which(name).ok()).ok_or_else(|| {
            Error::not_found("No Chromium, Chrome or Edge was found.")
                .with_hint("Install one, or give its path as browser under [plugins.patrol] in config.toml.")
        })
    }
}

type Order = (Value, oneshot::Sender<Value>);

/// Dropping it ends the browser.
pub struct DevTools {
    orders: mpsc::UnboundedSender<Order>,
    task: JoinHandle<()>,
    /// By frame, the last origin that it was kept from.
    pub blocked: Arc<Mutex<HashMap<String, String>>>,
}

impl DevTools {
    /// `visible` gives it a window, where there is a screen.
    pub async fn launch(config: &Config, profile: &Path, origins: &[String], visible: bool) -> Result<Self> {
        // The browser of a run that was just paused or killed may still hold the profile.
        for _ in 0..4 {
            match Self::try_launch(config, profile, origins.into(), visible).await {
                Err(error) if error.code == ErrorCode::Server => {
                    tokio::time::sleep(Duration::from_secs(1)).await
                }
                outcome => return outcome,
            }
        }
        Self::try_launch(config, profile, origins.into(), visible).await
    }

    async fn try_launch(
        config: &Config,
        profile: &Path,
        origins: Vec<String>,
        visible: bool,
    ) -> Result<Self> {
        let settings: Settings = config.plugin_settings(super::ID)?;
        let program = settings.program()?;
        let has_screen = cfg!(target_os = "macos")
            || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some());
        let log = profile.join(LOG);
        let mut command = coppice_plugins::program_command("/bin/sh", profile, config);
        command.args(["-c", LAUNCH]).arg(&program).args(FLAGS.split_whitespace()).args(&settings.arguments);
        command.args(settings.headless.unwrap_or(!(visible && has_screen)).then_some("--headless"));
        command.arg(format!("--user-data-dir={}", profile.display())).arg("about:blank");
        command.stderr(std::fs::File::create(&log).map_or(Stdio::null(), Stdio::from)).kill_on_drop(true);
        let child = command.spawn().map_err(|cause| Error::io("run", &program, cause))?;
        let ((orders, queue), blocked) = (mpsc::unbounded_channel(), Arc::<Mutex<_>>::default());
        let tools =
            Self { orders, task: tokio::spawn(converse(child, queue, origins, blocked.clone())), blocked };
        // Set for the whole browser, this holds for redirects, frames and new windows too.
        let pages = json!({ "patterns": [{ "resourceType": "Document" }] });
        if tools.send(None, "Fetch.enable", pages).await.is_err() {
            let said = std::fs::read_to_string(log).unwrap_or_default();
            let said = coppice_store::excerpt(said.lines().last().unwrap_or_default(), 400);
            return Err(Error::new(ErrorCode::Server, "The browser did not start.").with_hint(said));
        }
        tools.send(None, "Browser.setDownloadBehavior", json!({ "behavior": "deny" })).await?;
        Ok(tools)
    }

    /// [`ErrorCode::Rejected`] is the browser's refusal, as when a page went away under the call.
    pub async fn send(&self, session: Option<&str>, method: &str, params: Value) -> Result<Value> {
        let mut message = json!({ "method": method, "params": params });
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        let (reply, answer) = oneshot::channel();
        _ = self.orders.send((message, reply));
        let answer = timeout(PATIENCE, answer).await.ok().and_then(Result::ok);
        let mut answer = answer.ok_or_else(|| Error::new(ErrorCode::StreamCut, "The browser has closed."))?;
        match answer["error"]["message"].as_str() {
            Some(refusal) => Err(Error::new(ErrorCode::Rejected, format!("The browser refused: {refusal}."))),
            None => Ok(answer["result"].take()),
        }
    }

    pub fn is_open(&self) -> bool {
        !self.task.is_finished()
    }

    /// Returns when it has let go of its profile.
    pub async fn close(self) {
        drop(self.orders);
        _ = self.task.await;
    }
}

/// Carries the orders, and answers what the browser asks by itself, also while no step runs.
async fn converse(
    mut child: Child,
    mut queue: mpsc::UnboundedReceiver<Order>,
    origins: Vec<String>,
    blocked: Arc<Mutex<HashMap<String, String>>>,
) {
    let (Some(mut input), Some(output)) = (child.stdin.take(), child.stdout.take()) else { return };
    let (mut output, mut bytes, mut waiting) = (BufReader::new(output), Vec::new(), HashMap::new());
    for id in 1u64.. {
        let mut message = tokio::select! {
            order = queue.recv() => {
                let Some((message, reply)) = order else { break };
                waiting.insert(id, reply);
                message
            }
            read = output.read_until(0, &mut bytes) => {
                let (Ok(1..), Some(0)) = (read, bytes.pop()) else { break };
                let heard: Value = serde_json::from_slice(&std::mem::take(&mut bytes)).unwrap_or_default();
                let reaction = react(&heard, &origins, &blocked);
                if let Some(reply) = heard["id"].as_u64().and_then(|id| waiting.remove(&id)) {
                    _ = reply.send(heard);
                }
                let Some(reaction) = reaction else { continue };
                reaction
            }
        };
        message["id"] = id.into();
        if input.write_all(format!("{message}\0").as_bytes()).await.is_err() {
            break;
        }
    }
    drop((input, output, waiting, queue));
    _ = timeout(Duration::from_secs(5), child.wait()).await;
}

fn react(event: &Value, origins: &[String], blocked: &Mutex<HashMap<String, String>>) -> Option<Value> {
    let params = &event["params"];
    match event["method"].as_str()? {
        "Fetch.requestPaused" => {
            let origin =
                origin_of(params["request"]["url"].as_str()?).unwrap_or_else(|_| "a local page".into());
            let request = &params["requestId"];
            if origins.contains(&origin) {
                return Some(
                    json!({ "method": "Fetch.continueRequest", "params": { "requestId": request } }),
                );
            }
            blocked.lock().insert(params["frameId"].as_str().unwrap_or_default().into(), origin);
            let params = json!({ "requestId": request, "errorReason": "Aborted" });
            Some(json!({ "method": "Fetch.failRequest", "params": params }))
        }
        // Nobody recorded a yes to a question of the page, so the answer is no.
        "Page.javascriptDialogOpening" => Some(json!({
            "method": "Page.handleJavaScriptDialog",
            "sessionId": event["sessionId"],
            "params": { "accept": params["type"] == "alert" || params["type"] == "beforeunload" },
        })),
        _ => None,
    }
}
