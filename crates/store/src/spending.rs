//! The ledger of model calls. It holds tokens, so that a change of price applies to the past too.

use std::ops::RangeInclusive;

use coppice_db::{OrStorageError, now};
use coppice_protocol::{ModelChoice, Result, SessionId, Timestamp, Usage};
use sqlx::SqliteConnection;

use crate::Store;

/// The purpose of a reply in a conversation.
pub(crate) const REPLY: &str = "reply";

/// One request.
#[derive(Debug, Clone)]
pub struct Booking {
    pub time: Timestamp,
    pub session: Option<SessionId>,
    pub purpose: String,
    pub model: ModelChoice,
    pub usage: Usage,
}

type BookingRow = (i64, Option<String>, String, String, String, i64, i64, i64, i64, i64);

/// A request that failed before any token was counted is passed over.
macro_rules! select_bookings {
    ($condition:literal) => {
        concat!(
            "SELECT time, session, purpose, provider, model, input, cached, cache_written, output, reasoning
             FROM spending WHERE input + output > 0 AND time BETWEEN ?1 AND ?2",
            $condition
        )
    };
}

pub(crate) async fn book_in(
    connection: &mut SqliteConnection,
    time: Timestamp,
    session: Option<&SessionId>,
    purpose: &str,
    model: &ModelChoice,
    usage: Usage,
) -> Result<()> {
    let query = "INSERT INTO spending (time, session, purpose, provider, model, input, cached, cache_written, output, reasoning)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let query = sqlx::query(query).bind(time).bind(session.map(SessionId::as_str)).bind(purpose);
    let counts = [usage.input, usage.cached, usage.cache_written, usage.output, usage.reasoning];
    let query = query.bind(&model.provider).bind(&model.model);
    let query = counts.into_iter().fold(query, |query, count| query.bind(count as i64));
    query.execute(connection).await.or_storage().map(drop)
}

impl Store {
    /// Those of all sessions, or of one and its subagents.
    pub async fn bookings(
        &self,
        times: RangeInclusive<Timestamp>,
        session: Option<&SessionId>,
    ) -> Result<Vec<Booking>> {
        let query = match session {
            None => select_bookings!(" AND ?3 IS NULL"),
            Some(_) => select_bookings!(
                " AND session IN (WITH RECURSIVE family(id) AS (
                     SELECT ?3 UNION SELECT s.id FROM family f JOIN sessions s ON s.origin ->> 'session' = +f.id
                     WHERE s.origin ->> 'kind' = 'subagent'
                 ) SELECT id FROM family)"
            ),
        };
        let query = sqlx::query_as::<_, BookingRow>(query).bind(*times.start()).bind(*times.end());
        let query = query.bind(session.map(SessionId::as_str));
        let rows = query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        let booking = |(time, session, purpose, provider, model, a, b, c, d, e): BookingRow| {
            let [input, cached, cache_written, output, reasoning] = [a, b, c, d, e].map(|count| count as u64);
            Booking {
                time,
                session: session.map(SessionId),
                purpose,
                model: ModelChoice { provider, model, effort: None },
                usage: Usage { input, cached, cache_written, output, reasoning },
            }
        };
        Ok(rows.into_iter().map(booking).collect())
    }

    /// Most recent first.
    pub async fn models_used(&self) -> Result<Vec<ModelChoice>> {
        let query = "SELECT provider, model FROM spending GROUP BY provider, model ORDER BY max(seq) DESC";
        let rows = sqlx::query_as(query).fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        Ok(rows.into_iter().map(|(provider, model)| ModelChoice { provider, model, effort: None }).collect())
    }

    pub async fn book(
        &self,
        session: Option<&SessionId>,
        purpose: &str,
        model: &ModelChoice,
        usage: Usage,
    ) -> Result<()> {
        book_in(&mut *self.db.writer().await, now(), session, purpose, model, usage).await
    }
}
