//! Thinking trees and their Handoffs. They do not follow a rewind.

use coppice_db::{Database, OrStorageError, now};
use coppice_protocol::{
    Activity, Error, Handoff, HandoffId, HandoffKind, ModelChoice, NodeState, Result, SessionId,
    ThinkingNode, ThinkingTree, TreeId,
};
use sqlx::SqliteConnection;

use crate::{
    Mail, NewSession, Store, from_json,
    inbox::enqueue_in,
    sessions::{create_in, touch},
    to_json,
};

/// One part of a change to a tree.
#[derive(Debug)]
pub enum TreeEdit {
    /// Creates a session, and its node under `parent`.
    Add {
        session: NewSession,
        parent: SessionId,
        waiting: bool,
    },
    Publish {
        node: SessionId,
        kind: HandoffKind,
        text: String,
    },
    Rename {
        node: SessionId,
        title: String,
    },
    SetModel {
        node: SessionId,
        model: ModelChoice,
    },
    /// While a message whose source has `{"state": ...}` as its data is due or being answered, the
    /// node shows that state.
    Send {
        node: SessionId,
        mail: Mail,
    },
    /// Its session is archived.
    Discard {
        node: SessionId,
    },
    End,
}

#[derive(sqlx::FromRow)]
struct NodeRow {
    revision: i64,
    ended_at: Option<i64>,
    session: String,
    parent: Option<String>,
    title: String,
    waiting: bool,
    created_at: i64,
    activity: Option<String>,
    model: Option<String>,
    own_worktree: bool,
    has_conversation: bool,
    has_mail: bool,
    asked: Option<String>,
    failure: Option<String>,
    inherited: Option<HandoffId>,
    current: Option<HandoffId>,
    returned: Option<HandoffId>,
}

const NODES: &str = "
    SELECT t.revision, t.ended_at, n.session, n.parent, n.title, n.waiting, n.created_at, s.activity, s.model,
        coalesce(s.workspace != (SELECT workspace FROM sessions WHERE id = n.parent), 0) AS own_worktree,
        h.parent IS NOT NULL AS has_conversation,
        EXISTS (SELECT 1 FROM inbox WHERE session = n.session AND NOT parked) AS has_mail,
        iif(s.activity = 'idle',
            (SELECT source ->> '$.data.state' FROM inbox WHERE session = n.session AND NOT parked ORDER BY seq),
            (SELECT body ->> '$.source.data.state' FROM events
             WHERE session = n.session AND is_user AND NOT body ->> 'steered' ORDER BY seq DESC)) AS asked,
        iif(s.activity = 'idle' AND h.body ->> 'status' = 'failed', h.body ->> '$.error.message', NULL) AS failure,
        (SELECT max(id) FROM handoffs WHERE tree = t.id AND node = n.session AND kind = 'inherited') AS inherited,
        (SELECT max(id) FROM handoffs WHERE tree = t.id AND node = n.session AND kind = 'current') AS current,
        (SELECT max(id) FROM handoffs WHERE tree = t.id AND node = n.session AND kind = 'final') AS returned
    FROM thinking_trees t JOIN thinking_nodes n ON n.tree = t.id
        LEFT JOIN sessions s ON s.id = n.session LEFT JOIN events h ON h.seq = s.head
    WHERE t.id = ? ORDER BY n.seq";

impl NodeRow {
    fn state(&self) -> NodeState {
        match self.asked.as_deref() {
            _ if self.returned.is_some() => NodeState::Returned,
            _ if self.activity.is_none() => NodeState::Deleted,
            _ if self.waiting && self.inherited.is_none() => NodeState::Preparing,
            Some("returning") => NodeState::Returning,
            Some("refreshing") => NodeState::Refreshing,
            _ if self.current.is_some() => NodeState::Published,
            _ if self.has_conversation || self.has_mail || self.parent.is_none() => NodeState::Exploring,
            _ => NodeState::Dormant,
        }
    }

    fn into_node(self) -> Result<ThinkingNode> {
        Ok(ThinkingNode {
            state: self.state(),
            activity: match self.activity.as_deref() {
                Some("waiting") => Activity::Waiting,
                activity if activity == Some("running") || self.has_mail => Activity::Running,
                _ => Activity::Idle,
            },
            id: self.session.into(),
            parent: self.parent.map(SessionId),
            title: self.title,
            has_conversation: self.has_conversation,
            failure: self.failure,
            model: self.model.map(|json| from_json(&json, "model")).transpose()?,
            own_worktree: self.own_worktree,
            created_at: self.created_at,
            inherited: self.inherited,
            conclusion: self.returned.or(self.current),
        })
    }
}

async fn newest_id(connection: &mut SqliteConnection, session: &SessionId) -> Result<Option<TreeId>> {
    let query = sqlx::query_scalar("SELECT max(tree) FROM thinking_nodes WHERE session = ?");
    query.bind(session.as_str()).fetch_one(connection).await.or_storage()
}

async fn read(connection: &mut SqliteConnection, id: TreeId) -> Result<ThinkingTree> {
    let rows = sqlx::query_as::<_, NodeRow>(NODES).bind(id).fetch_all(connection).await.or_storage()?;
    let root = rows.first().ok_or_else(|| Error::not_found("That thinking tree no longer exists."))?;
    let (revision, ended_at) = (root.revision, root.ended_at);
    let nodes = rows.into_iter().map(NodeRow::into_node).collect::<Result<_>>()?;
    Ok(ThinkingTree { id, revision, ended_at, nodes })
}

async fn newest(connection: &mut SqliteConnection, session: &SessionId) -> Result<Option<ThinkingTree>> {
    match newest_id(connection, session).await? {
        Some(id) => read(connection, id).await.map(Some),
        None => Ok(None),
    }
}

const ADD_NODE: &str = "INSERT INTO thinking_nodes (tree, session, parent, title, waiting, created_at)
     VALUES (?, ?, ?, ?, ?, ?)";

async fn apply(tx: &mut SqliteConnection, tree: TreeId, edit: &TreeEdit) -> Result<()> {
    let on = |query, node: &SessionId| sqlx::query::<sqlx::Sqlite>(query).bind(tree).bind(node.0.clone());
    let query = match edit {
        TreeEdit::Add { session, parent, waiting } => {
            create_in(tx, session).await?;
            on(ADD_NODE, &session.id).bind(parent.as_str()).bind(&session.title).bind(waiting).bind(now())
        }
        TreeEdit::Publish { node, kind, text } => {
            let query = "INSERT INTO handoffs (tree, node, kind, time, unannounced, text)
                 VALUES (?1, ?2, ?3 ->> '$', ?4, ?3 ->> '$' = 'final', ?5)";
            on(query, node).bind(to_json(kind)?).bind(now()).bind(text)
        }
        TreeEdit::Rename { node, title } => {
            let query = "UPDATE thinking_nodes SET title = ?3 WHERE tree = ?1 AND session = ?2;
                 UPDATE sessions SET title = ?3 WHERE id = ?2";
            on(query, node).bind(title)
        }
        TreeEdit::SetModel { node, model } => {
            on("UPDATE sessions SET model = ?3 WHERE id = ?2", node).bind(to_json(model)?)
        }
        TreeEdit::Send { node, mail } => return enqueue_in(tx, node, mail).await,
        TreeEdit::Discard { node } => on(
            "DELETE FROM thinking_nodes WHERE tree = ?1 AND session = ?2;
             UPDATE sessions SET archived = 1, revision = revision + 1 WHERE id = ?2",
            node,
        ),
        TreeEdit::End => {
            sqlx::query("UPDATE thinking_trees SET ended_at = ?2 WHERE id = ?1").bind(tree).bind(now())
        }
    };
    query.execute(tx).await.or_storage().map(drop)
}

impl Store {
    /// The newest tree that the session is in. Only that one can be live.
    pub async fn thinking_tree_of(&self, session: &SessionId) -> Result<Option<ThinkingTree>> {
        newest(&mut *self.db.writer().await, session).await
    }

    pub async fn thinking_tree(&self, id: TreeId) -> Result<ThinkingTree> {
        read(&mut *self.db.reader().await?, id).await
    }

    /// Newest first, each with its root's title.
    pub async fn thinking_trees_of(&self, session: &SessionId) -> Result<Vec<(TreeId, String)>> {
        let query = "SELECT n.tree, r.title FROM thinking_nodes n JOIN thinking_nodes r USING (tree)
             WHERE n.session = ? AND r.parent IS NULL ORDER BY n.tree DESC";
        sqlx::query_as(query)
            .bind(session.as_str())
            .fetch_all(&mut *self.db.reader().await?)
            .await
            .or_storage()
    }

    /// The session's live tree, and whether it had to be made.
    pub async fn start_thinking(&self, session: &SessionId, title: &str) -> Result<(ThinkingTree, bool)> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        if let Some(live) = newest(&mut tx, session).await?.filter(|tree| tree.ended_at.is_none()) {
            return Ok((live, false));
        }
        touch(&mut tx, session).await?;
        let query = sqlx::query_scalar("INSERT INTO thinking_trees DEFAULT VALUES RETURNING id");
        let id: TreeId = query.fetch_all(&mut *tx).await.or_storage()?[0];
        let root = sqlx::query(ADD_NODE).bind(id).bind(session.as_str()).bind(None::<&str>).bind(title);
        root.bind(false).bind(now()).execute(&mut *tx).await.or_storage()?;
        let name = sqlx::query("UPDATE sessions SET title = ? WHERE id = ? AND title = ''");
        name.bind(title).bind(session.as_str()).execute(&mut *tx).await.or_storage()?;
        let tree = read(&mut tx, id).await?;
        tx.commit().await.or_storage()?;
        Ok((tree, true))
    }

    /// Decides on a change to the session's newest tree and makes it, in one transaction. Answers
    /// with the tree as it was, and the edits. The tree's revision is now one higher.
    pub async fn change_thinking(
        &self,
        session: &SessionId,
        decide: impl FnOnce(Option<&ThinkingTree>) -> Result<Vec<TreeEdit>>,
    ) -> Result<(ThinkingTree, Vec<TreeEdit>)> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let tree = newest(&mut tx, session).await?;
        let edits = decide(tree.as_ref())?;
        let tree = tree.ok_or_else(|| Error::internal("There is no tree to change."))?;
        for edit in &edits {
            apply(&mut tx, tree.id, edit).await?;
        }
        let query = "UPDATE thinking_trees SET revision = revision + 1 WHERE id = ?1;
             UPDATE sessions SET revision = revision + 1 WHERE id IN (SELECT session FROM thinking_nodes WHERE tree = ?1)";
        sqlx::query(query).bind(tree.id).execute(&mut *tx).await.or_storage()?;
        tx.commit().await.or_storage()?;
        Ok((tree, edits))
    }

    /// Oldest first: those in `ids`, and every Handoff of the nodes in `nodes`.
    pub async fn handoffs(
        &self,
        tree: TreeId,
        ids: &[HandoffId],
        nodes: &[SessionId],
    ) -> Result<Vec<Handoff>> {
        let query = "SELECT id, node, json_quote(kind), time, text FROM handoffs WHERE tree = ? AND
             (id IN (SELECT value FROM json_each(?)) OR node IN (SELECT value FROM json_each(?))) ORDER BY id";
        let query = sqlx::query_as(query).bind(tree).bind(to_json(&ids)?).bind(to_json(&nodes)?);
        let rows = query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        let handoff = |(id, node, kind, time, text): (_, String, String, _, _)| {
            Ok(Handoff { id, node: node.into(), kind: from_json(&kind, "Handoff")?, time, text })
        };
        rows.into_iter().map(handoff).collect()
    }

    /// The sessions that do not show the return of a child yet.
    pub async fn owed_a_return_notice(&self) -> Result<Vec<SessionId>> {
        let query = "SELECT DISTINCT s.id FROM handoffs h INDEXED BY unannounced_handoffs
                 JOIN thinking_nodes n ON n.tree = h.tree AND n.session = h.node JOIN sessions s ON s.id = n.parent
             WHERE unannounced AND h.tree = (SELECT max(tree) FROM thinking_nodes WHERE session = s.id)";
        let ids = sqlx::query_scalar(query).fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        Ok(ids.into_iter().map(SessionId).collect())
    }

    pub async fn mark_announced(&self, handoff: HandoffId) -> Result<()> {
        let query = sqlx::query("UPDATE handoffs SET unannounced = 0 WHERE id = ?").bind(handoff);
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }
}
