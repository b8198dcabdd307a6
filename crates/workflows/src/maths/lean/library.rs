//! Reusable pieces, which every project of a workspace can import as `Lib.Name` or `Proved.Name`.
//!
//! They are copied into the file that imports them, so they are checked with it each time, and an
//! accepted proof stands alone.

use std::path::Path;

use coppice_agent::read_text;
use coppice_protocol::{Error, Result};

const FOLDER: &str = "VibeMath/Formal";
/// Of definitions, which only have to compile.
pub const LIB: &str = "Lib";
/// Of lemmas that have passed the checker.
pub const PROVED: &str = "Proved";
const MAX_PIECES: usize = 200;

pub struct Linked {
    pub source: String,
    /// The lines that stand before the file's own.
    offset: usize,
}

/// The shelf and the name of a module, if it is the library's.
fn split(module: &str) -> Option<(&str, &str)> {
    module.split_once('.').filter(|(shelf, _)| [LIB, PROVED].contains(shelf))
}

/// From the workspace. `module` is such as `Proved.EvenSums`, and without a shelf it is in `Lib`.
pub fn path(module: &str) -> Result<String> {
    let (shelf, name) = split(module).unwrap_or((LIB, module));
    match name.starts_with(|it: char| it.is_ascii_alphabetic())
        && name.bytes().all(|it| it.is_ascii_alphanumeric())
    {
        true => Ok(format!("{FOLDER}/{shelf}/{name}.lean")),
        false => Err(Error::invalid("The name of a piece is made of letters and digits, such as EvenSums.")),
    }
}

pub fn read(workspace: &Path, name: &str) -> Result<String> {
    // A link could lead to what the sandbox hides.
    let file = workspace.join(path(name)?).canonicalize().ok().filter(|file| file.starts_with(workspace));
    let text = file.map(|file| read_text(&file)).transpose()?.flatten();
    text.ok_or_else(|| Error::not_found(format!("The library has no piece named {name}.")))
}

pub fn names(workspace: &Path) -> Vec<String> {
    let on = |shelf: &'static str| {
        let entries = std::fs::read_dir(workspace.join(FOLDER).join(shelf)).into_iter().flatten().flatten();
        entries.filter_map(move |it| {
            Some(format!("{shelf}.{}", it.file_name().to_str()?.strip_suffix(".lean")?))
        })
    };
    let mut names: Vec<_> = [LIB, PROVED].into_iter().flat_map(on).collect();
    names.sort();
    names
}

#[derive(Default)]
struct Linker {
    imports: String,
    pieces: String,
    seen: Vec<String>,
}

impl Linker {
    /// The text with its imports blanked, so that its lines keep their numbers.
    fn take(&mut self, workspace: &Path, text: &str) -> Result<String> {
        let mut body = String::new();
        for line in text.lines() {
            let module = line.strip_prefix("import ").and_then(|rest| rest.split_whitespace().next());
            match module.map(|module| split(module).map(|_| module)) {
                None => body += line,
                Some(None) => self.imports.extend([line, "\n"]),
                Some(Some(name)) if self.seen.iter().any(|seen| seen == name) => {}
                Some(Some(_)) if self.seen.len() == MAX_PIECES => {
                    return Err(Error::invalid(format!("A file can import {MAX_PIECES} pieces at most.")));
                }
                Some(Some(name)) => {
                    self.seen.push(name.into());
                    let piece = self.take(workspace, &read(workspace, name)?)?;
                    self.pieces += &format!("section -- {name}\n{piece}end\n");
                }
            }
            body.push('\n');
        }
        Ok(body)
    }
}

pub fn link(workspace: &Path, source: &str) -> Result<Linked> {
    let mut linker = Linker::default();
    let body = linker.take(workspace, source)?;
    if linker.seen.is_empty() {
        return Ok(Linked { source: source.into(), offset: 0 });
    }
    let before = linker.imports + &linker.pieces;
    Ok(Linked { offset: before.lines().count(), source: before + &body })
}

impl Linked {
    /// Lean's messages about `file`, with the line numbers of the text as it was written.
    pub fn relocate(&self, messages: &str, file: &str) -> String {
        let moved = |line: &str| {
            let (number, rest) = line.strip_prefix(file)?.strip_prefix(':')?.split_once(':')?;
            Some(match number.parse::<usize>().ok()?.saturating_sub(self.offset) {
                0 => format!("in the library:{rest}"),
                number => format!("line {number}:{rest}"),
            })
        };
        messages.lines().map(|line| moved(line).unwrap_or_else(|| line.into()) + "\n").collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lemma_brings_the_definitions_that_it_imports() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for (module, text) in
            [("Lib.A", "def a := 1"), ("Proved.A", "import Lib.A\ntheorem b : a = 1 := rfl")]
        {
            coppice_agent::replace_text(&top.join(path(module).unwrap()), text).unwrap();
        }
        let source = link(&top, "import Proved.A\n#check b").unwrap().source;
        assert!(source.split_once("def a").unwrap().1.contains("theorem b") && !source.contains("import"));
        assert!(path("Proved.../A").is_err());
    }

    #[test]
    fn a_mutated_file_keeps_its_line_numbers_when_it_is_linked() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        coppice_agent::replace_text(&top.join(path("A").unwrap()), "import Lib.A\nimport Std\ndef a := 1")
            .unwrap();
        coppice_testkit::fuzz(
            &["import Lib.A\nimport Init\n\ntheorem 树 : ∀ n, n = a := by\n  simp\n"],
            |source| {
                if let Ok(linked) = link(&top, source) {
                    assert_eq!(linked.source.lines().count(), linked.offset + source.lines().count());
                    assert_eq!(
                        linked.relocate(&format!("F:{}:0: é", linked.offset + 2), "F"),
                        "line 2:0: é\n"
                    );
                }
            },
        );
    }
}
