//! What stands at a path, and a change from one such state to another.

use std::collections::BTreeMap;

use coppice_protocol::{ContentId, Error, ErrorCode, Result, UncoveredReason, Version};
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use crate::paths;

/// The git blob id of `bytes`.
pub fn content_id(bytes: &[u8]) -> ContentId {
    Id::of(bytes).into()
}

/// A git blob id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Id(pub [u8; 20]);

impl Id {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Self::hasher(bytes.len() as u64).chain_update(bytes).finalize().into())
    }

    pub fn hasher(size: u64) -> Sha1 {
        Sha1::new_with_prefix(format!("blob {size}\0"))
    }

    pub fn from_slice(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }

    pub fn parse(id: &ContentId) -> Result<Self> {
        let byte = |pair: &[u8]| u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok();
        let bytes: Option<Vec<u8>> = id.0.as_bytes().chunks(2).map(byte).collect();
        let parsed = bytes.filter(|_| id.0.len() == 40).and_then(|bytes| Self::from_slice(&bytes));
        parsed.ok_or_else(|| Error::invalid(format!("\"{id}\" is not a content id.")))
    }
}

impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl From<Id> for ContentId {
    fn from(id: Id) -> Self {
        Self(id.to_string())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum State {
    Absent,
    File {
        id: Id,
        mode: u16,
    },
    Link {
        id: Id,
    },
    Folder {
        mode: u16,
    },
    Uncovered(UncoveredReason),
    /// Below an uncovered folder, so not even known to exist.
    Hidden,
}

/// A reason is stored as its position here.
const REASONS: [UncoveredReason; 7] = {
    use UncoveredReason::*;
    [Rebuildable, OverBudget, TooLarge, Excluded, Unreadable, Special, Reserved]
};

impl State {
    pub fn id(self) -> Option<Id> {
        match self {
            Self::File { id, .. } | Self::Link { id } => Some(id),
            _ => None,
        }
    }

    pub fn is_folder(self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn is_known(self) -> bool {
        !matches!(self, Self::Uncovered(_) | Self::Hidden)
    }

    pub fn version(self) -> Option<Version> {
        Some(match self {
            Self::Absent => return None,
            Self::File { id, mode } => Version::File { content: id.into(), mode: mode.into() },
            Self::Link { id } => Version::Link { content: id.into() },
            Self::Folder { mode } => Version::Folder { mode: mode.into() },
            Self::Uncovered(_) | Self::Hidden => Version::Unknown,
        })
    }

    pub fn write_to(self, out: &mut Vec<u8>) {
        match self {
            Self::Absent => out.push(0),
            Self::File { id, mode } => out.extend([1].iter().chain(&mode.to_le_bytes()).chain(&id.0)),
            Self::Link { id } => out.extend([2].iter().chain(&id.0)),
            Self::Folder { mode } => out.extend([3].iter().chain(&mode.to_le_bytes())),
            Self::Uncovered(reason) => {
                out.extend([4, REASONS.iter().take_while(|other| **other != reason).count() as u8]);
            }
            Self::Hidden => out.push(5),
        }
    }

    pub fn read_from(bytes: &mut &[u8]) -> Result<Self> {
        Ok(match take(bytes)? {
            [0] => Self::Absent,
            [1] => Self::File { mode: u16::from_le_bytes(take(bytes)?), id: Id(take(bytes)?) },
            [2] => Self::Link { id: Id(take(bytes)?) },
            [3] => Self::Folder { mode: u16::from_le_bytes(take(bytes)?) },
            [4] => Self::Uncovered(*REASONS.get(usize::from(take::<1>(bytes)?[0])).ok_or_else(garbled)?),
            [5] => Self::Hidden,
            _ => return Err(garbled()),
        })
    }

    pub fn decode(mut bytes: &[u8]) -> Result<Self> {
        Self::read_from(&mut bytes)
    }
}

pub(crate) fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (head, rest) = bytes.split_first_chunk().ok_or_else(garbled)?;
    *bytes = rest;
    Ok(*head)
}

pub(crate) fn garbled() -> Error {
    Error::new(ErrorCode::Damaged, "A record in the checkpoint store is damaged.")
        .with_hint("Run `coppice doctor`.")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Change {
    pub before: State,
    pub after: State,
}

/// Changes by path. A folder sorts before what it holds.
pub(crate) type ChangeMap = BTreeMap<String, Change>;

impl Change {
    pub fn reversed(self) -> Self {
        Self { before: self.after, after: self.before }
    }

    /// False when the path only entered or left coverage, or is a thing such as a build folder
    /// that nobody expects a checkpoint to hold.
    pub fn matters(self) -> bool {
        use UncoveredReason::*;
        match (self.before, self.after) {
            (before, after) if before == after => false,
            (State::Hidden, _) | (_, State::Hidden) => false,
            (State::Uncovered(_), State::Folder { .. }) => false,
            (State::Uncovered(reason), other) | (other, State::Uncovered(reason)) => match reason {
                TooLarge | Unreadable => other.is_known(),
                OverBudget => other.is_known() && !other.is_folder(),
                Special | Rebuildable => other.id().is_some(),
                Excluded | Reserved => false,
            },
            _ => true,
        }
    }

    /// Whether a folder came or went, and nothing else.
    pub fn is_structural(self) -> bool {
        matches!(
            (self.before, self.after),
            (State::Absent, State::Folder { .. }) | (State::Folder { .. }, State::Absent)
        )
    }
}

/// Whether a list of `changes` names `path`. A folder that came or went with its files is implied.
pub(crate) fn is_shown(changes: &ChangeMap, path: &str, change: Change) -> bool {
    change.matters()
        && !(change.is_structural() && paths::below(changes, path).any(|(_, inner)| inner.matters()))
}

/// The net effect of changes given oldest first. Paths that end as they began stay in the map.
pub(crate) fn fold(changes: impl IntoIterator<Item = (String, Change)>) -> ChangeMap {
    let mut net = ChangeMap::new();
    for (path, change) in changes {
        net.entry(path).or_insert(change).after = change.after;
    }
    net
}
