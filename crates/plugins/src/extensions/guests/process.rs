//! A guest's process: confining it, greeting it, and saying why it failed.

use std::{ffi::OsString, io::Write, path::Path, sync::Arc, time::Duration};

use coppice_acp::{Fault, Incoming, Peer, VERSION};
use coppice_agent::{Config, both_ends};
use coppice_protocol::{Error, ErrorCode, Result};
use coppice_sandbox::Policy;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{io::AsyncReadExt, process::ChildStderr, sync::mpsc::UnboundedReceiver, time::timeout};
use tokio_util::sync::CancellationToken;

use super::entry::{self, Entry};
use crate::setup::program::{self, Program};

const LOG_BYTES: usize = 4096;
const LOG_LINES: usize = 8;
const LAST_WORDS: Duration = Duration::from_secs(2);

/// Dropping it ends the guest and all that it started.
pub struct Process {
    pub entry: Entry,
    pub peer: Peer,
    pub incoming: UnboundedReceiver<Incoming>,
    /// Its answer to `initialize`.
    pub greeting: Value,
    config: Arc<Config>,
    program: Program,
    /// The end of its standard error, and whether that is all.
    log: (Arc<Mutex<Vec<u8>>>, CancellationToken),
}

/// A command's policy, widened by what a guest cannot do without: its own folders, and its model.
pub fn confine(mut policy: Policy, entry: &Entry, config: &Config) -> Result<Policy> {
    if !config.network {
        let message =
            format!("{} needs the network to reach its model, and the network is switched off.", entry.name);
        return Err(Error::new(ErrorCode::Forbidden, message)
            .with_hint("Switch it on in Settings, or choose a model with /model."));
    }
    let real = |path: &std::path::PathBuf| dunce::canonicalize(path).ok();
    for folder in entry.folders.iter().filter(|folder| !folder.exists()) {
        coppice_db::create_private_dir(folder)?;
    }
    for path in &entry.settings {
        // It fails for one that is there already, or that the guest could not make either.
        _ = reserve(path);
    }
    let own: Vec<_> = entry.folders.iter().filter_map(real).collect();
    let others = entry::all(config)?.into_iter().filter(|other| other.setup.is_some());
    policy.hidden.extend(others.flat_map(|other| other.folders).filter_map(|folder| real(&folder)));
    let readable: Vec<_> = entry.reads.iter().filter_map(real).collect();
    policy.hidden.retain(|path| !own.contains(path) && !readable.contains(path));
    policy.read_only.extend(entry.settings.iter().filter_map(real));
    policy.writable.extend(own);
    Ok(policy)
}

/// The sandbox guards only what exists, and a guest that made its own settings could plant a hook there.
fn reserve(path: &Path) -> std::io::Result<()> {
    let Some(extension) = path.extension() else { return std::fs::create_dir(path) };
    let empty = if extension == "toml" { "" } else { "{}\n" };
    std::fs::File::create_new(path)?.write_all(empty.as_bytes())
}

impl Process {
    pub async fn start(
        entry: &Entry,
        folder: &Path,
        policy: Option<&Policy>,
        config: &Arc<Config>,
    ) -> Result<Self> {
        let mut words: Vec<OsString> = policy.map(Policy::command).unwrap_or_default();
        words.push(entry.program()?.into());
        let mut command = program::command(&words[0], folder, config);
        command.args(&words[1..]).args(&entry.words[1..]);
        command.envs(policy.map(Policy::environment).unwrap_or_default());
        // Tells `coppice hook`, if the guest calls it, that its steps are logged already.
        command.env("COPPICE_GUEST", "1");
        command.envs(entry.env.iter().filter_map(|line| match line.split_once('=') {
            Some((name, value)) => Some((name.trim(), value.trim_start().into())),
            None => Some((line.trim(), std::env::var_os(line.trim())?)),
        }));
        let mut program =
            Program::spawn(&mut command).map_err(|cause| Error::io("run", words[0].as_ref(), cause))?;
        let child = &mut program.child;
        let (Some(input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::internal("The program has no pipes."));
        };
        let (peer, incoming) = Peer::start(Box::new(output), Box::new(input));
        let log = (Arc::<Mutex<Vec<u8>>>::default(), CancellationToken::new());
        tokio::spawn(keep_end(errors, log.0.clone(), log.1.clone()));
        let (entry, config) = (entry.clone(), config.clone());
        let mut process = Self { entry, peer, incoming, greeting: Value::Null, config, program, log };
        // No files and no terminal are offered: the guest's own tools run in its sandbox.
        let client = json!({ "name": "coppice", "title": "Coppice", "version": env!("CARGO_PKG_VERSION") });
        let hello = json!({ "protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client });
        process.greeting = process.ask("initialize", hello).await?;
        match &process.greeting["protocolVersion"] {
            version if *version == VERSION => Ok(process),
            version => Err(Error::new(
                ErrorCode::Server,
                format!(
                    "{} speaks version {version} of the Agent Client Protocol, and Coppice version 1.",
                    process.entry.name
                ),
            )),
        }
    }

    pub fn sees_images(&self) -> bool {
        self.greeting["agentCapabilities"]["promptCapabilities"]["image"] == true
    }

    /// Answers with the guest's id for the session.
    pub async fn open_session(&mut self, folder: &Path) -> Result<String> {
        let opened =
            self.ask("session/new", json!({ "cwd": folder.to_string_lossy(), "mcpServers": [] })).await?;
        let no_id = || Error::new(ErrorCode::Server, format!("{} opened no session.", self.entry.name));
        let session = opened["sessionId"].as_str().ok_or_else(no_id)?;
        self.set_options(session).await.map(|()| session.into())
    }

    /// Whether it has taken up a session of an earlier process again.
    pub async fn reopen_session(&mut self, session: &str, folder: &Path) -> Result<bool> {
        let can = &self.greeting["agentCapabilities"];
        let method = match (can["sessionCapabilities"]["resume"].is_object(), can["loadSession"] == true) {
            (true, _) => "session/resume",
            (false, true) => "session/load",
            (false, false) => return Ok(false),
        };
        let params = json!({ "sessionId": session, "cwd": folder.to_string_lossy(), "mcpServers": [] });
        match self.ask(method, params).await {
            Ok(_) => self.set_options(session).await.map(|()| true),
            Err(error) if error.code == ErrorCode::Rejected => Ok(false),
            Err(error) => Err(error),
        }
    }

    async fn set_options(&mut self, session: &str) -> Result<()> {
        for option in self.entry.options.clone() {
            let (id, value) = option.split_once('=').unwrap_or((&option, ""));
            let params = json!({ "sessionId": session, "configId": id.trim(), "value": value.trim() });
            self.ask("session/set_config_option", params).await?;
        }
        Ok(())
    }

    /// A request outside a turn. What the guest says meanwhile, such as a replay, is dropped.
    async fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        let limit = self.entry.start_limit;
        let mut answer = std::pin::pin!(timeout(limit, self.peer.request(method, params)));
        let answer = loop {
            tokio::select! {
                answer = &mut answer => break answer,
                Some(message) = self.incoming.recv() => self.decline(message),
            }
        };
        match answer {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(fault)) => Err(self.explain(fault).await),
            Err(_) => Err(self.silent(limit, "start_seconds")),
        }
    }

    pub fn decline(&self, Incoming { id, method, .. }: Incoming) {
        let answer = match method.as_str() {
            "session/request_permission" => Ok(json!({ "outcome": { "outcome": "cancelled" } })),
            _ => Err(Fault::no_method(&method)),
        };
        if let Some(id) = id {
            self.peer.respond(id, answer);
        }
    }

    pub fn silent(&self, limit: Duration, setting: &str) -> Error {
        let Entry { id, name, .. } = &self.entry;
        let message = format!("{name} said nothing for {} s, so it was ended.", limit.as_secs());
        Error::new(ErrorCode::Timeout, self.with_log(message))
            .with_hint(format!("Try again, or raise {setting} under [plugins.guests.{id}] in config.toml."))
    }

    pub async fn explain(&mut self, fault: Fault) -> Error {
        let name = self.entry.name.clone();
        match fault.code {
            Fault::SIGN_IN => {
                let hint = match &self.entry.setup {
                    Some((_, sign_in)) => format!("Sign in with `{sign_in}` in a terminal, then try again."),
                    None => "Sign in to it in a terminal, and list the folder where it keeps that under its `folders`.".into(),
                };
                Error::new(ErrorCode::Auth, format!("{name} is not signed in.\n{}", self.quote(&fault)))
                    .with_hint(hint)
            }
            Fault::CLOSED if fault.message.is_empty() => {
                let (child, logged) = (&mut self.program.child, &self.log.1);
                let ended =
                    timeout(LAST_WORDS, async { tokio::join!(child.wait(), logged.cancelled()).0 }).await;
                let message = match ended.ok().and_then(|status| status.ok()?.code()) {
                    Some(code) => format!("{name} ended unexpectedly, with exit code {code}."),
                    None => format!("{name} ended unexpectedly."),
                };
                Error::new(ErrorCode::StreamCut, self.with_log(message))
                    .with_hint("What it said and did is kept. The next message starts it again.")
            }
            _ => Error::new(ErrorCode::Rejected, format!("{name} reported an error: {}", self.quote(&fault))),
        }
    }

    fn quote(&self, Fault { message, data, .. }: &Fault) -> String {
        let detail = [data, &data["details"], &data["message"]].into_iter().find_map(Value::as_str);
        let detail = detail.filter(|detail| !message.contains(detail)).unwrap_or_default();
        both_ends(self.config.mask_keys(format!("{message}\n{detail}")).trim(), LOG_BYTES).into()
    }

    fn with_log(&self, message: String) -> String {
        let log = self.config.mask_keys(coppice_render::plain(&String::from_utf8_lossy(&self.log.0.lock())));
        let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(LOG_LINES)..].iter().fold(message, |text, line| text + "\n" + line)
    }

    /// Gives it a moment to save its history first.
    pub async fn end(mut self) {
        self.peer.close();
        _ = timeout(LAST_WORDS, self.program.child.wait()).await;
        self.kill().await;
    }

    /// Returns once it writes no more.
    pub async fn kill(mut self) {
        _ = self.program.child.start_kill();
        drop(self.program);
        timeout(LAST_WORDS, self.log.1.cancelled()).await.ok();
    }
}

async fn keep_end(mut errors: ChildStderr, log: Arc<Mutex<Vec<u8>>>, ended: CancellationToken) {
    let mut chunk = [0; 1024];
    while let Ok(length @ 1..) = errors.read(&mut chunk).await {
        let mut log = log.lock();
        log.extend(&chunk[..length]);
        let excess = log.len().saturating_sub(LOG_BYTES);
        log.drain(..excess);
    }
    ended.cancel();
}
