//! A race: the same prompt in several branches, compared side by side.

use std::sync::Arc;

use coppice_agent::Agent;
use coppice_db::{new_id, now};
use coppice_protocol::{
    Activity, ApplyWinner, Branch, BranchAction, BranchNews, Entrant, Error, EventBody, EventId, Operation,
    RACE_SIZES, Race, RaceId, Result, Standings, StartFiles, StartPoint, StartRace, Totals,
};
use coppice_store::{Session, excerpt};

use super::{act, check, create::Plan, journal, preview, source, status};

const MAX_PROMPT_BYTES: usize = 4 << 20;
const NAME_CHARS: usize = 48;
const ANSWER_CHARS: usize = 600;
/// A turn's end and its last reply are among a session's last few events.
const LAST_EVENTS: u32 = 8;

pub async fn start(agent: &Arc<Agent>, mut call: StartRace) -> Result<Race> {
    if !RACE_SIZES.contains(&call.models.len()) {
        return Err(Error::invalid("A race has two to four entrants."));
    }
    let source = agent.store.session(&call.session).await?;
    if let StartPoint::Before(message) = &call.start.point
        && let EventBody::User(message) = source::prompt(agent, &source, message).await?.body
        && call.prompt.trim().is_empty()
    {
        call.prompt = message.text;
    }
    call.prompt = agent.config()?.mask_keys(call.prompt);
    if call.prompt.trim().is_empty() || call.prompt.len() > MAX_PROMPT_BYTES {
        return Err(Error::invalid("A race needs a prompt, of at most 4 MiB."));
    }
    call.start.blank |=
        call.start.point == StartPoint::Latest && agent.store.last_turn_end(&source.head).await?.is_none();
    let check = call.check.take().filter(|command| !command.trim().is_empty());
    if check.is_some() {
        check::can_run(source.permission).await?;
    }
    let race = Race {
        id: new_id(),
        source: call.session.clone(),
        prompt: call.prompt.clone(),
        check,
        replaces: replaced(agent, &source, &call).await?,
        started_at: now(),
    };
    let plans = plan_entrants(agent, &source, &call, &race.id).await?;
    let mut entries = plans.iter().map(Plan::entry).collect::<Result<Vec<_>>>()?;
    for at in 1..entries.len() {
        entries[at].operation.after = Some(entries[at - 1].operation.id.clone());
    }
    let creations = journal::begin_all(agent, entries, Some(race.clone())).await?;
    settle(agent, &race.id, creations).await.map(|()| race)
}

/// Starts the entrants once all are there, so that none has a head start, or calls the race off.
pub async fn settle(agent: &Arc<Agent>, race: &RaceId, creations: Vec<Operation>) -> Result<()> {
    let can_go_on = creations.iter().any(Operation::is_unfinished);
    if let Some(error) = creations.into_iter().find_map(|creation| creation.outcome().err()) {
        return if can_go_on { Err(error) } else { call_off(agent, race).await.and(Err(error)) };
    }
    for entrant in entrants(agent, race).await? {
        agent.wake(&entrant.own.session).await?;
    }
    Ok(())
}

/// The messages of the turn that the entrants start before, if they also lack its changes.
async fn replaced(agent: &Agent, source: &Session, call: &StartRace) -> Result<Vec<EventId>> {
    let (StartPoint::Before(message), StartFiles::Then) = (&call.start.point, &call.start.files) else {
        return Ok(Vec::new());
    };
    let opener = source::prompt(agent, source, message).await?.id;
    let messages = agent.store.user_messages(&source.head).await?;
    let later = messages.into_iter().skip_while(|event| event.id != opener).skip(1);
    let steered =
        later.take_while(|event| matches!(&event.body, EventBody::User(message) if message.steered));
    Ok(steered.map(|event| event.id).chain([opener.clone()]).collect())
}

async fn plan_entrants(
    agent: &Arc<Agent>,
    source: &Session,
    call: &StartRace,
    race: &RaceId,
) -> Result<Vec<Plan>> {
    let mut plans = Vec::new();
    for (model, letter) in call.models.iter().zip('A'..) {
        let model = agent.config()?.model(model.as_ref().or(source.model.as_ref()))?.choice;
        let name = format!("{letter} · {}", excerpt(&call.prompt, NAME_CHARS));
        let mut plan = Plan::new(agent, source, &name, &call.start).await?;
        plan.branch.race = Some(race.clone());
        if let Some(child) = &mut plan.child {
            (child.model, child.prompt) = (Some(model), Some(call.prompt.clone()));
        }
        plans.push(plan);
    }
    Ok(plans)
}

/// Takes back the entrants of a race that could not be set up. None has run.
async fn call_off(agent: &Arc<Agent>, race: &RaceId) -> Result<()> {
    for branch in entrants(agent, race).await? {
        agent.delete_session(&branch.own.session).await?;
        act::simply(agent, &branch, BranchAction::Discard).await?;
        act::simply(agent, &branch, BranchAction::Purge).await?;
    }
    agent.store.delete_race(race).await?;
    agent.publish(&BranchNews::Changed);
    Ok(())
}

pub async fn entrants(agent: &Agent, race: &RaceId) -> Result<Vec<Branch>> {
    let mut branches = status::list(agent).await?.branches;
    branches.retain(|branch| branch.race.as_ref() == Some(race));
    Ok(branches)
}

pub async fn standings(agent: &Agent, id: &RaceId) -> Result<Standings> {
    let mut standings = Standings { race: agent.store.race(id).await?, entrants: Vec::new() };
    for branch in entrants(agent, &standings.race.id).await? {
        standings.entrants.push(entrant(agent, branch).await?);
    }
    Ok(standings)
}

async fn entrant(agent: &Agent, branch: Branch) -> Result<Entrant> {
    let mut entrant = Entrant {
        model: None,
        activity: Activity::Idle,
        status: None,
        error: None,
        totals: Totals::default(),
        answer: String::new(),
        changes: preview::own_changes(agent, &branch).await?,
        check: check::last(agent, &branch).await?,
        branch,
    };
    // Its conversation may have been deleted.
    let Ok(session) = agent.store.session(&entrant.branch.own.session).await else { return Ok(entrant) };
    let events = agent.store.path(&session.head, None, LAST_EVENTS).await?;
    for event in events.into_iter().filter(|event| event.session == session.summary.id) {
        match event.body {
            EventBody::Assistant(reply) => entrant.answer = reply.text().chars().take(ANSWER_CHARS).collect(),
            EventBody::TurnEnd(end) => (entrant.status, entrant.error) = (Some(end.status), end.error),
            EventBody::User(_) => (entrant.status, entrant.error) = (None, None),
            _ => {}
        }
    }
    Ok(Entrant {
        model: session.model,
        activity: session.summary.activity,
        totals: session.totals,
        ..entrant
    })
}

pub async fn apply_winner(agent: &Arc<Agent>, call: ApplyWinner) -> Result<Operation> {
    let winner = status::find(agent, &call.branch).await?;
    let race = winner.race.as_ref().ok_or_else(|| Error::invalid("That branch is in no race."))?;
    let mut plan = act::Plan::new(BranchAction::Apply { force: call.force });
    plan.whole = !call.force;
    let mut entries = vec![plan.entry(&winner)?];
    for other in entrants(agent, race).await? {
        if other.id != winner.id && !other.is_removed() {
            let mut discard = act::Plan::new(BranchAction::Discard).entry(&other)?;
            discard.operation.after = Some(entries[0].operation.id.clone());
            entries.push(discard);
        }
    }
    // The winner has landed either way, and the journal says why an entrant had to stay.
    journal::begin_all(agent, entries, None).await?.remove(0).outcome()
}
