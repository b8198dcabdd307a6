//! The form of `config.toml`.

use std::collections::BTreeMap;

use coppice_protocol::{Delivery, Effort, Language, Permission, Theme, WireFormat};
use serde::{Deserialize, Serialize};

/// The keys whose values are words of ours, which may be in any letter case as the keys may.
pub(super) const WORDS: [&str; 8] =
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
    pub pass_variables: Vec<String>,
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
            pass_variables: Vec::new(),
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
