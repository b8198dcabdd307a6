//! Markdown, code and diffs as safe HTML.
//!
//! All HTML that the window shows comes from here, and all input is untrusted. Nothing is sanitised
//! after the fact: tags are written only as literals, and all text passes through one escaper.
//! The exception is the MathML of formulas, which a library writes from events that were vetted.

mod diff;
mod highlight;
mod html;
mod lines;
mod markdown;
mod plain;

pub use diff::{TextDiff, opaque_diff, prose_diff, unified_hunks, unified_patch};
pub use highlight::highlight_lines;
pub use markdown::{MarkdownStream, markdown, markdown_with_formulas, markdown_words, spell_formulas};
pub use plain::plain;
