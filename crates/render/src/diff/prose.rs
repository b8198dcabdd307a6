//! The changed paragraphs of a text, which wrap where lines of code would not.

use std::time::{Duration, Instant};

use super::{compare, words};
use crate::html::code_line;

const PATIENCE: Duration = Duration::from_millis(200);

/// Each change as a `<div>` of `<del>` and `<ins>` paragraphs, with a `<mark>` around changed words.
/// Empty if the texts differ in blank lines alone.
pub fn prose_diff(before: &str, after: &str) -> String {
    let deadline = Instant::now() + PATIENCE;
    let [old, new] = [before, after]
        .map(|text| text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect::<Vec<_>>());
    let mut html = String::new();
    for change in compare(&old, &new, deadline) {
        let (removed, added) = (&old[change.old], &new[change.new]);
        html.push_str("<div>");
        for index in 0..removed.len().max(added.len()) {
            let (was, is) = (removed.get(index), added.get(index));
            let marks = was.zip(is).map(|(was, is)| words::marks(was, is, deadline)).unwrap_or_default();
            for (tag, paragraph, marks) in [("del", was, marks.0), ("ins", is, marks.1)] {
                let Some(paragraph) = paragraph else { continue };
                html.extend(["<", tag, ">"]);
                code_line(&mut html, paragraph, &Vec::new(), &marks);
                html.extend(["</", tag, ">"]);
            }
        }
        html.push_str("</div>");
    }
    html
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_changed_paragraphs_are_shown_with_their_changed_words() {
        assert_eq!(prose_diff("One.\n\nTwo.\n", "One.\r\n\r\n\r\nTwo."), "");
        assert_eq!(
            prose_diff("Same.\n\n街道温度下降两度。", "Same.\n\n街道温度下降三度。\n\n<b>"),
            "<div><del>街道温度下降<mark>两</mark>度。</del><ins>街道温度下降<mark>三</mark>度。</ins>\
             <ins>&lt;b&gt;</ins></div>"
        );
    }
}
