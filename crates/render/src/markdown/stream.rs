use pulldown_cmark::Event;

use super::{code::LiveBlocks, parser, pieces::Pieces, with_plain_newlines, writer};

/// Renders a reply as it arrives. The pieces add up to [`markdown`](super::markdown) of the whole,
/// except for a reference link whose definition is in another block, and for the cuts in long code.
#[derive(Default)]
pub struct MarkdownStream {
    /// The text after the last finished block.
    tail: String,
    tail_offset: usize,
    /// A `\r` at the very end, which may be half of a `\r\n`.
    held_return: bool,
    code: LiveBlocks,
    pieces: Pieces,
}

impl MarkdownStream {
    /// Returns the HTML of the blocks that this finishes, which are never parsed again, and that of
    /// the unfinished tail, which replaces the last one.
    pub fn push(&mut self, delta: &str) -> (String, String) {
        let mut delta = [if self.held_return { "\r" } else { "" }, delta].concat();
        self.held_return = delta.ends_with('\r');
        delta.truncate(delta.len() - usize::from(self.held_return));
        self.tail.push_str(&with_plain_newlines(&delta));

        let cut = if delta.contains('\n') { finished_length(&self.tail) } else { 0 };
        let finished = self.render(cut);
        self.tail.drain(..cut);
        self.tail_offset += cut;
        self.code.forget_before(self.tail_offset);
        let tail = self.render(self.tail.len());
        self.pieces.cut(finished, tail)
    }

    fn render(&mut self, length: usize) -> String {
        let mut highlight = |offset, language: &str, source: &str| {
            self.code.html(self.tail_offset + offset, language, source)
        };
        writer::write(parser(&self.tail[..length]), &mut highlight)
    }
}

/// A block is finished once a whole line of the next one has arrived. Half a line could still turn
/// out to continue it.
fn finished_length(text: &str) -> usize {
    let line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let (mut depth, mut last_block) = (0, 0);
    for (event, range) in parser(&text[..line_start(text.len())]).into_offset_iter() {
        if depth == 0 {
            last_block = range.start;
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    line_start(last_block)
}
