//! What a guest reports in a turn, logged as ordinary events and steps.

use std::{collections::HashSet, time::Instant};

use coppice_acp::{ALLOW_ONCE, Call, Kind, PermissionRequest, PlanEntry, REJECT_ONCE, SessionUpdate, Status};
use coppice_agent::{DeltaKind, GuestTurn, Signal};
use coppice_db::{new_id, now};
use coppice_protocol::{
    Block, Error, ErrorCode, EventBody, EventId, Finish, Reply, Result, Todo, TodoList, TodoStatus, ToolCard,
    ToolResult, ToolStatus, Usage,
};
use coppice_store::excerpt;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::call::Open;

const MAX_REPLY_BYTES: usize = 8 << 20;
const MAX_TODOS: usize = 200;
const TODO_CHARS: usize = 1000;

pub struct Recorder<'a, 'turn> {
    turn: &'a mut GuestTurn<'turn>,
    /// The sandbox lets it change nothing in the workspace.
    read_only: bool,
    /// The reply that is streaming, and its size.
    event: EventId,
    blocks: Vec<Block>,
    bytes: usize,
    /// The guest's own id for its last message.
    message_id: Option<String>,
    /// When the last reply or result was logged.
    logged: Instant,
    calls: Vec<Open>,
    ended: HashSet<String>,
}

impl<'a, 'turn> Recorder<'a, 'turn> {
    pub fn new(turn: &'a mut GuestTurn<'turn>, read_only: bool) -> Self {
        let (blocks, message_id, calls, ended) = Default::default();
        Self {
            turn,
            read_only,
            event: new_id(),
            blocks,
            bytes: 0,
            message_id,
            logged: Instant::now(),
            calls,
            ended,
        }
    }

    pub fn is_in_call(&self) -> bool {
        !self.calls.is_empty()
    }

    pub async fn hear(&mut self, update: SessionUpdate, heard: Instant) -> Result<()> {
        match update {
            SessionUpdate::AgentMessageChunk { content, message_id } => {
                let earlier = message_id.and_then(|id| self.message_id.replace(id));
                let follows_text = matches!(self.blocks.last(), Some(Block::Text { .. }));
                if follows_text && earlier.is_some() && earlier != self.message_id {
                    self.flush(Finish::Complete).await?;
                }
                self.stream(DeltaKind::Text, content.into_text())
            }
            SessionUpdate::AgentThoughtChunk { content } => {
                self.stream(DeltaKind::Thought, content.into_text())
            }
            // An id may be used again, but a late update does not make a second call.
            SessionUpdate::ToolCallUpdate(call) if self.ended.contains(&call.tool_call_id) => Ok(()),
            SessionUpdate::ToolCall(call) | SessionUpdate::ToolCallUpdate(call) => {
                let at = self.note(call, heard).await?;
                match self.calls[at].call.status {
                    Some(Status::Completed | Status::Failed) => self.close(at).await,
                    _ => self.cover().await,
                }
            }
            SessionUpdate::Plan { entries } => self.plan(entries).await,
            SessionUpdate::UserMessageChunk { .. } => Ok(()),
        }
    }

    fn stream(&mut self, kind: DeltaKind, text: String) -> Result<()> {
        self.bytes += text.len();
        if self.bytes > MAX_REPLY_BYTES {
            return Err(Error::new(ErrorCode::TooLarge, "The guest's reply is longer than 8 MiB."));
        }
        match (self.blocks.last_mut(), kind) {
            (Some(Block::Text { text: so_far }), DeltaKind::Text)
            | (Some(Block::Thought { text: so_far, .. }), DeltaKind::Thought) => so_far.push_str(&text),
            (_, DeltaKind::Text) => self.blocks.push(Block::Text { text: text.clone() }),
            (_, DeltaKind::Thought) => {
                self.blocks.push(Block::Thought { text: text.clone(), signature: None })
            }
        }
        let (view, event, block) = (self.turn.view(), self.event.clone(), self.blocks.len() - 1);
        view.agent.signal(Signal::Delta {
            session: view.session.summary.id.clone(),
            event,
            block,
            kind,
            text,
        });
        Ok(())
    }

    async fn reply(
        &mut self,
        id: EventId,
        blocks: Vec<Block>,
        finish: Finish,
        duration_ms: u64,
    ) -> Result<()> {
        let model = self.turn.guest().clone();
        let reply = Reply { model, blocks, finish, usage: Usage::default(), first_token_ms: 0, duration_ms };
        self.logged = Instant::now();
        self.turn.append(id, EventBody::Assistant(reply)).await
    }

    async fn flush(&mut self, finish: Finish) -> Result<()> {
        if self.blocks.is_empty() {
            return Ok(());
        }
        let (id, blocks) = (std::mem::replace(&mut self.event, new_id()), std::mem::take(&mut self.blocks));
        self.bytes = 0;
        self.reply(id, blocks, finish, self.logged.elapsed().as_millis() as u64).await
    }

    /// Takes in a new call or an update, and answers with its place among the open ones.
    async fn note(&mut self, call: Call, heard: Instant) -> Result<usize> {
        let at = match self.calls.iter().position(|open| open.call.tool_call_id == call.tool_call_id) {
            Some(at) => {
                self.calls[at].call.update(call);
                at
            }
            None => {
                self.ended.remove(&call.tool_call_id);
                self.calls.push(Open::new(call, now() - heard.elapsed().as_millis() as i64));
                self.cover().await?;
                // Now, so that the words before a long call outlive a crash.
                self.flush(Finish::Complete).await?;
                self.calls.len() - 1
            }
        };
        let (view, open) = (self.turn.view(), &self.calls[at]);
        let card = open.card(view.places);
        if matches!(card.status, ToolStatus::Pending | ToolStatus::Running) {
            let (session, event) = (view.session.summary.id.clone(), open.event.clone());
            let output = self.turn.config().mask_keys(open.output());
            view.agent.signal(Signal::Call { session, event, block: 0, card, output });
        }
        Ok(at)
    }

    /// Keeps a step open while any call may be writing.
    async fn cover(&mut self) -> Result<()> {
        let Some(first) = self.calls.iter().filter(|open| open.may_write()).min_by_key(|open| open.since)
        else {
            return Ok(());
        };
        let label = first.label(self.turn.view().places);
        self.turn.begin_writing(first.row(), label, first.since).await
    }

    /// Calls are logged in the order in which they end, each as a reply of its own with its result.
    async fn close(&mut self, at: usize) -> Result<()> {
        self.cover().await?;
        let open = self.calls.remove(at);
        let (places, is_last) = (self.turn.view().places.clone(), !self.calls.iter().any(Open::may_write));
        let mut card = open.card(&places);
        if open.may_write() || is_last {
            card.changes =
                self.turn.end_writing(open.row(), open.label(&places)).await?.or(open.changes.clone());
            self.cover().await?;
        }
        let card = match card.status {
            ToolStatus::Pending | ToolStatus::Running if open.refusal.is_some() => {
                ToolCard { status: ToolStatus::Denied, ..card }
            }
            ToolStatus::Pending | ToolStatus::Running => ToolCard { status: ToolStatus::Interrupted, ..card },
            _ => card,
        };
        let (call, text) = (open.logged(), self.turn.config().mask_keys(open.output()));
        let result = ToolResult { call_id: call.id.clone(), text, card, row: open.row(), seen: Vec::new() };
        self.ended.insert(open.call.tool_call_id);
        self.reply(open.event, vec![Block::ToolCall(call)], Finish::Complete, 0).await?;
        self.turn.append(new_id(), EventBody::ToolResult(result)).await
    }

    async fn plan(&mut self, entries: Vec<PlanEntry>) -> Result<()> {
        let todo = |entry: PlanEntry| Todo {
            content: excerpt(&entry.content, TODO_CHARS),
            status: match entry.status {
                Status::Pending | Status::Failed => TodoStatus::Pending,
                Status::InProgress => TodoStatus::InProgress,
                Status::Completed => TodoStatus::Completed,
            },
        };
        let (view, todos) = (self.turn.view(), entries.into_iter().take(MAX_TODOS).map(todo).collect());
        view.agent.set_state(&view.session.summary.id, TodoList { todos }).await?;
        self.turn.take_states().await
    }

    /// Answers `session/request_permission`. It never picks an "always": rules are Coppice's to keep.
    pub async fn permit(&mut self, request: PermissionRequest, gone: &CancellationToken) -> Result<Value> {
        let at = self.note(request.tool_call, Instant::now()).await?;
        let places = self.turn.view().places.clone();
        // While its only call waits, whatever changes is not the guest's doing.
        let is_alone = self.calls.iter().enumerate().all(|(other, open)| other == at || !open.may_write());
        let open = &mut self.calls[at];
        if is_alone {
            open.changes =
                self.turn.end_writing(open.row(), open.label(&places)).await?.or(open.changes.take());
        }
        let verdict = match open.intent(&places) {
            _ if self.read_only && matches!(open.kind(), Kind::Edit | Kind::Delete | Kind::Move) => {
                Err(Error::new(ErrorCode::Forbidden, "this turn is read-only."))
            }
            Ok(intent) => self.turn.permit(&open.logged(), &intent, gone).await,
            Err(error) => Err(error),
        };
        let kind = match verdict {
            Ok(()) => Some(ALLOW_ONCE),
            Err(error) if error.code == ErrorCode::Cancelled => None,
            Err(error) => {
                open.refusal = Some(error.message);
                Some(REJECT_ONCE)
            }
        };
        if is_alone {
            open.since = now();
            self.turn.checkpoint().await?;
        }
        self.cover().await?;
        Ok(match request.options.iter().find(|option| Some(option.kind.as_str()) == kind) {
            Some(option) => json!({ "outcome": { "outcome": "selected", "optionId": option.option_id } }),
            None => json!({ "outcome": { "outcome": "cancelled" } }),
        })
    }

    /// Gives each call that is still open a result, and logs the last words.
    pub async fn finish(mut self, finish: Finish) -> Result<()> {
        while self.is_in_call() {
            self.close(0).await?;
        }
        self.flush(finish).await
    }
}
