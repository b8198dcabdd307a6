//! Changes to a work state.

use coppice_protocol::{
    Error, ErrorCode, RecordAuthor, Result, WorkEdit, WorkItem, WorkKind, WorkState, WorkStatus,
};

use crate::notes::one_line;

pub const MAX_CHARS: usize = 2000;
const MAX_ITEMS: usize = 500;

fn checked(text: &str) -> Result<String> {
    let text = one_line(text);
    match text.chars().count() {
        0 => Err(Error::invalid("The text is empty.")),
        1..=MAX_CHARS => Ok(text),
        _ => Err(Error::new(ErrorCode::TooLarge, format!("An entry takes at most {MAX_CHARS} characters."))
            .with_hint("Put the detail in a file, and name the file.")),
    }
}

fn date(text: &str) -> Result<String> {
    let date: Result<jiff::civil::Date, _> = text.trim().parse();
    date.map(|date| date.to_string()).map_err(|_| {
        Error::invalid(format!("\"{text}\" is not a date.")).with_hint("Write it as YYYY-MM-DD.")
    })
}

pub fn status(name: &str) -> Result<WorkStatus> {
    WorkStatus::ALL.into_iter().find(|status| status.name().eq_ignore_ascii_case(name.trim())).ok_or_else(
        || {
            Error::invalid(format!("\"{name}\" is not a status."))
                .with_hint("Use planned, active, blocked, paused or done.")
        },
    )
}

/// A bare number names a next step.
fn find(state: &WorkState, id: &str) -> Result<usize> {
    let id = id.trim().to_lowercase();
    let id = if id.parse::<u32>().is_ok() { format!("n{id}") } else { id };
    state.items.iter().position(|item| item.id == id).ok_or_else(|| {
        Error::not_found(format!("The work state has no entry \"{id}\"."))
            .with_hint("`show` lists the entries with their ids.")
    })
}

/// Answers with the id of the item, which is the old one if the same is there already.
pub fn add(state: &mut WorkState, kind: WorkKind, text: &str, author: &RecordAuthor) -> Result<String> {
    let text = checked(text)?;
    if let Some(same) = state.of_kind(kind).find(|item| item.text == text && !item.done) {
        return Ok(same.id.clone());
    }
    state.items.retain(|item| !(kind.is_single() && item.kind == kind));
    if state.items.len() >= MAX_ITEMS {
        let oldest_done = state.items.iter().position(|item| item.done).ok_or_else(|| {
            Error::new(ErrorCode::TooLarge, format!("The work state holds {MAX_ITEMS} open entries."))
                .with_hint("Remove some, or clear it.")
        })?;
        state.items.remove(oldest_done);
    }
    // New work after the end of the last, which would otherwise never be briefed.
    if matches!(kind, WorkKind::Goal | WorkKind::Next) && state.status == WorkStatus::Done {
        state.status = WorkStatus::Active;
    }
    let number = state.numbers.entry(kind).or_default();
    *number += 1;
    let id = format!("{}{number}", &kind.name()[..1]);
    let (author, time) = (author.clone(), coppice_db::now());
    state.items.push(WorkItem {
        id: id.clone(),
        kind,
        text,
        done: false,
        deadline: None,
        deliverable: None,
        author,
        time,
    });
    Ok(id)
}

pub fn apply(state: &mut WorkState, edit: &WorkEdit, author: &RecordAuthor) -> Result<String> {
    Ok(match edit {
        WorkEdit::Add { kind, text, deadline, deliverable } => {
            let id = add(state, *kind, text, author)?;
            let at = find(state, &id)?;
            let item = &mut state.items[at];
            let given = |text: &Option<String>| {
                text.clone().filter(|text| *kind == WorkKind::Next && !text.is_empty())
            };
            item.deadline = given(deadline).as_deref().map(date).transpose()?.or(item.deadline.take());
            item.deliverable =
                given(deliverable).as_deref().map(checked).transpose()?.or(item.deliverable.take());
            format!("Recorded {id}: {}", item.text)
        }
        WorkEdit::Reword { id, was, text } => {
            let at = find(state, id)?;
            let item = &mut state.items[at];
            if item.text != *was {
                return Err(Error::new(
                    ErrorCode::StalePreview,
                    format!("Someone changed it to: {}", item.text),
                ));
            }
            (item.text, item.author, item.time) = (checked(text)?, author.clone(), coppice_db::now());
            format!("Reworded {}.", item.id)
        }
        WorkEdit::Done { id, done } => {
            let at = find(state, id)?;
            let item = &mut state.items[at];
            if !item.kind.can_be_done() {
                return Err(Error::invalid(format!("{} is not a next step or an unresolved item.", item.id)));
            }
            item.done = *done;
            format!("{} {}: {}", if *done { "Completed" } else { "Reopened" }, item.id, item.text)
        }
        WorkEdit::Remove { id } => {
            let item = state.items.remove(find(state, id)?);
            format!("Removed {}: {}", item.id, item.text)
        }
        WorkEdit::Status { status } => {
            state.status = *status;
            format!("The status is {}.", status.name())
        }
        WorkEdit::Clear => {
            state.items.clear();
            state.status = WorkStatus::default();
            "Cleared the work state. `/checkpoint undo` brings it back.".into()
        }
        WorkEdit::Undo { .. } => return Err(Error::internal("An undo needs the history.")),
    })
}

/// Undoes the change from `before` to `after`, except where someone has changed the same since.
pub fn take_back(state: &mut WorkState, before: &WorkState, after: &WorkState) {
    if state.status == after.status {
        state.status = before.status;
    }
    let has = |state: &WorkState, id: &str| state.items.iter().position(|item| item.id == id);
    for written in after.items.iter().filter(|item| !before.items.contains(item)) {
        let Some(at) = state.items.iter().position(|item| item == written) else { continue };
        match has(before, &written.id) {
            Some(earlier) => state.items[at] = before.items[earlier].clone(),
            None => drop(state.items.remove(at)),
        }
    }
    for (at, removed) in before.items.iter().enumerate().filter(|(_, item)| has(after, &item.id).is_none()) {
        let is_replaced = removed.kind.is_single() && state.of_kind(removed.kind).next().is_some();
        if !is_replaced && has(state, &removed.id).is_none() {
            state.items.insert(at.min(state.items.len()), removed.clone());
        }
    }
}
