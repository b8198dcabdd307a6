//! Play mode: one turn after another on the open rows, within a budget.
//!
//! It lives in this process alone, so neither a restart nor a fork spends money by itself.

use std::{collections::HashMap, sync::Arc, time::Duration};

use coppice_agent::Agent;
use coppice_protocol::{
    Activity, Error, EventId, PlayChanged, PlayEnd, PlayState, Result, Scoreboard, SessionId, TrackAction,
    TrackRow, TrackStatus, TurnEnd, TurnStatus,
};
use parking_lot::Mutex;
use serde::Deserialize;

const MOST_IDLE_TURNS: u32 = 3;

/// `[plugins.scoreboard]`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Budget {
    play_turns: u32,
    /// Output, and input that was not cached.
    play_tokens: u64,
    play_delay_ms: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { play_turns: 10, play_tokens: 1_000_000, play_delay_ms: 1500 }
    }
}

struct Play {
    budget: Budget,
    turns: u32,
    tokens: u64,
    /// The highest overall percent so far, and the turns begun since it was reached.
    best: f64,
    idle_turns: u32,
    /// The turn's end that the next turn waits behind. A later one takes its place.
    after: Option<EventId>,
    ended: Option<PlayEnd>,
}

#[derive(Clone, Default)]
pub struct Plays(Arc<Mutex<HashMap<SessionId, Play>>>);

/// Active rows first, and among equals the one nearest its end.
fn next_row(board: &Scoreboard) -> Option<&TrackRow> {
    let open =
        board.rows.iter().filter(|row| matches!(row.status, TrackStatus::Pending | TrackStatus::Active));
    open.rev().max_by_key(|row| (row.status == TrackStatus::Active, row.percent)).filter(|_| !board.dismissed)
}

impl Plays {
    pub fn state(&self, session: &SessionId) -> PlayState {
        match self.0.lock().get(session) {
            None => PlayState::Off,
            Some(Play { ended: Some(why), .. }) => PlayState::Ended { why: *why },
            Some(play) => PlayState::Playing { turns: play.turns, of: play.budget.play_turns },
        }
    }

    /// Answers whether it was playing.
    pub fn pause(&self, agent: &Agent, session: &SessionId) -> bool {
        let play = self.0.lock().remove(session);
        play.inspect(|_| agent.publish(&PlayChanged(session.clone())))
            .is_some_and(|play| play.ended.is_none())
    }

    /// An idle session starts at once, and a running one when its turn ends.
    pub async fn start(
        &self,
        agent: &Arc<Agent>,
        session: &SessionId,
        board: &Scoreboard,
    ) -> Result<Option<EventId>> {
        if next_row(board).is_none() {
            return Err(Error::invalid("No row is open and unblocked, so there is nothing to play."));
        }
        let is_idle = agent.store.session(session).await?.summary.activity == Activity::Idle;
        if !is_idle && !agent.runs_here(session) {
            return Err(Error::invalid("Another Coppice process runs this session.")
                .with_hint("Start play mode there."));
        }
        let (budget, best) = (agent.config()?.plugin_settings(super::ID)?, board.exact_percent());
        let play = Play { budget, turns: 0, tokens: 0, best, idle_turns: 0, after: None, ended: None };
        self.0.lock().insert(session.clone(), play);
        agent.publish(&PlayChanged(session.clone()));
        if is_idle { self.advance(agent, session, None).await } else { Ok(None) }
    }

    pub fn turn_ended(&self, agent: &Arc<Agent>, session: &SessionId, event: &EventId, end: &TurnEnd) {
        let mut plays = self.0.lock();
        let Some(play) = plays.get_mut(session).filter(|play| play.ended.is_none()) else { return };
        if end.status != TurnStatus::Completed {
            play.ended = Some(PlayEnd::Interrupted);
            return agent.publish(&PlayChanged(session.clone()));
        }
        let usage = end.totals.usage;
        play.tokens += usage.input.saturating_sub(usage.cached) + usage.output;
        play.after = Some(event.clone());
        let (delay, event) = (Duration::from_millis(play.budget.play_delay_ms), event.clone());
        let (plays, owned, session) = (self.clone(), agent.clone(), session.clone());
        agent.spawn(async move |closing| {
            if closing.run_until_cancelled(tokio::time::sleep(delay)).await.is_some() {
                _ = plays.resume(&owned, &session, event).await;
            }
        });
    }

    async fn resume(&self, agent: &Arc<Agent>, id: &SessionId, after: EventId) -> Result<()> {
        let session = agent.store.session(id).await?;
        // Another turn runs or waits, and its end brings us back here.
        if session.summary.activity != Activity::Idle || agent.store.controls(id).await?.mail {
            return Ok(());
        }
        let since = agent.store.path(&session.head, Some(&after), u32::MAX).await?;
        if since.first().map_or(Some(&session.head), |first| first.parent.as_ref()) != Some(&after)
            || super::waits_for_person(agent, id).await?
        {
            self.pause(agent, id);
            return Ok(());
        }
        self.advance(agent, id, Some(after)).await.map(drop)
    }

    async fn advance(
        &self,
        agent: &Arc<Agent>,
        session: &SessionId,
        after: Option<EventId>,
    ) -> Result<Option<EventId>> {
        let board = agent.store.state::<Scoreboard>(session).await?;
        let row = {
            let mut plays = self.0.lock();
            let Some(play) =
                plays.get_mut(session).filter(|play| play.ended.is_none() && play.after == after)
            else {
                return Ok(None);
            };
            let row = play.choose(&board);
            play.ended = row.as_ref().err().copied();
            row
        };
        agent.publish(&PlayChanged(session.clone()));
        let Ok(row) = row else { return Ok(None) };
        let sent =
            super::actions::instruct(agent, session, &board, &TrackAction::Pursue(row), "Play mode").await;
        sent.inspect_err(|_| _ = self.pause(agent, session)).map(Some)
    }
}

impl Play {
    fn choose(&mut self, board: &Scoreboard) -> Result<String, PlayEnd> {
        if board.exact_percent() > self.best {
            (self.best, self.idle_turns) = (board.exact_percent(), 0);
        }
        let row = next_row(board).ok_or(PlayEnd::NothingOpen)?;
        if self.idle_turns >= MOST_IDLE_TURNS {
            return Err(PlayEnd::NoProgress);
        }
        if self.turns >= self.budget.play_turns || self.tokens >= self.budget.play_tokens {
            return Err(PlayEnd::Budget);
        }
        (self.turns, self.idle_turns) = (self.turns + 1, self.idle_turns + 1);
        Ok(row.id.clone())
    }
}
