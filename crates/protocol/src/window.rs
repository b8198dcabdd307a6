//! What the page asks of the window that holds it.
//!
//! There is one command, `call`. Its `message` is a [`WindowCall`] as JSON, and its answer is a
//! [`Result`](crate::Result) as JSON.

use serde::{Deserialize, Serialize};

use crate::{Request, SessionId};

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
    /// Opens the folder of the logs in the file manager. Answers with `()`.
    OpenLogs,
    /// Shows a file, by its absolute path, in the file manager. Answers with `()`.
    Reveal(String),
    /// Ends the core and repairs the damaged databases. Answers with `Vec<Repair>`.
    Repair,
    /// Says that the page is on screen, and in which language. Comes with a `channel`, which then
    /// gets each [`Show`] as JSON, in place of any earlier channel. Answers with `()`.
    Ready(Box<DesktopTexts>),
    /// Comes before a plugin's panel runs, so that the window can end it if the page freezes.
    /// Answers whether it may run: one that was ended so does only with `again`.
    RunPanel { name: String, again: bool },
    /// Does what the window's close button does. Answers with `()`.
    Close,
    /// Ends the program, after a question if work is running. Answers with `()`.
    Quit,
}

/// What the person asked for from outside the page: by a second launch, or on a notification.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Show {
    Folder(String),
    Session(SessionId),
}

/// The words of the tray, the notifications and the system's dialogs. The page has the translations.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DesktopTexts {
    pub open: String,
    pub quit: String,
    pub cancel: String,
    pub choose_folder: String,
    pub before_quit: DesktopQuestion,
    pub before_close: DesktopQuestion,
    pub finished: String,
    pub failed: String,
    pub waiting: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DesktopQuestion {
    pub title: String,
    pub text: String,
    pub yes: String,
}

/// How the program was started.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The FOLDER argument, made absolute.
    pub folder: Option<String>,
}
