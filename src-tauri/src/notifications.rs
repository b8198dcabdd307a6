//! Tells a person who looks elsewhere that an agent has finished, or needs them.

use std::{collections::HashMap, time::Duration};

use coppice_host::{Caller, Host};
use coppice_protocol::{
    Activity, ChatChange, GetState, OpenQuestions, PlanMode, Row, RowBody, SessionDetail, SessionId,
    SessionState, SessionSummary, Show, TurnEnd, TurnStatus, Update,
};
use tauri::{AppHandle, UserAttentionType};
use tauri_plugin_notification::{ActionPerformed, NotificationExt};

use crate::{desktop::Desktop, window};

const TITLE_CHARACTERS: usize = 80;
const BODY_CHARACTERS: usize = 200;
const SESSION: &str = "session";

/// What is known of a session since it was last idle.
#[derive(Default)]
struct Work {
    /// This process had work meanwhile. A turn of `coppice run` reports in its own terminal.
    is_ours: bool,
    waits: bool,
    reply: String,
    end: Option<TurnEnd>,
}

pub async fn watch(app: AppHandle) -> Option<()> {
    let desktop = Desktop::of(&app);
    let host = desktop.bridge.host().await.ok()?;
    let mut updates = host.subscribe(None);
    // Added only now, so that the page does not get the plugin's script.
    app.plugin(tauri_plugin_notification::init()).ok()?;
    let clicked = app.clone();
    let open =
        move |action: &ActionPerformed| Desktop::raise(&clicked, session_of(action).map(Show::Session));
    app.notification().on_action(open).ok()?;

    let mut sessions = HashMap::<SessionId, Work>::new();
    loop {
        for numbered in updates.next().await {
            match numbered.update {
                Update::Chat { session, change: ChatChange::Stored { rows, .. } } => {
                    rows.into_iter().for_each(|row| sessions.entry(session.clone()).or_default().hear(row));
                }
                // An end that could not be stored, as on a full disk.
                Update::Chat { session, change: ChatChange::Put { row } } => {
                    sessions.entry(session).or_default().hear(*row);
                }
                Update::Session(detail) => {
                    let mut work = sessions.remove(&detail.summary.id).unwrap_or_default();
                    let goes_on = detail.summary.activity != Activity::Idle;
                    work.is_ours = work.is_ours || goes_on && desktop.bridge.is_working(Duration::ZERO).await;
                    if let Some(news) = work.news(&detail, host).await
                        && !window::is_in_use(&app)
                    {
                        notify(&app, &detail, news);
                    }
                    sessions.extend(goes_on.then_some((detail.summary.id, work)));
                }
                _ => {}
            }
        }
    }
}

/// Each with the notification's body.
enum News {
    Finished(String),
    Failed(String),
    Waiting(String),
}

impl Work {
    fn hear(&mut self, row: Row) {
        match row.body {
            RowBody::User { .. } => (self.reply, self.end) = Default::default(),
            RowBody::Text { text, .. } => self.reply = text,
            RowBody::TurnEnd(end) => self.end = Some(end),
            _ => {}
        }
    }

    async fn news(&mut self, session: &SessionDetail, host: &Host) -> Option<News> {
        let SessionSummary { id, activity, .. } = &session.summary;
        let waited = std::mem::replace(&mut self.waits, *activity == Activity::Waiting);
        if self.is_ours && self.waits && !waited {
            let subject = session.approval.as_ref().map(|approval| approval.subject.clone());
            return Some(News::Waiting(subject.unwrap_or_default()));
        }
        let end = self.end.take_if(|_| self.is_ours && *activity == Activity::Idle)?;
        match end.status {
            // A subagent reports to the agent that started it.
            _ if session.summary.parent_agent().is_some() => None,
            TurnStatus::Interrupted => None,
            TurnStatus::Failed => {
                let error = end.error?;
                tracing::info!(session = %id, code = ?error.code, "a turn failed");
                Some(News::Failed(error.message))
            }
            TurnStatus::Completed => Some(match open_question(host, id).await {
                Some(question) => News::Waiting(question),
                None => News::Finished(std::mem::take(&mut self.reply)),
            }),
        }
    }
}

/// A question, or a plan to review, ends its turn.
async fn open_question(host: &Host, session: &SessionId) -> Option<String> {
    match state::<OpenQuestions>(host, session).await.and_then(|open| open.questions.into_iter().next()) {
        Some(first) => Some(first.question),
        None => state::<PlanMode>(host, session).await?.proposal,
    }
}

async fn state<S: SessionState>(host: &Host, session: &SessionId) -> Option<S> {
    let request = GetState { session: session.clone(), key: S::KEY.into() };
    serde_json::from_value(host.call(Caller::Program, request).await.ok()??).ok()
}

fn notify(app: &AppHandle, session: &SessionDetail, news: News) {
    let texts = Desktop::of(app).texts();
    let (state, text) = match &news {
        News::Finished(text) => (texts.finished, text),
        News::Failed(text) => (texts.failed, text),
        News::Waiting(text) => (texts.waiting, text),
    };
    let title = one_line(&format!("{state} · {}", session.summary.title), TITLE_CHARACTERS);
    let mut body = one_line(text, BODY_CHARACTERS);
    // There a body is markup, which can hold links and images. A title never is.
    if cfg!(target_os = "linux") {
        body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    }
    let notification = app.notification().builder().title(title).body(body);
    if let Err(error) = notification.extra(SESSION, &session.summary.id).show() {
        tracing::info!("cannot show a notification: {error}");
    }
    window::get(app)
        .inspect(|window| _ = window.request_user_attention(Some(UserAttentionType::Informational)));
}

fn session_of(action: &ActionPerformed) -> Option<SessionId> {
    Some(action.notification()?.extra().get(SESSION)?.as_str()?.to_owned().into())
}

fn one_line(text: &str, most: usize) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it.is_control()).filter(|word| !word.is_empty());
    let line = words.take(most).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
