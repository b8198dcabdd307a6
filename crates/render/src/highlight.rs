//! Syntax classes for lines of code.

use std::{collections::HashMap, ops::Range, path::Path, sync::LazyLock};

use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use crate::{
    html::{Spans, code_line},
    lines::Lines,
};

/// A longer line is left plain: the patterns can take seconds on minified code.
const MAX_LINE_BYTES: usize = 1_000;
/// What follows this much of one code block or one side of a page is left plain.
const MAX_BYTES: usize = 128 << 10;
/// Lines read for context before the lines of a page, shared among its separate runs.
const LOOK_BACK: usize = 300;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The innermost scope that starts with one of these decides, and the first match wins.
static CLASSES: LazyLock<Vec<(Scope, Option<&str>)>> = LazyLock::new(|| {
    let table = [
        ("source meta.interpolation meta.embedded meta.template.expression", None),
        ("comment", Some("hl-comment")),
        ("string markup.raw", Some("hl-string")),
        ("constant.numeric", Some("hl-number")),
        ("constant support.constant variable.language entity.name.constant", Some("hl-constant")),
        ("keyword.operator.word keyword.operator.new", Some("hl-keyword")),
        ("keyword.operator", Some("hl-operator")),
        ("storage.type.primitive storage.type.numeric", Some("hl-type")),
        ("keyword storage", Some("hl-keyword")),
        ("entity.name.function support.function support.macro variable.function", Some("hl-function")),
        ("entity.name.tag", Some("hl-tag")),
        ("markup.heading entity.name.section meta.diff.range meta.diff.header", Some("hl-heading")),
        ("entity.other.attribute-name support.type.property-name variable.annotation", Some("hl-attribute")),
        ("entity.name entity.other.inherited-class support.type support.class", Some("hl-type")),
        ("markup.inserted", Some("hl-inserted")),
        ("markup.deleted", Some("hl-deleted")),
    ];
    let scopes =
        |(names, class): (&'static str, _)| names.split(' ').flat_map(Scope::new).map(move |s| (s, class));
    table.into_iter().flat_map(scopes).collect()
});

#[derive(Clone, Copy)]
pub(crate) struct Syntax(Option<&'static SyntaxReference>);

impl Syntax {
    /// By the word after a code fence.
    pub fn named(name: &str) -> Self {
        let name = match name.to_ascii_lowercase().as_str() {
            "" | "text" | "plain" | "plaintext" => return Self(None),
            "shell" | "console" => "bash",
            "jsonc" | "json5" => "json",
            "jsx" => "tsx",
            "csharp" => "cs",
            "golang" => "go",
            _ => name,
        };
        Self(SYNTAXES.find_syntax_by_token(name))
    }

    pub fn of_file(path: &str, lines: &Lines) -> Self {
        let path = Path::new(path);
        let mut names = [path.file_name(), path.extension()].into_iter().filter_map(|name| name?.to_str());
        let by_name = names.find_map(|name| SYNTAXES.find_syntax_by_extension(name));
        Self(by_name.or_else(|| SYNTAXES.find_syntax_by_first_line(&lines.shown(0, 0))))
    }
}

/// Reads consecutive lines. Not `Send`, as Oniguruma's match state is not.
#[derive(Clone)]
pub(crate) struct Highlighter {
    syntax: Syntax,
    state: Option<(ParseState, ScopeStack)>,
    bytes_read: usize,
}

impl Highlighter {
    pub fn new(syntax: Syntax) -> Self {
        let mut highlighter = Self { syntax, state: None, bytes_read: 0 };
        highlighter.restart();
        highlighter
    }

    fn restart(&mut self) {
        self.state = self.syntax.0.map(|syntax| (ParseState::new(syntax), ScopeStack::new()));
    }

    /// Takes a line without its ending.
    pub fn line(&mut self, text: &str) -> Spans {
        let mut spans = Spans::new();
        let affordable = text.len() <= MAX_LINE_BYTES && self.bytes_read < MAX_BYTES;
        let Some((parser, stack)) = self.state.as_mut().filter(|_| affordable) else { return spans };
        self.bytes_read += text.len() + 1;
        let Ok(operations) = parser.parse_line(&format!("{text}\n"), &SYNTAXES) else {
            self.restart();
            return spans;
        };
        let mut position = 0;
        let mut reach = |end: usize, stack: &ScopeStack| {
            let end = end.min(text.len());
            if end > position {
                match (class_of(stack), spans.last_mut()) {
                    (None, _) => {}
                    (Some(class), Some((last, same))) if *same == class && last.end == position => {
                        last.end = end
                    }
                    (Some(class), _) => spans.push((position..end, class)),
                }
                position = end;
            }
        };
        for (offset, operation) in operations {
            reach(offset, stack);
            let _ = stack.apply(&operation);
        }
        reach(text.len(), stack);
        spans
    }
}

fn class_of(stack: &ScopeStack) -> Option<&'static str> {
    let rule = |scope: &Scope| CLASSES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope));
    stack.as_slice().iter().rev().find_map(rule)?.1
}

/// The spans of the ascending `wanted` lines. The cost follows their number, not the file's size.
pub(crate) fn highlight(syntax: Syntax, lines: &Lines, wanted: &[usize]) -> HashMap<usize, Spans> {
    let look_back = LOOK_BACK / wanted.chunk_by(|a, b| a + 1 == *b).count().max(1);
    let mut highlighter = Highlighter::new(syntax);
    let mut spans = HashMap::new();
    let mut next = 0;
    for &index in wanted {
        if index - next > look_back {
            next = (index - look_back..=index)
                .find(|&line| starts_item(lines, line))
                .unwrap_or(index - look_back);
            highlighter.restart();
        }
        for context in next..index {
            highlighter.line(&lines.shown(context, 0));
        }
        spans.insert(index, highlighter.line(&lines.shown(index, 0)));
        next = index + 1;
    }
    spans
}

/// An unindented line after a blank one is seldom inside a string or a comment.
fn starts_item(lines: &Lines, index: usize) -> bool {
    let unindented =
        lines.content(index).first().is_some_and(|byte| byte.is_ascii_alphabetic() || b"#/@".contains(byte));
    unindented && index > 0 && lines.content(index - 1).is_empty()
}

/// The HTML of each line in the range that exists, counting from 0.
pub fn highlight_lines(path: &str, text: &[u8], lines: Range<usize>) -> Vec<String> {
    let file = Lines::new(text);
    let wanted: Vec<_> = (lines.start..lines.end.min(file.len())).collect();
    let spans = highlight(Syntax::of_file(path, &file), &file, &wanted);
    let render = |index: &usize| {
        let mut html = String::new();
        code_line(&mut html, &file.shown(*index, 0), &spans[index], &[]);
        html
    };
    wanted.iter().map(render).collect()
}
