//! Markdown as HTML, whole or as it streams.

mod code;
mod pieces;
mod stream;
mod writer;

use pulldown_cmark::{Options, Parser};
pub use stream::MarkdownStream;

use crate::highlight::{Highlighter, Syntax};

/// GitHub's Markdown, except that raw HTML is shown as text and images become links.
pub fn markdown(text: &str) -> String {
    let mut highlight = |_, language: &str, source: &str| {
        code::lines_html(&mut Highlighter::new(Syntax::named(language)), source)
    };
    writer::write(&with_plain_newlines(text), &mut highlight)
}

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH)
}

/// The parser takes a lone `\r` for a line's end in some places and not in others, so it is made visible.
fn with_plain_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "␍")
}
