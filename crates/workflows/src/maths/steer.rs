//! The person's interventions. They work from any process, whether or not the run is active.

use std::sync::Arc;

use coppice_protocol::{ClaimKind, Error, MAIL_FROM_PERSON, Result, RunStatus, Standing, Steering};

use super::{
    cards::{Card, DEFAULT_PRIORITY},
    jobs,
    residents::{call_meeting, fire_temp},
    study::Study,
};
use crate::{Run, Who};

pub async fn steer(run: &Arc<Run>, steering: Steering) -> Result<()> {
    let study = Study(run);
    let plan = study.plan()?;
    study.must_hold_project().await?;
    Box::pin(apply(study, steering)).await?;
    if run.status() != RunStatus::Aborted {
        jobs::schedule(study, "").await?;
    }
    study.increment("steerings").await?;
    let has_work = !study.library().unsolved().is_empty() || run.tasks().iter().any(jobs::is_open);
    if has_work { run.reopen(&plan.step).await } else { Ok(()) }
}

async fn apply(study: Study<'_>, steering: Steering) -> Result<()> {
    match steering {
        Steering::Add { kind, statement } => {
            let (author, priority) = (MAIL_FROM_PERSON.into(), Some(DEFAULT_PRIORITY));
            let id =
                study.add(Card { kind, statement, author, priority, value: 1.0, ..Card::default() }).await?;
            if kind == ClaimKind::Claim { study.ask_for_ballot(&id).await } else { Ok(()) }
        }
        Steering::Prioritise { id, priority } => {
            study.edit(&id, &|card| card.priority = priority).await?;
            jobs::reprioritise(study, &id.trim().to_uppercase(), priority).await
        }
        Steering::Verify { id } => match study.library().find(&id)?.0 {
            card if card.withdrawn && card.kind != ClaimKind::Claim => {
                study.edit(&id, &|it| it.withdrawn = false).await
            }
            _ => {
                study.ask_for_ballot(&id).await?;
                study.edit(&id, &|card| card.withdrawn = false).await
            }
        },
        Steering::Withdraw { id } => study.edit(&id, &|card| card.withdrawn = true).await,
        Steering::Waive { id } => match study.library().find(&id)?.1.standing {
            Standing::FormalRequired => study.edit(&id, &|card| card.waived = true).await,
            _ => Err(Error::invalid(format!("{id} is not waiting for a Lean proof."))),
        },
        Steering::Meeting { agenda } => call_meeting(study, &coppice_db::new_id::<String>(), &agenda).await,
        Steering::Hire { direction } => {
            let team = study.plan()?.team.pop().ok_or_else(|| Error::invalid("The preset has no voters."))?;
            let free =
                (1..).map(|number| format!("{}-{number}", team.name)).find(|id| !study.0.was_hired(id));
            let who = Who::new(&team.role, free.unwrap_or_default());
            study.0.hire(&who).await?;
            if !direction.trim().is_empty() {
                study.0.send(MAIL_FROM_PERSON, &who.member, &direction).await?;
            }
            Ok(())
        }
        Steering::Fire { member } if member.starts_with("t-") => fire_temp(study, &member, None).await,
        Steering::Fire { member } => match &study.voters()?[..] {
            [last] if last.member == member => Err(Error::invalid("The last voter cannot be fired.")),
            _ => study.0.fire(&member).await,
        },
    }
}
