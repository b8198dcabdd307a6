use base64::{Engine, engine::general_purpose::STANDARD};
use coppice_protocol::Diff;

const MAX_IMAGE_BYTES: usize = 8 << 20;

/// Both images, where each side that exists is one; otherwise both sizes. The content decides, since
/// a name can lie.
pub fn opaque_diff(_path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> Diff {
    let mut sides = [before, after].into_iter().flatten().peekable();
    if sides.peek().is_some() && sides.all(|bytes| image_type(bytes).is_some()) {
        let url =
            |bytes| Some(format!("data:image/{};base64,{}", image_type(bytes)?, STANDARD.encode(bytes)));
        return Diff::Image { before: before.and_then(url), after: after.and_then(url) };
    }
    let size = |bytes: &[u8]| bytes.len() as u64;
    Diff::Binary { before: before.map(size), after: after.map(size) }
}

fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        _ if bytes.len() > MAX_IMAGE_BYTES => None,
        [0x89, b'P', b'N', b'G', ..] => Some("png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("webp"),
        _ => None,
    }
}
