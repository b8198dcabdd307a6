//! Markdown without its marks, for a line of plain text.

use pulldown_cmark::{Event, Tag, TagEnd};

/// Text, not HTML. Blocks, cells and lines are parted by a space.
pub fn markdown_words(text: &str) -> String {
    let mut words = String::with_capacity(text.len());
    for event in super::parser(text) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                words += &text
            }
            Event::End(
                TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image,
            ) => {}
            // An item's text runs straight into a block within it.
            Event::Start(Tag::List(_) | Tag::CodeBlock(_) | Tag::BlockQuote(_) | Tag::Heading { .. })
            | Event::End(_)
            | Event::SoftBreak
            | Event::HardBreak => words.push(' '),
            _ => {}
        }
    }
    words
}
