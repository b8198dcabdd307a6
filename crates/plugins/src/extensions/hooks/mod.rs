//! Hooks in Claude Code's format. A hook can narrow what the agent does, never widen it.

mod answer;
mod file;
mod input;
mod journal;
mod report;
mod run;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, CallView, CommandContext, Config, Fold, Moment, Output, Plugin, PluginRequest, Ruling,
    StepContext, TrustFile,
};
use coppice_protocol::{
    Caller, Check, CommandInfo, CommandOutcome, Context, Error, ErrorCode, Event, EventBody, EventId,
    HOOK_FAILED, HookEvent, HookInfo, HookRequest, Result, SessionId, SessionState, ToolStatus, route,
};
use coppice_store::Session;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::{answer::Answer, file::Hook, run::Occasion};
use crate::setup::new_messages;

const ID: &str = "hooks";
/// Claude Code's name for a subagent with no special role.
const AGENT_TYPE: &str = "general-purpose";
/// How often Stop hooks may keep one turn going.
const MAX_CONTINUATIONS: usize = 8;
const MAX_NOTES: usize = 16;

#[derive(Default)]
pub struct Hooks {
    /// By folder, as of the last message or start of a turn.
    in_force: Mutex<HashMap<PathBuf, Arc<[Hook]>>>,
    /// The sessions that have had a turn in this process.
    started: Mutex<HashSet<SessionId>>,
    /// What hooks said around a session's calls, for its next step.
    pending: Mutex<HashMap<SessionId, Answer>>,
    /// By session, the label and the text of each failure that the chat has yet to show.
    failures: Mutex<HashMap<SessionId, BTreeMap<String, String>>>,
}

/// What hooks had to add to messages that have not yet been answered, perhaps by another process.
#[derive(Default, Serialize, Deserialize)]
struct Notes(Vec<(EventId, String)>);

impl SessionState for Notes {
    const KEY: &'static str = "hook-notes";
}

#[derive(Default)]
struct Progress {
    replied: bool,
    /// No reply has followed the last summary.
    summarized: bool,
    continuations: usize,
}

impl Fold for Progress {
    fn apply(&mut self, event: &Event) {
        match &event.body {
            EventBody::Assistant(_) => (self.replied, self.summarized) = (true, false),
            EventBody::TurnEnd(_) => self.continuations = 0,
            EventBody::Context(it) if it.source == ID && it.label.ends_with("Stop") => {
                self.continuations += 1
            }
            body if body.compaction().is_some() => self.summarized = true,
            _ => {}
        }
    }
}

fn context(event: HookEvent, text: String) -> Context {
    Context { source: ID.into(), label: event.to_string(), text, data: Value::Null }
}

fn joined(texts: Vec<String>) -> Option<String> {
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}

fn halted(reason: &str) -> Error {
    Error::new(ErrorCode::Rejected, format!("A hook ended the turn: {reason}"))
}

impl Hooks {
    async fn reload(&self, agent: &Agent, session: &Session) {
        let folder = Path::new(&session.summary.cwd);
        let hooks = file::Hooks::load(agent, Some(folder), false).await.all;
        self.in_force.lock().insert(folder.into(), hooks.into());
    }

    /// The model reads this too, so it holds neither the command nor its output, where a secret may stand.
    fn note_failure(&self, session: &Session, hook: &HookInfo, cause: &str) {
        let file = Path::new(&hook.path).file_name().unwrap_or_default().to_string_lossy();
        let label = format!("{HOOK_FAILED}{}, {file}:{}", hook.event, hook.line);
        let text =
            format!("The user's hook failed, so it decided nothing.\n{cause}\n/hooks shows what it printed.");
        self.failures.lock().entry(session.summary.id.clone()).or_default().insert(label, text);
    }

    /// A hook that fails in the same way at every call is reported once.
    fn report_failures(&self, step: &StepContext<'_>) -> Vec<Context> {
        let failures = self.failures.lock().remove(&step.session.summary.id).unwrap_or_default();
        failures.into_iter().filter_map(|(label, text)| step.tell(ID, &label, usize::MAX, text)).collect()
    }

    /// `names` are what a matcher is held against.
    async fn fire(
        &self,
        agent: &Arc<Agent>,
        session: &Session,
        event: HookEvent,
        names: &[&str],
        fields: impl FnOnce() -> Value,
    ) -> Answer {
        let all = self.in_force.lock().get(Path::new(&session.summary.cwd)).cloned().unwrap_or_default();
        let mut commands = HashSet::new();
        let hooks: Vec<_> =
            all.iter().filter(|it| it.matches(event, names) && commands.insert(&it.info.command)).collect();
        let Some(Ok(places)) = (!hooks.is_empty()).then(|| agent.places(&session.summary)) else {
            return Answer::default();
        };
        let input = Arc::new(input::complete(fields(), event, session));
        Occasion { agent: agent.clone(), session: session.clone(), places, input }.run_all(hooks).await
    }

    /// Answers with what blocks the call or must be asked, and keeps the rest for the next step.
    async fn around(&self, view: &CallView<'_>, event: HookEvent, output: Option<&Output>) -> Option<Answer> {
        let names = input::names_of(&view.call.name);
        let firing = self.fire(view.agent, view.session, event, &names, || input::of_call(view, output));
        let Answer { blocks, asks, context, halt } = view.cancel.run_until_cancelled(firing).await?;
        if halt.is_some() || !context.is_empty() {
            let mut pending = self.pending.lock();
            let kept = pending.entry(view.session.summary.id.clone()).or_default();
            *kept = std::mem::take(kept).add(Answer { context, halt: halt.clone(), ..Answer::default() });
        }
        Some(Answer { blocks, asks, halt, context: Vec::new() })
    }

    /// SessionStart or SubagentStart, if one is due.
    async fn begin(&self, step: &StepContext<'_>) -> Result<Option<Context>> {
        let summary = &step.session.summary;
        let is_new_here = self.started.lock().insert(summary.id.clone());
        let (event, name) = match step.conversation.fold(|it: &Progress| (it.replied, it.summarized)) {
            _ if summary.parent_agent().is_some() && step.moment == Moment::TurnStart => {
                (HookEvent::SubagentStart, AGENT_TYPE)
            }
            _ if summary.parent_agent().is_some() => return Ok(None),
            (false, _) => (HookEvent::SessionStart, "startup"),
            (_, true) => (HookEvent::SessionStart, "compact"),
            _ if is_new_here => (HookEvent::SessionStart, "resume"),
            _ => return Ok(None),
        };
        let fields = || if event == HookEvent::SessionStart { json!({ "source": name }) } else { json!({}) };
        let names = [name];
        let answer = step.unless_stopped(self.fire(step.agent, step.session, event, &names, fields)).await?;
        match answer.halt {
            Some(reason) => Err(halted(&reason)),
            None => {
                Ok(joined(answer.context)
                    .and_then(|text| step.tell(ID, &event.to_string(), usize::MAX, text)))
            }
        }
    }
}

#[async_trait]
impl Plugin for Hooks {
    fn about(&self) -> About {
        About { id: ID, name: "Hooks", summary: "Runs your commands before and after the agent's steps." }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<file::Settings>(ID).map(drop)
    }

    fn trust_files(&self) -> Vec<TrustFile> {
        file::trust_files()
    }

    async fn admit_message(
        &self,
        agent: &Arc<Agent>,
        session: &Session,
        id: &EventId,
        text: &str,
    ) -> Result<()> {
        self.reload(agent, session).await;
        let answer =
            self.fire(agent, session, HookEvent::UserPromptSubmit, &[], || json!({ "prompt": text })).await;
        if let Some(reason) = joined(answer.blocks).or(answer.halt) {
            return Err(Error::new(ErrorCode::Forbidden, format!("A hook refused the message: {reason}")));
        }
        let Some(note) = joined(answer.context) else { return Ok(()) };
        let keep = |Notes(notes): &mut Notes| {
            notes.retain(|(other, _)| other != id);
            notes.push((id.clone(), note));
            // An idle session has no other message under way.
            let kept =
                if session.summary.activity == coppice_protocol::Activity::Idle { 1 } else { MAX_NOTES };
            notes.drain(..notes.len().saturating_sub(kept));
            Ok(())
        };
        agent.change_state(&session.summary.id, keep).await
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        let pending = self.pending.lock().remove(&step.session.summary.id).unwrap_or_default();
        let mut contexts = Vec::new();
        match (step.moment, pending.halt) {
            (Moment::Idle, _) => return Ok(self.report_failures(step)),
            (Moment::TurnStart, _) => self.reload(step.agent, step.session).await,
            (Moment::Step, Some(reason)) => return Err(halted(&reason)),
            (Moment::Step, None) => {
                contexts.extend(joined(pending.context).map(|it| context(HookEvent::PostToolUse, it)))
            }
        }
        if step.starts_afresh() {
            contexts.extend(self.begin(step).await?);
        }
        for (id, _) in new_messages(step.conversation) {
            let note = step.conversation.state::<Notes>().0.into_iter().find(|(message, _)| message == id);
            contexts.extend(note.map(|(_, text)| context(HookEvent::UserPromptSubmit, text)));
        }
        contexts.extend(self.report_failures(step));
        Ok(contexts)
    }

    async fn guard(&self, view: &CallView<'_>) -> Result<Ruling> {
        let answer = self.around(view, HookEvent::PreToolUse, None).await;
        let answer = answer
            .ok_or_else(|| Error::new(ErrorCode::Cancelled, "the turn was stopped before this call ran."))?;
        match joined(answer.blocks).or(answer.halt) {
            Some(reason) => {
                Err(Error::new(ErrorCode::Forbidden, format!("a hook refused this call. {reason}")))
            }
            None => Ok(joined(answer.asks).map_or(Ruling::Pass, Ruling::Ask)),
        }
    }

    async fn after_call(&self, view: &CallView<'_>, output: &mut Output) {
        if output.status == ToolStatus::Done
            && let Some(answer) = self.around(view, HookEvent::PostToolUse, Some(output)).await
            && let Some(objection) = joined(answer.blocks)
        {
            output.text += &format!("\n\n[The call ran, and then a hook objected: {objection}]");
        }
    }

    async fn before_end(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        let (event, names): (_, &[&str]) = match step.session.summary.parent_agent() {
            Some(_) => (HookEvent::SubagentStop, &[AGENT_TYPE]),
            None => (HookEvent::Stop, &[]),
        };
        let continuations = step.conversation.fold(|progress: &Progress| progress.continuations);
        let fields = || {
            let last = step.conversation.events().iter().rev().find_map(|event| match &event.body {
                EventBody::Assistant(reply) => Some(reply.text()),
                _ => None,
            });
            json!({ "stop_hook_active": continuations > 0, "last_assistant_message": last })
        };
        let answer = self.fire(step.agent, step.session, event, names, fields).await;
        match joined(answer.blocks).filter(|_| answer.halt.is_none()) {
            None => Ok(Vec::new()),
            Some(reason) if continuations == MAX_CONTINUATIONS => Err(Error::new(
                ErrorCode::Rejected,
                format!("A {event} hook still objects after {MAX_CONTINUATIONS} more replies: {reason}"),
            )),
            Some(reason) => {
                Ok(vec![context(event, format!("The user's hook says that you are not done: {reason}"))])
            }
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(ID, "", "Show the hooks and their recent runs")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let text =
            report::summary(report::list(command.agent, Some(command.session.summary.cwd.as_ref())).await);
        Ok(CommandOutcome::Panel { panel: ID.into(), focus: None, text })
    }

    async fn checks(&self, agent: &Arc<Agent>, folder: Option<&Path>) -> Vec<Check> {
        vec![report::check(report::list(agent, folder).await)]
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, HookRequest {
            ListHooks(call) => report::list(agent, call.folder.as_deref().map(Path::new)).await,
        }}
    }
}
