//! A folder's log of changes: checkpoints and restores. `docs/checkpoints.md` describes the behaviour.
//!
//! The log is a line of nodes. Each lists the paths that changed, with their states before and
//! after, and says who changed them. `capture` appends to it, `restore` takes changes back, and
//! `history` reads it. All three are blocking code over one `Tracker`, behind [`Workspace`].

mod capture;
mod disk;
mod git;
mod history;
mod lines;
mod paths;
mod restore;
mod state;
mod step;
mod store;
mod tracker;
mod worker;
mod workspace;

pub use capture::{
    folders::{FolderVersion, folder_version},
    watch::check_watcher,
};
pub use history::export::Export;
pub use lines::{is_text, line_ops};
pub use paths::{TEMP_PREFIX, disk_path, log_path, path_bytes};
pub use restore::{Blob, Goal, Incoming, Plan, Resumption};
pub use state::content_id;
pub use step::{OpenStep, Reach, Step};
pub use store::repair;
pub use workspace::{Options, Selection, Workspace};
