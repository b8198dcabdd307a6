//! Steps that ask a model: a member's turn, or a side call.

use std::time::Duration;

use coppice_agent::{SideCall, estimate_tokens};
use coppice_db::now;
use coppice_protocol::{Error, ErrorCode, ModelChoice, Result, RunStepKind, Timestamp, Usage};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Name, Step, Who, journal::Plan, step::Entered, turns::Turn};
use crate::preset::{
    Scope,
    schema::{mismatch, read_json},
};

/// A member's chances to give a reply that can be used.
const TRIES: u32 = 3;
const SILENT_SECONDS: usize = 1800;
const SIDE_CALL_SECONDS: usize = 300;
const SIDE_CALL_TOKENS: usize = 32_000;
/// After a side call's failure that may pass.
const BACKOFF: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];

/// Its error goes back to the model.
type Validate<'a> = &'a (dyn Fn(&Value) -> Result<(), String> + Sync);

/// A request to a model. With a schema the answer is the JSON that it gives, and else a string.
#[derive(Clone)]
pub struct Ask<'a> {
    pub who: Who,
    pub prompt: String,
    /// By default the role's `reply`.
    pub schema: Option<Value>,
    pub validate: Option<Validate<'a>>,
}

impl<'a> Ask<'a> {
    pub fn new(who: Who, prompt: impl Into<String>) -> Self {
        Self { who, prompt: prompt.into(), schema: None, validate: None }
    }

    /// For a side call, or for the one member of a role.
    pub fn role(role: &str, prompt: impl Into<String>) -> Self {
        Self::new(Who::new(role, role), prompt)
    }

    #[must_use]
    pub fn schema(self, schema: Value) -> Self {
        Self { schema: Some(schema), ..self }
    }

    #[must_use]
    pub fn validate(self, validate: Validate<'a>) -> Self {
        Self { validate: Some(validate), ..self }
    }

    /// What the model is told of the form of its answer.
    fn form(&self) -> String {
        let told = |schema: &Value| {
            format!("\n\nYour final reply must be one JSON value that fits this schema:\n{schema}")
        };
        self.schema.as_ref().map(told).unwrap_or_default()
    }

    fn read(&self, text: &str) -> Result<Value, String> {
        let value = match &self.schema {
            None => text.trim().into(),
            Some(schema) => {
                let value = read_json(text)?;
                mismatch(schema, &value).map_or(Ok(value), Err)?
            }
        };
        self.validate.map_or(Ok(()), |validate| validate(&value)).map(|()| value)
    }
}

impl Step {
    pub(super) fn charge(&self, model: &ModelChoice, usage: Usage, time: Timestamp) {
        let cost = self.run.agent.config().ok().and_then(|config| config.facts(model).cost(usage, time));
        let mut receipt = self.receipt.lock();
        receipt.tokens += usage.input + usage.output;
        receipt.dollars += cost.unwrap_or_default();
    }

    /// With its role's schema, and with the role's patience or else `seconds`.
    fn for_role<'a>(&self, ask: Ask<'a>, seconds: usize) -> Result<(Ask<'a>, Duration)> {
        let role = self.run.role(&ask.who.role)?;
        let seconds = Scope::of(&self.run).number(&role.patience_seconds, seconds)?;
        Ok((
            Ask { schema: ask.schema.or_else(|| role.reply.clone()), ..ask },
            Duration::from_secs(seconds as u64),
        ))
    }

    /// A turn of a member, who is hired if need be, and gets its unread mail with it.
    pub async fn ask(&self, name: impl Into<Name>, ask: Ask<'_>) -> Result<Value> {
        let plan =
            Plan { member: Some(ask.who.member.clone()), ..self.plan(name.into(), RunStepKind::Agent) };
        Box::pin(self.ask_member(plan, ask)).await
    }

    async fn ask_member(&self, plan: Plan, ask: Ask<'_>) -> Result<Value> {
        self.run.hire(&ask.who).await?;
        match self.enter(plan).await? {
            Entered::Known(result) => result,
            Entered::Fresh(step) => {
                let member = ask.who.member.clone();
                let result = step.converse(ask).await;
                let is_fired = self.run.state().member(&member).is_some_and(|member| member.fired);
                let fired = || Error::not_found(format!("{member} was fired."));
                step.leave(result.map_err(|error| if is_fired { fired() } else { error })).await
            }
        }
    }

    async fn converse(&self, ask: Ask<'_>) -> Result<Value> {
        let hired = || {
            let state = self.run.state();
            let member = state.member(&ask.who.member).filter(|member| !member.fired);
            member
                .map(|it| (it.who.clone(), it.session.clone()))
                .ok_or_else(|| Error::internal("No such member."))
        };
        let (who, session) = hired()?;
        let seated = self.run.seated(&who.member, &session);
        let _its_turn = seated.turn.lock().await;
        hired()?;
        self.run.prepare_member(&who, &session).await?;
        let (ask, patience) = self.for_role(Ask { who, ..ask }, SILENT_SECONDS)?;
        let turn = Turn { step: self, seated: &seated, session: &session, patience };
        let (mut text, mut fault) = (ask.prompt.clone() + &ask.form(), String::new());
        for round in 0..TRIES {
            fault = match ask.read(&turn.take(round, &text).await?) {
                Ok(value) => return Ok(value),
                Err(fault) => fault,
            };
            text =
                format!("That reply cannot be used: {fault}. Put it right and answer again.{}", ask.form());
        }
        let message = format!("{} gave no usable reply in {TRIES} tries: {fault}.", ask.who.member);
        Err(Error::new(ErrorCode::Rejected, message))
    }

    /// One request with the role's prompt as its system prompt: no session, no tools and no memory.
    /// The model has one chance to repair an answer that is refused.
    pub async fn side_call(&self, name: impl Into<Name>, ask: Ask<'_>) -> Result<Value> {
        let plan = self.plan(name.into(), RunStepKind::SideCall);
        self.perform(plan, |step| Box::pin(async move { step.call_model(ask).await })).await
    }

    async fn call_model(&self, ask: Ask<'_>) -> Result<Value> {
        let (run, session) = (&self.run, self.run.session().await?);
        let (ask, timeout) = self.for_role(ask, SIDE_CALL_SECONDS)?;
        let route = run.agent.config()?.model(run.route(&ask.who, &session)?.as_ref())?.choice;
        let call = SideCall {
            purpose: coppice_protocol::WORKFLOWS_PLUGIN,
            session: Some(&session.summary.id),
            routes: &[route],
            system: &(run.role_prompt(&ask.who) + &ask.form()),
            text: &ask.prompt,
            max_tokens: SIDE_CALL_TOKENS,
            timeout,
            cancel: &CancellationToken::new(),
        };
        let mut waits = BACKOFF.into_iter();
        loop {
            use ErrorCode::{Network, RateLimit, Server, StreamCut};
            // A call that fails reports no usage, so its replies count by an estimate.
            let before = self.receipt.lock().tokens;
            let read = |text: &str| {
                let tokens: u64 = [call.system, call.text, text].into_iter().map(estimate_tokens).sum();
                self.receipt.lock().tokens += tokens;
                ask.read(text)
            };
            match (run.agent.side_call_with(&call, read).await, waits.next()) {
                (Ok(answer), _) => {
                    self.receipt.lock().tokens = before;
                    self.charge(&answer.model, answer.usage, now());
                    return Ok(answer.value);
                }
                (Err(Error { code: Network | RateLimit | Server | StreamCut, .. }), Some(wait)) => {
                    tokio::time::sleep(wait).await
                }
                (Err(error), _) => return Err(error),
            }
        }
    }
}
