//! Checkpoints and diffs as plain text, for a model or a terminal.

use coppice_agent::{Agent, Config, SecretFiles, blocking};
use coppice_protocol::{Changes, Coverage, FileChange, Result, TimelineNode, Version, WorkspaceId};
use coppice_workspace::{is_text, line_ops};

pub const MAX_FILES: u32 = 100;
const MAX_DIFF_BYTES: usize = 1024 * 1024;
/// Comparing this much takes less time than handing it to another thread.
const SLIGHT_BYTES: usize = 4096;

/// One file of a patch that `git apply` accepts.
pub async fn patch(agent: &Agent, workspace: &WorkspaceId, file: FileChange) -> Result<Vec<u8>> {
    let side = |version: &Option<Version>| version.as_ref().and_then(Version::content).cloned();
    let before = agent.content(workspace, side(&file.before).as_ref()).await?.unwrap_or_default();
    let after = agent.content(workspace, side(&file.after).as_ref()).await?.unwrap_or_default();
    let is_slight = before.len() + after.len() <= SLIGHT_BYTES;
    let compare = move || {
        let ops = (is_text(&before) && is_text(&after)).then(|| line_ops(&before, &after));
        Ok(coppice_render::unified_patch(&file, &before, &after, ops.as_deref()))
    };
    if is_slight { compare() } else { blocking(compare).await }
}

/// The content of a file with a secret's name is left out.
pub async fn diff(agent: &Agent, workspace: &WorkspaceId, changes: Changes) -> Result<String> {
    if changes.total == 0 {
        return Ok("No changes.".into());
    }
    let more = changes.total.saturating_sub(changes.files.len() as u64);
    let mut text = String::new();
    for file in changes.files {
        let why_not = [
            (file.may_hold_secrets(), "it may hold secrets"),
            (file.binary, "binary"),
            (text.len() > MAX_DIFF_BYTES, "too much to show"),
        ];
        let heading = format!("{:?} {} (+{} -{})", file.status, file.path, file.added, file.removed);
        match why_not.into_iter().find(|(holds, _)| *holds) {
            Some((_, why)) => text += &format!("{heading}: content left out, {why}\n"),
            None => text += &String::from_utf8_lossy(&patch(agent, workspace, file).await?),
        }
    }
    if more > 0 {
        text += &format!("[{more} more files changed.]");
    }
    Ok(text.trim_end().into())
}

pub fn nodes<'a>(nodes: impl IntoIterator<Item = &'a TimelineNode>) -> String {
    let line = |mut node: TimelineNode| {
        SecretFiles::leave_out_of_node(&mut node);
        node.to_string()
    };
    let lines: Vec<_> = nodes.into_iter().cloned().map(line).collect();
    if lines.is_empty() { "There are no checkpoints yet.".into() } else { lines.join("\n") }
}

pub fn coverage(coverage: &Coverage, config: &Config) -> String {
    let Coverage { files, checkpoints, store_bytes, uncovered } = coverage;
    let (used, limit) = (*store_bytes as f64 / f64::from(1 << 20), config.max_store_bytes >> 20);
    let gaps = uncovered.iter().map(|entry| format!("\nNot protected: {} ({})", entry.path, entry.reason));
    format!(
        "{checkpoints} checkpoints of {files} files take {used:.1} MiB. History is pruned past {limit} MiB."
    ) + &gaps.collect::<String>()
}
