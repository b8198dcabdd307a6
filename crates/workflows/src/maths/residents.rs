//! v4 and v5: members work until they fall idle, then the ballots and meetings are held, one at a time.

use coppice_protocol::{ClaimKind, Error, MAIL_TO_ALL, Result, RunStepKind};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    cards::DEFAULT_PRIORITY,
    jobs::{self, Job},
    pages::substance,
    rounds::{Outcome, manual_gate},
    study::{STATE, Study},
    tools::briefing,
};
use crate::{Ballot, Name, Question, Residents, Step, Who, engine::HOST};

const TEMP: &str = "temp";
/// After so many rounds in a row with nothing new, the person is asked.
const IDLE_ROUNDS: u64 = 2;
const ROUNDS: &str = "maths-rounds";

#[derive(Serialize, Deserialize)]
struct Temp {
    boss: String,
    fired: bool,
}

/// How many cards there are, and how many ballots have been held on them.
fn harvest(study: Study) -> (usize, usize) {
    let cards = study.library().cards;
    (cards.len(), cards.iter().map(|card| card.ballots.len()).sum())
}

fn opening(study: Study, number: usize, who: &Who) -> String {
    let library = study.library();
    let problems = library.of_kind(ClaimKind::Problem).filter(|(card, _)| card.parent.is_none());
    let problems: String = problems.map(|(card, node)| substance(card, node)).collect();
    let others: Vec<_> =
        study.0.members().into_iter().map(|it| it.member).filter(|it| *it != who.member).collect();
    format!(
        "Round {number}. Your colleagues are {}. Do the most useful thing that you can, and end your turn when you \
         have nothing more to do for now. The ballots and meetings that were asked for are held once all are \
         idle.\n\n{problems}\n{}",
        others.join(", "),
        briefing(study, &library)
    )
}

pub async fn round(step: &Step, number: usize) -> Result<Outcome> {
    let study = Study(&step.run);
    let before: (usize, usize) =
        step.once(Name::new("count", "Count the cards"), |_| async { Ok(harvest(study)) }).await?;
    if manual_gate(step, "dispatch", Question::new(format!("Round {number}"), "")).await? != "approve" {
        return Ok(Outcome::Stuck);
    }
    let roles: Vec<_> = study.plan()?.team.into_iter().map(|team| team.role).chain([TEMP.into()]).collect();
    let (opening, concurrency) = (|who: &Who| opening(study, number, who), study.count("max_parallel"));
    let residents =
        &Residents { roles: &roles, opening: &opening, concurrency, until: &|| false, waits: false };
    let name = Name::new("work", "Work").kind(RunStepKind::Residents);
    step.once(name, |step| async move { step.residents(residents).await }).await?;
    let call = async {
        let every = study.count("meeting_keep_every");
        match harvest(study).0.checked_div(every) > before.0.checked_div(every) {
            true => {
                call_meeting(
                    study,
                    &format!("progress-{number}"),
                    "What have we learnt, and who does what next?",
                )
                .await
            }
            false => Ok(()),
        }
    };
    step.once(Name::new("agenda", "Is a meeting due?"), |_| call).await?;
    jobs::work(step).await?;
    let count = async { Ok((harvest(study) == before, study.library().unsolved().is_empty())) };
    let (is_idle, is_answered) = step.once(Name::new("recount", "Count the cards"), |_| count).await?;
    if is_answered && closing_vote(step).await? {
        return Ok(Outcome::Solved);
    }
    let earlier =
        step.run.record(ROUNDS, &(number - 1).to_string()).and_then(|it| it.as_u64()).unwrap_or_default();
    let idle = if is_idle { earlier % IDLE_ROUNDS + 1 } else { 0 };
    step.run.put(ROUNDS, &number.to_string(), idle.into()).await?;
    if idle == IDLE_ROUNDS || number.is_multiple_of(study.count("max_rounds")) {
        return Ok(Outcome::Stuck);
    }
    if is_idle {
        meet(step, "A whole round has brought nothing new. What is in the way, and what has not been tried?")
            .await?;
    }
    Ok(Outcome::Going)
}

/// The run ends only when every voter calls the problems solved.
async fn closing_vote(step: &Step) -> Result<bool> {
    let study = Study(&step.run);
    let library = study.library();
    let question = "Is the work done? Vote exactly 1 only if each problem is solved as it was asked.";
    let mut ballot = Ballot::new(study.voters()?, format!("{question}\n\n{}", library.conclusion()));
    ballot.rounds = study.count("debate_max_rounds");
    Ok(step.ballot(Name::new("solved", "Is it solved?"), ballot).await?.value == Some(1.0))
}

pub async fn call_meeting(study: Study<'_>, id: &str, agenda: &str) -> Result<()> {
    if agenda.trim().is_empty() || !study.plan()?.residents {
        return Err(Error::invalid("A meeting needs an agenda, and residents: v4 or v5."));
    }
    let subject = format!("Meeting: {}", coppice_store::excerpt(agenda, 80));
    let task =
        Job::Meet { agenda: agenda.into() }.task(format!("meet-{id}"), subject, Some(DEFAULT_PRIORITY));
    study.0.add_task(task).await.map(drop)
}

pub async fn meet(step: &Step, agenda: &str) -> Result<()> {
    let run = &step.run;
    let remarks = step.meeting(Name::new("meeting", "Meeting"), &Study(run).voters()?, agenda).await?;
    let said: String = remarks.iter().map(|it| format!("\n## {}\n\n{}\n", it.member, it.text)).collect();
    let minutes = async {
        let path = format!("{}/Meetings/{}-{}.md", run.folder(), run.id, step.key().replace('/', "-"));
        run.write_file(&path, format!("# Meeting\n\n{agenda}\n{said}")).await?;
        run.send(HOST, MAIL_TO_ALL, &format!("The minutes of the meeting are in {path}.")).await.map(drop)
    };
    step.once(Name::new("minutes", "Write the minutes"), |_| minutes).await
}

fn temps(list: &Value) -> Vec<Temp> {
    Vec::deserialize(list).unwrap_or_default()
}

/// Answers with the temp's id, which is never given again.
pub async fn hire_temp(study: Study<'_>, boss: &str, task: &str) -> Result<String> {
    let (own_limit, limit) = (study.count("max_temp_per_member"), study.count("max_temp_total"));
    let number = std::sync::atomic::AtomicUsize::new(0);
    let add = |list: &Value| {
        let mut temps = temps(list);
        let employed = || temps.iter().filter(|temp| !temp.fired);
        if employed().count() >= limit || employed().filter(|temp| temp.boss == boss).count() >= own_limit {
            let message =
                format!("A member can have {own_limit} temps at a time, and the institute {limit}.");
            return Err(Error::invalid(message).with_hint("Fire one whose work is done."));
        }
        temps.push(Temp { boss: boss.into(), fired: false });
        number.store(temps.len(), std::sync::atomic::Ordering::Relaxed);
        Ok(json!(temps))
    };
    study.0.update(STATE, "temps", &add).await?;
    let member = format!("t-{}", number.into_inner());
    study.0.hire(&Who::new(TEMP, &member)).await?;
    study
        .0
        .send(HOST, &member, &format!("{boss} has hired you for this task, and awaits your mail:\n{task}"))
        .await?;
    Ok(member)
}

/// With a `boss`, only a temp of theirs.
pub async fn fire_temp(study: Study<'_>, member: &str, boss: Option<&str>) -> Result<()> {
    let at = member.strip_prefix("t-").and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
    let mark = |list: &Value| {
        let mut temps = temps(list);
        let temp =
            at.and_then(|at| temps.get_mut(at)).filter(|temp| boss.is_none_or(|boss| temp.boss == boss));
        temp.ok_or_else(|| Error::invalid(format!("{member} is not a temp of yours.")))?.fired = true;
        Ok(json!(temps))
    };
    study.0.update(STATE, "temps", &mark).await?;
    study.0.fire(member).await
}
