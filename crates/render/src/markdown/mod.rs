//! Markdown as HTML, whole or as it streams.

mod code;
mod formula;
mod pieces;
mod spelling;
mod stream;
mod words;
mod writer;

use pulldown_cmark::{Options, Parser};
pub use spelling::spell_formulas;
pub use stream::MarkdownStream;
pub use words::markdown_words;

use crate::highlight::{Highlighter, Syntax};

const GITHUB: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_TASKLISTS).union(Options::ENABLE_STRIKETHROUGH);

/// GitHub's Markdown, except that raw HTML is shown as text and images become links.
pub fn markdown(text: &str) -> String {
    whole(text, GITHUB)
}

/// As [`markdown`], with the LaTeX between `$` or `$$` as MathML.
pub fn markdown_with_formulas(text: &str) -> String {
    whole(text, GITHUB | Options::ENABLE_MATH)
}

fn whole(text: &str, options: Options) -> String {
    let mut highlight = |_, language: &str, source: &str| {
        code::lines_html(&mut Highlighter::new(Syntax::named(language)), source)
    };
    writer::write(Parser::new_ext(&with_plain_newlines(text), options), &mut highlight)
}

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, GITHUB)
}

/// The parser takes a lone `\r` for a line's end in some places and not in others, so it is made visible.
fn with_plain_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "␍")
}
