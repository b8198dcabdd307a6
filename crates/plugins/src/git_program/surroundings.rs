//! What git must not be given. Like the environment that it filters, this is one for the process.

use std::{path::PathBuf, sync::Arc};

use coppice_agent::{Config, ConfigSource};
use parking_lot::RwLock;

use crate::setup::variables;

struct Surroundings {
    settings: Arc<dyn ConfigSource>,
    private_folders: Vec<PathBuf>,
}

static KNOWN: RwLock<Option<Surroundings>> = RwLock::new(None);

/// Names the settings that hold the keys, and Coppice's own folders.
pub fn keep_from_git(settings: Arc<dyn ConfigSource>, private_folders: Vec<PathBuf>) {
    *KNOWN.write() = Some(Surroundings { settings, private_folders });
}

fn config() -> Option<Arc<Config>> {
    KNOWN.read().as_ref()?.settings.current().ok()
}

pub(super) fn private_folders() -> Vec<PathBuf> {
    KNOWN.read().as_ref().map(|known| known.private_folders.clone()).unwrap_or_default()
}

/// Broken settings do not say which variables hold keys, so all that might are left out.
pub(super) fn keys() -> Vec<String> {
    config().map_or_else(tokens, |config| variables::withheld(&config))
}

pub(super) fn tokens() -> Vec<String> {
    variables::ambient_tokens(&config().unwrap_or_default())
}
