//! The lines of a rules file.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use coppice_protocol::{Ground, RuleEffect, RuleLine};
use regex::{Regex, RegexBuilder};

/// Names that stand for a kind of access, whichever tool has it.
pub const KINDS: [&str; 5] = ["bash", "sandboxed", "read", "write", "edit"];

static CALL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([\w*-]+(?:\s*,\s*[\w*-]+)*)(?:\((.*)\))?(?:\s+#.*)?$").expect("it is valid")
});

/// What a rule is held against.
pub struct Subject<'a> {
    pub tool: &'a str,
    pub kind: Kind,
    /// Any of them may match.
    pub spellings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Command {
        sandboxed: bool,
    },
    Read,
    Write,
    Url,
    /// Only a rule that names the tool applies.
    Other,
}

pub struct Rule {
    pub shown: RuleLine,
    /// Where it applies. `None` is everywhere.
    pub folder: Option<PathBuf>,
    /// A broken line asks, unless it was meant to allow.
    matchers: Vec<Matcher>,
}

#[derive(Default)]
struct Matcher {
    /// `None` is any tool.
    tools: Option<Regex>,
    pattern: Option<Pattern>,
}

enum Pattern {
    Anywhere(Regex),
    /// From the start, to the end of a word or of a name in a path.
    Leading {
        words: Regex,
        path: Box<Regex>,
    },
}

/// `web_fetch` and `WebFetch` are one tool.
pub fn tool_key(name: &str) -> String {
    name.trim().to_lowercase().replace('_', "")
}

fn compile(pattern: &str) -> Result<Regex, String> {
    RegexBuilder::new(pattern).case_insensitive(true).dot_matches_new_line(true).build().map_err(|cause| {
        let cause = cause.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("the pattern is not a regular expression ({cause})")
    })
}

fn pattern(text: &str, effect: RuleEffect) -> Result<Option<Pattern>, String> {
    // Alone first, so that `a)|(b` cannot slip out of the group below.
    let anywhere = match text.trim() {
        "" | "*" => return Ok(None),
        text => compile(text)?,
    };
    let leading = |flags: &str, end: &str| {
        compile(&format!("{flags}^(?:{})(?:{end}|$)", text.trim().trim_end_matches('/')))
    };
    Ok(Some(match effect {
        // Allowing `git branch -d` must not allow `-D`.
        RuleEffect::Allow => {
            Pattern::Leading { words: leading("(?-i)", " ")?, path: leading("", "/")?.into() }
        }
        _ => Pattern::Anywhere(anywhere),
    }))
}

/// Fails with the problem, and with what must ask until it is mended.
fn matchers(
    body: &str,
    effect: RuleEffect,
    is_tool: &dyn Fn(&str) -> bool,
) -> Result<Vec<Matcher>, (String, Matcher)> {
    let everything = |problem: String| (problem, Matcher::default());
    let anywhere = |text: &str| {
        pattern(text, effect).map(|pattern| Matcher { tools: None, pattern }).map_err(everything)
    };
    let Some(call) = CALL.captures(body) else {
        let first = body.split(|character: char| !character.is_alphanumeric() && character != '_').next();
        let has_second_verb =
            RuleEffect::ALL.iter().any(|it| body.to_lowercase().starts_with(&format!("{} ", it.name())));
        if body.is_empty()
            || has_second_verb
            || body.starts_with(['"', '\'', '“', '‘'])
            || first.is_some_and(is_tool)
        {
            return Err(everything(format!("write it as {} TOOL(PATTERN)", effect.name())));
        }
        return Ok(vec![anywhere(body.split(" #").next().unwrap_or(body))?]);
    };
    let names: Vec<_> = call[1].split(',').map(str::trim).collect();
    let keys: Vec<_> = names.iter().map(|name| tool_key(name).replace('*', ".*")).collect();
    let tools = Some(compile(&format!("^(?:{})$", keys.join("|"))).map_err(everything)?);
    let unknown = names.iter().find(|name| !is_tool(name));
    let Some(text) = call.get(2) else {
        // `deny sudo` names no tool, so it is a word to look for.
        let word = unknown
            .filter(|_| effect != RuleEffect::Allow)
            .map(|_| anywhere(&format!(r"\b(?:{})\b", names.join("|"))));
        return Ok([Matcher { tools, pattern: None }].into_iter().chain(word.transpose()?).collect());
    };
    match (pattern(text.as_str(), effect), unknown) {
        (pattern, Some(name)) => Err((
            format!("there is no tool \"{name}\""),
            Matcher { tools: None, pattern: pattern.ok().flatten() },
        )),
        (Err(problem), None) => Err((problem, Matcher { tools, pattern: None })),
        (Ok(pattern), None) => Ok(vec![Matcher { tools, pattern }]),
    }
}

/// The folder of a `[heading]`. `[*]` is every folder.
pub fn heading(line: &str) -> Option<Result<Option<PathBuf>, String>> {
    let name = line.trim().strip_prefix('[')?.strip_suffix(']').map(str::trim);
    let in_home = |name: &str| Some(std::env::home_dir()?.join(name.strip_prefix("~/")?));
    Some(match name.map(|name| in_home(name).unwrap_or_else(|| name.into())) {
        Some(path) if path == Path::new("*") => Ok(None),
        Some(path) if path.is_absolute() => Ok(Some(path)),
        _ => Err("a heading is a folder's full path in brackets, or [*]".into()),
    })
}

pub fn lines(text: &str) -> Vec<String> {
    text.replace("\r\n", "\n").replace('\r', "\n").lines().map(String::from).collect()
}

/// The lines that are neither blank nor comments, with their numbers.
pub fn statements(text: &str) -> impl Iterator<Item = (usize, String)> {
    let trimmed = lines(text).into_iter().map(|line| line.trim().to_owned());
    (1..).zip(trimmed).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

pub fn parse(text: &str, file: &str, is_tool: &dyn Fn(&str) -> bool) -> Vec<Rule> {
    let (mut rules, mut section) = (Vec::new(), Ok(None));
    for (line, text) in statements(text) {
        let mut shown = RuleLine { file: file.into(), line, text, effect: None, folder: None, problem: None };
        if let Some(heading) = heading(&shown.text) {
            shown.problem = heading
                .clone()
                .err()
                .map(|it| format!("{it}. Until it is mended, the rules below it allow nothing."));
            rules.extend(shown.problem.is_some().then_some(Rule {
                shown,
                folder: None,
                matchers: Vec::new(),
            }));
            section = heading;
            continue;
        }
        let text = shown.text.replace(char::is_whitespace, " ");
        let (verb, body) = text.split_once(' ').unwrap_or((&text, ""));
        shown.effect =
            RuleEffect::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(verb.trim_end_matches(':')));
        let folder = section.clone().unwrap_or_default();
        shown.folder = folder.as_ref().map(|folder| folder.to_string_lossy().into());
        let parsed = match shown.effect {
            Some(effect) => matchers(body.trim(), effect, is_tool),
            None => Err(("a rule starts with allow, ask or deny".into(), Matcher::default())),
        };
        let allows = shown.effect == Some(RuleEffect::Allow);
        let mut matchers = parsed.unwrap_or_else(|(problem, fallback)| {
            shown.problem = Some(format!("{problem}."));
            vec![fallback]
        });
        if allows && (shown.problem.is_some() || section.is_err()) {
            matchers.clear();
        }
        rules.push(Rule { shown, folder, matchers });
    }
    rules
}

impl Rule {
    /// Stands for a file that may hold any deny rule.
    pub fn unreadable(file: &str, problem: String) -> Self {
        let shown = RuleLine {
            file: file.into(),
            line: 0,
            text: String::new(),
            effect: None,
            folder: None,
            problem: Some(problem),
        };
        Self { shown, folder: None, matchers: vec![Matcher::default()] }
    }

    pub fn effect(&self) -> RuleEffect {
        self.shown.effect.filter(|_| self.shown.problem.is_none()).unwrap_or(RuleEffect::Ask)
    }

    pub fn ground(&self) -> Ground {
        let sound = || Ground::Rule(format!("{} ({})", self.shown.text, self.shown.place()));
        self.shown.complaint().map_or_else(sound, Ground::BrokenRule)
    }

    pub fn matches(&self, subject: &Subject<'_>) -> bool {
        let fits = |pattern: &Pattern| {
            let regex = match (pattern, subject.kind) {
                (Pattern::Anywhere(regex), _) => regex,
                (Pattern::Leading { words, .. }, Kind::Command { .. } | Kind::Other) => words,
                (Pattern::Leading { path, .. }, _) => &**path,
            };
            subject.spellings.iter().any(|text| regex.is_match(text))
        };
        self.matchers.iter().any(|it| it.concerns(subject) && it.pattern.as_ref().is_none_or(fits))
    }

    /// Whether some other text in the subject's place could match.
    pub fn concerns(&self, subject: &Subject<'_>) -> bool {
        self.matchers.iter().any(|matcher| matcher.concerns(subject))
    }
}

impl Matcher {
    fn concerns(&self, subject: &Subject<'_>) -> bool {
        let kinds: &[&str] = match subject.kind {
            Kind::Command { sandboxed: true } => &["bash", "sandboxed"],
            Kind::Command { sandboxed: false } => &["bash"],
            Kind::Read => &["read"],
            Kind::Write => &["write", "edit"],
            Kind::Url | Kind::Other => &[],
        };
        match &self.tools {
            Some(tools) => {
                tools.is_match(&tool_key(subject.tool)) || kinds.iter().any(|kind| tools.is_match(kind))
            }
            None => self.pattern.is_none() || subject.kind != Kind::Other,
        }
    }
}
