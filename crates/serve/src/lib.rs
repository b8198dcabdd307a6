//! Coppice for other programs: HTTP, MCP and hooks.

pub mod acp;
pub mod hook;
pub mod http;
pub mod mcp;

/// Where a running Coppice can be found by its owner, and by nobody else.
fn own_folder(data: &std::path::Path) -> std::path::PathBuf {
    data.join("serve")
}
