//! Hands over a long code block in pieces while it streams, so that a frame redraws only its end.

const OPEN: &str = r#"<div class="code">"#;
const BODY: &str = "<pre><code>";
const CLOSE: &str = "</code></pre></div>";
const LINES: usize = 40;

/// No element spans two lines of a block, so its HTML can be cut at any line break.
#[derive(Default)]
pub(super) struct Pieces {
    /// How many lines of the tail's first block have been handed over.
    given: usize,
}

impl Pieces {
    pub fn cut(&mut self, mut finished: String, mut tail: String) -> (String, String) {
        if finished.is_empty() {
            tail = without_lines(tail, self.given);
        } else {
            finished = without_lines(finished, std::mem::take(&mut self.given));
        }
        // The last line may still turn out to be the closing fence, so a cut needs two after it.
        while let Some((_, rest)) = split(&tail, LINES).filter(|_| split(&tail, LINES + 1).is_some()) {
            let head = tail[..tail.len() - rest.len() - 1].replacen("code", "code continues", 1);
            finished.extend([&head, CLOSE]);
            tail = continued(rest);
            self.given += LINES;
        }
        (finished, tail)
    }
}

/// Around the line break after the first `lines` of the code block that `html` starts with.
fn split(html: &str, lines: usize) -> Option<(&str, &str)> {
    html.strip_prefix(OPEN.trim_end_matches(['"', '>']))?;
    let start = html.find(BODY)?;
    let block = &html[start..start + html[start..].find(CLOSE)?];
    let at = start + block.match_indices('\n').nth(lines.checked_sub(1)?)?.0;
    Some((&html[..at], &html[at + 1..]))
}

fn continued(rest: &str) -> String {
    [r#"<div class="code continued">"#, BODY, rest].concat()
}

fn without_lines(html: String, lines: usize) -> String {
    split(&html, lines).map(|(_, rest)| continued(rest)).unwrap_or(html)
}
