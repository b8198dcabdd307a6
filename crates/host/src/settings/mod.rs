//! Settings: `config.toml`, the saved keys and the environment, read afresh whenever they change.

mod change;
mod file;
mod listings;
mod plugin_tables;
mod providers;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use coppice_agent::{Config, ConfigSource, Plugin};
use coppice_plugins::toml_file;
use coppice_protocol::{ChangeSetting, Error, ErrorCode, PluginInfo, Provider, Result, Settings, Update};
use file::ConfigFile;
use parking_lot::Mutex;

use crate::Host;

type Keys = BTreeMap<String, String>;

pub(crate) struct SettingsFiles {
    pub config_path: PathBuf,
    /// With the data rather than beside `config.toml`, which people put in their dotfiles repository.
    keys_path: PathBuf,
    listings_path: PathBuf,
    variables: BTreeMap<String, String>,
    plugins: Vec<Arc<dyn Plugin>>,
    /// With the texts of the two files that it was made from, and the stamp of the listings.
    last: Mutex<Option<([String; 3], Arc<Loaded>)>>,
}

pub(crate) struct Loaded {
    pub file: ConfigFile,
    pub config: Arc<Config>,
    keys: Keys,
    providers: Vec<Provider>,
}

impl SettingsFiles {
    pub fn new(
        config_folder: &Path,
        data: &Path,
        variables: BTreeMap<String, String>,
        plugins: Vec<Arc<dyn Plugin>>,
    ) -> Self {
        Self {
            config_path: config_folder.join("config.toml"),
            keys_path: data.join("keys.toml"),
            listings_path: data.join("models.json"),
            variables,
            plugins,
            last: Mutex::default(),
        }
    }

    pub fn load(&self) -> Result<Arc<Loaded>> {
        let texts =
            [toml_file::read(&self.config_path)?, toml_file::read(&self.keys_path)?, self.listings_stamp()];
        let mut last = self.last.lock();
        if let Some((_, loaded)) = last.as_ref().filter(|(known, _)| *known == texts) {
            return Ok(loaded.clone());
        }
        let loaded = Arc::new(self.interpret(&texts[0], &texts[1])?);
        *last = Some((texts, loaded.clone()));
        Ok(loaded)
    }

    fn interpret(&self, config: &str, keys: &str) -> Result<Loaded> {
        let file: ConfigFile = toml_file::parse(config, &self.config_path, &file::WORDS)?;
        let keys: Keys = toml_file::parse(keys, &self.keys_path, &file::WORDS)?;
        let (config, providers) = providers::resolve(&file, &keys, &self.listings(), &self.variables)
            .map_err(|error| match error.code {
                ErrorCode::Config => {
                    Error { message: format!("{}: {}", self.config_path.display(), error.message), ..error }
                }
                _ => error,
            })?;
        let config = Config { image_folder: self.keys_path.with_file_name("images"), ..config };
        plugin_tables::check(&config, &self.plugins)?;
        Ok(Loaded { file, config: Arc::new(config), keys, providers })
    }
}

impl ConfigSource for SettingsFiles {
    fn current(&self) -> Result<Arc<Config>> {
        Ok(self.load()?.config.clone())
    }
}

impl Host {
    pub(crate) async fn settings_view(&self) -> Settings {
        let loaded = self.settings.load();
        let fallback = ConfigFile::default();
        let file = loaded.as_ref().map_or(&fallback, |loaded| &loaded.file);
        let plugins = self.agent.plugins().iter().map(|plugin| {
            let about = plugin.about();
            PluginInfo {
                id: about.id.into(),
                name: about.name.into(),
                summary: about.summary.into(),
                tools: plugin.tools().iter().map(|tool| tool.name().into()).collect(),
                enabled: !file.disabled_plugins.iter().any(|id| id == about.id),
            }
        });
        Settings {
            theme: file.theme,
            language: file.language,
            permission: file.permission,
            busy_enter: file.busy_enter,
            network: file.network,
            checkpoint_limit_mib: file.checkpoint_limit_mib,
            model: loaded.as_ref().ok().and_then(|loaded| loaded.config.choose(None)),
            providers: loaded.as_ref().map(|loaded| loaded.providers.clone()).unwrap_or_default(),
            presets: coppice_llm::presets(),
            plugins: plugins.collect(),
            sandbox_problem: coppice_sandbox::probe().await.err(),
            config_path: self.settings.config_path.to_string_lossy().into(),
            problem: loaded.as_ref().err().cloned(),
            version: env!("CARGO_PKG_VERSION").into(),
        }
    }

    pub(crate) async fn change_setting(&self, change: ChangeSetting) -> Result<Settings> {
        if let ChangeSetting::Plugin { id, .. } = &change
            && !self.agent.plugins().iter().any(|plugin| plugin.about().id == id)
        {
            return Err(Error::not_found(format!("There is no plugin \"{id}\".")));
        }
        match change {
            ChangeSetting::FetchModels(provider) => self.fetch_models(&provider).await?,
            change => self.settings.change(change).await?,
        }
        let settings = self.settings_view().await;
        self.feed.publish(Update::Settings(Box::new(settings.clone())));
        Ok(settings)
    }
}
