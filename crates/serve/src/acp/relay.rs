//! The stream of updates, passed on to the editor for the sessions that it has open.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use coppice_acp::{Content, PlanEntry, SessionUpdate, Status};
use coppice_host::Subscription;
use coppice_protocol::{
    ApprovalId, ChatChange, EventId, GetChat, GetImage, ModelChoice, Numbered, Permission, PlanMode, Result,
    Row, RowBody, RowKey, SessionDetail, SessionState, SessionSummary, TodoList, TodoStatus, ToolStatus,
    TurnEnd, Update,
};
use serde_json::{Value, json};

use super::Editor;

const PAGE_EVENTS: u32 = 500;

/// A session as the editor has been told it is.
pub(super) struct Relay {
    summary: SessionSummary,
    head: EventId,
    /// It holds the effect of the updates up to this one.
    seq: u64,
    live: HashMap<RowKey, Live>,
    /// What its options are made from, and the mode that they gave.
    setup: (Permission, Option<ModelChoice>, Option<i64>),
    mode: Value,
    todos: Option<i64>,
    /// The last turn that ended since this was taken.
    pub ended: Option<TurnEnd>,
    /// A prompt of the editor's is under way, so the editor knows the person's message.
    pub prompted: bool,
}

enum Live {
    /// With the number of bytes that were sent.
    Text(usize),
    Thought(usize),
    /// With its tool.
    Call(String, ToolStatus),
}

fn setup(detail: &SessionDetail) -> (Permission, Option<ModelChoice>, Option<i64>) {
    (detail.permission, detail.model.clone(), detail.states.get(PlanMode::KEY).copied())
}

impl Relay {
    pub fn new(detail: &SessionDetail, mode: Value) -> Self {
        Self {
            summary: detail.summary.clone(),
            head: detail.head.clone(),
            seq: 0,
            live: HashMap::new(),
            setup: setup(detail),
            mode,
            todos: None,
            ended: None,
            prompted: false,
        }
    }

    /// The row of this tool's running call, if it has just one. A question may arrive a frame before
    /// the news that its call runs.
    fn running(&self, tool: &str) -> Option<RowKey> {
        let rows = |wanted| {
            let is_wanted =
                |live: &Live| matches!(live, Live::Call(name, status) if name == tool && *status == wanted);
            self.live
                .iter()
                .filter(|(_, live)| is_wanted(live))
                .map(|(key, _)| key.clone())
                .collect::<Vec<_>>()
        };
        let mut rows =
            [ToolStatus::Running, ToolStatus::Pending].map(rows).into_iter().find(|it| !it.is_empty())?;
        rows.pop().filter(|_| rows.is_empty())
    }
}

impl Editor {
    pub(super) async fn relay(self: Arc<Self>, mut updates: Subscription) {
        let mut asked = HashSet::new();
        loop {
            for numbered in updates.next().await {
                let seq = numbered.seq;
                if let Err(error) = self.pass_on(numbered, &mut asked).await {
                    tracing::warn!(%error, "an update did not reach the editor");
                }
                self.relayed.send_replace(seq);
            }
        }
    }

    async fn pass_on(
        self: &Arc<Self>,
        Numbered { seq, update }: Numbered,
        asked: &mut HashSet<ApprovalId>,
    ) -> Result<()> {
        let mut relays = self.relays.lock().await;
        let details = match update {
            Update::Chat { session, change } => {
                return match relays.get_mut(&session).filter(|relay| seq > relay.seq) {
                    Some(relay) => self.change(relay, change).await,
                    None => Ok(()),
                };
            }
            Update::Session(detail) => {
                if let Some(relay) = relays.get_mut(&detail.summary.id).filter(|relay| seq > relay.seq) {
                    self.follow_detail(relay, &detail).await?;
                }
                vec![*detail]
            }
            Update::Resync => {
                let mut details = Vec::new();
                for relay in relays.values_mut() {
                    details.push(self.catch_up(relay, false).await?);
                }
                details
            }
            _ => return Ok(()),
        };
        for SessionDetail { summary, approval, .. } in details {
            let Some(approval) = approval.filter(|approval| asked.insert(approval.id.clone())) else {
                continue;
            };
            // A session that one of the editor's has started asks there.
            let own = relays.get(&summary.id);
            let row = own.and_then(|relay| relay.running(&approval.tool));
            let parent = summary.origin.as_ref().and_then(|origin| relays.get(&origin.session));
            let shown = own.or(parent).or_else(|| relays.values().max_by_key(|relay| relay.prompted));
            tokio::spawn(self.clone().approve(
                shown.map(|relay| relay.summary.id.clone()),
                summary,
                row,
                approval,
            ));
        }
        Ok(())
    }

    /// Sends the rows after the relay's head, or all of them.
    pub(super) async fn catch_up(&self, relay: &mut Relay, whole: bool) -> Result<SessionDetail> {
        let (session, after) = (relay.summary.id.clone(), (!whole).then(|| relay.head.clone()));
        let page = |upto| {
            self.call(GetChat { session: session.clone(), upto, after: after.clone(), limit: PAGE_EVENTS })
        };
        let last = page(None).await?;
        let (mut pages, mut earlier) = (vec![last.rows], last.earlier);
        while earlier.is_some() {
            let page = page(earlier).await?;
            pages.push(page.rows);
            earlier = page.earlier;
        }
        for row in pages.into_iter().rev().flatten() {
            self.row(relay, row, true).await;
        }
        for row in last.live {
            self.row(relay, row, false).await;
        }
        (relay.head, relay.seq) = (last.session.head.clone(), last.seq);
        self.follow_detail(relay, &last.session).await.map(|()| last.session)
    }

    async fn change(&self, relay: &mut Relay, change: ChatChange) -> Result<()> {
        let session = relay.summary.id.clone();
        match change {
            ChatChange::Stored { rows, head } => {
                relay.head = head;
                for row in rows {
                    self.row(relay, row, true).await;
                }
            }
            ChatChange::Put { row } => self.row(relay, *row, false).await,
            ChatChange::Append { key, text, .. } => {
                let (length, content) = (text.len(), Content::text(text));
                let (sent, update) = match relay.live.get_mut(&key) {
                    Some(Live::Text(sent)) => (sent, SessionUpdate::words(content)),
                    Some(Live::Thought(sent)) => (sent, SessionUpdate::AgentThoughtChunk { content }),
                    _ => return Ok(()),
                };
                *sent += length;
                self.tell(&session, update);
            }
            ChatChange::Clear => {
                for (key, _) in relay.live.drain().filter(|(_, live)| matches!(live, Live::Call(..))) {
                    let call = coppice_acp::Call {
                        tool_call_id: key,
                        status: Some(Status::Failed),
                        ..Default::default()
                    };
                    self.tell(&session, SessionUpdate::ToolCallUpdate(call));
                }
            }
            ChatChange::Moved => {
                relay.head = self.call(coppice_protocol::GetSession { session: session.clone() }).await?.head;
                self.say(&session, "*The conversation has moved to another point. Open this thread again to see it as it now stands.*");
            }
        }
        Ok(())
    }

    async fn row(&self, relay: &mut Relay, Row { key, body, .. }: Row, is_stored: bool) {
        let (session, known) = (&relay.summary.id, relay.live.remove(&key));
        let unsent = |text: &str| {
            let sent = if let Some(Live::Text(sent) | Live::Thought(sent)) = known { sent } else { 0 };
            text.get(sent..).filter(|rest| !rest.is_empty()).map(Content::text)
        };
        let (update, live) = match body {
            RowBody::Text { text, .. } => (unsent(&text).map(SessionUpdate::words), Live::Text(text.len())),
            RowBody::Thought { text } => (
                unsent(&text).map(|content| SessionUpdate::AgentThoughtChunk { content }),
                Live::Thought(text.len()),
            ),
            RowBody::Tool { card, output } => {
                let call = self.describe(&relay.summary, &key, &card, &output).await;
                let update = if known.is_some() {
                    SessionUpdate::ToolCallUpdate(call)
                } else {
                    SessionUpdate::ToolCall(call)
                };
                (Some(update), Live::Call(card.tool, card.status))
            }
            RowBody::User { text, images, source, .. } if !relay.prompted || source.is_some() => {
                self.tell(session, SessionUpdate::UserMessageChunk { content: Content::text(text) });
                for image in images {
                    let url = self.call(GetImage { image, thumbnail: true }).await.unwrap_or_default();
                    if let Some((kind, data)) = url.trim_start_matches("data:").split_once(";base64,") {
                        let content = Content::Image { data: data.into(), mime_type: kind.into() };
                        self.tell(session, SessionUpdate::UserMessageChunk { content });
                    }
                }
                return;
            }
            RowBody::Retry { attempt, of, error, .. } => {
                return self.say(
                    session,
                    &format!("*Trying again ({attempt} of {of}).*\n{}", super::fenced(&error.message)),
                );
            }
            RowBody::TurnEnd(end) => {
                // The error of a prompt's own turn is its answer.
                if let Some(error) = end.error.as_ref().filter(|_| !relay.prompted) {
                    self.say(session, &super::fenced(&error.to_string()));
                }
                relay.ended = Some(end);
                return;
            }
            _ => return,
        };
        update.into_iter().for_each(|update| self.tell(session, update));
        if !is_stored {
            relay.live.insert(key, live);
        }
    }

    /// Tells of a new title, todo list, mode or model.
    async fn follow_detail(&self, relay: &mut Relay, detail: &SessionDetail) -> Result<()> {
        let session = &detail.summary.id;
        if std::mem::replace(&mut relay.summary, detail.summary.clone()).title != detail.summary.title {
            self.notify(
                session,
                json!({ "sessionUpdate": "session_info_update", "title": detail.summary.title }),
            );
        }
        let todos = detail.states.get(TodoList::KEY).copied();
        if std::mem::replace(&mut relay.todos, todos) != todos {
            let entries = self.state::<TodoList>(session).await?.todos.into_iter().map(|todo| PlanEntry {
                content: todo.content,
                priority: "medium".into(),
                status: match todo.status {
                    TodoStatus::Pending => Status::Pending,
                    TodoStatus::InProgress => Status::InProgress,
                    TodoStatus::Completed => Status::Completed,
                },
            });
            self.tell(session, SessionUpdate::Plan { entries: entries.collect() });
        }
        if std::mem::replace(&mut relay.setup, setup(detail)) != relay.setup {
            let options = self.options(detail).await?;
            let mode = &options["modes"]["currentModeId"];
            if std::mem::replace(&mut relay.mode, mode.clone()) != *mode {
                self.notify(
                    session,
                    json!({ "sessionUpdate": "current_mode_update", "currentModeId": mode }),
                );
            }
            self.notify(
                session,
                json!({ "sessionUpdate": "config_option_update", "configOptions": options["configOptions"] }),
            );
        }
        Ok(())
    }
}
