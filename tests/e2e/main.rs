//! End-to-end tests: the built programs against a scripted model over HTTP.
#![cfg(unix)]

mod bad_input;
mod bisect;
mod checkpoints;
mod crashes;
mod plugins;
mod rewind;
mod rig;
mod sandbox;
mod sessions;
mod settings;
mod tools;
mod turns;
#[cfg(target_os = "linux")]
mod window;
