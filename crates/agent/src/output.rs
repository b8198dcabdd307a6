//! Keeping a tool's output to a size that a model can take.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{Config, MaskedStream};

pub(crate) const MAX_BYTES: usize = 50 * 1024;
const HEAD_BYTES: usize = 8 * 1024;
const TAIL_BYTES: usize = 24 * 1024;
const MAX_FILE_BYTES: u64 = 64 * 1024 * 1024;

/// Collects output in bounded memory. Past 50 KiB the whole goes to a file, and the model gets its
/// start, its end and the file's path. Keys are masked in both.
pub struct BoundedOutput {
    scratch: PathBuf,
    stream: MaskedStream,
    /// Everything, until it overflows; then the end.
    recent: Vec<u8>,
    total: u64,
    overflow: Option<Overflow>,
}

struct Overflow {
    head: Vec<u8>,
    path: PathBuf,
    file: std::io::Result<File>,
}

impl BoundedOutput {
    pub fn new(scratch: &Path, config: &Arc<Config>) -> Self {
        let stream = MaskedStream::new(config.clone());
        Self { scratch: scratch.to_owned(), stream, recent: Vec::new(), total: 0, overflow: None }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let masked = self.stream.pass(bytes);
        self.keep(&masked);
    }

    fn end(&mut self) {
        let rest = self.stream.end();
        self.keep(&rest);
    }

    fn keep(&mut self, bytes: &[u8]) {
        self.recent.extend_from_slice(bytes);
        let unsaved = match self.overflow {
            Some(_) if self.total >= MAX_FILE_BYTES => &[],
            Some(_) => bytes,
            None if self.recent.len() > MAX_BYTES => {
                let path = self.scratch.join(format!("output-{}.txt", coppice_db::new_id::<String>()));
                let file = coppice_db::private_file().create_new(true).open(&path);
                self.overflow = Some(Overflow { head: self.recent[..HEAD_BYTES].to_vec(), path, file });
                self.recent.as_slice()
            }
            None => &[],
        };
        if let Some(Overflow { file: saved, .. }) = &mut self.overflow
            && let Ok(file) = saved
            && let Err(cause) = file.write_all(unsaved)
        {
            *saved = Err(cause);
        }
        self.total += bytes.len() as u64;
        if self.recent.len() > 2 * MAX_BYTES {
            self.recent.drain(..self.recent.len() - TAIL_BYTES);
        }
    }

    /// Takes all that `process` prints, and answers with its exit code. Cancel-safe.
    pub async fn collect(&mut self, process: &mut coppice_sandbox::Process) -> i32 {
        let mut chunk = Vec::new();
        loop {
            match process.read(&mut chunk).await {
                Some(code) => {
                    self.end();
                    return code;
                }
                None => self.push(&std::mem::take(&mut chunk)),
            }
        }
    }

    /// The end of the output so far, from the start of a line.
    pub fn tail(&self) -> String {
        let start = self.recent.len().saturating_sub(TAIL_BYTES);
        let tail = String::from_utf8_lossy(&self.recent[start..]);
        match tail.split_once('\n') {
            Some((_, whole_lines)) if self.total > TAIL_BYTES as u64 && !whole_lines.is_empty() => {
                whole_lines.into()
            }
            _ => tail.into(),
        }
    }

    pub fn finish(mut self) -> String {
        self.end();
        let Some(overflow) = &self.overflow else { return String::from_utf8_lossy(&self.recent).into() };
        let head = String::from_utf8_lossy(&overflow.head);
        let head = head.rsplit_once('\n').map_or(&*head, |(whole_lines, _)| whole_lines);
        let path = overflow.path.display();
        let rest = match &overflow.file {
            Ok(_) if self.total > MAX_FILE_BYTES => format!("The first 64 MiB are in {path}"),
            Ok(_) => format!("All of it is in {path}"),
            Err(cause) => format!("It could not be saved: {cause}"),
        };
        format!("{head}\n[The middle of {} bytes of output is left out. {rest}]\n{}", self.total, self.tail())
    }
}
