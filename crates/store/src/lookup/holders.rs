//! Where a person can read an event: forks share events, and rewinds leave them behind.

use std::collections::HashMap;

use coppice_db::OrStorageError;
use coppice_protocol::{Event, Line, Result, SessionId, SharingSession};

use super::Found;
use crate::{Store, from_json, to_json};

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

    /// By seq, the sessions whose present line has an event that another logged, last used first.
    pub(super) async fn sharers(&self, found: &[Found]) -> Result<HashMap<i64, Vec<SharingSession>>> {
        let query = "SELECT s.id, s.title, head.id, json_group_array(e.seq) FROM json_each(?) j
             CROSS JOIN events e ON e.seq = j.value CROSS JOIN sessions s ON s.tree = e.tree
             CROSS JOIN events head ON head.seq = s.head
             WHERE s.id != e.session AND s.head >= e.seq AND s.origin ->> 'kind' IS NOT 'subagent'
             GROUP BY s.id ORDER BY s.updated_at DESC";
        let seqs: Vec<_> = found.iter().map(|event| event.seq).collect();
        let query = sqlx::query_as::<_, (String, String, String, String)>(query).bind(to_json(&seqs)?);
        let relatives = query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        let mut sharers = HashMap::<_, Vec<_>>::new();
        for (id, title, head, seqs) in relatives {
            let sharer = SharingSession { session: id.into(), title };
            for seq in self.on_path(&head, None, &from_json::<Vec<_>>(&seqs, "list of events")?).await? {
                sharers.entry(seq).or_default().push(sharer.clone());
            }
        }
        Ok(sharers)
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
    pub(crate) async fn on_path(&self, tip: &str, base: Option<&str>, seqs: &[i64]) -> Result<Vec<i64>> {
        let query = "WITH RECURSIVE floor(seq) AS (SELECT max(?3, coalesce((SELECT seq + 1 FROM events WHERE id = ?2), 0))),
             stretch(first, last, below) AS (
                 SELECT NULL, NULL, seq FROM events WHERE id = ?1
                 UNION ALL SELECT max(e.seq, f.seq), s.below, e.parent FROM stretch s, floor f CROSS JOIN events e
                 WHERE s.below >= f.seq AND e.seq = (
                     SELECT max(seq) FROM events INDEXED BY stretch_starts WHERE parent IS NOT seq - 1 AND seq <= s.below
                 )
             ),
             wanted(seq) AS MATERIALIZED (SELECT value FROM json_each(?4))
             SELECT seq FROM stretch CROSS JOIN wanted WHERE seq BETWEEN first AND last";
        let query =
            sqlx::query_scalar(query).bind(tip).bind(base).bind(seqs.iter().min()).bind(to_json(&seqs)?);
        query.fetch_all(&mut *self.db.reader().await?).await.or_storage()
    }
}
