//! LaTeX as MathML.

use std::convert::Infallible;

use pulldown_latex::{
    Event, Parser, RenderConfig, Storage,
    config::DisplayMode,
    event::{Content, StateChange},
};

use crate::html::{escape, push_visible};

const MAX_BYTES: usize = 4_000;
/// The parser recurses into arguments.
const MAX_COMMANDS: usize = 300;
/// A macro can expand without end.
const DEFINITIONS: [&str; 4] = ["\\def", "\\let", "\\futurelet", "command"];

/// One that cannot be drawn is shown as its source.
pub(super) fn formula(html: &mut String, source: &str, is_block: bool) {
    // The library asserts on some malformed input.
    match std::panic::catch_unwind(|| mathml(source, is_block)) {
        Ok(Some(mathml)) => html.push_str(&mathml),
        _ => {
            html.push_str("<code>");
            escape(html, source);
            html.push_str("</code>");
        }
    }
}

pub(super) fn is_safe_to_parse(source: &str) -> bool {
    let is_too_large =
        source.len() > MAX_BYTES || source.matches(['\\', '{', '^', '_']).count() > MAX_COMMANDS;
    !is_too_large && !DEFINITIONS.iter().any(|word| source.contains(word))
}

fn mathml(source: &str, is_block: bool) -> Option<String> {
    if !is_safe_to_parse(source) {
        return None;
    }
    let storage = Storage::new();
    let mut events = Vec::new();
    for event in Parser::new(source, &storage) {
        // The library writes its errors and the names of functions without escaping them.
        match event.ok()? {
            Event::Content(Content::Function(name)) if name.contains(['<', '>', '&']) => return None,
            // A colour could hide a part of a statement.
            Event::StateChange(StateChange::Color(_)) => {}
            event => events.push(Ok::<_, Infallible>(event)),
        }
    }
    let display_mode = if is_block { DisplayMode::Block } else { DisplayMode::Inline };
    let (mut written, config) = (String::new(), RenderConfig { display_mode, ..RenderConfig::default() });
    pulldown_latex::push_mathml(&mut written, events.into_iter(), config).ok()?;
    // Single characters are not escaped either, and each stands alone in its element.
    let written = written.replace("<</", "&lt;</").replace("<\u{338}", "≮");
    let mut visible = String::with_capacity(written.len());
    written.chars().for_each(|character| push_visible(&mut visible, character));
    Some(visible)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use crate::{markdown, markdown_with_formulas};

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
        let deep = format!("{} x", "\\sqrt".repeat(400));
        for source in ["\\operatorname{<img src=x>}", "\\unknown{<b>}", "\\def\\a{\\a\\a}\\a", &deep] {
            let html = markdown_with_formulas(&format!("${source}$"));
            assert_eq!(
                html,
                format!("<p><code>{}</code></p>", source.replace('<', "&lt;").replace('>', "&gt;"))
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_formula_gives_only_mathml(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 1..9)) {
            let html = markdown_with_formulas(&format!("$${}$$", pieces.concat()));
            for tag in html.split('<').skip(1).map(|tag| tag.trim_start_matches('/')) {
                let is_known = ["m", "semantics", "p>", "code>", "em>", "strong>"].iter().any(|it| tag.starts_with(it));
                prop_assert!(is_known && !html.contains(['\u{202e}']) && !html.contains("rgb("), "{html}");
            }
        }
    }

    #[test]
    fn a_mutated_formula_is_drawn_within_bounds_or_not_at_all() {
        let samples = [
            r"\sum_{i=1}^{n} \frac{\sqrt[3]{x_i}}{\text{树 <b>}} \not< \left( \operatorname{é} \right)",
            r"\begin{alignedat}{2} a &= \hspace{1em} b \\[2pt] \begin{array}{l|c} 1 & \char`a \end{array} \end{alignedat}",
        ];
        coppice_testkit::fuzz(&samples, |source| {
            let mut html = String::new();
            super::formula(&mut html, source, true);
            assert!(!html.contains("<b>") && html.len() < 1000 + 300 * source.len());
        });
    }
}
