//! `session/prompt`: a message or a slash command, followed until the session is idle.

use coppice_acp::{ALLOW_ONCE, CallContent, Content, REJECT_ONCE, Resource};
use coppice_protocol::{
    Activity, ApplyRestore, AttachImage, CommandOutcome, Delivery, Error, ErrorCode, FileChoices, GetChat,
    Image, OpenQuestions, PlanMode, PreviewRestore, RestoreReport, RestoreTarget, Result, ReviewPlan,
    SendAgain, SendMessage, SendWithImages, Sent, SessionId, SkipReason, Stop, TurnEnd, TurnStatus, Update,
    as_command,
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{Editor, calls::text_content, fenced, parse, session_of};

fn describe(report: &RestoreReport) -> String {
    let mut lines: Vec<_> = report.files.iter().map(ToString::to_string).collect();
    lines.extend(report.warnings.iter().map(|warning| format!("Note: {warning}")));
    lines.push(format!("Messages taken back: {}. Brought back: {}.", report.withdrawn, report.returned));
    if report.forks {
        lines.push("The conversation goes on in a new session.".into());
    }
    lines.join("\n")
}

impl Editor {
    /// `cancel` is `None` while another prompt holds the session.
    pub(super) async fn prompt(&self, params: &Value, cancel: Option<CancellationToken>) -> Result<Value> {
        let session = session_of(params)?;
        let cancel = cancel.ok_or_else(|| Error::new(ErrorCode::Busy, "The session is running."))?;
        self.set_prompted(&session, true).await;
        let mut work = std::pin::pin!(self.converse(params, &cancel));
        let outcome = match cancel.run_until_cancelled(&mut work).await {
            Some(outcome) => outcome,
            None if self.open_session(params).await.is_err() => Ok(()),
            // It may be sending its message just now, and then stops that turn itself.
            None => tokio::join!(self.call(Stop { session: session.clone() }), work).0,
        };
        self.set_prompted(&session, false).await;
        self.prompts.lock().remove(&session);
        match outcome {
            Err(error) if error == Error::output_limit() && !cancel.is_cancelled() => {
                Ok(json!({ "stopReason": "max_tokens" }))
            }
            Err(error) if error.code != ErrorCode::Cancelled && !cancel.is_cancelled() => Err(error),
            Ok(()) if !cancel.is_cancelled() => Ok(json!({ "stopReason": "end_turn" })),
            _ => Ok(json!({ "stopReason": "cancelled" })),
        }
    }

    async fn set_prompted(&self, session: &SessionId, prompted: bool) {
        if let Some(relay) = self.relays.lock().await.get_mut(session) {
            (relay.prompted, relay.ended) = (prompted, None);
        }
    }

    async fn converse(&self, params: &Value, cancel: &CancellationToken) -> Result<()> {
        let session = &self.open_session(params).await?;
        let (text, images) = self.read_prompt(parse(&params["prompt"])?).await?;
        let delivery = Delivery::Queue;
        let sent = match images.is_empty() {
            true => self.call(SendMessage { session: session.clone(), text, delivery }).await?,
            false if as_command(&text).is_some() => {
                return Err(
                    Error::invalid("A slash command takes no images.").with_hint("Send them with a message.")
                );
            }
            false => Sent::Message(
                self.call(SendWithImages { session: session.clone(), text, images, delivery }).await?,
            ),
        };
        if let Sent::Command(outcome) = sent {
            cancel.run_until_cancelled(self.conclude(session, outcome)).await.transpose()?;
        }
        loop {
            if cancel.is_cancelled() {
                self.call(Stop { session: session.clone() }).await?;
            }
            match self.wait_until_idle(session).await? {
                Some(TurnEnd { error: Some(error), .. }) => return Err(error),
                Some(TurnEnd { status: TurnStatus::Completed, .. }) => {}
                Some(_) => return Err(Error::new(ErrorCode::Cancelled, "Stopped.")),
                None => return Ok(()),
            }
            if cancel.run_until_cancelled(self.show_what_waits(session)).await.transpose()? != Some(true) {
                return Ok(());
            }
        }
    }

    /// Files that the editor embeds follow the message, where a link to them stood.
    async fn read_prompt(&self, contents: Vec<Content>) -> Result<(String, Vec<Image>)> {
        let (mut text, mut attached, mut images) = (String::new(), String::new(), Vec::new());
        for content in contents {
            let (name, base64) = match content {
                Content::Image { data, .. } => ("image".into(), data),
                Content::Resource { resource: Resource { uri, text: Some(body), .. } } => {
                    text += &format!(" <{uri}> ");
                    attached += &format!("\n\n{uri}\n{}", fenced(&body));
                    continue;
                }
                Content::Resource {
                    resource: Resource { uri, blob: Some(blob), mime_type: Some(kind), .. },
                } if kind.starts_with("image/") => {
                    (uri.rsplit('/').next().unwrap_or_default().to_owned(), blob)
                }
                Content::Other => {
                    return Err(Error::invalid("A prompt takes text, images and resources only."));
                }
                other => {
                    text += &other.into_text();
                    continue;
                }
            };
            images.push(self.call(AttachImage::Data { name, base64 }).await?);
        }
        Ok((format!("{}{attached}", text.trim()), images))
    }

    /// Answers, once the editor has all of it, with the last turn that ended meanwhile.
    async fn wait_until_idle(&self, session: &SessionId) -> Result<Option<TurnEnd>> {
        let mut updates = self.host.subscribe(None);
        let seq = loop {
            let page =
                self.call(GetChat { session: session.clone(), upto: None, after: None, limit: 1 }).await?;
            if page.session.summary.activity == Activity::Idle
                && page.session.queue.iter().all(|it| it.parked)
            {
                break page.seq;
            }
            let may_be_over = |update: &Update| match update {
                Update::Session(it) => it.summary.id == *session && it.summary.activity == Activity::Idle,
                update => matches!(update, Update::Resync | Update::SessionDeleted(_)),
            };
            while !updates.next().await.iter().any(|numbered| may_be_over(&numbered.update)) {}
        };
        _ = self.relayed.subscribe().wait_for(|relayed| *relayed >= seq).await;
        Ok(self.relays.lock().await.get_mut(session).and_then(|relay| relay.ended.take()))
    }

    /// Questions, which the next message answers, or a plan. True if an approved plan is being carried out.
    async fn show_what_waits(&self, session: &SessionId) -> Result<bool> {
        for question in self.state::<OpenQuestions>(session).await?.questions {
            let options = question.options.iter().map(|option| match &option.description {
                Some(text) => format!("\n- **{}**: {text}", option.label),
                None => format!("\n- **{}**", option.label),
            });
            self.say(session, &format!("{}\n{}", question.question, options.collect::<String>()));
        }
        let Some(plan) = self.state::<PlanMode>(session).await?.proposal else { return Ok(false) };
        let choices = [(ALLOW_ONCE, "Approve the plan"), (REJECT_ONCE, "Keep planning")];
        let content = CallContent::Content { content: Content::text(plan) };
        let approve =
            self.ask(session, None, "Review the plan".into(), content, &choices).await == ALLOW_ONCE;
        if approve {
            self.call(ReviewPlan { session: session.clone(), approve }).await?;
        }
        Ok(approve)
    }

    async fn conclude(&self, session: &SessionId, outcome: CommandOutcome) -> Result<()> {
        match outcome {
            CommandOutcome::Notice { text }
            | CommandOutcome::Pick { text, .. }
            | CommandOutcome::Panel { text, .. } => {
                self.say(session, &fenced(&text));
            }
            CommandOutcome::Turn { .. } => {}
            CommandOutcome::AskKey { .. } => {
                self.say(
                    session,
                    "A key does not belong in a chat. Run `coppice run /key` in a terminal, or use Settings.",
                );
            }
            CommandOutcome::Restore { target, choices, preview_only: true } => {
                self.say(session, &fenced(&describe(&self.call(PreviewRestore { target, choices }).await?)));
            }
            CommandOutcome::Restore { target, choices, .. } => {
                _ = self.restore(session, target, choices).await?
            }
            CommandOutcome::Resend(resend) => {
                if self.restore(session, resend.rewind(), FileChoices::default()).await? {
                    self.call(SendAgain(resend)).await?;
                }
            }
        }
        Ok(())
    }

    /// Shows the preview, and applies exactly that if the person agrees. True if all of it was applied.
    async fn restore(
        &self,
        session: &SessionId,
        target: RestoreTarget,
        choices: FileChoices,
    ) -> Result<bool> {
        let preview = self.call(PreviewRestore { target: target.clone(), choices: choices.clone() }).await?;
        let answers = [(ALLOW_ONCE, "Apply"), (REJECT_ONCE, "Change nothing")];
        if self
            .ask(session, None, "Apply this restore?".into(), text_content(&describe(&preview)), &answers)
            .await
            != ALLOW_ONCE
        {
            return Ok(false);
        }
        let report = self.call(ApplyRestore { target, choices, token: Some(preview.token) }).await?;
        self.say(session, &fenced(&describe(&report)));
        Ok(!report
            .files
            .iter()
            .any(|file| matches!(file.reason, Some(SkipReason::Failed(_) | SkipReason::Damaged))))
    }
}
