//! Markdown, code and diffs as safe HTML.
//!
//! All HTML that the window shows comes from here, and all input is untrusted. Nothing is sanitised
//! after the fact: tags are written only as literals, and all text passes through one escaper.

mod diff;
mod highlight;
mod html;
mod lines;
mod markdown;
mod plain;

pub use diff::{TextDiff, opaque_diff, unified_patch};
pub use highlight::highlight_lines;
pub use markdown::{MarkdownStream, markdown};
pub use plain::plain;
