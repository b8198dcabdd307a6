//! Which stored images are still shown somewhere.

use std::collections::HashSet;

use coppice_db::OrStorageError;
use coppice_protocol::Result;

use crate::Store;

impl Store {
    /// The ids of those in any event or waiting message.
    pub async fn images_in_use(&self) -> Result<HashSet<String>> {
        let query =
            "SELECT image FROM event_images UNION SELECT value ->> 'id' FROM inbox, json_each(images)";
        let ids = sqlx::query_scalar(query).fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        Ok(ids.into_iter().collect())
    }
}
