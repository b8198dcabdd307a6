//! Keys, pastes and the pointer, as the bytes that xterm would send.

use coppice_protocol::{PointerAction, TerminalInput};
use vt100::{MouseProtocolEncoding, MouseProtocolMode, Screen};

const MAX_WHEEL_LINES: usize = 100;

/// Scrolls the screen where the input does that, and answers with what the program should read.
pub fn apply(input: TerminalInput, screen: &mut Screen) -> Vec<u8> {
    let mode = screen.mouse_protocol_mode();
    let typed = match input {
        TerminalInput::Text(text) => text,
        TerminalInput::Paste(text) => paste(&text, screen.bracketed_paste()),
        TerminalInput::Key { name, shift, alt, ctrl } => {
            key(&name, shift, alt, ctrl, screen.application_cursor()).unwrap_or_default()
        }
        TerminalInput::Wheel { lines, at } => {
            let count = (lines.unsigned_abs() as usize).min(MAX_WHEEL_LINES);
            if mode != MouseProtocolMode::None {
                return pointer(screen, if lines > 0 { 64 } else { 65 }, at, false).repeat(count.div_ceil(3));
            }
            if !screen.alternate_screen() {
                screen.set_scrollback(screen.scrollback().saturating_add_signed(lines as isize));
                return Vec::new();
            }
            let arrow = if lines > 0 { "ArrowUp" } else { "ArrowDown" };
            key(arrow, false, false, false, screen.application_cursor()).unwrap_or_default().repeat(count)
        }
        TerminalInput::Pointer { action, at } => {
            return match (action, mode) {
                (_, MouseProtocolMode::None) => Vec::new(),
                (PointerAction::Press, _) => pointer(screen, 0, at, false),
                (_, MouseProtocolMode::Press) | (PointerAction::Drag, MouseProtocolMode::PressRelease) => {
                    Vec::new()
                }
                (PointerAction::Drag, _) => pointer(screen, 32, at, false),
                (PointerAction::Release, _) => pointer(screen, 0, at, true),
            };
        }
        TerminalInput::ScrollBack(lines) => {
            screen.set_scrollback(lines as usize);
            String::new()
        }
        TerminalInput::Resize(_) => String::new(),
    };
    if !typed.is_empty() {
        screen.set_scrollback(0);
    }
    typed.into_bytes()
}

/// Without control characters, pasted text can neither end its brackets nor press a key.
fn paste(text: &str, is_bracketed: bool) -> String {
    let text = text.replace("\r\n", "\r").replace('\n', "\r");
    let text = text.replace(|it: char| it.is_control() && !matches!(it, '\r' | '\t'), "");
    if is_bracketed { format!("\x1b[200~{text}\x1b[201~") } else { text }
}

fn pointer(screen: &Screen, button: u8, (row, column): (u16, u16), is_release: bool) -> Vec<u8> {
    let (row, column) = (u32::from(row) + 1, u32::from(column) + 1);
    if screen.mouse_protocol_encoding() == MouseProtocolEncoding::Sgr {
        return format!("\x1b[<{button};{column};{row}{}", if is_release { 'm' } else { 'M' }).into_bytes();
    }
    let byte = |number: u32| (number + 32).min(255) as u8;
    vec![0x1b, b'[', b'M', 32 + if is_release { 3 } else { button }, byte(column), byte(row)]
}

fn key(name: &str, shift: bool, alt: bool, ctrl: bool, application_cursor: bool) -> Option<String> {
    let modifiers = 1 + u8::from(shift) + 2 * u8::from(alt) + 4 * u8::from(ctrl);
    let lettered = |letter: char, is_application: bool| match (modifiers, is_application) {
        (1, true) => format!("\x1bO{letter}"),
        (1, false) => format!("\x1b[{letter}"),
        _ => format!("\x1b[1;{modifiers}{letter}"),
    };
    let numbered = |number: u8| match modifiers {
        1 => format!("\x1b[{number}~"),
        _ => format!("\x1b[{number};{modifiers}~"),
    };
    let plain = |character: char| format!("{}{character}", if alt { "\x1b" } else { "" });
    let function = name.strip_prefix('F').and_then(|number| number.parse::<usize>().ok());
    Some(match (name, function) {
        ("ArrowUp", _) => lettered('A', application_cursor),
        ("ArrowDown", _) => lettered('B', application_cursor),
        ("ArrowRight", _) => lettered('C', application_cursor),
        ("ArrowLeft", _) => lettered('D', application_cursor),
        ("Home", _) => lettered('H', application_cursor),
        ("End", _) => lettered('F', application_cursor),
        (_, Some(number @ 1..=4)) => lettered(['P', 'Q', 'R', 'S'][number - 1], true),
        (_, Some(number @ 5..=12)) => numbered([15, 17, 18, 19, 20, 21, 23, 24][number - 5]),
        ("Insert", _) => numbered(2),
        ("Delete", _) => numbered(3),
        ("PageUp", _) => numbered(5),
        ("PageDown", _) => numbered(6),
        ("Tab", _) if shift => "\x1b[Z".into(),
        ("Tab", _) => plain('\t'),
        ("Enter", _) => plain('\r'),
        ("Escape", _) => plain('\x1b'),
        ("Backspace", _) => plain(if ctrl { '\x08' } else { '\x7f' }),
        _ => match (name.parse::<char>().ok()?, ctrl) {
            (character, false) => plain(character),
            (character @ ('@'..='_' | 'a'..='z' | ' '), true) => plain(char::from(character as u8 & 0x1f)),
            ('/' | '-', true) => plain('\x1f'),
            _ => return None,
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_pastes_are_sent_as_xterm_sends_them() {
        let sent =
            |name, alt, ctrl, application| key(name, false, alt, ctrl, application).unwrap_or_default();
        assert_eq!(
            [sent("ArrowUp", false, false, false), sent("ArrowUp", false, false, true)],
            ["\x1b[A", "\x1bOA"]
        );
        assert_eq!(
            [sent("ArrowLeft", false, true, true), sent("F5", false, false, false)],
            ["\x1b[1;5D", "\x1b[15~"]
        );
        assert_eq!([sent("c", false, true, false), sent("b", true, false, false)], ["\x03", "\x1bb"]);
        assert_eq!(sent("Shift", false, false, false), "");
        assert_eq!(paste("a\r\nb\x1b[201~\x03", true), "\x1b[200~a\rb[201~\x1b[201~");
    }
}
