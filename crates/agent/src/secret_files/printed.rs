//! The lines of secret files among what a diff, a search or `head` printed.

use coppice_protocol::has_secret_name;

use super::LEFT_OUT;

/// How the line starts that stands for the middle of a long output.
const GAPS: [&str; 2] = ["[The middle of ", "[… "];
/// A path ends at one of a line's first few `:` and `-`.
const SEPARATORS_TRIED: usize = 16;

pub(super) fn without_secret_lines(output: &str, is_secret: impl Fn(&str) -> bool) -> String {
    let (mut kept, mut is_diff, mut in_secret_file) = (String::with_capacity(output.len()), false, false);
    for line in output.split_inclusive('\n') {
        let text = without_margin(line);
        let is_header = text.starts_with("diff -") || text.starts_with("==> ");
        is_diff |= is_header;
        // The header of the file that goes on after a gap may have been in the gap.
        let is_gap = is_diff && GAPS.iter().any(|gap| text.starts_with(gap));
        if is_header || is_gap || text.starts_with("commit ") {
            let names_secret = || text.split_whitespace().any(|word| has_secret_name(word.trim_matches('"')));
            in_secret_file = is_gap || is_header && names_secret();
            kept += line;
            if in_secret_file {
                kept.extend([LEFT_OUT, "\n"]);
            }
        } else if !in_secret_file {
            match end_of_secret_path(text, &is_secret) {
                Some(end) => {
                    let (path, ending) = (line.len() - text.len() + end, line.trim_end_matches('\n').len());
                    kept.extend([&line[..path], ": ", LEFT_OUT, &line[ending..]]);
                }
                None => kept += line,
            }
        }
    }
    kept
}

/// Without the number that `read` puts before a line, or the edges of `git log --graph`.
fn without_margin(line: &str) -> &str {
    let numbered = line.trim_start_matches(|it: char| it.is_ascii_digit()).strip_prefix('\t');
    numbered.unwrap_or(line).trim_start_matches(['|', '*', ' '])
}

/// Of a match, `path:text` or `revision:path:text`, or a line beside one, `path-text`.
fn end_of_secret_path(line: &str, is_secret: impl Fn(&str) -> bool) -> Option<usize> {
    let mut start = 0;
    for (end, separator) in line.match_indices([':', '-']).take(SEPARATORS_TRIED) {
        match separator {
            // Code, such as `.env("A-B")`.
            _ if line[start..end].rsplit('/').next().is_some_and(|name| name.contains(['(', '='])) => break,
            _ if is_secret(&line[start..end]) => return Some(end),
            ":" if start > 0 => break,
            ":" => start = end + 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lines_of_secret_files_go() {
        let cases = [
            ("./.env:A=1\na.js:1:b\n", "./.env: *\na.js:1:b\n"),
            ("my-app/.env-2-URL=x://y\nHEAD:a b/srv.pem:MII", "my-app/.env: *\nHEAD:a b/srv.pem: *"),
            ("7\t    .env(\"A-B\", a::b)\n", "7\t    .env(\"A-B\", a::b)\n"),
            ("7\t.pgpass:db:5432\n", "7\t.pgpass: *\n"),
            (
                "diff --git a/.env b/x\n@@ -1 +1 @@ A=1\n+B=2\ndiff --git a/y b/y\n+y\n",
                "diff --git a/.env b/x\n*\ndiff --git a/y b/y\n+y\n",
            ),
            (
                "| diff --cc \"é/secrets.yml\"\n| ++a: 1\n* commit 12\n",
                "| diff --cc \"é/secrets.yml\"\n*\n* commit 12\n",
            ),
            (
                "diff --git a/y b/y\n+y\n[The middle of it]\n+A=1\n",
                "diff --git a/y b/y\n+y\n[The middle of it]\n*\n",
            ),
            ("==> c/a.key <==\nk\n\n==> c/b <==\nb\n", "==> c/a.key <==\n*\n==> c/b <==\nb\n"),
            ("a\r\n[The middle of it]\n M .env\n", "a\r\n[The middle of it]\n M .env\n"),
        ];
        for (output, kept) in cases {
            assert_eq!(without_secret_lines(output, has_secret_name).replace(LEFT_OUT, "*"), kept);
        }
    }
}
