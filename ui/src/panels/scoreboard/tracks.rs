//! The boards of all sessions.

use coppice_protocol::{ActOnTrack, ListTracks, TrackAction, TrackListing};

use super::meter;
use crate::prelude::*;

pub fn open() {
    app().show_dialog(dialog);
}

fn dialog() -> AnyView {
    let loaded = load(|| ListTracks);
    let list = move || match loaded.with(Vec::clone).unwrap_or_default() {
        tracks if tracks.is_empty() => empty(lu::LuGauge, t!("track-empty"), t!("track-empty-text")),
        tracks => {
            view! { <ul class="tracks">{tracks.into_iter().map(|it| entry(it, loaded)).collect_view()}</ul> }
                .into_any()
        }
    };
    view! { <Dialog title=t!("track-tracks")><div class="dialog-body">{loaded.view(move || list)}</div></Dialog> }.into_any()
}

fn entry(track: TrackListing, loaded: Loaded<Vec<TrackListing>>) -> AnyView {
    let TrackListing { session, title, cwd, percent, rows, open_rows, dismissed } = track;
    let (symbol, label, action) = match dismissed {
        true => (lu::LuEye, t!("track-reopen"), TrackAction::Reopen),
        false => (lu::LuEyeOff, t!("track-dismiss"), TrackAction::Dismiss { force: true }),
    };
    let request = ActOnTrack { session: session.clone(), action };
    let toggle = move || {
        let request = request.clone();
        app().attempt(async move { call(request).await.map(|_| loaded.reload()) });
    };
    let visit = move |_| {
        app().close_dialog();
        app().open(Some(session.clone()));
    };
    view! {
        <li class:dismissed=dismissed>
            <button type="button" class="score-line" on:click=visit>
                <span class="spacer subject">
                    <strong class="subject">{title}</strong>
                    <small>{format!("{} · {}", format::split_path(&cwd).1, t!("track-open-rows", open = open_rows, rows = rows))}</small>
                </span>
                {meter(percent)}
            </button>
            {icon_button(symbol, label, toggle)}
        </li>
    }
    .into_any()
}
