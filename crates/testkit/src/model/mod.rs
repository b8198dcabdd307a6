//! A model that says what the test tells it to, over real HTTP.

mod events;
mod received;
mod responses;
mod say;
mod server;

use std::{net::SocketAddr, sync::Arc};

use parking_lot::Mutex;
pub use received::Received;
pub use say::{Gate, Say};
use tokio::runtime::{Builder, Runtime};

/// Serves all three wire formats on loopback until it is dropped.
pub struct ScriptedModel {
    address: SocketAddr,
    script: Arc<Mutex<server::Script>>,
    runtime: Option<Runtime>,
}

impl ScriptedModel {
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let script = Arc::<Mutex<server::Script>>::default();
        let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
        runtime.spawn(server::serve(listener, script.clone()));
        Self { address, script, runtime: Some(runtime) }
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Queues the answer to one request. A request that is refused takes nothing from the queue.
    pub fn push(&self, reply: Say) {
        self.script.lock().queue.push_back(reply);
    }

    /// Answers whenever the queue is empty.
    pub fn respond_with(&self, respond: impl Fn(&Received) -> Say + Send + Sync + 'static) {
        self.script.lock().responder = Some(Arc::new(respond));
    }

    /// Answers the window's requests for a title, which are otherwise refused. They take nothing
    /// from the queue, and are not among [`requests`](Self::requests).
    pub fn title_with(&self, title: Say) {
        self.script.lock().title = Some(title);
    }

    pub fn title_requests(&self) -> Vec<Received> {
        self.script.lock().title_requests.clone()
    }

    /// The entries of `/models` from now on.
    pub fn list(&self, models: serde_json::Value) {
        self.script.lock().models = Some(models);
    }

    /// Answers 401 to any other key from now on.
    pub fn demand_key(&self, key: &str) {
        self.script.lock().key = Some(key.to_owned());
    }

    /// Like OpenRouter, where only `/key` and chat requests need the key.
    pub fn list_models_to_anyone(&self) {
        self.script.lock().public_models = true;
    }

    /// Every chat request so far, refused ones included.
    pub fn requests(&self) -> Vec<Received> {
        self.script.lock().received.clone()
    }

    /// Like [`requests`](Self::requests), but moves them out, which keeps a long run small.
    pub fn take_requests(&self) -> Vec<Received> {
        std::mem::take(&mut self.script.lock().received)
    }

    #[track_caller]
    pub fn last_request(&self) -> Received {
        self.script.lock().received.last().expect("the model got no request").clone()
    }

    /// Blocks the thread, so an async test needs a multi-threaded runtime.
    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) {
        crate::wait_until(&format!("request {count}"), || self.script.lock().received.len() >= count);
    }
}

impl Drop for ScriptedModel {
    fn drop(&mut self) {
        // A plain drop would panic inside an async test.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
