//! The patterns that "Always allow" offers.

use super::shell::{Part, is_among};
use crate::Access;

/// A longer rule is one that nobody reads.
const MAX_BYTES: usize = 240;

/// Commands whose further arguments change little, by their programs and subcommands.
const FAMILIES: [(&str, &str); 4] = [
    ("git", "add commit status diff log show"),
    ("cargo", "build check test clippy fmt doc bench fetch"),
    ("go", "build test vet fmt"),
    ("npm pnpm yarn bun", "test ci"),
];

/// The program and its subcommand for a few well-known ones, and else the very command.
pub fn command(part: &Part, is_dangerous: bool) -> Option<String> {
    let words: Vec<_> = part.words.iter().map(|word| word.spelled()).collect();
    let in_family = |program, subcommand| {
        FAMILIES.iter().any(|(programs, known)| is_among(program, programs) && is_among(subcommand, known))
    };
    let kept = match &words[..] {
        _ if is_dangerous => None,
        [program, subcommand, ..] if in_family(program, subcommand) => Some(2),
        [program, run, script, ..]
            if in_family(program, "ci") && run == "run" && !script.starts_with('-') =>
        {
            Some(3)
        }
        _ => None,
    };
    kept.map(|kept| escape(&words[..kept].join(" "))).or_else(|| exactly(&words.join(" ")))
}

/// The tool, and for a fetch only at the same site.
pub fn rule_for_tool(tool: &str, access: &Access) -> Option<String> {
    match access {
        Access::Fetch(url) => origin(url).map(|origin| format!("allow {tool}({})", escape(origin))),
        _ => Some(format!("allow {tool}")),
    }
}

pub fn exactly(text: &str) -> Option<String> {
    let is_one_line = !text.contains(|character: char| character.is_whitespace() && character != ' ');
    (text.len() <= MAX_BYTES && is_one_line).then(|| escape(text) + "$")
}

/// The scheme, host and port.
pub fn origin(url: &str) -> Option<&str> {
    let start = url.find("://")? + 3;
    let origin = &url[..url[start..].find(['/', '?', '#']).map_or(url.len(), |end| start + end)];
    (!origin.contains(['@', '\\'])).then_some(origin)
}

/// `regex::escape` also escapes `-` and `~`, which makes a command hard to read.
fn escape(text: &str) -> String {
    let escaped =
        |character| r"\.+*?()|[]{}^$".contains(character).then_some('\\').into_iter().chain([character]);
    text.chars().flat_map(escaped).collect()
}
