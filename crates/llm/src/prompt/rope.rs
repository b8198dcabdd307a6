//! Bytes that only grow, and that requests share.

use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;

use super::picture::{self, Picture};

const CHUNK_BYTES: usize = 64 << 10;

/// A clone copies less than one chunk.
#[derive(Clone, Default)]
pub(super) struct Rope {
    chunks: Vec<Bytes>,
    chunked_len: usize,
    open: Vec<u8>,
    /// Each at its offset. They are put in as a request is made, which may leave some out.
    pictures: Vec<(usize, Arc<Picture>)>,
}

impl Rope {
    pub fn len(&self) -> usize {
        self.chunked_len + self.open.len()
    }

    pub fn raw(&mut self, text: &str) -> &mut Self {
        self.open.extend_from_slice(text.as_bytes());
        self
    }

    pub fn json(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self {
        serde_json::to_writer(&mut self.open, value).expect("strings and JSON values always serialise");
        if self.open.len() >= CHUNK_BYTES {
            self.close_chunk();
        }
        self
    }

    /// Parts of a list, each followed by a comma.
    pub fn pictures(&mut self, pictures: &[Arc<Picture>]) -> &mut Self {
        let offset = self.len();
        self.pictures.extend(pictures.iter().map(|picture| (offset, picture.clone())));
        self
    }

    /// A message's content: its text alone, or a list that ends in a part of the kind `text_kind`.
    pub fn content(&mut self, text_kind: &str, text: &str, pictures: &[Arc<Picture>]) -> &mut Self {
        if pictures.is_empty() {
            return self.json(text);
        }
        self.raw("[").pictures(pictures).raw(r#"{"type":"#).json(text_kind);
        self.raw(r#","text":"#).json(text).raw("}]")
    }

    fn close_chunk(&mut self) {
        self.chunked_len += self.open.len();
        self.chunks.push(std::mem::take(&mut self.open).into_boxed_slice().into());
    }

    /// The content, with the pictures and each of `inserts` at their offsets.
    pub fn into_chunks(mut self, mut inserts: Vec<(usize, Bytes)>, blind: bool) -> Vec<Bytes> {
        self.close_chunk();
        let retired = picture::retired(self.pictures.iter().map(|(_, picture)| &**picture));
        inserts.extend(self.pictures.iter().enumerate().map(|(index, (offset, picture))| match index {
            _ if blind => (*offset, picture.hidden(picture::NO_VISION)),
            index if index < retired => (*offset, picture.hidden(picture::TOO_OLD)),
            _ => (*offset, picture.shown()),
        }));
        inserts.sort_by_key(|(offset, _)| *offset);
        let mut inserts = inserts.into_iter().peekable();
        let mut pieces = Vec::with_capacity(self.chunks.len() + 4);
        let mut position = 0;
        for mut chunk in self.chunks {
            while let Some((offset, insert)) =
                inserts.next_if(|(offset, _)| *offset <= position + chunk.len())
            {
                pieces.extend([chunk.split_to(offset - position), insert]);
                position = offset;
            }
            position += chunk.len();
            pieces.push(chunk);
        }
        pieces.retain(|piece| !piece.is_empty());
        pieces
    }
}
