//! State that outlives any one view.

mod drafts;
mod layout;
mod load;
mod pace;
mod panes;
pub mod remembered;
mod updates;

use std::{cell::OnceCell, sync::Arc, time::Duration};

use coppice_protocol::{
    Call, ChangeSetting, CommandInfo, ModelChoice, OpenWorkspace, Permission, Progress, SessionSummary,
    Settings, Timestamp, WorkspaceSummary,
};

pub use self::{
    drafts::Draft,
    layout::Layout,
    load::{Loaded, load},
    panes::Panes,
    remembered::remembered,
    updates::{connect, files_changed, listen},
};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct App {
    /// `None` while connecting.
    pub connection: RwSignal<Option<Result<()>>>,
    pub settings: RwSignal<Option<Settings>>,
    pub workspaces: RwSignal<Vec<WorkspaceSummary>>,
    /// Most recently used first.
    pub sessions: RwSignal<Vec<Arc<SessionSummary>>>,
    pub commands: RwSignal<Vec<CommandInfo>>,
    pub capturing: RwSignal<Vec<(WorkspaceId, Progress)>>,
    /// The session on screen. `None` is the new-session screen.
    pub session: RwSignal<Option<SessionId>>,
    pub new_session: NewSession,
    pub layout: Layout,
    /// The dialog on screen, with a number that tells it from the one before.
    pub dialog: RwSignal<Option<(u64, ViewFn)>>,
    /// Shown above the composer until it is dismissed.
    pub notice: RwSignal<Option<String>>,
    /// The failure of an action that has no place of its own to show it.
    pub failure: RwSignal<Option<Error>>,
    /// Precise enough for ages.
    pub now: ReadSignal<Timestamp>,
}

/// Choices for the session that the next first message creates. `None` follows the settings.
#[derive(Clone, Copy)]
pub struct NewSession {
    pub workspace: RwSignal<Option<WorkspaceId>>,
    /// The folder named at launch did not open, and no other may silently stand in for it.
    pub must_choose: RwSignal<bool>,
    pub model: RwSignal<Option<ModelChoice>>,
    pub permission: RwSignal<Option<Permission>>,
    pub preset: RwSignal<Option<String>>,
    pub plan: RwSignal<bool>,
}

thread_local! {
    static APP: OnceCell<App> = const { OnceCell::new() };
}

/// The first call must come from the root view, which then owns the signals.
pub fn app() -> App {
    APP.with(|app| *app.get_or_init(App::new))
}

/// A number that no earlier call gave.
pub fn unique() -> u64 {
    static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
}

impl App {
    fn new() -> Self {
        Self {
            connection: RwSignal::default(),
            settings: RwSignal::default(),
            workspaces: RwSignal::default(),
            sessions: RwSignal::default(),
            commands: RwSignal::default(),
            capturing: RwSignal::default(),
            session: remembered("session", None),
            new_session: NewSession {
                workspace: remembered("workspace", None),
                must_choose: RwSignal::default(),
                model: RwSignal::default(),
                permission: RwSignal::default(),
                preset: RwSignal::default(),
                plan: RwSignal::default(),
            },
            layout: Layout::new(),
            dialog: RwSignal::default(),
            notice: RwSignal::default(),
            failure: RwSignal::default(),
            now: dom::clock(Duration::from_secs(30)),
        }
    }

    pub fn setting<T: Default>(self, read: impl FnOnce(&Settings) -> T) -> T {
        self.settings.with(|settings| settings.as_ref().map(read).unwrap_or_default())
    }

    pub fn has_plugin(self, id: &str) -> bool {
        self.setting(|settings| settings.plugins.iter().any(|plugin| plugin.id == id && plugin.enabled))
    }

    pub fn change_setting(self, change: ChangeSetting) {
        spawn_local(async move {
            if let Some(settings) = self.report(call(change).await) {
                self.settings.set(Some(settings));
            }
        });
    }

    pub fn summary(self, id: &SessionId) -> Option<Arc<SessionSummary>> {
        self.sessions.with(|sessions| sessions.iter().find(|session| session.id == *id).cloned())
    }

    /// The workspace of the session on screen, or else the one for a new session.
    pub fn workspace(self) -> Option<WorkspaceSummary> {
        let workspaces = self.workspaces.get();
        let find = |id: &WorkspaceId| workspaces.iter().find(|workspace| workspace.id == *id);
        let fallback = || workspaces.first().filter(|_| !self.new_session.must_choose.get());
        match self.session.get() {
            Some(session) => find(&self.summary(&session)?.workspace).cloned(),
            None => self.new_session.workspace.get().and_then(|id| find(&id)).or_else(fallback).cloned(),
        }
    }

    pub fn open(self, session: Option<SessionId>) {
        if self.session.get_untracked() != session {
            self.notice.set(None);
            self.layout.tab.set(None);
            self.layout.wanted_row.set(None);
            self.session.set(session);
        }
        self.layout.uncover();
        focus_composer();
    }

    /// Shows the new-session screen, by default for the workspace on screen.
    pub fn start_session(self, workspace: Option<WorkspaceId>) {
        self.new_session.workspace.set(workspace.or_else(|| untrack(|| Some(self.workspace()?.id))));
        self.layout.tab.set(None);
        self.open(None);
    }

    pub async fn open_folder(self, path: String) -> Result<()> {
        let opened = call(OpenWorkspace { path }).await?;
        if !self.workspaces.read_untracked().contains(&opened) {
            self.workspaces.write().insert(0, opened.clone());
        }
        self.start_session(Some(opened.id));
        Ok(())
    }

    pub fn show_dialog(self, view: impl Into<ViewFn>) {
        self.dialog.set(Some((unique(), view.into())));
    }

    pub fn close_dialog(self) {
        self.dialog.set(None);
    }

    /// Sends a request whose effect comes back as an update.
    pub fn act(self, request: impl Call + 'static) {
        self.attempt(call(request));
    }

    pub fn attempt<T>(self, action: impl Future<Output = Result<T>> + 'static) {
        spawn_local(async move { _ = self.report(action.await) });
    }

    pub fn report<T>(self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failure.set(Some(error))).ok()
    }
}

pub fn focus_composer() {
    dom::focus_soon(".composer textarea");
}
