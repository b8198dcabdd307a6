use std::sync::Arc;

use coppice_agent::Plugin;

pub fn plugin() -> Option<Arc<dyn Plugin>> {
    None
}
