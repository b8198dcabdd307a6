//! A tool call that may write.

use std::path::PathBuf;

use coppice_protocol::{Changes, EventId, Result, SessionId, Timestamp};

use crate::{
    capture::{
        Extent,
        steps::{Claim, Record},
    },
    worker::Worker,
};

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

    /// Opens a step for a command that another program, which this step covers, reported at `since`
    /// and may have begun. It takes the changes from about then on, and this step keeps the older ones.
    pub async fn begin_within(&self, step: Step, since: Timestamp) -> Result<Self> {
        let (worker, within) = (self.worker.clone(), self.open.as_ref().map(|(id, _)| id.clone()));
        self.worker
            .locked(move |tracker| {
                let record = Record::new(step, tracker.git_head(), Claim::Command);
                let (id, message) = (record.id.clone(), record.message.clone());
                tracker.steps.open(Record { within, started: since, ..record })?;
                Ok(Self::new(worker, id, message))
            })
            .await
    }

    /// Logs the changes so far, and stays open.
    pub async fn catch_up(&self) -> Result<()> {
        self.worker.locked(|tracker| tracker.capture(Extent::Watched)).await
    }

    /// As [`OpenStep::finish`], for a step whose row and label were not known when it began.
    pub async fn finish_as(self, Step { row, label, .. }: Step) -> Result<Option<Changes>> {
        let id = self.open.as_ref().map(|(id, _)| id.clone());
        drop(self.worker.run(move |tracker| {
            let open = tracker.steps.all.iter_mut().find(|open| Some(&open.record.id) == id.as_ref());
            if let Some(open) = open {
                (open.record.row, open.record.label) = (row, label);
            }
            Ok(())
        }));
        self.finish().await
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
