//! The page's side of the tray, the notifications and a second launch.

use coppice_protocol::{Activity, DesktopQuestion, DesktopTexts, Show};

use super::correct_folder;
use crate::{prelude::*, transport};

/// Call it once the frame is there, and again in each new language.
pub fn announce() {
    if transport::in_browser() {
        return mark_tab();
    }
    let texts = DesktopTexts {
        open: t!("desktop-open"),
        quit: t!("desktop-quit"),
        cancel: t!("cancel"),
        choose_folder: t!("choose-folder-title"),
        before_quit: DesktopQuestion {
            title: t!("desktop-quit-title"),
            text: t!("desktop-quit-text"),
            yes: t!("desktop-quit-yes"),
        },
        before_close: DesktopQuestion {
            title: t!("desktop-close-title"),
            text: t!("desktop-close-text"),
            yes: t!("desktop-close-yes"),
        },
        finished: t!("desktop-finished"),
        failed: t!("desktop-failed"),
        waiting: t!("desktop-waiting"),
    };
    app().attempt(transport::ready(texts, |wanted| app().report(wanted).into_iter().for_each(show)));
}

/// In a browser, the tab's title stands in for the tray and the notifications.
fn mark_tab() {
    Effect::new(|_| {
        let any = |activity| app().sessions.read().iter().any(|session| session.activity == activity);
        document().set_title(&match (any(Activity::Waiting), any(Activity::Running)) {
            (true, _) => format!("{} · Coppice", t!("desktop-waiting")),
            (_, true) => "● Coppice".into(),
            _ => "Coppice".into(),
        });
    });
}

fn show(wanted: Show) {
    let app = app();
    match wanted {
        Show::Folder(folder) => spawn_local(async move {
            if let Err(error) = app.open_folder(folder.clone()).await {
                correct_folder(folder, error);
            }
        }),
        Show::Session(session) if untrack(|| app.summary(&session)).is_some() => app.open(Some(session)),
        Show::Session(_) => {}
    }
}
