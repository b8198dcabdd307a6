//! Which stored images are still shown somewhere.

use std::collections::HashSet;

use coppice_db::OrStorageError;
use coppice_protocol::{EventBody, Image, Result};
use sqlx::SqliteConnection;

use crate::{Store, to_json};

pub(crate) fn image_ids(body: &EventBody) -> impl Iterator<Item = String> {
    let images: &[Image] = match body {
        EventBody::User(message) => &message.images,
        EventBody::ToolResult(result) => &result.card.images,
        _ => &[],
    };
    images.iter().map(|image| image.id.clone())
}

/// Each is an event's seq and the id of an image that it shows.
pub(crate) async fn note_images(tx: &mut SqliteConnection, shown: &[(i64, String)]) -> Result<()> {
    if shown.is_empty() {
        return Ok(());
    }
    let query = "INSERT OR IGNORE INTO event_images SELECT value ->> 0, value ->> 1 FROM json_each(?)";
    sqlx::query(query).bind(to_json(&shown)?).execute(tx).await.or_storage().map(drop)
}

impl Store {
    /// The ids of those in any event or waiting message.
    pub async fn images_in_use(&self) -> Result<HashSet<String>> {
        let query =
            "SELECT image FROM event_images UNION SELECT value ->> 'id' FROM inbox, json_each(images)";
        let ids = sqlx::query_scalar(query).fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        Ok(ids.into_iter().collect())
    }
}
