//! Naming content by its hash.

use sha2::{Digest, Sha256};

/// SHA-256, in hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
