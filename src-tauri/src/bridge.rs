//! The one command and the one channel between the page and the host.

use std::{sync::Arc, time::Duration};

use coppice_host::{Caller, Host, Options};
use coppice_protocol::{Error, ErrorCode, GetSettings, Launch, Result, Settings, WindowCall};
use serde::Serialize;
use serde_json::Value;
use tauri::{
    Manager, State, Webview,
    async_runtime::{JoinHandle, spawn},
    ipc::{Channel, JavaScriptChannelId},
};
use tokio::sync::{Mutex, OnceCell};

use crate::{desktop::Desktop, leaving, system};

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
    let answer = bridge.answer(&webview, &message, channel).await;
    if let Err(error) = &answer
        && matches!(error.code, ErrorCode::Internal | ErrorCode::Storage)
    {
        tracing::warn!("a request failed: {}", error.message);
    }
    Ok(serde_json::to_string(&answer)?)
}

impl Bridge {
    pub fn new(launch: Launch) -> Self {
        Self { launch, host: OnceCell::new(), feed: Mutex::new(None) }
    }

    /// A failure is not remembered, so the person can mend its cause and try again.
    pub async fn host(&self) -> Result<&Host> {
        self.host.get_or_try_init(|| async { Host::open(Options::from_env()?.for_window()).await }).await
    }

    /// Whether this process has work that outlasts `patience`. Other processes' turns do not count.
    pub async fn is_working(&self, patience: Duration) -> bool {
        let Some(host) = self.host.get() else { return false };
        tokio::time::timeout(patience, host.settled()).await.is_err()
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
        let app = webview.app_handle();
        let channel = channel.ok_or_else(|| Error::invalid("This call needs a channel."));
        match call {
            WindowCall::Core(request) => self.host().await?.dispatch(Caller::Person, request).await,
            WindowCall::Connect { after } => {
                self.connect(after, channel?).await?;
                to_value(&self.launch)
            }
            WindowCall::PickFolder => {
                to_value(system::pick_folder(&webview.window(), Desktop::of(app).texts().choose_folder).await)
            }
            WindowCall::SaveText { name, text } => {
                to_value(system::save_text(&webview.window(), &name, &text).await?)
            }
            WindowCall::OpenLink(link) => to_value(system::open_link(&link)?),
            WindowCall::OpenConfig => {
                let settings = self.host().await?.dispatch(Caller::Person, GetSettings.into()).await?;
                let settings: Settings = serde_json::from_value(settings).map_err(Error::internal)?;
                to_value(system::edit_file(settings.config_path.as_ref())?)
            }
            WindowCall::OpenLogs => to_value(system::open_folder(&self.host().await?.log_folder())?),
            WindowCall::Ready(texts) => {
                Desktop::page_is_ready(app, *texts, channel?);
                to_value(())
            }
            WindowCall::Close => {
                leaving::close(app);
                to_value(())
            }
            WindowCall::Quit => {
                leaving::quit(app);
                to_value(())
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
