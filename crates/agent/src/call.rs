//! One tool call: permission, checkpoint, tool, checkpoint, result.

use std::time::Instant;

use coppice_protocol::{
    ApprovalReason, Error, EventId, Permission, Result, ToolCall, ToolCard, ToolResult, ToolStatus, row_key,
};
use coppice_sandbox::Policy;
use coppice_store::{Session, excerpt};
use coppice_workspace::{OpenStep, Reach, Step, log_path};

use crate::{
    Access, Agent, BoundedOutput, Call, CallView, Config, Intent, Output, Places, Signal,
    approval::Ask,
    calls::{describe, find, not_started, parse_arguments},
    gate::{self, Pass},
    output::MAX_BYTES,
    permission,
    turn::Turn,
};

const INPUT_CHARS: usize = 4000;
const LABEL_CHARS: usize = 80;

pub(crate) struct Running<'a, 'turn> {
    pub turn: &'a Turn<'turn>,
    pub event: &'a EventId,
    pub block: usize,
    pub call: &'a ToolCall,
    pub permission: Permission,
    pub cut_short: bool,
    pub card: ToolCard,
}

impl Running<'_, '_> {
    /// Also answers whether the tool ends the turn.
    pub async fn finish(mut self) -> (ToolResult, bool) {
        let output = self.run().await.unwrap_or_else(Output::from);
        let mut text = self.turn.config.mask_keys(output.text);
        if text.len() > MAX_BYTES + 1024 {
            let mut bounded = BoundedOutput::new(&self.turn.places.scratch, &self.turn.config);
            bounded.push(text.as_bytes());
            text = bounded.finish();
        }
        let root = &self.turn.places.workspace;
        let seen = output.seen.into_iter().map(|(path, content)| (log_path(root, &path), content)).collect();
        if output.changes.is_some() {
            self.turn.log.agent.signal(Signal::Files(self.turn.log.session.summary.workspace.clone()));
        }
        let Output { status, exit_code, changes, data, images, ends_turn, .. } = output;
        let card = ToolCard { status, exit_code, changes, data, images, ..self.card };
        (
            ToolResult {
                call_id: self.call.id.clone(),
                text,
                card,
                row: row_key(self.event, self.block),
                seen,
            },
            ends_turn,
        )
    }

    async fn run(&mut self) -> Result<Output> {
        let Turn { tools, places, config, run, log, .. } = self.turn;
        let prepared = find(tools, self.call)
            .and_then(|tool| Ok((tool, tool.prepare(parse_arguments(self.call, self.cut_short)?, places)?)));
        let (tool, (intent, arguments)) = prepared.inspect_err(|_| {
            self.card.input = Some(self.call.arguments.chars().take(INPUT_CHARS).collect())
        })?;
        describe(&mut self.card, &intent);
        if let (Access::External { .. }, Some(arguments)) = (&intent.access, &intent.proposal) {
            self.card.input = Some(arguments.trim().chars().take(INPUT_CHARS).collect());
        }
        if run.cancel.is_cancelled() {
            return Err(not_started());
        }
        self.card.status = ToolStatus::Running;
        self.show(String::new());

        let access = &intent.access;
        let view = CallView {
            agent: &log.agent,
            session: &log.session,
            places,
            conversation: &log.conversation,
            call: self.call,
            access,
            cancel: &run.cancel,
        };
        self.permission = log.capped(self.permission).await?;
        let Pass { permission, approvals } = gate::pass(self.turn, &view, &intent, self.permission).await?;
        let step = self.open_step(&intent, permission).await?;
        let started = Instant::now();
        let output = async {
            let call = Call {
                agent: &log.agent,
                session: &log.session,
                permission,
                step: self.step(Reach::Anything),
                run,
                tool: &self.card.tool,
                approvals,
                tools,
                path: access.path().unwrap_or(&places.workspace),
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
        for plugin in &log.plugins {
            plugin.after_call(&view, &mut output).await;
        }
        if let Some(step) = step {
            match step.finish().await {
                Ok(None) => {}
                Ok(Some(mut changes)) => {
                    // Those of the further steps that the tool logged itself.
                    output.changes.take().into_iter().for_each(|own| changes.absorb(own));
                    output.changes = Some(changes);
                }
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

    fn step(&self, reach: Reach) -> Step {
        let subject = excerpt(self.card.input.as_ref().unwrap_or(&self.card.subject), LABEL_CHARS);
        Step {
            session: self.turn.run.session.clone(),
            message: self.turn.message.clone(),
            row: row_key(self.event, self.block),
            label: format!("{} {subject}", self.card.tool),
            reach,
        }
    }

    /// Takes the checkpoint before a call that can write. If that fails, the person decides.
    async fn open_step(&self, intent: &Intent, permission: Permission) -> Result<Option<OpenStep>> {
        let reach = match &intent.access {
            Access::Write(path) if !path.starts_with(&self.turn.places.scratch) => Reach::Path(path.clone()),
            Access::Command { .. } if permission != Permission::ReadOnly => Reach::Anything,
            Access::External { read_only: false } => Reach::Anything,
            _ => return Ok(None),
        };
        let step = self.step(reach);
        // A first checkpoint can take seconds, and Stop must not wait for it. The task runs to its
        // end either way, so the log is never left half written.
        let log = &self.turn.log;
        let workspace = log.agent.workspace_for(&log.session.summary.workspace, &step).await;
        let mut opening = tokio::spawn(async move { workspace?.begin_step(step).await });
        let Some(opened) = self.turn.run.cancel.run_until_cancelled(&mut opening).await else {
            tokio::spawn(async move { Some(opening.await.ok()?.ok()?.finish().await) });
            return Err(not_started());
        };
        match opened.map_err(Error::internal)? {
            Ok(step) => Ok(Some(step)),
            Err(error) => {
                let ask = Ask::new(ApprovalReason::NoCheckpoint, intent.shown(&self.turn.places));
                let ask = Ask { note: Some(error.to_string()), ..ask };
                self.turn.log.agent.ask(self.turn.run, &self.card.tool, ask).await.map(|()| None)
            }
        }
    }

    async fn policy(&self, access: &Access, permission: Permission) -> Result<Option<Policy>> {
        if !matches!(access, Access::Command { .. }) || permission == Permission::DangerFullAccess {
            return Ok(None);
        }
        let Turn { log, places, config, .. } = self.turn;
        log.agent.sandbox_policy(&log.session, places, config, permission).await.map(Some)
    }
}

impl Agent {
    /// How a command of this session is confined.
    pub async fn sandbox_policy(
        &self,
        session: &Session,
        places: &Places,
        config: &Config,
        permission: Permission,
    ) -> Result<Policy> {
        let root = vec![places.workspace.clone()];
        let (writable, read_only) = match permission {
            Permission::ReadOnly => (Vec::new(), root),
            _ => (root, self.workspace(&session.summary.workspace).await?.read_only_paths().await?),
        };
        Ok(Policy {
            caches: !writable.is_empty(),
            writable,
            read_only,
            hidden: permission::hidden(places, permission),
            scratch: places.scratch.clone(),
            network: config.network,
            stand_in: None,
        })
    }
}
