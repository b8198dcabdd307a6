//! Version 1 of the Agent Client Protocol, as far as Coppice speaks it, for both directions.
//!
//! The `agent-client-protocol` crate is not used: it turns on serde_json's `preserve_order` for the
//! whole workspace and adds 110,000 lines to the build. The tests hold these messages against the
//! schema in the npm package `@agentclientprotocol/sdk`.

mod peer;
mod wire;

pub use peer::{Fault, Incoming, Peer};
pub use wire::*;
