//! Settings and providers. A key goes in, and never comes out.

use serde::{Deserialize, Serialize};

use crate::{Delivery, Error, ModelChoice, Permission, WireFormat};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetSettings;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub theme: Theme,
    pub language: Language,
    pub permission: Permission,
    /// What Enter does while the agent is busy. Mod+Enter does the other.
    pub busy_enter: Delivery,
    /// Sandboxed commands may use the network.
    pub network: bool,
    /// The history kept for each workspace.
    pub checkpoint_limit_mib: u32,
    /// The model of new sessions. `None` calls for the first-run screen.
    pub model: Option<ModelChoice>,
    /// Those that are ready to use, saved or found in the environment.
    pub providers: Vec<Provider>,
    /// Starting points for adding one.
    pub presets: Vec<ProviderPreset>,
    pub plugins: Vec<PluginInfo>,
    /// Why there is no sandbox, if there is none.
    pub sandbox_problem: Option<Error>,
    pub config_path: String,
    /// What is wrong with the configuration. No turn starts and no setting is saved until it is mended.
    pub problem: Option<Error>,
    pub version: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    System,
    En,
    Zh,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Provider {
    pub id: String,
    pub name: String,
    pub format: WireFormat,
    pub base_url: String,
    pub models: Vec<String>,
    pub key: KeySource,
    /// It is in the configuration file, rather than only in the environment.
    pub saved: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum KeySource {
    None,
    Saved,
    Environment { variable: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProviderPreset {
    pub id: String,
    pub name: String,
    pub format: WireFormat,
    pub base_url: String,
    /// The first is the default. Empty where only the server knows.
    pub models: Vec<String>,
    /// The variable that holds its key; `None` when it needs no key.
    pub key_variable: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PluginInfo {
    pub id: String,
    /// In English. The window prefers its own `plugin-<id>` and `plugin-<id>-summary` texts.
    pub name: String,
    pub summary: String,
    pub tools: Vec<String>,
    pub enabled: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeSetting {
    Theme(Theme),
    Language(Language),
    Permission(Permission),
    BusyEnter(Delivery),
    Network(bool),
    CheckpointLimitMib(u32),
    Model(ModelChoice),
    Plugin {
        id: String,
        enabled: bool,
    },
    /// One key of `[plugins.<id>]`. `None` removes it.
    PluginValue {
        id: String,
        key: String,
        value: Option<serde_json::Value>,
    },
    /// Adds or replaces a provider. The first one's first model becomes the default.
    SaveProvider(ProviderDraft),
    RemoveProvider(String),
    /// Asks the provider with this id for its list of models again.
    FetchModels(String),
    /// Replaces the person's own facts about a model. An empty entry removes them.
    ModelEntry {
        model: ModelChoice,
        entry: crate::ModelEntry,
    },
    /// Of a provider that is set up, or of a preset, which it then sets up.
    Key {
        provider: String,
        key: Secret,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ProviderDraft {
    /// A preset's or a saved provider's id. Empty makes one from the name.
    pub id: String,
    pub name: String,
    pub format: WireFormat,
    pub base_url: String,
    pub models: Vec<String>,
    /// `None` keeps the saved key, or uses the one in the environment.
    pub key: Option<String>,
}

/// Text that is left out of debug output.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(pub String);

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret")
    }
}

impl std::fmt::Debug for ProviderDraft {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ProviderDraft").field("id", &self.id).finish_non_exhaustive()
    }
}

/// Checks the address and the key, and answers with the models on offer. Changes no setting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckProvider(pub ProviderDraft);
