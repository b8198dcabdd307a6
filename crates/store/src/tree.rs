//! Questions about the shape of the tree.

use coppice_db::OrStorageError;
use coppice_protocol::{Event, EventId, Result, SessionId};

use crate::{Store, events::no_event};

/// How the path to one event differs from the path to another.
#[derive(Debug, Clone, PartialEq)]
pub struct Divergence {
    /// The last event on both paths.
    pub base: EventId,
    /// The user messages only on the first path, oldest first.
    pub left: Vec<Event>,
    /// The user messages only on the second path, oldest first.
    pub entered: Vec<Event>,
}

/// Gives a query `lineage`: the session `?1` and those it was forked from, each with the last seq that counts.
macro_rules! with_lineage {
    ($query:literal) => {
        concat!(
            "WITH RECURSIVE lineage(id, until) AS (
                 SELECT ?1, 9223372036854775807
                 UNION ALL SELECT s.forked_from, s.born_at_seq FROM sessions s JOIN lineage USING (id)
                 WHERE s.forked_from IS NOT NULL
             ) ",
            $query
        )
    };
}

impl Store {
    /// Costs the length of the two branches, not of the history that they share.
    pub async fn divergence(&self, from: &EventId, to: &EventId) -> Result<Divergence> {
        // A parent's seq is lower than its child's, so stepping up from the higher one meets the other.
        let query = "WITH RECURSIVE walk(a, b) AS (
                 SELECT (SELECT seq FROM events WHERE id = ?1), (SELECT seq FROM events WHERE id = ?2)
                 UNION ALL SELECT iif(a > b, e.parent, a), iif(b > a, e.parent, b)
                 FROM walk JOIN events e ON e.seq = max(a, b) WHERE a != b
             )
             SELECT e.id, sign(a - b) FROM walk JOIN events e ON e.seq = max(a, b) WHERE e.is_user OR a = b";
        let query = sqlx::query_as::<_, (String, i64)>(query).bind(from.as_str()).bind(to.as_str());
        let rows = query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        let base = rows.iter().find(|(_, side)| *side == 0).ok_or_else(|| no_event(to))?;
        let side = |wanted| {
            rows.iter().filter(|row| row.1 == wanted).map(|row| row.0.as_str().into()).collect::<Vec<_>>()
        };
        Ok(Divergence {
            base: base.0.as_str().into(),
            left: self.events(&side(1)).await?,
            entered: self.events(&side(-1)).await?,
        })
    }

    /// The user messages from `seq` on that the session sent, on any line, and those that the
    /// sessions it was forked from had sent by the time of the fork.
    pub async fn messages_since(&self, session: &SessionId, seq: i64) -> Result<Vec<EventId>> {
        let query = with_lineage!(
            "SELECT e.id FROM lineage l JOIN events e ON e.session = l.id
             WHERE e.is_user AND e.seq BETWEEN ?2 AND l.until ORDER BY e.seq"
        );
        let query = sqlx::query_scalar::<_, String>(query).bind(session.as_str()).bind(seq);
        let ids = query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        Ok(ids.into_iter().map(EventId).collect())
    }

    /// The ids of the session's workflow runs, and of those that the sessions it was forked from had
    /// started by the time of the fork.
    pub async fn runs_in_lineage(&self, session: &SessionId) -> Result<Vec<String>> {
        let query = with_lineage!(
            "SELECT r.id FROM lineage l JOIN runs r ON r.session = l.id
             WHERE l.id = ?1 OR r.started_at <= (SELECT time FROM events WHERE seq <= l.until ORDER BY seq DESC LIMIT 1)"
        );
        let query = sqlx::query_scalar(query).bind(session.as_str());
        query.fetch_all(&mut *self.db.reader().await?).await.or_storage()
    }
}
