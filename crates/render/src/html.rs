//! Text as HTML.

use std::{fmt::Write, ops::Range};

/// Ascending, disjoint byte ranges of a line, each with its `hl-` class.
pub(crate) type Spans = Vec<(Range<usize>, &'static str)>;

/// Safe in an element or a quoted attribute.
pub(crate) fn escape(html: &mut String, text: &str) {
    for character in text.chars() {
        match character {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '"' => html.push_str("&quot;"),
            _ => push_visible(html, character),
        }
    }
}

/// Spells out a character that could hide or reorder the text around it.
pub(crate) fn push_visible(text: &mut String, character: char) {
    match character {
        '\n' | '\t' => text.push(character),
        // Unicode's Control Pictures.
        '\0'..'\x20' => text.extend(char::from_u32(0x2400 + u32::from(character))),
        '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            let _ = write!(text, "‹U+{:04X}›", u32::from(character));
        }
        _ => text.push(character),
    }
}

/// A line of code with its syntax classes, and a `<mark>` around each of the ascending `marks`.
pub(crate) fn code_line(html: &mut String, text: &str, spans: &Spans, marks: &[Range<usize>]) {
    let mut position = 0;
    for mark in marks {
        coloured(html, text, position..mark.start, spans);
        html.push_str("<mark>");
        coloured(html, text, mark.clone(), spans);
        html.push_str("</mark>");
        position = mark.end;
    }
    coloured(html, text, position..text.len(), spans);
}

fn coloured(html: &mut String, text: &str, part: Range<usize>, spans: &Spans) {
    let mut position = part.start;
    for (span, class) in spans {
        let (start, end) = (span.start.max(part.start), span.end.min(part.end));
        if start < end {
            escape(html, &text[position..start]);
            html.extend(["<span class=\"", class, "\">"]);
            escape(html, &text[start..end]);
            html.push_str("</span>");
            position = end;
        }
    }
    escape(html, &text[position..part.end]);
}
