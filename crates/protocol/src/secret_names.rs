//! Which files are taken to hold secrets.

use crate::FileChange;

const STARTS: [&str; 8] =
    [".env", "id_rsa", "id_ed25519", "id_ecdsa", ".netrc", ".npmrc", ".pgpass", "credentials"];
const ENDS: [&str; 9] =
    [".env", ".pem", ".key", ".p12", ".pfx", "secrets.yaml", "secrets.yml", "secrets.json", "secrets.toml"];

pub fn has_secret_name(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    STARTS.iter().any(|start| name.starts_with(start)) || ENDS.iter().any(|end| name.ends_with(end))
}

impl FileChange {
    /// Under its name before or after the change.
    pub fn may_hold_secrets(&self) -> bool {
        self.from.iter().chain([&self.path]).any(|path| has_secret_name(path))
    }
}
