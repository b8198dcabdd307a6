//! Taking conversation and files back together.
//!
//! The two halves are in two databases. The move of the head is journaled first, the files are
//! restored under the same id, and the move is committed last. After a crash, recovery commits the
//! move exactly when the restore landed, so the two never disagree.

mod course;
mod lost;
mod options;

use std::sync::Arc;

use coppice_db::new_id;
use coppice_protocol::{
    Activity, ApplyRestore, Error, ErrorCode, FileAction, FileChoices, RestoreReport, RestoreTarget,
    RestoreWarning, Result, SessionId, SkipReason, WorkspaceId,
};
use coppice_workspace::{Goal, Plan};
use course::{Course, rollback_goal};

use crate::{Agent, Signal, agent::busy};

fn check_consent(request: &ApplyRestore, report: &RestoreReport) -> Result<()> {
    if request.token.as_ref().is_some_and(|token| *token != report.token) {
        let message = "Something changed after the preview, so nothing was restored.";
        return Err(Error::new(ErrorCode::StalePreview, message).with_hint("Look at the new preview."));
    }
    // Someone who saw the preview has chosen to go on without that file.
    let damaged = report.files.iter().find(|file| file.reason == Some(SkipReason::Damaged));
    if let Some(file) = damaged.filter(|_| request.token.is_none()) {
        let message = format!("The saved content of {} is damaged, so nothing was restored.", file.path);
        return Err(Error::new(ErrorCode::Damaged, message)
            .with_hint("To restore the other files, confirm the preview in the window or at a terminal."));
    }
    Ok(())
}

impl Agent {
    pub async fn preview_restore(
        self: &Arc<Self>,
        target: &RestoreTarget,
        choices: &FileChoices,
    ) -> Result<RestoreReport> {
        if let Some(session) = target.session() {
            return Ok(self.plan_course(&self.course(session, target).await?, choices).await?.0);
        }
        let (workspace, goal) = self.goal_without_session(target).await?;
        Ok(self.plan_files(workspace, None, Some(&goal), choices).await?.0)
    }

    pub async fn apply_restore(self: &Arc<Self>, request: ApplyRestore) -> Result<RestoreReport> {
        // In a task of its own: a client that goes away must not leave it half done.
        let agent = self.clone();
        let restoring = self.tasks.spawn(async move {
            let Some(session) = request.target.session() else { return agent.restore_files(&request).await };
            agent.tasks.spawn(agent.clone().open_checkpoints(session.clone()));
            let lock = agent.claim_unless_running(session).await?.ok_or_else(busy)?;
            let report = agent.restore_session(session, &request).await;
            drop(lock);
            agent.wake(session).await?;
            report
        });
        restoring.await.map_err(Error::internal)?
    }

    /// Beside the work on the conversation. What fails here fails again where it is needed.
    async fn open_checkpoints(self: Arc<Self>, session: SessionId) -> Result<()> {
        let workspace = self.store.session(&session).await?.summary.workspace;
        if !self.workspace_store(&workspace).exists() {
            return Ok(());
        }
        self.workspace(&workspace).await?.catch_up().await
    }

    async fn restore_session(
        self: &Arc<Self>,
        session: &SessionId,
        request: &ApplyRestore,
    ) -> Result<RestoreReport> {
        let course = self.course(session, &request.target).await?;
        self.halt_for(&request.target, &course.head_move).await?;
        let (mut report, plan) = self.plan_course(&course, &request.choices).await?;
        check_consent(request, &report)?;
        let Course { session: before, mut head_move, returns_to, .. } = course;
        let summary = before.summary.clone();
        self.tell_plugins(&summary.workspace, &report, true).await?;
        let touched = report.files.iter().filter(|file| file.action != FileAction::Skip).count();
        head_move.files = plan.is_some().then_some(touched as u32);
        head_move.messages = report.withdrawn;
        self.store.intend_move(&head_move).await?;
        if let Some(plan) = plan {
            self.store.flush().await?;
            let workspace = self.workspace(&summary.workspace).await?;
            match workspace.apply(&head_move.id, plan, Some(&summary.id)).await {
                Ok(files) => report.files = files,
                // The move stays pending for `recover`, which asks the workspace what really happened.
                Err(error) => return self.recover(&summary.id).await.and(Err(error)),
            }
            self.signal(Signal::Files(summary.workspace));
        }
        self.store.commit_move(&head_move).await?;
        self.announce_move(&before, &head_move, &request.choices.options).await;
        let go_on_in = returns_to.unwrap_or(head_move.landing);
        self.signal(Signal::Changed(summary.id));
        self.signal(Signal::Changed(go_on_in.clone()));
        Ok(RestoreReport { applied: true, session: Some(go_on_in), ..report })
    }

    async fn restore_files(self: &Arc<Self>, request: &ApplyRestore) -> Result<RestoreReport> {
        let (workspace, goal) = self.goal_without_session(&request.target).await?;
        let (mut report, plan) = self.plan_files(workspace, None, Some(&goal), &request.choices).await?;
        check_consent(request, &report)?;
        self.tell_plugins(workspace, &report, true).await?;
        if let Some(plan) = plan {
            report.files = self.workspace(workspace).await?.apply(&new_id(), plan, None).await?;
        }
        self.signal(Signal::Files(workspace.clone()));
        if let Goal::Reverse(reversed) = &goal
            && let Some(session) = self.store.retire_move(reversed).await?
        {
            self.signal(Signal::Changed(session));
        }
        Ok(RestoreReport { applied: true, ..report })
    }

    async fn goal_without_session<'a>(&self, target: &'a RestoreTarget) -> Result<(&'a WorkspaceId, Goal)> {
        match target {
            RestoreTarget::Rollback { workspace, checkpoint, extent, .. } => {
                Ok((workspace, rollback_goal(checkpoint, extent)))
            }
            RestoreTarget::UndoRollback { workspace } => {
                let last = self.workspace(workspace).await?.last_rollback().await?;
                Ok((
                    workspace,
                    Goal::Reverse(last.ok_or_else(|| Error::not_found("There is no rollback to undo."))?),
                ))
            }
            _ => Err(Error::invalid("That needs a session.")),
        }
    }

    async fn plan_course(
        self: &Arc<Self>,
        course: &Course,
        choices: &FileChoices,
    ) -> Result<(RestoreReport, Option<Plan>)> {
        let Course { session, head_move, goal, draft, .. } = course;
        let divergence = self.store.divergence(&head_move.from, &head_move.to).await?;
        let (mut choices, mut notes) = (choices.clone(), Vec::new());
        let forks = head_move.landing != head_move.session;
        for plugin in self.enabled_plugins() {
            let part = plugin.rewind_part(self, session, &divergence.left).await?;
            let lines = part.fork_notes.filter(|_| forks).unwrap_or(part.notes);
            notes.extend(lines.into_iter().map(|text| RestoreWarning::Plugin { text }));
            choices.untick.extend(part.keep);
        }
        let leaves_newer = forks && head_move.reverses.is_some() && !divergence.left.is_empty();
        notes.extend(leaves_newer.then_some(RestoreWarning::NewerMessagesStay));
        let offers = self.offers(course, &divergence.left, &mut choices).await?;
        let summary = &session.summary;
        let (mut files, plan) =
            self.plan_files(&summary.workspace, Some(&summary.id), goal.as_ref(), &choices).await?;
        notes.retain(|note| !files.warnings.contains(note));
        files.options = options::shown(offers, &choices, &mut files.files);
        let running = (summary.activity != Activity::Idle).then_some(RestoreWarning::Running);
        let (draft, images) = draft.clone().unzip();
        let returns_to = match &course.returns_to {
            Some(source) => Some(self.store.session(source).await?.summary.title),
            None => None,
        };
        let report = RestoreReport {
            withdrawn: divergence.left.len() as u32,
            returned: divergence.entered.len() as u32,
            forks,
            returns_to,
            draft,
            draft_images: images.unwrap_or_default(),
            warnings: running.into_iter().chain(files.warnings).chain(notes).collect(),
            token: format!("{}.{}.{}", head_move.from, head_move.to, files.token),
            ..files
        };
        Ok((report, plan))
    }

    async fn plan_files(
        self: &Arc<Self>,
        workspace: &WorkspaceId,
        session: Option<&SessionId>,
        goal: Option<&Goal>,
        choices: &FileChoices,
    ) -> Result<(RestoreReport, Option<Plan>)> {
        let mut report = RestoreReport { session: session.cloned(), ..RestoreReport::default() };
        let Some(goal) = goal else { return Ok((report, None)) };
        let plan = self.workspace(workspace).await?.plan(goal, choices).await?;
        let uncovered = self.check_checkpoints(workspace, goal).await?;
        let running = self.store.unfinished_sessions().await?.into_iter().map(|other| other.summary);
        let beside = running.filter(|other| other.workspace == *workspace && Some(&other.id) != session);
        let beside = beside.map(|other| RestoreWarning::OtherSessionRunning { title: other.title });
        report.warnings = beside.chain(uncovered).chain(plan.warnings.clone()).collect();
        (report.files, report.token) = (plan.files.clone(), plan.token.clone());
        let notes = self.tell_plugins(workspace, &report, false).await?;
        report.warnings.extend(notes);
        Ok((report, Some(plan)))
    }

    /// Of the files that a restore would change.
    async fn tell_plugins(
        self: &Arc<Self>,
        workspace: &WorkspaceId,
        report: &RestoreReport,
        applies: bool,
    ) -> Result<Vec<RestoreWarning>> {
        let mut notes = Vec::new();
        for plugin in self.enabled_plugins() {
            notes.extend(plugin.restoring(self, workspace, &report.files, applies).await?);
        }
        Ok(notes.into_iter().map(|text| RestoreWarning::Plugin { text }).collect())
    }
}
