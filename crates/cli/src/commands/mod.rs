pub mod bisect;
pub mod checkpoints;
pub mod doctor;
mod progress;
pub mod restore;
pub mod run;
pub mod sessions;
pub mod window;
