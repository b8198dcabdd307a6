//! One turn of a member. Its message has the same id each time, so its own session says how far it came.

use std::{sync::atomic::Ordering, time::Duration};

use coppice_protocol::{
    Delegation, Delivery, Error, ErrorCode, Event, EventBody, EventId, Finish, Result, SessionId, Source,
    TurnStatus, WORKFLOWS_PLUGIN as ID,
};
use coppice_store::Mail;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::{HOST, Seated, Step};

/// The end of a turn is signalled, so this catches only one that could not be logged.
const POLL: Duration = Duration::from_millis(250);
/// Spread evenly over the time that a member may be silent.
const PROBES: u32 = 2;
const GO_ON: &str =
    "You were interrupted. Go on with this task, and do not repeat what you have already done.";

pub(super) struct Turn<'a> {
    pub step: &'a Step,
    pub seated: &'a Seated,
    pub session: &'a SessionId,
    /// How long the member may be silent.
    pub patience: Duration,
}

/// How the turn at the start of `events` ended, and its replies. `None` while it runs.
fn ending(events: &[Event]) -> Option<(Result<String>, &[Event])> {
    let (at, end) = events.iter().enumerate().find_map(|(at, event)| match &event.body {
        EventBody::TurnEnd(end) => Some((at, end)),
        _ => None,
    })?;
    let last = events[..at].iter().rev().find_map(|event| match &event.body {
        EventBody::Assistant(reply) => Some(reply),
        _ => None,
    });
    // A crash between the last reply and the end of the turn loses nothing.
    let has_answered =
        last.is_some_and(|reply| reply.finish == Finish::Complete && reply.calls().next().is_none());
    let text = || last.map(|reply| reply.text()).unwrap_or_default();
    let outcome = match (end.status, &end.error) {
        (TurnStatus::Completed, _) => Ok(text()),
        (_, Some(error)) => Err(error.clone()),
        _ if has_answered => Ok(text()),
        _ => Err(stopped()),
    };
    Some((outcome, &events[..at]))
}

fn stopped() -> Error {
    Error::new(ErrorCode::Cancelled, "Stopped.")
}

impl Turn<'_> {
    fn message_id(&self, round: u32, part: u32) -> EventId {
        let name = format!("{} {} {} {round} {part}", self.step.run.id, self.step.key(), self.step.attempt);
        format!("w{}", crate::digest(&name)).into()
    }

    /// The member's answer to `text`. `round` tells apart the turns of one step.
    pub async fn take(&self, round: u32, text: &str) -> Result<String> {
        let mut part = 0;
        loop {
            let id = self.message_id(round, part);
            if !self.is_delivered(&id).await? {
                let text = if part == 0 { text.to_owned() } else { format!("{GO_ON}\n\n{text}") };
                self.send(id.clone(), text).await?;
                return self.wait(&id).await;
            }
            match self.read(&id).await? {
                None => return self.wait(&id).await,
                Some(Ok(text)) => return Ok(text),
                Some(Err(_)) => part += 1,
            }
        }
    }

    async fn is_delivered(&self, id: &EventId) -> Result<bool> {
        Ok(!self.step.run.agent.store.events(std::slice::from_ref(id)).await?.is_empty())
    }

    async fn send(&self, id: EventId, text: String) -> Result<()> {
        let run = &self.step.run;
        run.agent.withdraw_mail(self.session, ID).await?;
        let data = run.start.message.clone().map_or(Value::Null, |answers| json!(Delegation { answers }));
        let source = Source { plugin: ID.into(), label: run.preset.name.clone(), session: None, data };
        let mail = Mail::new(run.agent.config()?.mask_keys(text), Delivery::Queue);
        run.agent.send(self.session, Mail { id, source: Some(source), ..mail }).await.map(drop)
    }

    /// Charges the step for a turn that has ended.
    async fn read(&self, id: &EventId) -> Result<Option<Result<String>>> {
        let agent = &self.step.run.agent;
        let head = agent.store.session(self.session).await?.head;
        let events = agent.store.path(&head, Some(id), u32::MAX).await?;
        let Some((outcome, events)) = ending(&events) else { return Ok(None) };
        for event in events {
            if let EventBody::Assistant(reply) = &event.body {
                self.step.charge(&reply.model, reply.usage, event.time);
            }
        }
        self.seated.tokens.store(0, Ordering::Relaxed);
        Ok(Some(outcome))
    }

    /// The person sees it at once, and the member at its next step.
    async fn probe(&self, silence: Duration) {
        let (member, seconds) = (&self.seated.member, silence.as_secs());
        self.step.show(format!("Silent for over {seconds} seconds"));
        let text = format!(
            "You have been silent for {seconds} seconds, and at {} you are stopped. If something holds you up, \
             try another way, or say in your reply what it is.",
            self.patience.as_secs()
        );
        if let Err(error) = self.step.run.send(HOST, member, &text).await {
            tracing::debug!(%error, "a silent member was not probed");
        }
    }

    async fn wait(&self, id: &EventId) -> Result<String> {
        let (run, interval, mut probes) = (&self.step.run, self.patience / (PROBES + 1), 0);
        *self.seated.last_heard.lock() = Instant::now();
        loop {
            let has_ended = timeout(POLL, self.seated.turn_ended.notified()).await.is_ok();
            let is_idle = !has_ended && !run.agent.is_at_work(self.session).await?;
            if (has_ended || is_idle)
                && self.is_delivered(id).await?
                && let Some(outcome) = self.read(id).await?
            {
                return outcome;
            }
            if is_idle {
                return Err(stopped());
            }
            if run.agent.approval(self.session).is_some() {
                *self.seated.last_heard.lock() = Instant::now();
            }
            let silence = self.seated.last_heard.lock().elapsed();
            if silence > self.patience {
                run.stop_member(self.session).await;
                self.read(id).await?;
                let (member, seconds) = (&self.seated.member, self.patience.as_secs());
                let message = format!("{member} has stalled: it did nothing for {seconds} seconds.");
                return Err(Error::new(ErrorCode::Timeout, message));
            }
            if silence > interval * (probes + 1) && probes < PROBES {
                probes += 1;
                self.probe(interval * probes).await;
            } else if silence < interval && std::mem::take(&mut probes) > 0 {
                self.step.show("");
            }
        }
    }
}
