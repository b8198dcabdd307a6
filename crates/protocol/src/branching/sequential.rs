//! Sequential thinking.

use serde::{Deserialize, Serialize};

use crate::RowKey;

pub const SEQUENTIAL_TOOL: &str = "sequentialthinking";

/// The [`ToolCard::data`](crate::ToolCard::data) of a call that recorded a thought.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChainThought {
    /// The row of the chain's first thought.
    pub chain: RowKey,
    /// How many thoughts the chain had before it.
    pub position: usize,
    pub text: String,
    pub number: u32,
    pub total: u32,
    /// It closes the chain.
    pub last: bool,
    pub revision: bool,
    pub revises: Option<u32>,
    /// The branch's id, and the thought that it leaves from.
    pub branch: Option<(String, u32)>,
}
