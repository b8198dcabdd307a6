//! One job: its process, its open step and its output.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use coppice_agent::{Agent, Call, Conversation, Fold, MaskedStream, Output, Signal};
use coppice_protocol::{Error, ErrorCode, Event, EventBody, JobEnd, JobInfo, Permission, Result};
use coppice_sandbox::{Process, Script};
use coppice_store::excerpt;
use coppice_workspace::{Reach, Step};
use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{ID, board};

const MAX_RUNNING: usize = 10;
const KEPT_BYTES: usize = 1024 * 1024;
const SHOWN_BYTES: usize = 16 * 1024;
const LABEL_CHARS: usize = 80;
/// How long a job may keep a command from returning when nothing else is left to do.
const LINGER: Duration = Duration::from_secs(10);

static ENDS_WHEN_IDLE: AtomicBool = AtomicBool::new(false);

pub fn end_when_idle() {
    ENDS_WHEN_IDLE.store(true, Ordering::Relaxed);
}

pub struct Job {
    number: u32,
    state: Mutex<State>,
    killed: CancellationToken,
    /// Fires once its changes are logged too.
    pub ended: CancellationToken,
}

struct State {
    info: JobInfo,
    /// The end of the output.
    output: VecDeque<u8>,
    unread: usize,
    /// The model knows that it has ended.
    told: bool,
}

impl State {
    fn last(&mut self, bytes: usize) -> String {
        let output = self.output.make_contiguous();
        coppice_render::plain(&String::from_utf8_lossy(&output[output.len().saturating_sub(bytes)..]))
    }
}

impl Job {
    pub fn info(&self) -> JobInfo {
        self.state.lock().info.clone()
    }

    pub fn has_ended(&self) -> bool {
        self.ended.is_cancelled()
    }

    pub fn tail(&self) -> String {
        self.state.lock().last(SHOWN_BYTES)
    }

    /// What it printed since the last read, and how it stands.
    pub fn read(&self) -> Output {
        let state = &mut *self.state.lock();
        let unread = std::mem::take(&mut state.unread);
        state.told = state.info.end.is_some();
        let lost = unread.saturating_sub(KEPT_BYTES);
        let gap = if lost > 0 { format!("[{lost} earlier bytes were not kept]\n") } else { String::new() };
        let printed = state.last(unread);
        let printed = if printed.trim().is_empty() { "[No new output.]" } else { printed.trim_end() };
        let data = json!({ "command": state.info.command });
        Output { data, ..Output::done(format!("{gap}{printed}\n[{}]", state.info)) }
    }

    pub fn take_news(&self) -> Option<String> {
        let state = &mut *self.state.lock();
        let is_news = state.info.end.is_some() && !std::mem::replace(&mut state.told, true);
        is_news.then(|| format!("The background job {}. job_output has what it printed.", state.info))
    }

    pub fn is_worth_waking_for(&self) -> bool {
        let state = self.state.lock();
        !state.told && matches!(state.info.end, Some(JobEnd::Exited(_)))
    }

    pub async fn kill(&self) {
        self.killed.cancel();
        self.ended.cancelled().await;
    }

    fn keep(&self, printed: Vec<u8>) {
        let state = &mut *self.state.lock();
        state.unread += printed.len();
        state.output.extend(printed);
        state.output.drain(..state.output.len().saturating_sub(KEPT_BYTES));
    }

    async fn follow(
        &self,
        mut process: Process,
        stream: &mut MaskedStream,
        agent: &Agent,
        closing: CancellationToken,
    ) -> JobEnd {
        let (mut chunk, mut killed, mut last_busy) = (Vec::new(), false, Instant::now());
        let mut tick = tokio::time::interval(Duration::from_millis(250));
        loop {
            tokio::select! {
                () = closing.cancelled(), if !self.killed.is_cancelled() => self.killed.cancel(),
                () = self.killed.cancelled(), if !killed => {
                    process.kill();
                    killed = true;
                }
                _ = tick.tick(), if ENDS_WHEN_IDLE.load(Ordering::Relaxed) => match agent.runs_any() {
                    true => last_busy = Instant::now(),
                    false if last_busy.elapsed() > LINGER => self.killed.cancel(),
                    false => {}
                },
                ended = process.read(&mut chunk) => match ended {
                    Some(_) if killed => return JobEnd::Killed,
                    Some(code) => return JobEnd::Exited(code),
                    None => self.keep(stream.pass(&std::mem::take(&mut chunk))),
                },
            }
        }
    }
}

/// The number of the conversation's last job, so that no id is used twice across restarts.
#[derive(Default)]
struct LastNumber(u32);

impl Fold for LastNumber {
    fn apply(&mut self, event: &Event) {
        if let EventBody::ToolResult(result) = &event.body
            && let Some(number) = result.card.data["job"].as_u64()
        {
            self.0 = number as u32;
        }
    }
}

pub fn any_started(conversation: &Conversation) -> bool {
    conversation.fold(|last: &LastNumber| last.0 > 0)
}

/// Runs the script beyond the call, until it ends or the process does.
pub async fn start(call: &Call<'_>, script: &Script<'_>, label: &str) -> Result<Output> {
    if call.config.disabled_plugins.iter().any(|id| id == ID) {
        return Err(
            Error::invalid("Background jobs are switched off.").with_hint("Run it in the foreground.")
        );
    }
    let (agent, summary) = (call.agent.clone(), call.session.summary.clone());
    let others = board::jobs(&summary.id);
    if others.iter().filter(|job| !job.has_ended()).count() >= MAX_RUNNING {
        return Err(Error::new(ErrorCode::TooLarge, format!("{MAX_RUNNING} jobs are running already."))
            .with_hint("End one with job_kill."));
    }
    let step = match call.permission {
        Permission::ReadOnly => None,
        _ => {
            let step = Step { reach: Reach::Background, ..call.step.clone() };
            Some(agent.workspace_for(&summary.workspace, &step).await?.begin_step(step).await?)
        }
    };
    let process = Process::spawn(script)?;
    let logged = call.conversation.fold(|last: &LastNumber| last.0);
    let number = 1 + others.last().map_or(logged, |last| last.number.max(logged));
    let info = JobInfo {
        id: format!("bash-{number}"),
        session: summary.id.clone(),
        label: excerpt(label, LABEL_CHARS),
        command: script.text.into(),
        started: coppice_db::now(),
        end: None,
    };
    let text = format!("Started as job {}. You are told when it ends, and job_output reads it.", info.id);
    let state = Mutex::new(State { info, output: VecDeque::new(), unread: 0, told: false });
    let job =
        Arc::new(Job { number, state, killed: CancellationToken::new(), ended: CancellationToken::new() });
    board::add(job.clone());
    agent.publish(&job.info());
    let mut stream = MaskedStream::new(call.config.clone());
    call.agent.spawn(move |closing| async move {
        let end = job.follow(process, &mut stream, &agent, closing).await;
        job.keep(stream.end());
        // Where this fails, the next capture logs its changes.
        if let Some(step) = step
            && step.finish().await.is_ok()
        {
            agent.signal(Signal::Files(summary.workspace));
        }
        job.state.lock().info.end = Some(end);
        job.ended.cancel();
        agent.publish(&job.info());
        super::wake(&agent, &summary.id).await;
    });
    Ok(Output { data: json!({ "job": number }), ..Output::done(text) })
}
