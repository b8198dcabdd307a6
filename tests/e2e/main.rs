//! End-to-end tests: the built programs against a scripted model over HTTP.
#![cfg(unix)]

mod bad_input;
mod bisect;
mod branches;
mod bridge;
mod checkpoints;
mod crashes;
mod plugins;
mod rewind;
mod rig;
mod sandbox;
mod sequential;
mod sessions;
mod settings;
mod thinking;
mod tools;
mod turns;
#[cfg(target_os = "linux")]
mod window;
