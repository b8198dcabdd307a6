//! Running the tool calls of one reply: permission, checkpoint, tool, checkpoint, result.

use std::{sync::Arc, time::Instant};

use coppice_db::new_id;
use coppice_protocol::{
    Approval, ApprovalReason, Error, Event, EventBody, EventId, Finish, Permission, Reply, Result, ToolCall,
    ToolCard, ToolResult, ToolStatus, row_key,
};
use coppice_sandbox::Policy;
use coppice_store::excerpt;
use coppice_workspace::{OpenStep, Reach, Step, Workspace};
use futures_util::{StreamExt, stream};
use serde_json::Value;

use crate::{
    Access, AnyTool, BoundedOutput, Call, Conversation, Output, Signal,
    approval::Answer,
    output::MAX_BYTES,
    permission::{self, Verdict},
    run::Log,
    turn::Turn,
};

const MAX_AT_ONCE: usize = 10;
const SUBJECT_CHARS: usize = 200;
const INPUT_CHARS: usize = 4000;
const NOT_STARTED: &str = "Interrupted: the turn was stopped before this call ran.";

pub(crate) fn blank_card(tool: &str) -> ToolCard {
    ToolCard {
        tool: excerpt(tool, SUBJECT_CHARS),
        subject: String::new(),
        input: None,
        status: ToolStatus::Pending,
        exit_code: None,
        changes: None,
        duration_ms: 0,
    }
}

/// Neighbouring calls that change nothing run side by side, all others in order. Results are
/// logged in the order of the calls. Answers whether any call got anywhere.
pub(crate) async fn run_all(turn: &mut Turn<'_>, event: &EventId, reply: &Reply) -> Result<bool> {
    let calls: Vec<_> = reply.calls().collect();
    let tools = turn.tools.clone();
    let concurrent = |call: &ToolCall| tools.iter().any(|tool| tool.name() == call.name && tool.concurrent());
    let mut fruitful = false;
    for batch in calls.chunk_by(|a, b| concurrent(a.1) && concurrent(b.1)).collect::<Vec<_>>() {
        let permission = turn.log.agent.store.controls(&turn.run.session).await?.permission;
        let running = batch.iter().map(|&(block, call)| {
            let cut_short = reply.finish == Finish::Length && block == reply.blocks.len() - 1;
            Running { turn, event, block, call, permission, cut_short, card: blank_card(&call.name) }.finish()
        });
        let results: Vec<_> = stream::iter(running.collect::<Vec<_>>()).buffered(MAX_AT_ONCE).collect().await;
        for result in results {
            fruitful |= result.card.status == ToolStatus::Done;
            turn.log.append(EventBody::ToolResult(result)).await?;
        }
    }
    Ok(fruitful)
}

/// The last reply and the number of its calls that have results, if some have none.
pub(crate) fn unanswered(conversation: &Conversation) -> Option<(Arc<Event>, usize)> {
    let events = conversation.last_turn().iter().rev();
    let answered = events.clone().take_while(|event| matches!(event.body, EventBody::ToolResult(_))).count();
    let event = events.into_iter().nth(answered)?;
    matches!(&event.body, EventBody::Assistant(reply) if reply.calls().count() > answered)
        .then(|| (event.clone(), answered))
}

/// Gives a result to each call of the last reply that has none, so that the next request is valid.
pub(crate) async fn close_unanswered(log: &mut Log) -> Result<()> {
    let Some((event, answered)) = unanswered(&log.conversation) else { return Ok(()) };
    let EventBody::Assistant(reply) = &event.body else { return Ok(()) };
    let places = log.agent.places(&log.session.summary).ok();
    let tools: Vec<_> = log.plugins.iter().flat_map(|plugin| plugin.tools()).collect();
    for (index, (block, call)) in reply.calls().skip(answered).enumerate().collect::<Vec<_>>() {
        let mut card = ToolCard { status: ToolStatus::Interrupted, ..blank_card(&call.name) };
        let prepared = places.as_ref().and_then(|places| {
            find(&tools, call).ok()?.prepare(parse_arguments(call, false).ok()?, places).ok()
        });
        if let Some((intent, _)) = prepared {
            describe(&mut card, &intent);
        }
        let text = match index {
            0 => {
                "Interrupted: Coppice ended during this call. It may have run in part; check before you repeat it."
            }
            _ => NOT_STARTED,
        };
        let row = row_key(&event.id, block);
        let result = ToolResult { call_id: call.id.clone(), text: text.into(), card, row, seen: Vec::new() };
        log.append(EventBody::ToolResult(result)).await?;
    }
    Ok(())
}

fn find<'a>(tools: &'a [Arc<dyn AnyTool>], call: &ToolCall) -> Result<&'a Arc<dyn AnyTool>> {
    tools.iter().find(|tool| tool.name() == call.name).ok_or_else(|| {
        let known = tools.iter().map(|tool| tool.name()).collect::<Vec<_>>().join(", ");
        Error::not_found(format!(
            "Unknown tool \"{}\". The tools are: {known}.",
            excerpt(&call.name, SUBJECT_CHARS)
        ))
    })
}

/// Broken JSON is never repaired: half a file would be written as if it were whole.
fn parse_arguments(call: &ToolCall, cut_short: bool) -> Result<Value> {
    if call.arguments.trim().is_empty() && !cut_short {
        return Ok(Value::Object(serde_json::Map::new()));
    }
    serde_json::from_str(&call.arguments).map_err(|cause| {
        let advice = match cut_short {
            true => "Your reply hit the output limit and was cut off. Send less in one call.",
            false => "Send the call again, complete.",
        };
        Error::invalid(format!("The arguments are not valid JSON ({cause}), so the tool did not run."))
            .with_hint(advice)
    })
}

fn describe(card: &mut ToolCard, intent: &crate::Intent) {
    card.subject = excerpt(&intent.subject, SUBJECT_CHARS);
    if let Access::Command { text, .. } = &intent.access {
        card.input = Some(text.clone());
    }
}

struct Running<'a, 'turn> {
    turn: &'a Turn<'turn>,
    event: &'a EventId,
    block: usize,
    call: &'a ToolCall,
    permission: Permission,
    cut_short: bool,
    card: ToolCard,
}

impl Running<'_, '_> {
    async fn finish(mut self) -> ToolResult {
        let output = self.run().await.unwrap_or_else(|ended| ended);
        let mut text = self.turn.config.mask_keys(output.text);
        if text.len() > MAX_BYTES + 1024 {
            let mut bounded = BoundedOutput::new(&self.turn.places.scratch);
            bounded.push(text.as_bytes());
            text = bounded.finish();
        }
        let mut seen: Vec<_> =
            output.seen.into_iter().map(|(path, id)| (path.to_string_lossy().into(), id)).collect();
        if let Some(changes) = &self.card.changes {
            self.turn.log.agent.signal(Signal::Files(self.turn.log.session.summary.workspace.clone()));
            // What its own command did to a file is no news to the model.
            let changed = changes.files.iter().filter(|_| seen.is_empty()).map(|file| {
                let content = file.after.as_ref().and_then(|version| version.content().cloned());
                (self.turn.places.workspace.join(&file.path).to_string_lossy().into(), content)
            });
            seen.extend(changed.collect::<Vec<_>>());
        }
        let card = ToolCard { status: output.status, exit_code: output.exit_code, ..self.card };
        ToolResult { call_id: self.call.id.clone(), text, card, row: row_key(self.event, self.block), seen }
    }

    /// An `Err` is the output of a call that did not get as far as its tool.
    async fn run(&mut self) -> Result<Output, Output> {
        let Turn { tools, places, config, run, log, .. } = self.turn;
        let prepared = find(tools, self.call)
            .and_then(|tool| Ok((tool, tool.prepare(parse_arguments(self.call, self.cut_short)?, places)?)));
        let (tool, (intent, arguments)) = prepared.inspect_err(|_| {
            self.card.input = Some(self.call.arguments.chars().take(INPUT_CHARS).collect())
        })?;
        describe(&mut self.card, &intent);
        if run.cancel.is_cancelled() {
            return Err(Output::new(ToolStatus::Interrupted, NOT_STARTED));
        }
        self.card.status = ToolStatus::Running;
        self.show(String::new());

        let access = &intent.access;
        let Verdict { ask, permission } =
            permission::judge(access, self.permission, places, self.workspace()).await?;
        if let Some(reason) = ask {
            let note = if let Access::Command { widening, .. } = access {
                widening.justification.clone()
            } else {
                None
            };
            self.approve(access, reason, note).await?;
        }
        let step = self.open_step(access, permission).await?;
        let started = Instant::now();
        let output = async {
            let call = Call {
                path: match access {
                    Access::Read(path) | Access::Write(path) | Access::Command { folder: path, .. } => path,
                    Access::None => &places.workspace,
                },
                policy: self.policy(access, permission).await?,
                hidden: if matches!(access, Access::Read(_)) {
                    permission::hidden(places, permission)
                } else {
                    Vec::new()
                },
                places,
                config,
                conversation: &log.conversation,
                cancel: &run.cancel,
                show: &|output| self.show(config.mask_keys(output)),
            };
            tool.execute(arguments, &call).await
        };
        let mut output = output.await.unwrap_or_else(Output::from);
        self.card.duration_ms = started.elapsed().as_millis() as u64;
        if let Some(step) = step {
            match step.finish().await {
                Ok(changes) => self.card.changes = changes,
                Err(error) => {
                    output.text += &format!("\n[Its changes are not in a checkpoint yet: {}]", error.message)
                }
            }
        }
        Ok(output)
    }

    fn show(&self, output: String) {
        let (session, event) = (self.turn.run.session.clone(), self.event.clone());
        self.turn.log.agent.signal(Signal::Call {
            session,
            event,
            block: self.block,
            card: self.card.clone(),
            output,
        });
    }

    async fn workspace(&self) -> Result<Arc<Workspace>> {
        self.turn.log.agent.workspace(&self.turn.log.session.summary.workspace).await
    }

    async fn approve(
        &self,
        access: &Access,
        reason: ApprovalReason,
        note: Option<String>,
    ) -> Result<(), Output> {
        let subject = match access {
            Access::Command { text, folder, .. } if *folder == self.turn.places.workspace => text.clone(),
            Access::Command { text, folder, .. } => format!("# in {}\n{text}", folder.display()),
            Access::Read(path) | Access::Write(path) => self.turn.places.display(path),
            Access::None => self.card.subject.clone(),
        };
        let why = match (&note, reason) {
            (Some(cause), ApprovalReason::NoCheckpoint) => format!("{reason} ({cause})"),
            _ => reason.to_string(),
        };
        let approval = Approval { id: new_id(), tool: self.card.tool.clone(), reason, subject, note };
        let denied = |text| Err(Output::new(ToolStatus::Denied, text));
        match self.turn.log.agent.ask(self.turn.run, approval).await? {
            Answer::Allowed => Ok(()),
            Answer::Rejected => {
                denied(format!("Denied: the user rejected this call. It needed approval because {why}."))
            }
            Answer::Nobody => denied(format!(
                "Denied: this call needs approval because {why}, and nobody is there to give it."
            )),
            Answer::Stopped => Err(Output::new(ToolStatus::Interrupted, NOT_STARTED)),
        }
    }

    /// Takes the checkpoint before a call that can write. If that fails, the person decides.
    async fn open_step(&self, access: &Access, permission: Permission) -> Result<Option<OpenStep>, Output> {
        let reach = match access {
            Access::Write(path) if !path.starts_with(&self.turn.places.scratch) => Reach::Path(path.clone()),
            Access::Command { .. } if permission != Permission::ReadOnly => Reach::Anything,
            _ => return Ok(None),
        };
        let step = Step {
            session: self.turn.run.session.clone(),
            message: self.turn.message.clone(),
            row: row_key(self.event, self.block),
            label: format!(
                "{} {}",
                self.card.tool,
                excerpt(self.card.input.as_ref().unwrap_or(&self.card.subject), 80)
            ),
            reach,
        };
        // A first checkpoint can take seconds, and Stop must not wait for it. The task runs to its
        // end either way, so the log is never left half written.
        let workspace = self.workspace().await;
        let mut opening = tokio::spawn(async move { workspace?.begin_step(step).await });
        let Some(opened) = self.turn.run.cancel.run_until_cancelled(&mut opening).await else {
            tokio::spawn(async move { Some(opening.await.ok()?.ok()?.finish().await) });
            return Err(Output::new(ToolStatus::Interrupted, NOT_STARTED));
        };
        match opened.map_err(Error::internal)? {
            Ok(step) => Ok(Some(step)),
            Err(error) => self
                .approve(access, ApprovalReason::NoCheckpoint, Some(error.to_string()))
                .await
                .map(|()| None),
        }
    }

    async fn policy(&self, access: &Access, permission: Permission) -> Result<Option<Policy>> {
        if !matches!(access, Access::Command { .. }) || permission == Permission::DangerFullAccess {
            return Ok(None);
        }
        let places = &self.turn.places;
        let root = vec![places.workspace.clone()];
        let (writable, read_only) = match permission {
            Permission::ReadOnly => (Vec::new(), root),
            _ => (root, self.workspace().await?.read_only_paths().await?),
        };
        Ok(Some(Policy {
            caches: !writable.is_empty(),
            writable,
            read_only,
            hidden: permission::hidden(places, permission),
            scratch: places.scratch.clone(),
            network: self.turn.config.network,
        }))
    }
}
