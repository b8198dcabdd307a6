//! Finding a session again: searching its text, pinning it, marking it unread and archiving it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Plugin, PluginRequest, Signal};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Error, ErrorCode, Event, EventBody, LookupRequest, MarkSession,
    MessageHit, Result, SessionEdit, SessionMark, route,
};
use serde_json::Value;

const MAX_HITS: u32 = 1000;
const MAX_TEXT_CHARS: usize = 1000;
const HITS_IN_A_NOTICE: u32 = 20;
/// Long enough that a command has ended by then, and leaves the indexing to the next search.
const INDEXING_DELAY: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Lookup {
    is_indexing_due: Arc<AtomicBool>,
}

#[async_trait]
impl Plugin for Lookup {
    fn about(&self) -> About {
        About {
            id: "lookup",
            name: "Session search",
            summary: "Searches the text of all sessions, and marks them.",
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[
            ("search", "TEXT", "Search the messages of all sessions"),
            ("pin", "[off]", "Keep this session at the top of the list"),
            ("unread", "[off]", "Mark this session as unread"),
            ("archive", "[off]", "Take this session off the list"),
        ])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let CommandContext { agent, session, name, arguments } = command;
        if *name == "search" {
            return Ok(CommandOutcome::Notice { text: listing(agent, arguments).await? });
        }
        let on = arguments.is_empty();
        if !on && !arguments.eq_ignore_ascii_case("off") {
            return Err(Error::invalid(format!("/{name} takes nothing, or \"off\".")));
        }
        let session = session.summary.id.clone();
        let state = match *name {
            "pin" => {
                mark(agent, MarkSession { session, mark: SessionMark::Pinned, on }).await.map(|()| "pinned")
            }
            "unread" => {
                mark(agent, MarkSession { session, mark: SessionMark::Unread, on }).await.map(|()| "unread")
            }
            _ => agent.edit_session(&session, &SessionEdit::Archived(on)).await.map(|()| "archived"),
        }?;
        let text = format!("The session is {} {state}.", if on { "now" } else { "no longer" });
        Ok(CommandOutcome::Notice { text })
    }

    async fn answer(&self, agent: &Arc<Agent>, _: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, LookupRequest {
            SearchMessages(call) => search(agent, &call.text, call.limit).await?,
            MarkSession(call) => mark(agent, call).await?,
        }}
    }

    async fn react(&self, agent: &Arc<Agent>, event: &Event) {
        if matches!(event.body, EventBody::TurnEnd(_)) && !self.is_indexing_due.swap(true, Ordering::Relaxed)
        {
            let (agent, is_due) = (agent.clone(), self.is_indexing_due.clone());
            // Not tracked: the end of the process need not wait, since a search catches up first.
            tokio::spawn(async move {
                tokio::time::sleep(INDEXING_DELAY).await;
                if let Err(error) = agent.store.update_search_index().await {
                    tracing::debug!(%error, "indexing failed");
                }
                is_due.store(false, Ordering::Relaxed);
            });
        }
    }
}

async fn mark(agent: &Agent, call: MarkSession) -> Result<()> {
    agent.store.mark_session(&call).await.map(|()| agent.signal(Signal::Changed(call.session)))
}

async fn search(agent: &Agent, text: &str, limit: u32) -> Result<Vec<MessageHit>> {
    if text.chars().count() > MAX_TEXT_CHARS {
        return Err(Error::new(ErrorCode::TooLarge, "The search is longer than 1,000 characters.")
            .with_hint("Search for a few words of it."));
    }
    agent.store.search(text, limit.min(MAX_HITS), coppice_render::markdown_words).await
}

async fn listing(agent: &Agent, text: &str) -> Result<String> {
    if text.is_empty() {
        return Err(Error::invalid("/search needs the text to look for."));
    }
    let hits = search(agent, text, HITS_IN_A_NOTICE).await?;
    let lines: Vec<_> = hits
        .iter()
        .map(|hit| format!("{}  {}\n  {}{}", hit.session, hit.title, hit.snippet, hit.also_in_lines()))
        .collect();
    Ok(if lines.is_empty() { "No message matches.".into() } else { lines.join("\n") })
}
