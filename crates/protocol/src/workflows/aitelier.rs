//! The connection to an AItelier server.

use serde::{Deserialize, Serialize};

use crate::{Secret, request::requests};

pub const AITELIER_URL: &str = "http://127.0.0.1:4444/mcp";
pub const AITELIER_TOKEN_VARIABLE: &str = "AITELIER_ADMIN_TOKEN";

requests! { AitelierRequest for "aitelier" {
    ConnectAitelier -> (),
    CheckAitelier -> Option<AitelierHealth>,
}}

/// Saves the MCP server's entry and the skill. Without a token the server allows only reading.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConnectAitelier {
    pub url: String,
    pub token: Secret,
}

/// Answers `None` while there is no entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckAitelier;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AitelierHealth {
    pub url: String,
    /// Why it cannot be reached, or takes no writes.
    pub problem: Option<crate::Error>,
}
