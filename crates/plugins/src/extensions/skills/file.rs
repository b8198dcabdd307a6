//! The `SKILL.md` format: YAML front matter between two lines of `---`, then Markdown.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Debug, Clone, PartialEq)]
pub struct Parsed {
    pub name: String,
    pub description: String,
    /// Its arguments, for the menu of commands.
    pub hint: String,
    pub for_model: bool,
    pub for_person: bool,
    pub body: String,
}

/// A line and a cause.
pub type Fault = (usize, String);

const MAX_NAME_CHARS: usize = 64;

/// `fallback` names a skill that does not name itself.
pub fn parse(text: &str, fallback: &str) -> Result<Parsed, Fault> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<_> = text.lines().collect();
    let is_rule = |line: &&str| line.trim_end() == "---";
    let open = lines.iter().position(|line| !line.trim().is_empty()).unwrap_or(0);
    if lines.get(open).is_none_or(|line| line.trim() != "---") {
        return Err((
            open + 1,
            "a skill starts with a line of ---, and then its name and description".into(),
        ));
    }
    let length = lines[open + 1..].iter().position(is_rule);
    let close = open + 1 + length.ok_or((open + 1, "the front matter has no closing line of ---".into()))?;
    let front = &lines[open + 1..close];
    let fields = fields(front).map_err(|(line, cause)| (open + 1 + line, cause))?;

    let wrong = |key: &str, what: &str| {
        let is_its =
            |line: &&str| line.split_once(':').is_some_and(|(name, _)| plain_key(name) == plain_key(key));
        (open + 1 + front.iter().position(is_its).map_or(0, |at| at + 1), format!("\"{key}\" must be {what}"))
    };
    let text = |key: &str| match fields.get(&plain_key(key)) {
        None | Some(Value::Null) => Ok(String::new()),
        Some(Value::String(text)) => Ok(text.split_whitespace().collect::<Vec<_>>().join(" ")),
        Some(Value::Array(_) | Value::Object(_)) => Err(wrong(key, "text")),
        Some(other) => Ok(other.to_string()),
    };
    let flag = |key: &str| match text(key)?.to_lowercase().as_str() {
        "" => Ok(None),
        "true" | "yes" | "on" | "1" => Ok(Some(true)),
        "false" | "no" | "off" | "0" => Ok(Some(false)),
        _ => Err(wrong(key, "true or false")),
    };
    let name = Some(text("name")?).filter(|name| !name.is_empty()).unwrap_or_else(|| fallback.into());
    let name = plain_name(&name);
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
        return Err(wrong("name", "at most 64 letters, digits and hyphens"));
    }
    let description = format!("{} {}", text("description")?, text("whenToUse")?).trim().to_owned();
    if description.is_empty() {
        return Err(wrong("description", "there, and say when the skill is of use"));
    }
    Ok(Parsed {
        name,
        description,
        hint: text("argument-hint").unwrap_or_default(),
        for_model: !flag("disable-model-invocation")?.unwrap_or(false),
        for_person: flag("user-invocable")?.unwrap_or(true),
        body: lines[close + 1..].join("\n").trim().into(),
    })
}

/// In kebab case.
pub fn plain_name(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

fn plain_key(key: &str) -> String {
    key.trim().to_lowercase().replace(['-', '_'], "")
}

fn fields(lines: &[&str]) -> Result<BTreeMap<String, Value>, Fault> {
    // Text copied from a page has spaces that YAML does not count as such.
    let lines: Vec<_> = lines.iter().map(|line| line.replace('\u{a0}', " ")).collect();
    let yaml: Vec<_> = lines.iter().map(|line| quoted(line)).collect();
    let read = |lines: String| {
        serde_saphyr::from_str_with_options::<Option<BTreeMap<String, Value>>>(
            &lines,
            crate::notes::small_yaml(),
        )
    };
    let fields = read(yaml.join("\n")).or_else(|_| read(lines.join("\n"))).map_err(|error| {
        let cause = error.without_snippet().to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        (error.location().map_or(1, |at| at.line() as usize), format!("this is not valid YAML ({cause})"))
    })?;
    Ok(fields.into_iter().flatten().map(|(key, value)| (plain_key(&key), value)).collect())
}

/// Many skills have prose with `: ` or ` #` for a description, and `[a] [b]` for a hint. Strict
/// YAML would refuse the first and the last, and cut the second short.
fn quoted(line: &str) -> String {
    let is_prose =
        |key: &str| ["description", "whentouse", "argumenthint"].contains(&plain_key(key).as_str());
    match line.split_once(": ").map(|(key, value)| (key, value.trim())) {
        Some((key, value))
            if is_prose(key) && !value.is_empty() && !value.starts_with(['"', '\'', '|', '>']) =>
        {
            format!("{key}: {}", Value::from(value))
        }
        _ => line.into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_skill_is_read_however_it_was_saved() {
        let clean =
            parse("---\nname: fix-issue\ndescription: 'Use when: issue #1 is open'\n---\nA\n\nB\n", "x");
        assert_eq!(clean.as_ref().map(|it| it.description.as_str()), Ok("Use when: issue #1 is open"));
        for text in [
            "\r\n--- \r\nName: Fix Issue\r\n\r\nDescription:\u{a0}Use when: issue #1 is open\r\n---\r\n\r\nA\r\n\r\nB",
            "---\ndescription: >\n  Use when:\n  issue #1 is open\nmetadata:\n  a: [1]\n---\nA\n\nB",
            "---\ndescription: \"Use when:\"\nwhen_to_use: issue #1 is open\nuser-invocable: Yes\n---\nA\n\nB",
        ] {
            assert_eq!(parse(text, "fix_issue"), clean, "{text}");
        }
        assert_eq!(parse("---\ndescription: Two\n  lines\n---", "a").unwrap().description, "Two lines");
    }

    #[test]
    fn aliases_cannot_multiply() {
        let level = |at: usize| format!("a{at}: &a{at} [{}]\n", format!("*a{},", at - 1).repeat(9));
        let text = format!("---\ndescription: x\na0: &a0 [x]\n{}---", (1..=5).map(level).collect::<String>());
        assert!(parse(&text, "a").is_err_and(|(_, cause)| cause.contains("budget")));
    }

    #[test]
    fn a_fault_has_its_line() {
        let line = |text| parse(text, "a").unwrap_err().0;
        assert_eq!(line("\n# Title"), 2);
        assert_eq!(line("---\ndescription: x\nuser-invocable: perhaps\n---"), 3);
        assert_eq!(line("---\nname: a\ndescription: x\nmetadata: a: b\n---"), 4);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_fault_lies_within_the_text(front in r#"((name|description|x): )?[\[\]&*'"a文:\n -]{0,30}"#) {
            let text = format!("---\n{front}\n---\nBody");
            if let Err((line, _)) = parse(&text, "a") {
                prop_assert!((1..=text.lines().count()).contains(&line));
            }
        }

        #[test]
        fn any_prose_is_a_description(prose in r#"[a-z][a-z文:#'"\[\]{},]{0,9}( [a-z文:#'"-]{1,5}){0,4}"#) {
            prop_assert_eq!(parse(&format!("---\ndescription: {prose}\n---"), "a").unwrap().description, prose);
        }
    }

    #[test]
    fn a_mutated_skill_has_a_description_or_a_line() {
        let sample = "---\nname: é\ndescription: Use when: 树\nargument-hint: [a] [b]\nx: &a [1, {y: 2}]\nz: *a\nwhen_to_use: >\n  c\n---\nBody";
        coppice_testkit::fuzz(&[sample], |text| match parse(text, "a") {
            Ok(skill) => assert!(!skill.name.is_empty() && !skill.description.is_empty()),
            Err((line, _)) => assert!((1..=text.split(['\n', '\r']).count()).contains(&line)),
        });
    }
}
