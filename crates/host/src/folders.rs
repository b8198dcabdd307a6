//! Choosing a folder to work in.

use std::path::{MAIN_SEPARATOR, Path, PathBuf, is_separator};

use coppice_protocol::{Error, Result, Update, WorkspaceId, WorkspaceSummary};

use crate::Host;

const MAX_COMPLETIONS: usize = 200;

fn expand(typed: &str) -> PathBuf {
    match (Path::new(typed).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => typed.into(),
    }
}

pub(crate) fn complete(typed: &str) -> Vec<String> {
    let typed = if typed.is_empty() || typed == "~" { "~/" } else { typed };
    let (folder, start) = typed.rfind(is_separator).map_or(("~/", typed), |end| typed.split_at(end + 1));
    let start = start.to_lowercase();
    let fits = |name: &str| {
        name.to_lowercase().starts_with(&start) && (start.starts_with('.') || !name.starts_with('.'))
    };
    let entries = expand(folder).read_dir().into_iter().flatten().flatten();
    let folders =
        entries.filter(|entry| entry.file_name().to_str().is_some_and(fits) && entry.path().is_dir());
    let mut paths: Vec<_> = folders
        .map(|entry| entry.path().to_string_lossy().trim_end_matches(MAIN_SEPARATOR).to_owned())
        .collect();
    paths.sort_by_cached_key(|path| path.to_lowercase());
    paths.truncate(MAX_COMPLETIONS);
    paths
}

impl Host {
    pub(crate) async fn open_workspace(&self, typed: &str) -> Result<WorkspaceSummary> {
        let folder = dunce::canonicalize(expand(typed)).map_err(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound => Error::not_found(format!("The folder {typed} does not exist."))
                .with_hint("Check the path, or create it first."),
            _ => Error::io("open", typed.as_ref(), cause),
        })?;
        if !folder.is_dir() {
            return Err(Error::invalid(format!("{typed} is not a folder."))
                .with_hint("Choose the folder that holds it."));
        }
        if self.agent.private_folders().iter().any(|private| folder.starts_with(private)) {
            return Err(Error::invalid(format!("{typed} holds Coppice's own data."))
                .with_hint("Work in another folder."));
        }
        let path = folder
            .to_str()
            .ok_or_else(|| Error::invalid(format!("The path {} is not valid Unicode.", folder.display())))?;
        let workspace = self.agent.store.open_workspace(path).await?;
        self.announce_workspaces().await?;
        Ok(workspace)
    }

    pub(crate) async fn find_workspace(&self, typed: &str) -> Result<Option<WorkspaceSummary>> {
        let folder = dunce::canonicalize(expand(typed)).unwrap_or_else(|_| typed.into());
        self.agent.store.find_workspace(&folder.to_string_lossy()).await
    }

    pub(crate) async fn close_workspace(&self, id: &WorkspaceId) -> Result<()> {
        self.agent.store.close_workspace(id).await?;
        self.announce_workspaces().await
    }

    async fn announce_workspaces(&self) -> Result<()> {
        self.feed.publish(Update::Workspaces(self.agent.store.workspaces(false).await?));
        Ok(())
    }
}
