//! The progress scoreboard. The board is a session state, so it follows a rewind and a fork.

mod actions;
mod briefing;
mod evidence;
mod play;
mod rules;
mod tools;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, CommandContext, Config, Halt, Plugin, PluginRequest, Priority, RewindPart,
    Rewound, StepContext,
};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Context, Delivery, Event, EventBody, OpenQuestions, PlanMode,
    Result, Scoreboard, ScoreboardRequest, ScoreboardView, SessionId, TrackAction, TrackListing, TurnStatus,
    route,
};
use coppice_store::{Mail, Session};
use serde_json::Value;

const ID: &str = "scoreboard";
const USAGE: &str = "[MESSAGE | show | list | pursue ROW | delegate ROW | align | scout | milestone | play | pause | dismiss [ROW] | reopen]";

pub struct Tracking;

#[async_trait]
impl Plugin for Tracking {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Scoreboard",
            summary: "Tracks progress across turns, with checked evidence and milestones.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<play::Budget>(ID).map(drop)
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(tools::TrackingWrite), Arc::new(tools::TrackingCheckpoint)]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("track", USAGE, "Have the agent keep a scoreboard of its progress")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let (agent, session) = (command.agent, &command.session.summary.id);
        let message = match (command.arguments.to_lowercase().as_str(), actions::parse(command.arguments)) {
            ("list", _) => return Ok(CommandOutcome::Notice { text: listing(&tracks(agent).await?) }),
            ("show", _) => None,
            (_, Some(action @ TrackAction::Delegate(_))) => {
                actions::act(agent, session, action).await?;
                let text = "A subagent works on the row, and will report to this session.".into();
                return Ok(CommandOutcome::Notice { text });
            }
            (_, Some(action)) => actions::act(agent, session, action).await?,
            (text, None) => {
                // Before the state changes, so that a refused message leaves nothing behind.
                agent.config()?.model(command.session.model.as_ref())?;
                let ask = |board: &mut Scoreboard| {
                    board.recitals += 1;
                    Ok(())
                };
                agent.change_state(session, ask).await?;
                let text =
                    if text.is_empty() { "Bring the scoreboard up to date." } else { command.arguments };
                Some(agent.send(session, Mail::new(text, Delivery::Steer)).await?)
            }
        };
        Ok(match message {
            Some(message) => CommandOutcome::Turn { message },
            None => CommandOutcome::Notice { text: briefing::report(&view(agent, session).await?) },
        })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, ScoreboardRequest {
            GetScoreboard(call) => view(agent, &call.session).await?,
            ListTracks(_) => tracks(agent).await?,
            ActOnTrack(call) => {
                caller.must_be_person()?;
                actions::act(agent, &call.session, call.action).await?
            },
        }}
    }

    fn priority(&self) -> Priority {
        Priority::Low
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        Ok(briefing::news(step).await)
    }

    async fn react(&self, agent: &Arc<Agent>, event: &Event) {
        if matches!(&event.body, EventBody::TurnEnd(end) if end.status != TurnStatus::Completed)
            && let Err(error) = play::interrupt(agent, &event.session).await
        {
            tracing::warn!(%error, "play mode missed the end of a turn");
        }
    }

    async fn halt(&self, agent: &Arc<Agent>, session: &SessionId, cause: Halt) -> Result<()> {
        if cause == Halt::Stop { play::interrupt(agent, session).await } else { Ok(()) }
    }

    async fn rewound(&self, agent: &Arc<Agent>, rewound: &Rewound<'_>) -> Result<()> {
        play::pause(agent, &rewound.session.summary.id).await.map(drop)
    }

    /// Already at the preview, which a further turn would put out of date.
    async fn rewind_part(&self, agent: &Arc<Agent>, session: &Session, _: &[Event]) -> Result<RewindPart> {
        let note =
            play::pause(agent, &session.summary.id).await?.then(|| "Play mode is now switched off.".into());
        Ok(RewindPart { notes: note.into_iter().collect(), ..RewindPart::default() })
    }
}

async fn view(agent: &Agent, session: &SessionId) -> Result<ScoreboardView> {
    let summary = agent.store.session(session).await?.summary;
    let mut board = agent.store.state::<Scoreboard>(session).await?;
    evidence::age(agent, &summary, &mut board.rows).await;
    let mut commits = None;
    if let Some(last) = board.milestones.last().filter(|last| last.head.is_some() || last.branch.is_some()) {
        let range = last.head.as_ref().map_or("HEAD".into(), |head| format!("{head}..HEAD"));
        let count =
            evidence::ask_git(&summary.cwd, &["rev-list", "--count", "--end-of-options", &range, "--"]).await;
        commits = count.and_then(|count| count.parse().ok());
    }
    Ok(ScoreboardView { board, commits, play: play::state(agent, session).await? })
}

/// Play mode must not talk over a question or a plan that the person has yet to answer.
async fn waits_for_person(agent: &Agent, session: &SessionId) -> Result<bool> {
    Ok(!agent.store.state::<OpenQuestions>(session).await?.questions.is_empty()
        || agent.store.state::<PlanMode>(session).await?.proposal.is_some())
}

async fn tracks(agent: &Agent) -> Result<Vec<TrackListing>> {
    let mut tracks = Vec::new();
    for session in agent.store.sessions().await? {
        let board = agent.store.state::<Scoreboard>(&session.id).await?;
        tracks.extend((!board.rows.is_empty()).then(|| TrackListing {
            session: session.id,
            title: session.title,
            cwd: session.cwd,
            percent: board.percent(),
            rows: board.rows.len(),
            open_rows: board.open_rows(),
            dismissed: board.dismissed,
        }));
    }
    Ok(tracks)
}

fn listing(tracks: &[TrackListing]) -> String {
    let line = |it: &TrackListing| {
        format!("{}  {:>3}%  {} of {} rows open  {}", it.session, it.percent, it.open_rows, it.rows, it.title)
    };
    if tracks.is_empty() {
        "No session has a scoreboard.".into()
    } else {
        tracks.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}
