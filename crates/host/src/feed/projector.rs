//! Turning signals into updates.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use coppice_agent::{Agent, Signal};
use coppice_protocol::{
    Activity, ChatChange, Error, ErrorCode, Event, EventBody, EventId, Finish, Result, RowBody,
    SessionDetail, SessionId, Totals, TurnEnd, TurnStatus, Update, WorkspaceId,
};
use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{Instant, sleep_until},
};

use super::{Snapshot, SnapshotRequest, live::LiveRows, ring::Ring};
use crate::{chat, rows};

/// A token waits no longer than this to be shown, and a client gets no more batches than this allows.
const FRAME: Duration = Duration::from_millis(16);
/// Further behind than this, a client is better off loading a page.
const MAX_CATCH_UP: u32 = 500;

/// A session as clients have been told it is.
struct Told {
    head: EventId,
    live: LiveRows,
    /// Its events come as signals, in order with its live rows. The store may be ahead of them.
    runs_here: bool,
}

pub(super) struct Projector {
    agent: Arc<Agent>,
    ring: Ring,
    graphical: bool,
    sessions: HashMap<SessionId, Told>,
    changed: BTreeSet<SessionId>,
    changed_files: BTreeSet<WorkspaceId>,
}

impl Projector {
    pub fn new(agent: Arc<Agent>, ring: Ring, graphical: bool) -> Self {
        Self {
            agent,
            ring,
            graphical,
            sessions: HashMap::new(),
            changed: BTreeSet::new(),
            changed_files: BTreeSet::new(),
        }
    }

    pub async fn run(
        mut self,
        mut signals: UnboundedReceiver<Signal>,
        mut requests: UnboundedReceiver<SnapshotRequest>,
    ) {
        let (mut next_frame, mut due) = (Instant::now(), false);
        loop {
            let request = tokio::select! {
                request = requests.recv() => match request {
                    Some(request) => Some(request),
                    None => return,
                },
                () = sleep_until(next_frame), if due => None,
                Some(signal) = signals.recv() => {
                    let urgent = matches!(signal, Signal::Stopped { .. });
                    self.hear(signal);
                    due = true;
                    if !urgent {
                        continue;
                    }
                    None
                }
            };
            for _ in 0..signals.len() {
                signals.try_recv().into_iter().for_each(|signal| self.hear(signal));
            }
            self.flush().await;
            if let Some((session, answer)) = request {
                let _ = answer.send(self.snapshot(&session).await);
            }
            (next_frame, due) = (Instant::now() + FRAME, false);
        }
    }

    fn chat(&self, session: &SessionId, change: ChatChange) {
        self.ring.publish(Update::Chat { session: session.clone(), change });
    }

    fn live(&mut self, session: &SessionId) -> Option<&mut LiveRows> {
        self.sessions.get_mut(session).map(|told| &mut told.live)
    }

    fn hear(&mut self, signal: Signal) {
        match signal {
            Signal::Started { session, head } => {
                let told = Told { head: head.clone(), live: LiveRows::default(), runs_here: true };
                if self
                    .sessions
                    .insert(session.clone(), told)
                    .is_some_and(|mut old| old.live.clear() || old.head != head)
                {
                    self.chat(&session, ChatChange::Moved);
                }
                self.changed.insert(session);
            }
            Signal::Logged(event) => {
                if self.sessions.get(&event.session).is_some_and(|told| told.runs_here) {
                    self.stored(&event.session, std::slice::from_ref(&event));
                }
                self.changed.insert(event.session.clone());
            }
            Signal::Delta { session, event, block, kind, text } => {
                self.live(&session)
                    .into_iter()
                    .for_each(|live| live.append(event.clone(), block, kind, &text));
            }
            Signal::Call { session, event, block, card, output } => {
                if let Some(live) = self.live(&session) {
                    live.put(event, block, rows::of_call(card, &output));
                }
            }
            Signal::Stopped { session, failure } => self.stopped(session, failure),
            Signal::Changed(session) => _ = self.changed.insert(session),
            Signal::Files(workspace) => _ = self.changed_files.insert(workspace),
            Signal::Publish(update) => self.ring.publish(update),
        }
    }

    fn stopped(&mut self, session: SessionId, failure: Option<Error>) {
        self.changed.insert(session.clone());
        let Some(told) = self.sessions.get_mut(&session) else { return };
        told.runs_here = false;
        if failure.is_some() {
            let end = TurnEnd {
                status: TurnStatus::Failed,
                error: failure,
                totals: Totals::default(),
                duration_ms: 0,
                changes: None,
            };
            told.live.put(coppice_db::new_id(), 0, RowBody::TurnEnd(end));
        }
    }

    /// `events` follow the head that clients know.
    fn stored(&mut self, session: &SessionId, events: &[Event]) {
        let (Some(told), Some(last)) = (self.sessions.get_mut(session), events.last()) else { return };
        let rows: Vec<_> = events.iter().flat_map(|event| rows::of_event(event, self.graphical)).collect();
        let abandons_live_rows = |event: &Event| match &event.body {
            EventBody::Assistant(reply) => reply.finish == Finish::Incomplete,
            body => matches!(body, EventBody::Retry { .. } | EventBody::TurnEnd(_)),
        };
        told.head = last.id.clone();
        told.live.settle(&rows);
        let cleared = events.iter().any(abandons_live_rows) && told.live.clear();
        self.chat(session, ChatChange::Stored { rows, head: last.id.clone() });
        if cleared {
            self.chat(session, ChatChange::Clear);
        }
    }

    async fn flush(&mut self) {
        for (session, told) in &mut self.sessions {
            for change in told.live.flush(self.graphical) {
                self.ring.publish(Update::Chat { session: session.clone(), change });
            }
        }
        for session in std::mem::take(&mut self.changed) {
            match self.read(&session).await {
                Ok(detail) => self.ring.publish(Update::Session(Box::new(detail))),
                Err(error) if error.code == ErrorCode::NotFound => {
                    self.sessions.remove(&session);
                    self.ring.publish(Update::SessionDeleted(session));
                }
                Err(error) => tracing::warn!(%session, %error, "a session could not be read"),
            }
        }
        for workspace in std::mem::take(&mut self.changed_files) {
            self.ring.publish(Update::Files(workspace));
        }
    }

    /// Reads the session, first telling clients where its head has gone.
    async fn read(&mut self, id: &SessionId) -> Result<SessionDetail> {
        let mut session = chat::detail(&self.agent, id).await?;
        let untold = || Told { head: session.head.clone(), live: LiveRows::default(), runs_here: false };
        let told = self.sessions.entry(id.clone()).or_insert_with(untold);
        if told.runs_here {
            session.head = told.head.clone();
            if session.summary.activity == Activity::Idle {
                session.summary.activity = Activity::Running;
            }
        } else if told.head != session.head {
            let events = self.agent.store.path(&session.head, Some(&told.head), MAX_CATCH_UP).await?;
            let known = std::mem::replace(&mut told.head, session.head.clone());
            if events.first().is_some_and(|first| first.parent == Some(known)) {
                self.stored(id, &events);
            } else {
                told.live.clear();
                self.chat(id, ChatChange::Moved);
            }
            self.ring.publish(Update::Files(session.summary.workspace.clone()));
        }
        Ok(session)
    }

    async fn snapshot(&mut self, id: &SessionId) -> Result<Snapshot> {
        let session = self.read(id).await?;
        let live = self.live(id).map(|live| live.rows()).unwrap_or_default();
        Ok(Snapshot { session, live, seq: self.ring.last() })
    }
}
