//! The mentions in a message.

use coppice_protocol::{SESSION_MENTION, may_start_mention};

const MAX_PATH_BYTES: usize = 1024;
/// A pasted log may hold any number of `@`, and each costs a look at the disk.
const MAX_TRIED: usize = 500;

#[derive(Debug, Clone, PartialEq)]
pub enum Mention {
    /// With its first and last line, if it names some.
    Path(String, Option<(usize, usize)>),
    /// The start of an id.
    Session(String),
}

/// Each once, in order. An `@` that names nothing that `exists`, or stands in a code block, is plain text.
pub fn mentions(text: &str, exists: impl Fn(&str) -> bool) -> Vec<Mention> {
    let after_signs = text.split("```").step_by(2).flat_map(|prose| {
        let signs = prose.match_indices('@').filter(|(at, _)| may_start_mention(&prose[..*at]));
        signs.map(|(at, _)| &prose[at + 1..])
    });
    let mut found = Vec::new();
    for rest in after_signs.take(MAX_TRIED) {
        let mention = mention(&rest[..rest.floor_char_boundary(MAX_PATH_BYTES)], &exists);
        found.extend(mention.filter(|mention| !found.contains(mention)));
    }
    found
}

fn mention(rest: &str, exists: impl Fn(&str) -> bool) -> Option<Mention> {
    if let Some(id) = rest.strip_prefix(SESSION_MENTION) {
        let id = id.split(|it: char| !it.is_ascii_alphanumeric()).next().filter(|id| !id.is_empty())?;
        return Some(Mention::Session(id.into()));
    }
    if let Some(quoted) = rest.strip_prefix('"') {
        let (path, after) = unquote(quoted)?;
        return exists(&path).then(|| Mention::Path(path, lines(after)));
    }
    // Chinese goes on without a space, and a sentence ends without one, so the longest path wins.
    let word = rest.split(char::is_whitespace).next()?;
    let ends = (1..=word.len()).rev().filter(|end| word.is_char_boundary(*end) && may_follow(&word[*end..]));
    let is_named = |path: &str| path.contains(char::is_alphanumeric) && exists(path);
    let (path, after) = ends.map(|end| word.split_at(end)).find(|(path, _)| is_named(path))?;
    Some(Mention::Path(path.into(), lines(after)))
}

fn may_follow(after: &str) -> bool {
    match after.as_bytes() {
        [b'.', next, ..] => !next.is_ascii_alphanumeric(),
        [next, ..] => !next.is_ascii() || b".:,;!?)]}'\"*".contains(next),
        [] => true,
    }
}

/// Up to the closing quote. Two quotes stand for one.
fn unquote(mut text: &str) -> Option<(String, &str)> {
    let mut path = String::new();
    loop {
        let (part, after) = text.split_once('"')?;
        path += part;
        let Some(more) = after.strip_prefix('"') else { return Some((path, after)) };
        path.push('"');
        text = more;
    }
}

/// `:10` or `:10-20`.
fn lines(after: &str) -> Option<(usize, usize)> {
    let range = after.strip_prefix(':')?.split(|it: char| !it.is_ascii_digit() && it != '-').next()?;
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
    Some((first.min(last).max(1), first.max(last).max(1)))
}

#[cfg(test)]
mod tests {
    use coppice_protocol::mention_of;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_mention_ends_where_a_person_would_end_it() {
        let found = |text| mentions(text, |path| ["a.rs", "types", "文档.md", "."].contains(&path));
        let path = |path: &str, lines| Mention::Path(path.into(), lines);
        assert_eq!(found("See @a.rs, (@a.rs) and @a.rs."), [path("a.rs", None)]);
        assert_eq!(found("看看@文档.md的内容"), [path("文档.md", None)]);
        assert_eq!(
            found("@a.rs:9-3 @session:ab2."),
            [path("a.rs", Some((3, 9))), Mention::Session("ab2".into())]
        );
        assert_eq!(found("me@a.rs @types/node @a.rs.bak `@a.rs` ```\n@a.rs\n``` @ @."), []);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn any_path_is_read_back_as_it_was_written(path in "[ \"'.:,文é-]{0,4}[a文][ \"'.:,a/文]{0,6}", noise in "\\PC{0,40}") {
            let found = mentions(&format!("see {} now", mention_of(&path)), |it| it == path);
            prop_assert_eq!(found, [Mention::Path(path, None)]);
            mentions(&format!("@{noise}@\"{noise}"), |_| true);
        }
    }
}
