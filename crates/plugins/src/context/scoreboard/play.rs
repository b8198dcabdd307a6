//! Play mode: one turn after another on the open rows, within a budget.
//!
//! It is a record, so any process sees and pauses it, whichever runs the turns. It counts only while
//! the process that started it holds its lock, so neither a restart nor a fork spends money by itself.

use std::{path::PathBuf, sync::Arc, time::Duration};

use coppice_agent::Agent;
use coppice_db::FileLock;
use coppice_protocol::{
    Error, EventId, PlayEnd, PlayState, RecordAuthor, Result, Scoreboard, SessionId, TrackAction, TrackRow,
    TrackStatus,
};
use coppice_store::records::RecordKey;
use serde::{Deserialize, Serialize};

const MOST_IDLE_TURNS: u32 = 3;
const POLL: Duration = Duration::from_millis(50);

/// `[plugins.scoreboard]`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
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

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Play {
    /// Names one start of play mode, and its lock.
    id: String,
    state: PlayState,
}

impl Play {
    fn is_on(&self) -> bool {
        matches!(self.state, PlayState::Playing { .. })
    }
}

fn key(session: &SessionId) -> RecordKey<'_> {
    RecordKey { kind: "play", scope: session.as_str(), id: "" }
}

fn lock_path(agent: &Agent, id: &str) -> PathBuf {
    agent.lock_path(&format!("play-{id}"))
}

/// Active rows first, and among equals the one nearest its end.
fn next_row(board: &Scoreboard) -> Option<&TrackRow> {
    let open =
        board.rows.iter().filter(|row| matches!(row.status, TrackStatus::Pending | TrackStatus::Active));
    open.rev().max_by_key(|row| (row.status == TrackStatus::Active, row.percent)).filter(|_| !board.dismissed)
}

/// Moves to `state` if `applies`, and answers whether it did.
async fn shift(
    agent: &Agent,
    session: &SessionId,
    state: PlayState,
    applies: &(dyn Fn(&Play) -> bool + Sync),
) -> Result<bool> {
    let change = |play: &mut Play| Ok(applies(play).then(|| play.state = state).is_some());
    agent.store.change_record(key(session), &RecordAuthor::PERSON, change).await
}

pub async fn state(agent: &Agent, session: &SessionId) -> Result<PlayState> {
    let play: Play = agent.store.record_value(key(session)).await?;
    if play.is_on() && FileLock::try_acquire(&lock_path(agent, &play.id))?.is_some() {
        shift(agent, session, PlayState::Off, &|now| *now == play).await?;
        _ = std::fs::remove_file(lock_path(agent, &play.id));
        return Ok(agent.store.record_value::<Play>(key(session)).await?.state);
    }
    Ok(play.state)
}

/// Answers whether it was playing.
pub async fn pause(agent: &Agent, session: &SessionId) -> Result<bool> {
    let was_on = matches!(state(agent, session).await?, PlayState::Playing { .. });
    shift(agent, session, PlayState::Off, &|_| true).await.map(|_| was_on)
}

pub async fn interrupt(agent: &Agent, session: &SessionId) -> Result<()> {
    shift(agent, session, PlayState::Ended { why: PlayEnd::Interrupted }, &Play::is_on).await.map(drop)
}

/// An idle session starts at once, and a running one when its turn ends.
pub async fn start(agent: &Arc<Agent>, session: &SessionId, board: &Scoreboard) -> Result<Option<EventId>> {
    if next_row(board).is_none() {
        return Err(Error::invalid("No row is open and unblocked, so there is nothing to play."));
    }
    let (id, budget): (String, Budget) = (coppice_db::new_id(), agent.config()?.plugin_settings(super::ID)?);
    let play = Play { id: id.clone(), state: PlayState::Playing { turns: 0, of: budget.play_turns } };
    let mut player = Player {
        agent: agent.clone(),
        session: session.clone(),
        _lock: FileLock::acquire(&lock_path(agent, &id)).await?,
        id,
        last_token: spent(agent, session).await?.saturating_add(budget.play_tokens),
        budget,
        turns: 0,
        best: board.exact_percent(),
        idle_turns: 0,
    };
    let replace = |stored: &mut Play| {
        stored.clone_from(&play);
        Ok(())
    };
    agent.store.change_record(key(session), &RecordAuthor::PERSON, replace).await?;
    let first = if player.is_busy().await? { None } else { player.advance().await? };
    agent.spawn(async move |closing| {
        if let Err(error) = player.go_on(&closing).await {
            tracing::warn!(%error, "play mode could not go on");
        }
        _ = player.shift(PlayState::Off).await;
    });
    Ok(first)
}

async fn spent(agent: &Agent, session: &SessionId) -> Result<u64> {
    let usage = agent.store.session(session).await?.totals.usage;
    Ok(usage.input.saturating_sub(usage.cached) + usage.output)
}

struct Player {
    agent: Arc<Agent>,
    session: SessionId,
    id: String,
    _lock: FileLock,
    budget: Budget,
    /// What the session will have spent when the budget is.
    last_token: u64,
    turns: u32,
    /// The highest overall percent so far, and the turns begun since it was reached.
    best: f64,
    idle_turns: u32,
}

impl Drop for Player {
    fn drop(&mut self) {
        _ = std::fs::remove_file(lock_path(&self.agent, &self.id));
    }
}

impl Player {
    fn owns(&self, play: &Play) -> bool {
        play.id == self.id && play.is_on()
    }

    /// False if it was paused or started anew meanwhile.
    async fn shift(&self, state: PlayState) -> Result<bool> {
        shift(&self.agent, &self.session, state, &|play| self.owns(play)).await
    }

    async fn is_busy(&self) -> Result<bool> {
        Ok(crate::subagents::is_awaited(&self.session) || self.agent.is_at_work(&self.session).await?)
    }

    async fn go_on(&mut self, closing: &tokio_util::sync::CancellationToken) -> Result<()> {
        let delay = Duration::from_millis(self.budget.play_delay_ms);
        let mut last_busy = std::time::Instant::now();
        while closing.run_until_cancelled(tokio::time::sleep(POLL)).await.is_some()
            && self.owns(&self.agent.store.record_value(key(&self.session)).await?)
        {
            if !self.is_busy().await? {
                if last_busy.elapsed() < delay {
                    continue;
                }
                if super::waits_for_person(&self.agent, &self.session).await?
                    || self.advance().await?.is_none()
                {
                    break;
                }
            }
            last_busy = std::time::Instant::now();
        }
        Ok(())
    }

    async fn advance(&mut self) -> Result<Option<EventId>> {
        let board = self.agent.store.state::<Scoreboard>(&self.session).await?;
        let row = self.choose(&board, spent(&self.agent, &self.session).await?);
        let state = match &row {
            Ok(_) => PlayState::Playing { turns: self.turns, of: self.budget.play_turns },
            Err(why) => PlayState::Ended { why: *why },
        };
        let (true, Ok(row)) = (self.shift(state).await?, row) else { return Ok(None) };
        let pursue = TrackAction::Pursue(row);
        super::actions::instruct(&self.agent, &self.session, &board, &pursue, "Play mode").await.map(Some)
    }

    fn choose(&mut self, board: &Scoreboard, spent: u64) -> Result<String, PlayEnd> {
        if board.exact_percent() > self.best {
            (self.best, self.idle_turns) = (board.exact_percent(), 0);
        }
        let row = next_row(board).ok_or(PlayEnd::NothingOpen)?;
        if self.idle_turns >= MOST_IDLE_TURNS {
            return Err(PlayEnd::NoProgress);
        }
        if self.turns >= self.budget.play_turns || spent >= self.last_token {
            return Err(PlayEnd::Budget);
        }
        (self.turns, self.idle_turns) = (self.turns + 1, self.idle_turns + 1);
        Ok(row.id.clone())
    }
}
