//! Looking for damage.

use coppice_db::OrStorageError;
use coppice_protocol::{EventBody, Result};
use sqlx::SqliteConnection;

use crate::{Store, from_json};

const BATCH: u32 = 1000;

/// Reads every event, oldest first, whatever its bytes are.
#[derive(Default)]
pub(crate) struct EventScan {
    after: i64,
}

#[derive(sqlx::FromRow)]
pub(crate) struct Scanned {
    pub seq: i64,
    pub parent: Option<i64>,
    pub orphaned: bool,
    pub session: Vec<u8>,
    id: Vec<u8>,
    body: Vec<u8>,
}

impl Scanned {
    pub fn body(&self) -> Result<EventBody> {
        let json = std::str::from_utf8(&self.body).unwrap_or_default();
        from_json(json, format_args!("event {}", self.id.escape_ascii()))
    }
}

impl EventScan {
    pub async fn next(&mut self, connection: &mut SqliteConnection) -> Result<Option<Vec<Scanned>>> {
        let query = "SELECT e.seq, e.parent, e.parent IS NOT NULL AND p.seq IS NULL AS orphaned, e.session, e.id, e.body
             FROM events e LEFT JOIN events p ON p.seq = e.parent WHERE e.seq > ? ORDER BY e.seq LIMIT ?";
        let batch = sqlx::query_as::<_, Scanned>(query).bind(self.after).bind(BATCH);
        let batch = batch.fetch_all(connection).await.or_storage()?;
        let Some(last) = batch.last() else { return Ok(None) };
        self.after = last.seq;
        Ok(Some(batch))
    }
}

impl Store {
    /// Reads every event, and answers with what is wrong.
    pub async fn problems(&self) -> Result<Vec<String>> {
        let (mut problems, mut scan) = (self.db.problems().await?, EventScan::default());
        let mut reader = self.db.reader().await?;
        while let Some(batch) = scan.next(&mut reader).await? {
            for event in batch {
                if event.orphaned {
                    problems.push(format!("The parent of event {} is missing.", event.id.escape_ascii()));
                }
                problems.extend(event.body().err().map(|error| error.message));
            }
        }
        Ok(problems)
    }
}
