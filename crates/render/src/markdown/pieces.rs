//! Hands over a long code block in pieces while it streams, so that a frame redraws only its end.

/// With any further classes.
const OPEN: &str = r#"<div class="code"#;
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
        let breaks = line_breaks(&tail);
        // The last line may still turn out to be the closing fence, so a cut needs two after it.
        let (mut start, mut opening) = (0, String::new());
        for &end in breaks[..breaks.len().saturating_sub(1)].iter().skip(LINES - 1).step_by(LINES) {
            let piece = opening + &tail[start..end];
            finished.extend([&piece.replacen("code", "code continues", 1), CLOSE]);
            (start, opening) = (end + 1, continued(""));
            self.given += LINES;
        }
        tail.replace_range(..start, &opening);
        (finished, tail)
    }
}

/// Those of the code block that `html` starts with.
fn line_breaks(html: &str) -> Vec<usize> {
    let end = html.find(CLOSE).filter(|_| html.starts_with(OPEN)).unwrap_or(0);
    html[..end].match_indices('\n').map(|(at, _)| at).collect()
}

fn continued(rest: &str) -> String {
    [r#"<div class="code continued">"#, BODY, rest].concat()
}

fn without_lines(html: String, lines: usize) -> String {
    let cut = lines.checked_sub(1).and_then(|last| line_breaks(&html).get(last).copied());
    cut.map(|at| continued(&html[at + 1..])).unwrap_or(html)
}
