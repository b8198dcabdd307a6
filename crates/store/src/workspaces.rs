//! The folders that sessions work in.

use std::path::Path;

use coppice_db::{OrStorageError, new_id, now};
use coppice_protocol::{Error, Result, WorkspaceId, WorkspaceSummary};

use crate::Store;

fn summary((id, path, name): (String, String, Option<String>)) -> WorkspaceSummary {
    let name = name.or_else(|| Some(Path::new(&path).file_name()?.to_string_lossy().into()));
    WorkspaceSummary { id: id.into(), name: name.unwrap_or_else(|| path.clone()), path }
}

impl Store {
    /// `path` is canonical.
    pub async fn open_workspace(&self, path: &str) -> Result<WorkspaceSummary> {
        let query = "INSERT INTO workspaces (id, path, used_at) VALUES (?, ?, ?)
             ON CONFLICT (path) DO UPDATE SET closed = 0, used_at = excluded.used_at RETURNING id, path, name";
        let query = sqlx::query_as(query).bind(new_id::<String>()).bind(path).bind(now());
        // Read to the end, so that the statement has committed when this returns.
        let mut rows = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        Ok(summary(rows.remove(0)))
    }

    pub async fn find_workspace(&self, path: &str) -> Result<Option<WorkspaceSummary>> {
        let query = sqlx::query_as("SELECT id, path, name FROM workspaces WHERE path = ?").bind(path);
        Ok(query.fetch_optional(&mut *self.db.writer().await).await.or_storage()?.map(summary))
    }

    pub async fn close_workspace(&self, id: &WorkspaceId) -> Result<()> {
        let query = sqlx::query("UPDATE workspaces SET closed = 1 WHERE id = ?").bind(id.as_str());
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }

    pub async fn workspace(&self, id: &WorkspaceId) -> Result<WorkspaceSummary> {
        let query = sqlx::query_as("SELECT id, path, name FROM workspaces WHERE id = ?").bind(id.as_str());
        let row = query.fetch_optional(&mut *self.db.writer().await).await.or_storage()?;
        row.map(summary).ok_or_else(|| Error::not_found(format!("There is no workspace \"{id}\".")))
    }

    /// Most recently opened first.
    pub async fn workspaces(&self, closed_too: bool) -> Result<Vec<WorkspaceSummary>> {
        let query = "SELECT id, path, name FROM workspaces WHERE ? OR NOT closed ORDER BY used_at DESC";
        let rows = sqlx::query_as(query).bind(closed_too).fetch_all(&mut *self.db.writer().await).await;
        Ok(rows.or_storage()?.into_iter().map(summary).collect())
    }
}
