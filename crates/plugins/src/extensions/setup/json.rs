//! JSON as people write it, with comments and trailing commas. Each value knows its line, so that
//! one broken entry can be named and passed over, and an edit leaves the rest of the text alone.

use std::{fmt, ops::Range, path::PathBuf};

use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

pub struct Json {
    pub path: PathBuf,
    text: String,
    /// Plain JSON, in which everything has the same offset as in `text`.
    plain: String,
    line_breaks: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    file: &'a Json,
    raw: &'a str,
}

pub struct Member<'a> {
    pub name: String,
    pub key: Node<'a>,
    pub value: Node<'a>,
}

impl Json {
    /// A blank text is an empty object. An error never quotes the text, which may hold keys.
    pub fn parse(path: PathBuf, mut text: String) -> Result<Self, String> {
        if plain(&text).trim().is_empty() {
            text += "\n{}\n";
        }
        let line_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let json = Self { plain: plain(&text), line_breaks, path, text };
        if let Err(cause) = serde_json::from_str::<serde_json::Value>(&json.plain) {
            let words = cause.to_string();
            let words = words.split(" at line ").next().unwrap_or_default();
            return Err(super::problem(
                &json.path,
                cause.line(),
                format!("this is not valid JSON ({words})"),
            ));
        }
        match json.root().is_object() {
            true => Ok(json),
            false => Err(json.root().problem("this must be a JSON object")),
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node { file: self, raw: self.plain.trim() }
    }
}

/// Blanks comments, trailing commas and the spaces that come with text copied from a page.
pub fn plain(text: &str) -> String {
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    let mut comma = None;
    while let Some(first) = rest.chars().next() {
        let (length, is_blank) = match first {
            '"' => (string_length(rest), false),
            '/' if rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), true),
            '/' if rest.starts_with("/*") => (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), true),
            _ => (first.len_utf8(), first.is_whitespace() || matches!(first, '\u{feff}' | '\u{200b}')),
        };
        let (token, after) = rest.split_at(length);
        rest = after;
        if is_blank {
            plain.extend(token.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            continue;
        }
        if let (Some(at), '}' | ']') = (comma, first) {
            plain.replace_range(at..=at, " ");
        }
        comma = (first == ',').then_some(plain.len());
        plain += token;
    }
    plain
}

fn string_length(text: &str) -> usize {
    let mut escaped = false;
    let closes = |byte: u8| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    };
    text.bytes().skip(1).position(closes).map_or(text.len(), |at| at + 2)
}

struct InOrder;

impl<'a> Visitor<'a> for InOrder {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

impl<'a> Node<'a> {
    fn child(self, raw: &'a RawValue) -> Self {
        Self { raw: raw.get(), ..self }
    }

    pub fn is_object(self) -> bool {
        self.raw.starts_with('{')
    }

    /// None, unless it is an object.
    pub fn members(self) -> Vec<Member<'a>> {
        let pairs = serde_json::Deserializer::from_str(self.raw).deserialize_map(InOrder).unwrap_or_default();
        let member = |(key, value)| {
            let key = self.child(key);
            Member { name: key.read().unwrap_or_default(), key, value: self.child(value) }
        };
        pairs.into_iter().map(member).collect()
    }

    pub fn items(self) -> Option<Vec<Self>> {
        let items: Vec<&RawValue> = serde_json::from_str(self.raw).ok()?;
        Some(items.into_iter().map(|item| self.child(item)).collect())
    }

    /// By its name in any letter case. `null` is the same as absent.
    pub fn get(self, name: &str) -> Option<Self> {
        let is_it = |member: &Member<'_>| member.name.trim().replace('_', "").eq_ignore_ascii_case(name);
        self.members().into_iter().rfind(is_it).map(|member| member.value).filter(|value| value.raw != "null")
    }

    pub fn read<T: DeserializeOwned>(self) -> Option<T> {
        serde_json::from_str(self.raw).ok()
    }

    /// A string, or a number or a truth value that stands for one.
    pub fn text(self) -> Option<String> {
        self.read().or_else(|| (!self.raw.starts_with(['{', '[', 'n'])).then(|| self.raw.into()))
    }

    /// A member that may be absent, but must otherwise be `what`.
    pub fn field<T: std::str::FromStr>(self, name: &str, what: &str) -> Result<Option<T>, String> {
        let read = |node: Self| {
            let text = node.text().map(|text| text.trim().to_owned());
            let value = text.and_then(|text| text.parse().or_else(|_| text.to_lowercase().parse()).ok());
            value.ok_or_else(|| node.problem(format!("\"{name}\" must be {what}")))
        };
        self.get(name).map(read).transpose()
    }

    pub fn span(self) -> Range<usize> {
        let start = self.raw.as_ptr() as usize - self.file.plain.as_ptr() as usize;
        start..start + self.raw.len()
    }

    pub fn line(self) -> usize {
        1 + self.file.line_breaks.partition_point(|at| *at < self.span().start)
    }

    pub fn problem(self, cause: impl fmt::Display) -> String {
        super::problem(&self.file.path, self.line(), cause)
    }

    /// The file's text, with this object's member set to `value`.
    pub fn with(self, name: &str, value: &serde_json::Value) -> String {
        let (members, mut text) = (self.members(), self.file.text.clone());
        let line = self.file.plain[..self.span().start].rsplit('\n').next().unwrap_or_default();
        let indent = " ".repeat(line.len() - line.trim_start().len());
        let new_line = format!("\n{indent}  ");
        let value = format!("{value:#}").replace('\n', &new_line);
        let member = format!("{new_line}{}: {value}", serde_json::Value::from(name));
        match (members.iter().rfind(|member| member.name == name), members.last()) {
            (Some(old), _) => text.replace_range(old.value.span(), &value),
            (None, Some(last)) => text.insert_str(last.value.span().end, &format!(",{member}")),
            (None, None) => text.replace_range(self.span(), &format!("{{{member}\n{indent}}}")),
        }
        text
    }

    /// The file's text, without this object's member.
    pub fn without(self, name: &str) -> Option<String> {
        let (members, mut text) = (self.members(), self.file.text.clone());
        let at = members.iter().rposition(|member| member.name == name)?;
        let Range { start, end } = members[at].key.span().start..members[at].value.span().end;
        // In `plain` a comment is blank, so the first comma there is the one that separates.
        let comma_after = |end: usize| self.file.plain[end..].find(',').map(|offset| end + offset);
        let comma = match at {
            _ if at + 1 < members.len() => comma_after(end),
            0 => {
                text[end..].trim_start().starts_with(',').then(|| text.len() - text[end..].trim_start().len())
            }
            _ => comma_after(members[at - 1].value.span().end),
        };
        // Spaces alone, or the text after it could end up in a comment on the line above.
        let mut start = text[..start].trim_end_matches([' ', '\t']).len();
        let mut end = end;
        if comma == Some(end) {
            end += 1;
        } else if let Some(comma) = comma.filter(|comma| *comma > end) {
            text.remove(comma);
        }
        if text[..start].ends_with('\n') && text[end..].starts_with('\n') {
            start -= 1;
        }
        text.replace_range(start..end, "");
        if let Some(comma) = comma.filter(|comma| *comma < start) {
            text.remove(comma);
        }
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::{Value, json};

    use super::*;

    fn parse(text: &str) -> Json {
        Json::parse("a.json".into(), text.into()).unwrap_or_else(|problem| panic!("{problem}\n{text}"))
    }

    #[test]
    fn comments_survive_an_edit_and_lines_are_those_of_the_text() {
        let json = parse("{\n  // Mine, \"really\"\n  \"a\": \"http://x/*\",\n  /* 二 */ \"b\": [1,],\n}");
        assert_eq!(json.root().get("B").unwrap().line(), 4);
        assert_eq!(json.root().read(), Some(json!({ "a": "http://x/*", "b": [1] })));
        assert_eq!(json.root().without("a").unwrap(), "{\n  // Mine, \"really\"\n  /* 二 */ \"b\": [1,],\n}");
        let broken = Json::parse("a.json".into(), "{\n\"key\": sk-secret}".into());
        assert_eq!(broken.err().unwrap(), "a.json, line 2: this is not valid JSON (expected value).");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn no_text_panics(text in r#"[{}\[\],:"\\/*a1 \n二\u{a0}]{0,40}"#) {
            _ = Json::parse("a.json".into(), text);
        }

        #[test]
        fn an_edit_changes_one_member(
            members in prop::collection::btree_map("[a-c]", r#"[,"\\/*}二]{0,6}"#, 0..4),
            gap in prop::sample::select(vec!["", " ", "\r\n", " // a, b\n", "/* , */"]),
            trailing in any::<bool>(),
            name in "[a-c]",
        ) {
            let written: Vec<_> = members.iter().map(|(key, value)| format!("{gap}{}:{}", json!(key), json!(value))).collect();
            let comma = if trailing && !members.is_empty() { "," } else { "" };
            let json = parse(&format!("{{{}{comma}{gap}}}", written.join(&format!("{gap},"))));
            let mut expected = json!(members);
            expected[&name] = json!([1]);
            prop_assert_eq!(parse(&json.root().with(&name, &json!([1]))).root().read::<Value>(), Some(expected.clone()));
            expected.as_object_mut().unwrap().remove(&name);
            if let Some(text) = json.root().without(&name) {
                prop_assert_eq!(parse(&text).root().read::<Value>(), Some(expected));
            }
        }
    }
}
