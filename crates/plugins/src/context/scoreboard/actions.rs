//! What the person does with a board.

use std::sync::Arc;

use coppice_agent::Agent;
use coppice_protocol::{
    Delivery, Error, EventId, Result, Scoreboard, SessionId, Source, TrackAction, TrackRow,
};
use coppice_store::Mail;

use super::{ID, briefing, play, rules::note_removal};

fn row<'a>(board: &'a Scoreboard, id: &str) -> Result<&'a TrackRow> {
    board.rows.iter().find(|row| row.id.eq_ignore_ascii_case(id)).ok_or_else(|| {
        let ids: Vec<_> = board.rows.iter().map(|row| row.id.as_str()).collect();
        Error::not_found(format!("The scoreboard has no row \"{id}\"."))
            .with_hint(format!("Its rows: {}.", ids.join(", ")))
    })
}

/// The arguments of `/track`, if they name an action rather than being a message.
pub fn parse(arguments: &str) -> Option<TrackAction> {
    let words = arguments.to_lowercase();
    Some(match words.split_whitespace().collect::<Vec<_>>()[..] {
        ["pursue", id] => TrackAction::Pursue(id.into()),
        ["delegate", id] => TrackAction::Delegate(id.into()),
        ["dismiss", id] => TrackAction::DismissRow(id.into()),
        ["dismiss"] => TrackAction::Dismiss { force: true },
        ["align"] => TrackAction::Align,
        ["scout"] => TrackAction::Scout,
        ["milestone"] => TrackAction::CheckpointRequest,
        ["play"] => TrackAction::Play,
        ["pause"] => TrackAction::Pause,
        ["reopen"] => TrackAction::Reopen,
        _ => return None,
    })
}

pub async fn act(agent: &Arc<Agent>, session: &SessionId, action: TrackAction) -> Result<Option<EventId>> {
    let board = agent.store.state::<Scoreboard>(session).await?;
    if board.rows.is_empty() {
        return Err(
            Error::not_found("This session has no scoreboard.").with_hint("/track asks the agent for one.")
        );
    }
    match action {
        TrackAction::Play => return play::start(agent, session, &board).await,
        TrackAction::Pause => _ = play::pause(agent, session).await?,
        TrackAction::Delegate(id) => delegate(agent, session, row(&board, &id)?).await?,
        TrackAction::Dismiss { force: false } if board.open_rows() > 0 => {
            return Err(Error::invalid("The scoreboard still has open rows.")
                .with_hint("Finish or dismiss them, or dismiss the board under Tracks."));
        }
        TrackAction::Dismiss { .. } | TrackAction::Reopen => {
            play::pause(agent, session).await?;
            let hide = |board: &mut Scoreboard| {
                board.dismissed = action != TrackAction::Reopen;
                Ok(())
            };
            agent.change_state(session, hide).await?;
        }
        TrackAction::DismissRow(id) => {
            let remove = |board: &mut Scoreboard| {
                let row = row(board, &id)?.clone();
                board.rows.retain(|other| other.id != row.id);
                note_removal(board, &row, true);
                Ok(())
            };
            agent.change_state(session, remove).await?;
        }
        action => return instruct(agent, session, &board, &action, "Scoreboard").await.map(Some),
    }
    Ok(None)
}

async fn delegate(agent: &Arc<Agent>, session: &SessionId, row: &TrackRow) -> Result<()> {
    let prompt = format!(
        "Do the work of this scoreboard row, and leave the board itself to your parent. End with what you did, \
         and the files or commands that show it.\n{}",
        briefing::row_in_full(row).join("\n")
    );
    let afterword = format!(
        "\n\n[The user gave the scoreboard row {} to this subagent. Check its result, then update the row.]",
        row.id
    );
    crate::subagents::start_for_person(agent, session, &row.label, &prompt, afterword).await
}

/// Steers a running agent, and starts a turn for an idle one.
pub async fn instruct(
    agent: &Arc<Agent>,
    session: &SessionId,
    board: &Scoreboard,
    action: &TrackAction,
    label: &str,
) -> Result<EventId> {
    let named = |id| row(board, id).map(|row| format!("the scoreboard row \"{}\" ({})", row.label, row.id));
    let text = match action {
        TrackAction::Pursue(id) => format!(
            "Work on {}. Then update it with tracking_write, or mark it blocked and say why.",
            named(id)?
        ),
        TrackAction::Align => {
            "Check each row of the scoreboard against the files and commands as they are now. Correct its \
            percent and evidence with tracking_write and merge, downwards too."
                .into()
        }
        TrackAction::Scout => {
            "Research the open rows of the scoreboard without changing any file. Put what you learn in each \
            row's detail and sources."
                .into()
        }
        _ => "Bring the scoreboard up to date, then record a milestone with tracking_checkpoint.".into(),
    };
    let source =
        Some(Source { plugin: ID.into(), label: label.into(), session: None, data: serde_json::Value::Null });
    agent.send(session, Mail { source, ..Mail::new(text, Delivery::Steer) }).await
}
