//! The person's own shells. The core emulates the screen, and the window draws its rows.

use serde::{Deserialize, Serialize};

use crate::{WorkspaceId, request::requests};

requests! { TerminalRequest for "terminal" {
    ListTerminals -> Vec<TerminalId>,
    OpenTerminal -> TerminalId,
    CloseTerminal -> (),
    WriteTerminal -> (),
    GetTerminalScreen -> TerminalScreen,
    GetTerminalText -> String,
}}

pub type TerminalId = u32;

/// Oldest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListTerminals {
    pub workspace: WorkspaceId,
}

/// Starts the person's shell in the workspace's folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenTerminal {
    pub workspace: WorkspaceId,
    pub size: TerminalSize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct TerminalSize {
    pub rows: u16,
    pub columns: u16,
}

/// Hangs up on its shell.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CloseTerminal {
    pub terminal: TerminalId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WriteTerminal {
    pub terminal: TerminalId,
    pub inputs: Vec<TerminalInput>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TerminalInput {
    Text(String),
    Paste(String),
    /// Named as a web page names it, such as `ArrowUp` or `c`.
    Key {
        name: String,
        shift: bool,
        alt: bool,
        ctrl: bool,
    },
    /// Upwards when positive. `at` is a row and a column, from 0.
    Wheel {
        lines: i32,
        at: (u16, u16),
    },
    /// The left button, for a program that listens to the mouse.
    Pointer {
        action: PointerAction,
        at: (u16, u16),
    },
    /// Shows the screen as it was this many lines ago.
    ScrollBack(u32),
    Resize(TerminalSize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PointerAction {
    Press,
    Drag,
    Release,
}

/// Waits until the screen's version is not `known`. A reader that asks once a frame sees a flood
/// of output as no more than one screen a frame.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetTerminalScreen {
    pub terminal: TerminalId,
    pub known: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TerminalScreen {
    pub version: u64,
    /// `None` for a row that is as it was in the known version.
    pub rows: Vec<Option<TerminalRow>>,
    pub status: TerminalStatus,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TerminalStatus {
    /// `None` while it is hidden or out of view.
    pub cursor: Option<(u16, u16)>,
    /// The lines above the screen, and how many of them it is scrolled back.
    pub history: u32,
    pub scrolled: u32,
    pub wants_pointer: bool,
    pub exit_code: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TerminalRow {
    pub runs: Vec<TerminalRun>,
    /// Its line goes on in the next row.
    pub wraps: bool,
}

/// Cells of one style. Anything but ASCII has a run to itself, since its font may not keep to the grid.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TerminalRun {
    pub text: String,
    pub cells: u16,
    pub style: TerminalStyle,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TerminalStyle {
    pub ink: TerminalColour,
    pub paper: TerminalColour,
    pub bold: bool,
    pub dim: bool,
    pub italic: bool,
    pub underline: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TerminalColour {
    /// The theme's own two.
    Ink,
    Paper,
    /// One of the theme's 16.
    Named(u8),
    Rgb(u8, u8, u8),
}

/// The scrollback and the screen, as plain text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetTerminalText {
    pub terminal: TerminalId,
}
