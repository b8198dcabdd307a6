//! A reply that a plugin writes in the place of a model.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use coppice_db::new_id;
use coppice_protocol::{
    Block, Error, ErrorCode, Event, EventBody, EventId, Finish, ModelChoice, Reply, Result, Usage,
};

use crate::{
    DeltaKind, Moment, Signal, StepContext,
    run::Log,
    turn::{Turn, stopped},
};

/// Slow enough to follow by eye.
const BEFORE_REPLY: Duration = Duration::from_millis(250);
const BETWEEN_PIECES: Duration = Duration::from_millis(16);
const PIECE_CHARS: usize = 5;

pub(crate) async fn reply(turn: &mut Turn<'_>, model: ModelChoice) -> Result<Arc<Event>> {
    let Log { agent, session, conversation, plugins } = &*turn.log;
    let step = StepContext { agent, session, moment: Moment::Step, places: &turn.places, conversation };
    let blocks = plugins.iter().find_map(|plugin| plugin.script(&step)).ok_or_else(|| {
        Error::new(ErrorCode::NoModel, "The tour is switched off.").with_hint("Choose a model with /model.")
    })?;
    let (event, started): (EventId, _) = (new_id(), Instant::now());
    let stream = async {
        tokio::time::sleep(BEFORE_REPLY).await;
        for (block, content) in blocks.iter().enumerate() {
            let (kind, letters): (_, Vec<char>) = match content {
                Block::Text { text } => (DeltaKind::Text, text.chars().collect()),
                Block::Thought { text, .. } => (DeltaKind::Thought, text.chars().collect()),
                _ => continue,
            };
            for piece in letters.chunks(PIECE_CHARS) {
                let (session, event, text) =
                    (session.summary.id.clone(), event.clone(), piece.iter().collect());
                agent.signal(Signal::Delta { session, event, block, kind, text });
                tokio::time::sleep(BETWEEN_PIECES).await;
            }
        }
    };
    turn.run.cancel.run_until_cancelled(stream).await.ok_or_else(stopped)?;
    let reply = Reply {
        model,
        blocks,
        finish: Finish::Complete,
        usage: Usage::default(),
        first_token_ms: BEFORE_REPLY.as_millis() as u64,
        duration_ms: started.elapsed().as_millis() as u64,
    };
    turn.log.append_as(event, EventBody::Assistant(reply)).await
}
