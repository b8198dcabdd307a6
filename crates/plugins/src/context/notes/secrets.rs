//! Credentials in text that is about to be kept for long or sent elsewhere.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

const MASK: &str = "[redacted]";

/// Tokens that their form gives away.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
        r"sk-[A-Za-z0-9]{16,}",
        r"(?-u:\b)(?:sk-(?:ant|proj|or|svcacct|test|live)-|[sr]k_(?:live|test)_|glpat-|github_pat_)[A-Za-z0-9_-]{16,}",
        r"(?:gh[pousr]|npm|hf)_[A-Za-z0-9]{20,}",
        r"xox[baprs]-[A-Za-z0-9-]{10,}",
        r"A[KS]IA[0-9A-Z]{16}",
        r"AIza[A-Za-z0-9_-]{35}",
        r"eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}",
    ];
    Regex::new(&forms.join("|")).expect("a valid pattern")
});

/// Values that what stands before them gives away.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?i)(?<url>://[^\s/:@]+:)[^\s/@]+@|(?<name>(?:password|passwd|secret|token|api[_-]?key|(?:access|secret)[_-]?key)\\?["']?\s*[:=]\s*\\?["']?|bearer\s+)(?<value>[^\s"'\\,;]{8,})"#;
    Regex::new(pattern).expect("a valid pattern")
});

pub fn holds_token(text: &str) -> bool {
    TOKEN.is_match(text)
}

pub fn redact(text: &str) -> String {
    let mask = |found: &Captures<'_>| match (found.name("url"), found.name("name")) {
        (Some(url), _) => format!("{}{MASK}@", url.as_str()),
        // "token: required" is prose, and `token = $TOKEN` holds none.
        (_, Some(name)) if is_value(name.as_str(), &found["value"]) => format!("{}{MASK}", name.as_str()),
        _ => found[0].to_owned(),
    };
    let text: Cow<'_, str> = TOKEN.replace_all(text, MASK);
    NAMED.replace_all(&text, mask).into_owned()
}

fn is_value(name: &str, value: &str) -> bool {
    !value.starts_with(['$', '<', '['])
        && (name.ends_with(['=', '"', '\'']) || value.contains(|c: char| c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_prose_stays() {
        let token = format!("ghp_{}", "a".repeat(24));
        let cases = [
            (&*format!("use {token} here"), "use [redacted] here"),
            ("DB_PASSWORD=correcthorse next", "DB_PASSWORD=[redacted] next"),
            ("postgres://app:hunter2@db/x", "postgres://app:[redacted]@db/x"),
            (
                "The token: required, see task-management-overview",
                "The token: required, see task-management-overview",
            ),
            ("TOKEN=$GITHUB_TOKEN", "TOKEN=$GITHUB_TOKEN"),
        ];
        cases.iter().for_each(|(text, expected)| assert_eq!(redact(text), *expected));
    }
}
