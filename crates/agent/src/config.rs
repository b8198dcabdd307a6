//! The settings that a turn runs with.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use coppice_llm::{Endpoint, Prompt};
use coppice_protocol::{Error, ErrorCode, ModelChoice, ModelFacts, Result, ToolSpec};
use secrecy::ExposeSecret;

pub trait ConfigSource: Send + Sync {
    /// The settings as they are now. Fails while the configuration is broken.
    fn current(&self) -> Result<Arc<Config>>;
}

#[derive(Clone)]
pub struct Model {
    pub choice: ModelChoice,
    pub endpoint: Endpoint,
    pub facts: ModelFacts,
    pub(crate) image_folder: PathBuf,
}

#[derive(Default)]
pub struct Config {
    /// Each provider's id and endpoint, with the models that it lists.
    pub providers: Vec<(String, Endpoint, Vec<String>)>,
    pub default_model: Option<ModelChoice>,
    /// Takes the place of every session's own model, as the environment can.
    pub forced_model: Option<ModelChoice>,
    /// The `[models.<name>]` tables, by `model` or `provider/model` in lower case.
    pub models: BTreeMap<String, coppice_protocol::ModelEntry>,
    /// What the environment says of a model, by [`ModelChoice::key`]. It outranks `models`.
    pub forced_facts: BTreeMap<String, coppice_protocol::ModelEntry>,
    /// What providers say of their models, by [`ModelChoice::key`].
    pub listed: BTreeMap<String, ModelFacts>,
    pub image_folder: PathBuf,
    pub disabled_plugins: Vec<String>,
    /// The `[plugins.<id>]` tables, with their keys in lower case.
    pub plugins: BTreeMap<String, serde_json::Value>,
    pub network: bool,
    pub max_store_bytes: u64,
    pub keys: Vec<String>,
    /// The environment variables that hold keys.
    pub key_variables: Vec<String>,
    /// The other credentials in the environment. They are masked like keys.
    pub tokens: Vec<String>,
    /// The variables that commands get although they hold a token.
    pub pass_variables: Vec<String>,
}

impl Config {
    /// The model for a session that asks for `wanted`.
    pub fn choose(&self, wanted: Option<&ModelChoice>) -> Option<ModelChoice> {
        match (&self.forced_model, wanted) {
            (Some(forced), Some(wanted))
                if forced.provider == wanted.provider || wanted.is_scripted() || wanted.is_guest() =>
            {
                Some(wanted)
            }
            (forced, wanted) => forced.as_ref().or(wanted).or(self.default_model.as_ref()),
        }
        .cloned()
    }

    /// Never substitutes another provider for a missing one: the conversation would go to a party
    /// that the person did not pick for it.
    pub fn model(&self, wanted: Option<&ModelChoice>) -> Result<Model> {
        let choice = self.choose(wanted).ok_or_else(|| {
            Error::new(ErrorCode::NoModel, "No model is set up.").with_hint(
                "Add a provider in Settings, or set DEEPSEEK_API_KEY, ANTHROPIC_API_KEY or OPENAI_API_KEY, \
                 or COPPICE_BASE_URL and COPPICE_MODEL.",
            )
        })?;
        if choice.is_scripted() || choice.is_guest() {
            // With no address, a side call fails before it is sent.
            let endpoint = Endpoint {
                name: if choice.is_guest() { "its own provider" } else { "The script" }.into(),
                format: coppice_protocol::WireFormat::OpenAi,
                base_url: String::new(),
                key: None,
            };
            return Ok(Model {
                choice,
                endpoint,
                facts: ModelFacts::default(),
                image_folder: PathBuf::new(),
            });
        }
        let (_, endpoint, _) =
            self.providers.iter().find(|(id, ..)| *id == choice.provider).ok_or_else(|| {
                Error::new(ErrorCode::NoModel, format!("The provider \"{}\" is not set up.", choice.provider))
                    .with_hint("Add it in Settings, or choose another model with /model.")
            })?;
        let (facts, image_folder) = (self.facts(&choice), self.image_folder.clone());
        Ok(Model { choice, endpoint: endpoint.clone(), facts, image_folder })
    }

    pub fn plugin_settings<T: serde::de::DeserializeOwned + Default>(&self, id: &str) -> Result<T> {
        let Some(table) = self.plugins.get(id) else { return Ok(T::default()) };
        serde_path_to_error::deserialize(table)
            .map_err(|cause| Error::new(ErrorCode::Config, format!("config.toml, [plugins.{id}]: {cause}.")))
    }

    pub fn passes(&self, variable: &str) -> bool {
        self.pass_variables.iter().any(|name| name.trim().eq_ignore_ascii_case(variable))
    }
}

impl Model {
    /// An empty request to this model, which sends images unless it is known not to see them.
    pub fn prompt(&self, system: &str, tools: &[ToolSpec]) -> Prompt {
        let folder = (self.facts.vision != Some(false)).then(|| self.image_folder.clone());
        Prompt::new(&self.endpoint, &self.choice, system, tools)
            .seeing(folder)
            .within(self.facts.context_window)
    }

    pub(crate) fn same_as(&self, other: &Self) -> bool {
        fn parts(model: &Model) -> impl PartialEq {
            let Endpoint { format, base_url, key, .. } = &model.endpoint;
            (
                &model.choice,
                model.facts.vision,
                model.facts.context_window,
                format,
                base_url,
                key.as_ref().map(ExposeSecret::expose_secret),
            )
        }
        parts(self) == parts(other)
    }
}
