//! The full-text index over all events, which follows the log behind a cursor, and sessions' marks.

mod holders;
mod words;

use coppice_db::{Database, OrStorageError};
use coppice_protocol::{
    EventBody, MarkSession, MarkedText, MessageHit, Result, Role, SessionMark, SharingSession,
};
use serde_json::Value;

use self::words::Query;
use crate::{Store, from_json, moves::LEFT_MARK, to_json};

/// Added to a message's seq, as the migration explains.
const SAID: i64 = 1 << 40;
/// Each batch is one transaction, and a step's write may have to wait for it.
const BATCH_EVENTS: u32 = 1000;
const BATCH_BYTES: usize = 256 * 1024;
const TOOL_OUTPUT_BYTES: usize = 4096;

#[derive(sqlx::FromRow)]
struct Found {
    seq: i64,
    id: String,
    tree: String,
    session: String,
    time: i64,
    body: String,
}

fn searchable(body: EventBody) -> Option<(Role, String)> {
    match body {
        EventBody::User(message) => Some((Role::User, message.text)),
        EventBody::Assistant(reply) => Some((Role::Assistant, reply.text())),
        EventBody::ToolResult(result) => {
            let (input, output) = (readable(result.card.input.unwrap_or_default()), readable(result.text));
            let output = &output[..output.floor_char_boundary(TOOL_OUTPUT_BYTES)];
            Some((Role::Tool, format!("{}\n{input}\n{output}", result.card.subject)))
        }
        _ => None,
    }
    .filter(|(_, text)| !text.trim().is_empty())
}

/// JSON without its quotes, brackets and escapes, which would crowd a snippet and stick to its words.
fn readable(text: String) -> String {
    fn plain(value: &Value) -> String {
        let parts: Vec<_> = match value {
            Value::String(text) => return text.clone(),
            Value::Array(items) => items.iter().map(plain).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(name, value)| format!("{name}: {}", plain(value))).collect()
            }
            other => return other.to_string(),
        };
        parts.join(" · ")
    }
    serde_json::from_str(&text).map_or(text, |value| plain(&value))
}

/// A match that only the marks hold, as in a link's address, is shown with them.
fn reply_snippet(query: &Query, markdown: &str, words: &str) -> MarkedText {
    let has_match = |snippet: &MarkedText| snippet.0.iter().any(|(_, is_match)| *is_match);
    let plain = query.snippet(words);
    if has_match(&plain) { plain } else { Some(query.snippet(markdown)).filter(has_match).unwrap_or(plain) }
}

/// Whether the conversation of the session with this title went on in a fork.
fn was_left(title: &str) -> bool {
    title.starts_with(LEFT_MARK)
}

/// A session that was left gives way to the fork that took its title, or else to any live one.
fn prefer_live(place: &mut SharingSession, others: &mut Vec<SharingSession>) {
    if let Some(title) = place.title.strip_prefix(LEFT_MARK) {
        let heir = others.iter().position(|other| other.title == title);
        if let Some(at) = heir.or_else(|| others.iter().position(|other| !was_left(&other.title))) {
            let left = std::mem::replace(place, others.remove(at));
            others.push(left);
        }
    }
    others.sort_by_key(|other| was_left(&other.title));
}

impl Store {
    pub async fn mark_session(&self, MarkSession { session, mark, on }: &MarkSession) -> Result<()> {
        let query = sqlx::query(match mark {
            SessionMark::Pinned => "UPDATE sessions SET pinned = ?, revision = revision + 1 WHERE id = ?",
            SessionMark::Unread => "UPDATE sessions SET unread = ?, revision = revision + 1 WHERE id = ?",
        });
        let query = query.bind(on).bind(session.as_str());
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }

    /// Indexes the events that were logged since the last call, by any process.
    pub async fn update_search_index(&self) -> Result<()> {
        while self.index_batch().await? {}
        Ok(())
    }

    /// False when there was nothing left to do.
    async fn index_batch(&self) -> Result<bool> {
        let query = "SELECT c.seq, e.seq, e.body FROM search_cursor c CROSS JOIN events e ON e.seq > c.seq
             WHERE c.rowid = 1 ORDER BY e.seq LIMIT ?";
        let query = sqlx::query_as::<_, (i64, i64, String)>(query).bind(BATCH_EVENTS);
        let events = query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        let Some(&(mut cursor, ..)) = events.first() else { return Ok(false) };
        let (mut rows, mut bytes, mut events) = (Vec::new(), 0, events.into_iter().peekable());
        while let Some((_, seq, body)) = events.next() {
            // A damaged event is for `coppice doctor` to report. It must not stop every search.
            if let Some((role, text)) = serde_json::from_str(&body).ok().and_then(searchable) {
                bytes += text.len();
                rows.push((if role == Role::Tool { seq } else { seq + SAID }, words::indexed(&text)));
            }
            if bytes > BATCH_BYTES || events.peek().is_none() {
                if !self.store_batch(cursor, seq, std::mem::take(&mut rows)).await? {
                    break;
                }
                (cursor, bytes) = (seq, 0);
            }
        }
        Ok(true)
    }

    /// False if someone else has indexed them meanwhile.
    async fn store_batch(&self, from: i64, to: i64, mut rows: Vec<(i64, String)>) -> Result<bool> {
        // FTS5 writes a new segment whenever a rowid is lower than the one before.
        rows.sort_unstable();
        let rows = to_json(&rows)?;
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let advance = sqlx::query("UPDATE search_cursor SET seq = ? WHERE seq = ?").bind(to).bind(from);
        if advance.execute(&mut *tx).await.or_storage()?.rows_affected() == 0 {
            return Ok(false);
        }
        let insert =
            "INSERT INTO search_index (rowid, words) SELECT value ->> 0, value ->> 1 FROM json_each(?)
             WHERE EXISTS (SELECT 1 FROM events WHERE seq = (value ->> 0) % ?)";
        sqlx::query(insert).bind(rows).bind(SAID).execute(&mut *tx).await.or_storage()?;
        tx.commit().await.or_storage().map(|()| true)
    }

    /// What holds every word of `text`. Nothing is ranked, so a common word costs no more than a rare one.
    /// `unmarked` takes the Markdown out of a reply.
    pub async fn search(
        &self,
        text: &str,
        limit: u32,
        unmarked: fn(&str) -> String,
    ) -> Result<Vec<MessageHit>> {
        self.update_search_index().await?;
        let Some(query) = Query::parse(text) else { return Ok(Vec::new()) };
        // Whole words first: a prefix makes FTS5 read all its matches before it yields one.
        let mut found = self.matches(&query.whole_words, limit).await?;
        if found.len() < limit as usize && query.last_as_prefix != query.whole_words {
            found = self.matches(&query.last_as_prefix, limit).await?;
        }
        let (mut holders, mut sharers) = (self.holders(&found).await?, self.sharers(&found).await?);
        let mut hits = Vec::new();
        for Found { seq, id, time, body, .. } in found {
            let body = from_json(&body, format_args!("event {id}"))?;
            if let (Some(holder), Some((role, text))) = (holders.remove(&seq), searchable(body)) {
                let holders::Holder { session, title, line } = holder;
                let snippet = match role {
                    Role::Assistant => reply_snippet(&query, &text, &unmarked(&text)),
                    _ => query.snippet(&text),
                };
                let mut also_in = sharers.remove(&seq).unwrap_or_default();
                also_in.retain(|other| other.session != session);
                let mut place = SharingSession { session, title };
                if line.is_none() {
                    prefer_live(&mut place, &mut also_in);
                }
                let SharingSession { session, title } = place;
                hits.push(MessageHit {
                    session,
                    title,
                    line,
                    also_in,
                    message: id.into(),
                    role,
                    time,
                    snippet,
                });
            }
        }
        hits.sort_by_key(|hit| (hit.role == Role::Tool, was_left(&hit.title)));
        Ok(hits)
    }

    async fn matches(&self, expression: &str, limit: u32) -> Result<Vec<Found>> {
        let query = "WITH hits(id) AS MATERIALIZED
                 (SELECT rowid FROM search_index WHERE search_index MATCH ? ORDER BY rowid DESC LIMIT ?)
             SELECT e.seq, e.id, e.tree, e.session, e.time, e.body
             FROM hits h CROSS JOIN events e ON e.seq = h.id % ? ORDER BY h.id DESC";
        let query = sqlx::query_as(query).bind(expression).bind(limit).bind(SAID);
        query.fetch_all(&mut *self.db.reader().await?).await.or_storage()
    }
}
