//! Guest agents: other programs that run a session's turns, over the Agent Client Protocol.

use serde::{Deserialize, Serialize};

use crate::{ModelChoice, request::requests};

/// Stands in a [`ModelChoice`] where a provider would, with the guest's id as the model.
pub const GUEST_PROVIDER: &str = "guest";

requests! { GuestRequest for "guests" {
    ListGuests -> Vec<GuestInfo>,
    CheckGuest -> String,
}}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListGuests;

/// Starts it and opens a session, with no prompt. Answers with its own name and version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckGuest {
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GuestInfo {
    pub id: String,
    pub name: String,
    pub command: String,
    /// Its program was found.
    pub installed: bool,
    /// The commands that install it and sign in to it. `None` for one that the person added.
    pub setup: Option<(String, String)>,
}

impl GuestInfo {
    pub fn summary(&self) -> String {
        let state = match (self.installed, &self.setup) {
            (true, _) => "installed".into(),
            (false, Some((install, _))) => format!("not installed ({install})"),
            (false, None) => format!("not found ({})", self.command),
        };
        format!("{:<12} {:<12} {state}", self.id, self.name)
    }
}

impl ModelChoice {
    pub fn guest(id: &str) -> Self {
        Self { provider: GUEST_PROVIDER.into(), model: id.to_lowercase(), effort: None }
    }

    pub fn is_guest(&self) -> bool {
        self.provider == GUEST_PROVIDER
    }
}
