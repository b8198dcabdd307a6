use coppice_protocol::{
    ChangeSet, Changes, CheckpointId, Error, FileChange, FindCheckpoint, GetPatch, GetSession, GetTimeline,
    ListChanges, Patch, ReplayTrace, Result, TakeSnapshot, TimelinePage, WorkspaceId,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::route::Asker;

const PAGE: u32 = 50;
const PATHS_SHOWN: u32 = 20;

pub(super) async fn checkpoint(asker: &Asker, name: String) -> Result<CheckpointId> {
    asker.call(FindCheckpoint { workspace: asker.workspace(), name }).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TimelineQuery {
    /// Only this session's checkpoints.
    session: Option<String>,
    /// Part of a changed path.
    path: Option<String>,
    /// From the oldest. By default, the newest page.
    offset: Option<u32>,
    /// 50 by default, and at most 2,000.
    limit: Option<u32>,
}

pub(super) async fn get_timeline(asker: Asker, query: TimelineQuery) -> Result<TimelinePage> {
    let TimelineQuery { session, path, offset, limit } = query;
    let session = match session {
        Some(prefix) => Some(asker.shared.host.find_session(&prefix).await?),
        None => None,
    };
    let (workspace, limit) = (asker.workspace(), limit.unwrap_or(PAGE));
    asker
        .call(GetTimeline { workspace, session, with_person: false, path, paths: PATHS_SHOWN, offset, limit })
        .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DiffQuery {
    /// This checkpoint's own changes. Give it or `from`.
    checkpoint: Option<String>,
    from: Option<String>,
    /// By default, the files as they are now.
    to: Option<String>,
    /// In files.
    offset: Option<u32>,
    /// 50 by default, and at most 1,000.
    limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct DiffPage {
    files: Vec<FileChange>,
    /// The number of files on all pages.
    total: u64,
    /// Of this page's files, for `git apply`. Null if some text among them is not UTF-8.
    patch: Option<String>,
    /// The files that are not in the patch, since they may hold secrets.
    left_out: Vec<String>,
}

pub(super) async fn get_diff(asker: Asker, query: DiffQuery) -> Result<DiffPage> {
    let of = match (query.checkpoint, query.from, query.to) {
        (Some(name), None, None) => ChangeSet::Checkpoint(checkpoint(&asker, name).await?),
        (None, Some(from), None) => ChangeSet::Between { from: checkpoint(&asker, from).await?, to: None },
        (None, Some(from), Some(to)) => ChangeSet::Between {
            from: checkpoint(&asker, from).await?,
            to: Some(checkpoint(&asker, to).await?),
        },
        _ => return Err(Error::invalid("Give either `checkpoint`, or `from` with or without `to`.")),
    };
    let (offset, limit) = (query.offset.unwrap_or(0), query.limit.unwrap_or(PAGE));
    let changes = asker.call(ListChanges { workspace: asker.workspace(), of, offset, limit }).await?;
    diff_page(&asker, asker.workspace(), changes).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TraceSpan {
    /// The calls after the record with this `seq`. By default, from the start.
    from: Option<i64>,
    /// Up to and including this one. By default, to the end.
    to: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct TraceDiff {
    #[serde(flatten)]
    diff: DiffPage,
    /// What the calls alone cannot show.
    notes: Vec<String>,
}

pub(super) async fn get_trace_diff(asker: Asker, TraceSpan { from, to }: TraceSpan) -> Result<TraceDiff> {
    let session = asker.session().await?;
    let workspace = asker.call(GetSession { session: session.clone() }).await?.summary.workspace;
    let replay = asker.call(ReplayTrace { session, from, to }).await?;
    let notes = replay.notes.iter().map(ToString::to_string).collect();
    Ok(TraceDiff { diff: diff_page(&asker, workspace, replay.changes).await?, notes })
}

async fn diff_page(asker: &Asker, workspace: WorkspaceId, changes: Changes) -> Result<DiffPage> {
    // `git apply` takes no path outside the folder.
    let files = changes.files.iter().filter(|file| !std::path::Path::new(&file.path).is_absolute());
    let patch = match asker.call(GetPatch { workspace, files: files.cloned().collect() }).await? {
        Patch::Text(text) => Some(text),
        Patch::Bytes(_) => None,
    };
    let secret = changes.files.iter().filter(|file| file.may_hold_secrets());
    let left_out = secret.map(|file| file.path.clone()).collect();
    Ok(DiffPage { files: changes.files, total: changes.total, patch, left_out })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Label {
    #[serde(default)]
    label: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Snapshot {
    checkpoint: CheckpointId,
}

pub(super) async fn take_snapshot(asker: Asker, Label { label }: Label) -> Result<Snapshot> {
    let checkpoint = asker.call(TakeSnapshot { workspace: asker.workspace(), session: None, label }).await?;
    Ok(Snapshot { checkpoint })
}
