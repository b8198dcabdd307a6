//! An image's place in a request. Its file is read when it is first sent, and only then.

use std::{path::PathBuf, sync::OnceLock};

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use coppice_protocol::{Image, MAX_IMAGES, WireFormat};
use serde_json::json;

use crate::Endpoint;

/// Well inside what providers take in one request, also once encoded.
const MAX_SHOWN: usize = 40;
const MAX_SHOWN_BYTES: u64 = 18 << 20;

pub(super) const NO_VISION: &str = "this model cannot see images";
pub(super) const TOO_OLD: &str = "newer images have taken its place";

pub(super) struct Picture {
    image: Image,
    folder: PathBuf,
    format: WireFormat,
    /// For Ollama, where it is a whole message.
    stands_alone: bool,
    part: OnceLock<Bytes>,
}

/// What the model reads in place of an image.
pub(super) fn stand_in(image: &Image, why: &str) -> String {
    format!("[The image {:?} is left out: {why}.]", image.name)
}

impl Picture {
    pub fn new(image: Image, folder: PathBuf, endpoint: &Endpoint) -> Self {
        Self {
            image,
            folder,
            format: endpoint.format,
            stands_alone: endpoint.is_ollama(),
            part: OnceLock::new(),
        }
    }

    /// A part of a message's content, and the comma after it.
    pub fn shown(&self) -> Bytes {
        self.part.get_or_init(|| self.read().unwrap_or_else(|| self.hidden("its file is gone"))).clone()
    }

    pub fn hidden(&self, why: &str) -> Bytes {
        let kind = if self.format == WireFormat::Responses { "input_text" } else { "text" };
        let part = match (self.stands_alone, stand_in(&self.image, why)) {
            (true, text) => json!({"role": "user", "content": text}),
            (false, text) => json!({"type": kind, "text": text}),
        };
        format!("{part},").into()
    }

    fn read(&self) -> Option<Bytes> {
        let kind = self.image.media_type()?;
        let data = BASE64_STANDARD.encode(std::fs::read(self.folder.join(&self.image.id)).ok()?);
        let part = match self.format {
            _ if self.stands_alone => format!(r#"{{"role":"user","content":"","images":["{data}"]}},"#),
            WireFormat::OpenAi => {
                format!(r#"{{"type":"image_url","image_url":{{"url":"data:{kind};base64,{data}"}}}},"#)
            }
            WireFormat::Responses => {
                format!(
                    r#"{{"type":"input_image","detail":"auto","image_url":"data:{kind};base64,{data}"}},"#
                )
            }
            WireFormat::Anthropic => format!(
                r#"{{"type":"image","source":{{"type":"base64","media_type":"{kind}","data":"{data}"}}}},"#
            ),
        };
        Some(part.into())
    }
}

/// How many of the oldest are left out. Half go at a time, since each change misses the provider's cache.
pub(super) fn retired<'a>(pictures: impl Iterator<Item = &'a Picture>) -> usize {
    let sizes: Vec<_> = pictures.map(|picture| picture.image.bytes).collect();
    let (mut first, mut bytes) = (0, 0);
    for (index, size) in sizes.iter().enumerate() {
        let end = index + 1;
        bytes += size;
        if end - first > MAX_SHOWN || bytes > MAX_SHOWN_BYTES {
            while end - first > MAX_IMAGES && (end - first > MAX_SHOWN / 2 || bytes > MAX_SHOWN_BYTES / 2) {
                bytes -= sizes[first];
                first += 1;
            }
        }
    }
    first
}
