//! The members' tools, the same in all four presets. A role's list says which of them it has.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{Access, AnyTool, Call, Intent, Output, Places, Tool};
use coppice_protocol::{BoardTask, ClaimKind, Error, Result, ToolStatus};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    cards::{Card, DEFAULT_PRIORITY, Library},
    pages::page,
    residents::{call_meeting, fire_temp, hire_temp},
    study::Study,
};
use crate::{Run, TaskChange, Who, engine::HOST};

/// That members can ask for on one claim.
const MAX_BALLOTS: usize = 4;

pub fn all(uses_lean: bool) -> Vec<Arc<dyn AnyTool>> {
    let mut tools: Vec<Arc<dyn AnyTool>> =
        vec![Arc::new(Record), Arc::new(Read), Arc::new(Note), Arc::new(Verify), Arc::new(Meeting)];
    tools.extend([Arc::new(Assign) as Arc<dyn AnyTool>, Arc::new(Hire), Arc::new(Fire)]);
    if uses_lean {
        tools.extend(formal::all());
    }
    tools
}

/// The state of the work, for the end of a prompt.
pub fn briefing(study: Study, library: &Library) -> String {
    let lean = match study.0.params()["formal_verify"].as_str() {
        Some("encourage") => {
            "\nWhere you can, also prove a claim in Lean 4 and hand that in with lean_archive."
        }
        Some("require") => {
            "\nA verdict stands only on a Lean 4 proof, handed in with lean_archive. To refute a claim, prove its \
             negation as a new one. If you cannot formalise a claim, report it as blocked: only the user can waive this."
        }
        _ => "",
    };
    format!("The cards so far, which vibe_read shows in full:\n{}{lean}", library.overview())
}

struct Member<'a> {
    study: Study<'a>,
    who: &'a Who,
    call: &'a Call<'a>,
}

impl Member<'_> {
    /// A voter could otherwise tell the others its vote through a card, a task or an agenda.
    fn may_write(&self) -> Result<()> {
        match self.study.0.is_sealed() && self.study.voters()?.iter().any(|it| it.member == self.who.member) {
            true => Err(Error::invalid("Nothing can be recorded while the votes are sealed.")),
            false => Ok(()),
        }
    }
}

fn without_files(subject: &str, _: &Places) -> Intent {
    Intent::new(subject, Access::None)
}

macro_rules! tool {
    ($tool:ident, $name:literal, $arguments:ty, $intent:ident($subject:expr), $body:ident, $description:literal) => {
        struct $tool;

        #[async_trait]
        impl Tool for $tool {
            type Arguments = $arguments;
            const NAME: &str = $name;
            const DESCRIPTION: &str = $description;

            fn intent(&self, arguments: &$arguments, places: &Places) -> Result<Intent> {
                let subject: fn(&$arguments) -> &str = $subject;
                Ok($intent(subject(arguments), places))
            }

            async fn run(&self, arguments: $arguments, call: &Call<'_>) -> Result<Output> {
                let (run, who) = Run::of_member(call.agent, call.session).await?;
                let member = Member { study: Study(&run), who: &who, call };
                let stopped = || Ok(Output::new(ToolStatus::Interrupted, "Interrupted."));
                call.cancel.run_until_cancelled($body(&member, arguments)).await.unwrap_or_else(stopped)
            }
        }
    };
}

// After the macro, which it uses.
mod formal;

tool!(
    Record,
    "vibe_record",
    NewCard,
    without_files(|it| &it.title),
    record,
    "Records a claim, a subproblem or a method as a card, and gives its id. A card cannot be edited: to mend one, \
     record a new one. Write Markdown, with formulas between $ signs."
);
tool!(
    Read,
    "vibe_read",
    AnyCard,
    without_files(|it| it.id.as_deref().unwrap_or_default()),
    read,
    "Shows a card with its progress and its debates, or without an id lists all cards."
);
tool!(
    Note,
    "vibe_note",
    Progress,
    without_files(|it| &it.id),
    note,
    "Adds progress to a card: what you tried, and what came of it. A dead end is worth recording."
);
tool!(
    Verify,
    "vibe_verify",
    OneCard,
    without_files(|it| &it.id),
    verify,
    "Asks for a ballot on a claim. It is held after your turn, so do not wait for it."
);
tool!(
    Meeting,
    "vibe_meeting",
    Agenda,
    without_files(|it| &it.agenda),
    meeting,
    "Calls a meeting of all voters, for when everyone is idle."
);
tool!(
    Assign,
    "vibe_assign",
    Assignment,
    without_files(|it| &it.subject),
    assign,
    "Puts a task on the board in a member's name, and tells them."
);
tool!(
    Hire,
    "vibe_hire",
    Errand,
    without_files(|it| &it.task),
    hire,
    "Hires a temp for one task. Temps do not vote."
);
tool!(
    Fire,
    "vibe_fire",
    Dismissal,
    without_files(|it| &it.member),
    fire,
    "Fires a temp, which ends its turn and frees its tasks."
);

#[derive(Deserialize, JsonSchema)]
struct NewCard {
    #[schemars(with = "String", extend("enum" = ["claim", "problem", "method"]))]
    kind: ClaimKind,
    /// A few words.
    title: String,
    /// Complete in itself, with every hypothesis and quantifier. Of a method: when it applies.
    statement: String,
    /// The whole proof, or a method's steps. Leave it out for a conjecture.
    argument: Option<String>,
    /// The ids of the cards that the argument uses.
    depends: Option<Vec<String>>,
    /// The id of the problem that a claim settles completely, or that a subproblem is part of.
    problem: Option<String>,
    /// How much it would matter to settle it, from 0 to 1.
    value: Option<f64>,
}

async fn record(member: &Member<'_>, new: NewCard) -> Result<Output> {
    member.may_write()?;
    let library = member.study.library();
    let parent = new.problem.filter(|id| !id.trim().is_empty()).map(|id| library.find(&id)).transpose()?;
    if parent.map_or(new.kind == ClaimKind::Problem, |(card, _)| card.kind != ClaimKind::Problem) {
        return Err(Error::invalid("`problem` must be the id of a problem, and a subproblem needs one."));
    }
    let card = Card {
        kind: new.kind,
        title: new.title,
        statement: new.statement,
        argument: new.argument.unwrap_or_default().trim().into(),
        author: member.who.member.clone(),
        depends: new.depends.unwrap_or_default(),
        parent: parent.map(|(card, _)| card.id.clone()),
        priority: parent.and_then(|(card, _)| card.priority).or(Some(DEFAULT_PRIORITY)),
        value: new.value.unwrap_or_default(),
        ..Card::default()
    };
    Ok(Output::done(format!("Recorded as {}.", member.study.add(card).await?)))
}

#[derive(Deserialize, JsonSchema)]
struct AnyCard {
    id: Option<String>,
}

async fn read(member: &Member<'_>, AnyCard { id }: AnyCard) -> Result<Output> {
    let library = member.study.library();
    let found = id.filter(|id| !id.is_empty()).map(|id| library.find(&id)).transpose()?;
    Ok(Output::done(found.map_or_else(|| library.overview(), |(card, node)| page(card, node))))
}

#[derive(Deserialize, JsonSchema)]
struct Progress {
    id: String,
    text: String,
}

async fn note(member: &Member<'_>, Progress { id, text }: Progress) -> Result<Output> {
    member.may_write()?;
    member.study.note(&id, &member.who.member, &text).await.map(|()| Output::done("Noted."))
}

#[derive(Deserialize, JsonSchema)]
struct OneCard {
    id: String,
}

async fn verify(member: &Member<'_>, OneCard { id }: OneCard) -> Result<Output> {
    let library = member.study.library();
    let (card, node) = library.find(&id)?;
    // Another ballot would replace what the person has ruled.
    let is_ruled = card.waived || card.ballots.last().is_some_and(|held| held.overridden);
    if is_ruled || card.withdrawn || card.is_machine_checked() || card.ballots.len() >= MAX_BALLOTS {
        let message = format!("{id} is {}, and takes no more ballots.", node.standing.name());
        return Err(Error::invalid(message).with_hint("Record a better argument as a new claim."));
    }
    member.study.ask_for_ballot(&id).await.map(|()| Output::done("A ballot will be held."))
}

#[derive(Deserialize, JsonSchema)]
struct Agenda {
    agenda: String,
}

async fn meeting(member: &Member<'_>, Agenda { agenda }: Agenda) -> Result<Output> {
    member.may_write()?;
    // Also while one is held, so that a meeting cannot call the next.
    if member.study.0.tasks().iter().any(|task| task.data["job"] == "meet" && super::jobs::is_open(task)) {
        return Err(Error::invalid("A meeting has been called already.").with_hint("Raise your point there."));
    }
    call_meeting(member.study, &coppice_db::new_id::<String>(), &agenda)
        .await
        .map(|()| Output::done("It is called."))
}

#[derive(Deserialize, JsonSchema)]
struct Assignment {
    member: String,
    subject: String,
    /// Why this task, and why this member.
    reason: String,
    /// What must be there for the task to count as done.
    acceptance: String,
}

async fn assign(member: &Member<'_>, it: Assignment) -> Result<Output> {
    member.may_write()?;
    let run = member.study.0;
    if it.acceptance.trim().is_empty() || !run.members().iter().any(|who| who.member == it.member) {
        return Err(Error::invalid(
            "An assignment needs a member of the institute, and acceptance criteria.",
        ));
    }
    let description = format!("Reason: {}\nDone when: {}", it.reason, it.acceptance);
    let task = run.add_task(BoardTask { subject: it.subject, description, ..BoardTask::default() }).await?;
    run.change_task(HOST, &task.id, None, TaskChange::Reassign(it.member.clone())).await?;
    let text =
        format!("{} assigns you {}: {}\n{}", member.who.member, task.id, task.subject, task.description);
    run.send(HOST, &it.member, &text).await.map(|_| Output::done(format!("Assigned as {}.", task.id)))
}

#[derive(Deserialize, JsonSchema)]
struct Errand {
    /// All that the temp needs to know, and what to report.
    task: String,
}

async fn hire(member: &Member<'_>, Errand { task }: Errand) -> Result<Output> {
    member.may_write()?;
    Ok(Output::done(format!("Hired {}.", hire_temp(member.study, &member.who.member, &task).await?)))
}

#[derive(Deserialize, JsonSchema)]
struct Dismissal {
    member: String,
}

async fn fire(member: &Member<'_>, it: Dismissal) -> Result<Output> {
    let boss = (member.who.role != "academician").then_some(member.who.member.as_str());
    fire_temp(member.study, &it.member, boss).await.map(|()| Output::done(format!("Fired {}.", it.member)))
}
