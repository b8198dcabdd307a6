//! Branches: a git worktree with a child session, and races between several. `docs/branches.md`
//! describes the behaviour. Its state is in tables, so a rewind takes no branch back.

mod act;
mod ancestry;
mod apply;
mod arrivals;
mod byproducts;
mod carry;
mod check;
mod commit;
mod create;
mod disk;
mod guard;
mod incoming;
mod journal;
mod merge;
mod places;
mod preview;
mod race;
mod removal;
mod source;
mod status;
mod tools;
mod trees;
pub(crate) mod worktree;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, CallView, Plugin, PluginRequest, RewindPart, Ruling, Signal, StepContext,
};
use coppice_protocol::{
    Branch, BranchAction, BranchRequest, BranchStart, Caller, Context, Event, EventBody, Operation,
    OperationId, Result, SessionEdit, SessionId, TurnStatus, Update, route,
};
use coppice_store::Session;
use serde_json::Value;

use crate::git_program as git;

const ID: &str = "branches";

pub struct Branches;

#[async_trait]
impl Plugin for Branches {
    fn about(&self) -> About {
        About { id: ID, name: "Branches", summary: "Tries ideas in git worktrees, alone or in a race." }
    }

    async fn start(&self, agent: &Arc<Agent>) -> Result<()> {
        journal::sweep(agent).await.map(drop)
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        tools::all()
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        let request = request.parse()?;
        if only_for_a_person(&request) {
            caller.must_be_person()?;
        }
        route! { request, BranchRequest {
            ListBranches(_) => status::list(agent).await?,
            InspectSource(call) => source::inspect(agent, &call.session).await?,
            CreateBranch(call) => made(agent, create::create(agent, &call).await?).await?,
            ForkConversation(call) => source::fork(agent, call).await?,
            GetBranchStatus(call) => status::status(agent, status::find(agent, &call.branch).await?).await?,
            PreviewBranchAction(call) => preview::preview(agent, call).await?,
            ActOnBranch(call) => act::act(agent, &call, None).await?.outcome()?,
            RecoverOperation(call) => recover(agent, &call.operation).await?.outcome()?,
            AskToResolve(call) => merge::ask_to_resolve(agent, &call.branch).await?,
            UnarchiveBranch(call) => unarchive(agent, &status::find(agent, &call.branch).await?).await?,
            StartRace(call) => race::start(agent, call).await?,
            GetStandings(call) => race::standings(agent, &call.race).await?,
            RunRaceCheck(call) => check::start(agent, status::find(agent, &call.branch).await?).await?,
            ApplyWinner(call) => race::apply_winner(agent, call).await?,
        }}
    }

    async fn admit(&self, agent: &Arc<Agent>, session: &Session) -> Result<()> {
        guard::admit(agent, session).await
    }

    async fn guard(&self, call: &CallView<'_>) -> Result<Ruling> {
        guard::guard(call.agent, call.session, call.access).await.map(|()| Ruling::Pass)
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        Ok(guard::briefing(step).await?.into_iter().chain(arrivals::news(step).await?).collect())
    }

    async fn rewind_part(
        &self,
        agent: &Arc<Agent>,
        session: &Session,
        withdrawn: &[Event],
    ) -> Result<RewindPart> {
        let notes = arrivals::notes(agent, session, withdrawn).await?;
        Ok(RewindPart { notes, ..RewindPart::default() })
    }

    async fn react(&self, agent: &Arc<Agent>, event: &Event) {
        if matches!(&event.body, EventBody::TurnEnd(end) if end.status == TurnStatus::Completed)
            && let Ok(Some(branch)) = agent.store.branch_of(&event.session).await
        {
            let _ = check::start(agent, branch).await;
        }
    }
}

fn only_for_a_person(request: &BranchRequest) -> bool {
    use BranchRequest::*;
    match request {
        ActOnBranch(call) => call.action != BranchAction::Check,
        RecoverOperation(_) | AskToResolve(_) | StartRace(_) | RunRaceCheck(_) | ApplyWinner(_) => true,
        _ => false,
    }
}

async fn made(agent: &Agent, creation: Operation) -> Result<Branch> {
    status::find(agent, &creation.outcome()?.branch).await
}

async fn recover(agent: &Arc<Agent>, id: &OperationId) -> Result<Operation> {
    let journal::Recovery { operation, first_plan, performed: creations } =
        journal::recover(agent, id).await?;
    if let Some(race) =
        serde_json::from_value::<create::Plan>(first_plan).ok().and_then(|plan| plan.branch.race)
    {
        // Someone may have worked in an entrant since, so a recovery never calls the race off.
        if let Some(error) = creations.iter().find_map(|creation| creation.error.clone()) {
            return Err(error);
        }
        race::settle(agent, &race, creations).await?;
    }
    Ok(operation)
}

async fn unarchive(agent: &Agent, branch: &Branch) -> Result<()> {
    agent.edit_session(&branch.own.session, &SessionEdit::Archived(false)).await?;
    if !branch.is_removed() {
        agent.store.open_workspace(&places::workspace(branch).to_string_lossy()).await?;
        agent.signal(Signal::Publish(Update::Workspaces(agent.store.workspaces(false).await?)));
    }
    Ok(())
}

/// A worktree and its workspace for `session`, which the caller creates. Asking again gives the same one.
pub async fn worktree_for(
    agent: &Arc<Agent>,
    source: &Session,
    session: &SessionId,
    name: &str,
) -> Result<Branch> {
    if let Some(branch) = agent.store.branch_of(session).await? {
        return Ok(branch);
    }
    for unfinished in journal::sweep(agent).await? {
        let plan =
            serde_json::from_value::<create::Plan>(agent.store.journal_entry(&unfinished.id).await?.plan);
        if plan.is_ok_and(|plan| plan.branch.own.session == *session) {
            return made(agent, journal::recover(agent, &unfinished.id).await?.operation).await;
        }
    }
    let name = coppice_store::excerpt(name, coppice_protocol::MAX_BRANCH_NAME_CHARS - 1);
    let mut plan =
        create::Plan::new(agent, source, &name, &BranchStart { blank: true, ..BranchStart::default() })
            .await?;
    (plan.branch.own.session, plan.child) = (session.clone(), None);
    made(agent, plan.begin(agent, None).await?).await
}
