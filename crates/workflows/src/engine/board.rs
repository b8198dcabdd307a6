//! The task board. Every change names the revision that it saw, and a claim is a lease.

use coppice_db::now;
use coppice_protocol::{BoardStatus, BoardTask, Error, ErrorCode, Result};

use super::{HOST, Run, journal::Entry};

const MAX_TASKS: usize = 5000;

pub enum TaskChange {
    Claim,
    Release,
    /// `None` leaves a field as it is. An owner's edit renews its lease.
    Edit {
        subject: Option<String>,
        description: Option<String>,
        write_scopes: Option<Vec<String>>,
        priority: Option<i64>,
    },
    SetDependencies(Vec<String>),
    Complete,
    Reopen,
    Reassign(String),
    Delete,
}

fn conflict(message: String) -> Error {
    Error::new(ErrorCode::Rejected, message).with_hint("Read the task again before you change it.")
}

fn find<'a>(tasks: &'a [BoardTask], id: &str) -> Result<&'a BoardTask> {
    let found = tasks.iter().find(|task| task.id == id && task.status != BoardStatus::Deleted);
    found.ok_or_else(|| Error::not_found(format!("There is no task \"{id}\".")))
}

fn blocker<'a>(tasks: &[BoardTask], task: &'a BoardTask) -> Option<&'a String> {
    task.blocked_by
        .iter()
        .find(|id| find(tasks, id).is_ok_and(|other| other.status != BoardStatus::Completed))
}

fn check_dependencies(tasks: &[BoardTask], task: &BoardTask) -> Result<()> {
    task.blocked_by
        .iter()
        .try_for_each(|id| if *id == task.id { Ok(()) } else { find(tasks, id).map(drop) })?;
    let (mut ahead, mut seen) =
        (task.blocked_by.iter().collect::<Vec<_>>(), std::collections::HashSet::new());
    while let Some(id) = ahead.pop() {
        if *id == task.id {
            return Err(Error::invalid(format!("The task {id} would wait for itself.")));
        }
        if seen.insert(id) {
            ahead.extend(find(tasks, id).into_iter().flat_map(|other| &other.blocked_by));
        }
    }
    Ok(())
}

fn has_expired(task: &BoardTask, time: i64) -> bool {
    task.status == BoardStatus::InProgress && task.lease_until.is_some_and(|until| until <= time)
}

/// The task after `by` has changed it at `time`. A member's claim lasts `lease_ms`.
fn changed(
    tasks: &[BoardTask],
    old: &BoardTask,
    by: &str,
    change: &TaskChange,
    time: i64,
    lease_ms: i64,
) -> Result<BoardTask> {
    let (id, expired) = (&old.id, has_expired(old, time));
    let owner = old.owner.as_deref().filter(|_| old.status == BoardStatus::InProgress);
    let is_claim = matches!(change, TaskChange::Claim);
    match owner {
        Some(owner) if owner == by && expired && !is_claim => {
            return Err(conflict(format!("Your claim on {id} has expired.")));
        }
        Some(owner) if !expired && (is_claim || owner != by && by != HOST) => {
            return Err(conflict(format!("{id} belongs to {owner}.")));
        }
        _ => {}
    }
    let mut task = BoardTask { revision: old.revision + 1, ..old.clone() };
    let lease = |owner: &str| (owner != HOST).then_some(time + lease_ms);
    let mut hand_to = |owner: &str| match (old.status, blocker(tasks, old)) {
        (BoardStatus::Completed, _) => Err(conflict(format!("{id} is complete."))),
        (_, Some(blocker)) => Err(conflict(format!("{id} is blocked by {blocker}."))),
        _ => {
            (task.status, task.owner, task.lease_until) =
                (BoardStatus::InProgress, Some(owner.into()), lease(owner));
            task.claims += 1;
            Ok(())
        }
    };
    match change {
        TaskChange::Claim => hand_to(by)?,
        TaskChange::Reassign(owner) => hand_to(owner)?,
        TaskChange::Complete if owner != Some(by) && by != HOST => {
            return Err(conflict(format!("Claim {id} before you complete it.")));
        }
        TaskChange::Complete => (task.status, task.lease_until) = (BoardStatus::Completed, None),
        TaskChange::Release if owner.is_none() => return Err(conflict(format!("Nobody has claimed {id}."))),
        TaskChange::Release | TaskChange::Reopen => {
            (task.status, task.owner, task.lease_until) = (BoardStatus::Pending, None, None)
        }
        TaskChange::Edit { subject, description, write_scopes, priority } => {
            task.subject = subject.clone().unwrap_or(task.subject);
            task.description = description.clone().unwrap_or(task.description);
            task.write_scopes = write_scopes.clone().unwrap_or(task.write_scopes);
            task.priority = priority.unwrap_or(task.priority);
            task.lease_until = if owner == Some(by) { lease(by) } else { task.lease_until };
        }
        TaskChange::SetDependencies(ids) => {
            task.blocked_by.clone_from(ids);
            check_dependencies(tasks, &task)?;
        }
        TaskChange::Delete => task.status = BoardStatus::Deleted,
    }
    Ok(task)
}

impl Run {
    /// Without the deleted ones, oldest first.
    pub fn tasks(&self) -> Vec<BoardTask> {
        self.state().tasks.iter().filter(|task| task.status != BoardStatus::Deleted).cloned().collect()
    }

    pub fn task(&self, id: &str) -> Result<BoardTask> {
        find(&self.state().tasks, id).cloned()
    }

    /// Those that can be claimed now.
    pub fn ready_tasks(&self) -> Vec<BoardTask> {
        let (state, time) = (self.state(), now());
        let is_free = |task: &&BoardTask| task.status == BoardStatus::Pending || has_expired(task, time);
        state
            .tasks
            .iter()
            .filter(is_free)
            .filter(|task| blocker(&state.tasks, task).is_none())
            .cloned()
            .collect()
    }

    /// It is given an id if it has none. Adding an id again changes nothing.
    pub async fn add_task(&self, task: BoardTask) -> Result<BoardTask> {
        if task.subject.trim().is_empty() {
            return Err(Error::invalid("A task needs a subject."));
        }
        let added = self.write_if(|state| {
            let is_taken = |id: &String| state.tasks.iter().any(|known| known.id == *id);
            if is_taken(&task.id) {
                return Ok(None);
            }
            if state.tasks.len() >= MAX_TASKS {
                return Err(Error::new(
                    ErrorCode::TooLarge,
                    format!("A board holds {MAX_TASKS} tasks at most."),
                ));
            }
            let fresh = (state.tasks.len() + 1..).map(|number| format!("task-{number}"));
            let id = std::iter::once(task.id.clone()).chain(fresh).find(|id| !id.is_empty() && !is_taken(id));
            let blank = BoardTask { owner: None, lease_until: None, claims: 0, ..task.clone() };
            let task =
                BoardTask { id: id.unwrap_or_default(), revision: 1, status: BoardStatus::Pending, ..blank };
            check_dependencies(&state.tasks, &task)?;
            Ok(Some(Entry::Task(task)))
        });
        match added.await? {
            Some(Entry::Task(task)) => Ok(task),
            _ => {
                // It may have been deleted since.
                let known = self.state().tasks.iter().find(|known| known.id == task.id).cloned();
                Ok(known.unwrap_or(task))
            }
        }
    }

    /// `by` is a member, or `host`, which may change any task and need not name a revision.
    pub async fn change_task(
        &self,
        by: &str,
        id: &str,
        revision: Option<u64>,
        change: TaskChange,
    ) -> Result<BoardTask> {
        let lease_ms = self.preset.lease_seconds.min(u32::MAX.into()) as i64 * 1000;
        let written = self.write_if(|state| {
            let task = find(&state.tasks, id)?;
            if revision.is_some_and(|seen| seen != task.revision) {
                return Err(conflict(format!("{id} has changed, and is now at revision {}.", task.revision)));
            }
            if let TaskChange::Reassign(owner) = &change
                && owner != HOST
                && state.member(owner).is_none_or(|member| member.fired)
            {
                return Err(Error::not_found(format!("The run has no member \"{owner}\".")));
            }
            changed(&state.tasks, task, by, &change, now(), lease_ms).map(|task| Some(Entry::Task(task)))
        });
        match written.await? {
            Some(Entry::Task(task)) => Ok(task),
            _ => self.task(id),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{TaskChange::*, *};

    fn task(id: &str, blocked_by: &[&str]) -> BoardTask {
        BoardTask {
            id: id.into(),
            blocked_by: blocked_by.iter().map(|id| (*id).into()).collect(),
            ..Default::default()
        }
    }

    #[test]
    fn a_claim_excludes_others_until_its_lease_ends_and_then_its_owner() {
        let held = changed(&[], &task("a", &[]), "ann", &Claim, 0, 100).unwrap();
        let at =
            |by, change, time| changed(&[], &held, by, &change, time, 100).map_err(|error| error.message);
        assert_eq!(at("bob", Claim, 99).unwrap_err(), "a belongs to ann.");
        assert_eq!(at("bob", Delete, 99).unwrap_err(), "a belongs to ann.");
        assert_eq!(at("ann", Complete, 99).unwrap().status, BoardStatus::Completed);
        assert_eq!(at("ann", Complete, 100).unwrap_err(), "Your claim on a has expired.");
        assert_eq!(at("bob", Complete, 100).unwrap_err(), "Claim a before you complete it.");
        assert_eq!(at("bob", Claim, 100).unwrap().owner.as_deref(), Some("bob"));
    }

    #[test]
    fn a_blocked_claim_and_a_cycle_are_refused() {
        let tasks = [task("a", &[]), task("b", &["a"]), task("c", &["b"])];
        let refusal =
            |at: usize, change| changed(&tasks, &tasks[at], "ann", &change, 0, 100).unwrap_err().message;
        assert_eq!(refusal(1, Claim), "b is blocked by a.");
        assert_eq!(refusal(0, SetDependencies(vec!["c".into()])), "The task a would wait for itself.");
        assert_eq!(refusal(0, SetDependencies(vec!["z".into()])), "There is no task \"z\".");
    }
}
