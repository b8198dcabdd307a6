//! Looking for damage.

use coppice_db::OrStorageError;
use coppice_protocol::{EventBody, Result};

use crate::{Store, from_json};

const BATCH: u32 = 1000;

impl Store {
    /// Reads every event, and answers with what is wrong.
    pub async fn problems(&self) -> Result<Vec<String>> {
        let mut problems = self.db.problems().await?;
        let query = "SELECT e.seq, e.id, e.body, e.parent IS NOT NULL AND p.seq IS NULL
             FROM events e LEFT JOIN events p ON p.seq = e.parent WHERE e.seq > ? ORDER BY e.seq LIMIT ?";
        let mut after = 0;
        loop {
            let batch = sqlx::query_as::<_, (i64, String, String, bool)>(query).bind(after).bind(BATCH);
            let batch = batch.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
            let Some(last) = batch.last() else { return Ok(problems) };
            after = last.0;
            for (_, id, body, orphaned) in batch {
                if orphaned {
                    problems.push(format!("The parent of event {id} is missing."));
                }
                if let Err(error) = from_json::<EventBody>(&body, format_args!("event {id}")) {
                    problems.push(error.message);
                }
            }
        }
    }
}
