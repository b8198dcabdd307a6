//! What `config.toml` says of plugins. Ignoring a misspelt name could leave on what was to be off.

use std::sync::Arc;

use coppice_agent::{Config, Plugin};
use coppice_protocol::{Error, ErrorCode, Result};

pub(super) fn check(config: &Config, plugins: &[Arc<dyn Plugin>]) -> Result<()> {
    let find = |id: &String| {
        plugins.iter().find(|plugin| plugin.about().id == id).ok_or_else(|| {
            let ids: Vec<_> = plugins.iter().map(|plugin| plugin.about().id).collect();
            Error::new(ErrorCode::Config, format!("config.toml: there is no plugin \"{id}\"."))
                .with_hint(format!("Choose one of: {}.", ids.join(", ")))
        })
    };
    config.disabled_plugins.iter().try_for_each(|id| find(id).map(drop))?;
    config.plugins.keys().try_for_each(|id| find(id)?.check_settings(config))
}
