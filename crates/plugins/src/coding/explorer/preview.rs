//! One file, as text, as a document or as a picture.

use std::{fs::Metadata, io::Read, path::Path};

use base64::{Engine, engine::general_purpose::STANDARD};
use coppice_protocol::{Diff, Error, FilePreview, RenderedFile, Result};

use super::{Root, version_of};

const MAX_BYTES: u64 = 8 << 20;
/// A longer document is shown as source, of which only the visible lines are in the page.
const MAX_MARKDOWN_BYTES: usize = 256 << 10;
/// A web view cannot scroll much further.
const MAX_LINES: usize = 500_000;
const MAX_PAGE_LINES: u32 = 1000;

fn metadata(file: &Path) -> Result<Metadata> {
    let metadata = file.metadata().map_err(|cause| Error::io("read", file, cause))?;
    // Opening a FIFO would wait for ever.
    match metadata.is_file() {
        true => Ok(metadata),
        false => Err(Error::invalid(format!("{} is not a regular file.", file.display()))),
    }
}

fn start_of(file: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(file).and_then(|open| open.take(MAX_BYTES).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|cause| Error::io("read", file, cause))
}

pub fn of(root: &Root, path: &str, known: Option<u64>) -> Result<Option<FilePreview>> {
    let file = root.resolve(path)?;
    let metadata = metadata(&file)?;
    let version = version_of((metadata.len(), metadata.modified().ok()));
    if Some(version) == known {
        return Ok(None);
    }
    let (bytes, is_whole) = (start_of(&file)?, metadata.len() <= MAX_BYTES);
    let preview = FilePreview { version, bytes: metadata.len(), ..FilePreview::default() };
    if let Diff::Image { after, .. } = coppice_render::opaque_diff(path, None, Some(&bytes)) {
        return Ok(Some(FilePreview {
            rendered: after.filter(|_| is_whole).map(RenderedFile::Image),
            ..preview
        }));
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if !coppice_workspace::is_text(text.as_bytes()) {
        return Ok(Some(preview));
    }
    let rendered = match file.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "md" | "markdown" if text.len() <= MAX_MARKDOWN_BYTES => {
            Some(RenderedFile::Markdown(coppice_render::markdown(&text)))
        }
        // As an image, it runs no script and loads nothing.
        "svg" if is_whole => {
            Some(RenderedFile::Image(format!("data:image/svg+xml;base64,{}", STANDARD.encode(&bytes))))
        }
        _ => None,
    };
    let lines = text.lines().count();
    let is_cut = !is_whole || lines > MAX_LINES;
    Ok(Some(FilePreview { lines: Some(lines.min(MAX_LINES) as u32), is_cut, rendered, ..preview }))
}

pub fn lines(root: &Root, path: &str, offset: u32, limit: u32) -> Result<Vec<String>> {
    let file = root.resolve(path)?;
    metadata(&file)?;
    let (bytes, first) = (start_of(&file)?, offset as usize);
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(coppice_render::highlight_lines(
        path,
        text.as_bytes(),
        first..first + limit.min(MAX_PAGE_LINES) as usize,
    ))
}
