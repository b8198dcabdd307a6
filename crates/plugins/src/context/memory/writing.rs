//! Putting entries into the files.

use std::ops::Range;

use coppice_protocol::{Error, ErrorCode, MemoryFile, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::folder::{Folder, NOTHING, SECTIONS, section_named};
use crate::notes::{self, Document, one_line, secrets::redact};

const MAX_SESSIONS: usize = 200;
const MAX_RECORD_BYTES: usize = 64_000;

#[derive(Deserialize, JsonSchema)]
pub struct Entries {
    /// What this session did.
    sessions: Option<Vec<SessionEntry>>,
    /// Choices that a later session should not reopen.
    decisions: Option<Vec<DecisionEntry>>,
    /// Each replaces a whole section of PROJECT.md.
    project: Option<Vec<ProjectEntry>>,
    /// A line for the user. It is not stored.
    pub notes: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct SessionEntry {
    done: String,
    open: Option<String>,
    next: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct DecisionEntry {
    choice: String,
    /// What was turned down.
    over: Option<String>,
    because: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct ProjectEntry {
    /// What this is, Run and test, Where things live, State or Traps.
    section: String,
    text: String,
}

/// A section on its way into a file.
pub struct Addition {
    pub file: MemoryFile,
    pub heading: String,
    pub body: String,
}

fn labelled(fields: &[([&str; 2], Option<&String>)], language: usize) -> String {
    let line = |(labels, text): &([&str; 2], Option<&String>)| {
        let text = one_line((*text)?);
        (!text.is_empty()).then(|| format!("- {}{}{text}", labels[language], [": ", "："][language]))
    };
    fields.iter().filter_map(line).collect::<Vec<_>>().join("\n")
}

impl Entries {
    /// With labels in English (0) or Chinese (1), and without secrets.
    pub fn additions(&self, language: usize) -> Result<Vec<Addition>> {
        let (today, mut all) = (notes::today(), Vec::new());
        let mut add = |file, heading: String, body: String| {
            all.push(Addition { file, heading: redact(&heading), body: redact(&body) })
        };
        let required = |name: &str, text: &str| match text.trim().is_empty() {
            true => Err(Error::invalid(format!("An entry's `{name}` is empty."))),
            false => Ok(()),
        };
        for SessionEntry { done, open, next } in self.sessions.iter().flatten() {
            required("done", done)?;
            let fields = [
                (["Done", "完成"], Some(done)),
                (["Open", "未完成"], open.as_ref()),
                (["Next", "下一步"], next.as_ref()),
            ];
            add(MemoryFile::Sessions, today.clone(), labelled(&fields, language));
        }
        for DecisionEntry { choice, over, because } in self.decisions.iter().flatten() {
            required("choice", choice)?;
            let fields = [(["Over", "放弃"], over.as_ref()), (["Because", "原因"], because.as_ref())];
            add(
                MemoryFile::Decisions,
                format!("{today} — {}", one_line(choice)),
                labelled(&fields, language),
            );
        }
        for ProjectEntry { section, text } in self.project.iter().flatten() {
            required("section", section)?;
            add(MemoryFile::Project, one_line(section), text.clone());
        }
        if all.iter().map(|it| it.heading.len() + it.body.len()).sum::<usize>() > MAX_RECORD_BYTES {
            return Err(Error::new(ErrorCode::TooLarge, "One call records at most 64,000 bytes.")
                .with_hint("Every later session reads this, so keep it short."));
        }
        Ok(all)
    }
}

/// 1 if the project file has Chinese headings.
pub fn language(folder: &Folder) -> Result<usize> {
    let project = folder.read(MemoryFile::Project)?;
    let named = project.entries().iter().find_map(|section| section_named(section.heading));
    Ok(named.map_or(0, |(_, language)| language))
}

pub fn template(file: MemoryFile, language: usize) -> String {
    let titles = [
        ["Project", "项目"],
        ["Decisions", "决策"],
        ["Sessions", "会话"],
        ["Earlier sessions", "更早的会话"],
    ];
    let sections = SECTIONS.iter().filter(|_| file == MemoryFile::Project);
    let sections: String =
        sections.map(|names| format!("\n## {}\n\n{}\n", names[language], NOTHING[language])).collect();
    format!("# {}\n{sections}", titles[file as usize][language])
}

/// Starts a missing or empty file from its template.
fn edit<T>(
    folder: &Folder,
    file: MemoryFile,
    mut change: impl FnMut(&mut Document) -> Result<T>,
) -> Result<T> {
    let language = language(folder).unwrap_or_default();
    notes::edit(folder.path(file), |document| {
        if document.0.is_empty() {
            document.0 = template(file, language);
        }
        change(document)
    })
}

pub fn create_missing(folder: &Folder, chinese: bool) -> Result<()> {
    let language =
        if folder.path(MemoryFile::Project).exists() { language(folder)? } else { usize::from(chinese) };
    for file in [MemoryFile::Project, MemoryFile::Decisions, MemoryFile::Sessions] {
        if !folder.path(file).exists() {
            notes::edit(folder.path(file), |document| {
                document.0 = template(file, language);
                Ok(())
            })?;
        }
    }
    Ok(())
}

/// Where a section of the project file is, under either of its names.
fn find_section(project: &Document, name: &str) -> Option<usize> {
    let known = |heading| section_named(heading).map(|(at, _)| at);
    let is_it =
        |heading| known(name).map_or(name.eq_ignore_ascii_case(heading), |at| known(heading) == Some(at));
    project.sections().iter().position(|section| is_it(section.heading))
}

/// The files that [`record`] will write.
pub fn touched(folder: &Folder, additions: &[Addition]) -> Result<Vec<MemoryFile>> {
    let count = |file| additions.iter().filter(|addition| addition.file == file).count();
    let added = count(MemoryFile::Sessions);
    let overflows = added > 0 && folder.read(MemoryFile::Sessions)?.entries().len() + added > MAX_SESSIONS;
    let is_written = |file: &MemoryFile| match file {
        MemoryFile::Archive => overflows,
        _ => count(*file) > 0 || !folder.path(*file).exists(),
    };
    Ok(MemoryFile::ALL.into_iter().filter(is_written).collect())
}

/// `mark` links the entries of the two logs to their turn.
pub fn record(folder: &Folder, entries: &Entries, mark: &str) -> Result<Vec<Addition>> {
    let language = language(folder)?;
    let additions = entries.additions(language)?;
    // Whatever can be refused is refused before the first write.
    for Addition { file, heading, .. } in &additions {
        let document = folder.read(*file)?;
        if *file == MemoryFile::Project
            && section_named(heading).is_none()
            && find_section(&document, heading).is_none()
        {
            return Err(Error::invalid(format!("PROJECT.md has no section \"{heading}\"."))
                .with_hint(format!("Use one of: {}.", SECTIONS.map(|names| names[0]).join(", "))));
        }
    }
    create_missing(folder, false)?;
    for Addition { file, heading, body } in &additions {
        edit(folder, *file, |document| {
            let text = if body.trim().is_empty() { NOTHING[language] } else { body };
            match (file, find_section(document, heading)) {
                (MemoryFile::Project, Some(index)) => document.replace_body(index, text),
                (MemoryFile::Project, None) => {
                    let heading =
                        section_named(heading).map_or(heading.as_str(), |(at, _)| SECTIONS[at][language]);
                    document.append_block(&Document::block(heading, text));
                }
                _ => document.prepend_block(&Document::block(heading, &format!("{body}\n{mark}"))),
            }
            Ok(())
        })?;
    }
    if additions.iter().any(|addition| addition.file == MemoryFile::Sessions) {
        shift(folder, MemoryFile::Sessions, MemoryFile::Archive, |sessions| {
            Ok(sessions.entries().get(MAX_SESSIONS).map(|first| first.range.start..sessions.0.len()))
        })?;
    }
    Ok(additions)
}

/// Moves sections to the top of another file. They are written there first, so a crash leaves them
/// twice rather than not at all.
pub fn shift(
    folder: &Folder,
    from: MemoryFile,
    to: MemoryFile,
    choose: impl Fn(&Document) -> Result<Option<Range<usize>>>,
) -> Result<()> {
    notes::edit(folder.path(from), |source| {
        let Some(range) = choose(source)? else { return Ok(()) };
        let block = source.take(range);
        edit(folder, to, |target| {
            let top = target.sections()[0].range.end;
            if !target.0[top..].starts_with(&format!(
                "{}{}",
                target.localised(block.trim_end()),
                target.localised("\n")
            )) {
                target.prepend_block(&block);
            }
            Ok(())
        })
    })
}
