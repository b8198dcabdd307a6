//! How a node is named and drawn.

use coppice_protocol::{Author, Cause, CheckpointId, NodeDeed, TimelineNode};

use crate::{prelude::*, widgets::workbench::Tally};

pub fn author(author: Author) -> (Icon, String) {
    match author {
        Author::Baseline => (lu::LuSprout, t!("author-baseline")),
        Author::Agent => (lu::LuBot, t!("author-agent")),
        Author::Person => (lu::LuUser, t!("author-person")),
        Author::Unclear => (lu::LuCircleHelp, t!("author-unclear")),
        Author::Restore => (lu::LuUndo2, t!("author-restore")),
        Author::Manual => (lu::LuCamera, t!("author-manual")),
        Author::Review => (lu::LuCheckCheck, t!("author-review")),
        Author::Pruned => (lu::LuArchive, t!("author-pruned")),
    }
}

/// `name_of` names another checkpoint, to which a restore may refer.
pub fn title(node: &TimelineNode, name_of: impl Fn(&CheckpointId) -> Option<String>) -> String {
    let other = |id: CheckpointId| name_of(&id).unwrap_or(id.0);
    match (node.author, node.deed()) {
        (Author::Baseline, _) => t!("node-baseline"),
        (Author::Pruned, _) => t!("node-pruned"),
        (Author::Person, None) => match &node.paths[..] {
            [path] => t!("node-person-file", name = format::split_path(path).1),
            _ => t!("node-person", count = node.files()),
        },
        (Author::Manual, None) => format::one_line(&node.label),
        (_, None) => translated(&format::one_line(&node.label)),
        (_, Some(NodeDeed::Snapshot)) => t!("author-manual"),
        (_, Some(NodeDeed::ApprovedFiles(count))) => t!("node-approved-files", count = count),
        (_, Some(NodeDeed::ApprovedFile(path))) => t!("node-approved", path = path),
        (_, Some(NodeDeed::Rewind)) => t!("rewind"),
        (_, Some(NodeDeed::Resume)) => t!("node-resumed"),
        (_, Some(NodeDeed::Redo)) => t!("node-redo"),
        (_, Some(NodeDeed::Apply(name))) => t!("node-applied", name = name),
        (_, Some(NodeDeed::Merge(name))) => t!("node-merged", name = name),
        (_, Some(NodeDeed::Sync(name))) => t!("node-synced", name = name),
        (_, Some(NodeDeed::ReturnTo(id))) => t!("node-returned", name = other(id)),
        (_, Some(NodeDeed::TakeBackPart(id))) => t!("node-took-part", name = other(id)),
        (_, Some(NodeDeed::TakeBack(id))) => t!("node-took-back", name = other(id)),
    }
}

/// For a node that stands alone.
pub fn plain_title(node: &TimelineNode) -> String {
    title(node, |_| None)
}

/// In words, since "1M" beside an age of "1m" reads as another time.
pub fn file_count(node: &TimelineNode) -> Option<AnyView> {
    let (count, title) = (node.files(), Tally([node.added, node.modified, node.deleted, 0]).in_words());
    let text = t!("node-files", count = count);
    (count > 0).then(|| view! { <span class="node-files" title=title>{text}</span> }.into_any())
}

pub fn undone_badge(node: &TimelineNode) -> Option<AnyView> {
    let text = if node.is_undone() { t!("node-undone") } else { t!("node-partly-undone") };
    (node.undone > 0).then(|| view! { <span class="badge warn">{text}</span> }.into_any())
}

pub fn abandoned_badge(cause: &Cause) -> Option<AnyView> {
    cause.abandoned.then(|| view! { <span class="badge">{t!("node-abandoned")}</span> }.into_any())
}
