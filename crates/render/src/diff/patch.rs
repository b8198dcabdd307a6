//! Patches in git's format.

use std::{io::Write, ops::Range};

use coppice_protocol::{FileChange, Version};
use flate2::{Compression, write::ZlibEncoder};
use similar::DiffOp;

use super::{CONTEXT, Change, changes};
use crate::lines::Lines;

const LINK_MODE: &str = "120000";
const NO_ID: &str = "0000000000000000000000000000000000000000";
const BASE85: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

#[derive(Clone, Copy)]
struct Side<'a> {
    path: &'a str,
    /// `None` where git sees no file.
    mode: Option<&'static str>,
    id: &'a str,
    bytes: &'a [u8],
}

/// One file of a patch that `git apply` accepts; `ops` is `None` for a binary file. It is empty for
/// what a patch cannot say: a folder, an unknown state, or permission bits other than "executable".
pub fn unified_patch(change: &FileChange, before: &[u8], after: &[u8], ops: Option<&[DiffOp]>) -> Vec<u8> {
    let mut patch = Patch::default();
    if [&change.before, &change.after].contains(&&Some(Version::Unknown)) {
        return patch.0;
    }
    let old = Side::new(change.from.as_deref().unwrap_or(&change.path), change.before.as_ref(), before);
    let new = Side::new(&change.path, change.after.as_ref(), after);
    if old.mode.is_some() && new.mode.is_some() && old.is_link() == new.is_link() {
        patch.file(old, new, ops.map(changes));
        return patch.0;
    }
    // Git spells a change of kind as a removal and a creation.
    for (old, new) in [(old, Side::absent(old.path)), (Side::absent(new.path), new)] {
        let whole = Change { old: 0..Lines::new(old.bytes).len(), new: 0..Lines::new(new.bytes).len() };
        patch.file(old, new, (ops.is_some() || old.is_link() || new.is_link()).then(|| vec![whole]));
    }
    patch.0
}

/// A unified diff without its header.
pub fn unified_hunks(before: &str, after: &str, ops: &[DiffOp]) -> String {
    let mut patch = Patch::default();
    patch.hunks(&changes(ops), before.as_bytes(), after.as_bytes());
    String::from_utf8_lossy(&patch.0).into_owned()
}

impl<'a> Side<'a> {
    fn new(path: &'a str, version: Option<&'a Version>, bytes: &'a [u8]) -> Self {
        let (mode, content) = match version {
            Some(Version::File { content, mode }) => {
                (if mode & 0o100 == 0 { "100644" } else { "100755" }, content)
            }
            Some(Version::Link { content }) => (LINK_MODE, content),
            _ => return Self::absent(path),
        };
        Self { path, mode: Some(mode), id: content.as_str(), bytes }
    }

    fn absent(path: &'a str) -> Self {
        Self { path, mode: None, id: NO_ID, bytes: &[] }
    }

    fn is_link(&self) -> bool {
        self.mode == Some(LINK_MODE)
    }

    /// A tab ends a name that holds a space.
    fn label(&self, prefix: &str) -> String {
        match self.mode {
            None => "/dev/null".into(),
            Some(_) => quoted(prefix, self.path) + if self.path.contains(' ') { "\t" } else { "" },
        }
    }
}

#[derive(Default)]
struct Patch(Vec<u8>);

impl Patch {
    fn line(&mut self, text: impl AsRef<[u8]>) {
        self.0.extend_from_slice(text.as_ref());
        self.0.push(b'\n');
    }

    fn file(&mut self, old: Side, new: Side, changes: Option<Vec<Change>>) {
        if (old.path, old.mode, old.bytes) == (new.path, new.mode, new.bytes) {
            return;
        }
        self.line(format!("diff --git {} {}", quoted("a/", old.path), quoted("b/", new.path)));
        match (old.mode, new.mode) {
            (None, Some(mode)) => self.line(format!("new file mode {mode}")),
            (Some(mode), None) => self.line(format!("deleted file mode {mode}")),
            (Some(old), Some(new)) if old != new => self.line(format!("old mode {old}\nnew mode {new}")),
            _ => {}
        }
        if old.path != new.path {
            self.line(format!("rename from {}\nrename to {}", quoted("", old.path), quoted("", new.path)));
        }
        if old.id != new.id {
            let mode = new.mode.filter(|_| old.mode == new.mode).map(|mode| format!(" {mode}"));
            self.line(format!("index {}..{}{}", old.id, new.id, mode.unwrap_or_default()));
        }
        match changes {
            _ if old.bytes == new.bytes => {}
            Some(changes) => {
                self.line(format!("--- {}\n+++ {}", old.label("a/"), new.label("b/")));
                self.hunks(&changes, old.bytes, new.bytes);
            }
            None => {
                self.line("GIT binary patch");
                // The second lets the patch be applied in reverse.
                self.literal(new.bytes);
                self.literal(old.bytes);
            }
        }
    }

    fn hunks(&mut self, changes: &[Change], before: &[u8], after: &[u8]) {
        let (before, after) = (Lines::new(before), Lines::new(after));
        for hunk in changes.chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT) {
            self.hunk(hunk, &before, &after);
        }
    }

    fn hunk(&mut self, changes: &[Change], before: &Lines, after: &Lines) {
        let (first, last) = (&changes[0], &changes[changes.len() - 1]);
        let (head, foot) =
            (first.old.start.min(CONTEXT), before.len().saturating_sub(last.old.end).min(CONTEXT));
        let old = first.old.start - head..last.old.end + foot;
        let new = first.new.start - head..last.new.end + foot;
        let position = |lines: &Range<usize>| match lines.len() {
            0 => format!("{},0", lines.start),
            1 => lines.end.to_string(),
            count => format!("{},{count}", lines.start + 1),
        };
        self.line(format!("@@ -{} +{} @@", position(&old), position(&new)));
        let mut next = old.start;
        for change in changes {
            self.lines(b' ', before, next..change.old.start);
            self.lines(b'-', before, change.old.clone());
            self.lines(b'+', after, change.new.clone());
            next = change.old.end;
        }
        self.lines(b' ', before, next..old.end);
    }

    fn lines(&mut self, sign: u8, lines: &Lines, range: Range<usize>) {
        for line in range.map(|index| lines.raw(index)) {
            self.0.push(sign);
            self.0.extend_from_slice(line);
            if !line.ends_with(b"\n") {
                self.line("\n\\ No newline at end of file");
            }
        }
    }

    /// Deflated, then in lines of base 85 that each start with a letter for their length.
    fn literal(&mut self, bytes: &[u8]) {
        self.line(format!("literal {}", bytes.len()));
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
        let deflated =
            encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("a Vec takes any write");
        for chunk in deflated.chunks(52) {
            self.0.push(BASE85[9 + chunk.len()]);
            for group in chunk.chunks(4) {
                let value = u32::from_be_bytes(std::array::from_fn(|at| group.get(at).copied().unwrap_or(0)));
                self.0.extend((0..5).rev().map(|digit| BASE85[(value / 85_u32.pow(digit) % 85) as usize]));
            }
            self.line("");
        }
        self.line("");
    }
}

/// In C's quotes where the name holds anything but printable ASCII. The protocol spells a byte that
/// is not UTF-8 as U+FFFD and two hex digits, and git as that byte in octal.
fn quoted(prefix: &str, path: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'\t' | b'\n' => byte.escape_ascii().to_string(),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    let (mut escaped, mut rest) = (String::new(), path.as_bytes());
    let spelled = |rest: &[u8]| {
        let hex = rest.strip_prefix("\u{FFFD}".as_bytes())?.get(..2)?;
        u8::from_str_radix(str::from_utf8(hex).ok()?, 16).ok().filter(|byte| !byte.is_ascii())
    };
    while let Some(&first) = rest.first() {
        let (byte, length) = spelled(rest).map_or((first, 1), |byte| (byte, "\u{FFFD}FF".len()));
        escaped += &escape(byte);
        rest = &rest[length..];
    }
    if escaped == path { format!("{prefix}{path}") } else { format!("\"{prefix}{escaped}\"") }
}
