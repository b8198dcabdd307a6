//! Joining the workspace's log to the conversations that caused it.

use std::collections::{HashMap, HashSet, VecDeque};

use coppice_protocol::{
    Activity, Cause, CheckpointId, ContentId, Event, EventBody, EventId, NodeDeed, PruneReport, Result,
    SessionId, Timeline, TimelineFilter, TimelineNode, WorkspaceId,
};
use coppice_store::excerpt;
use coppice_workspace::content_id;

use crate::{Agent, Signal};

const LABEL_CHARS: usize = 500;
const CAUSE_CHARS: usize = 200;
const LOOSE_BYTES: usize = 64 * 1024 * 1024;

/// Contents that no checkpoint holds, newest first.
#[derive(Default)]
pub(crate) struct LooseContents {
    contents: VecDeque<(ContentId, Vec<u8>)>,
    bytes: usize,
}

pub(crate) fn ids(events: &[Event]) -> Vec<EventId> {
    events.iter().map(|event| event.id.clone()).collect()
}

pub(crate) fn union(mut some: Vec<EventId>, others: Vec<EventId>) -> Vec<EventId> {
    some.extend(others);
    some.sort();
    some.dedup();
    some
}

impl Agent {
    /// The user messages whose steps count as the session's: inherited ones, and those on any of its lines.
    pub async fn messages_of(&self, id: &SessionId) -> Result<Vec<EventId>> {
        let (session, own) = (self.store.session(id).await?, self.store.messages_since(id, 0).await?);
        // The walk is for messages whose session was deleted, which only a fork can have inherited.
        match session.summary.origin {
            Some(_) => Ok(union(own, ids(&self.store.user_messages(&session.head).await?))),
            None => Ok(own),
        }
    }

    /// As [`Agent::messages_of`], with the runs, whose steps name the run if a person started it.
    pub async fn messages_and_runs_of(&self, id: &SessionId) -> Result<Vec<EventId>> {
        let runs = self.store.runs_in_lineage(id).await?.into_iter().map(EventId).collect();
        Ok(union(self.messages_of(id).await?, runs))
    }

    /// A page of the workspace's checkpoints; with `filter.session`, inherited steps and subagents' are included.
    pub async fn timeline(
        &self,
        workspace: &WorkspaceId,
        mut filter: TimelineFilter,
        offset: Option<u32>,
        limit: u32,
    ) -> Result<Timeline> {
        if let Some(session) = &filter.session
            && (self.store.session(session).await?.summary.origin.is_some()
                || !self.store.subagents(session).await?.is_empty())
        {
            filter.messages = self.messages_and_runs_of(session).await?;
        }
        self.workspace(workspace).await?.timeline(&filter, offset, limit).await
    }

    /// The messages behind `nodes`. Each is abandoned if it is off the path of `seen_from`, or else of its own session.
    pub async fn causes(&self, nodes: &[TimelineNode], seen_from: Option<&SessionId>) -> Result<Vec<Cause>> {
        let wanted = union(
            nodes.iter().flat_map(|node| &node.steps).map(|step| step.message.clone()).collect(),
            Vec::new(),
        );
        let (mut sessions, mut heirs) = (HashMap::new(), HashMap::new());
        let mut causes = Vec::new();
        for event in self.store.events(&wanted).await? {
            let EventBody::User(message) = &event.body else { continue };
            let mut session = seen_from.or(heirs.get(&event.session)).unwrap_or(&event.session).clone();
            if !sessions.contains_key(&session) {
                let mut known = self.title_and_path(&session).await.ok();
                if known.is_none()
                    && let Some(heir) = self.store.heir(&event).await?
                {
                    known = self.title_and_path(&heir).await.ok();
                    heirs.insert(std::mem::replace(&mut session, heir.clone()), heir);
                }
                sessions.insert(session.clone(), known);
            }
            let Some((title, path)) = &sessions[&session] else { continue };
            let abandoned = path.as_ref().is_some_and(|path| !path.contains(&event.id));
            let text = excerpt(&message.text, CAUSE_CHARS);
            causes.push(Cause { message: event.id, session, session_title: title.clone(), text, abandoned });
        }
        if causes.len() < wanted.len() {
            // The steps of a run that a person started name the run in place of a message.
            causes.extend(self.store.run_titles(&wanted).await?.into_iter().map(|(run, session, title)| {
                Cause {
                    message: run.into(),
                    session: session.into(),
                    session_title: title.clone(),
                    text: title,
                    abandoned: false,
                }
            }));
        }
        Ok(causes)
    }

    /// No path for a session that has never left a line, since every message of its is on it.
    async fn title_and_path(&self, id: &SessionId) -> Result<(String, Option<HashSet<EventId>>)> {
        let (title, head) = self.store.title_and_moved_head(id).await?;
        let Some(head) = head else { return Ok((title, None)) };
        let path = self.store.user_messages(&head).await?.into_iter().map(|event| event.id);
        Ok((title, Some(path.collect())))
    }

    pub async fn snapshot(
        &self,
        workspace: &WorkspaceId,
        session: Option<&SessionId>,
        label: &str,
    ) -> Result<CheckpointId> {
        let label = self.config().unwrap_or_default().mask_keys(label.into());
        let label = Some(excerpt(&label, LABEL_CHARS)).filter(|label| !label.is_empty());
        let checkpoint = self
            .workspace(workspace)
            .await?
            .snapshot(&label.unwrap_or_else(|| NodeDeed::Snapshot.to_string()), session)
            .await?;
        self.signal(Signal::Files(workspace.clone()));
        Ok(checkpoint)
    }

    /// Also empties the scratch folders of the workspace's idle sessions.
    pub async fn prune(&self, workspace: &WorkspaceId, everything: bool) -> Result<PruneReport> {
        let idle = self
            .store
            .sessions()
            .await?
            .into_iter()
            .filter(|session| session.workspace == *workspace && session.activity == Activity::Idle);
        let scratch: Vec<_> = idle.map(|session| self.scratch(session.id.as_str())).collect();
        crate::blocking(move || {
            scratch.iter().for_each(|folder| _ = std::fs::remove_dir_all(folder));
            Ok(())
        })
        .await?;
        let log = self.workspace(workspace).await?;
        let report = if everything { log.clear().await? } else { log.gc().await? };
        self.signal(Signal::Files(workspace.clone()));
        Ok(report)
    }

    /// Keeps bytes for a while, so that a client can ask for their diff.
    pub fn lend_content(&self, bytes: Vec<u8>) -> ContentId {
        let (id, loose) = (content_id(&bytes), &mut *self.loose.lock());
        while loose.bytes + bytes.len() > LOOSE_BYTES
            && let Some((_, oldest)) = loose.contents.pop_back()
        {
            loose.bytes -= oldest.len();
        }
        loose.bytes += bytes.len();
        loose.contents.push_front((id.clone(), bytes));
        id
    }

    /// From a checkpoint, or from [`Agent::lend_content`]. No id is no content.
    pub async fn content(&self, workspace: &WorkspaceId, id: Option<&ContentId>) -> Result<Option<Vec<u8>>> {
        let Some(id) = id else { return Ok(None) };
        let lent =
            self.loose.lock().contents.iter().find(|(known, _)| known == id).map(|(_, bytes)| bytes.clone());
        match lent {
            Some(bytes) => Ok(Some(bytes)),
            None => self.workspace(workspace).await?.content(id).await.map(Some),
        }
    }
}
