use coppice_render::{markdown, markdown_with_formulas};

use super::*;

const PIECES: [&str; 30] = [
    "x",
    "1",
    "<",
    ">",
    "&",
    "\"",
    "{",
    "}",
    "^",
    "_",
    " ",
    "\\\\",
    "\\frac",
    "\\sqrt",
    "\\text",
    "\\not",
    "\\operatorname",
    "{<img src=x>}",
    "\\left",
    "\\right",
    "(",
    "\\begin{cases}",
    "\\end{cases}",
    "\\color{red}",
    "\\char`",
    "\\mathbb",
    "\\hspace{1em}",
    "\\sum",
    "\u{202e}",
    "中",
];

#[test]
fn formulas_become_mathml_only_where_that_was_asked_for() {
    let html = markdown_with_formulas("If $a < b$ then $$\\frac{a}{2}$$");
    assert!(html.contains("<mi>a</mi><mo>&lt;</mo><mi>b</mi>"), "{html}");
    assert!(html.contains("display=\"block\"") && html.contains("<mfrac>"), "{html}");
    assert_eq!(markdown("$a$"), "<p>$a$</p>");
}

#[test]
fn what_cannot_be_drawn_safely_is_shown_as_its_source() {
    let deep = format!("{}x{}", "\\sqrt{".repeat(400), "}".repeat(400));
    for source in ["\\operatorname{<img src=x>}", "\\unknown{<b>}", "\\def\\a{\\a\\a}\\a", &deep] {
        let html = markdown_with_formulas(&format!("${source}$"));
        assert_eq!(audit(&html).0, source);
    }
}

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn a_formula_gives_only_mathml(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 1..9)) {
        let html = markdown_with_formulas(&format!("$${}$$", pieces.concat()));
        for tag in html.split('<').skip(1).map(|tag| tag.trim_start_matches('/')) {
            let is_known = ["m", "semantics", "p>", "code>", "em>", "strong>"].iter().any(|it| tag.starts_with(it));
            prop_assert!(is_known && !html.contains(['\u{202e}']) && !html.contains("rgb("), "{html}");
        }
    }
}
