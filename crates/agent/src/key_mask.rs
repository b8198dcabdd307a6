//! Putting a mask in the place of keys: in a text, in one that was cut, and in a stream.

use std::sync::Arc;

use crate::Config;

/// Stands in for a key in whatever a tool returns.
const KEY_MASK: &str = "[key withheld by Coppice]";
/// Shorter strings are placeholders such as "none", and would match ordinary text.
const MIN_KEY_BYTES: usize = 12;
/// Ends a text that was shortened.
const CUT: char = '…';
/// Fewer say no more than which provider a key is for.
const MIN_CUT_KEY_BYTES: usize = 6;

impl Config {
    /// Also masks the start of a key whose rest was cut off.
    pub fn mask_keys(&self, text: String) -> String {
        let text = self.mask_whole_keys(text);
        if !text.contains(CUT) {
            return text;
        }
        let mut masked = String::with_capacity(text.len());
        for piece in text.split_inclusive(CUT) {
            let before = piece.strip_suffix(CUT).unwrap_or_default();
            match self.key_start_at_end(before.as_bytes()) {
                ..MIN_CUT_KEY_BYTES => masked += piece,
                bytes => masked.extend([&before[..before.len() - bytes], KEY_MASK, &piece[before.len()..]]),
            }
        }
        masked
    }

    /// Whether `text` holds a provider's key.
    pub fn holds_key(&self, text: &str) -> bool {
        self.keys.iter().any(|key| key.len() >= MIN_KEY_BYTES && text.contains(key))
    }

    /// Whether `text` holds the mark that [`Config::mask_keys`] leaves.
    pub fn has_mask(text: &str) -> bool {
        text.contains(KEY_MASK)
    }

    fn masked_keys(&self) -> impl Iterator<Item = &String> {
        self.keys.iter().chain(&self.tokens).filter(|key| key.len() >= MIN_KEY_BYTES)
    }

    fn mask_whole_keys(&self, text: String) -> String {
        let mask =
            |text: String, key: &String| if text.contains(key) { text.replace(key, KEY_MASK) } else { text };
        self.masked_keys().fold(text, mask)
    }

    /// How many of the last bytes are the start of a key.
    fn key_start_at_end(&self, bytes: &[u8]) -> usize {
        let of_key = |key: &String| (1..key.len()).rfind(|end| bytes.ends_with(&key.as_bytes()[..*end]));
        self.masked_keys().filter_map(of_key).max().unwrap_or(0)
    }
}

/// Masks a program's output as it comes, so that nothing later cuts or saves a key.
pub struct MaskedStream {
    config: Arc<Config>,
    /// The last bytes, while they may turn out to be a key.
    held: Vec<u8>,
}

impl MaskedStream {
    pub fn new(config: Arc<Config>) -> Self {
        Self { config, held: Vec::new() }
    }

    pub fn pass(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(bytes);
        let mut masked = Vec::with_capacity(self.held.len());
        for chunk in self.held.utf8_chunks() {
            match chunk.valid() {
                short if short.len() < MIN_KEY_BYTES => masked.extend_from_slice(short.as_bytes()),
                text => masked.extend(self.config.mask_whole_keys(text.into()).into_bytes()),
            }
            masked.extend_from_slice(chunk.invalid());
        }
        self.held = masked.split_off(masked.len() - self.config.key_start_at_end(&masked));
        masked
    }

    /// What was still held when the output ended.
    pub fn end(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config() -> Arc<Config> {
        Arc::new(Config { keys: vec!["sk-0123456789é".into()], ..Config::default() })
    }

    #[test]
    fn a_key_is_masked_wherever_a_stream_breaks() {
        let printed = [&b"\xff"[..], "é sk-sk-0123456789é sk-0".as_bytes()].concat();
        let expected = [&b"\xff"[..], format!("é sk-{KEY_MASK} sk-0").as_bytes()].concat();
        for size in 1..printed.len() {
            let mut stream = MaskedStream::new(config());
            let passed: Vec<_> = printed.chunks(size).flat_map(|chunk| stream.pass(chunk)).collect();
            assert_eq!([passed, stream.end()].concat(), expected);
        }
    }

    #[test]
    fn the_start_of_a_key_is_masked_before_a_cut() {
        let masked = config().mask_keys("sk-… or sk-01234… and so on…".into());
        assert_eq!(masked, format!("sk-… or {KEY_MASK}… and so on…"));
    }
}
