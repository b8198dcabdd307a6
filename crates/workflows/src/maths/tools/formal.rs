//! The members' tools for Lean.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use coppice_agent::{Access, AnyTool, Call, Intent, Output, Places, Tool, Widening};
use coppice_protocol::{ClaimKind, Error, Result, ToolStatus};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Member, without_files};
use crate::{
    Run,
    maths::{
        cards::Card,
        lean::{Judged, Lean, background, library},
        pages::formal_statement,
        study::Study,
    },
};

const JOB_WAIT_MS: u64 = 30_000;
const LONGEST_JOB_WAIT_MS: u64 = 300_000;

pub fn all() -> [Arc<dyn AnyTool>; 4] {
    [Arc::new(LeanRun), Arc::new(LeanJob), Arc::new(LeanArchive), Arc::new(LeanLib)]
}

impl Member<'_> {
    async fn lean(&self) -> Result<Lean> {
        Lean::new(self.call.agent, self.call.session, self.study.lean_options()).await
    }
}

/// A Lean file can run any code, so the rules for commands apply.
fn as_command(subject: &str, places: &Places) -> Intent {
    let (text, folder) = ("lean Claim.lean".into(), places.workspace.clone());
    Intent::new(subject, Access::Command { text, folder, widening: Widening::default() })
}

tool!(
    LeanRun,
    "lean_run",
    Trial,
    as_command(|_| ""),
    lean_run,
    "Compiles a Lean 4 file, and gives Lean's messages. Assume no Mathlib unless importing it works."
);
tool!(
    LeanJob,
    "lean_job",
    Wait,
    without_files(|_| ""),
    lean_job,
    "Gives Lean's messages on the file that you are compiling in the background."
);
tool!(
    LeanArchive,
    "lean_archive",
    Archive,
    as_command(|it| &it.name),
    lean_archive,
    "Hands in the Lean proof of a claim, keeps a definition or lemma in the library, or reports a claim as blocked. \
     A proof passes only from Lean's three standard axioms: no sorry, added axiom or native_decide."
);
tool!(
    LeanLib,
    "lean_lib",
    Piece,
    without_files(|it| it.name.as_deref().unwrap_or_default()),
    lean_lib,
    "Lists the pieces that all projects share, or shows one. A file uses a definition with `import Lib.Name`, and \
     a lemma with `import Proved.Name`."
);

#[derive(Deserialize, JsonSchema)]
struct Trial {
    /// The whole file.
    content: String,
    /// Returns at once, and lean_job gives the result. It takes the place of your earlier job.
    background: Option<bool>,
}

fn refusal(objection: String) -> Output {
    Output::new(ToolStatus::Failed, objection)
}

fn compiled(judged: Judged<String>) -> Output {
    judged.map_or_else(refusal, |messages| Output::done(format!("It compiles.\n{messages}")))
}

async fn lean_run(member: &Member<'_>, trial: Trial) -> Result<Output> {
    let lean = member.lean().await?;
    if trial.background != Some(true) {
        return lean.compile(&trial.content).await.map(compiled);
    }
    background::start(&member.study.0.id, &member.who.member, lean, trial.content);
    Ok(Output::done("It is compiling. Work on, and ask lean_job for the result."))
}

#[derive(Deserialize, JsonSchema)]
struct Wait {
    /// Default 30000.
    #[serde(alias = "waitMs")]
    wait_ms: Option<u64>,
}

async fn lean_job(member: &Member<'_>, Wait { wait_ms }: Wait) -> Result<Output> {
    let patience = Duration::from_millis(wait_ms.unwrap_or(JOB_WAIT_MS).min(LONGEST_JOB_WAIT_MS));
    let judged = background::wait(&member.study.0.id, &member.who.member, patience).await?;
    Ok(judged.map_or_else(|| Output::done("It is still compiling."), compiled))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Purpose {
    Proof,
    Def,
    Lemma,
    Blocked,
}

#[derive(Deserialize, JsonSchema)]
struct Archive {
    kind: Purpose,
    /// The claim's id, or a name for the library's piece, such as EvenSums.
    name: String,
    /// The whole Lean file, or why the claim is blocked.
    content: String,
    /// Of a proof or a lemma: the full name of the theorem that states it.
    theorem: Option<String>,
}

/// Keeps a piece for all projects: with a theorem a lemma, and without one a definition.
async fn shelve(member: &Member<'_>, name: &str, content: String, theorem: Option<&str>) -> Result<Output> {
    let module = format!("{}.{name}", if theorem.is_some() { library::PROVED } else { library::LIB });
    let (run, path, lean) = (member.study.0, library::path(&module)?, member.lean().await?);
    if library::read(run.cwd(), &module).is_ok_and(|kept| kept != content) {
        return Err(Error::invalid(format!("The library has another piece named {name}.")));
    }
    let objection = match theorem {
        Some(theorem) => lean.check(&content, theorem).await?.err(),
        None => lean.compile(&content).await?.err(),
    };
    match objection {
        Some(objection) => Ok(refusal(objection)),
        None => run.write_file(&path, content).await.map(|()| Output::done(format!("Kept as {module}."))),
    }
}

async fn lean_archive(
    member: &Member<'_>,
    Archive { kind, name, content, theorem }: Archive,
) -> Result<Output> {
    member.may_write()?;
    let study = member.study;
    let theorem = || {
        theorem
            .as_deref()
            .map(str::trim)
            .ok_or_else(|| Error::invalid("Name the theorem that states the claim."))
    };
    match kind {
        Purpose::Def => return shelve(member, &name, content, None).await,
        Purpose::Lemma => return shelve(member, &name, content, Some(theorem()?)).await,
        Purpose::Proof | Purpose::Blocked => {}
    }
    let judged = match kind {
        Purpose::Blocked => Ok(Err(format!("{} is blocked: {content}", member.who.member))),
        _ => {
            let theorem = theorem()?;
            async { member.lean().await?.check(&content, theorem).await }.await
        }
    };
    let keep = |card: &mut Card| {
        if card.kind != ClaimKind::Claim || card.withdrawn || card.is_machine_checked() {
            return Err(Error::invalid(format!("{name} is not a claim that wants a proof.")));
        }
        match &judged {
            Ok(Ok(proof)) => {
                (card.proof, card.proofs, card.asked) =
                    (Some(proof.clone()), card.proofs + 1, card.asked + 1);
                card.lean_note.clear();
            }
            Ok(Err(objection)) => card.lean_note.clone_from(objection),
            Err(error) => card.lean_note = error.to_string(),
        }
        Ok(())
    };
    study.change(&name, &keep).await?;
    let passed = |proof| {
        format!(
            "It passes. The voters will judge whether this states the claim:\n{}",
            formal_statement(&proof)
        )
    };
    Ok(judged?.map_or_else(refusal, |proof| Output::done(passed(proof))))
}

#[derive(Deserialize, JsonSchema)]
struct Piece {
    name: Option<String>,
}

async fn lean_lib(member: &Member<'_>, Piece { name }: Piece) -> Result<Output> {
    let workspace = member.study.0.cwd();
    match name.filter(|name| !name.is_empty()) {
        Some(name) => library::read(workspace, &name).map(Output::done),
        None => Ok(Output::done(format!("The pieces are: {:?}", library::names(workspace)))),
    }
}
