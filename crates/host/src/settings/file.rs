//! The form of `config.toml`.

use std::{collections::BTreeMap, io::ErrorKind, path::Path};

use coppice_protocol::{Delivery, Effort, Error, ErrorCode, Language, Permission, Result, Theme, WireFormat};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

const MAX_BYTES: u64 = 1024 * 1024;
const MEND: &str = "Mend the file or delete it. Nothing else was changed.";

/// The keys whose values are words of ours, which may be in any letter case as the keys may.
const WORDS: [&str; 8] =
    ["theme", "language", "permission", "busy_enter", "disabled_plugins", "provider", "effort", "format"];

/// A misspelt key is an error: ignoring `permision = "read-only"` would run with more rights than asked.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ConfigFile {
    pub theme: Theme,
    pub language: Language,
    pub permission: Permission,
    pub busy_enter: Delivery,
    pub network: bool,
    pub checkpoint_limit_mib: u32,
    pub disabled_plugins: Vec<String>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub providers: BTreeMap<String, ProviderEntry>,
    pub models: BTreeMap<String, coppice_protocol::ModelEntry>,
    pub plugins: BTreeMap<String, serde_json::Value>,
}

impl Default for ConfigFile {
    fn default() -> Self {
        Self {
            theme: Theme::default(),
            language: Language::default(),
            permission: Permission::default(),
            busy_enter: Delivery::default(),
            network: true,
            checkpoint_limit_mib: 2048,
            disabled_plugins: Vec::new(),
            provider: None,
            model: None,
            effort: None,
            providers: BTreeMap::new(),
            models: BTreeMap::new(),
            plugins: BTreeMap::new(),
        }
    }
}

/// What is left out comes from the preset with the same id.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProviderEntry {
    pub name: Option<String>,
    pub format: Option<WireFormat>,
    pub base_url: Option<String>,
    pub models: Option<Vec<String>>,
    pub key_variable: Option<String>,
}

/// A missing file is an empty one.
pub(super) fn read(path: &Path) -> Result<String> {
    let broken = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorCode::Config, format!("Cannot read {}: {cause}.", path.display())).with_hint(MEND)
    };
    let bytes = match path.metadata() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(String::new()),
        Ok(metadata) if metadata.len() > MAX_BYTES => return Err(broken(&"it is larger than 1 MiB")),
        _ => std::fs::read(path).map_err(|cause| broken(&cause))?,
    };
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into()),
        (_, _, true) => Err(broken(&"it is not UTF-8")),
    }
}

/// An error names the line but does not quote it, since it may hold a key.
pub(super) fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    let located = |offset: Option<usize>, cause: &str| {
        let line = offset.map(|offset| {
            format!(", line {}", 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count())
        });
        let message = format!(
            "{}{}: {}.",
            path.display(),
            line.unwrap_or_default(),
            cause.trim().trim_end_matches('.')
        );
        Error::new(ErrorCode::Config, message).with_hint(MEND)
    };
    let from_toml = |cause: toml::de::Error| located(cause.span().map(|span| span.start), cause.message());
    let mut table = DeTable::parse(text).map_err(from_toml)?;
    lower_case(table.get_mut())
        .map_err(|offset| located(Some(offset), "this key is there twice, in different letter case"))?;
    T::deserialize(toml::de::Deserializer::from(table)).map_err(from_toml)
}

/// Fails with the offset of a key that then collides with another.
fn lower_case(table: &mut DeTable<'_>) -> Result<(), usize> {
    for (key, mut value) in std::mem::take(table) {
        let name = key.get_ref().to_lowercase();
        match value.get_mut() {
            DeValue::Table(inner) => lower_case(inner)?,
            word if WORDS.contains(&name.as_str()) => lower_case_words(word),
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
