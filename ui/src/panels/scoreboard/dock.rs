//! The board, above the composer.

use coppice_protocol::{
    ActOnTrack, GetScoreboard, PlayEnd, PlayState, Scoreboard, ScoreboardView, TrackAction,
};

use super::{meter, milestones, row};
use crate::{
    chat::Conversation,
    panels::memory::parts::notes_changed,
    prelude::*,
    state::{files_changed, remembered},
};

#[derive(Clone, Copy)]
pub struct Board {
    pub conversation: Conversation,
    pub view: Memo<ScoreboardView>,
}

impl Board {
    pub fn act(self, action: TrackAction) {
        app().act(ActOnTrack { session: self.conversation.session(), action });
    }
}

pub fn view(conversation: Conversation) -> AnyView {
    let stored = conversation.state::<Scoreboard>();
    let is_on = || app().has_plugin("scoreboard");
    when(
        move || is_on() && stored.with(|board| !board.rows.is_empty() && !board.dismissed),
        move || dock(conversation, stored),
    )
}

fn dock(conversation: Conversation, stored: Memo<Scoreboard>) -> AnyView {
    let (files, play) = (files_changed(conversation.workspace()), notes_changed());
    let loaded = load(move || {
        _ = (stored.track(), files.track(), play.track());
        GetScoreboard { session: conversation.session() }
    });
    // The stored board stands in until its evidence has been checked.
    let view = Memo::new(move |_| {
        loaded
            .with(ScoreboardView::clone)
            .unwrap_or_else(|| ScoreboardView { board: stored.get(), ..Default::default() })
    });
    let (board, open) = (Board { conversation, view }, remembered("scoreboard-open", true));
    let is_playing = Memo::new(move |_| matches!(view.read().play, PlayState::Playing { .. }));
    let play_button = move || match is_playing.get() {
        true => icon_button(lu::LuPause, t!("track-pause"), move || board.act(TrackAction::Pause)),
        false => icon_button(lu::LuPlay, t!("track-play"), move || board.act(TrackAction::Play)),
    };
    let items = move || {
        let item = |label, symbol, action: TrackAction| {
            MenuItem::new(label, move || board.act(action.clone())).icon(symbol)
        };
        vec![
            item(t!("track-align"), lu::LuScale, TrackAction::Align),
            item(t!("track-scout"), lu::LuTelescope, TrackAction::Scout),
            item(t!("track-milestone"), lu::LuMilestone, TrackAction::CheckpointRequest),
            item(t!("track-dismiss"), lu::LuX, TrackAction::Dismiss { force: false }),
        ]
    };
    let ids = move || view.read().board.rows.iter().map(|row| row.id.clone()).collect::<Vec<_>>();
    let body = move || {
        view! {
            <div class="score-body">
                <For each=ids key=String::clone children=move |id| row::view(board, id) />
                {milestones::view(board)}
            </div>
        }
    };
    view! {
        <section class="scoreboard" aria-label=t!("plugin-scoreboard")>
            <header>
                <button type="button" class="score-line" aria-expanded=move || aria(open.get()) on:click=move |_| open.set(!open.get())>
                    {icon(lu::LuGauge)}
                    <strong>{t!("plugin-scoreboard")}</strong>
                    <span class="subject spacer muted">{move || view.read().board.note.clone()}</span>
                    {move || play_badge(view.read().play)}
                    {move || meter(view.read().board.percent())}
                </button>
                {when(move || view.read().board.open_rows() > 0, move || play_button)}
                <Menu label=t!("track-actions") class="icon-button" items>{icon(lu::LuEllipsis)}</Menu>
            </header>
            {when(move || open.get(), body)}
        </section>
    }
    .into_any()
}

fn play_badge(play: PlayState) -> Option<AnyView> {
    let (class, text) = match play {
        PlayState::Off => return None,
        PlayState::Playing { turns, of } => ("badge good", t!("track-playing", turns = turns, of = of)),
        PlayState::Ended { why: PlayEnd::NothingOpen } => ("badge", t!("track-ended-nothing-open")),
        PlayState::Ended { why: PlayEnd::Budget } => ("badge warn", t!("track-ended-budget")),
        PlayState::Ended { why: PlayEnd::NoProgress } => ("badge warn", t!("track-ended-no-progress")),
        PlayState::Ended { why: PlayEnd::Interrupted } => ("badge", t!("track-ended-interrupted")),
    };
    Some(view! { <span class=class role="status">{text}</span> }.into_any())
}
