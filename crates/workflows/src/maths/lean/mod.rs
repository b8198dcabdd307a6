//! The Lean checker.
//!
//! A Lean file runs code while it compiles, so nothing that it prints or its exit code says counts in
//! its favour. It is compiled in one sandbox, and `Audit.lean` judges the result in another.

pub mod background;
pub mod library;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use coppice_agent::{Agent, BoundedOutput, Config};
use coppice_protocol::{Error, ErrorCode, LeanProof, Permission, Result};
use coppice_sandbox::{Policy, Process, Script};
use coppice_store::Session;
use serde::Deserialize;
use tempfile::TempDir;

const AUDIT: &str = include_str!("Audit.lean");
const STANDARD_AXIOMS: [&str; 3] = ["propext", "Classical.choice", "Quot.sound"];
const MAX_SOURCE_BYTES: usize = 512 * 1024;
const MAX_MESSAGE_CHARS: usize = 6_000;

/// One at a time, since each can take gigabytes.
static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

#[derive(Clone, Deserialize)]
#[serde(default)]
pub struct Options {
    lean_command: String,
    lean_args: String,
    lean_timeout_ms: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { lean_command: "lean".into(), lean_args: String::new(), lean_timeout_ms: 120_000 }
    }
}

/// What Lean made of a file. An `Err` around it means that Lean gave no answer.
pub type Judged<T> = std::result::Result<T, String>;

pub struct Lean {
    options: Options,
    workspace: PathBuf,
    policy: Option<Policy>,
    withheld: Vec<String>,
    config: Arc<Config>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Report {
    Refused { refused: String },
    Read { statement: String, definitions: Vec<String>, axioms: Vec<String> },
}

impl Lean {
    /// It reads what the session's commands may read, writes nothing of the user's and has no network.
    pub async fn new(agent: &Agent, session: &Session, options: Options) -> Result<Self> {
        let (places, config) = (agent.places(&session.summary)?, agent.config()?);
        let policy = match coppice_sandbox::probe().await {
            Ok(()) => Some(agent.sandbox_policy(session, &places, &config, Permission::ReadOnly).await?),
            Err(_) if session.permission == Permission::DangerFullAccess => None,
            Err(error) => return Err(error),
        };
        let withheld =
            coppice_plugins::withheld_from_command(agent, &config, &places.workspace, policy.is_some()).await;
        Ok(Self { options, workspace: places.workspace.clone(), policy, withheld, config })
    }

    pub async fn probe(&self) -> Result<()> {
        let (_keep, folder) = temporary()?;
        match self.run(&folder, &["--version"]).await? {
            (0, _) => Ok(()),
            (_, output) => Err(missing(&self.options.lean_command, &clipped(&output))),
        }
    }

    /// Lean's messages, if it accepts the file. `sorry` is only a warning.
    pub async fn compile(&self, source: &str) -> Result<Judged<String>> {
        Ok(self.build(source).await?.map(|built| built.messages))
    }

    /// Passes only a theorem that the kernel accepts from the standard axioms.
    pub async fn check(&self, source: &str, theorem: &str) -> Result<Judged<LeanProof>> {
        let built = match self.build(source).await? {
            Ok(built) => built,
            Err(messages) => return Ok(Err(messages)),
        };
        // A folder that the file's code has never seen.
        let (_keep, folder) = temporary()?;
        let (program, object) = (folder.join("Audit.lean"), folder.join("Claim.olean"));
        write(&program, AUDIT)?;
        let is_file = built.object.symlink_metadata().is_ok_and(|it| it.is_file());
        if !is_file || std::fs::rename(&built.object, &object).is_err() {
            return Ok(Err("Lean stopped before it had compiled the file.".into()));
        }
        let words = ["--run", &program.to_string_lossy(), &object.to_string_lossy(), theorem];
        let (code, output) = self.run(&folder, &words).await?;
        let report = output.lines().last().filter(|_| code == 0).and_then(|it| serde_json::from_str(it).ok());
        Ok(match report {
            None => Err(format!("The proof could not be audited.\n{}", clipped(&output))),
            Some(Report::Refused { refused }) => Err(clipped(&refused)),
            Some(Report::Read { statement, definitions, axioms }) => match objection(&axioms) {
                Some(objection) => Err(objection),
                None => Ok(LeanProof {
                    theorem: theorem.into(),
                    statement,
                    definitions,
                    axioms,
                    source: built.source,
                }),
            },
        })
    }

    async fn build(&self, source: &str) -> Result<Judged<Built>> {
        let linked = match library::link(&self.workspace, source) {
            Ok(linked) if linked.source.len() <= MAX_SOURCE_BYTES => linked,
            Ok(_) => return Ok(Err("The Lean file is larger than 512 KiB.".into())),
            Err(error) => return Ok(Err(error.message)),
        };
        let (keep, folder) = temporary()?;
        let (file, object) = (folder.join("Claim.lean"), folder.join("Claim.olean"));
        write(&file, &linked.source)?;
        let (root, file) = (format!("--root={}", folder.display()), file.to_string_lossy());
        let (code, output) = self.run(&folder, &[&root, "-o", &object.to_string_lossy(), &file]).await?;
        let messages = clipped(&linked.relocate(&output, &file));
        Ok(match code {
            0 => Ok(Built { source: linked.source, messages, object, _folder: keep }),
            _ => Err(format!("Lean does not accept the file.\n{messages}")),
        })
    }

    async fn run(&self, scratch: &Path, arguments: &[&str]) -> Result<(i32, String)> {
        let Options { lean_command, lean_args, lean_timeout_ms } = &self.options;
        let words = [lean_command.as_str()].into_iter().chain(lean_args.split_whitespace());
        let words =
            words.chain(arguments.iter().copied()).map(|it| format!("'{}'", it.replace('\'', r"'\''")));
        let text = words.collect::<Vec<_>>().join(" ");
        let policy = self.policy.clone().map(|it| Policy { scratch: scratch.into(), network: false, ..it });
        let script = Script {
            text: &text,
            folder: &self.workspace,
            policy: policy.as_ref(),
            withheld: &self.withheld,
        };
        let _turn = TURN.lock().await;
        let (mut process, mut output) = (Process::spawn(&script)?, BoundedOutput::new(scratch, &self.config));
        let to_the_end = output.collect(&mut process);
        match tokio::time::timeout(Duration::from_millis(*lean_timeout_ms), to_the_end).await {
            Err(_) => Err(Error::new(
                ErrorCode::Timeout,
                format!("Lean did not finish within {lean_timeout_ms} ms."),
            )
            .with_hint("Simplify the proof, or raise lean_timeout_ms.")),
            Ok(126 | 127) => Err(missing(lean_command, "")),
            Ok(code) => Ok((code, output.finish())),
        }
    }
}

struct Built {
    /// With the pieces of the library that it imports.
    source: String,
    messages: String,
    object: PathBuf,
    _folder: TempDir,
}

fn missing(command: &str, output: &str) -> Error {
    Error::not_found(format!("Lean was not found as {command}.\n{output}").trim_end()).with_hint(
        "Install Lean 4 from https://lean-lang.org/install or conda-forge (lean4), or set lean_command.",
    )
}

fn objection(axioms: &[String]) -> Option<String> {
    let added: Vec<_> =
        axioms.iter().map(String::as_str).filter(|it| !STANDARD_AXIOMS.contains(it)).collect();
    match &added[..] {
        [] => None,
        added if added.contains(&"sorryAx") => Some("The proof rests on sorry.".into()),
        added => Some(format!("The proof rests on added axioms: {}", clipped(&added.join(", ")))),
    }
}

fn clipped(text: &str) -> String {
    coppice_render::plain(text).trim().chars().take(MAX_MESSAGE_CHARS).collect()
}

fn temporary() -> Result<(TempDir, PathBuf)> {
    let made = TempDir::with_prefix("coppice-lean-").and_then(|it| Ok((it.path().canonicalize()?, it)));
    let (path, folder) = made.map_err(|cause| Error::io("write", &std::env::temp_dir(), cause))?;
    Ok((folder, path))
}

fn write(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text).map_err(|cause| Error::io("write", path, cause))
}
