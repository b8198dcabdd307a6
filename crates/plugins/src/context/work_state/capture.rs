//! Following a session's goal and todos, with no model.

use std::collections::HashMap;

use coppice_agent::{Fold, StepContext};
use coppice_protocol::{
    Event, EventBody, EventId, GoalState, GoalStatus, RecordAuthor, RecordRole, Result, SessionId,
    SessionState, TodoList, TodoStatus, WorkKind, WorkState, WorkStatus,
};
use coppice_store::{excerpt, records::RecordKey};
use parking_lot::Mutex;
use serde::Deserialize;

use super::{edit, key};
use crate::notes::one_line;

/// Of one todo list.
const MAX_OPEN_STEPS: usize = 5;

#[derive(Clone)]
enum Change {
    Goal(String, WorkStatus),
    Todos(TodoList),
}

/// The last change of the goal and of the todos, each with its place in the log.
#[derive(Default)]
struct Changes {
    turn: Option<EventId>,
    last: [Option<(i64, Change, RecordAuthor)>; 2],
}

impl Fold for Changes {
    fn apply(&mut self, event: &Event) {
        let (slot, change) = match &event.body {
            EventBody::User(_) => return self.turn = Some(event.id.clone()),
            EventBody::State { key, value } if key == TodoList::KEY => {
                (1, Change::Todos(TodoList::deserialize(value).unwrap_or_default()))
            }
            EventBody::State { key, value } if key == GoalState::KEY => {
                let Ok(GoalState { goal: Some(goal) }) = GoalState::deserialize(value) else { return };
                let status = match goal.status {
                    GoalStatus::Active => WorkStatus::Active,
                    GoalStatus::Paused | GoalStatus::OutOfBudget => WorkStatus::Paused,
                    GoalStatus::Blocked => WorkStatus::Blocked,
                    GoalStatus::Complete => WorkStatus::Done,
                };
                // A goal is logged again each round, which must not undo what someone wrote meanwhile.
                if matches!(&self.last[0], Some((_, Change::Goal(text, was), _)) if *text == goal.objective && *was == status)
                {
                    return;
                }
                (0, Change::Goal(goal.objective, status))
            }
            _ => return,
        };
        let author = RecordAuthor {
            role: RecordRole::Captured,
            session: Some(event.session.clone()),
            message: self.turn.clone(),
        };
        self.last[slot] = Some((event.seq, change, author));
    }
}

#[derive(Default)]
pub struct Capture {
    /// How far each session's log is taken in. It saves a query at every step.
    seen: Mutex<HashMap<SessionId, i64>>,
}

impl Capture {
    pub async fn catch_up(&self, step: &StepContext<'_>) -> Result<()> {
        let (store, summary) = (&step.agent.store, &step.session.summary);
        let seen = self.seen.lock().get(&summary.id).copied().unwrap_or_default();
        let new: Vec<_> = step.conversation.fold(|changes: &Changes| {
            let last = changes.last.iter().flatten();
            last.filter(|(seq, _, author)| *seq > seen && author.session.as_ref() == Some(&summary.id))
                .cloned()
                .collect()
        });
        let Some(newest) = new.iter().map(|(seq, ..)| *seq).max() else { return Ok(()) };
        self.seen.lock().insert(summary.id.clone(), newest);
        let cursor =
            RecordKey { kind: "work-capture", scope: summary.workspace.as_str(), id: summary.id.as_str() };
        let taken: i64 = store.record_value(cursor).await?;
        for (_, change, author) in new.iter().filter(|(seq, ..)| *seq > taken) {
            store
                .change_record(key(&summary.workspace), author, |state| take_in(state, change, author))
                .await?;
        }
        let advance = |taken: &mut i64| {
            *taken = newest.max(*taken);
            Ok(())
        };
        store.change_record(cursor, &RecordAuthor::OTHER, advance).await
    }
}

fn fitted(text: &str) -> String {
    excerpt(&one_line(text), edit::MAX_CHARS - 1)
}

fn take_in(state: &mut WorkState, change: &Change, author: &RecordAuthor) -> Result<()> {
    let list = match change {
        Change::Goal(text, status) => {
            edit::add(state, WorkKind::Goal, &fitted(text), author)?;
            state.status = *status;
            return Ok(());
        }
        Change::Todos(list) => &list.todos,
    };
    let todos = |done: bool| {
        let todos = list.iter().filter(|todo| (todo.status == TodoStatus::Completed) == done);
        todos.map(|todo| fitted(&todo.content)).filter(|text| !text.is_empty()).collect::<Vec<_>>()
    };
    let (open, completed) = (todos(false), todos(true));
    let mut is_followed = false;
    state.items.retain_mut(|item| {
        if item.kind != WorkKind::Next {
            return true;
        }
        let is_own = item.author.role == RecordRole::Captured && item.author.session == author.session;
        is_followed |= is_own;
        item.done |= completed.contains(&item.text);
        !is_own || item.done || open.contains(&item.text)
    });
    if open.len() >= 2 || is_followed {
        for text in open.iter().take(MAX_OPEN_STEPS) {
            edit::add(state, WorkKind::Next, text, author)?;
        }
        if state.status == WorkStatus::Planned {
            state.status = WorkStatus::Active;
        }
    }
    Ok(())
}
