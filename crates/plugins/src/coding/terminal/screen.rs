//! The emulated screen as rows of styled text.

use coppice_protocol::{TerminalColour, TerminalRow, TerminalRun, TerminalStatus, TerminalStyle};
use vt100::{Cell, Color, MouseProtocolMode, Screen};

/// Answers to the questions that programs ask a terminal, and wait for.
#[derive(Default)]
pub struct Replies(pub String);

impl vt100::Callbacks for Replies {
    fn unhandled_csi(
        &mut self,
        screen: &mut Screen,
        prefix: Option<u8>,
        _: Option<u8>,
        values: &[&[u16]],
        kind: char,
    ) {
        let (row, column) = screen.cursor_position();
        match (prefix, values, kind) {
            (None, [[5]], 'n') => self.0 += "\x1b[0n",
            (None, [[6]], 'n') => self.0 += &format!("\x1b[{};{}R", row + 1, column + 1),
            (None, [] | [[0]], 'c') => self.0 += "\x1b[?1;2c",
            _ => {}
        }
    }
}

pub fn read(screen: &Screen, exit_code: Option<u32>) -> (Vec<TerminalRow>, TerminalStatus) {
    let ((rows, columns), (row, column)) = (screen.size(), screen.cursor_position());
    let shown_row =
        u16::try_from(usize::from(row) + screen.scrollback()).ok().filter(|row| *row < rows.get());
    let is_hidden = screen.hide_cursor() || exit_code.is_some();
    let status = TerminalStatus {
        cursor: shown_row.filter(|_| !is_hidden).map(|row| (row, column.min(columns.get() - 1))),
        history: screen.scrollback_len() as u32,
        scrolled: screen.scrollback() as u32,
        wants_pointer: screen.mouse_protocol_mode() != MouseProtocolMode::None,
        exit_code,
    };
    ((0..rows.get()).map(|index| read_row(screen, index)).collect(), status)
}

fn read_row(screen: &Screen, row: u16) -> TerminalRow {
    let mut cells: Vec<_> = (0..screen.size().1.get()).map_while(|column| screen.cell(row, column)).collect();
    while cells.pop_if(|cell| !cell.has_contents() && style(cell).paper == TerminalColour::Paper).is_some() {}
    let mut runs: Vec<TerminalRun> = Vec::new();
    for cell in cells.into_iter().filter(|cell| !cell.is_wide_continuation()) {
        let (text, style) = (if cell.has_contents() { cell.contents() } else { " " }, style(cell));
        match runs.last_mut() {
            Some(run) if run.style == style && text.is_ascii() && run.text.is_ascii() => {
                run.text += text;
                run.cells += 1;
            }
            _ => runs.push(TerminalRun { text: text.into(), cells: 1 + u16::from(cell.is_wide()), style }),
        }
    }
    TerminalRow { runs, wraps: screen.row_wrapped(row) }
}

fn style(cell: &Cell) -> TerminalStyle {
    let (ink, paper) =
        (colour(cell.fgcolor(), TerminalColour::Ink), colour(cell.bgcolor(), TerminalColour::Paper));
    let (ink, paper) = if cell.inverse() { (paper, ink) } else { (ink, paper) };
    TerminalStyle {
        ink,
        paper,
        bold: cell.bold(),
        dim: cell.dim(),
        italic: cell.italic(),
        underline: cell.underline(),
    }
}

/// After the 16 named colours, xterm has a cube of 6 x 6 x 6 and then 24 greys.
fn colour(colour: Color, default: TerminalColour) -> TerminalColour {
    match colour {
        Color::Default => default,
        Color::Rgb(red, green, blue) => TerminalColour::Rgb(red, green, blue),
        Color::Idx(index @ ..16) => TerminalColour::Named(index),
        Color::Idx(index @ 16..232) => {
            let level = |unit: u8| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / unit % 6)];
            TerminalColour::Rgb(level(36), level(6), level(1))
        }
        Color::Idx(index) => {
            let grey = 8 + 10 * (index - 232);
            TerminalColour::Rgb(grey, grey, grey)
        }
    }
}

/// The library shows one screenful at a time, so this scrolls through them and back.
pub fn text(screen: &mut Screen) -> String {
    let (scrolled, history, height) =
        (screen.scrollback(), screen.scrollback_len(), usize::from(screen.size().0.get()));
    let mut text = String::new();
    for line in (0..history + height).step_by(height) {
        screen.set_scrollback(history.saturating_sub(line));
        for (row, content) in (0..).zip(screen.rows(0, u16::MAX)).skip(line.saturating_sub(history)) {
            text += &content;
            text.extend((!screen.row_wrapped(row)).then_some('\n'));
        }
    }
    screen.set_scrollback(scrolled);
    text.trim_end().to_owned()
}
