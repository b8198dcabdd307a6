use std::fmt::Write;

use async_trait::async_trait;
use coppice_agent::{Access, Call, Config, Intent, Output, Places, Tool, blocking};
use coppice_protocol::{Error, Result};
use coppice_workspace::content_id;
use schemars::JsonSchema;
use serde::Deserialize;

use super::disk;

const MAX_LINES: usize = 2000;
const MAX_LINE_CHARS: usize = 2000;
const MAX_BYTES: usize = 50_000;

pub struct Read;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// Absolute, or relative to the workspace.
    file_path: String,
    /// The first line to show, from 1.
    offset: Option<usize>,
    /// How many lines to show.
    limit: Option<usize>,
}

#[async_trait]
impl Tool for Read {
    type Arguments = Arguments;
    const NAME: &str = "read";
    const DESCRIPTION: &str = "Reads a text file, up to 2,000 lines or 50 KB at a time. \
        Each line starts with its number and a tab, which are not part of the file.";
    const CONCURRENT: bool = true;

    fn intent(&self, arguments: &Arguments, places: &Places) -> Result<Intent> {
        super::intent(&arguments.file_path, places, Access::Read)
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let (path, config) = (call.path.to_owned(), call.config.clone());
        blocking(move || {
            let bytes = disk::load_existing(&path)?.bytes;
            let shown = text_of(&bytes, arguments.offset, arguments.limit, &config)?;
            Ok(Output::done(shown).having_seen(&path, content_id(&bytes)))
        })
        .await
    }
}

/// What the tool would answer.
pub fn shown(
    path: &std::path::Path,
    offset: Option<usize>,
    limit: Option<usize>,
    config: &Config,
) -> Result<String> {
    text_of(&disk::load_existing(path)?.bytes, offset, limit, config)
}

fn text_of(bytes: &[u8], offset: Option<usize>, limit: Option<usize>, config: &Config) -> Result<String> {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Ok(format!("[A binary file of {} bytes.]", bytes.len()));
    }
    page(&text, offset.unwrap_or(1).max(1), limit.unwrap_or(MAX_LINES).clamp(1, MAX_LINES), config)
}

fn page(text: &str, first: usize, limit: usize, config: &Config) -> Result<String> {
    let total = text.lines().count();
    if total == 0 {
        return Ok("[The file is empty.]".into());
    }
    if first > total {
        return Err(Error::invalid(format!(
            "The offset {first} is past the end: the file has {total} lines."
        )));
    }
    let (mut page, mut last) = (String::new(), 0);
    for (number, line) in (1..).zip(text.lines()).skip(first - 1).take(limit) {
        // Before the cut, which could leave part of a key.
        let line = config.mask_keys(line.into());
        let line = crate::clip(&line, MAX_LINE_CHARS);
        if page.len() + line.len() > MAX_BYTES {
            break;
        }
        let _ = writeln!(page, "{number}\t{line}");
        last = number;
    }
    if last < total {
        let _ = write!(page, "[Lines {first}-{last} of {total}. Go on with offset {}.]", last + 1);
    }
    Ok(page)
}
