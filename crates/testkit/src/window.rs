//! Drives the real window over WebDriver, on a display of its own, from a plain `#[test]`.
//!
//! ```ignore
//! let window = Window::of(program("coppice-desktop")).arg(folder).env("COPPICE_HOME", home).open();
//! window.type_into("Message", "Fix the bug");
//! window.click("Send");
//! window.wait_for_text("Fixed");
//! ```
//!
//! Every method waits until it can do its work. After [`PATIENCE`] it panics with the page's text
//! and the path of a screenshot.

mod driver;
mod group;
mod keys;
mod target;

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::process::Signal;
use serde_json::{Value, json};

use self::{
    driver::{App, Driver},
    group::Display,
};
pub use self::{
    group::Group,
    target::{Target, css, named},
};

/// Long, since tests share a few cores with debug builds. Only a failing test waits it out.
pub const PATIENCE: Duration = Duration::from_secs(45);

/// WebDriver's name for the field that holds an element's id.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

/// A window that is yet to be opened.
#[must_use]
pub struct Launcher(App);

impl Launcher {
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.0.arguments.push(argument.as_ref().to_string_lossy().into_owned());
        self
    }

    pub fn env(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.envs([(name, value)])
    }

    /// The app inherits no `COPPICE_*` or `*_API_KEY` variable, and by default has a home of its own.
    pub fn envs(
        mut self,
        variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        self.0
            .variables
            .extend(variables.into_iter().map(|(name, value)| (name.as_ref().into(), value.as_ref().into())));
        self
    }

    #[track_caller]
    pub fn open(self) -> Window {
        let display = Display::start().expect("cannot start a display");
        let driver = Driver::start(&self.0, &display).expect("cannot open the window");
        Window { driver, app: self.0, display }
    }
}

/// Dropping it ends the app, its driver and its display, in that order.
pub struct Window {
    driver: Driver,
    app: App,
    display: Display,
}

impl Window {
    pub fn of(program: impl Into<PathBuf>) -> Launcher {
        Launcher(App {
            program: program.into(),
            is_chromium: false,
            arguments: Vec::new(),
            variables: Vec::new(),
        })
    }

    /// Headless, through `chromedriver`. Both must be on the PATH.
    pub fn chromium() -> Launcher {
        Launcher(App { is_chromium: true, ..Self::of("chromium").0 })
    }

    #[track_caller]
    pub fn go_to(&self, url: &str) {
        self.expect("load a page", self.driver.send("POST", "/url", Some(json!({ "url": url }))));
    }

    /// Of the app's process.
    pub fn id(&self) -> u32 {
        self.driver.app.as_raw_nonzero().get().unsigned_abs()
    }

    pub fn started(&self) -> std::time::SystemTime {
        self.driver.started
    }

    /// Waits for the control to be enabled, uncovered and still. A `&str` is an accessible name.
    #[track_caller]
    pub fn click(&self, target: impl Into<Target>) {
        let target = target.into();
        self.patiently(&format!("click {target}"), || {
            let element = self.find(&target)?;
            ensure!(
                self.driver.run(include_str!("window/aim.js"), json!([element]))? == true,
                "it is moving"
            );
            let clicked = self.act_on(&element, "click", json!({}));
            // An error says nothing: the click may have ended the app or reloaded its page.
            match self.driver.run("return aim.outcome()", json!([])) {
                Ok(landed) if landed == true => Ok(()),
                Ok(_) => clicked.and(Err(anyhow!("the click did not reach it"))),
                Err(_) => clicked,
            }
        });
    }

    #[track_caller]
    pub fn hover(&self, target: impl Into<Target>) {
        let target = target.into();
        self.patiently(&format!("hover over {target}"), || {
            let element = self.find(&target)?;
            self.driver.run("arguments[0].scrollIntoView({ block: 'nearest' })", json!([element]))?;
            let motion = json!({ "type": "pointerMove", "origin": element, "x": 0, "y": 0 });
            self.perform(json!({ "type": "pointer", "id": "mouse", "actions": [motion] }))
        });
    }

    /// Focuses the control and adds `text` at its end, key by key.
    #[track_caller]
    pub fn type_into(&self, target: impl Into<Target>, text: &str) {
        let target = target.into();
        self.patiently(&format!("type into {target}"), || {
            self.act_on(&self.find(&target)?, "value", json!({ "text": text }))
        });
    }

    /// Types `text` in place of what the control holds.
    #[track_caller]
    pub fn fill(&self, target: impl Into<Target>, text: &str) {
        let target = target.into();
        self.click(target.clone());
        self.press("Ctrl+a");
        self.press("Backspace");
        self.type_into(target, text);
    }

    /// Sends a chord such as `Escape` or `Ctrl+Shift+Enter` to whatever has the focus.
    #[track_caller]
    pub fn press(&self, chord: &str) {
        self.expect(&format!("press {chord}"), keys::actions(chord).and_then(|keys| self.perform(keys)));
    }

    #[track_caller]
    pub fn wait_for(&self, target: impl Into<Target>) {
        let target = target.into();
        self.patiently(&format!("see {target}"), || self.find(&target));
    }

    #[track_caller]
    pub fn wait_until_gone(&self, target: impl Into<Target>) {
        let target = target.into();
        self.patiently(&format!("see {target} go"), || check(self.find_now(&target)?.is_none()));
    }

    #[track_caller]
    pub fn wait_for_text(&self, text: &str) {
        self.patiently(&format!("see the text {text:?}"), || check(self.read_page()?.contains(text)));
    }

    #[track_caller]
    pub fn wait_until_text_gone(&self, text: &str) {
        self.patiently(&format!("see the text {text:?} go"), || check(!self.read_page()?.contains(text)));
    }

    /// Waits for anything else, such as a file on disk or a field's value.
    #[track_caller]
    pub fn wait_until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        self.patiently(&format!("see that {what}"), || check(holds()));
    }

    /// How many there are now, without waiting.
    #[track_caller]
    pub fn count(&self, target: impl Into<Target>) -> usize {
        let target = target.into();
        self.patiently(&format!("count {target}"), || self.find_all(&target)).len()
    }

    /// A field's value, or any other element's visible text.
    #[track_caller]
    pub fn text_of(&self, target: impl Into<Target>) -> String {
        const READ: &str =
            "const [it] = arguments; return it.matches('input, textarea') ? it.value : it.innerText";
        let target = target.into();
        self.patiently(&format!("read {target}"), || {
            text(self.driver.run(READ, json!([self.find(&target)?]))?)
        })
    }

    #[track_caller]
    pub fn page_text(&self) -> String {
        self.patiently("read the page", || self.read_page())
    }

    /// Runs the body of a function in the page, once. A promise that it returns is awaited.
    #[track_caller]
    pub fn script(&self, body: &str) -> Value {
        self.expect("run a script", self.driver.run(body, json!([])))
    }

    /// As [`Window::script`], in the page's first frame. `None` while there is none.
    pub fn script_in_frame(&self, body: &str) -> Option<Value> {
        let enter = |frame: Value| self.driver.send("POST", "/frame", Some(json!({ "id": frame })));
        let answer = enter(json!(0)).and_then(|_| self.driver.run(body, json!([])));
        enter(Value::Null).and(answer).ok()
    }

    #[track_caller]
    pub fn resize(&self, width: u32, height: u32) {
        let asked =
            self.driver.send("POST", "/window/rect", Some(json!({ "width": width, "height": height })));
        self.expect("resize the window", asked);
        self.wait_until("the page has its new width", || self.script("return innerWidth") == width);
    }

    /// The X display's name, for programs that reach what lies outside the page.
    pub fn display(&self) -> &str {
        &self.display.name
    }

    /// Saves a PNG.
    #[track_caller]
    pub fn screenshot(&self, path: impl AsRef<Path>) {
        self.expect("take a screenshot", self.save_screenshot(path.as_ref()));
    }

    /// Asks the app to quit, as a logout does, and waits until it has.
    #[track_caller]
    pub fn quit(&mut self) {
        self.expect("quit the app", self.driver.end_app(Signal::TERM, PATIENCE));
    }

    /// `kill -9`.
    #[track_caller]
    pub fn kill(&mut self) {
        self.expect("kill the app", self.driver.end_app(Signal::KILL, PATIENCE));
    }

    /// Quits the app if it still runs, and starts it as before.
    #[track_caller]
    pub fn restart(&mut self) {
        self.quit();
        self.driver = Driver::start(&self.app, &self.display).expect("cannot open the window again");
    }

    fn find_all(&self, target: &Target) -> Result<Vec<Value>> {
        Ok(serde_json::from_value(self.driver.run(include_str!("window/find.js"), target.arguments())?)?)
    }

    fn find_now(&self, target: &Target) -> Result<Option<Value>> {
        Ok(target.choose(self.find_all(target)?))
    }

    fn find(&self, target: &Target) -> Result<Value> {
        self.find_now(target)?.context("the page shows no such thing")
    }

    fn act_on(&self, element: &Value, action: &str, body: Value) -> Result<()> {
        const DISABLED: &str = "return arguments[0].matches(':disabled, [aria-disabled=true]')";
        ensure!(self.driver.run(DISABLED, json!([element]))? == false, "it is disabled");
        let id = element[ELEMENT].as_str().context("the driver gave no element")?;
        self.driver.send("POST", &format!("/element/{id}/{action}"), Some(body)).map(drop)
    }

    fn perform(&self, source: Value) -> Result<()> {
        self.driver.send("POST", "/actions", Some(json!({ "actions": [source] }))).map(drop)
    }

    fn read_page(&self) -> Result<String> {
        text(self.driver.run("return document.body.innerText", json!([]))?)
    }

    fn save_screenshot(&self, path: &Path) -> Result<()> {
        let encoded = self.display.folder().join("screenshot.base64");
        fs::write(&encoded, text(self.driver.send("GET", "/screenshot", None)?)?)?;
        fs::create_dir_all(path.parent().context("a screenshot needs a file name")?)?;
        check(
            Command::new("base64").arg("-d").arg(encoded).stdout(fs::File::create(path)?).status()?.success(),
        )
    }

    #[track_caller]
    fn patiently<T>(&self, what: &str, attempt: impl FnMut() -> Result<T>) -> T {
        self.expect(what, retry(PATIENCE, || self.driver.app_runs(), attempt))
    }

    #[track_caller]
    fn expect<T>(&self, what: &str, outcome: Result<T>) -> T {
        let error = match outcome {
            Ok(value) => return value,
            Err(error) => error,
        };
        let test = thread::current().name().unwrap_or("window").replace("::", "-");
        let path = self.app.program.with_file_name("window-failures").join(format!("{test}.png"));
        let screenshot = self.save_screenshot(&path).map(|()| path.display().to_string());
        let [screenshot, page] = [screenshot, self.read_page()]
            .map(|found| found.unwrap_or_else(|cause| format!("none ({cause})")));
        let log = self.display.log();
        panic!("cannot {what}: {error:#}\n\nScreenshot: {screenshot}\n\nPage:\n{page}\n\nLog:\n{log}");
    }
}

/// Tries until it works, the time is up, or there is no more `hope`.
fn retry<T>(limit: Duration, hope: impl Fn() -> bool, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(_) if start.elapsed() < limit && hope() => thread::sleep(Duration::from_millis(40)),
            outcome => return outcome,
        }
    }
}

fn check(holds: bool) -> Result<()> {
    ensure!(holds, "it did not happen");
    Ok(())
}

fn text(value: Value) -> Result<String> {
    Ok(serde_json::from_value(value)?)
}
