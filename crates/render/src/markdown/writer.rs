//! The only tags that Markdown can produce.

use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Parser, Tag, TextMergeWithOffset};

use super::formula::formula;
use crate::html::escape;

/// Deeper elements lose their tags and keep their text.
const MAX_DEPTH: usize = 32;
const MAX_LANGUAGE_CHARS: usize = 24;

/// Gives the inside of a code block from its offset, language and source.
type Highlight<'a> = &'a mut dyn FnMut(usize, &str, &str) -> String;

pub(super) fn write(parser: Parser, highlight: Highlight) -> String {
    let mut writer = Writer::default();
    let mut events = TextMergeWithOffset::new(parser.into_offset_iter());
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let (language, source) = (language(&kind), literal_text(&mut events));
                writer.code_block(&language, &highlight(range.start, &language, &source));
            }
            Event::Start(Tag::HtmlBlock) => writer.html_block(&literal_text(&mut events)),
            Event::Start(tag) => writer.start(tag),
            Event::End(_) => writer.end(),
            Event::Text(text) => writer.text(&text),
            Event::InlineHtml(text) => escape(&mut writer.html, &text),
            Event::Code(text) => {
                writer.html.push_str("<code>");
                escape(&mut writer.html, &text);
                writer.html.push_str("</code>");
            }
            Event::InlineMath(source) => formula(&mut writer.html, &source, false),
            Event::DisplayMath(source) => formula(&mut writer.html, &source, true),
            Event::SoftBreak => writer.html.push('\n'),
            Event::HardBreak => writer.html.push_str("<br>"),
            Event::Rule => writer.html.push_str("<hr>"),
            Event::TaskListMarker(false) => writer.html.push_str(r#"<input type="checkbox" disabled> "#),
            Event::TaskListMarker(true) => {
                writer.html.push_str(r#"<input type="checkbox" disabled checked> "#)
            }
            _ => {}
        }
    }
    writer.html
}

/// Reads to the end of a block that holds only text.
fn literal_text<'a, R>(events: &mut impl Iterator<Item = (Event<'a>, R)>) -> String {
    let pieces = events.map_while(|(event, _)| match event {
        Event::Text(text) | Event::Html(text) => Some(text.into_string()),
        _ => None,
    });
    pieces.collect()
}

fn language(kind: &CodeBlockKind) -> String {
    let CodeBlockKind::Fenced(info) = kind else { return String::new() };
    info.chars().take_while(|c| !c.is_whitespace() && !",:{".contains(*c)).take(MAX_LANGUAGE_CHARS).collect()
}

#[derive(Default)]
struct Writer {
    html: String,
    open: Vec<Open>,
    in_link: bool,
    alignments: Vec<Alignment>,
    column: usize,
    in_table_head: bool,
}

enum Open {
    /// With its closing tags.
    Element(&'static str),
    /// A link with no text shows its address.
    Link { address: String, text_start: usize },
}

impl Writer {
    fn start(&mut self, tag: Tag) {
        let (open, close) = match tag {
            _ if self.open.len() >= MAX_DEPTH => ("", ""),
            Tag::Link { link_type: LinkType::Email, dest_url, .. } => {
                return self.link(format!("mailto:{dest_url}"));
            }
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                return self.link(dest_url.into_string());
            }
            Tag::Paragraph => ("<p>", "</p>"),
            Tag::Heading { level, .. } => [
                ("<h1>", "</h1>"),
                ("<h2>", "</h2>"),
                ("<h3>", "</h3>"),
                ("<h4>", "</h4>"),
                ("<h5>", "</h5>"),
                ("<h6>", "</h6>"),
            ][level as usize - 1],
            Tag::BlockQuote(_) => ("<blockquote>", "</blockquote>"),
            Tag::List(None) => ("<ul>", "</ul>"),
            Tag::List(Some(1)) => ("<ol>", "</ol>"),
            Tag::List(Some(start)) => (&*format!(r#"<ol start="{start}">"#), "</ol>"),
            Tag::Item => ("<li>", "</li>"),
            Tag::Emphasis => ("<em>", "</em>"),
            Tag::Strong => ("<strong>", "</strong>"),
            Tag::Strikethrough => ("<del>", "</del>"),
            Tag::Table(alignments) => {
                self.alignments = alignments;
                (r#"<div class="table"><table>"#, "</tbody></table></div>")
            }
            Tag::TableHead | Tag::TableRow => {
                (self.column, self.in_table_head) = (0, tag == Tag::TableHead);
                if self.in_table_head { ("<thead><tr>", "</tr></thead><tbody>") } else { ("<tr>", "</tr>") }
            }
            Tag::TableCell => self.cell(),
            _ => ("", ""),
        };
        self.html.push_str(open);
        self.open.push(Open::Element(close));
    }

    /// Writes all but the end of the opening tag.
    fn cell(&mut self) -> (&'static str, &'static str) {
        let (open, close) = if self.in_table_head { ("<th", "</th>") } else { ("<td", "</td>") };
        self.html.push_str(open);
        self.column += 1;
        match self.alignments.get(self.column - 1) {
            Some(Alignment::Center) => (r#" style="text-align:center">"#, close),
            Some(Alignment::Right) => (r#" style="text-align:right">"#, close),
            _ => (">", close),
        }
    }

    fn link(&mut self, address: String) {
        let scheme = |scheme: &str| {
            address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
        };
        if self.in_link || !["http://", "https://", "mailto:"].into_iter().any(scheme) {
            return self.open.push(Open::Element(""));
        }
        // The title shows where it really leads, whatever its text says.
        for before in [r#"<a href=""#, r#"" title=""#] {
            self.html.push_str(before);
            escape(&mut self.html, &address);
        }
        self.html.push_str(r#"">"#);
        self.in_link = true;
        self.open.push(Open::Link { address, text_start: self.html.len() });
    }

    fn end(&mut self) {
        match self.open.pop() {
            Some(Open::Element(close)) => self.html.push_str(close),
            Some(Open::Link { address, text_start }) => {
                if self.html.len() == text_start {
                    escape(&mut self.html, &address);
                }
                self.html.push_str("</a>");
                self.in_link = false;
            }
            None => {}
        }
    }

    fn text(&mut self, text: &str) {
        // Without IRIs, an address ends where the Chinese text after it begins.
        for span in LinkFinder::new().kinds(&[LinkKind::Url]).url_can_be_iri(false).spans(text) {
            if span.kind().is_some() {
                self.link(span.as_str().into());
            }
            escape(&mut self.html, span.as_str());
            if span.kind().is_some() {
                self.end();
            }
        }
    }

    fn code_block(&mut self, language: &str, inside: &str) {
        self.html.push_str(r#"<div class="code"><div class="code-head"><span class="code-lang">"#);
        escape(&mut self.html, language);
        let inside = inside.strip_suffix('\n').unwrap_or(inside);
        self.html.extend(["</span></div><pre><code>", inside, "</code></pre></div>"]);
    }

    fn html_block(&mut self, source: &str) {
        self.html.push_str("<p>");
        for (index, line) in source.lines().enumerate() {
            self.html.push_str(if index > 0 { "<br>" } else { "" });
            escape(&mut self.html, line);
        }
        self.html.push_str("</p>");
    }
}
