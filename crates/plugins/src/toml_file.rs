//! The TOML files that a person edits: `config.toml` and presets.

use std::path::Path;

use coppice_protocol::{Error, ErrorCode, Result};
use serde::de::DeserializeOwned;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

const MEND: &str = "Mend the file or delete it. Nothing else was changed.";

/// A missing file is an empty one.
pub fn read(path: &Path) -> Result<String> {
    let broken = |error: Error| Error::new(ErrorCode::Config, error.message).with_hint(MEND);
    Ok(coppice_agent::read_text(path).map_err(broken)?.unwrap_or_default())
}

/// Keys may be in any letter case, and so may the values of the keys in `words`.
/// An error names the line but does not quote it, since it may hold a key.
pub fn parse<T: DeserializeOwned>(text: &str, path: &Path, words: &[&str]) -> Result<T> {
    let from_toml =
        |cause: toml::de::Error| located(text, path, cause.span().map(|span| span.start), cause.message());
    let mut table = DeTable::parse(text).map_err(from_toml)?;
    lower_case(table.get_mut(), words).map_err(|offset| {
        located(text, path, Some(offset), "this key is there twice, in different letter case")
    })?;
    T::deserialize(toml::de::Deserializer::from(table)).map_err(from_toml)
}

/// An error that names the file, and the line of `offset`.
pub fn located(text: &str, path: &Path, offset: Option<usize>, cause: &str) -> Error {
    let line = offset.map(|offset| {
        format!(", line {}", 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count())
    });
    let message =
        format!("{}{}: {}.", path.display(), line.unwrap_or_default(), cause.trim().trim_end_matches('.'));
    Error::new(ErrorCode::Config, message).with_hint(MEND)
}

/// Fails with the offset of a key that then collides with another.
fn lower_case(table: &mut DeTable<'_>, words: &[&str]) -> Result<(), usize> {
    for (key, mut value) in std::mem::take(table) {
        let name = key.get_ref().to_lowercase();
        match value.get_mut() {
            DeValue::Table(inner) => lower_case(inner, words)?,
            word if words.contains(&name.as_str()) => lower_case_words(word),
            _ => {}
        }
        if table.insert(Spanned::new(key.span(), name.into()), value).is_some() {
            return Err(key.span().start);
        }
    }
    Ok(())
}

fn lower_case_words(value: &mut DeValue<'_>) {
    match value {
        DeValue::String(word) => *word = word.trim().to_lowercase().into(),
        DeValue::Array(words) => words.iter_mut().for_each(|word| lower_case_words(word.get_mut())),
        _ => {}
    }
}
