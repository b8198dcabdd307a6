//! The way to a Coppice that is running already, and whose watcher spares the call a scan.
//!
//! The socket is in a folder that only its owner can enter, and that the agent's sandbox hides.

use std::{
    io::{ErrorKind, Read, Write},
    net::Shutdown,
    path::{Path, PathBuf},
    time::Duration,
};

use coppice_db::FileLock;
use coppice_host::Host;
use coppice_protocol::{Error, ErrorCode, Result};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{UnixListener, UnixStream},
};

use super::{HookCall, Outcome, input::MAX_INPUT_BYTES};

const SOCKET: &str = "hooks";
const TAKE_OVER: Duration = Duration::from_secs(1);
/// Enough for a first checkpoint, and less than an agent gives its hooks.
const PATIENCE: Duration = Duration::from_secs(50);

/// Takes hook calls for as long as the process lives. Of several processes, one does at a time.
pub async fn listen(host: Host, data: PathBuf) {
    if let Err(error) = accept(host, &crate::own_folder(&data)).await {
        tracing::info!("hook calls will open the store themselves: {}", error.message);
    }
}

async fn accept(host: Host, folder: &Path) -> Result<()> {
    coppice_db::create_private_dir(folder)?;
    let path = folder.join(SOCKET);
    let _lock = loop {
        match FileLock::try_acquire(&path.with_extension("lock"))? {
            Some(lock) => break lock,
            None => tokio::time::sleep(TAKE_OVER).await,
        }
    };
    _ = std::fs::remove_file(&path);
    let failed = |cause| Error::io("listen on", &path, cause);
    let listener = UnixListener::bind(&path).map_err(failed)?;
    loop {
        tokio::spawn(answer(host.clone(), listener.accept().await.map_err(failed)?.0));
    }
}

/// What it cannot read, such as the call of another version, it leaves to the caller.
async fn answer(host: Host, mut stream: UnixStream) -> Option<()> {
    let mut json = Vec::new();
    (&mut stream).take(MAX_INPUT_BYTES).read_to_end(&mut json).await.ok()?;
    let outcome = serde_json::from_slice::<HookCall>(&json).ok()?.record(&host).await;
    stream.write_all(&serde_json::to_vec(&outcome).ok()?).await.ok()
}

/// `None` if no running Coppice took the call.
pub fn hand_over(data: &Path, call: &HookCall) -> Option<Outcome> {
    let mut stream = std::os::unix::net::UnixStream::connect(crate::own_folder(data).join(SOCKET)).ok()?;
    stream.set_write_timeout(Some(PATIENCE)).and(stream.set_read_timeout(Some(PATIENCE))).ok()?;
    stream.write_all(&serde_json::to_vec(call).ok()?).and_then(|()| stream.shutdown(Shutdown::Write)).ok()?;
    let mut json = Vec::new();
    match stream.read_to_end(&mut json) {
        Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
            Some(Err(Error::new(ErrorCode::Timeout, "The running Coppice did not answer in time.")))
        }
        _ => serde_json::from_slice(&json).ok(),
    }
}
