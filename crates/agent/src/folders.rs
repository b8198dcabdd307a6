//! The change logs of the workspaces that this process has used.

use std::{path::PathBuf, sync::Arc};

use coppice_protocol::{Error, Result, SessionSummary, Update, WorkspaceId};
use coppice_workspace::{Options, Workspace};

use crate::{Agent, Places, Signal};

impl Agent {
    pub async fn workspace(&self, id: &WorkspaceId) -> Result<Arc<Workspace>> {
        let slot = {
            let mut workspaces = self.workspaces.lock();
            let slot = workspaces.entry(id.clone()).or_default();
            if slot.get().is_some_and(|open| open.is_orphaned()) {
                *slot = Arc::default();
            }
            slot.clone()
        };
        let open =
            || async {
                let (signals, workspace) = (self.options.signals.clone(), id.clone());
                Workspace::open(Options {
                    store: self.workspace_store(id),
                    root: self.store.workspace(id).await?.path.into(),
                    reserved: self.private_folders(),
                    // With a broken configuration nothing is pruned.
                    max_store_bytes: self.config().map_or(u64::MAX, |config| config.max_store_bytes),
                    is_brief: self.options.is_brief,
                    on_progress: Arc::new(move |progress| {
                        drop(signals.send(Signal::Publish(Update::Capturing {
                            workspace: workspace.clone(),
                            progress,
                        })))
                    }),
                })
                .await
            };
        slot.get_or_try_init(open).await.cloned()
    }

    /// Those whose logs this process has opened.
    pub fn used_workspaces(&self) -> Vec<(WorkspaceId, Arc<Workspace>)> {
        self.workspaces
            .lock()
            .iter()
            .filter_map(|(id, slot)| Some((id.clone(), slot.get()?.clone())))
            .collect()
    }

    /// The folder that holds a workspace's checkpoints, once it has any.
    pub fn workspace_store(&self, id: &WorkspaceId) -> PathBuf {
        self.options.data.join("workspaces").join(id.as_str())
    }

    /// A private temporary folder's path. A session's is named by its id.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.options.data.join("scratch").join(name)
    }

    pub fn data_folder(&self) -> &std::path::Path {
        &self.options.data
    }

    /// Where `config.toml` is.
    pub fn config_folder(&self) -> &std::path::Path {
        &self.options.config_folder
    }

    pub fn private_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.options.data.clone(), self.options.config_folder.clone()];
        folders.dedup();
        folders
    }

    /// Fails when the workspace's folder is gone: tools never run anywhere else instead.
    pub fn places(&self, session: &SessionSummary) -> Result<Arc<Places>> {
        let workspace = PathBuf::from(&session.cwd);
        if !workspace.is_dir() {
            return Err(Error::not_found(format!("The folder {} no longer exists.", session.cwd))
                .with_hint("Put it back to go on in this session, or start a session in another folder."));
        }
        let scratch = self.scratch(session.id.as_str());
        coppice_db::create_private_dir(&scratch)?;
        let config = self.options.config_folder.clone();
        Ok(Arc::new(Places { workspace, scratch, config, private: self.private_folders() }))
    }

    /// Brings the workspace's log up to date in the background. A failure shows at the next write,
    /// which tries again and asks the person.
    pub(crate) fn scan(self: &Arc<Self>, id: &WorkspaceId) -> impl Future<Output = ()> + Send + use<> {
        let (agent, id) = (self.clone(), id.clone());
        async move {
            match async { agent.workspace(&id).await?.scan().await }.await {
                Ok(()) => agent.signal(Signal::Files(id)),
                Err(error) => tracing::debug!(%error, "background scan failed"),
            }
        }
    }
}
