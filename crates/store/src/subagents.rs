//! What subagents and goals ask of the sessions.

use std::collections::VecDeque;

use coppice_db::OrStorageError;
use coppice_protocol::{Result, SessionId, Timestamp, WorkspaceId};

use crate::{Session, Store};

impl Store {
    /// The session's own, oldest first.
    pub async fn subagents(&self, parent: &SessionId) -> Result<Vec<Session>> {
        let query =
            "SELECT id FROM sessions WHERE origin ->> 'kind' = 'subagent' AND origin ->> 'session' = ?
             ORDER BY rowid";
        let query = sqlx::query_scalar::<_, String>(query).bind(parent.as_str());
        let ids = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        let mut sessions = Vec::new();
        for id in ids {
            sessions.push(self.session(&id.into()).await?);
        }
        Ok(sessions)
    }

    /// Its subagents, theirs, and so on, each after its parent.
    pub async fn all_subagents(&self, top: &SessionId) -> Result<Vec<Session>> {
        let (mut found, mut parents) = (Vec::new(), VecDeque::from([top.clone()]));
        while let Some(parent) = parents.pop_front() {
            let mut children = self.subagents(&parent).await?;
            // An imported log can make a session its own ancestor.
            children.retain(|session| session.summary.id != *top);
            parents.extend(children.iter().map(|session| session.summary.id.clone()));
            found.extend(children);
        }
        Ok(found)
    }

    /// The workspace from which a subagent was sent to work in this one.
    pub async fn staffed_from(&self, workspace: &WorkspaceId) -> Result<Option<WorkspaceId>> {
        let query = "SELECT parent.workspace FROM sessions own JOIN sessions parent ON parent.id = own.origin ->> 'session'
             WHERE own.origin ->> 'kind' = 'subagent' AND own.workspace = ?1 AND parent.workspace != ?1 LIMIT 1";
        let query = sqlx::query_scalar::<_, String>(query).bind(workspace.as_str());
        Ok(query.fetch_all(&mut *self.db.writer().await).await.or_storage()?.pop().map(WorkspaceId))
    }

    /// Whether a rewind or a redo has moved its conversation since then.
    pub async fn moved_since(&self, session: &SessionId, time: Timestamp) -> Result<bool> {
        let query = "SELECT EXISTS (SELECT 1 FROM moves WHERE session = ? AND time >= ?
             AND body ->> 'from' != body ->> 'to')";
        let query = sqlx::query_scalar(query).bind(session.as_str()).bind(time);
        query.fetch_one(&mut *self.db.writer().await).await.or_storage()
    }
}

#[cfg(test)]
mod tests {
    use coppice_protocol::{Origin, OriginKind, Permission};

    use crate::{NewSession, Store};

    #[tokio::test]
    async fn all_subagents_come_after_their_parents_and_a_circle_ends() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("sessions.db")).await.unwrap();
        let workspace = store.open_workspace("/shop").await.unwrap().id;
        let family = [("a", "c"), ("b", "a"), ("c", "b"), ("d", "a"), ("fork", "a"), ("e", "fork")];
        for (id, parent) in family {
            let kind = if id == "fork" { OriginKind::Fork } else { OriginKind::Subagent };
            let origin = Some(Origin { kind, session: parent.into() });
            let blank = NewSession::blank(workspace.clone(), None, Permission::default());
            store.create_session(&NewSession { id: id.into(), origin, ..blank }).await.unwrap();
        }
        let found = store.all_subagents(&"a".into()).await.unwrap();
        assert_eq!(found.iter().map(|it| it.summary.id.as_str()).collect::<Vec<_>>(), ["b", "d", "c"]);
    }
}
