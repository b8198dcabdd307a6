//! One step of a runbook, done in a page. Teaching and replay both come here.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use coppice_agent::{Agent, read_text, replace_text};
use coppice_db::FileLock;
use coppice_protocol::{Error, ErrorCode, PatrolAction, PatrolLocator, PatrolStep, Result, Runbook};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout_at};

use super::{credentials::Credentials, devtools::DevTools, runbook};

const PAGE: &str = include_str!("page.js");
const POLL: Duration = Duration::from_millis(50);
const DEFAULT_PATIENCE: Duration = Duration::from_secs(20);
/// How long a selector gets to appear before its look-alike is taken.
const BEFORE_HEALING: Duration = Duration::from_secs(2);
const REFILL_MS: u64 = 10_000;
const MAX_TEXT_CHARS: usize = 12_000;
/// The cookies and the address, for a browser that has to be started again.
const PLACE: &str = "place.json";
pub const PROFILE: &str = "profile";
/// Each with its key code and the text that it types.
pub const KEYS: [(&str, u8, &str); 11] = [
    ("Enter", 13, "\r"),
    ("Tab", 9, ""),
    ("Escape", 27, ""),
    ("Backspace", 8, ""),
    ("Space", 32, " "),
    ("PageUp", 33, ""),
    ("PageDown", 34, ""),
    ("ArrowLeft", 37, ""),
    ("ArrowUp", 38, ""),
    ("ArrowRight", 39, ""),
    ("ArrowDown", 40, ""),
];

/// What a step found. No credential is in it.
#[derive(Default, Serialize, Deserialize)]
pub struct Seen {
    pub text: String,
    pub locator: Option<PatrolLocator>,
    /// The selector of the element that stood in for a missing one.
    pub healed: Option<String>,
}

pub struct Browser {
    tools: DevTools,
    session: String,
    frame: String,
    place: PathBuf,
    pub credentials: Credentials,
    _folder: FileLock,
}

fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Rejected, message)
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

impl Browser {
    /// After steps that an earlier browser has `done`, it goes back to their page and fills its fields again.
    pub async fn open(agent: &Agent, runbook: &Runbook, folder: &Path, done: &[PatrolStep]) -> Result<Self> {
        let profile = folder.join(PROFILE);
        [folder, &profile].into_iter().try_for_each(coppice_db::create_private_dir)?;
        let lock = FileLock::try_acquire(&folder.join("lock"))?
            .ok_or_else(|| Error::new(ErrorCode::Busy, "This patrol's browser is in use."))?;
        let needs_person = runbook.steps.iter().any(|step| step.action == PatrolAction::Checkpoint);
        let visible = needs_person || runbook.keeps_session;
        let tools = DevTools::launch(&*agent.config()?, &profile, &runbook.origins, visible).await?;
        let page = tools.send(None, "Target.createTarget", json!({ "url": "about:blank" })).await?;
        let frame = text_of(&page["targetId"]);
        let attached =
            tools.send(None, "Target.attachToTarget", json!({ "targetId": frame, "flatten": true }));
        let (session, place) = (text_of(&attached.await?["sessionId"]), folder.join(PLACE));
        let browser =
            Self { tools, session, frame, place, credentials: Credentials::load(agent)?, _folder: lock };
        browser.send("Page.enable", json!({})).await?;
        browser.send("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })).await?;
        let Some(place) = read_text(&browser.place)? else { return Ok(browser) };
        let place: Value = serde_json::from_str(&place).unwrap_or_default();
        browser.tools.send(None, "Storage.setCookies", json!({ "cookies": place["cookies"] })).await?;
        if !done.is_empty() && runbook::origin_of(&text_of(&place["url"])).is_ok() {
            browser.send("Page.navigate", json!({ "url": place["url"] })).await?;
            let on_page =
                done.rsplit(|step| step.action.acts() || step.action == PatrolAction::Navigate).next();
            // A field may be gone, as after a sign-in by hand. The next step tells whether that matters.
            for step in on_page.unwrap_or_default().iter().filter(|step| step.action.types()) {
                _ = browser.perform(&PatrolStep { timeout_ms: Some(REFILL_MS), ..step.clone() }).await;
            }
        }
        Ok(browser)
    }

    pub fn is_open(&self) -> bool {
        self.tools.is_open()
    }

    pub async fn close(self) {
        self.tools.close().await;
    }

    async fn send(&self, method: &str, params: Value) -> Result<Value> {
        self.tools.send(Some(&self.session), method, params).await
    }

    /// Asks `page.js` once.
    async fn ask(&self, order: &Value) -> Result<Value> {
        let world = json!({ "frameId": self.frame, "worldName": "coppice" });
        let call = json!({
            "functionDeclaration": PAGE,
            "executionContextId": self.send("Page.createIsolatedWorld", world).await?["executionContextId"],
            "arguments": [{ "value": order }],
            "returnByValue": true,
        });
        let answer = self.send("Runtime.callFunctionOn", call).await?["result"]["value"].take();
        match (answer["refuse"].as_str(), answer["wait"].as_str()) {
            (Some(refusal), _) => Err(Error::invalid(refusal)),
            (_, Some(reason)) => Err(failure(reason)),
            _ if answer.is_null() => Err(failure("The page cannot be read.")),
            _ => Ok(answer),
        }
    }

    /// Asks again until `check` has no complaint, or the time is up.
    async fn until(
        &self,
        deadline: Instant,
        order: &Value,
        check: &(dyn Fn(&Value) -> Result<()> + Sync),
    ) -> Result<Value> {
        let mut complaint = failure("The page did not answer in time.");
        while let Ok(answer) = timeout_at(deadline, self.ask(order)).await {
            self.stayed()?;
            complaint = match answer.and_then(|answer| check(&answer).map(|()| answer)) {
                Err(error) if error.code == ErrorCode::Rejected => error,
                outcome => return outcome,
            };
            sleep(POLL).await;
        }
        Err(complaint)
    }

    fn stayed(&self) -> Result<()> {
        let Some(origin) = self.tools.blocked.lock().remove(&self.frame) else { return Ok(()) };
        Err(Error::invalid(format!("The page tried to go to {origin}, which this patrol does not list.")))
    }

    /// Acts on the step's element, or on the only one that looks as it did.
    async fn reach(&self, step: &PatrolStep, mut order: Value, deadline: Instant) -> Result<Value> {
        order["selector"] = step.selector.as_str().into();
        if step.locator.is_some() && step.action != PatrolAction::TypeCredential {
            self.until(deadline, &json!({ "verb": "read" }), &|_| Ok(())).await?;
            let soon = Instant::now() + BEFORE_HEALING.min((deadline - Instant::now()) / 2);
            match self.until(soon, &order, &|_| Ok(())).await {
                Err(error) if error.code == ErrorCode::Rejected => order["locator"] = json!(step.locator),
                outcome => return outcome,
            }
        }
        self.until(deadline, &order, &|_| Ok(())).await
    }

    async fn act(&self, step: &PatrolStep, deadline: Instant) -> Result<Value> {
        let look = |verb| json!({ "verb": verb, "selector": step.selector });
        let is_there = |page: &Value| match page["found"] == 0 && !step.selector.is_empty() {
            true => Err(failure(format!("Nothing on the page matches {}.", step.selector))),
            false => Ok(()),
        };
        match step.action {
            PatrolAction::Navigate => {
                let visit =
                    timeout_at(deadline, self.send("Page.navigate", json!({ "url": step.value }))).await;
                let visit = visit.map_err(|_| failure("The page did not answer in time."))??;
                self.stayed()?;
                if let Some(cause) = visit["errorText"].as_str() {
                    return Err(failure(format!("The page cannot be opened: {cause}.")));
                }
                match self.until(deadline, &look("read"), &|_| Ok(())).await?["status"].as_u64() {
                    Some(status @ 400..) if step.expect.is_none() => {
                        Err(failure(format!("The page answered with status {status}.")))
                    }
                    _ => Ok(Value::Null),
                }
            }
            PatrolAction::Click => {
                let found = self.reach(step, look("find"), deadline).await?;
                for kind in ["mouseMoved", "mousePressed", "mouseReleased"] {
                    let button = if kind == "mouseMoved" { "none" } else { "left" };
                    let event = json!({ "type": kind, "x": found["x"], "y": found["y"], "button": button, "clickCount": 1 });
                    self.send("Input.dispatchMouseEvent", event).await?;
                }
                Ok(found)
            }
            PatrolAction::Press => {
                let mut found = Value::Null;
                if !step.selector.is_empty() {
                    found = self.reach(step, look("focus"), deadline).await?;
                }
                let (name, code, text) = runbook::key(&step.value)?;
                for kind in ["keyDown", "keyUp"] {
                    let key = if name == "Space" { text } else { name };
                    let event = json!({ "type": kind, "key": key, "code": name, "windowsVirtualKeyCode": code, "text": text });
                    self.send("Input.dispatchKeyEvent", event).await?;
                }
                Ok(found)
            }
            PatrolAction::Type => {
                self.reach(step, json!({ "verb": "type", "text": step.value }), deadline).await
            }
            PatrolAction::TypeCredential => {
                let (origin, secret) = self.credentials.get(&step.value)?;
                self.reach(step, json!({ "verb": "type", "text": secret, "origin": origin }), deadline).await
            }
            PatrolAction::Scroll => {
                self.reach(step, json!({ "verb": "scroll", "text": step.value }), deadline).await
            }
            PatrolAction::Snapshot => self.until(deadline, &look("controls"), &|_| Ok(())).await,
            PatrolAction::Count => self.until(deadline, &look("count"), &|_| Ok(())).await,
            PatrolAction::ReadPage => self.until(deadline, &look("read"), &is_there).await,
            PatrolAction::Wait if step.selector.is_empty() && step.expect.is_none() => {
                sleep(Duration::from_millis(step.timeout_ms.unwrap_or_default())).await;
                self.until(Instant::now() + DEFAULT_PATIENCE, &look("read"), &is_there)
                    .await
                    .map(|_| Value::Null)
            }
            PatrolAction::Wait => self.until(deadline, &look("read"), &is_there).await.map(|_| Value::Null),
            PatrolAction::Screenshot | PatrolAction::Checkpoint => Ok(Value::Null),
        }
    }

    /// Waits for the step's expectation, which is about what it reads, or else about the whole page.
    async fn expected(&self, step: &PatrolStep, deadline: Instant) -> Result<Value> {
        let Some(expect) = &step.expect else { return Ok(Value::Null) };
        let order = match step.action {
            PatrolAction::Count => json!({ "verb": "count", "selector": step.selector }),
            PatrolAction::ReadPage | PatrolAction::Wait => {
                json!({ "verb": "read", "selector": step.selector })
            }
            _ => json!({ "verb": "read" }),
        };
        let check = |page: &Value| match runbook::holds(expect, &text_of(&page["text"]))? {
            true => Ok(()),
            false => Err(failure(runbook::complaint(expect))),
        };
        self.until(deadline, &order, &check).await
    }

    pub async fn perform(&self, step: &PatrolStep) -> Result<Seen> {
        let patience = step.timeout_ms.map_or(DEFAULT_PATIENCE, Duration::from_millis);
        let outcome = async {
            self.tools.blocked.lock().clear();
            let mut found = self.act(step, Instant::now() + patience).await?;
            let mut settled = self.expected(step, Instant::now() + patience).await?;
            if settled.is_object() && matches!(step.action, PatrolAction::Count | PatrolAction::ReadPage) {
                found["text"] = settled["text"].take();
            }
            self.remember_place().await.map(|()| found)
        };
        let masked = |error: Error| Error { message: self.credentials.mask(&error.message), ..error };
        let found = outcome.await.map_err(masked)?;
        let clean = |value: &Value| self.credentials.mask(&text_of(value));
        let locator = found.get("locator").map(|it| PatrolLocator {
            text: clean(&it["text"]),
            role: clean(&it["role"]),
            tag: text_of(&it["tag"]),
        });
        let text = clean(&found["text"]).chars().take(MAX_TEXT_CHARS).collect();
        Ok(Seen { text, locator, healed: found.get("healed").map(clean) })
    }

    async fn remember_place(&self) -> Result<()> {
        let mut place = self.tools.send(None, "Storage.getCookies", json!({})).await?;
        let mut page =
            self.tools.send(None, "Target.getTargetInfo", json!({ "targetId": self.frame })).await?;
        place["url"] = page["targetInfo"]["url"].take();
        replace_text(&self.place, &place.to_string())
    }

    /// A PNG, in which whatever shows a credential is blacked out.
    pub async fn screenshot(&self) -> Result<Vec<u8>> {
        let take = async {
            self.ask(&json!({ "verb": "mask", "secrets": self.credentials.secrets() })).await?;
            let picture = self.send("Page.captureScreenshot", json!({})).await;
            // This fails if the page is another by now, which would not have been masked.
            self.ask(&json!({ "verb": "unmask" })).await?;
            STANDARD.decode(text_of(&picture?["data"])).map_err(Error::internal)
        };
        let taken = timeout_at(Instant::now() + DEFAULT_PATIENCE, take).await;
        taken.map_err(|_| failure("The page did not answer in time."))?
    }
}
