//! The engine as a plugin: its tools, the bounds of a member's role, its mail, and its part in a rewind.

use std::{
    path::Path,
    sync::{Arc, OnceLock, Weak, atomic::Ordering::Relaxed},
};

use async_trait::async_trait;
use coppice_agent::{
    About, Access, Agent, AnyTool, CallView, CommandContext, Config, Conversation, Fold, Halt, Moment,
    Plugin, PluginRequest, RewindPart, Ruling, StepContext, blocking,
};
use coppice_protocol::{
    Caller, Check, CommandInfo, CommandOutcome, Context, Error, ErrorCode, Event, EventBody, FileStatus,
    ListRuns, MAIL_FROM_PERSON, RestoredFile, Result, RunMail, RunStatus, SessionId, SessionState,
    WORKFLOWS_PLUGIN as ID, WorkspaceId,
};
use coppice_store::Session;
use serde_json::Value;

use crate::{
    Run,
    engine::{Registry, Seat, Seated, has_tool},
    news,
    preset::library,
    requests, rewind, swarm, tools,
};

const MAIL: &str = "Mail";

#[derive(Default)]
pub(crate) struct Workflows {
    pub registry: Arc<Registry>,
    /// For the hook that is given none.
    agent: OnceLock<Weak<Agent>>,
}

/// The id of the last mail that the session has logged.
#[derive(Default)]
struct Delivered(u64);

impl Fold for Delivered {
    fn apply(&mut self, event: &Event) {
        if let EventBody::Context(context) = &event.body
            && context.source == ID
        {
            self.0 = context.data.as_u64().unwrap_or(self.0);
        }
    }
}

fn is_member(session: &Session) -> bool {
    session.states.contains_key(Seat::KEY)
}

/// A member's text is quoted, so that it cannot pass for another's.
fn letter(mail: &RunMail) -> String {
    let sender = if mail.from == MAIL_FROM_PERSON { "the user" } else { &mail.from };
    format!("Mail {} from {sender}:\n> {}", mail.id, mail.text.trim().replace('\n', "\n> "))
}

impl Seat {
    fn allows(&self, tool: &str) -> bool {
        let tool = self.aliases.get(tool).map_or(tool, |alias| &alias.tool);
        has_tool(&self.tools, tool)
    }

    fn ruling(&self, call: &CallView<'_>) -> Result<Ruling> {
        let limit = match self.writes.is_empty() {
            true => format!("The role {} changes no files.", self.role),
            false => format!(
                "The role {} writes only to {}, with the file tools.",
                self.role,
                self.writes.join(", ")
            ),
        };
        match call.access {
            Access::Write(path) if !path.starts_with(&call.places.scratch) => {
                let inside = path.starts_with(&call.places.workspace).then(|| call.places.display(path));
                match inside.is_some_and(|path| tools::is_within(&self.writes, &path)) {
                    true => Ok(Ruling::Pass),
                    false => Err(Error::new(ErrorCode::Forbidden, limit)),
                }
            }
            // No pattern can bound what a command writes.
            Access::Command { .. } if !self.writes.iter().any(|scope| scope == "**") => {
                Ok(Ruling::ReadOnly(limit))
            }
            _ => Ok(Ruling::Pass),
        }
    }
}

impl Workflows {
    fn seated(&self, session: &SessionId) -> Option<Arc<Seated>> {
        self.registry.seats.lock().get(session).cloned()
    }
}

impl Seated {
    async fn hear(&self, event: &Event) -> Result<()> {
        *self.last_heard.lock() = tokio::time::Instant::now();
        match &event.body {
            EventBody::TurnEnd(_) => self.turn_ended.notify_one(),
            EventBody::Assistant(reply) => {
                _ = self.tokens.fetch_add(reply.usage.input + reply.usage.output, Relaxed)
            }
            EventBody::Context(context) if context.source == ID && context.label == MAIL => {
                self.run.acknowledge(&self.member, context.data.as_u64().unwrap_or_default()).await?
            }
            EventBody::ToolResult(result) if result.card.exit_code.is_none() => {
                let is_at_home =
                    self.run.state().member(&self.member).is_some_and(|member| member.who.folder.is_none());
                for file in result.card.changes.iter().flat_map(|changes| &changes.files) {
                    if is_at_home
                        && file.status != FileStatus::Deleted
                        && self.run.cwd().join(&file.path).is_file()
                    {
                        self.run.artifact(&file.path, "").await?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

#[async_trait]
impl Plugin for Workflows {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Workflows",
            summary: "Long jobs for teams of agents, with gates, budgets and resume.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<crate::swarm::Settings>(self.about().id).map(drop)
    }

    async fn start(&self, agent: &Arc<Agent>) -> Result<()> {
        _ = self.agent.set(Arc::downgrade(agent));
        if agent.has_window() {
            let own = agent.clone();
            agent.spawn(|_| async move {
                if let Err(error) = reattach(&own).await {
                    tracing::warn!(%error, "a run was not reattached");
                }
            });
        }
        Ok(())
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(tools::WorkflowTool), Arc::new(swarm::WavePlan), Arc::new(swarm::AssignCheck)]
    }

    async fn found_tools(&self, _: &Arc<Agent>, session: &Session) -> Vec<Arc<dyn AnyTool>> {
        if is_member(session) { tools::for_members() } else { Vec::new() }
    }

    fn found_tool_names(&self) -> Vec<String> {
        tools::for_members().iter().map(|tool| tool.name().into()).collect()
    }

    async fn awaited_tool(&self, session: &Session, name: &str) -> Option<Arc<dyn AnyTool>> {
        tools::by_alias(&self.agent.get()?.upgrade()?, session, name).await
    }

    fn withhold(&self, conversation: &Conversation, tools: &mut Vec<Arc<dyn AnyTool>>) {
        let seat = conversation.state::<Seat>();
        if !seat.run.is_empty() {
            tools.retain(|tool| seat.allows(tool.name()));
        }
    }

    async fn guard(&self, call: &CallView<'_>) -> Result<Ruling> {
        match is_member(call.session) {
            true => call.conversation.state::<Seat>().ruling(call),
            false => swarm::require_grade(call).map(|()| Ruling::Pass),
        }
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        match (step.moment, is_member(step.session)) {
            (Moment::TurnStart | Moment::Idle, false) => return news::of_own_runs(step).await,
            (Moment::Idle, _) | (_, false) => return Ok(Vec::new()),
            _ => {}
        }
        let Seat { member, role, prompt, .. } = step.conversation.state();
        let role = format!("You are {member}, with the role {role} in a workflow run.\n\n{prompt}");
        let mut contexts = Vec::from_iter(step.tell(ID, "Role", usize::MAX, role));
        if let Some(seated) = self.seated(&step.session.summary.id) {
            // A crash may have come between the delivery and its record.
            let delivered = step.conversation.fold(|delivered: &Delivered| delivered.0);
            seated.run.acknowledge(&member, delivered).await?;
            let unread = seated.run.unread(&member);
            let text = unread.iter().map(letter).collect::<Vec<_>>().join("\n\n");
            contexts.extend(unread.last().map(|last| Context {
                source: ID.into(),
                label: MAIL.into(),
                text,
                data: last.id.into(),
            }));
        }
        Ok(contexts)
    }

    async fn react(&self, _: &Arc<Agent>, event: &Event) {
        if let Some(seated) = self.seated(&event.session)
            && let Err(error) = seated.hear(event).await
        {
            tracing::warn!(%error, "a member's step is not in the journal");
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        let command = |name: &str, usage: &str, summary: &str| CommandInfo {
            name: name.into(),
            usage: usage.into(),
            summary: summary.into(),
        };
        vec![
            command("workflow", "[PRESET [NAME=VALUE...] [TEXT]]", "Start a workflow, or show the runs"),
            command("swarm", "GOAL", "Split work among agents, with gates and an audit"),
        ]
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        requests::run_command(command).await
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        requests::answer(agent, caller, request.parse()?).await
    }

    async fn checks(&self, agent: &Arc<Agent>, _: Option<&Path>) -> Vec<Check> {
        let config = agent.config_folder().to_owned();
        let presets = blocking(move || Ok(library::describe(&config))).await.unwrap_or_default();
        let problems: Vec<_> = presets.into_iter().filter_map(|preset| Some(preset.error?.message)).collect();
        (!problems.is_empty()).then(|| Check::of(ID, "", problems)).into_iter().collect()
    }

    async fn halt(&self, agent: &Arc<Agent>, session: &SessionId, cause: Halt) -> Result<()> {
        // A member has no runs of its own.
        if agent.plugin::<Self>().is_none() || self.seated(session).is_some() {
            return Ok(());
        }
        rewind::halt(agent, session, cause).await
    }

    async fn rewind_part(
        &self,
        agent: &Arc<Agent>,
        session: &Session,
        withdrawn: &[Event],
    ) -> Result<RewindPart> {
        Ok(RewindPart {
            notes: rewind::notes(agent, &session.summary.id, withdrawn).await?,
            ..RewindPart::default()
        })
    }

    async fn restoring(
        &self,
        agent: &Arc<Agent>,
        workspace: &WorkspaceId,
        files: &[RestoredFile],
        applies: bool,
    ) -> Result<Vec<String>> {
        rewind::restoring(agent, workspace, files, applies).await
    }

    async fn finish(&self, _: &Arc<Agent>) {
        // A run holds the agent, which holds this plugin.
        let last = self.registry.last_opened.lock().take();
        drop(last);
    }
}

/// Resumes the runs that the end of a process interrupted, if their presets ask for that.
async fn reattach(agent: &Arc<Agent>) -> Result<()> {
    for summary in agent.store.runs(&ListRuns { unfinished: true, ..ListRuns::default() }).await? {
        let (config, id) = (agent.config_folder().to_owned(), summary.preset.clone());
        if !blocking(move || library::load(&config, &id)).await.is_ok_and(|(_, preset)| preset.reattach) {
            continue;
        }
        let run = Run::open(agent, &summary.id).await?;
        if summary.status == RunStatus::Paused && run.was_closed() {
            run.write_running().await?;
        }
        run.go_on().await?;
    }
    Ok(())
}
