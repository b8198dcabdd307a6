//! The one command and the one channel between the page and the host.

use std::sync::Arc;

use coppice_host::{Caller, Host, Options};
use coppice_protocol::{Error, GetSettings, Launch, Result, Settings, WindowCall};
use serde::Serialize;
use serde_json::Value;
use tauri::{
    State, Webview,
    async_runtime::{JoinHandle, spawn},
    ipc::{Channel, JavaScriptChannelId},
};
use tokio::sync::{Mutex, OnceCell};

use crate::system;

pub struct Bridge {
    launch: Launch,
    host: OnceCell<Host>,
    /// The task that feeds the page's channel.
    feed: Mutex<Option<JoinHandle<()>>>,
}

#[tauri::command]
pub async fn call(
    webview: Webview,
    bridge: State<'_, Arc<Bridge>>,
    message: String,
    channel: Option<JavaScriptChannelId>,
) -> tauri::Result<String> {
    let channel = channel.map(|id| id.channel_on(webview.clone()));
    Ok(serde_json::to_string(&bridge.answer(&webview, &message, channel).await)?)
}

impl Bridge {
    pub fn new(launch: Launch) -> Self {
        Self { launch, host: OnceCell::new(), feed: Mutex::new(None) }
    }

    /// A failure is not remembered, so the person can mend its cause and try again.
    pub async fn host(&self) -> Result<&Host> {
        self.host.get_or_try_init(|| async { Host::open(Options::from_env()?.for_window()).await }).await
    }

    pub async fn shutdown(&self) {
        if let Some(host) = self.host.get() {
            host.shutdown().await;
        }
    }

    async fn answer(
        &self,
        webview: &Webview,
        message: &str,
        channel: Option<Channel<String>>,
    ) -> Result<Value> {
        let call = serde_json::from_str(message)
            .map_err(|cause| Error::invalid(format!("The window cannot read this call: {cause}")))?;
        match call {
            WindowCall::Core(request) => self.host().await?.dispatch(Caller::Person, request).await,
            WindowCall::Connect { after } => {
                self.connect(after, channel.ok_or_else(|| Error::invalid("Connect needs a channel"))?)
                    .await?;
                to_value(&self.launch)
            }
            WindowCall::PickFolder => to_value(system::pick_folder(&webview.window()).await),
            WindowCall::SaveText { name, text } => {
                to_value(system::save_text(&webview.window(), &name, &text).await?)
            }
            WindowCall::OpenLink(link) => to_value(system::open_link(&link)?),
            WindowCall::OpenConfig => {
                let settings = self.host().await?.dispatch(Caller::Person, GetSettings.into()).await?;
                let settings: Settings = serde_json::from_value(settings).map_err(Error::internal)?;
                to_value(system::edit_file(settings.config_path.as_ref())?)
            }
        }
    }

    async fn connect(&self, after: Option<u64>, channel: Channel<String>) -> Result<()> {
        let mut subscription = self.host().await?.subscribe(after);
        let feed = spawn(async move {
            while let Ok(batch) = serde_json::to_string(&subscription.next().await)
                && channel.send(batch).is_ok()
            {}
        });
        if let Some(earlier) = self.feed.lock().await.replace(feed) {
            earlier.abort();
        }
        Ok(())
    }
}

fn to_value(answer: impl Serialize) -> Result<Value> {
    serde_json::to_value(answer).map_err(Error::internal)
}
