//! Tells a person who looks elsewhere that an agent has finished, or needs them.

use coppice_protocol::{Alert, AlertKind, SessionId, Show};
use tauri::{AppHandle, Manager, UserAttentionType, Wry};
use tauri_plugin_notification::{ActionPerformed, Notification, NotificationExt};

use crate::{desktop::Desktop, window};

const TITLE_CHARACTERS: usize = 80;
const BODY_CHARACTERS: usize = 200;
const SESSION: &str = "session";

/// Called once the page is on screen, so that the page does not get the plugin's script.
pub async fn start(app: AppHandle) -> Option<()> {
    app.plugin(tauri_plugin_notification::init()).ok()?;
    let clicked = app.clone();
    let open =
        move |action: &ActionPerformed| Desktop::raise(&clicked, session_of(action).map(Show::Session));
    app.notification().on_action(open).ok().map(drop)
}

pub fn notify(app: &AppHandle, alert: Alert) {
    // Without the plugin, the page is not on screen yet.
    if window::is_in_use(app) || app.try_state::<Notification<Wry>>().is_none() {
        return;
    }
    let texts = Desktop::of(app).texts();
    let state = match alert.kind {
        AlertKind::Finished => texts.finished,
        AlertKind::Failed => texts.failed,
        AlertKind::Waiting => texts.waiting,
    };
    let title = one_line(&format!("{state} · {}", alert.title), TITLE_CHARACTERS);
    let mut body = one_line(&alert.text, BODY_CHARACTERS);
    // There a body is markup, which can hold links and images. A title never is.
    if cfg!(target_os = "linux") {
        body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    }
    let notification = app.notification().builder().title(title).body(body);
    if let Err(error) = notification.extra(SESSION, &alert.session).show() {
        tracing::info!("cannot show a notification: {error}");
    }
    window::get(app)
        .inspect(|window| _ = window.request_user_attention(Some(UserAttentionType::Informational)));
}

fn session_of(action: &ActionPerformed) -> Option<SessionId> {
    Some(action.notification()?.extra().get(SESSION)?.as_str()?.to_owned().into())
}

fn one_line(text: &str, most: usize) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it.is_control()).filter(|word| !word.is_empty());
    let line = words.take(most).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
