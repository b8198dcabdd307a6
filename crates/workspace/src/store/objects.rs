//! Contents, compressed and addressed by git blob id. Every read is checked against the id.
//!
//! A new version of a file is kept as a delta against a whole earlier one, never against another
//! delta, so a read takes two steps at most and one damaged delta costs one version.

use std::{
    cell::RefCell,
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use coppice_protocol::{Error, ErrorCode, Result};
use parking_lot::Mutex;
use zstd::zstd_safe::{self, CCtx, CParameter, DCtx};

use super::{Batch, Store, to_json, values};
use crate::state::Id;

pub(crate) const MAX_FILE_BYTES: u64 = 256 << 20;
/// Larger files are streamed, and never kept as deltas.
pub(crate) const SMALL_FILE_BYTES: u64 = 8 << 20;
const MIN_DELTA_BYTES: usize = 512;
const RECENT_BYTES: usize = 4 << 20;
const MOST_AT_HAND: usize = 256;
const BYTES_AT_HAND: usize = 64 << 10;
const LEVEL: i32 = 1;

pub(crate) struct Object {
    id: Id,
    size: u64,
    base: Option<Id>,
    distance: i64,
    data: Vec<u8>,
}

impl Object {
    pub fn whole(id: Id, bytes: &[u8]) -> Result<Self> {
        thread_local!(static CONTEXT: RefCell<CCtx<'static>> = RefCell::new(CCtx::create()));
        let mut data = Vec::with_capacity(zstd_safe::compress_bound(bytes.len()));
        CONTEXT.with_borrow_mut(|context| context.compress(&mut data, bytes, LEVEL)).map_err(zstd_error)?;
        data.shrink_to_fit();
        Ok(Self::compressed(id, bytes.len() as u64, data))
    }

    pub fn encoder() -> std::io::Result<zstd::Encoder<'static, Vec<u8>>> {
        zstd::Encoder::new(Vec::new(), LEVEL)
    }

    pub fn compressed(id: Id, size: u64, data: Vec<u8>) -> Self {
        Self { id, size, base: None, distance: 0, data }
    }

    pub fn add_to(self, batch: &mut Batch) {
        batch.bytes += self.data.len();
        let row = values![self.id, self.size as i64, self.base, self.distance, self.data];
        batch.insert("INSERT OR REPLACE INTO objects", row);
    }
}

fn delta(bytes: &[u8], base: &[u8]) -> Result<Vec<u8>> {
    let window = (bytes.len() + base.len()).next_power_of_two().ilog2().max(10);
    let mut context = CCtx::create();
    for parameter in [
        CParameter::CompressionLevel(LEVEL),
        CParameter::WindowLog(window),
        // The fast matcher forgets most of a large base.
        CParameter::EnableLongDistanceMatching(base.len() > 16 * 1024),
    ] {
        context.set_parameter(parameter).map_err(zstd_error)?;
    }
    let mut data = Vec::with_capacity(zstd_safe::compress_bound(bytes.len()));
    context.compress_with_prefix(&mut data, bytes, base).map_err(zstd_error)?;
    Ok(data)
}

fn inflate(data: &[u8], size: u64, base: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size.min(MAX_FILE_BYTES) as usize);
    let mut context = DCtx::create();
    context.ref_prefix(base).ok()?;
    context.decompress(&mut bytes, data).ok()?;
    Some(bytes)
}

fn zstd_error(code: usize) -> Error {
    Error::internal(format!("Cannot compress: {}", zstd_safe::get_error_name(code)))
}

/// The contents last seen, which a step's diff is about to ask for.
#[derive(Default)]
pub(super) struct Recent(Mutex<VecDeque<(Id, Arc<Vec<u8>>)>>);

impl Recent {
    fn get(&self, id: Id) -> Option<Arc<Vec<u8>>> {
        self.0.lock().iter().find(|(other, _)| *other == id).map(|(_, bytes)| bytes.clone())
    }

    fn put(&self, id: Id, bytes: Vec<u8>) -> Arc<Vec<u8>> {
        let bytes = Arc::new(bytes);
        let mut recent = self.0.lock();
        recent.retain(|(other, _)| *other != id);
        recent.push_front((id, bytes.clone()));
        let mut total = 0;
        let fitting = recent.iter().take(128).take_while(|(_, bytes)| {
            total += bytes.len();
            total <= RECENT_BYTES
        });
        let fitting = fitting.count();
        recent.truncate(fitting);
        bytes
    }
}

/// Where a read may take the base of a delta from.
#[derive(Clone, Copy, PartialEq)]
enum Bases {
    None,
    Stored,
    /// Memory, if it is still there.
    Recent,
}

/// An object's id, base, distance and stored size.
type Summary = (Vec<u8>, Option<Vec<u8>>, i64, i64);

/// An object's size, data and base, the base's size and data if it is stored whole, and the object's id.
type WithBase = (i64, Vec<u8>, Option<Vec<u8>>, Option<i64>, Option<Vec<u8>>, Vec<u8>);
const WITH_BASE: &str = "SELECT own.size, own.data, own.base, base.size, base.data, own.id FROM objects own
    LEFT JOIN objects base ON base.id = own.base AND base.base IS NULL";

/// Rows that were read ahead. Where one gives no sound content, the database is asked again.
pub(super) type AtHand = HashMap<Id, Option<WithBase>>;

impl Store {
    pub fn content(&self, id: Id) -> Result<Arc<Vec<u8>>> {
        self.try_content(id)?.ok_or_else(|| {
            Error::new(ErrorCode::Damaged, format!("The saved content {id} is missing or damaged."))
                .with_hint("Run `coppice doctor`. Other checkpoints are not affected.")
        })
    }

    /// If it is still in memory. This never blocks.
    pub fn recent_content(&self, id: Id) -> Option<Arc<Vec<u8>>> {
        self.recent.get(id)
    }

    /// `None` when it is missing or damaged.
    pub fn try_content(&self, id: Id) -> Result<Option<Arc<Vec<u8>>>> {
        match self.recent.get(id) {
            Some(bytes) => Ok(Some(bytes)),
            None => self.remember(id, self.load(id, Bases::Recent)?),
        }
    }

    /// As [`Store::try_content`], but proves that the store itself holds it, and notes if not.
    pub fn stored(&self, id: Id) -> Result<Option<Arc<Vec<u8>>>> {
        self.remember(id, self.load(id, Bases::Stored)?)
    }

    fn remember(&self, id: Id, bytes: Option<Vec<u8>>) -> Result<Option<Arc<Vec<u8>>>> {
        if bytes.is_none() {
            let _ = self.execute("INSERT OR IGNORE INTO damaged VALUES (?)", values![id]);
        }
        Ok(bytes.map(|bytes| self.recent.put(id, bytes)))
    }

    fn load(&self, id: Id, bases: Bases) -> Result<Option<Vec<u8>>> {
        if let Some(bytes) = self.at_hand.get(&id).and_then(|row| self.unpack(id, row.as_ref(), bases)) {
            return Ok(Some(bytes));
        }
        let row = self.row(&format!("{WITH_BASE} WHERE own.id = ?"), values![id])?;
        Ok(self.unpack(id, row.as_ref(), bases))
    }

    /// The same store, with one query in place of one for each of these contents.
    pub fn expecting(&self, ids: impl Iterator<Item = Id>) -> Result<Self> {
        let mut at_hand: AtHand = ids.take(MOST_AT_HAND).map(|id| (id, None)).collect();
        let wanted: Vec<String> = at_hand.keys().map(Id::to_string).collect();
        let sql = format!(
            "{WITH_BASE} WHERE own.id IN (SELECT unhex(value) FROM json_each(?))
             AND length(own.data) + coalesce(length(base.data), 0) < {BYTES_AT_HAND}"
        );
        for row in self.rows::<WithBase>(&sql, values![to_json(&wanted)?])? {
            at_hand.extend(Id::from_slice(&row.5).map(|id| (id, Some(row))));
        }
        Ok(Self { at_hand: Arc::new(at_hand), ..self.clone() })
    }

    fn unpack(&self, id: Id, row: Option<&WithBase>, bases: Bases) -> Option<Vec<u8>> {
        let own = match row {
            Some((size, data, None, ..)) => inflate(data, *size as u64, &[]),
            Some((size, data, Some(base), base_size, base_data, _)) if bases != Bases::None => {
                let base = Id::from_slice(base).and_then(|base| {
                    self.recent.get(base).filter(|_| bases == Bases::Recent).or_else(|| {
                        let whole = base_size
                            .zip(base_data.as_ref())
                            .and_then(|(size, data)| inflate(data, size as u64, &[]));
                        // A restore tends to ask for the base next.
                        self.sound_or_borrowed(base, whole).map(|bytes| self.recent.put(base, bytes))
                    })
                });
                base.and_then(|base| inflate(data, *size as u64, &base))
            }
            _ => None,
        };
        self.sound_or_borrowed(id, own)
    }

    fn sound_or_borrowed(&self, id: Id, own: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let sound = |bytes: &Vec<u8>| Id::of(bytes) == id;
        own.filter(sound).or_else(|| self.borrowed.read(id).filter(sound))
    }

    /// What to store for `bytes`, which replace `previous` in some file. `None` if they are stored.
    pub fn pack(&self, id: Id, bytes: Vec<u8>, previous: Option<Id>) -> Result<Option<Object>> {
        let bytes = self.recent.put(id, bytes);
        let sql = "SELECT id, base, distance, length(data) FROM objects WHERE id IN (?1, ?2)
             OR id = (SELECT base FROM objects WHERE id = ?2)";
        let rows: Vec<Summary> = self.rows(sql, values![id, previous])?;
        let row = |id: Id| rows.iter().find(|row| row.0 == id.0);
        if row(id).is_some() {
            return self.load(id, Bases::Stored)?.is_none().then(|| Object::whole(id, &bytes)).transpose();
        }
        if let Some(previous) = previous.filter(|_| bytes.len() >= MIN_DELTA_BYTES) {
            let base = row(previous).and_then(|row| Id::from_slice(row.1.as_ref()?)).unwrap_or(previous);
            let distance = row(previous).map_or(0, |row| row.2) + 1;
            let whole_size = row(base).map_or(bytes.len() as i64 / 4, |row| row.3);
            let usable = |prefix: &Vec<u8>| base != id && prefix.len() as u64 <= SMALL_FILE_BYTES;
            if let Some(prefix) = self.load(base, Bases::None)?.filter(usable) {
                let data = delta(&bytes, &prefix)?;
                // Deltas grow with their distance. Start afresh once they add up to a whole copy.
                if data.len() as i64 * distance.max(4) < 2 * whole_size {
                    return Ok(Some(Object {
                        id,
                        size: bytes.len() as u64,
                        base: Some(base),
                        distance,
                        data,
                    }));
                }
            }
        }
        Object::whole(id, &bytes).map(Some)
    }

    /// Stores `bytes` at once.
    pub fn put(&self, bytes: Vec<u8>, previous: Option<Id>) -> Result<Id> {
        let id = Id::of(&bytes);
        let mut batch = Batch::default();
        if let Some(object) = self.pack(id, bytes, previous)? {
            object.add_to(&mut batch);
        }
        self.commit(batch).map(|()| id)
    }
}
