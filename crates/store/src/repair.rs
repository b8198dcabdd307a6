//! Making whole conversations of what a damaged database still holds.

use std::{collections::HashMap, path::Path};

use coppice_db::{OrStorageError, Salvage};
use coppice_protocol::{EventBody, Repair, Result};
use sqlx::SqliteConnection;

use crate::{
    MIGRATOR, PAGE_BYTES, Store,
    check::EventScan,
    images::{image_ids, note_images},
    to_json,
};

/// Stands in for an event, and is of a kind that every reader passes over.
const LOST: &str = r#"{"type":"lost"}"#;

/// Each event that lost its parent follows the one before it in its session, or else in its tree, or
/// else a new root. A session that lost its head is closed like one whose process died.
const BRIDGE_GAPS: &str = r#"
    UPDATE events SET body = ?2, is_user = 0 WHERE seq IN (SELECT value FROM json_each(?1));
    UPDATE events SET states = '{}' WHERE NOT json_valid(states);
    INSERT OR IGNORE INTO events (seq, id, tree, session, time, is_user, body)
    SELECT seq, 'lost' || seq, tree, tree, time, 0, '{"type":"root"}' FROM (
        SELECT parent AS seq, tree, time FROM events UNION ALL SELECT head, tree, updated_at FROM sessions
    ) named WHERE seq NOT NULL AND NOT EXISTS (SELECT 1 FROM events e WHERE e.tree = named.tree AND e.seq <= named.seq)
    ORDER BY seq;
    UPDATE events SET parent = coalesce(
        (SELECT max(seq) FROM events e WHERE e.tree = events.tree AND e.seq < events.seq AND e.session = events.session),
        (SELECT max(seq) FROM events e WHERE e.tree = events.tree AND e.seq < events.parent)
    ) WHERE parent NOT IN (SELECT seq FROM events);
    UPDATE sessions SET activity = 'running', head = coalesce(
        (SELECT max(seq) FROM events e WHERE e.tree = sessions.tree AND e.seq < head AND e.session = sessions.id),
        (SELECT max(seq) FROM events e WHERE e.tree = sessions.tree AND e.seq < head), head
    ) WHERE head NOT IN (SELECT seq FROM events)"#;

/// For events whose session's row is gone. Its folder is the one that the model was last told of.
const REVIVE_SESSIONS: &str = r#"
    INSERT INTO sessions (id, workspace, tree, head, born_at_seq, title, permission, updated_at, activity)
    SELECT session, coalesce((
            SELECT w.id FROM events e, workspaces w WHERE e.tree = s.tree AND (e.session = s.session OR e.seq < min_seq)
            AND e.body ->> 'type' = 'context' AND instr(e.body ->> 'text', 'Workspace: ' || w.path || char(10))
            ORDER BY e.seq DESC LIMIT 1
        ), 'lost'),
        tree, max_seq, min_seq, coalesce((
            SELECT substr(replace(e.body ->> 'text', char(10), ' '), 1, 60) FROM events e
            WHERE e.session = s.session AND e.is_user ORDER BY e.seq LIMIT 1
        ), ''), 'read-only', last_time, 'running'
    FROM (
        SELECT session, tree, max(seq) AS max_seq, min(seq) AS min_seq, max(time) AS last_time FROM events
        WHERE session NOT IN (SELECT id FROM sessions) GROUP BY session HAVING max(is_user)
    ) s"#;

/// A session whose folder is unknown can still be read and exported.
const DROP_LOOSE_ENDS: &str = "
    INSERT INTO workspaces (id, path, used_at) SELECT DISTINCT workspace, 'unknown-folder-' || workspace, 0
    FROM sessions WHERE workspace NOT IN (SELECT id FROM workspaces);
    DELETE FROM lines WHERE tip NOT IN (SELECT id FROM events) OR base NOT IN (SELECT id FROM events);
    DELETE FROM moves WHERE NOT json_valid(body);
    DELETE FROM moves WHERE body ->> 'from' NOT IN (SELECT id FROM events) OR body ->> 'to' NOT IN (SELECT id FROM events);
    DELETE FROM event_images WHERE event NOT IN (SELECT seq FROM events);
    DELETE FROM recordings WHERE session NOT IN (SELECT id FROM sessions);
    DELETE FROM search_cursor; INSERT INTO search_cursor VALUES (0)";

/// The count of events starts again at the last one that was saved. A fork that was born later would
/// take its parent's next messages for its own, and a rewind in it would take back their changes.
const KEEP_COUNTING: &str = "
    UPDATE sqlite_sequence SET seq = max(seq, (SELECT coalesce(max(born_at_seq), 0) FROM sessions))
    WHERE name = 'events'";

impl Store {
    /// `None` if the file is sound.
    pub async fn repair(path: &Path) -> Result<Option<Repair>> {
        let is_flawed = async |file: &mut SqliteConnection| Ok(!unusable_events(file).await?.is_empty());
        let Some(mut salvage) = Salvage::if_damaged(path, &MIGRATOR, PAGE_BYTES, is_flawed).await? else {
            return Ok(None);
        };
        let new = &mut salvage.connection;
        let unusable = unusable_events(new).await?;
        sqlx::query(BRIDGE_GAPS)
            .bind(to_json(&unusable)?)
            .bind(LOST)
            .execute(&mut *new)
            .await
            .or_storage()?;
        if salvage.incomplete.iter().any(|table| table == "sessions") {
            sqlx::query(REVIVE_SESSIONS).execute(&mut *new).await.or_storage()?;
        }
        if salvage.incomplete.iter().any(|table| table == "event_images") {
            note_images_again(new).await?;
        }
        sqlx::query(DROP_LOOSE_ENDS).execute(&mut *new).await.or_storage()?;
        sqlx::query(KEEP_COUNTING).execute(&mut *new).await.or_storage()?;
        drop_orphans(new).await?;
        if !unusable.is_empty() {
            salvage
                .report
                .notes
                .push("Some conversations have a gap where messages could not be read.".into());
        }
        salvage.install().await.map(Some)
    }
}

/// Those that cannot be read, and the calls and results that a gap has parted: a provider refuses
/// one without the other. Empty only if there is no gap.
async fn unusable_events(connection: &mut SqliteConnection) -> Result<Vec<i64>> {
    // By event: the reply whose results are being logged there, and those so far. Empty just after a gap.
    let mut rounds: HashMap<i64, Vec<i64>> = HashMap::new();
    // By session: the last event, which one without a parent will follow.
    let mut last: HashMap<Vec<u8>, i64> = HashMap::new();
    let (mut unusable, mut scan) = (Vec::new(), EventScan::default());
    while let Some(batch) = scan.next(connection).await? {
        for event in batch {
            let before = last.insert(event.session.clone(), event.seq);
            let body = event.body();
            let mut round =
                if event.orphaned { before } else { event.parent }.and_then(|it| rounds.get(&it).cloned());
            if event.orphaned || body.is_err() {
                unusable.extend(round.replace(Vec::new()).into_iter().flatten());
                // Zero is no event. It only says that there is a gap.
                unusable.push(if body.is_err() { event.seq } else { 0 });
            }
            match (body, &mut round) {
                (Ok(EventBody::Assistant(reply)), _) => round = reply.calls().next().map(|_| vec![event.seq]),
                (Ok(EventBody::User(_) | EventBody::TurnEnd(_)), _) => round = None,
                (Ok(EventBody::ToolResult(_)), Some(events)) if events.is_empty() => unusable.push(event.seq),
                (Ok(EventBody::ToolResult(_)), Some(events)) => events.push(event.seq),
                _ => {}
            }
            rounds.extend(round.map(|round| (event.seq, round)));
        }
    }
    Ok(unusable)
}

/// An image that no row names would be deleted by the next sweep.
async fn note_images_again(connection: &mut SqliteConnection) -> Result<()> {
    let mut scan = EventScan::default();
    while let Some(batch) = scan.next(connection).await? {
        let mut shown = Vec::new();
        for event in batch {
            let Ok(body) = event.body() else { continue };
            shown.extend(image_ids(&body).map(|image| (event.seq, image)));
        }
        note_images(connection, &shown).await?;
    }
    Ok(())
}

/// Rows that belong to a row that was lost. A table without rowids needs a line in [`DROP_LOOSE_ENDS`].
async fn drop_orphans(connection: &mut SqliteConnection) -> Result<()> {
    let query = r#"SELECT "table", rowid FROM pragma_foreign_key_check WHERE rowid NOT NULL"#;
    loop {
        let orphans: Vec<(String, i64)> =
            sqlx::query_as(query).fetch_all(&mut *connection).await.or_storage()?;
        if orphans.is_empty() {
            return Ok(());
        }
        for (table, row) in orphans {
            let delete = sqlx::AssertSqlSafe(format!("DELETE FROM {table} WHERE rowid = {row}"));
            sqlx::query(delete).persistent(false).execute(&mut *connection).await.or_storage()?;
        }
    }
}
