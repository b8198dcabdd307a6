//! WebKit runs a plugin's panel on the page's own thread, so only the window can end one that loops.

use std::{fs, path::PathBuf, time::Duration};

use tauri::{AppHandle, Manager, WebviewWindow, async_runtime::spawn};
use tokio::sync::mpsc::unbounded_channel;

use crate::{desktop::Desktop, window};

const ROUND: Duration = Duration::from_secs(1);
/// Counted in rounds and not by the clock, since a machine that sleeps has not frozen.
const SILENT_ROUNDS: u32 = 8;
const HAS_PANEL: &str = "document.querySelector('.addon-frame') !== null";

/// Whether the panel may run. If so, the page is watched for as long as it shows a panel.
pub fn admit(app: &AppHandle, panel: String, again: bool) -> bool {
    if again {
        mark(app, &panel, false);
    }
    let may_run = again || !stopped(app).contains(&panel);
    let watch = may_run.then(|| spawn(watch(app.clone(), panel)));
    if let Some(earlier) = std::mem::replace(&mut *Desktop::of(app).panel_watch.lock(), watch) {
        earlier.abort();
    }
    may_run
}

async fn watch(app: AppHandle, panel: String) {
    let Some(window) = window::get(&app) else { return };
    let ((sender, mut answers), mut silent) = (unbounded_channel::<String>(), 0);
    while silent < SILENT_ROUNDS {
        let sender = sender.clone();
        _ = window.eval_with_callback(HAS_PANEL, move |answer| _ = sender.send(answer));
        // This waits for the window's own thread, whose delays are not the page's.
        _ = window.is_visible();
        tokio::time::sleep(ROUND).await;
        silent += 1;
        while let Ok(answer) = answers.try_recv() {
            match answer.as_str() {
                "true" => silent = 0,
                "false" => return,
                // The page's process is dead, as when a panel has taken all its memory.
                _ => {}
            }
        }
    }
    tracing::warn!("the page froze while it showed the panel {panel}, which is now stopped");
    mark(&app, &panel, true);
    replace_page(&window);
}

/// The core and its turns go on, and the new page finds the drafts.
fn replace_page(window: &WebviewWindow) {
    #[cfg(target_os = "linux")]
    {
        use webkit2gtk::WebViewExt;
        _ = window.with_webview(|webview| webview.inner().terminate_web_process());
    }
    _ = window.reload();
}

/// The stopped panels are in a file, so that the next launch does not freeze either.
fn list(app: &AppHandle) -> Option<PathBuf> {
    Some(app.path().app_config_dir().ok()?.join("stopped-panels"))
}

fn stopped(app: &AppHandle) -> Vec<String> {
    let text = list(app).and_then(|list| fs::read_to_string(list).ok());
    text.unwrap_or_default().lines().map(str::to_owned).collect()
}

fn mark(app: &AppHandle, panel: &str, is_stopped: bool) {
    let mut panels = stopped(app);
    panels.retain(|other| other != panel);
    panels.extend(is_stopped.then(|| panel.to_owned()));
    if let Some(Err(error)) = list(app).map(|list| fs::write(list, panels.join("\n"))) {
        tracing::warn!("Cannot note the stopped panels: {error}");
    }
}
