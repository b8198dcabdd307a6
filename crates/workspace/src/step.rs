//! A tool call that may write.

use std::path::PathBuf;

use coppice_protocol::{Changes, EventId, Result, SessionId};

use crate::worker::Worker;

#[derive(Debug, Clone)]
pub struct Step {
    pub session: SessionId,
    /// The user message that it answers.
    pub message: EventId,
    /// Its row in the chat.
    pub row: String,
    /// Such as "edit README.md".
    pub label: String,
    pub reach: Reach,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Reach {
    /// A file tool's one path, absolute and with links resolved, and any parents that it creates.
    /// It may lie outside the workspace, or in a folder that is not covered.
    Path(PathBuf),
    /// A command.
    Anything,
    /// A job that runs on while the person works. What changes while it is open is unclear.
    Background,
}

/// Dropping it finishes the step too, without waiting.
pub struct OpenStep {
    worker: Worker,
    /// Taken when the step ends.
    open: Option<(String, EventId)>,
}

impl OpenStep {
    pub(crate) fn new(worker: Worker, id: String, message: EventId) -> Self {
        Self { worker, open: Some((id, message)) }
    }

    /// Logs the step's changes and returns the first 50, or `None` if there are none. If this fails,
    /// the next capture logs them as the step's.
    pub async fn finish(mut self) -> Result<Option<Changes>> {
        self.end().await
    }

    fn end(&mut self) -> impl Future<Output = Result<Option<Changes>>> + use<> {
        let open = self.open.take();
        self.worker
            .run(|tracker| open.map_or(Ok(None), |(id, message)| tracker.finish(&id, message.as_str())))
    }
}

impl Drop for OpenStep {
    fn drop(&mut self) {
        if self.open.is_some() {
            drop(self.end());
        }
    }
}
