//! LaTeX as plain text, for titles and other places that cannot hold HTML.

use pulldown_cmark::{Event as Markdown, Options};
use pulldown_latex::{
    Event, Parser, Storage,
    event::{Content, Grouping, ScriptType, Visual},
};

use super::formula::is_safe_to_parse;

const LEVEL: &str = "0123456789+−=()nik";
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱᵏ";
const LOWERED: &str = "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₙᵢₖ";

/// Writes `$n^2 \le 4$` as `n² ≤ 4`. A formula that has no such form stays as it is.
pub fn spell_formulas(text: &str) -> String {
    let (mut spelled, mut done) = (String::new(), 0);
    for (event, range) in pulldown_cmark::Parser::new_ext(text, Options::ENABLE_MATH).into_offset_iter() {
        if let Markdown::InlineMath(source) | Markdown::DisplayMath(source) = event
            && let source = &*source
            && is_safe_to_parse(source)
            // The library asserts on some malformed input.
            && let Ok(Some(formula)) = std::panic::catch_unwind(|| spell(source))
        {
            spelled.extend([&text[done..range.start], formula.as_str()]);
            done = range.end;
        }
    }
    spelled + &text[done..]
}

fn spell(source: &str) -> Option<String> {
    let storage = Storage::new();
    let mut events = Parser::new(source, &storage).collect::<Result<Vec<_>, _>>().ok()?;
    events.push(Event::End);
    Some(group(&mut events.into_iter())?.split_whitespace().collect::<Vec<_>>().join(" "))
}

type Events<'a> = std::vec::IntoIter<Event<'a>>;

fn group(events: &mut Events<'_>) -> Option<String> {
    let mut text = String::new();
    while *events.as_slice().first()? != Event::End {
        text += &element(events)?;
    }
    events.next();
    Some(text)
}

fn element(events: &mut Events<'_>) -> Option<String> {
    Some(match events.next()? {
        Event::Content(content) => symbol(content),
        Event::Begin(Grouping::Normal) => group(events)?,
        Event::Begin(Grouping::LeftRight(left, right)) => {
            format!("{}{}{}", String::from_iter(left), group(events)?, String::from_iter(right))
        }
        Event::Visual(Visual::SquareRoot) => format!("√{} ", operand(&element(events)?)),
        Event::Visual(Visual::Fraction(None)) => {
            format!(" {}/{} ", operand(&element(events)?), operand(&element(events)?))
        }
        Event::Visual(Visual::Negation) => format!(" {}\u{338} ", element(events)?.trim()),
        Event::Script { ty, .. } => {
            let base = element(events)?;
            let mut text = base.trim_end().to_owned();
            if ty != ScriptType::Superscript {
                text += &script(&element(events)?, '_', LOWERED);
            }
            if ty != ScriptType::Subscript {
                text += &script(&element(events)?, '^', RAISED);
            }
            text + &base[base.trim_end().len()..]
        }
        Event::Space { .. } => " ".into(),
        Event::StateChange(_) => String::new(),
        _ => return None,
    })
}

fn symbol(content: Content<'_>) -> String {
    match content {
        Content::Text(text) | Content::Number(text) => text.into(),
        Content::Function(name) => format!(" {name} "),
        Content::LargeOp { content, .. } | Content::Punctuation(content) => format!("{content} "),
        Content::Relation { content, .. } => {
            format!(" {} ", String::from_utf8_lossy(content.encode_utf8_to_buf(&mut [0; 8])))
        }
        Content::Ordinary { content, .. }
        | Content::BinaryOp { content, .. }
        | Content::Delimiter { content, .. } => content.into(),
    }
}

/// In parentheses, unless it is one sign or one number.
fn operand(text: &str) -> String {
    let text = text.trim();
    let is_one = text.chars().count() == 1 || text.chars().all(|it| it.is_ascii_digit());
    if is_one { text.into() } else { format!("({text})") }
}

fn script(text: &str, mark: char, forms: &str) -> String {
    let form = |sign| forms.chars().nth(LEVEL.chars().position(|it| it == sign)?);
    let small: Option<String> = text.chars().filter(|it| *it != ' ').map(form).collect();
    small.unwrap_or_else(|| format!("{mark}{}", operand(text)))
}

#[cfg(test)]
mod tests {
    use super::spell_formulas;

    #[test]
    fn formulas_are_spelled_out_and_the_rest_is_left_alone() {
        for (text, spelled) in [
            (r"Show *that* $\sum_{k=1}^{n} (2k-1) = n^2$.", "Show *that* ∑ₖ₌₁ⁿ (2k−1) = n²."),
            (r"对每个 $n$，$$\frac{n+1}{2} \le \sqrt{x^{a b}}$$", "对每个 n，(n+1)/2 ≤ √(x^(ab))"),
        ] {
            assert_eq!(spell_formulas(text), spelled);
        }
        for text in ["From $5 to $10", r"$\unknown x$", r"$\binom{n}{k}$", r"$\def\a{\a\a}\a$"] {
            assert_eq!(spell_formulas(text), text);
        }
    }
}
