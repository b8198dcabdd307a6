//! Links that sign a browser in as the person.
//!
//! A link's code is an empty file in Coppice's data folder, which the agent's tools cannot reach.
//! It works once and briefly, so the copy in a terminal or in the browser's history is worthless.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use coppice_db::FileLock;
use coppice_protocol::{Error, ErrorCode, Result};

const LIFETIME: Duration = Duration::from_secs(10 * 60);
/// Held while the server runs.
const LOCK: &str = "lock";

/// The unused codes of one server.
pub struct Links {
    folder: PathBuf,
    _running: FileLock,
}

fn folder(data: &Path, port: u16) -> PathBuf {
    crate::own_folder(data).join(port.to_string())
}

impl Links {
    pub async fn open(data: &Path, port: u16) -> Result<Self> {
        let folder = folder(data, port);
        // An earlier server's links end with it.
        _ = fs::remove_dir_all(&folder);
        coppice_db::create_private_dir(&folder)?;
        Ok(Self { _running: FileLock::acquire(&folder.join(LOCK)).await?, folder })
    }

    pub fn redeem(&self, code: &str) -> Result<()> {
        let path = self.folder.join(code);
        let is_code = !code.is_empty() && code.bytes().all(|byte| byte.is_ascii_hexdigit());
        let age = || path.metadata().ok()?.modified().ok().map(|made| made.elapsed().unwrap_or_default());
        if is_code && age().is_some_and(|age| fs::remove_file(&path).is_ok() && age < LIFETIME) {
            return Ok(());
        }
        Err(Error::new(ErrorCode::Auth, "This link has been used, or has expired.")
            .with_hint("`coppice serve --link` prints a new one."))
    }
}

impl Drop for Links {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.folder);
    }
}

/// For the server on `port`, or for the only one that runs.
pub fn new_link(data: &Path, port: Option<u16>) -> Result<String> {
    let entries = fs::read_dir(crate::own_folder(data)).into_iter().flatten().flatten();
    let mut ports: Vec<u16> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    ports.retain(|found| {
        port.is_none_or(|wanted| wanted == *found)
            && matches!(FileLock::try_acquire(&folder(data, *found).join(LOCK)), Ok(None))
    });
    let port = match ports[..] {
        [only] => only,
        [] => {
            return Err(
                Error::not_found("No server is running.").with_hint("Start one with `coppice serve`.")
            );
        }
        [one, other, ..] => {
            return Err(Error::invalid(format!(
                "Several servers are running, such as on {one} and {other}."
            ))
            .with_hint("Name one with --port."));
        }
    };
    let code = super::access::secret();
    let path = folder(data, port).join(&code);
    coppice_db::private_file().open(&path).map_err(|cause| Error::io("create", &path, cause))?;
    Ok(format!("{}/#code={code}", super::url(port)))
}
