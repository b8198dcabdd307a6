//! The ledger of model calls.

use coppice_db::{OrStorageError, now};
use coppice_protocol::{ModelChoice, Result, SessionId, Usage};

use crate::Store;

impl Store {
    pub async fn book(
        &self,
        session: Option<&SessionId>,
        purpose: &str,
        model: &ModelChoice,
        usage: Usage,
    ) -> Result<()> {
        let query = "INSERT INTO spending (time, session, purpose, provider, model, input, cached, cache_written, output, reasoning)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let query = sqlx::query(query).bind(now()).bind(session.map(SessionId::as_str)).bind(purpose);
        let counts = [usage.input, usage.cached, usage.cache_written, usage.output, usage.reasoning];
        let query = query.bind(&model.provider).bind(&model.model);
        let query = counts.into_iter().fold(query, |query, count| query.bind(count as i64));
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }
}
