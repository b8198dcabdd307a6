//! Which sessions the sidebar lists, under which headings and in which order.

use std::{collections::HashMap, sync::Arc};

use coppice_protocol::SessionSummary;

use crate::{prelude::*, state::remembered};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Entry {
    Pinned,
    /// Ends the pinned sessions where no workspace does.
    Others,
    Workspace(WorkspaceId),
    Session(SessionId),
}

#[derive(Clone, Copy)]
pub struct Arrangement {
    pub search: RwSignal<String>,
    pub archived: RwSignal<bool>,
    pub flat: RwSignal<bool>,
    pub manual: RwSignal<bool>,
    pub folded: RwSignal<Vec<WorkspaceId>>,
    /// The manual order. A session that is not in it yet comes first.
    order: RwSignal<Vec<SessionId>>,
}

impl Arrangement {
    pub fn new() -> Self {
        Self {
            search: RwSignal::default(),
            archived: RwSignal::default(),
            flat: remembered("sessions-flat", false),
            manual: remembered("sessions-manual", false),
            folded: remembered("folded-workspaces", Vec::new()),
            order: remembered("sessions-order", Vec::new()),
        }
    }

    pub fn is_searching(self) -> bool {
        !self.search.read().trim().is_empty()
    }

    fn ordered(self) -> Vec<Arc<SessionSummary>> {
        let mut sessions = app().sessions.get();
        if self.manual.get() {
            let order = self.order.read();
            let places: HashMap<_, _> = order.iter().zip(0..).collect();
            sessions.sort_by_key(|session| places.get(&session.id).copied());
        }
        sessions
    }

    fn set_manual(self) {
        self.order.set(self.ordered().iter().map(|session| session.id.clone()).collect());
        self.manual.set(true);
    }

    /// Puts a session in another's place, and so makes the order manual.
    pub fn put(self, moved: &SessionId, place_of: &SessionId) {
        self.set_manual();
        let mut order = self.order.write();
        if let [Some(from), Some(to)] = [moved, place_of].map(|id| order.iter().position(|other| other == id))
        {
            let session = order.remove(from);
            order.insert(to, session);
        }
    }

    pub fn entries(self) -> Vec<Entry> {
        let (search, archived, workspaces) = (self.search.get(), self.archived.get(), app().workspaces.get());
        let is_searching = self.is_searching();
        let mut sessions = self.ordered();
        sessions.retain(|session| {
            let is_wanted = session.archived == archived || (is_searching && !archived);
            let is_open = workspaces.iter().any(|workspace| workspace.id == session.workspace);
            !session.is_unused()
                && session.parent_agent().is_none()
                && is_wanted
                && is_open
                && format::matches(&session.title, &search)
        });
        let (pinned, others): (Vec<_>, Vec<_>) = sessions.iter().partition(|session| session.pinned);
        let entry = |session: &&Arc<SessionSummary>| Entry::Session(session.id.clone());
        let mut entries = Vec::from_iter((!pinned.is_empty()).then_some(Entry::Pinned));
        entries.extend(pinned.iter().map(entry));
        if self.flat.get() {
            entries.extend((!pinned.is_empty() && !others.is_empty()).then_some(Entry::Others));
            entries.extend(others.iter().map(entry));
            return entries;
        }
        let is_filtered = archived || is_searching;
        for workspace in workspaces {
            let own: Vec<_> =
                others.iter().filter(|session| session.workspace == workspace.id).map(entry).collect();
            if !is_filtered || !own.is_empty() {
                entries.push(Entry::Workspace(workspace.id.clone()));
            }
            if is_filtered || !self.folded.read().contains(&workspace.id) {
                entries.extend(own);
            }
        }
        entries
    }

    pub fn options(self) -> Vec<MenuItem> {
        let (flat, manual) = (self.flat.get(), self.manual.get());
        let (view, order) = (t!("sessions-view"), t!("sessions-order"));
        vec![
            MenuItem::new(t!("sessions-grouped"), move || self.flat.set(false))
                .group(view.clone())
                .checked(!flat),
            MenuItem::new(t!("sessions-flat"), move || self.flat.set(true)).group(view).checked(flat),
            MenuItem::new(t!("sessions-by-time"), move || self.manual.set(false))
                .group(order.clone())
                .checked(!manual),
            MenuItem::new(t!("sessions-manual"), move || {
                self.manual.set(true);
                self.set_manual();
            })
            .hint(t!("sessions-manual-text"))
            .group(order)
            .checked(manual),
        ]
    }
}
