//! Working on a folder: files, commands, git and the web.

pub mod explorer;
pub mod files;
pub mod git;
pub mod images;
pub mod jobs;
pub mod mentions;
pub mod present;
pub mod pull_request;
pub mod search;
pub mod shell;
pub mod terminal;
pub mod toolbox;
pub mod web;
