//! Everything that a host takes from its surroundings.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use coppice_agent::Plugin;
use coppice_home::Home;
use coppice_protocol::Result;

pub struct Options {
    pub data: PathBuf,
    /// The folder of `config.toml`.
    pub config: PathBuf,
    /// Where keys and the `COPPICE_*` overrides are looked up.
    pub variables: BTreeMap<String, String>,
    pub plugins: Vec<Arc<dyn Plugin>>,
    /// Someone is there to answer an approval.
    pub can_ask: bool,
    /// Rows carry HTML.
    pub graphical: bool,
    /// The process looks at a folder once, and ends.
    pub is_brief: bool,
}

impl Options {
    /// Data and configuration in one folder, with nothing taken from the environment.
    pub fn in_folder(home: PathBuf) -> Self {
        Self {
            data: home.clone(),
            config: home,
            variables: BTreeMap::new(),
            plugins: [coppice_plugins::built_in(), coppice_workflows::plugins()].concat(),
            can_ask: false,
            graphical: false,
            is_brief: false,
        }
    }

    /// `COPPICE_HOME`, or else the platform's own places.
    pub fn from_env() -> Result<Self> {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.to_str()?.trim().to_owned()))
                .filter(|(_, value)| !value.is_empty())
        };
        let variables = std::env::vars_os().filter_map(text).collect();
        let Home { data, config } = Home::from_env()?;
        Ok(Self { variables, config, ..Self::in_folder(data) })
    }

    #[must_use]
    pub fn for_window(self) -> Self {
        Self { can_ask: true, graphical: true, ..self }
    }
}
