//! Working on a folder: files, commands, git and the web.

mod explorer;
mod images;
mod jobs;
mod mentions;
mod present;
mod pull_request;
mod terminal;
mod toolbox;
mod web;

pub use explorer::*;
pub use images::*;
pub use jobs::*;
pub use mentions::*;
pub use present::*;
pub use pull_request::*;
pub use terminal::*;
pub use toolbox::*;
pub use web::*;
