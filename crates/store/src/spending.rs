//! The ledger of model calls. It holds tokens, so that a change of price applies to the past too.

use coppice_db::{OrStorageError, now};
use coppice_protocol::{ModelChoice, Result, SessionId, Timestamp, Usage};
use sqlx::SqliteConnection;

use crate::Store;

/// The purpose of a reply in a conversation.
pub(crate) const REPLY: &str = "reply";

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
