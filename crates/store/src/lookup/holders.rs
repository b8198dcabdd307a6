//! Where a person can read an event: forks share events, and rewinds leave them behind.

use std::collections::HashMap;

use coppice_db::OrStorageError;
use coppice_protocol::{Event, Line, Result, SessionId};

use super::Found;
use crate::{Store, to_json};

#[derive(Clone)]
pub struct Holder {
    pub session: SessionId,
    pub title: String,
    pub line: Option<Line>,
}

impl Store {
    /// By seq. An event that only a redo could bring back has none.
    pub(super) async fn holders(&self, found: &[Found]) -> Result<HashMap<i64, Holder>> {
        // The usual case needs no walk: its session lives, and has left no line that spans the event.
        let query = "SELECT e.seq, s.id, s.title FROM json_each(?) j
             CROSS JOIN events e ON e.seq = j.value CROSS JOIN sessions s ON s.id = e.session
             WHERE NOT EXISTS (SELECT 1 FROM lines l JOIN events b ON b.id = l.base JOIN events t ON t.id = l.tip
                 WHERE l.session = s.id AND e.seq > b.seq AND e.seq <= t.seq)";
        let seqs: Vec<_> = found.iter().map(|event| event.seq).collect();
        let query = sqlx::query_as::<_, (i64, String, String)>(query).bind(to_json(&seqs)?);
        let plain = query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        let holder = |(seq, id, title)| (seq, Holder { session: SessionId(id), title, line: None });
        let mut holders: HashMap<_, _> = plain.into_iter().map(holder).collect();

        let mut unplaced = HashMap::<_, Vec<_>>::new();
        for event in found.iter().filter(|event| !holders.contains_key(&event.seq)) {
            unplaced.entry((&event.tree, &event.session)).or_default().push(event.seq);
        }
        for ((tree, author), mut seqs) in unplaced {
            for (tip, holder) in self.tips(tree, author).await? {
                let base = holder.line.as_ref().map(|line| line.base.as_str());
                for seq in self.on_path(&tip, base, &seqs).await? {
                    seqs.retain(|other| *other != seq);
                    holders.insert(seq, holder.clone());
                }
                if seqs.is_empty() {
                    break;
                }
            }
        }
        Ok(holders)
    }

    /// For an event whose own session is deleted: a fork that still has it.
    pub async fn heir(&self, event: &Event) -> Result<Option<SessionId>> {
        let query = sqlx::query_as("SELECT seq, id, tree, session, time, body FROM events WHERE seq = ?");
        let found = query.bind(event.seq).fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        Ok(self.holders(&found).await?.remove(&event.seq).map(|holder| holder.session))
    }

    /// The heads in a tree, the author's first, and then the tips of their earlier lines.
    async fn tips(&self, tree: &str, author: &str) -> Result<Vec<(String, Holder)>> {
        let query = "SELECT e.id, s.id, s.title FROM sessions s JOIN events e ON e.seq = s.head
             WHERE s.tree = ? ORDER BY s.id != ?, s.born_at_seq";
        let query = sqlx::query_as::<_, (String, String, String)>(query).bind(tree).bind(author);
        let sessions = query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        let (mut heads, mut lines) = (Vec::new(), Vec::new());
        for (head, id, title) in sessions {
            let holder = Holder { session: id.into(), title, line: None };
            for line in self.lines(&holder.session).await? {
                lines.push((line.tip.to_string(), Holder { line: Some(line), ..holder.clone() }));
            }
            heads.push((head, holder));
        }
        heads.append(&mut lines);
        Ok(heads)
    }

    /// Those of `seqs` that lie on the path to `tip`, after `base`.
    async fn on_path(&self, tip: &str, base: Option<&str>, seqs: &[i64]) -> Result<Vec<i64>> {
        let query = "WITH RECURSIVE floor(seq) AS (SELECT max(?3, coalesce((SELECT seq + 1 FROM events WHERE id = ?2), 0))),
             walk(seq) AS (
                 SELECT seq FROM events WHERE id = ?1
                 UNION ALL SELECT e.parent FROM walk w JOIN events e USING (seq), floor f WHERE e.parent >= f.seq
             )
             SELECT seq FROM walk WHERE seq IN (SELECT value FROM json_each(?4))";
        let query =
            sqlx::query_scalar(query).bind(tip).bind(base).bind(seqs.iter().min()).bind(to_json(&seqs)?);
        query.fetch_all(&mut *self.db.reader().await?).await.or_storage()
    }
}
