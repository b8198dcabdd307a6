//! Where Coppice keeps its files, and its log. The window needs both without the core.

pub mod logs;

use std::path::PathBuf;

use coppice_protocol::{Error, ErrorCode, Result};
use etcetera::BaseStrategy;

pub struct Home {
    pub data: PathBuf,
    /// The folder of `config.toml`.
    pub config: PathBuf,
}

impl Home {
    /// `COPPICE_HOME`, or else the platform's own places.
    pub fn from_env() -> Result<Self> {
        if let Some(home) = std::env::var_os("COPPICE_HOME").filter(|home| !home.is_empty()) {
            return Ok(Self { data: home.clone().into(), config: home.into() });
        }
        let places = etcetera::base_strategy::choose_native_strategy().map_err(|_| {
            Error::new(ErrorCode::Config, "There is no home folder.")
                .with_hint("Set COPPICE_HOME to a folder for Coppice's data.")
        })?;
        Ok(Self { data: places.data_dir().join("coppice"), config: places.config_dir().join("coppice") })
    }
}
