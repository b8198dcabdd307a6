//! A folder, a home and a scripted model, driven through the command line or through a host.

use std::{
    collections::BTreeMap,
    ops::Deref,
    process::{Child, Command, Stdio},
};

use coppice_host::{Caller, Host, Options};
use coppice_protocol::{
    Activity, Call, CreateSession, Delivery, GetSession, OpenWorkspace, Result, SendMessage, SessionDetail,
    SessionId,
};
use coppice_testkit::{Say, Scratch, ScriptedModel, program, wait_until};
use serde_json::{Value, json};

pub const KEY: &str = "sk-test-0123456789abcdef";

pub struct Rig {
    scratch: Scratch,
    pub model: ScriptedModel,
}

impl Deref for Rig {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
    }

    /// The last line of the output.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.out.lines().last().unwrap_or_else(|| panic!("{self:?}"))).unwrap()
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn failed_with(self, words: &str) -> Self {
        assert!(self.code == 1 && self.err.contains(words), "expected {words:?}: {self:#?}");
        self
    }
}

pub fn bash(command: &str) -> Say {
    Say::call("bash", json!({ "command": command, "description": "Run it" }))
}

pub fn read(path: &str) -> Say {
    Say::call("read", json!({ "file_path": path }))
}

pub fn write(path: &str, content: &str) -> Say {
    Say::call("write", json!({ "file_path": path, "content": content }))
}

pub fn edit(path: &str, old: &str, new: &str) -> Say {
    Say::call("edit", json!({ "file_path": path, "old_string": old, "new_string": new }))
}

pub fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).to_owned()
}

/// A restore report as `action path` lines.
pub fn actions(report: &Value) -> Vec<String> {
    let line = |file: &Value| format!("{} {}", text_of(&file["action"]), text_of(&file["path"]));
    let mut lines: Vec<_> = report["files"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

/// Whether a process with this word in its arguments is alive.
pub fn is_running(word: &str) -> bool {
    let listing = Command::new("ps").args(["-axww", "-o", "args"]).output().unwrap();
    String::from_utf8_lossy(&listing.stdout).contains(word)
}

impl Rig {
    pub fn new() -> Self {
        let rig = Self { scratch: Scratch::new(), model: ScriptedModel::start() };
        std::fs::create_dir(rig.path().join("user")).unwrap();
        rig
    }

    pub fn variables(&self) -> BTreeMap<String, String> {
        let variables = [
            ("COPPICE_BASE_URL", self.model.base_url()),
            ("COPPICE_API_KEY", KEY.into()),
            ("COPPICE_MODEL", "scripted".into()),
        ];
        variables.map(|(name, value)| (name.to_owned(), value)).into()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(program("coppice"));
        command.args(arguments).current_dir(self.root()).env_clear().envs(self.variables());
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.path().join("user"))
            .env("COPPICE_HOME", self.home());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, arguments: &[&str]) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    pub fn coppice(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.spawn(arguments))
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.coppice(&[arguments, &["--json"]].concat()).succeeded().json()
    }

    /// Queues the steps and a closing reply.
    pub fn script(&self, steps: impl IntoIterator<Item = Say>) {
        steps.into_iter().chain([Say::text("Done.")]).for_each(|step| self.model.push(step));
    }

    /// A first turn. Answers with its session.
    #[track_caller]
    pub fn start(&self, prompt: &str, steps: impl IntoIterator<Item = Say>) -> String {
        self.script(steps);
        text_of(&self.json(&["run", prompt])["session"])
    }

    #[track_caller]
    pub fn go_on(&self, session: &str, prompt: &str, steps: impl IntoIterator<Item = Say>) {
        self.script(steps);
        self.json(&["run", "--session", session, prompt]);
    }

    /// The result of `command`, where `meanwhile` happens after the turn's command before it.
    pub fn second_command(&self, meanwhile: impl FnOnce(), command: &str) -> String {
        let (gate, asked) = (coppice_testkit::Gate::new(), self.model.requests().len());
        self.script([bash("sleep 0.3"), bash(command).after(&gate)]);
        let running = self.spawn(&["run", "Go"]);
        self.model.wait_for_requests(asked + 2);
        meanwhile();
        gate.open();
        Ran::of(running).succeeded();
        self.results().remove(1)
    }

    /// What the model was told of the calls in the last request.
    pub fn results(&self) -> Vec<String> {
        self.model.last_request().tool_results()
    }

    /// The texts of a session's messages with this role.
    #[track_caller]
    pub fn said(&self, session: &str, role: &str) -> Vec<String> {
        let shown = self.json(&["show", session]);
        let messages = shown["messages"].as_array().unwrap().iter();
        messages.filter(|message| message["role"] == role).map(|message| text_of(&message["text"])).collect()
    }

    #[track_caller]
    pub fn only_session(&self) -> String {
        let sessions = self.json(&["sessions"]);
        assert_eq!(sessions.as_array().unwrap().len(), 1, "{sessions}");
        text_of(&sessions[0]["id"])
    }

    /// A host in this process, as the window has.
    pub fn window(&self) -> Core {
        self.host(|options| options)
    }

    pub fn host(&self, adjust: impl FnOnce(Options) -> Options) -> Core {
        let options =
            adjust(Options { variables: self.variables(), ..Options::in_folder(self.home()).for_window() });
        let runtime = tokio::runtime::Runtime::new().unwrap();
        Core {
            host: runtime.block_on(Host::open(options)).unwrap(),
            runtime,
            root: self.root().to_string_lossy().into(),
        }
    }
}

pub struct Core {
    pub host: Host,
    pub runtime: tokio::runtime::Runtime,
    root: String,
}

impl Core {
    pub fn try_call<C: Call>(&self, call: C) -> Result<C::Answer> {
        self.runtime.block_on(self.host.call(Caller::Person, call))
    }

    #[track_caller]
    pub fn call<C: Call>(&self, call: C) -> C::Answer {
        self.try_call(call).unwrap()
    }

    pub fn new_session(&self) -> SessionId {
        let workspace = self.call(OpenWorkspace { path: self.root.clone() }).id;
        self.call(CreateSession { workspace, model: None, permission: None }).summary.id
    }

    #[track_caller]
    pub fn send(&self, session: &SessionId, text: &str, delivery: Delivery) {
        self.call(SendMessage { session: session.clone(), text: text.into(), delivery });
    }

    pub fn detail(&self, session: &SessionId) -> SessionDetail {
        self.call(GetSession { session: session.clone() })
    }

    #[track_caller]
    pub fn wait_until_idle(&self, session: &SessionId) {
        wait_until("the session is idle", || {
            let detail = self.detail(session);
            detail.queue.iter().all(|queued| queued.parked) && detail.summary.activity == Activity::Idle
        });
    }

    #[track_caller]
    pub fn turn(&self, session: &SessionId, text: &str) {
        self.send(session, text, Delivery::Queue);
        self.wait_until_idle(session);
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        self.runtime.block_on(self.host.shutdown());
    }
}
