//! Events that happened elsewhere. They keep their times, and cost nothing here.
//!
//! They are stored in batches that nothing reaches, and a session's head moves onto them last, so
//! an import that is killed shows no half of a session.

mod intake;

use std::{collections::HashMap, ops::Range};

use coppice_db::{OrStorageError, now};
use coppice_protocol::{
    EventBody, EventId, Line, ModelChoice, Origin, Permission, Result, SessionId, Timestamp, Totals,
    WorkspaceId,
};
pub use intake::{Intake, Writer};
use serde::{Deserialize, Serialize};

use crate::{Store, from_json, images::image_ids, to_json};

/// What an event takes in a batch, apart from its body.
const STUB_BYTES: usize = 250;

/// Events whose parents are stored, or come before them.
#[derive(Default)]
pub struct Batch {
    events: Vec<Stub>,
    /// Their JSON, end to end.
    bodies: Vec<u8>,
}

struct Stub {
    id: EventId,
    parent: Option<EventId>,
    time: Timestamp,
    is_user: bool,
    state: Option<String>,
    images: Vec<String>,
    body: Range<usize>,
}

impl Batch {
    /// `json` is `body`'s.
    pub fn push(
        &mut self,
        id: EventId,
        parent: Option<EventId>,
        time: Timestamp,
        body: &EventBody,
        json: &[u8],
    ) {
        let start = self.bodies.len();
        self.bodies.extend_from_slice(json);
        let state = if let EventBody::State { key, .. } = body { Some(key.clone()) } else { None };
        let is_user = matches!(body, EventBody::User(_));
        let images = image_ids(body).collect();
        self.events.push(Stub { id, parent, time, is_user, state, images, body: start..self.bodies.len() });
    }

    /// In memory.
    pub fn bytes(&self) -> usize {
        self.bodies.len() + self.events.len() * STUB_BYTES
    }

    /// Leaves it empty, with its room.
    pub fn take(&mut self) -> Self {
        let taken = Self { events: std::mem::take(&mut self.events), bodies: self.bodies.clone() };
        self.bodies.clear();
        taken
    }
}

/// What the batches of one session have done so far.
#[derive(Clone, Default)]
pub struct Written {
    seqs: Vec<Range<i64>>,
    /// The last event that another session had logged already, and that session.
    pub shared: Option<(i64, SessionId)>,
}

impl Written {
    pub fn is_empty(&self) -> bool {
        self.seqs.is_empty()
    }
}

/// A session apart from its events. It is also the first line of an export.
#[derive(Clone, Serialize, Deserialize)]
pub struct Portable {
    pub id: SessionId,
    pub title: String,
    pub cwd: String,
    pub head: EventId,
    pub updated_at: Timestamp,
    pub origin: Option<Origin>,
    pub model: Option<ModelChoice>,
    pub archived: bool,
    pub pinned: bool,
    pub totals: Totals,
    pub lines: Vec<Line>,
}

/// An earlier import of a log.
#[derive(sqlx::FromRow)]
pub struct Earlier {
    pub session: String,
    pub entries: i64,
    pub stamp: String,
    /// The conversation has neither gone on nor been rewound here.
    pub untouched: bool,
}

pub struct Adoption<'a> {
    pub source: &'a SessionId,
    pub session: &'a Portable,
    pub permission: Permission,
    pub written: &'a Written,
    pub entries: i64,
    pub stamp: &'a str,
}

/// When hooks or a guest's turns brought the prompts of another program's conversation.
pub struct Recording {
    pub session: SessionId,
    pub first: Timestamp,
    pub last: Timestamp,
}

impl Store {
    /// By source, the size and time of the file that was last imported.
    pub async fn import_stamps(&self) -> Result<HashMap<SessionId, String>> {
        let query = sqlx::query_as::<_, (String, String)>("SELECT source, stamp FROM imports");
        let rows = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        Ok(rows.into_iter().map(|(source, stamp)| (source.into(), stamp)).collect())
    }

    /// Whether an import brought any of these messages, other than those that took steps in `workspace`.
    pub async fn any_ran_elsewhere(&self, messages: &[&EventId], workspace: &WorkspaceId) -> Result<bool> {
        let query = "SELECT head.id, json_group_array(e.seq) FROM json_each(?) j
             CROSS JOIN events e ON e.id = j.value CROSS JOIN sessions s ON s.tree = e.tree
             CROSS JOIN imports i ON i.session = s.id CROSS JOIN events head ON head.seq = i.head
             WHERE e.seq <= i.head AND NOT EXISTS (SELECT 1 FROM step_stores WHERE message = e.id AND workspace = ?)
             GROUP BY head.id";
        let query =
            sqlx::query_as::<_, (String, String)>(query).bind(to_json(&messages)?).bind(workspace.as_str());
        let imports = query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        for (head, seqs) in imports {
            if !self.on_path(&head, None, &from_json::<Vec<_>>(&seqs, "list of events")?).await?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Notes that `session` holds the prompt that another program's `conversation` is given now.
    pub async fn note_recording(&self, conversation: &str, session: &SessionId) -> Result<()> {
        let query = "INSERT INTO recordings SELECT id, ?1, ?3, ?3 FROM sessions WHERE id = ?2
             ON CONFLICT DO UPDATE SET last_at = ?3";
        let query = sqlx::query(query).bind(conversation).bind(session.as_str()).bind(now());
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }

    /// By conversation.
    pub async fn recordings(&self) -> Result<HashMap<String, Recording>> {
        let query = "SELECT conversation, min(session), min(first_at), max(last_at) FROM recordings GROUP BY conversation";
        let query = sqlx::query_as::<_, (String, String, i64, i64)>(query);
        let rows = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        let entry = |(id, session, first, last)| (id, Recording { session: SessionId(session), first, last });
        Ok(rows.into_iter().map(entry).collect())
    }

    /// While it is on, an import's transactions fit in memory, and each page is written once.
    pub async fn make_room_for_import(&self, on: bool) -> Result<()> {
        let query = sqlx::query(match on {
            true => "PRAGMA cache_size = -16000; PRAGMA temp_store = MEMORY",
            false => "PRAGMA cache_size = -2000; PRAGMA temp_store = DEFAULT",
        });
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }

    /// Takes back batches that no session adopted.
    pub async fn discard_import(&self, written: Written) -> Result<()> {
        for seqs in written.seqs.into_iter().rev() {
            let query = sqlx::query("DELETE FROM events WHERE seq >= ? AND seq < ?").bind(seqs.start);
            query.bind(seqs.end).execute(&mut *self.db.writer().await).await.or_storage()?;
        }
        Ok(())
    }

    /// For an imported session whose own folder is missing. That leaves the list with its last session.
    pub async fn move_import(&self, session: &SessionId, folder: &str) -> Result<()> {
        let workspace = self.open_workspace(folder).await?.id;
        let query = sqlx::query(
            "UPDATE workspaces SET closed = 1 WHERE id != ?1 AND id = (SELECT workspace FROM sessions WHERE id = ?2)
                 AND NOT EXISTS (SELECT 1 FROM sessions s WHERE s.workspace = workspaces.id AND s.id != ?2);
             UPDATE sessions SET workspace = ?1, revision = revision + 1 WHERE id = ?2",
        );
        let query = query.bind(workspace.0).bind(session.as_str());
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }
}
