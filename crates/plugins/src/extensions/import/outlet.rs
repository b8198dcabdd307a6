//! Where a reader, on its own thread, hands its work to the store.

use std::{path::Path, sync::Arc};

use base64::{Engine, engine::general_purpose::STANDARD};
use coppice_agent::Agent;
use coppice_protocol::{Error, ErrorCode, EventBody, EventId, Image, Result, SessionId, Timestamp};
use coppice_store::imports::{Batch, Portable};
use serde_json::Value;
use tokio::{runtime::Handle, sync::mpsc::Sender};

use super::{
    lines::{Lines, unpacked_size},
    scribe::Scribe,
};

pub enum Parcel {
    Begin(SessionId),
    /// With the share of the file that has been read.
    Events(Batch, f64),
    /// With the number of the log's entries that went into it.
    End(Box<Portable>, i64),
}

pub struct Outlet {
    agent: Arc<Agent>,
    parcels: Sender<Parcel>,
    batch: Batch,
    share: f64,
    pub warnings: Vec<String>,
}

impl Outlet {
    pub fn new(agent: Arc<Agent>, parcels: Sender<Parcel>) -> Self {
        Self { agent, parcels, batch: Batch::default(), share: 0.0, warnings: Vec::new() }
    }

    /// Waits while the store is behind, which bounds the memory.
    pub fn send(&mut self, parcel: Parcel) {
        _ = self.parcels.blocking_send(parcel);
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
        if self.batch.is_full() {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let batch = std::mem::take(&mut self.batch);
        self.send(Parcel::Events(batch, self.share));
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
        let image =
            bytes.and_then(|bytes| Handle::current().block_on(self.agent.keep_image(name, bytes)).ok());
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
    let (size, mut lines) = (unpacked_size(path)?, Lines::open(path)?);
    // Another agent may have printed a key, and what is stored here goes to a model.
    lines.config = scribe.out.agent.config().unwrap_or_default();
    while let Some(line) = lines.next(skipped)? {
        if scribe.out.parcels.is_closed() {
            return Err(Error::new(ErrorCode::Cancelled, "The import was stopped."));
        }
        scribe.out.share = lines.bytes_read as f64 / size.max(1) as f64;
        if line.is_object() && !each(scribe, line)? {
            break;
        }
    }
    lines.damage().into_iter().for_each(|damage| scribe.out.warn(damage));
    Ok(())
}
