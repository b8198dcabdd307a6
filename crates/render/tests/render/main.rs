mod diff;
mod markdown;
mod patch;
mod plain;

use proptest::{prelude::*, test_runner::RngSeed};
use similar::{Algorithm, DiffOp, capture_diff_slices};

const CLASSES: &str = "code code-head code-lang table hl-keyword hl-string hl-comment hl-number hl-function hl-type \
    hl-constant hl-attribute hl-tag hl-operator hl-heading hl-inserted hl-deleted";
const ELEMENTS: &str = "p h1 h2 h3 h4 h5 h6 blockquote ul ol li em strong del code pre a div span mark table thead tbody tr th td";

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

fn line_ops(before: &[u8], after: &[u8]) -> Vec<DiffOp> {
    let [old, new] =
        [before, after].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    capture_diff_slices(Algorithm::Myers, &old, &new)
}

/// Panics on any tag or attribute outside the allow-list, or on bad nesting. Returns the text and the depth.
fn audit(html: &str) -> (String, usize) {
    let listed = |list: &str, word| list.split(' ').any(|entry| entry == word);
    let hides = |c: char| c.is_control() && !"\n\t".contains(c) || ('\u{202a}'..='\u{202e}').contains(&c);
    assert!(!html.contains(hides), "{html:?}");
    let mut pieces = html.split('<');
    let (mut text, mut open, mut depth) = (pieces.next().unwrap().to_owned(), Vec::new(), 0);
    for piece in pieces {
        let (tag, after) = piece.split_once('>').unwrap();
        text += after;
        let (name, mut attributes) = tag.split_once(' ').unwrap_or((tag, ""));
        match name {
            "br" | "hr" => {}
            "input" => {
                attributes = attributes.trim_end_matches(" checked").strip_suffix(" disabled").unwrap()
            }
            _ if name.starts_with('/') => assert_eq!(open.pop(), Some(&name[1..]), "{html}"),
            _ if listed(ELEMENTS, name) => open.push(name),
            _ => panic!("<{tag}> in {html}"),
        }
        depth = depth.max(open.len());
        for attribute in attributes.split_terminator('"').collect::<Vec<_>>().chunks(2) {
            let value = attribute[1];
            let allowed = match (name, attribute[0].trim_start()) {
                ("a", "href=") => {
                    ["http://", "https://", "mailto:"].iter().any(|s| value.to_lowercase().starts_with(s))
                }
                ("a", "title=") => true,
                ("div" | "span", "class=") => listed(CLASSES, value),
                ("ol", "start=") => value.parse::<u64>().is_ok(),
                ("th" | "td", "style=") => listed("text-align:center text-align:right", value),
                ("input", "type=") => value == "checkbox",
                _ => false,
            };
            assert!(allowed, "<{tag}> in {html}");
        }
    }
    assert!(open.is_empty(), "{html}");
    (text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&"), depth)
}
