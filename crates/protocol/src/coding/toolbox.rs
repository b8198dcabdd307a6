//! Tools that are put on offer on demand.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::SessionState;

/// The names of tools that are on offer whether or not they would be by themselves.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LoadedTools(pub BTreeSet<String>);

impl SessionState for LoadedTools {
    const KEY: &'static str = "loaded-tools";
}
