//! Model providers behind one streaming interface: Chat Completions, Responses and Anthropic Messages.
//!
//! A [`Prompt`] grows with the conversation, and [`Client::stream`] makes one attempt at the next
//! reply. The caller retries as [`retry_wait`] says, so that it can show and log each retry.

mod client;
mod endpoint;
mod facts;
mod failure;
mod fault;
mod listing;
mod prompt;
mod stream;

pub use client::Client;
pub use endpoint::{Endpoint, presets};
pub use facts::built_in_facts;
pub use failure::{Failure, MAX_RETRIES, retry_wait};
pub use prompt::Prompt;
pub use stream::Delta;
