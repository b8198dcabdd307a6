//! What each kind of restore means for the conversation and for the files.

use coppice_db::new_id;
use coppice_protocol::{
    CheckpointId, Error, EventBody, EventId, RestoreTarget, Result, RewindScope, RollbackExtent, SessionId,
};
use coppice_store::{Move, Session};
use coppice_workspace::{Goal, Resumption};

use crate::{
    Agent,
    history::{ids, union},
};

/// What a target comes to.
pub(super) struct Course {
    /// The session whose log gets the move.
    pub session: Session,
    pub head_move: Move,
    pub goal: Option<Goal>,
    /// The session to go on in, when it is neither that one nor a new fork.
    pub returns_to: Option<SessionId>,
    pub draft: Option<(String, Vec<coppice_protocol::Image>)>,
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

pub(super) fn rollback_goal(checkpoint: &CheckpointId, extent: &RollbackExtent) -> Goal {
    let checkpoint = checkpoint.clone();
    match extent {
        RollbackExtent::Folder => Goal::Checkpoint(checkpoint),
        RollbackExtent::Step => Goal::OneStep { checkpoint, hunk: None },
        RollbackExtent::Hunk { path, index } => {
            Goal::OneStep { checkpoint, hunk: Some((path.clone(), *index)) }
        }
    }
}

impl Agent {
    pub(super) async fn course(&self, session: &SessionId, target: &RestoreTarget) -> Result<Course> {
        let mut course = Course::staying(self.store.session(session).await?);
        match target {
            RestoreTarget::Rewind { message, scope, fork, .. } => {
                self.rewind(course, message, *scope, *fork).await
            }
            RestoreTarget::Redo { .. } | RestoreTarget::UndoRollback { .. } => self.redo(course).await,
            RestoreTarget::RewindToStep { checkpoint, message, fork, .. } => {
                if let Some(message) = message {
                    course = self.rewind(course, message, RewindScope::Chat, *fork).await?;
                }
                let (undo, checkpoint) = (self.messages_of(session).await?, checkpoint.clone());
                Ok(Course { goal: Some(Goal::StepsAfter { undo, checkpoint }), ..course })
            }
            RestoreTarget::Rollback { checkpoint, extent, .. } => {
                Ok(Course { goal: Some(rollback_goal(checkpoint, extent)), ..course })
            }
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
        // A second try, for the files that the first one skipped.
        let is_retry = parent == course.session.head;
        let path =
            self.store.divergence(if is_retry { target } else { &course.session.head }, &parent).await.ok();
        let withdrawn =
            path.map(|path| ids(&path.left)).filter(|withdrawn| withdrawn.first() == Some(target));
        let withdrawn = withdrawn
            .ok_or_else(|| Error::not_found(format!("The message {target} is not in this conversation.")))?;
        if scope != RewindScope::Files {
            course.head_move.to = parent;
            course.head_move.model_after = message.model.filter(|_| course.session.model.is_some());
            course.draft = message.source.is_none().then_some((message.text, message.images));
        }
        if scope != RewindScope::Chat {
            let undo =
                union(withdrawn, self.store.messages_since(&course.head_move.session, event.seq).await?);
            course.goal = Some(Goal::Steps { undo });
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
        let session = &course.head_move.session;
        let line = self.store.lines(session).await?.into_iter().find(|line| line.tip == *tip);
        let line = line.ok_or_else(|| Error::not_found("This session has no such earlier line."))?;
        let path = self.store.divergence(&course.session.head, tip).await?;
        let (left_by, left_at) = self.store.move_away_from(session, tip).await?.unzip();
        course.goal = Some(Goal::Resume(Resumption {
            present: ids(&path.left),
            earlier: ids(&path.entered),
            others: self.messages_of(session).await?,
            left_by,
            left_at: left_at.unwrap_or(line.left_at),
        }));
        course.head_move.to = tip.clone();
        Ok(course)
    }
}
