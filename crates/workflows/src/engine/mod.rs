//! Runs: the journal, and what a step can do.

mod ballot;
mod board;
mod control;
mod driver;
mod files;
mod gates;
mod journal;
mod log;
mod mail;
mod members;
mod replies;
mod run;
mod state;
mod step;
mod turns;
mod view;

pub use self::{
    ballot::{Ballot, Remark, Tally, Vote},
    board::TaskChange,
    files::Ran,
    gates::{Answer, Question, Verdict},
    members::Who,
    replies::Ask,
    run::Run,
    step::{Name, Step},
    view::list,
};
pub(crate) use self::{
    ballot::{majority, unanimous},
    files::replace,
    members::{Seat, Seated, has_tool},
    run::Registry,
    step::MAX_CONCURRENCY,
};

/// The sender of the engine's own mail, and the owner of the tasks that it claims.
pub(crate) const HOST: &str = "host";
