//! Markdown, code and diffs as safe HTML.
