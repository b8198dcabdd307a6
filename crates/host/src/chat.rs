//! Reading a session.

use coppice_agent::{Agent, SecretFiles, blocking};
use coppice_protocol::{
    Block, Caller, ChatPage, Event, EventBody, GetChat, Prompt, RedoOffer, Result, Role, SessionDetail,
    SessionId, TranscriptMessage, TranscriptView,
};
use coppice_store::Session;

use crate::{Host, rows};

const MAX_PAGE_EVENTS: u32 = 500;

pub(crate) async fn detail(agent: &Agent, id: &SessionId) -> Result<SessionDetail> {
    // The queue first: a message that has left it has then marked the session as running.
    let queue = agent.store.queue(id).await?;
    let session = agent.store.session(id).await?;
    let redo = agent.store.last_undoable_move(id).await?.map(|last| RedoOffer {
        fresh: session.head == last.to && last.landing == *id,
        messages: last.messages,
        files: last.files.unwrap_or(0),
    });
    Ok(SessionDetail {
        model: agent.config().ok().and_then(|config| config.choose(session.model.as_ref())).or(session.model),
        permission: session.permission,
        totals: session.totals,
        queue,
        approval: agent.approval(id),
        redo,
        lines: agent.store.lines(id).await?,
        states: session.states,
        head: session.head,
        summary: session.summary,
    })
}

impl Host {
    pub(crate) async fn session(&self, caller: Caller, id: &SessionId) -> Result<SessionDetail> {
        let mut detail = detail(&self.agent, id).await?;
        if let (Caller::Program, Some(approval)) = (caller, &mut detail.approval) {
            SecretFiles::leave_out_of_approval(approval);
        }
        Ok(detail)
    }

    pub(crate) async fn chat(&self, call: GetChat) -> Result<ChatPage> {
        let snapshot = self.feed.snapshot(&call.session).await?;
        let upto = call.upto.as_ref().unwrap_or(&snapshot.session.head);
        let events =
            self.agent.store.path(upto, call.after.as_ref(), call.limit.clamp(1, MAX_PAGE_EVENTS)).await?;
        let earlier = events
            .first()
            .and_then(|first| first.parent.clone())
            .filter(|parent| call.after.as_ref() != Some(parent));
        let graphical = self.graphical;
        let rows =
            blocking(move || Ok(events.iter().flat_map(|event| rows::of_event(event, graphical)).collect()))
                .await?;
        let live = if call.upto.is_none() { snapshot.live } else { Vec::new() };
        Ok(ChatPage { session: snapshot.session, rows, earlier, live, seq: snapshot.seq })
    }

    pub(crate) async fn prompts(&self, session: &SessionId) -> Result<Vec<Prompt>> {
        let head = self.agent.store.session(session).await?.head;
        let prompt = |event: Event| match event.body {
            EventBody::User(message) => Some(Prompt { id: event.id, text: message.text, time: event.time }),
            _ => None,
        };
        Ok(self.agent.store.user_messages(&head).await?.into_iter().filter_map(prompt).collect())
    }

    pub(crate) async fn transcript(&self, caller: Caller, session: &SessionId) -> Result<TranscriptView> {
        let Session { summary, head, .. } = self.agent.store.session(session).await?;
        let mut events = self.agent.store.path(&head, None, u32::MAX).await?;
        if caller == Caller::Program {
            let mut secret_files = SecretFiles::default();
            events.iter_mut().for_each(|event| secret_files.leave_out(&mut event.body));
        }
        let messages = events.into_iter().filter_map(transcript_message).collect();
        Ok(TranscriptView { id: summary.id, title: summary.title, cwd: summary.cwd, messages })
    }
}

fn transcript_message(event: Event) -> Option<TranscriptMessage> {
    let (role, text, label) = match event.body {
        EventBody::User(message) => {
            let names: Vec<_> = message.images.iter().map(|image| image.name.as_str()).collect();
            (Role::User, message.text, (!names.is_empty()).then(|| format!("with {}", names.join(", "))))
        }
        EventBody::Reshape(_) => {
            (Role::Context, event.body.compaction()?.full_text(), Some("Summary".into()))
        }
        EventBody::Context(context) => (Role::Context, context.text, Some(context.label)),
        EventBody::Assistant(reply)
            if reply.blocks.iter().any(|block| matches!(block, Block::Text { .. })) =>
        {
            let cut = reply.finish != coppice_protocol::Finish::Complete;
            (Role::Assistant, reply.text(), cut.then(|| "incomplete".into()))
        }
        EventBody::ToolResult(result) => (
            Role::Tool,
            result.text,
            Some(format!("{} {}", result.card.tool, result.card.subject).trim_end().into()),
        ),
        _ => return None,
    };
    Some(TranscriptMessage { id: event.id, role, text, label })
}
