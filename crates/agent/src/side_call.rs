//! A request outside the conversation: a title, a summary, a verdict.

use std::time::Duration;

use coppice_llm::{Delta, Prompt};
use coppice_protocol::{Effort, Error, ErrorCode, Finish, ModelChoice, Reply, Result, SessionId, Usage};
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use crate::{Agent, Model};

/// Generous, so that the cap cuts only a reply that has run away.
const BYTES_PER_TOKEN: usize = 8;
/// Providers count thoughts against the cap, and some models think even when told not to.
const THOUGHT_TOKENS: u64 = 24_000;
const UNWANTED_THOUGHT_TOKENS: u64 = 2000;
/// Any model takes a cap up to this.
const SMALL_CAP: u64 = 4096;

pub struct SideCall<'a> {
    /// What its usage is booked under.
    pub purpose: &'a str,
    pub session: Option<&'a SessionId>,
    /// Tried in order, once each.
    pub routes: &'a [ModelChoice],
    pub system: &'a str,
    pub text: &'a str,
    /// Of the answer, without thoughts.
    pub max_tokens: usize,
    /// For each request.
    pub timeout: Duration,
    pub cancel: &'a CancellationToken,
}

pub struct SideAnswer<T> {
    pub value: T,
    pub model: ModelChoice,
    pub usage: Usage,
    /// The routes that failed before it.
    pub failures: Vec<(ModelChoice, Error)>,
}

/// What the provider is told. Servers refuse a cap that does not fit in the window beside the request.
fn cap(answer: u64, model: &Model) -> Option<u64> {
    let thoughts =
        if model.choice.effort == Some(Effort::Off) { UNWANTED_THOUGHT_TOKENS } else { THOUGHT_TOKENS };
    let wanted = answer + thoughts;
    match model.facts.context_window {
        Some(window) => Some(wanted.min(window / 4).max(answer)),
        None => (wanted <= SMALL_CAP).then_some(wanted),
    }
}

fn unusable(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::Rejected, format!("The model's answer {why}."))
}

impl Agent {
    /// An empty or cut-off answer is a failure. When every route fails, the error is the last one's.
    pub async fn side_call(&self, call: &SideCall<'_>) -> Result<SideAnswer<String>> {
        self.side_call_with(call, |text| Ok(text.trim().to_owned())).await
    }

    /// The answer may stand in a code fence.
    pub async fn side_call_json<T: DeserializeOwned>(&self, call: &SideCall<'_>) -> Result<SideAnswer<T>> {
        self.side_call_with(call, |text| {
            let fenced =
                text.trim().strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
            serde_json::from_str(fenced.unwrap_or(text)).map_err(|cause| cause.to_string())
        })
        .await
    }

    /// Each route gets one chance to repair an answer that `read` refuses.
    pub async fn side_call_with<T>(
        &self,
        call: &SideCall<'_>,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<SideAnswer<T>> {
        let mut failures = Vec::new();
        for route in call.routes {
            match self.try_route(call, route, &read).await {
                Ok((value, reply)) => {
                    return Ok(SideAnswer { value, model: reply.model, usage: reply.usage, failures });
                }
                Err(error) if call.cancel.is_cancelled() => return Err(error),
                Err(error) => failures.push((route.clone(), error)),
            }
        }
        Err(failures
            .pop()
            .map_or_else(|| Error::new(ErrorCode::NoModel, "No model is set up."), |last| last.1))
    }

    async fn try_route<T>(
        &self,
        call: &SideCall<'_>,
        route: &ModelChoice,
        read: &impl Fn(&str) -> Result<T, String>,
    ) -> Result<(T, Reply)> {
        if route.is_guest() {
            return Err(Error::new(
                ErrorCode::NoModel,
                "This needs a model, and a guest agent only runs turns.",
            )
            .with_hint("Choose a model with /model."));
        }
        let config = self.config()?;
        let model = config.model(Some(route))?;
        let cap = cap(call.max_tokens as u64, &model);
        let mut prompt = Prompt::capped(&model.endpoint, &model.choice, call.system, &[], cap)
            .within(model.facts.context_window);
        prompt.push_user(&config.mask_keys(call.text.to_owned()));
        let mut reply = self.exchange(call, &prompt, &model.choice).await?;
        let fault = match read(&reply.text()) {
            Ok(value) => return Ok((value, reply)),
            Err(fault) => fault,
        };
        prompt.push_reply(&reply);
        prompt.push_user(&format!("That cannot be read: {fault}. Answer again, in the required form only."));
        let first_try = reply.usage;
        reply = self.exchange(call, &prompt, &model.choice).await?;
        reply.usage += first_try;
        Ok((read(&reply.text()).map_err(|fault| unusable(format_args!("cannot be read: {fault}")))?, reply))
    }

    async fn exchange(&self, call: &SideCall<'_>, prompt: &Prompt, model: &ModelChoice) -> Result<Reply> {
        let (stop, mut bytes) = (call.cancel.child_token(), 0);
        let mut count = |delta: Delta<'_>| {
            if let Delta::Text { text, .. } = delta {
                bytes += text.len();
                if bytes > call.max_tokens * BYTES_PER_TOKEN {
                    stop.cancel();
                }
            }
        };
        let outcome = tokio::time::timeout(call.timeout, self.client.stream(prompt, &stop, &mut count)).await;
        let outcome = outcome.map_err(|_| Error {
            code: ErrorCode::Timeout,
            ..unusable(format_args!("took more than {:?}", call.timeout))
        })?;
        let usage = outcome.as_ref().map_or_else(|failure| failure.usage, |reply| reply.usage);
        self.store.book(call.session, call.purpose, model, usage).await?;
        match outcome {
            _ if stop.is_cancelled() && !call.cancel.is_cancelled() => Err(unusable("was too long")),
            Err(failure) => Err(failure.error),
            Ok(reply) if reply.finish != Finish::Complete => Err(unusable("was cut off")),
            Ok(reply) if reply.text().trim().is_empty() => Err(unusable("was empty")),
            Ok(reply) => Ok(reply),
        }
    }
}
