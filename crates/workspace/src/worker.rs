//! The thread that owns the [`Tracker`]. It is not one of the runtime's, so nothing waits for it
//! when the process exits; the log is safe against that at any moment.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc,
};

use coppice_protocol::{Error, Result};

use crate::tracker::Tracker;

type Job = Box<dyn FnOnce(&mut Tracker) + Send>;

#[derive(Clone)]
pub(crate) struct Worker(mpsc::Sender<Job>);

impl Worker {
    pub fn start(mut tracker: Tracker) -> Result<Self> {
        let (sender, jobs) = mpsc::channel::<Job>();
        let work = move || {
            for job in jobs {
                if catch_unwind(AssertUnwindSafe(|| job(&mut tracker))).is_err() {
                    tracker.sound = false;
                }
            }
        };
        std::thread::Builder::new().name("checkpoints".into()).spawn(work).map_err(Error::internal)?;
        Ok(Self(sender))
    }

    /// Queues `job` at once. It runs to its end even if the future is dropped.
    pub fn run<T, F>(&self, job: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&mut Tracker) -> Result<T> + Send + 'static,
    {
        let (reply, answer) = tokio::sync::oneshot::channel();
        let _ = self.0.send(Box::new(move |tracker| drop(reply.send(job(tracker)))));
        async { answer.await.map_err(|_| Error::internal("The checkpoint engine failed unexpectedly."))? }
    }

    /// Runs `job` under the workspace's lock.
    pub async fn locked<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Tracker) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(|tracker| tracker.locked(job)).await
    }
}
