//! Reading the logs of an import one after another, apart from those that are here already.

use std::{
    collections::{HashMap, HashSet},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use coppice_protocol::{Error, OriginKind, Result, SessionId, Timestamp, Totals};
use coppice_store::imports::{Portable, Recording};

use super::{
    conveyor::{Conveyor, Parcel},
    find::Log,
    outlet::Outlet,
    scribe::Scribe,
};

/// Between a program's note of a prompt and Coppice's.
const SLACK_MS: Timestamp = 60_000;

pub struct Known {
    /// Of the files that were imported, by source. Empty to read them all again.
    pub stamps: HashMap<SessionId, String>,
    /// By the other program's id for the conversation.
    pub recordings: HashMap<String, Recording>,
}

/// False if it was stopped.
pub fn read_all(logs: Vec<Log>, known: &Known, mut conveyor: Conveyor) -> bool {
    // The sources that were passed over, and the sessions that stand for them.
    let (mut recorded, mut their_subagents) = (HashMap::new(), HashSet::new());
    for mut log in logs {
        if conveyor.is_stopped() {
            break;
        }
        let source = log.opening.id.clone();
        if let Some(origin) = &mut log.opening.origin {
            let session: Option<&SessionId> = recorded.get(&origin.session);
            if origin.kind == OriginKind::Subagent
                && (session.is_some() || their_subagents.contains(&origin.session))
            {
                their_subagents.insert(source.clone());
            } else if let Some(session) = session {
                origin.session = session.clone();
            }
        }
        let log = Arc::new(log);
        if known.stamps.get(&source) == Some(&log.stamp) || their_subagents.contains(&source) {
            conveyor.put(&log, Parcel::Known);
            continue;
        }
        let recording = log.opening.conversation.as_ref().and_then(|id| known.recordings.get(id));
        if let Some(recording) = recording {
            let (scribe, outcome) = read(&log, Outlet::muted(log.clone(), conveyor));
            conveyor = scribe.out.conveyor;
            let span = recording.first - SLACK_MS..=recording.last + SLACK_MS;
            if outcome.is_ok()
                && scribe.asked.is_none_or(|(first, last)| span.contains(&first) && span.contains(&last))
            {
                recorded.insert(source, recording.session.clone());
                conveyor.put(&log, Parcel::Known);
                continue;
            }
        }
        let mut out = Outlet::new(log.clone(), conveyor);
        if recording.is_some() {
            out.warn("Coppice recorded only a part of it, so the whole is a session of its own.".into());
        }
        out.send(Parcel::Begin(source));
        let (scribe, outcome) = read(&log, out);
        conveyor = scribe.out.conveyor;
        conveyor.put(&log, Parcel::Done(outcome.and(Ok(scribe.out.warnings))));
    }
    let is_whole = !conveyor.is_stopped();
    conveyor.ship();
    is_whole
}

fn read(log: &Log, out: Outlet) -> (Scribe, Result<()>) {
    let session = Portable {
        id: log.opening.id.clone(),
        title: String::new(),
        cwd: log.opening.cwd.clone(),
        head: "".into(),
        updated_at: 0,
        origin: log.opening.origin.clone(),
        model: None,
        archived: false,
        pinned: false,
        totals: Totals::default(),
        lines: Vec::new(),
    };
    let mut scribe = Scribe::new(out, session);
    let work = AssertUnwindSafe(|| (log.opening.read)(&log.path, &mut scribe).map(|()| scribe.finish()));
    // Whatever one log does to its reader, the others import.
    let outcome =
        catch_unwind(work).unwrap_or_else(|_| Err(Error::internal("The reader of the log failed.")));
    (scribe, outcome)
}
