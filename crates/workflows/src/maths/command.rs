//! `/vibe`: one command for all four presets.

use coppice_agent::{CommandContext, read_text};
use coppice_protocol::{
    ClaimKind, CommandOutcome, Error, MathsProject, Result, RunAction, RunStatus, Steering,
};
use serde_json::Map;

use super::{
    FAMILY,
    lean::{Lean, Options},
    pages::page,
    projects::Projects,
    steer::steer,
    study::Study,
};
use crate::{
    requests::show,
    research::{first_word, latest, start},
};

pub const HOW_TO_START: &str = "Start one with /vibe v2, v3, v4 or v5, and the problem.";
const VERBS: &str = "Choose one of: v2, v3, v4, v5, status, show, problem, claim, verify, withdraw, waive, priority, \
                     say, meeting, hire, fire, lean, mode, set, pause, resume, abort, check, projects, new, project.";

fn steering(verb: &str, rest: &str) -> Result<Option<Steering>> {
    let text = rest.to_owned();
    Ok(Some(match verb {
        "problem" => Steering::Add { kind: ClaimKind::Problem, statement: text },
        "claim" => Steering::Add { kind: ClaimKind::Claim, statement: text },
        "verify" => Steering::Verify { id: text },
        "withdraw" => Steering::Withdraw { id: text },
        "waive" => Steering::Waive { id: text },
        "meeting" => Steering::Meeting { agenda: text },
        "hire" => Steering::Hire { direction: text },
        "fire" => Steering::Fire { member: text },
        "priority" => {
            let (id, priority) = first_word(rest);
            let wrong = |_| Error::invalid("A priority is a whole number, or never.");
            let priority = (priority != "never").then(|| priority.parse().map_err(wrong)).transpose()?;
            Steering::Prioritise { id: id.into(), priority }
        }
        _ => return Ok(None),
    }))
}

fn action(verb: &str, rest: &str) -> Result<RunAction> {
    let set = |name: &str, value: &str| RunAction::Set {
        params: Map::from_iter([(name.trim().into(), value.into())]),
    };
    Ok(match (verb, first_word(rest), rest.split_once('=')) {
        ("pause", ..) => RunAction::Pause,
        ("resume", ..) => RunAction::Resume,
        ("abort", ..) => RunAction::Cancel,
        ("say", (to, text), _) => RunAction::Message { to: to.into(), text: text.into() },
        ("lean", ..) if !rest.is_empty() => set("formal_verify", rest),
        ("mode", ..) if !rest.is_empty() => set("mode", rest),
        ("set", _, Some((name, value))) => set(name, value),
        _ => return Err(Error::invalid(format!("/vibe cannot do \"{verb} {rest}\"")).with_hint(VERBS)),
    })
}

/// Checks a file of the person's own, as a member's proof would be.
async fn check(command: &CommandContext<'_>, rest: &str) -> Result<CommandOutcome> {
    let usage = || Error::invalid("Name a file and a theorem: /vibe check FILE THEOREM.");
    let (file, theorem) = rest.rsplit_once(char::is_whitespace).ok_or_else(usage)?;
    let path = command.agent.places(&command.session.summary)?.resolve(file.trim())?;
    let source = read_text(&path)?.ok_or_else(|| Error::not_found(format!("There is no file {file}.")))?;
    let run = latest(command, FAMILY, "").await.ok();
    let options = run.map_or_else(Options::default, |run| Study(&run).lean_options());
    let lean = Lean::new(command.agent, command.session, options).await?;
    let proof = lean.check(&source, theorem).await?.map_err(Error::invalid)?;
    Ok(CommandOutcome::Notice {
        text: format!("Lean accepts the proof.\n{}\n{:?}", proof.shown(), proof.axioms),
    })
}

pub async fn vibe(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let (verb, rest) = first_word(command.arguments);
    let verb = &*verb.to_lowercase();
    let projects = Projects { agent: command.agent, workspace: &command.session.summary.workspace };
    let listed = |all: Vec<MathsProject>| CommandOutcome::Notice { text: MathsProject::listed(&all) };
    let run = match (verb, latest(command, FAMILY, HOW_TO_START).await) {
        ("v2" | "v3" | "v4" | "v5", _) => {
            return start(command, &format!("{FAMILY}-{verb}"), rest).await;
        }
        ("check", _) => return check(command, rest).await,
        ("new" | "new_project", _) => return projects.choose(rest, true).await.map(listed),
        ("project" | "set_project", _) if !rest.is_empty() => {
            return projects.choose(rest, false).await.map(listed);
        }
        ("project" | "projects" | "list_projects", _) => return projects.list().await.map(listed),
        (_, run) => projects.steered(run?).await?,
    };
    let study = Study(&run);
    if verb == "show" {
        return study
            .library()
            .find(rest)
            .map(|(card, node)| CommandOutcome::Notice { text: page(card, node) });
    }
    if !["", "status"].contains(&verb) {
        match steering(verb, rest)? {
            Some(steering) => steer(&run, steering).await?,
            None => run.act(action(verb, rest)?, false).await?,
        }
        study.publish().await?;
        // A gate may have become moot while no process drives the run.
        if run.status() == RunStatus::Waiting {
            run.go_on().await?;
        }
        // This process must not end under a run that it drives.
        if !command.agent.has_window() && run.is_driven_here() {
            run.wait().await?;
        }
    }
    let (summary, overview) = (run.summary(), study.library().overview());
    Ok(show(&run, format!("{}  {}  {}\n{overview}", summary.id, summary.status.name(), summary.title)))
}
