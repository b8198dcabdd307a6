//! The step that all four presets name: rounds of work, until the problems are solved or the person ends it.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::Agent;
use coppice_protocol::{ClaimKind, MAIL_FROM_PERSON, MAIL_TO_ALL, Result, RunStepKind, Standing};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    cards::{Card, DEFAULT_PRIORITY},
    jobs, residents,
    study::{Plan, STATE, Study},
};
use crate::{Action, Answer, Draft, Name, Question, Run, Step, Who, arguments};

pub struct Research;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Solved,
    Going,
    Stuck,
}

/// Puts a question that answers itself, with its first choice, once `is_moot` holds.
async fn ask_until(
    step: &Step,
    name: Name,
    question: Question,
    is_moot: &(dyn Fn(&Run) -> bool + Sync),
) -> Result<Answer> {
    let unasked = Answer { choice: question.choices[0].clone(), note: String::new() };
    let ask = |step: Step| async move {
        let mut changes = step.run.changes();
        let moot = async { while !is_moot(&step.run) && changes.changed().await.is_ok() {} };
        tokio::select! {
            biased;
            answer = step.ask_person("person", question) => answer,
            () = moot => Ok(unasked),
        }
    };
    step.once(name.kind(RunStepKind::Group), ask).await
}

/// The person's choice in manual mode. In auto mode, and on a return to it, that is `approve`.
pub async fn manual_gate(step: &Step, key: &str, question: Question) -> Result<String> {
    let is_auto = |run: &Run| !Study(run).is("mode", "manual");
    if is_auto(&step.run) && step.status_of(key).is_none() {
        return Ok("approve".into());
    }
    Ok(ask_until(step, Name::new(key, question.title.clone()), question, &is_auto).await?.choice)
}

async fn open(step: &Step, plan: Plan) -> Result<()> {
    let run = &step.run;
    Study(run).take_over().await?;
    for team in &plan.team {
        let numbered = (1..=team.count.unwrap_or(0)).map(|number| format!("{}-{number}", team.name));
        for member in numbered.chain(team.count.is_none().then(|| team.name.clone())) {
            run.hire(&Who::new(&team.role, member)).await?;
        }
    }
    let statement = run.params()["problem"].as_str().unwrap_or_default().to_owned();
    let (kind, priority, author) = (ClaimKind::Problem, Some(DEFAULT_PRIORITY), MAIL_FROM_PERSON.into());
    run.put(STATE, "plan", json!(Plan { step: step.key().into(), ..plan })).await?;
    Study(run).add(Card { kind, statement, priority, author, ..Card::default() }).await.map(drop)
}

/// With the number of the person's steerings that it has taken up.
async fn round(step: Step, number: usize) -> Result<(Outcome, u64)> {
    let study = Study(&step.run);
    let steerings = study.steerings();
    study.find_lean().await?;
    study.publish().await?;
    if study.plan()?.residents {
        return Ok((residents::round(&step, number).await?, steerings));
    }
    jobs::work(&step).await?;
    Ok((if study.library().unsolved().is_empty() { Outcome::Solved } else { Outcome::Stuck }, steerings))
}

/// Whether the person wants the work to go on.
async fn consult(step: &Step, number: usize, steerings: u64) -> Result<bool> {
    let study = Study(&step.run);
    let library = study.library();
    let mut text =
        "Continue, with a hint in the note if you have one, or finish with what stands.\n".to_owned();
    for (card, _) in library.all().filter(|(_, node)| node.standing == Standing::FormalRequired) {
        text += &format!("\n- {} waits for a Lean proof, which you can waive.", card.id);
    }
    let title = "The problem is not solved";
    let question = Question::new(title, text).choices(&["continue", "finish"]);
    let is_steered = |run: &Run| Study(run).steerings() != steerings;
    let answer = ask_until(step, Name::new(format!("stuck-{number}"), title), question, &is_steered).await?;
    if answer.choice == "finish" {
        return Ok(false);
    }
    let grant = async {
        for problem in library.unsolved() {
            study.note(&problem.id, MAIL_FROM_PERSON, &answer.note).await?;
        }
        if study.plan()?.residents && !answer.note.is_empty() {
            step.run.send(MAIL_FROM_PERSON, MAIL_TO_ALL, &answer.note).await?;
        }
        step.run.put(jobs::GRANTS, &number.to_string(), true.into()).await
    };
    step.once(Name::new(format!("grant-{number}"), "Go on"), |_| grant).await.map(|()| true)
}

#[async_trait]
impl Action for Research {
    fn name(&self) -> &'static str {
        "maths_research"
    }

    async fn starting(&self, agent: &Arc<Agent>, draft: &mut Draft<'_>) -> Result<()> {
        super::projects::place(agent, draft).await
    }

    async fn deleting(&self, run: &crate::Run) -> Result<()> {
        Study(run).leave_cards().await
    }

    async fn run(&self, step: &Step, with: Value) -> Result<Value> {
        let (study, plan) = (Study(&step.run), arguments(with)?);
        step.once(Name::new("open", "State the problem"), |_| open(step, plan)).await?;
        study.must_hold_project().await?;
        for number in 1.. {
            let name =
                Name::new(format!("round-{number}"), format!("Round {number}")).kind(RunStepKind::Group);
            let (outcome, steerings) = step.once(name, |step| Box::pin(round(step, number))).await?;
            let is_overtaken = || {
                step.status_of(&format!("round-{}", number + 1)).is_some() || study.steerings() != steerings
            };
            let was_asked = step.status_of(&format!("stuck-{number}")).is_some();
            let goes_on = match outcome {
                Outcome::Stuck if was_asked || !is_overtaken() => consult(step, number, steerings).await?,
                outcome => outcome == Outcome::Going,
            };
            if !goes_on && !is_overtaken() {
                break;
            }
        }
        study.publish().await?;
        Ok(study.library().conclusion().into())
    }

    async fn stopped(&self, run: &Run) {
        super::lean::background::end_all(&run.id);
    }
}
