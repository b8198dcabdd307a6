//! What the window says to its core, `coppice core`, over that process's standard input and output.
//!
//! Each line is a number, a space and JSON. The window sends a [`CoreCall`], and what comes back
//! bears its number.

use serde::{Deserialize, Serialize};

use crate::{Request, SessionId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "nearly every call is a request")]
pub enum CoreCall {
    /// Answers as the request does, in a [`Result`](crate::Result).
    Request(Request),
    /// Answers with `()` in a `Result`. From then on each `Vec<Numbered>` is sent under the number
    /// `stream`, in place of any earlier stream.
    Follow { after: Option<u64>, stream: u64 },
    /// Answers, in a `Result`, whether this process has work that outlasts the patience, or a task is scheduled.
    IsWorking { patience_ms: u64 },
}

/// The number of the lines that hold an [`Alert`]. No call has it.
pub const ALERTS: u64 = 0;

/// An agent of this process has finished, or needs the person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub session: SessionId,
    pub title: String,
    pub kind: AlertKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum AlertKind {
    Finished,
    Failed,
    Waiting,
}

pub fn pipe_line(number: u64, json: &str) -> String {
    format!("{number} {json}\n")
}

pub fn read_pipe_line(line: &str) -> Option<(u64, &str)> {
    let (number, json) = line.split_once(' ')?;
    Some((number.parse().ok()?, json))
}
