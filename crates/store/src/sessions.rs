//! A session: a head in the tree, and the settings that do not follow a rewind.

use coppice_db::{Database, OrStorageError, new_id, now};
use coppice_protocol::{
    Activity, Error, EventBody, EventId, ModelChoice, Origin, OriginKind, Permission, Result, SessionEdit,
    SessionId, SessionSummary, Totals, WorkspaceId,
};
use sqlx::SqliteConnection;

use crate::{Store, excerpt, from_json, only_match, to_json};

const MAX_TITLE_CHARS: usize = 200;
const LIST_HINT: &str = "`coppice sessions` lists them.";

#[derive(Debug, Clone, PartialEq)]
pub struct Session {
    pub summary: SessionSummary,
    pub head: EventId,
    pub model: Option<ModelChoice>,
    pub permission: Permission,
    pub totals: Totals,
    /// Another process asked the one that runs it to stop.
    pub stop_requested: bool,
    pub states: coppice_protocol::StateVersions,
}

macro_rules! select_sessions {
    ($rest:literal) => {
        concat!(
            "SELECT s.id, s.workspace, s.title, w.path, s.updated_at, s.archived, s.activity, e.id AS head,
                s.rowid AS number, iif(s.activity = 'idle', EXISTS (SELECT 1 FROM events q
                    WHERE q.seq IN (e.states ->> 'questions', e.states ->> 'plan') AND
                    coalesce(q.body ->> '$.value.questions[0]', q.body ->> '$.value.proposal') IS NOT NULL), 0) AS asks,
                s.pinned, s.unread, s.model, s.permission, s.totals, s.stop_requested, s.origin, json_patch(e.states,
                (SELECT json_group_object(key, -seq) FROM pending_states WHERE session = s.id)) AS states
             FROM sessions s JOIN workspaces w ON w.id = s.workspace JOIN events e ON e.seq = s.head ",
            $rest
        )
    };
}

#[derive(sqlx::FromRow)]
struct SessionRow {
    id: String,
    workspace: String,
    title: String,
    path: String,
    updated_at: i64,
    archived: bool,
    pinned: bool,
    unread: bool,
    asks: bool,
    number: i64,
    activity: String,
    head: String,
    model: Option<String>,
    permission: String,
    totals: String,
    stop_requested: bool,
    origin: Option<String>,
    states: String,
}

impl SessionRow {
    fn into_summary(self) -> SessionSummary {
        SessionSummary {
            id: self.id.into(),
            workspace: self.workspace.into(),
            title: self.title,
            cwd: self.path,
            updated_at: self.updated_at,
            archived: self.archived,
            pinned: self.pinned,
            unread: self.unread,
            asks: self.asks,
            number: self.number,
            // One of a kind that this version does not know is shown as a session of its own.
            origin: self.origin.and_then(|json| serde_json::from_str(&json).ok()),
            activity: match self.activity.as_str() {
                "running" => Activity::Running,
                "waiting" => Activity::Waiting,
                _ => Activity::Idle,
            },
        }
    }

    fn into_session(self) -> Result<Session> {
        Ok(Session {
            head: self.head.as_str().into(),
            model: self.model.as_deref().map(|json| from_json(json, "model")).transpose()?,
            permission: self.permission.parse()?,
            totals: from_json(&self.totals, "totals")?,
            stop_requested: self.stop_requested,
            states: from_json(&self.states, "states")?,
            summary: self.into_summary(),
        })
    }
}

pub(crate) fn no_session(id: &SessionId) -> Error {
    Error::not_found(format!("There is no session \"{id}\".")).with_hint(LIST_HINT)
}

/// Tells other processes that something about the session changed.
pub(crate) async fn touch(connection: &mut SqliteConnection, id: &SessionId) -> Result<()> {
    let query = sqlx::query("UPDATE sessions SET revision = revision + 1 WHERE id = ?").bind(id.as_str());
    match query.execute(connection).await.or_storage()?.rows_affected() {
        0 => Err(no_session(id)),
        _ => Ok(()),
    }
}

#[derive(Debug, Clone)]
pub struct NewSession {
    pub id: SessionId,
    pub workspace: WorkspaceId,
    /// Empty to take it from the first message.
    pub title: String,
    pub model: Option<ModelChoice>,
    pub permission: Permission,
    pub origin: Option<Origin>,
    /// The session whose history it shares, up to this event. Nothing is copied.
    pub inherits: Option<(SessionId, EventId)>,
}

impl NewSession {
    pub fn blank(workspace: WorkspaceId, model: Option<ModelChoice>, permission: Permission) -> Self {
        Self {
            id: new_id(),
            workspace,
            title: String::new(),
            model,
            permission,
            origin: None,
            inherits: None,
        }
    }

    /// With the parent's workspace, model and permission, and no history.
    pub fn child_of(parent: &Session, kind: OriginKind) -> Self {
        let origin = Some(Origin { kind, session: parent.summary.id.clone() });
        Self {
            origin,
            ..Self::blank(parent.summary.workspace.clone(), parent.model.clone(), parent.permission)
        }
    }
}

pub(crate) async fn create_in(tx: &mut SqliteConnection, new: &NewSession) -> Result<()> {
    let (source, head) =
        new.inherits.clone().map_or_else(|| (None, new_id()), |(source, head)| (Some(source.0), head));
    let done = sqlx::query(
        "INSERT INTO events (id, tree, session, time, is_user, body) SELECT ?1, ?2, ?2, ?3, 0, ?4 WHERE ?5 IS NULL;
         INSERT INTO sessions (id, workspace, tree, head, forked_from, origin, born_at_seq, title, model, permission, updated_at)
         SELECT ?2, ?6, tree, seq, ?5, ?7, (SELECT max(seq) FROM events), ?8, ?9, ?10, ?3 FROM events WHERE id = ?1",
    )
    .bind(head.as_str())
    .bind(new.id.as_str())
    .bind(now())
    .bind(to_json(&EventBody::Root)?)
    .bind(source)
    .bind(new.workspace.as_str())
    .bind(new.origin.as_ref().map(to_json).transpose()?)
    .bind(excerpt(&new.title, MAX_TITLE_CHARS))
    .bind(new.model.as_ref().map(to_json).transpose()?)
    .bind(new.permission.name())
    .execute(tx)
    .await
    .or_storage()?;
    if done.rows_affected() == 0 { Err(crate::events::no_event(&head)) } else { Ok(()) }
}

impl Store {
    pub async fn create_session(&self, new: &NewSession) -> Result<()> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        create_in(&mut tx, new).await?;
        tx.commit().await.or_storage()
    }

    pub async fn session(&self, id: &SessionId) -> Result<Session> {
        let query = sqlx::query_as::<_, SessionRow>(select_sessions!("WHERE s.id = ?")).bind(id.as_str());
        let row = query.fetch_optional(&mut *self.db.writer().await).await.or_storage()?;
        row.ok_or_else(|| no_session(id))?.into_session()
    }

    /// The session whose id starts with `prefix`.
    pub async fn find_session(&self, prefix: &str) -> Result<SessionId> {
        let query = "SELECT id FROM sessions WHERE id >= lower(?1) AND id < lower(?1) || '~' LIMIT 2";
        let ids = sqlx::query_scalar::<_, String>(query).bind(prefix);
        let ids = ids.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        only_match("session", prefix, ids).map(SessionId).map_err(|error| error.with_hint(LIST_HINT))
    }

    /// Most recently used first.
    pub async fn sessions(&self) -> Result<Vec<SessionSummary>> {
        let query = sqlx::query_as(select_sessions!("ORDER BY s.updated_at DESC, s.head DESC"));
        let rows = query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        Ok(rows.into_iter().map(SessionRow::into_summary).collect())
    }

    /// Sessions in the middle of a turn, whether or not their process still lives.
    pub async fn unfinished_sessions(&self) -> Result<Vec<Session>> {
        let query = sqlx::query_as(select_sessions!("WHERE s.activity != 'idle'"));
        let rows = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        rows.into_iter().map(SessionRow::into_session).collect()
    }

    /// A number for each session that rises when it changes.
    pub async fn revisions(&self) -> Result<Vec<(SessionId, i64)>> {
        let query = sqlx::query_as::<_, (String, i64)>("SELECT id, revision FROM sessions");
        let rows = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        Ok(rows.into_iter().map(|(id, revision)| (id.into(), revision)).collect())
    }

    pub async fn edit_session(&self, id: &SessionId, edit: &SessionEdit) -> Result<()> {
        let (mut title, mut archived, mut model, mut permission) = (None, None, None, None);
        match edit {
            SessionEdit::Title(text) if text.trim().is_empty() => {
                return Err(Error::invalid("A title cannot be empty."));
            }
            SessionEdit::Title(text) => title = Some(excerpt(text, MAX_TITLE_CHARS)),
            SessionEdit::Archived(flag) => archived = Some(flag),
            SessionEdit::Model(choice) => model = Some(to_json(choice)?),
            SessionEdit::Permission(level) => permission = Some(level.name()),
        }
        let query = "UPDATE sessions SET title = coalesce(?1, title), title_is_excerpt = title_is_excerpt AND ?1 IS NULL,
             archived = coalesce(?2, archived),
             model = coalesce(?3, model), permission = coalesce(?4, permission), revision = revision + 1 WHERE id = ?5";
        let query =
            sqlx::query(query).bind(title).bind(archived).bind(model).bind(permission).bind(id.as_str());
        match query.execute(&mut *self.db.writer().await).await.or_storage()?.rows_affected() {
            0 => Err(no_session(id)),
            _ => Ok(()),
        }
    }

    /// Marks a running session as waiting for the person, or as running again.
    pub async fn set_waiting(&self, id: &SessionId, waiting: bool) -> Result<()> {
        let query = "UPDATE sessions SET activity = iif(?, 'waiting', 'running'), revision = revision + 1
             WHERE id = ? AND activity != 'idle'";
        let query = sqlx::query(query).bind(waiting).bind(id.as_str());
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }

    /// Removes the head. Events go only where no other head, earlier line or redo reaches them.
    pub async fn delete_session(&self, id: &SessionId) -> Result<()> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let tree =
            sqlx::query_scalar::<_, String>("SELECT tree FROM sessions WHERE id = ?").bind(id.as_str());
        let tree = tree.fetch_optional(&mut *tx).await.or_storage()?.ok_or_else(|| no_session(id))?;
        sqlx::query(
            "DELETE FROM sessions WHERE id = ?1;
             DELETE FROM moves WHERE (session = ?1 OR landing = ?1) AND NOT EXISTS
                 (SELECT 1 FROM sessions s WHERE s.id IN (moves.session, moves.landing));
             WITH RECURSIVE kin(id) AS (SELECT id FROM sessions WHERE tree = ?2),
             reached(seq) AS (
                 SELECT head FROM sessions WHERE tree = ?2
                 UNION SELECT e.seq FROM lines l JOIN events e ON e.id = l.tip WHERE l.session IN kin
                 UNION SELECT e.seq FROM moves m JOIN events e ON e.id IN (m.body ->> 'from', m.body ->> 'to')
                     WHERE m.state != 'final' AND (m.session IN kin OR m.landing IN kin)
                 UNION SELECT e.parent FROM events e JOIN reached USING (seq) WHERE e.parent IS NOT NULL
             )
             DELETE FROM events WHERE tree = ?2 AND seq NOT IN reached",
        )
        .bind(id.as_str())
        .bind(tree)
        .execute(&mut *tx)
        .await
        .or_storage()?;
        tx.commit().await.or_storage()
    }
}
