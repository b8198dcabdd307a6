//! Bytes that only grow, and that requests share.

use bytes::Bytes;
use serde::Serialize;

const CHUNK_BYTES: usize = 64 << 10;

/// A clone copies less than one chunk.
#[derive(Clone, Default)]
pub(super) struct Rope {
    chunks: Vec<Bytes>,
    chunked_len: usize,
    open: Vec<u8>,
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

    fn close_chunk(&mut self) {
        self.chunked_len += self.open.len();
        self.chunks.push(std::mem::take(&mut self.open).into_boxed_slice().into());
    }

    /// The content, with `insert` placed at each of the ascending offsets.
    pub fn into_chunks(mut self, offsets: &[usize], insert: &'static str) -> Vec<Bytes> {
        self.close_chunk();
        let mut offsets = offsets.iter().peekable();
        let mut pieces = Vec::with_capacity(self.chunks.len() + 4);
        let mut position = 0;
        for mut chunk in self.chunks {
            while let Some(&offset) = offsets.next_if(|&&offset| offset <= position + chunk.len()) {
                pieces.extend([chunk.split_to(offset - position), insert.into()]);
                position = offset;
            }
            position += chunk.len();
            pieces.push(chunk);
        }
        pieces.retain(|piece| !piece.is_empty());
        pieces
    }
}
