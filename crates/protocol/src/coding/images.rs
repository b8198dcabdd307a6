//! Images in a conversation. Events name them, and the bytes are stored once, by content.

use serde::{Deserialize, Serialize};

use crate::{Delivery, EventId, SessionId, request::requests};

/// In one message.
pub const MAX_IMAGES: usize = 10;
/// Of a file as it is given, before it is scaled.
pub const MAX_IMAGE_BYTES: usize = 32 << 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Image {
    /// The name of the stored file: the SHA-256 of its bytes, then `.png` or `.jpeg`.
    pub id: String,
    /// What the person or the tool called it.
    pub name: String,
    pub width: u32,
    pub height: u32,
    pub bytes: u64,
}

impl Image {
    /// `None` for an id of any other form, which must not become a path.
    pub fn media_type(&self) -> Option<&'static str> {
        let (hash, extension) = self.id.split_once('.')?;
        match extension {
            _ if hash.len() != 64 || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) => None,
            "png" => Some("image/png"),
            "jpeg" => Some("image/jpeg"),
            _ => None,
        }
    }
}

/// Scales an image and stores it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AttachImage {
    Data { name: String, base64: String },
    File { path: String },
}

/// Answers with a `data:` URL.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetImage {
    pub image: Image,
    pub thumbnail: bool,
}

/// The text may be empty, and is never taken for a command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SendWithImages {
    pub session: SessionId,
    pub text: String,
    pub images: Vec<Image>,
    pub delivery: Delivery,
}

requests! { ImagesRequest for "images" {
    AttachImage -> Image,
    GetImage -> String,
    SendWithImages -> EventId,
}}
