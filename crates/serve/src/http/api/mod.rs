//! The routes that a program may use. Each is a few calls to the dispatcher.

mod branches;
mod history;
mod restores;
mod sessions;

use schemars::JsonSchema;
use serde::Deserialize;
pub use sessions::ListedSession;

use self::{branches::*, history::*, restores::*, sessions::*};
use super::route::{
    Route,
    Verb::{Get, Post},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[rustfmt::skip]
pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Get, "/api/workspaces", list_workspaces, "List the open folders"),
        Route::new(Get, "/api/sessions", list_sessions, "List the sessions of all folders, without subagents"),
        Route::new(Post, "/api/sessions", create_session, "Start a session with the default model and permission"),
        Route::new(Get, "/api/sessions/{session}", get_session, "Read a session's state"),
        Route::new(Get, "/api/sessions/{session}/messages", list_messages, "Read a session's conversation"),
        Route::new(Post, "/api/sessions/{session}/messages", send_message, "Send a message"),
        Route::new(Post, "/api/sessions/{session}/stop", stop_session, "End the running turn"),
        Route::new(Get, "/api/sessions/{session}/trace", get_trace, "List a session's records in time"),
        Route::new(Get, "/api/sessions/{session}/trace/diff", get_trace_diff, "Rebuild a diff from a session's calls alone"),
        Route::new(Get, "/api/trace/{event}", get_record, "Read one record of a trace in full"),
        Route::new(Post, "/api/sessions/{session}/rewind", rewind, "Preview or apply a rewind to just before a message"),
        Route::new(Post, "/api/sessions/{session}/redo", redo, "Preview or apply the reversal of the last rewind"),
        Route::new(Get, "/api/workspaces/{workspace}/timeline", get_timeline, "List checkpoints, oldest first"),
        Route::new(Get, "/api/workspaces/{workspace}/diff", get_diff, "Compare two checkpoints, or show one's changes"),
        Route::new(Post, "/api/workspaces/{workspace}/snapshots", take_snapshot, "Keep the folder as it is now"),
        Route::new(Post, "/api/workspaces/{workspace}/rollback", roll_back, "Preview or apply a return to a checkpoint"),
        Route::new(Post, "/api/workspaces/{workspace}/rollback/undo", undo_rollback, "Preview or apply the reversal of the last rollback"),
        Route::new(Get, "/api/branches", list_branches, "List the branches"),
        Route::new(Post, "/api/branches", create_branch, "Make a worktree with a session of its own"),
        Route::new(Get, "/api/branches/{branch}", get_branch, "Read how a branch stands"),
        Route::new(Post, "/api/branches/{branch}/preview", preview_branch_action, "Say what an action would do"),
        Route::new(Post, "/api/branches/{branch}/actions", act_on_branch, "Merge, apply, sync or remove a branch"),
        Route::new(Post, "/api/branches/{branch}/unarchive", unarchive_branch, "Put a branch's session back in the sidebar"),
        Route::new(Get, "/api/operations", list_operations, "List the latest and the unfinished operations on branches"),
        Route::new(Post, "/api/operations/{operation}/recover", recover_operation, "Finish an operation that was cut short"),
    ]
}
