//! Closing the window and quitting. Neither ends running work without a question.

use std::{
    fs,
    time::{Duration, Instant},
};

use tauri::{AppHandle, Manager, async_runtime::spawn};

use crate::{desktop::Desktop, system, window};

/// Work that ends sooner than this is not worth a question.
const MOMENT: Duration = Duration::from_millis(300);
/// How long a hidden window with nothing to do stays, so that its notifications can be clicked.
const LINGER: Duration = Duration::from_secs(30 * 60);
const ROUND: Duration = Duration::from_secs(10);

/// On macOS a program outlives its window, and the Dock brings it back.
const STAYS_WITHOUT_WINDOW: bool = cfg!(target_os = "macos");

/// Hides the window while work runs, and otherwise quits.
pub fn close(app: &AppHandle) {
    let app = app.clone();
    spawn(async move {
        let desktop = Desktop::of(&app);
        let Ok(_asking) = desktop.asking.try_lock() else { return };
        if STAYS_WITHOUT_WINDOW {
            window::hide(&app);
        } else if !desktop.core.is_working(MOMENT).await {
            app.exit(0);
        } else if knows_that_work_goes_on(&app).await {
            tracing::info!("the window is closed, and work goes on");
            window::hide(&app);
        }
    });
}

/// Explains it the first time, since there may be no tray icon to show for it.
async fn knows_that_work_goes_on(app: &AppHandle) -> bool {
    let Ok(mark) = app.path().app_config_dir().map(|folder| folder.join("closing-explained")) else {
        return true;
    };
    let texts = Desktop::of(app).texts();
    let knows = mark.exists() || system::confirm(app, texts.before_close, texts.cancel).await;
    if knows {
        _ = fs::write(mark, "");
    }
    knows
}

pub fn quit(app: &AppHandle) {
    let app = app.clone();
    spawn(async move {
        let desktop = Desktop::of(&app);
        let Ok(_asking) = desktop.asking.try_lock() else { return };
        let texts = desktop.texts();
        if !desktop.core.is_working(MOMENT).await
            || system::confirm(&app, texts.before_quit, texts.cancel).await
        {
            app.exit(0);
        }
    });
}

/// Without a tray, nothing on screen would ever remind the person of a hidden window.
pub async fn end_when_forgotten(app: AppHandle) {
    if STAYS_WITHOUT_WINDOW {
        return;
    }
    let mut needed = Instant::now();
    while needed.elapsed() < LINGER {
        tokio::time::sleep(ROUND).await;
        if !window::is_hidden(&app) || Desktop::of(&app).core.is_working(Duration::ZERO).await {
            needed = Instant::now();
        }
    }
    app.exit(0);
}
