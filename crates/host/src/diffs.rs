//! Lists of changed files, and pages of their diffs.

use std::{collections::VecDeque, sync::Arc};

use coppice_agent::blocking;
use coppice_protocol::{
    Caller, ChangeSet, Changes, ContentId, Diff, GetDiff, GetLines, GetPatch, ListChanges, Patch, Result,
};
use coppice_render::TextDiff;
use coppice_workspace::{Selection, is_text, line_ops};
use parking_lot::Mutex;

use crate::Host;

const CACHED_DIFFS: usize = 16;
const CACHED_BYTES: usize = 64 * 1024 * 1024;
const MAX_PAGE_LINES: u32 = 1000;
const MAX_PAGE_FILES: u32 = 1000;

type Key = (String, Option<ContentId>, Option<ContentId>);

/// The diffs that were paged last, each with the size of its two sides.
#[derive(Default)]
pub(crate) struct DiffCache(Mutex<VecDeque<(Key, usize, Arc<TextDiff>)>>);

impl DiffCache {
    fn get(&self, key: &Key) -> Option<Arc<TextDiff>> {
        self.0.lock().iter().find(|(known, ..)| known == key).map(|(.., diff)| diff.clone())
    }

    fn put(&self, key: Key, bytes: usize, diff: Arc<TextDiff>) {
        let mut cache = self.0.lock();
        cache.truncate(CACHED_DIFFS - 1);
        while !cache.is_empty()
            && bytes + cache.iter().map(|(_, bytes, _)| bytes).sum::<usize>() > CACHED_BYTES
        {
            cache.pop_back();
        }
        cache.push_front((key, bytes, diff));
    }
}

impl Host {
    pub(crate) async fn list_changes(&self, call: ListChanges) -> Result<Changes> {
        let selection = match call.of {
            ChangeSet::Checkpoint(id) => Selection::Checkpoint(id),
            ChangeSet::Between { from, to } => Selection::Between { from, to },
            ChangeSet::Review { all } => Selection::Review { all },
            ChangeSet::Session(session) => {
                Selection::Applied(self.agent.messages_and_runs_of(&session).await?)
            }
        };
        let workspace = self.agent.workspace(&call.workspace).await?;
        workspace.changes(selection, call.offset, call.limit.min(MAX_PAGE_FILES)).await
    }

    pub(crate) async fn patch(&self, caller: Caller, call: GetPatch) -> Result<Patch> {
        let mut patch = Vec::new();
        for file in call.files.into_iter().filter(|file| caller == Caller::Person || !file.may_hold_secrets())
        {
            patch.extend(coppice_plugins::patch(&self.agent, &call.workspace, file).await?);
        }
        Ok(String::from_utf8(patch).map_or_else(|other| Patch::Bytes(other.into_bytes()), Patch::Text))
    }

    /// The bytes of one side of a change.
    pub async fn content(
        &self,
        workspace: &coppice_protocol::WorkspaceId,
        id: &ContentId,
    ) -> Result<Vec<u8>> {
        Ok(self.agent.content(workspace, Some(id)).await?.unwrap_or_default())
    }

    pub(crate) async fn lines(&self, call: GetLines) -> Result<Vec<String>> {
        let bytes = self.agent.content(&call.workspace, Some(&call.content)).await?.unwrap_or_default();
        let lines = call.offset as usize..call.offset as usize + call.limit.min(MAX_PAGE_LINES) as usize;
        blocking(move || Ok(coppice_render::highlight_lines(&call.path, &bytes, lines))).await
    }

    pub(crate) async fn diff(&self, call: GetDiff) -> Result<Diff> {
        let GetDiff { workspace, path, before, after, view } = call;
        let key = (path, before, after);
        if let Some(diff) = self.diffs.get(&key) {
            return blocking(move || Ok(diff.page(&view))).await;
        }
        let before = self.agent.content(&workspace, key.1.as_ref()).await?;
        let after = self.agent.content(&workspace, key.2.as_ref()).await?;
        let cache = self.diffs.clone();
        blocking(move || {
            if !before.iter().chain(&after).all(|bytes| is_text(bytes)) {
                return Ok(coppice_render::opaque_diff(&key.0, before.as_deref(), after.as_deref()));
            }
            let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
            let (bytes, ops) = (before.len() + after.len(), line_ops(&before, &after));
            let diff = Arc::new(TextDiff::new(&key.0, before, after, ops));
            cache.put(key, bytes, diff.clone());
            Ok(diff.page(&view))
        })
        .await
    }
}
