//! The checkpoint engine against real folders, real git and real processes.
#![cfg(unix)]

mod capture;
mod child;
mod crash;
mod fidelity;
mod fixture;
mod git;
mod history;
mod leaving;
mod model;
mod rewind;
mod store;
