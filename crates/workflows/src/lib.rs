//! The workflow engine and its presets.

/// The plugins of this crate.
pub fn plugins() -> Vec<std::sync::Arc<dyn coppice_agent::Plugin>> {
    Vec::new()
}
