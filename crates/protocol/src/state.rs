//! Small values that follow a rewind and a fork, such as the todo list.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::SessionId;

/// Logged whole at each change, as [`EventBody::State`](crate::EventBody::State).
pub trait SessionState: Serialize + DeserializeOwned + Default {
    /// Lower-case letters and hyphens.
    const KEY: &'static str;
}

/// By key, a number that differs whenever the value may.
pub type StateVersions = BTreeMap<String, i64>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetState {
    pub session: SessionId,
    pub key: String,
}
