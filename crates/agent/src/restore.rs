//! Taking conversation and files back together.
//!
//! The two halves are in two databases. The move of the head is journaled first, the files are
//! restored under the same id, and the move is committed last. After a crash, recovery commits the
//! move exactly when the restore landed, so the two never disagree.

use std::sync::Arc;

use coppice_db::new_id;
use coppice_protocol::{
    Activity, ApplyRestore, Error, ErrorCode, Event, EventBody, EventId, FileAction, FileChoices,
    RestoreReport, RestoreTarget, RestoreWarning, Result, RewindScope, SessionId,
};
use coppice_store::{Move, Session};
use coppice_workspace::{Goal, Plan};

use crate::{Agent, Signal, agent::busy};

/// What a target comes to.
struct Course {
    /// The session whose log gets the move.
    session: Session,
    head_move: Move,
    goal: Option<Goal>,
    /// The session to go on in, when it is neither that one nor a new fork.
    returns_to: Option<SessionId>,
    draft: Option<String>,
}

impl Course {
    /// Changes nothing yet.
    fn staying(session: Session) -> Self {
        let head_move = Move {
            id: new_id(),
            session: session.summary.id.clone(),
            landing: session.summary.id.clone(),
            from: session.head.clone(),
            to: session.head.clone(),
            model_before: session.model.clone(),
            model_after: None,
            reverses: None,
            files: None,
            messages: 0,
        };
        Self { session, head_move, goal: None, returns_to: None, draft: None }
    }
}

fn ids(events: &[Event]) -> Vec<EventId> {
    events.iter().map(|event| event.id.clone()).collect()
}

fn union(mut some: Vec<EventId>, others: Vec<EventId>) -> Vec<EventId> {
    some.extend(others);
    some.sort();
    some.dedup();
    some
}

impl Agent {
    /// The user messages whose steps count as the session's: inherited ones, and those on any of its lines.
    pub async fn messages_of(&self, session: &SessionId) -> Result<Vec<EventId>> {
        let on_path = self.store.user_messages(&self.store.session(session).await?.head).await?;
        Ok(union(ids(&on_path), self.store.messages_since(session, 0).await?))
    }

    pub async fn preview_restore(
        self: &Arc<Self>,
        target: &RestoreTarget,
        choices: &FileChoices,
    ) -> Result<RestoreReport> {
        Ok(self.plan_restore(&self.course(target).await?, choices).await?.0)
    }

    pub async fn apply_restore(self: &Arc<Self>, request: ApplyRestore) -> Result<RestoreReport> {
        // In a task of its own: a client that goes away must not leave it half done.
        let agent = self.clone();
        let restoring = self.tasks.spawn(async move {
            let session = request.target.session();
            let lock = agent.claim(session).await?.ok_or_else(busy)?;
            let report = agent.restore_locked(&request).await;
            drop(lock);
            agent.wake(session).await?;
            report
        });
        restoring.await.map_err(Error::internal)?
    }

    async fn restore_locked(self: &Arc<Self>, request: &ApplyRestore) -> Result<RestoreReport> {
        let course = self.course(&request.target).await?;
        let (mut report, plan) = self.plan_restore(&course, &request.choices).await?;
        if request.token.as_ref().is_some_and(|token| *token != report.token) {
            return Err(Error::new(
                ErrorCode::StalePreview,
                "Something changed after the preview, so nothing was restored.",
            )
            .with_hint("Look at the new preview."));
        }
        let Course { session: Session { summary, .. }, mut head_move, returns_to, .. } = course;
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
        let go_on_in = returns_to.unwrap_or(head_move.landing);
        self.signal(Signal::Changed(summary.id));
        self.signal(Signal::Changed(go_on_in.clone()));
        Ok(RestoreReport { applied: true, session: Some(go_on_in), ..report })
    }

    async fn plan_restore(
        self: &Arc<Self>,
        course: &Course,
        choices: &FileChoices,
    ) -> Result<(RestoreReport, Option<Plan>)> {
        let Course { session, head_move, .. } = course;
        let divergence = self.store.divergence(&head_move.from, &head_move.to).await?;
        let mut warnings = self.running_warnings(session).await?;
        let mut choices = choices.clone();
        for plugin in self.enabled_plugins() {
            let part = plugin.rewind_part(self, session, &divergence.left).await?;
            warnings.extend(part.notes.into_iter().map(|text| RestoreWarning::Plugin { text }));
            choices.untick.extend(part.keep);
        }
        let plan = match &course.goal {
            Some(goal) => Some(self.workspace(&session.summary.workspace).await?.plan(goal, &choices).await?),
            None => None,
        };
        warnings.extend(plan.iter().flat_map(|plan| plan.warnings.clone()));
        let report = RestoreReport {
            applied: false,
            session: Some(session.summary.id.clone()),
            files: plan.as_ref().map(|plan| plan.files.clone()).unwrap_or_default(),
            withdrawn: divergence.left.len() as u32,
            returned: divergence.entered.len() as u32,
            forks: head_move.landing != head_move.session,
            draft: course.draft.clone(),
            warnings,
            token: format!(
                "{}.{}.{}",
                head_move.from,
                head_move.to,
                plan.as_ref().map_or("", |plan| &plan.token)
            ),
        };
        Ok((report, plan))
    }

    async fn running_warnings(&self, session: &Session) -> Result<Vec<RestoreWarning>> {
        let running = self.store.unfinished_sessions().await?.into_iter().map(|other| other.summary);
        let beside = running
            .filter(|other| other.workspace == session.summary.workspace && other.id != session.summary.id);
        let own = (session.summary.activity != Activity::Idle).then_some(RestoreWarning::Running);
        Ok(own
            .into_iter()
            .chain(beside.map(|other| RestoreWarning::OtherSessionRunning { title: other.title }))
            .collect())
    }

    async fn course(&self, target: &RestoreTarget) -> Result<Course> {
        let course = Course::staying(self.store.session(target.session()).await?);
        match target {
            RestoreTarget::Rewind { message, scope, fork, .. } => {
                self.rewind(course, message, *scope, *fork).await
            }
            RestoreTarget::Redo { .. } => self.redo(course).await,
            RestoreTarget::Resume { tip, .. } => self.resume(course, tip).await,
        }
    }

    async fn rewind(
        &self,
        mut course: Course,
        target: &EventId,
        scope: RewindScope,
        fork: bool,
    ) -> Result<Course> {
        let event = self.store.event(target).await?;
        let (EventBody::User(message), Some(parent)) = (event.body, event.parent) else {
            return Err(Error::invalid(format!(
                "{target} is not a message of yours, so there is no rewinding to it."
            )));
        };
        let path = self.store.divergence(&course.session.head, &parent).await.ok();
        let withdrawn =
            path.map(|path| ids(&path.left)).filter(|withdrawn| withdrawn.first() == Some(target));
        let withdrawn = withdrawn
            .ok_or_else(|| Error::not_found(format!("The message {target} is not in this conversation.")))?;
        if scope != RewindScope::Files {
            course.head_move.to = parent;
            course.head_move.model_after = message.model.filter(|_| course.session.model.is_some());
            course.draft = Some(message.text);
        }
        if scope != RewindScope::Chat {
            let undo =
                union(withdrawn, self.store.messages_since(&course.head_move.session, event.seq).await?);
            course.goal = Some(Goal::Steps { undo, redo: Vec::new() });
        }
        if fork {
            course.head_move.landing = new_id();
        }
        Ok(course)
    }

    async fn redo(&self, mut course: Course) -> Result<Course> {
        let id = &course.head_move.session;
        let last = self.store.last_undoable_move(id).await?;
        let last = last.ok_or_else(|| Error::not_found("There is nothing to redo in this session."))?;
        let source_remains = last.landing != last.session && self.store.session(&last.session).await.is_ok();
        if source_remains {
            // A fork took nothing from its source, so only the files have to come back.
            course.returns_to = Some(last.session);
        } else if last.from != last.to {
            if course.session.head != last.to {
                course.head_move.landing = new_id();
            }
            course.head_move.to = last.from;
            course.head_move.model_after = last.model_before;
        }
        course.goal = last.files.map(|_| Goal::Reverse(last.id.clone()));
        course.head_move.reverses = Some(last.id);
        Ok(course)
    }

    async fn resume(&self, mut course: Course, tip: &EventId) -> Result<Course> {
        if !self.store.lines(&course.head_move.session).await?.iter().any(|line| line.tip == *tip) {
            return Err(Error::not_found("This session has no such abandoned line."));
        }
        let path = self.store.divergence(&course.session.head, tip).await?;
        course.goal = Some(Goal::Steps { undo: ids(&path.left), redo: ids(&path.entered) });
        course.head_move.to = tip.clone();
        Ok(course)
    }
}
