//! One line of conversation as the core has it: loaded in pages, then kept up to date.

use coppice_protocol::{Activity, ChatChange, EventId, GetChat, Line, Numbered, Row, SessionDetail, Update};

use super::row_list::RowList;
use crate::{prelude::*, state::listen, transport::call_now};

/// In events.
const PAGE: u32 = 60;
/// About a screenful, so that a session is drawn soon. The next page follows by itself.
const FIRST_PAGE: u32 = 10;
/// Past this many rows, a chat that is scrolled to its end lets go of the older ones.
const MOST_ROWS: usize = 500;

#[derive(Clone, Copy)]
pub struct Conversation {
    session: StoredValue<SessionId>,
    /// Set when this is an abandoned line, which is only read.
    line: StoredValue<Option<Line>>,
    /// `None` until the first page is here.
    pub detail: RwSignal<Option<SessionDetail>>,
    pub(super) rows: RwSignal<RowList>,
    pub(super) earlier: RwSignal<Option<EventId>>,
    pub(super) error: RwSignal<Option<Error>>,
    /// The view keeps to the end as it grows.
    pub(super) following: RwSignal<bool>,
    pub(super) lines: Memo<Vec<Line>>,
    /// The first page has been on screen. What is less urgent waits for that.
    pub(super) drawn: RwSignal<bool>,
    sync: StoredValue<Sync>,
}

#[derive(Default)]
struct Sync {
    /// Counts loads of the newest page. An answer from before the latest is dropped.
    round: u64,
    /// The last update that the rows reflect.
    seq: u64,
    /// Updates held back while the newest page loads.
    held: Option<Vec<Numbered>>,
    loading_earlier: bool,
}

impl Conversation {
    pub fn open(session: SessionId) -> Self {
        let conversation = Self::new(session, None);
        listen(move |numbered| conversation.receive(numbered));
        conversation
    }

    pub(super) fn new(session: SessionId, line: Option<Line>) -> Self {
        let detail = RwSignal::new(None::<SessionDetail>);
        let conversation = Self {
            session: StoredValue::new(session),
            following: RwSignal::new(line.is_none()),
            line: StoredValue::new(line),
            detail,
            rows: RwSignal::default(),
            earlier: RwSignal::default(),
            error: RwSignal::default(),
            lines: Memo::new(move |_| detail.read().iter().flat_map(|detail| detail.lines.clone()).collect()),
            drawn: RwSignal::default(),
            sync: StoredValue::default(),
        };
        conversation.reload();
        conversation
    }

    pub fn session(self) -> SessionId {
        self.session.get_value()
    }

    /// Known by the time that there are rows.
    pub fn workspace(self) -> WorkspaceId {
        let workspace = self.detail.read_untracked().as_ref().map(|detail| detail.summary.workspace.clone());
        workspace.expect("the detail arrives with the first page")
    }

    /// The loaded rows, oldest first.
    pub fn rows(self) -> Vec<ArcRwSignal<Row>> {
        self.rows.read().0.iter().map(|slot| slot.row.clone()).collect()
    }

    pub fn line(self) -> Option<Line> {
        self.line.get_value()
    }

    pub fn with<T>(self, read: impl FnOnce(&SessionDetail) -> T) -> Option<T> {
        self.detail.read().as_ref().map(read)
    }

    pub fn activity(self) -> Activity {
        self.with(|detail| detail.summary.activity)
            .filter(|_| self.line().is_none())
            .unwrap_or(Activity::Idle)
    }

    fn request(self, upto: Option<EventId>) -> GetChat {
        let (tip, after) = self.line().map(|line| (line.tip, line.base)).unzip();
        let limit = if self.detail.read_untracked().is_some() { PAGE } else { FIRST_PAGE };
        GetChat { session: self.session(), upto: upto.or(tip), after, limit }
    }

    fn is_round(self, round: u64) -> bool {
        self.sync.try_with_value(|sync| sync.round) == Some(round)
    }

    pub(super) fn reload(self) {
        let round = self.sync.read_value().round + 1;
        self.sync.update_value(|sync| {
            (sync.round, sync.loading_earlier) = (round, false);
            sync.held.get_or_insert_default();
        });
        let page = call_now(self.request(None));
        spawn_local(async move {
            let page = page.await;
            if !self.is_round(round) {
                return;
            }
            let held = self.sync.write_value().held.take();
            self.error.set(page.as_ref().err().cloned());
            self.mark_drawn_soon();
            let Ok(page) = page else { return };
            self.sync.write_value().seq = page.seq;
            self.detail.set(Some(page.session));
            self.earlier.set(page.earlier);
            self.rows.write().replace(page.rows, page.live);
            held.iter().flatten().for_each(|numbered| self.receive(numbered));
        });
    }

    pub(super) fn mark_drawn_soon(self) {
        dom::after_paint(move || _ = self.drawn.try_set(true));
    }

    pub(super) fn load_earlier(self) {
        let Some(upto) = self.earlier.try_get_untracked().flatten() else { return };
        let is_busy = self.sync.with_value(|sync| sync.loading_earlier || sync.held.is_some());
        if is_busy || self.error.read_untracked().is_some() {
            return;
        }
        self.sync.write_value().loading_earlier = true;
        let (request, round) = (self.request(Some(upto)), self.sync.read_value().round);
        spawn_local(async move {
            let page = call(request).await;
            if !self.is_round(round) {
                return;
            }
            self.sync.write_value().loading_earlier = false;
            match page {
                Ok(page) => {
                    self.earlier.set(page.earlier);
                    self.rows.write().prepend(page.rows);
                }
                Err(error) => self.error.set(Some(error)),
            }
        });
    }

    fn receive(self, numbered: &Numbered) {
        let session = match &numbered.update {
            Update::Resync => return self.reload(),
            Update::Session(detail) => &detail.summary.id,
            Update::Chat { session, .. } => session,
            _ => return,
        };
        if *session != *self.session.read_value() {
            return;
        }
        if let Some(held) = &mut self.sync.write_value().held {
            return held.push(numbered.clone());
        }
        if numbered.seq <= self.sync.read_value().seq || self.detail.read_untracked().is_none() {
            return;
        }
        match &numbered.update {
            Update::Session(detail) => self.detail.set(Some(SessionDetail::clone(detail))),
            Update::Chat { change, .. } => self.change(change),
            _ => {}
        }
    }

    fn change(self, change: &ChatChange) {
        match change {
            ChatChange::Stored { rows, head } => {
                rows.iter().for_each(|row| self.rows.write().store(row.clone()));
                self.detail.write().iter_mut().for_each(|detail| detail.head = head.clone());
                if self.rows.read_untracked().0.len() > MOST_ROWS && self.following.get_untracked() {
                    self.reload();
                }
            }
            ChatChange::Moved => {
                self.following.set(true);
                self.reload();
            }
            ChatChange::Put { row } => self.rows.write().put(*row.clone()),
            ChatChange::Append { key, text, html, tail } => {
                self.rows.read_untracked().append(key, text, html, tail)
            }
            ChatChange::Clear => self.rows.write().clear_live(),
        }
    }
}

impl Conversation {
    /// A value that follows the session's head, whichever process changes it.
    pub fn state<S>(self) -> Memo<S>
    where
        S: coppice_protocol::SessionState + PartialEq + Send + std::marker::Sync + 'static,
    {
        let version = Memo::new(move |_| self.with(|detail| detail.states.get(S::KEY).copied()).flatten());
        let latest = RwSignal::new(None);
        Effect::new(move |_| {
            let Some(asked) = version.get() else { return latest.set(None) };
            let request = coppice_protocol::GetState { session: self.session(), key: S::KEY.into() };
            spawn_local(async move {
                if let Ok(value) = call(request).await
                    && version.try_get_untracked() == Some(Some(asked))
                {
                    latest.set(value);
                }
            });
        });
        Memo::new(move |_| latest.with(|value| S::deserialize(value.as_ref()?).ok()).unwrap_or_default())
    }
}
