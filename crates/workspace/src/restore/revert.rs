//! Making one change to a path that others may have changed too.

use coppice_protocol::{Result, SkipReason, UncoveredReason};

use crate::{
    lines,
    state::{Change, Id, State},
    store::Store,
};

/// The state that `change` leads to from `present`, keeping whatever else happened to the path.
pub(super) fn three_ways(store: &Store, present: State, change: Change) -> Result<Result<State, SkipReason>> {
    use State::*;
    Ok(Ok(match (present, change.before, change.after) {
        (_, before, after) if before == after => present,
        (_, _, after) if !present.is_known() || !after.is_known() => return Ok(Err(SkipReason::NotCovered)),
        (_, before, after) if present == before || present == after => after,
        (Folder { .. }, Uncovered(UncoveredReason::Unreadable), after @ Folder { .. }) => after,
        (File { .. } | Link { .. } | Folder { .. }, Uncovered(_), _) => {
            return Ok(Err(SkipReason::NotCovered));
        }
        // A folder's mode is no reason to keep it, or to bring it back.
        (Folder { .. } | Absent, Folder { .. }, Folder { .. }) | (Folder { .. }, _, Folder { .. }) => present,
        (Folder { .. }, Folder { .. }, after) => after,
        (File { id, mode }, File { id: base, mode: base_mode }, File { id: wanted, mode: wanted_mode }) => {
            let Some(mode) = pick(base_mode, mode, wanted_mode) else { return Ok(Err(SkipReason::Conflict)) };
            return Ok(merge(store, base, id, wanted)?.map(|id| File { id, mode }));
        }
        _ => return Ok(Err(SkipReason::Conflict)),
    }))
}

/// The side that changed, unless both did and differently.
fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

fn merge(store: &Store, base: Id, present: Id, wanted: Id) -> Result<Result<Id, SkipReason>> {
    if let Some(id) = pick(base, present, wanted) {
        return Ok(Ok(id));
    }
    let (Some(base), Some(ours), Some(theirs)) =
        (store.try_content(base)?, store.try_content(present)?, store.try_content(wanted)?)
    else {
        return Ok(Err(SkipReason::Damaged));
    };
    let is_text = [&base, &ours, &theirs].iter().all(|bytes| lines::is_text(bytes));
    match is_text.then(|| lines::merge(&base, &ours, &theirs)).flatten() {
        Some(merged) => store.put(merged, Some(present)).map(Ok),
        None => Ok(Err(SkipReason::Conflict)),
    }
}
