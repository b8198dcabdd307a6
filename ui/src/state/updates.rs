//! Connecting to the core, and following its updates.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use coppice_protocol::{Activity, GetSettings, ListCommands, ListSessions, Numbered, SessionSummary, Update};

use super::{Draft, pace::once_a_frame, unique};
use crate::{prelude::*, shell, transport};

type Listener = Rc<dyn Fn(&Numbered)>;

thread_local! {
    static LISTENERS: RefCell<Vec<(u64, Listener)>> = RefCell::default();
    /// Updates that came while the lists were loading. They may be newer than the lists.
    static MISSED: RefCell<Option<Vec<Update>>> = RefCell::default();
}

/// Hears every update for as long as the current view lives.
pub fn listen(listener: impl Fn(&Numbered) + 'static) {
    let id = unique();
    LISTENERS.with_borrow_mut(|listeners| listeners.push((id, Rc::new(listener))));
    on_cleanup(move || LISTENERS.with_borrow_mut(|listeners| listeners.retain(|(other, _)| *other != id)));
}

/// Fires whenever a workspace's log of changes may be different.
pub fn files_changed(workspace: WorkspaceId) -> Trigger {
    let changed = Trigger::new();
    listen(move |numbered| match &numbered.update {
        Update::Files(id) if *id == workspace => changed.notify(),
        Update::Resync => changed.notify(),
        _ => {}
    });
    changed
}

pub fn connect() {
    app().connection.set(None);
    spawn_local(async { app().connection.set(Some(start().await)) });
}

async fn start() -> Result<()> {
    let app = app();
    let launch = transport::connect(once_a_frame(receive)).await?;
    load_lists().await?;
    match launch.folder {
        Some(folder) => {
            app.session.set(None);
            if let Err(error) = app.open_folder(folder.clone()).await {
                app.new_session.workspace.set(None);
                app.new_session.must_choose.set(true);
                shell::correct_folder(folder, error);
            }
        }
        None => app.session.set(untrack(last_session)),
    }
    Ok(())
}

fn last_session() -> Option<SessionId> {
    let app = app();
    let is_listed = |session: &&Arc<SessionSummary>| {
        !session.title.is_empty()
            && session.parent_agent().is_none()
            && app.workspaces.read().iter().any(|open| open.id == session.workspace)
    };
    let (remembered, sessions) = (app.session.get(), app.sessions.read());
    let mut listed = sessions.iter().filter(is_listed);
    let same = listed.clone().find(|session| Some(&session.id) == remembered.as_ref());
    Some(same.or_else(|| listed.find(|session| !session.archived))?.id.clone())
}

async fn load_lists() -> Result<()> {
    let app = app();
    MISSED.with_borrow_mut(|missed| _ = missed.get_or_insert_default());
    let settings = transport::call_now(GetSettings);
    let (list, settings) = (call(ListSessions).await, settings.await);
    let missed = MISSED.take();
    let list = list?;
    app.settings.set(Some(settings?));
    app.workspaces.set(list.workspaces);
    app.sessions.set(list.sessions.into_iter().map(Arc::new).collect());
    missed.into_iter().flatten().for_each(apply);
    load_commands();
    Ok(())
}

fn load_commands() {
    app().attempt(async { call(ListCommands).await.map(|commands| app().commands.set(commands)) });
}

fn receive(batch: Result<Vec<Numbered>>) {
    for numbered in app().report(batch).into_iter().flatten() {
        LISTENERS.with_borrow(Vec::clone).iter().for_each(|(_, listener)| listener(&numbered));
        if !matches!(numbered.update, Update::Chat { .. } | Update::Resync) {
            MISSED.with_borrow_mut(|missed| {
                missed.iter_mut().for_each(|all| all.push(numbered.update.clone()))
            });
        }
        apply(numbered.update);
    }
}

fn apply(update: Update) {
    let app = app();
    match update {
        Update::Resync => {
            app.capturing.set(Vec::new());
            app.attempt(load_lists());
        }
        Update::Workspaces(workspaces) => {
            let is_new = |id: &WorkspaceId| !app.workspaces.read_untracked().iter().any(|old| old.id == *id);
            // A folder that is opened again brings its sessions with it.
            if workspaces.iter().any(|workspace| is_new(&workspace.id))
                && app.connection.read_untracked().is_some()
            {
                spawn_local(async move { _ = app.report(load_lists().await) });
            }
            app.workspaces.set(workspaces);
        }
        Update::Session(detail) => place(&mut app.sessions.write(), detail.summary),
        Update::SessionDeleted(id) => {
            if app.session.read_untracked().as_ref() == Some(&id) {
                app.start_session(None);
            }
            app.sessions.write().retain(|session| session.id != id);
            Draft::of(Some(&id)).forget();
        }
        Update::Settings(settings) => {
            app.settings.set(Some(*settings));
            load_commands();
        }
        Update::Capturing { workspace, progress } => {
            let mut all = app.capturing.write();
            all.retain(|(other, _)| *other != workspace);
            all.extend(progress.map(|progress| (workspace, progress)));
        }
        Update::Chat { .. } | Update::Files(_) | Update::Plugin { .. } => {}
    }
}

/// A session rises to the top when a turn starts, not at each step, so running sessions hold still.
fn place(sessions: &mut Vec<Arc<SessionSummary>>, summary: SessionSummary) {
    if let Some(at) = sessions.iter().position(|session| session.id == summary.id) {
        if sessions[at].activity != Activity::Idle || summary.activity == Activity::Idle {
            sessions[at] = Arc::new(summary);
            return;
        }
        sessions.remove(at);
    }
    sessions.insert(0, Arc::new(summary));
}
