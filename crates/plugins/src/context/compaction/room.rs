//! Making room before a request: a summary of the older messages, then trimmed results, then a
//! summary of everything.

use std::ops::Range;

use coppice_agent::{Conversation, Room, Summary, Surface, both_ends};
use coppice_protocol::{
    CompactionSettings, Error, ErrorCode, EventBody, Reshape, Result, RouteFailure, Summarising,
    SummaryAuthor, SummaryCause, SummaryLaw, SurfaceChange,
};

use super::{
    digest::digest,
    ladder::{self, Ladder, share},
    summarise::Job,
};

/// From here on the next request may well be refused, so nothing waits and a digest will do.
const URGENT: f64 = 0.92;
const URGENT_RETAIN: f64 = 0.05;
const LEAST_RESULT_BYTES: usize = 1024;
const REQUEST_BYTES: usize = 4000;
const REQUEST_HEADING: &str = "## The user's request in this turn, word for word";
const RELAYED_HEADING: &str = "## The request in this turn, which the user did not type, word for word";

pub fn job<'a>(
    room: &Room<'a>,
    settings: &'a CompactionSettings,
    law: SummaryLaw,
    wish: &'a str,
) -> Result<Job<'a>> {
    let own = &room.model.choice;
    let window = super::window(&*room.agent.config()?, room.conversation, own);
    Ok(Job {
        agent: room.agent,
        session: &room.session.summary.id,
        settings,
        own,
        window,
        law,
        wish,
        cancel: room.cancel,
    })
}

pub async fn make(room: &Room<'_>, settings: &CompactionSettings) -> Result<Option<Reshape>> {
    let (conversation, surface) = (room.conversation, room.conversation.surface());
    let mut job = job(room, settings, SummaryLaw::Maximum, "")?;
    let (tokens, tiers) = (surface.tokens(), settings.active_tiers());
    let Some(window) = job.window.into_iter().chain(room.overflow.then_some(tokens)).min() else {
        return Ok(None);
    };
    let urgent =
        room.overflow || tiers.last().is_some_and(|top| tokens >= share(window, URGENT.max(top.ratio)));
    let (retain, cause) = match conversation.fold(|ladder: &Ladder| ladder.due(tiers, tokens, window)) {
        _ if room.overflow => (URGENT_RETAIN, SummaryCause::Overflow { model: job.own.clone() }),
        Some(tier) => {
            job.law = tier.law;
            (tier.retain_ratio, SummaryCause::Tier { ratio: tier.ratio })
        }
        None if urgent => (URGENT_RETAIN, SummaryCause::Tier { ratio: URGENT }),
        None => return Ok(None),
    };
    let answered = 0..ladder::unanswered(surface);
    // The new message is too long by itself, and no summary would help.
    if job.window.is_some_and(|window| tokens.saturating_sub(surface.tokens_in(answered.clone())) >= window) {
        return Ok(None);
    }
    if let Some(older) = ladder::older(conversation, share(window, retain), window)
        && (!urgent
            || tokens.saturating_sub(surface.tokens_in(older.clone())) < share(window, URGENT) * 9 / 10
            || trim(surface).is_none())
    {
        match cover(&job, conversation, older, cause.clone(), urgent).await? {
            Ok(reshape) => return Ok(Some(reshape)),
            Err(failures) if !urgent => return surface.measure(SurfaceChange::Failed { failures }).map(Some),
            Err(_) => {}
        }
    }
    if let Some(trim) = urgent.then(|| trim(surface)).flatten() {
        return surface.measure(trim).map(Some);
    }
    if !room.overflow || answered.is_empty() {
        return Ok(None);
    }
    Ok(cover(&job, conversation, answered, cause, true).await?.ok())
}

/// Halves the longest tool results.
fn trim(surface: &Surface) -> Option<SurfaceChange> {
    let lengths =
        || surface.blocks().iter().filter(|block| block.is_result()).map(|block| (block, block.text().len()));
    let bytes = lengths().map(|(_, length)| length / 2).max().filter(|bytes| *bytes >= LEAST_RESULT_BYTES)?;
    let long = lengths().filter(|(_, length)| *length > bytes + 256);
    Some(SurfaceChange::Trim { results: long.map(|(block, _)| block.event.id.clone()).collect(), bytes })
}

/// A summary of the blocks in `range`, or why no route gave one. With `or_digest`, a digest stands in.
pub async fn cover(
    job: &Job<'_>,
    conversation: &Conversation,
    range: Range<usize>,
    cause: SummaryCause,
    or_digest: bool,
) -> Result<Result<Reshape, Vec<RouteFailure>>> {
    let surface = conversation.surface();
    let (span, blocks) = (surface.span(range.clone())?, &surface.blocks()[range.clone()]);
    let announce = |busy| job.agent.publish(&Summarising { session: job.session.clone(), busy });
    announce(true);
    let outcome = job.run(blocks).await;
    announce(false);
    let (written, mut failures) = outcome?;
    let request = open_request(conversation, range.end).unwrap_or_default();
    let replace = |text: &str, author, failures: &[RouteFailure]| {
        let text = text.to_owned() + &request;
        surface.replace(&span, Summary { text, author, cause: cause.clone(), failures: failures.into() })
    };
    if let Some((text, author)) = written {
        let model = if let SummaryAuthor::Model { model, .. } = &author { model } else { job.own }.clone();
        match replace(&text, author, &failures) {
            Ok(reshape) => return Ok(Ok(reshape)),
            Err(error) => failures.push(RouteFailure { model, error }),
        }
    }
    if !or_digest {
        return Ok(Err(failures));
    }
    let bytes = span.tokens.min(job.window.unwrap_or(u64::MAX) / 2).min(job.settings.max_tokens * 4);
    let text = digest(blocks, bytes as usize);
    Ok(replace(&text, SummaryAuthor::Digest, &failures).map_err(|_| failures))
}

/// However many summaries a long turn goes through, the message that opened it is not paraphrased.
fn open_request(conversation: &Conversation, kept_from: usize) -> Option<String> {
    let turn = conversation.last_turn();
    let EventBody::User(message) = &turn.first()?.body else { return None };
    let is_kept = conversation.surface().position(&turn[0].id).is_some_and(|at| at >= kept_from);
    let has_ended = turn.iter().rev().any(|event| matches!(event.body, EventBody::TurnEnd(_)));
    let heading = match &message.source {
        None => REQUEST_HEADING,
        Some(source) if source.is_request() => RELAYED_HEADING,
        Some(_) => return None,
    };
    (!is_kept && !has_ended).then(|| format!("\n\n{heading}\n{}", both_ends(&message.text, REQUEST_BYTES)))
}

pub fn no_summary(failures: Vec<RouteFailure>) -> Error {
    let code = failures.last().map_or(ErrorCode::Rejected, |last| last.error.code);
    let hint = failures.last().and_then(|last| last.error.hint.clone());
    let message = Reshape { change: SurfaceChange::Failed { failures }, before: 0, after: 0 }.to_string();
    Error { code, message, hint }
}
