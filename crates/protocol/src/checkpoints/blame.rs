//! The step and the prompt that wrote each line.

use serde::{Deserialize, Serialize};

use crate::{Blame, Cause, WorkspaceId, request::requests};

requests! { BlameRequest for "blame" {
    GetBlame -> BlameView,
}}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetBlame {
    pub workspace: WorkspaceId,
    pub path: String,
}

/// The lines themselves come from [`GetLines`](crate::GetLines).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BlameView {
    pub blame: Blame,
    pub causes: Vec<Cause>,
}

impl BlameView {
    /// A line of text for each run of lines with one writer.
    pub fn summary(&self) -> String {
        let mut first = 1;
        let run = |lines: &[Option<u32>]| {
            let last = first + lines.len() - 1;
            let range = if first == last { first.to_string() } else { format!("{first}-{last}") };
            first = last + 1;
            let Some(node) = lines[0].and_then(|index| self.blame.nodes.get(index as usize)) else {
                return format!("{range:>11}  (older than the checkpoints)");
            };
            let cause =
                self.causes.iter().find(|cause| node.steps.iter().any(|step| step.message == cause.message));
            let prompt = cause.map(|cause| format!("  \"{}\"", cause.text)).unwrap_or_default();
            format!("{range:>11}  {}  {:<7}  {}{prompt}", node.checkpoint, node.author.name(), node.label)
        };
        self.blame.lines.chunk_by(PartialEq::eq).map(run).collect::<Vec<_>>().join("\n")
    }
}
