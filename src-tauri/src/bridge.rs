//! The one command between the page and the rest.

use coppice_home::{Home, logs};
use coppice_protocol::{CoreCall, Error, GetSettings, Result, WindowCall};
use serde::Serialize;
use tauri::{
    Manager, Webview,
    ipc::{Channel, JavaScriptChannelId},
};

use crate::{desktop::Desktop, freeze, leaving, system};

#[tauri::command]
pub async fn call(
    webview: Webview,
    message: String,
    channel: Option<JavaScriptChannelId>,
) -> tauri::Result<String> {
    let channel = channel.map(|id| id.channel_on(webview.clone()));
    let answer = answer(&webview, &message, channel).await;
    Ok(answer.or_else(|error| serde_json::to_string(&Err::<(), _>(error)))?)
}

async fn answer(webview: &Webview, message: &str, channel: Option<Channel<String>>) -> Result<String> {
    let call = serde_json::from_str(message)
        .map_err(|cause| Error::invalid(format!("The window cannot read this call: {cause}")))?;
    let app = webview.app_handle();
    let desktop = Desktop::of(app);
    let channel = channel.ok_or_else(|| Error::invalid("This call needs a channel."));
    match call {
        WindowCall::Core(request) => desktop.core.exchange(&CoreCall::Request(request)).await,
        WindowCall::Connect { after } => {
            desktop.core.follow(after, channel?).await?;
            success(&*desktop.launch.lock())
        }
        WindowCall::PickFolder => {
            success(system::pick_folder(&webview.window(), desktop.texts().choose_folder).await)
        }
        WindowCall::SaveText { name, text } => {
            success(system::save_text(&webview.window(), &name, &text).await?)
        }
        WindowCall::OpenLink(link) => success(system::open_link(&link)?),
        WindowCall::OpenConfig => {
            success(system::edit_file(desktop.core.call(GetSettings).await?.config_path.as_ref())?)
        }
        WindowCall::OpenLogs => success(system::open_folder(&logs::folder(&Home::from_env()?.data))?),
        WindowCall::Reveal(path) => success(system::reveal(path.into()).await?),
        WindowCall::Repair => desktop.core.repair().await,
        WindowCall::Ready(texts) => {
            Desktop::page_is_ready(app, *texts, channel?);
            success(())
        }
        WindowCall::RunPanel { name, again } => success(freeze::admit(app, name, again)),
        WindowCall::Close => {
            leaving::close(app);
            success(())
        }
        WindowCall::Quit => {
            leaving::quit(app);
            success(())
        }
    }
}

fn success(answer: impl Serialize) -> Result<String> {
    serde_json::to_string(&Ok::<_, Error>(answer)).map_err(Error::internal)
}
