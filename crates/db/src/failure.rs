//! What SQLite's errors mean to the person.

use std::path::Path;

use coppice_protocol::{Error, ErrorCode, Result};

const READ_ONLY: i32 = 8;
const IO_ERROR: i32 = 10;
const CORRUPT: i32 = 11;
const FULL: i32 = 13;
const CANNOT_OPEN: i32 = 14;
const NOT_A_DATABASE: i32 = 26;

const DAMAGED: &str = "The database is damaged";
/// With less than this, SQLite cannot even index its log, and reports only an I/O error.
const LEAST_BYTES: u64 = 64 << 10;

pub fn disk_full() -> Error {
    Error::new(ErrorCode::Storage, "The disk is full.").with_hint("Free some space and try again.")
}

pub(crate) fn damaged(detail: &str) -> Error {
    Error::repairable(format!("{DAMAGED}: {detail}."))
}

/// Says which file is damaged, unless the error already does.
pub fn name_damage(path: &Path, error: Error) -> Error {
    if error.message.starts_with(DAMAGED) { cannot_open(path, error) } else { error }
}

pub(crate) fn cannot_open(path: &Path, error: Error) -> Error {
    let is_unexplained = error.code == ErrorCode::Storage && error.hint.is_none();
    let is_full = || crate::free_bytes(path).is_some_and(|free| free < LEAST_BYTES);
    let error = if is_unexplained && is_full() { disk_full() } else { error };
    Error { message: format!("Cannot open {}. {}", path.display(), error.message), ..error }
}

fn code(cause: &sqlx::Error) -> Option<i32> {
    Some(cause.as_database_error()?.code()?.parse::<i32>().ok()? & 0xff)
}

/// The machine failed, and not the data.
pub(crate) fn is_of_the_disk(cause: &sqlx::Error) -> bool {
    matches!(code(cause), Some(READ_ONLY | IO_ERROR | FULL | CANNOT_OPEN))
}

pub(crate) fn storage_error(cause: &sqlx::Error) -> Error {
    let detail = cause.as_database_error().map_or_else(|| cause.to_string(), |error| error.message().into());
    match code(cause) {
        Some(CORRUPT | NOT_A_DATABASE) => damaged(&detail),
        Some(FULL) => disk_full(),
        _ => Error::new(ErrorCode::Storage, format!("The database failed: {detail}.")),
    }
}

pub trait OrStorageError<T> {
    fn or_storage(self) -> Result<T>;
}

impl<T> OrStorageError<T> for Result<T, sqlx::Error> {
    fn or_storage(self) -> Result<T> {
        self.map_err(|cause| storage_error(&cause))
    }
}
