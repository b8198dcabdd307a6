//! The folder of `<id>.json` files. All of it blocks.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use coppice_protocol::{Error, ErrorCode, Passport, PassportList, PassportSummary, Result};
use serde::Serializer;

use super::{fields, lock::beside};
use crate::notes;

const MAX_BYTES: u64 = 8 << 20;

pub fn is_id(id: &str) -> bool {
    (1..=120).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

pub fn path(folder: &Path, id: &str) -> Result<PathBuf> {
    if is_id(id) {
        return Ok(folder.join(format!("{id}.json")));
    }
    Err(Error::invalid(format!("\"{id}\" is not a passport's id."))
        .with_hint("An id looks like TP-7K4M-9D2Q."))
}

pub fn read(folder: &Path, id: &str) -> Result<Passport> {
    let path = path(folder, id)?;
    let bytes = notes::read_bytes(&path, MAX_BYTES).map_err(|error| match error.code {
        ErrorCode::NotFound => Error::not_found(format!("There is no passport {id}.")),
        _ => error,
    })?;
    let damaged =
        |why| Error::new(ErrorCode::Damaged, format!("{} is not a passport: {why}.", path.display()));
    let passport: Passport = notes::json(&bytes).map_err(|cause| damaged(cause.to_string()))?;
    if passport.id() == id { Ok(passport) } else { Err(damaged(format!("its id is not {id}"))) }
}

pub fn list(folder: &Path) -> Result<PassportList> {
    let mut list =
        PassportList { folder: folder.display().to_string(), passports: Vec::new(), skipped: Vec::new() };
    if !folder.exists() {
        return Ok(list);
    }
    for entry in folder.read_dir().map_err(|cause| Error::io("read", folder, cause))?.flatten() {
        let name = entry.file_name();
        let Some(id) = name.to_str().and_then(|name| name.strip_suffix(".json")).filter(|id| is_id(id))
        else {
            continue;
        };
        match read(folder, id) {
            Ok(passport) => list.passports.push(PassportSummary {
                passport_id: id.into(),
                title: passport.title().into(),
                goal: coppice_store::excerpt(passport.text("goal"), 200),
                state_version: passport.version(),
                updated_at: passport.text("updated_at").into(),
                last_harness: passport.text("harness").into(),
            }),
            Err(error) => list.skipped.push(error.message),
        }
    }
    list.passports.sort_by(|a, b| (&b.updated_at, &a.passport_id).cmp(&(&a.updated_at, &b.passport_id)));
    list.skipped.sort();
    Ok(list)
}

/// The caller holds the lock. The known keys come first, in an order that reads well.
pub fn write(folder: &Path, passport: &Passport) -> Result<()> {
    let mut entries: Vec<_> = passport.0.iter().collect();
    entries.sort_by_key(|(key, _)| fields::known().position(|known| known == *key).unwrap_or(usize::MAX));
    let mut bytes = Vec::new();
    serde_json::Serializer::pretty(&mut bytes).collect_map(entries).map_err(Error::internal)?;
    bytes.push(b'\n');
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::new(ErrorCode::TooLarge, "The passport would be larger than 8 MiB.")
            .with_hint("Put long material in files, and name them as artifacts."));
    }
    let path = path(folder, passport.id())?;
    let temporary = beside(&path, "tmp");
    let replace = || {
        let mut file = coppice_db::private_file().create_new(true).open(&temporary)?;
        file.write_all(&bytes)?;
        file.sync_all()?;
        std::fs::rename(&temporary, &path)
    };
    replace().map_err(|cause| {
        let _ = std::fs::remove_file(&temporary);
        Error::io("write", &path, cause)
    })?;
    // Not every system can flush a folder, and the new version is there either way.
    let _ = std::fs::File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
