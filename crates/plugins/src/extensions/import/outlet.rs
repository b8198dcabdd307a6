//! Where a reader, on its own thread, hands its work to the store.

use std::{path::Path, sync::Arc};

use base64::{Engine, engine::general_purpose::STANDARD};
use coppice_protocol::{Error, ErrorCode, EventBody, EventId, Image, Result, Timestamp};
use coppice_store::imports::{Batch, Portable};
use serde_json::Value;
use tokio::runtime::Handle;

use super::{
    conveyor::{Conveyor, Parcel},
    find::Log,
    lines::{Lines, SizeLimit},
    scribe::Scribe,
};

/// One statement stores a batch, and SQLite copies it first.
const BATCH_BYTES: usize = 512 * 1024;
/// How much text is read between two looks at the progress and the size.
const LOOK_BYTES: u64 = 256 * 1024;

pub struct Outlet {
    log: Arc<Log>,
    pub conveyor: Conveyor,
    batch: Batch,
    is_muted: bool,
    pub warnings: Vec<String>,
}

impl Outlet {
    pub fn new(log: Arc<Log>, conveyor: Conveyor) -> Self {
        Self { log, conveyor, batch: Batch::default(), is_muted: false, warnings: Vec::new() }
    }

    /// One that stores nothing.
    pub fn muted(log: Arc<Log>, conveyor: Conveyor) -> Self {
        Self { is_muted: true, ..Self::new(log, conveyor) }
    }

    pub fn send(&mut self, parcel: Parcel) {
        if !self.is_muted {
            self.conveyor.put(&self.log, parcel);
        }
    }

    pub fn push(
        &mut self,
        id: EventId,
        parent: Option<EventId>,
        time: Timestamp,
        body: &EventBody,
        json: &[u8],
    ) {
        self.batch.push(id, parent, time, body, json);
        if self.batch.bytes() >= BATCH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let batch = self.batch.take();
        self.send(Parcel::Events(batch));
    }

    pub fn end(&mut self, session: Portable, entries: i64) {
        self.flush();
        self.send(Parcel::End(Box::new(session), entries));
    }

    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn image(&mut self, name: &str, bytes: Option<Vec<u8>>) -> Option<Image> {
        let keep = |bytes| Handle::current().block_on(self.conveyor.agent.keep_image(name, bytes)).ok();
        let image = bytes.filter(|_| !self.is_muted).and_then(keep);
        if image.is_none() {
            self.warn("An image is missing or cannot be read, and was left out.".into());
        }
        image
    }

    /// From base64, alone or in a `data:` URL.
    pub fn encoded_image(&mut self, name: &str, data: &str) -> Option<Image> {
        self.image(name, STANDARD.decode(data.split_once(',').map_or(data, |(_, data)| data)).ok())
    }
}

/// Gives each line of a file to `each`, until that answers false.
pub fn read(
    path: &Path,
    skipped: &[&str],
    scribe: &mut Scribe,
    each: &mut dyn FnMut(&mut Scribe, Value) -> Result<bool>,
) -> Result<()> {
    let (mut limit, mut lines, mut looked_at) = (SizeLimit::of(path)?, Lines::open(path)?, 0);
    // Another agent may have printed a key, and what is stored here goes to a model.
    lines.config = scribe.out.conveyor.config.clone();
    while let Some(line) = lines.next(skipped)? {
        if scribe.out.conveyor.is_stopped() {
            return Err(Error::new(ErrorCode::Cancelled, "The import was stopped."));
        }
        if lines.bytes_read - looked_at >= LOOK_BYTES {
            looked_at = lines.bytes_read;
            limit.check(&lines)?;
            scribe.out.conveyor.tell(lines.position().min(scribe.out.log.bytes));
        }
        if line.is_object() && !each(scribe, line)? {
            break;
        }
    }
    lines.damage().into_iter().for_each(|damage| scribe.out.warn(damage));
    Ok(())
}
