//! What the page asks of the window that holds it.
//!
//! There is one command, `call`. Its `message` is a [`WindowCall`] as JSON, and its answer is a
//! [`Result`](crate::Result) as JSON.

use serde::{Deserialize, Serialize};

use crate::Request;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum WindowCall {
    /// Answers as the request does.
    Core(Request),
    /// Comes with a `channel`, which then gets each `Vec<Numbered>` as JSON, in place of any
    /// earlier channel. Without `after`, the updates start now. Answers with [`Launch`].
    Connect { after: Option<u64> },
    /// Shows the system's folder dialog. Answers with `Option<String>`.
    PickFolder,
    /// Shows the system's save dialog, and writes the file. Answers whether it was saved.
    SaveText { name: String, text: String },
    /// Hands an http, https or mailto link to the system. Answers with `()`.
    OpenLink(String),
    /// Opens `config.toml` in the person's editor. Answers with `()`.
    OpenConfig,
}

/// How the program was started.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The FOLDER argument, made absolute.
    pub folder: Option<String>,
}
