//! A Markdown text as front matter and `## ` sections.

use std::ops::Range;

const BOM: char = '\u{feff}';

/// The whole text of a file, with its byte order mark and line endings.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Document(pub String);

#[derive(Debug, Clone, PartialEq)]
pub struct Section<'a> {
    pub heading: &'a str,
    /// All that follows the heading's line.
    pub body: &'a str,
    /// Of the heading and the body.
    pub range: Range<usize>,
}

impl Section<'_> {
    /// The body with plain line endings, and no blank space around it.
    pub fn text(&self) -> String {
        plain(self.body)
    }
}

fn plain(text: &str) -> String {
    text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// The line without the indent that Markdown allows before a heading or a fence.
fn unindented(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(' ');
    (line.len() - rest.len() < 4).then(|| rest.trim_end())
}

fn heading(line: &str) -> Option<&str> {
    let rest = unindented(line)?.strip_prefix("##")?;
    rest.starts_with(char::is_whitespace).then(|| rest.trim())
}

/// The run of backticks or tildes that makes the line a fence, and what follows it.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = unindented(line)?;
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (run, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (run.len() >= 3 && !(mark == '`' && rest.contains('`'))).then_some((run, rest))
}

/// Moves past a line, and answers whether it stands outside every code fence.
fn is_prose<'a>(line: &'a str, open: &mut Option<&'a str>) -> bool {
    match (*open, fence(line)) {
        (None, None) => return true,
        (None, Some((run, _))) => *open = Some(run),
        (Some(opening), Some((run, ""))) if run.starts_with(opening) => *open = None,
        _ => {}
    }
    false
}

/// Makes text safe as a section's body: it opens no section, and leaves no fence open.
fn contained(text: &str) -> String {
    let mut open = None;
    let line = |line| match heading(line).filter(|_| open.is_none()) {
        Some(title) => format!("### {title}"),
        None => {
            is_prose(line, &mut open);
            line.to_owned()
        }
    };
    let mut lines: Vec<_> = text.trim().lines().map(line).collect();
    lines.extend(open.map(str::to_owned));
    lines.join("\n")
}

impl Document {
    fn start(&self) -> usize {
        self.0.len() - self.0.trim_start_matches(BOM).len()
    }

    fn lines_from(&self, start: usize) -> impl Iterator<Item = (usize, &str)> {
        self.0[start..]
            .split_inclusive('\n')
            .scan(start, |at, line| Some((std::mem::replace(at, *at + line.len()), line)))
    }

    /// The YAML between the `---` lines, and where the text after them starts.
    fn front(&self) -> Option<(Range<usize>, usize)> {
        let mut lines = self.lines_from(self.start());
        let (at, first) = lines.next().filter(|(_, line)| line.trim_end() == "---")?;
        let (end, last) = lines.find(|(_, line)| line.trim_end() == "---")?;
        // A rule at the top of the page and another further down are not front matter.
        let yaml = at + first.len()..end;
        let opening =
            self.0[yaml.clone()].lines().find(|line| !line.trim().is_empty() && !line.starts_with("# "));
        opening
            .is_none_or(|line| line.contains(':') && heading(line).is_none())
            .then_some((yaml, end + last.len()))
    }

    pub fn front_matter(&self) -> &str {
        self.front().map_or("", |(yaml, _)| &self.0[yaml])
    }

    fn body_start(&self) -> usize {
        self.front().map_or(self.start(), |(_, after)| after)
    }

    /// All that follows the front matter, with plain line endings.
    pub fn text(&self) -> String {
        plain(&self.0[self.body_start()..])
    }

    /// The first has no heading: it is what stands above the others.
    pub fn sections(&self) -> Vec<Section<'_>> {
        let start = self.body_start();
        let mut starts = vec![("", start, start)];
        let mut open = None;
        for (at, line) in self.lines_from(start) {
            if is_prose(line, &mut open) {
                starts.extend(heading(line).map(|title| (title, at, at + line.len())));
            }
        }
        let ends = starts.iter().skip(1).map(|next| next.1).chain([self.0.len()]);
        let section =
            |(&(heading, start, body), end)| Section { heading, body: &self.0[body..end], range: start..end };
        starts.iter().zip(ends).map(section).collect()
    }

    /// The sections that have a heading.
    pub fn entries(&self) -> Vec<Section<'_>> {
        self.sections().split_off(1)
    }

    /// `text` with the line ending that this file starts with.
    pub fn localised(&self, text: &str) -> String {
        let crlf = self.0.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let text = text.replace("\r\n", "\n");
        if crlf { text.replace('\n', "\r\n") } else { text }
    }

    /// Puts whole lines in place of `range`, with a blank line before whatever follows.
    fn splice(&mut self, range: Range<usize>, lines: &str, is_block: bool) {
        let before = &self.0[self.start().min(range.start)..range.start];
        let mut lead = String::from(if before.is_empty() || before.ends_with('\n') { "" } else { "\n" });
        if is_block {
            let mut open = None;
            self.0[self.body_start()..range.start].lines().for_each(|line| _ = is_prose(line, &mut open));
            // A fence that its author left open would swallow the new block.
            lead.extend(open.map(|run| format!("{run}\n")));
            if open.is_some() || before.lines().next_back().is_some_and(|line| !line.trim().is_empty()) {
                lead.push('\n');
            }
        }
        let tail = if range.end < self.0.len() { "\n" } else { "" };
        let text = self.localised(&format!("{lead}{}\n{tail}", lines.trim_end()));
        self.0.replace_range(range, &text);
    }

    /// Replaces the body of `sections()[index]`.
    pub fn replace_body(&mut self, index: usize, text: &str) {
        let section = self.sections().swap_remove(index);
        let blank = section.body.lines().next().is_none_or(|line| line.trim().is_empty()) && index > 0;
        let range = section.range.end - section.body.len()..section.range.end;
        self.splice(range, &format!("{}{}", if blank { "\n" } else { "" }, contained(text)), false);
    }

    /// Replaces all that follows the front matter.
    pub fn replace_text(&mut self, text: &str) {
        self.splice(self.body_start()..self.0.len(), &format!("\n{}", text.trim()), false);
    }

    pub fn append_block(&mut self, block: &str) {
        self.splice(self.0.len()..self.0.len(), block, true);
    }

    /// Puts whole sections above the first one.
    pub fn prepend_block(&mut self, block: &str) {
        let at = self.sections()[0].range.end;
        self.splice(at..at, block, true);
    }

    /// The text of a new section.
    pub fn block(heading: &str, body: &str) -> String {
        format!("## {}\n\n{}", super::one_line(heading), contained(body))
    }

    /// Cuts out whole sections, and answers with them as a block.
    pub fn take(&mut self, range: Range<usize>) -> String {
        let mut taken = Self(self.0.drain(range).collect());
        // Closes a fence that the last one left open.
        taken.append_block("");
        taken.0
    }

    /// Sets or removes a key of the front matter. `value` is one line of YAML.
    pub fn set_key(&mut self, key: &str, value: Option<&str>) {
        let line = self.localised(&value.map(|value| format!("{key}: {value}\n")).unwrap_or_default());
        let Some((yaml, _)) = self.front() else {
            let rule = self.localised("---\n");
            return self.0.insert_str(self.start(), &[&*rule, &line, &rule].concat());
        };
        let mut lines = self.lines_from(yaml.start).take_while(|(at, _)| *at < yaml.end);
        let found = lines.find(|(_, line)| line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':')));
        let start = found.map_or(yaml.end, |(at, _)| at);
        let end = lines.find(|(_, line)| !line.starts_with([' ', '-'])).map_or(yaml.end, |(at, _)| at);
        drop(lines);
        self.0.replace_range(start..end, &line);
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn headings(document: &Document) -> Vec<String> {
        document.entries().iter().map(|section| section.heading.to_owned()).collect()
    }

    fn text() -> impl Strategy<Value = String> {
        let pieces =
            ["## A", "## 坑", "```", "````", "~~~", "```sh", "", "text", "### B", "    ## C", "---", "a: b"];
        let line = (prop::sample::select(pieces.to_vec()), prop::sample::select(vec!["\n", "\r\n"]));
        (any::<bool>(), prop::collection::vec(line, 0..12), any::<bool>()).prop_map(|(bom, lines, cut)| {
            let text: String = lines.into_iter().flat_map(|(line, end)| [line, end]).collect();
            format!("{}{}", if bom { "\u{feff}" } else { "" }, if cut { text.trim_end() } else { &text })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn a_new_entry_is_one_more_section_and_keeps_every_byte(old in text(), body in text()) {
            let mut document = Document(old.clone());
            let (at, before) = (document.sections()[0].range.end, headings(&document));
            document.prepend_block(&Document::block("new", &body.replace(BOM, "").replace("---", "")));
            prop_assert!(document.0.starts_with(&old[..at]) && document.0.ends_with(&old[at..]));
            prop_assert_eq!(headings(&document), [vec!["new".to_owned()], before].concat());
        }

        #[test]
        fn a_new_body_leaves_the_other_sections_alone(old in text(), body in text()) {
            let mut document = Document(old.clone());
            let before = headings(&document);
            if before.is_empty() {
                return Ok(());
            }
            let range = document.sections()[1].range.clone();
            document.replace_body(1, &body.replace(BOM, "").replace("---", ""));
            prop_assert!(document.0.starts_with(&old[..range.start]) && document.0.ends_with(&old[range.end..]));
            prop_assert_eq!(headings(&document), before);
        }
    }

    #[test]
    fn fences_and_front_matter_hide_headings() {
        let text = "\u{feff}---\r\ntitle: x\r\n---\r\n## One\r\n````\r\n```\r\n## no\r\n````\r\n## Two";
        assert_eq!(headings(&Document(text.into())), ["One", "Two"]);
        assert_eq!(headings(&Document("---\n## One\n---\n## Two\n".into())), ["One", "Two"]);
    }

    #[test]
    fn a_key_is_set_and_removed_in_place() {
        let mut document = Document("---\r\ntags:\r\n  - a\r\nown: 1\r\n---\r\nText".into());
        document.set_key("tags", None);
        document.set_key("review", Some("pending"));
        assert_eq!(document.0, "---\r\nown: 1\r\nreview: pending\r\n---\r\nText");
    }

    #[test]
    fn a_mutated_note_is_the_sum_of_its_sections_and_can_be_edited() {
        let sample = "\u{feff}---\r\ntags:\r\n  - é\r\n---\r\n# 树\r\n\r\n## One\r\n```sh\r\n## no\r\n```\r\n## Two\r\ntext";
        coppice_testkit::fuzz(&[sample], |text| {
            let mut document = Document(text.into());
            let parts: String = document.sections().into_iter().map(|section| &text[section.range]).collect();
            assert_eq!(parts, text[document.body_start()..]);
            document.set_key("tags", Some("[]"));
            document.replace_body(document.entries().len(), text);
            document.prepend_block(&Document::block("new", text));
            assert_eq!(headings(&document)[0], "new");
        });
    }
}
