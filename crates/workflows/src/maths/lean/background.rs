//! Files that compile while their member works on, one for each member. They end with the run's driver.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use coppice_protocol::{Error, Result};
use parking_lot::Mutex;
use tokio::sync::SetOnce;
use tokio_util::task::AbortOnDropHandle;

use super::{Judged, Lean};

struct Job {
    messages: Arc<SetOnce<Result<Judged<String>>>>,
    _compiling: AbortOnDropHandle<()>,
}

/// By run and member.
static JOBS: Mutex<BTreeMap<(String, String), Job>> = Mutex::new(BTreeMap::new());

/// Ends the member's earlier job.
pub fn start(run: &str, member: &str, lean: Lean, source: String) {
    let messages = Arc::new(SetOnce::new());
    let own = messages.clone();
    let compiling = tokio::spawn(async move { _ = own.set(lean.compile(&source).await) });
    let job = Job { messages, _compiling: AbortOnDropHandle::new(compiling) };
    JOBS.lock().insert((run.into(), member.into()), job);
}

/// `None` if it is still compiling after `patience`.
pub async fn wait(run: &str, member: &str, patience: Duration) -> Result<Option<Judged<String>>> {
    let messages = JOBS.lock().get(&(run.into(), member.into())).map(|job| job.messages.clone());
    let messages = messages.ok_or_else(|| {
        Error::not_found("No file is compiling in the background.")
            .with_hint("A pause of the run ends its jobs. Start the file again with lean_run.")
    })?;
    tokio::time::timeout(patience, messages.wait()).await.ok().cloned().transpose()
}

pub fn end_all(run: &str) {
    JOBS.lock().retain(|(own, _), _| own != run);
}
