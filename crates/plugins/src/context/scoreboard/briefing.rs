//! The board in words, and when the model is given them.

use coppice_agent::{Fold, Moment, StepContext};
use coppice_protocol::{
    Context, Event, EventBody, PlayEnd, PlayState, Scoreboard, ScoreboardView, SessionState, TrackRow,
};
use serde::Deserialize;

use super::{ID, evidence};

const REMIND_STEPS: u32 = 8;
const REMIND_TOKENS: u64 = 6000;
const SHORT_BYTES: usize = 4000;
const NO_BOARD: &str = "There is no scoreboard yet. Make one for the work at hand with tracking_write.";

#[derive(Default)]
pub struct Current {
    board: Scoreboard,
    /// The last of the person's requests for the whole board that was met.
    recited: u32,
    /// Since the last write, or the start of the turn.
    steps: u32,
    tokens: u64,
    reminded: bool,
}

impl Fold for Current {
    fn apply(&mut self, event: &Event) {
        match &event.body {
            EventBody::State { key, value } if key == Scoreboard::KEY => {
                let board = Scoreboard::deserialize(value).unwrap_or_default();
                if board.revision != self.board.revision {
                    (self.steps, self.tokens) = (0, 0);
                }
                self.board = board;
            }
            EventBody::User(message) if !message.steered => {
                (self.steps, self.tokens, self.reminded) = (0, 0, false)
            }
            EventBody::Assistant(reply) => {
                (self.steps, self.tokens) = (self.steps + 1, self.tokens + reply.usage.output)
            }
            EventBody::Context(context) if context.source == ID => {
                self.reminded |= context.label == "Reminder";
                self.recited = context.data.as_u64().map_or(self.recited, |recital| recital as u32);
            }
            _ => {}
        }
    }
}

impl Current {
    pub fn is_in_use(&self) -> bool {
        self.board.revision + self.board.recitals > 0
    }
}

pub async fn news(step: &StepContext<'_>) -> Vec<Context> {
    let read = |current: &Current| {
        let Current { board, recited, steps, tokens, reminded } = current;
        let is_behind = !reminded && (*steps >= REMIND_STEPS || *tokens >= REMIND_TOKENS);
        current.is_in_use().then(|| (board.clone(), board.recitals > *recited, is_behind))
    };
    let Some((mut board, recite, is_behind)) =
        step.conversation.fold(read).filter(|_| step.moment != Moment::Idle)
    else {
        return Vec::new();
    };
    let is_shown = !board.dismissed && !board.rows.is_empty();
    let mut news = Vec::new();
    if recite || is_shown && step.starts_afresh() {
        evidence::age(step.agent, &step.session.summary, &mut board.rows).await;
        news.extend(match recite {
            true => Some(Context {
                source: ID.into(),
                label: "Scoreboard".into(),
                text: full(&board),
                data: board.recitals.into(),
            }),
            false => step.tell(ID, "Scoreboard", SHORT_BYTES, short(&board)),
        });
    }
    let taken_off =
        board.removed.iter().filter(|row| row.by_person).map(|row| format!("the row \"{}\"", row.id));
    let dismissed: Vec<_> = taken_off.chain(board.dismissed.then(|| "the scoreboard".into())).collect();
    if !dismissed.is_empty() {
        let text = format!("The user dismissed {}. Do not bring that back unasked.", dismissed.join(" and "));
        news.extend(step.tell(ID, "Scoreboard notice", SHORT_BYTES, text));
    }
    if is_behind && is_shown && board.open_rows() > 0 {
        news.extend(step.remind(
            ID,
            1,
            "If a row of the scoreboard has moved, update it with tracking_write and merge.".into(),
        ));
    }
    news
}

fn line(row: &TrackRow) -> String {
    let evidence =
        row.evidence_state().map(|state| format!(", evidence {}", state.name())).unwrap_or_default();
    format!("- {} ({}): {}%, {}{evidence}", row.label, row.id, row.percent, row.status.name())
}

fn heading(board: &Scoreboard) -> String {
    format!("Scoreboard, revision {}: {}% overall. {}", board.revision, board.percent(), board.note)
        .trim_end()
        .into()
}

fn short(board: &Scoreboard) -> String {
    std::iter::once(heading(board)).chain(board.rows.iter().map(line)).collect::<Vec<_>>().join("\n")
}

pub fn row_in_full(row: &TrackRow) -> Vec<String> {
    let (sources, refs) = (row.sources.join(", "), row.refs.join(", "));
    let fields = [
        ("Note", &row.note),
        ("Evidence", &row.evidence),
        ("Detail", &row.detail),
        ("Sources", &sources),
        ("Refs", &refs),
    ];
    let fields =
        fields.iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| format!("  - {name}: {text}"));
    let items =
        row.items.iter().map(|(label, done)| format!("  - [{}] {label}", if *done { 'x' } else { ' ' }));
    std::iter::once(line(row)).chain(fields).chain(items).collect()
}

/// As Markdown.
fn full(board: &Scoreboard) -> String {
    if board.rows.is_empty() {
        return NO_BOARD.into();
    }
    let mut lines = vec![heading(board)];
    lines.extend(board.rows.iter().flat_map(row_in_full));
    lines.extend(board.removed.iter().map(|row| format!("Removed at {}%: {}", row.percent, row.label)));
    for milestone in &board.milestones {
        let name = format!("cp-{} {}", milestone.number, milestone.label);
        lines.push(format!(
            "Milestone {}: {}%, checkpoint {}",
            name.trim_end(),
            milestone.percent,
            milestone.checkpoint
        ));
    }
    lines.join("\n")
}

/// For `/track show`.
pub fn report(ScoreboardView { board, commits, play }: &ScoreboardView) -> String {
    if board.rows.is_empty() {
        return "There is no scoreboard yet. /track asks the agent for one.".into();
    }
    let mut text = full(board);
    if let Some(last) = board.milestones.last() {
        let mut facts = vec![format!("{:+} points", board.percent() as i32 - last.percent as i32)];
        facts.extend(commits.map(|count| format!("{count} commits")));
        facts.extend(board.largest_changes().iter().map(|(row, change)| format!("{} {change:+}", row.id)));
        text += &format!("\nSince cp-{}: {}.", last.number, facts.join(", "));
    }
    match play {
        PlayState::Off => text,
        PlayState::Playing { turns, of } => format!("{text}\nPlaying: turn {turns} of {of}."),
        PlayState::Ended { why } => format!("{text}\nPlay mode has ended: {}.", reason(*why)),
    }
}

fn reason(why: PlayEnd) -> &'static str {
    match why {
        PlayEnd::NothingOpen => "every row is done or blocked",
        PlayEnd::Budget => "its budget is spent",
        PlayEnd::NoProgress => "three turns brought no progress",
        PlayEnd::Interrupted => "a turn failed or was stopped",
    }
}
