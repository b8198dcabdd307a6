//! Turns what a log says, in whatever order, into a conversation that a model accepts: each call
//! has one result right after it, and each turn has an end.
//!
//! An event's id is a hash of its parent's id and its own content. So a fork's copy of its
//! parent's history becomes the same events, and so does a log that is imported again.

use coppice_protocol::{
    Block, Compaction, Context, Error, EventBody, EventId, Finish, IMPORT_PLUGIN, Image, KeywordIndex, Line,
    ModelChoice, Reply, Reshape, SessionState, SummaryAuthor, SummaryCause, SurfaceChange, SurfaceSpan,
    Timestamp, TodoList, ToolStatus, Totals, TurnEnd, TurnStatus, Usage, UserMessage, row_key,
};
use coppice_store::{excerpt, imports::Portable};
use serde_json::Value;

use super::{
    calls::{self, Answer},
    id_of,
    outlet::Outlet,
};

const TITLE_CHARS: usize = 60;
const MAX_STEP_BLOCKS: usize = 1000;

/// Text with its images.
#[derive(Default)]
pub struct Content {
    pub text: String,
    pub images: Vec<Image>,
}

impl Content {
    pub fn add(&mut self, text: &str) {
        if !self.text.is_empty() && !text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(text);
    }
}

/// When the log says that a thing happened, and the log's own number for it.
#[derive(Clone, Copy, Default)]
pub struct At {
    pub time: Timestamp,
    pub number: u64,
}

/// A reply, held until all that belongs to it has been read.
struct Step {
    name: String,
    at: At,
    reply: Reply,
    answers: Vec<(At, Answer)>,
    afterwards: Vec<(At, EventBody)>,
}

struct Turn {
    began: Timestamp,
    totals: Totals,
    is_answered: bool,
}

/// A message that the model sees.
#[derive(Clone)]
struct Seen {
    number: u64,
    id: EventId,
    tokens: u64,
    is_result: bool,
}

/// The conversation just before a message that opened a turn.
struct Mark {
    base: EventId,
    text: String,
    seen: usize,
    ends: Vec<Seen>,
}

pub struct Scribe {
    pub out: Outlet,
    /// Its head is empty until the first event.
    pub session: Portable,
    /// The entry that is being read.
    pub at: At,
    /// The times of the earliest and the latest message that opened a turn.
    pub asked: Option<(Timestamp, Timestamp)>,
    /// Of the last event.
    time: Timestamp,
    entries: i64,
    step: Option<Step>,
    turn: Option<Turn>,
    surface: Vec<Seen>,
    marks: Vec<Mark>,
    /// The title, if the log gives none and the person said nothing.
    first_words: String,
}

impl Scribe {
    pub fn new(out: Outlet, session: Portable) -> Self {
        let (surface, marks, first_words) = Default::default();
        Self {
            out,
            session,
            at: At::default(),
            asked: None,
            time: 0,
            entries: 0,
            step: None,
            turn: None,
            surface,
            marks,
            first_words,
        }
    }

    /// Answers with the event's parent.
    fn log(&mut self, at: At, body: EventBody) -> EventId {
        let (json, time) = (serde_json::to_vec(&body).unwrap_or_default(), at.time.to_le_bytes());
        if self.session.head.0.is_empty() {
            self.session.head = id_of(&[&time, &json]).into();
            let root = serde_json::to_vec(&EventBody::Root).unwrap_or_default();
            self.out.push(self.session.head.clone(), None, at.time, &EventBody::Root, &root);
        }
        let id = EventId(id_of(&[self.session.head.0.as_bytes(), &time, &json]));
        let parent = std::mem::replace(&mut self.session.head, id.clone());
        self.out.push(id.clone(), Some(parent.clone()), at.time, &body, &json);
        self.session.totals.add(&body);
        self.turn.iter_mut().for_each(|turn| turn.totals.add(&body));
        (self.time, self.session.updated_at) = (at.time, self.session.updated_at.max(at.time));
        let is_result = matches!(body, EventBody::ToolResult(_));
        if is_result || matches!(body, EventBody::User(_) | EventBody::Context(_) | EventBody::Assistant(_)) {
            self.surface.push(Seen { number: at.number, id, tokens: json.len() as u64 / 4, is_result });
        }
        parent
    }

    fn log_after_step(&mut self, body: EventBody) {
        self.entries += 1;
        match &mut self.step {
            Some(step) if step.afterwards.len() < MAX_STEP_BLOCKS => step.afterwards.push((self.at, body)),
            _ => {
                self.close_step();
                self.log(self.at, body);
            }
        }
    }

    fn open_turn(&mut self) -> &mut Turn {
        self.turn.get_or_insert(Turn { began: self.at.time, totals: Totals::default(), is_answered: false })
    }

    fn close_step(&mut self) {
        let Some(Step { at, reply, mut answers, afterwards, .. }) = self.step.take() else { return };
        let calls: Vec<_> = reply.calls().map(|(block, call)| (block, call.clone())).collect();
        self.open_turn().is_answered = calls.is_empty() && reply.finish != Finish::Incomplete;
        self.session.model = Some(reply.model.clone());
        self.log(at, EventBody::Assistant(reply));
        let reply = self.session.head.clone();
        for (block, call) in calls {
            let (ended, answer) = match answers.iter().position(|(_, answer)| answer.call_id == call.id) {
                Some(found) => answers.remove(found),
                None => {
                    let text = "Interrupted: the log holds no result of this call.".into();
                    (at, Answer::new(&call.id, Content { text, images: Vec::new() }, ToolStatus::Interrupted))
                }
            };
            let result = calls::result(
                call,
                answer,
                row_key(&reply, block),
                elapsed(at.time, ended.time),
                &self.session.cwd,
            );
            self.log(ended, EventBody::ToolResult(result));
        }
        afterwards.into_iter().for_each(|(at, body)| _ = self.log(at, body));
    }

    /// What the person said. In an open turn that has a message already, it was steered in.
    pub fn user(&mut self, Content { text, images }: Content) {
        if text.trim().is_empty() && images.is_empty() {
            return;
        }
        self.close_step();
        self.entries += 1;
        let turn = self.open_turn();
        turn.is_answered = false;
        let steered = turn.totals.turns > 0;
        let (start, seen) = (excerpt(&text, TITLE_CHARS), self.surface.len());
        let ends = self.surface.first().into_iter().chain(self.surface.last()).cloned().collect();
        let base = self
            .log(self.at, EventBody::User(UserMessage { text, steered, model: None, source: None, images }));
        if !steered {
            let time = self.at.time;
            self.asked =
                Some(self.asked.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
            self.marks.push(Mark { base, text: start, seen, ends });
        }
    }

    /// What the other program put before its model.
    pub fn context(&mut self, label: &str, text: String) {
        if text.trim().is_empty() {
            return;
        }
        if self.first_words.is_empty() {
            self.first_words = excerpt(&text, TITLE_CHARS);
        }
        let (source, label) = (IMPORT_PLUGIN.into(), excerpt(label, TITLE_CHARS));
        self.log_after_step(EventBody::Context(Context { source, label, text, data: Value::Null }));
    }

    /// Adds to the reply with this name, or starts it.
    pub fn say(&mut self, name: &str, model: &ModelChoice, blocks: Vec<Block>) {
        if blocks.is_empty() {
            return;
        }
        if self
            .step
            .as_ref()
            .is_some_and(|step| step.name != name || step.reply.blocks.len() > MAX_STEP_BLOCKS)
        {
            self.close_step();
        }
        self.entries += 1;
        let began = self.open_turn().began;
        let duration_ms = elapsed(self.time.max(began), self.at.time);
        let step = self.step.get_or_insert_with(|| {
            let (model, finish, usage) = (model.clone(), Finish::Complete, Usage::default());
            let reply = Reply { model, blocks: Vec::new(), finish, usage, first_token_ms: 0, duration_ms };
            Step { name: name.into(), at: self.at, reply, answers: Vec::new(), afterwards: Vec::new() }
        });
        for mut block in blocks {
            if let Block::ToolCall(call) = &mut block
                && (call.id.is_empty() || step.reply.calls().any(|(_, other)| other.id == call.id))
            {
                call.id = format!("{}-{}", call.id, step.reply.blocks.len());
            }
            step.reply.blocks.push(block);
        }
    }

    /// The reply that was said last, unless something else has been logged since.
    pub fn reply(&mut self) -> Option<&mut Reply> {
        self.step.as_mut().map(|step| &mut step.reply)
    }

    /// A result whose call is not in the last reply is kept as context.
    pub fn answer(&mut self, answer: Answer) {
        let is_awaited = |step: &&mut Step| {
            step.reply.calls().any(|(_, call)| call.id == answer.call_id)
                && step.answers.iter().all(|(_, other)| other.call_id != answer.call_id)
        };
        match self.step.as_mut().filter(is_awaited) {
            Some(step) => {
                step.answers.push((self.at, answer));
                self.entries += 1;
            }
            None => self.context("Tool result", answer.content.text),
        }
    }

    pub fn todos(&mut self, todos: &Value) {
        if let Ok(todos) = serde_json::from_value(todos.clone()) {
            let value = serde_json::to_value(TodoList { todos }).unwrap_or_default();
            self.log_after_step(EventBody::State { key: TodoList::KEY.into(), value });
        }
    }

    /// An end that the log states.
    pub fn end_turn(&mut self, status: TurnStatus, error: Option<Error>) {
        self.entries += 1;
        self.close_step();
        self.close_turn(self.at.time, status, error);
    }

    /// An end that the log leaves unsaid.
    pub fn settle(&mut self) {
        self.close_step();
        let is_answered = self.turn.as_ref().is_some_and(|turn| turn.is_answered);
        self.close_turn(
            self.time,
            if is_answered { TurnStatus::Completed } else { TurnStatus::Interrupted },
            None,
        );
    }

    fn close_turn(&mut self, time: Timestamp, status: TurnStatus, error: Option<Error>) {
        if let Some(Turn { began, totals, .. }) = self.turn.take() {
            let end = TurnEnd { status, error, totals, duration_ms: elapsed(began, time), changes: None };
            self.log(At { time, ..self.at }, EventBody::TurnEnd(end));
        }
    }

    /// How many turns the person has opened on the present line.
    pub fn prompts(&self) -> usize {
        self.marks.len()
    }

    /// Leaves all but the first `kept` of those turns behind, as an earlier line.
    pub fn rewind(&mut self, kept: usize) {
        self.settle();
        let messages = self.marks.len().saturating_sub(kept) as u32;
        let Some(Mark { base, text, seen, ends }) = self.marks.drain(kept.min(self.marks.len())..).next()
        else {
            return;
        };
        self.entries += 1;
        let tip = std::mem::replace(&mut self.session.head, base.clone());
        self.session.lines.push(Line { base, tip, text, messages, left_at: self.at.time });
        self.surface.truncate(seen);
        // A summary has since taken the place of what the model saw then.
        if self.surface.last().map(|it| &it.id) != ends.last().map(|it| &it.id) {
            self.surface = ends;
        }
    }

    fn position(&self, number: u64) -> Option<usize> {
        self.surface.iter().rposition(|seen| seen.number == number)
    }

    /// Takes the place of the messages from one number to another, or else of all.
    pub fn summary(&mut self, numbers: Option<(u64, u64)>, text: String) {
        self.close_step();
        let (from, to) = numbers.unwrap_or((0, u64::MAX));
        let own = self.surface.iter().position(|seen| seen.number == from);
        let start = own.or_else(|| self.surface.iter().position(|seen| seen.number > from));
        let end = self.position(to).or_else(|| self.surface.iter().rposition(|seen| seen.number < to));
        let Some((start, mut end)) = start.zip(end).filter(|(start, end)| start <= end) else {
            return self.context("Summary", text);
        };
        end += self.surface[end + 1..].iter().take_while(|seen| seen.is_result).count();
        let covered = &self.surface[start..=end];
        let (first, last) = (covered[0].id.clone(), covered[end - start].id.clone());
        let span = SurfaceSpan { start: first, end: last, blocks: covered.len(), tokens: tokens(covered) };
        let (saved, own_tokens) = (span.tokens, text.len() as u64 / 4);
        let (index, author, cause) = (KeywordIndex::default(), SummaryAuthor::Agent, SummaryCause::Asked);
        let summary = Compaction { span, text, index, author, cause, failures: Vec::new(), uncached: 0 };
        self.reshape(SurfaceChange::Summary(Box::new(summary)), saved, own_tokens);
        let id = self.session.head.clone();
        self.surface
            .splice(start..=end, [Seen { number: self.at.number, id, tokens: own_tokens, is_result: false }]);
    }

    /// The model saw only `bytes` of the result with this number from here on.
    pub fn trim(&mut self, number: u64, bytes: usize) {
        self.close_step();
        let Some(at) = self.position(number).filter(|at| self.surface[*at].is_result) else { return };
        let Seen { id, tokens, .. } = self.surface[at].clone();
        self.reshape(SurfaceChange::Trim { results: vec![id], bytes }, tokens, bytes as u64 / 4);
        (self.surface[at].number, self.surface[at].tokens) = (self.at.number, bytes as u64 / 4);
    }

    fn reshape(&mut self, change: SurfaceChange, removed: u64, added: u64) {
        self.entries += 1;
        let before = tokens(&self.surface);
        self.log(self.at, EventBody::Reshape(Reshape { change, before, after: before - removed + added }));
    }

    /// A log in which nothing was said makes no session.
    pub fn finish(&mut self) {
        self.settle();
        if self.session.title.trim().is_empty() {
            let mut said = self.marks.iter().map(|mark| &mark.text).chain([&self.first_words]);
            self.session.title = said.find(|text| !text.is_empty()).map_or("Imported", String::as_str).into();
        }
        if !self.session.head.0.is_empty() {
            self.out.end(self.session.clone(), self.entries);
        }
    }
}

fn tokens(messages: &[Seen]) -> u64 {
    messages.iter().map(|seen| seen.tokens).sum()
}

fn elapsed(from: Timestamp, to: Timestamp) -> u64 {
    (to - from).max(0) as u64
}
