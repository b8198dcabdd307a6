//! Reviewing what changed since the last approval. The baseline is the workspace's and is kept in
//! its log, so a rewind does not take an approval back: the rewound files simply need review again.

use std::{collections::HashSet, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Plugin, PluginRequest, Signal};
use coppice_protocol::{
    Caller, ChangeSet, CheckpointId, CommandInfo, CommandOutcome, Delivery, Error, FileChange, Focus,
    LineComment, NodeDeed, RecordAuthor, Result, ReviewRequest, SendFeedback, SessionId, Version,
    WorkspaceId, route,
};
use coppice_store::{Mail, records::RecordKey};
use coppice_workspace::Selection;
use serde_json::Value;

use crate::history::report;

const QUOTE_CHARS: usize = 300;

pub struct Review;

#[async_trait]
impl Plugin for Review {
    fn about(&self) -> About {
        About { id: "review", name: "Review", summary: "A queue of what changed since you last approved it." }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(
            "review",
            "[all | approve [COMMENT]]",
            "Review what changed since the last approval",
        )])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let (agent, summary) = (command.agent, &command.session.summary);
        let workspace = agent.workspace(&summary.workspace).await?;
        let (word, comment) =
            command.arguments.split_once(char::is_whitespace).unwrap_or((command.arguments, ""));
        if word == "approve" {
            let queue = |limit| workspace.changes(Selection::Review { all: false }, 0, limit);
            let waiting: HashSet<_> = queue(u32::MAX).await?.files.into_iter().map(|it| it.path).collect();
            let mut files: Vec<FileChange> = agent.store.record_value(listing_key(&summary.id)).await?;
            files.retain(|file| waiting.contains(&file.path));
            if files.is_empty() && !waiting.is_empty() {
                return Err(Error::invalid(
                    "An approval covers what /review listed, and it has listed none of these changes.",
                )
                .with_hint("Run /review first, or approve them in the Review panel."));
            }
            let mut text =
                format!("Approved {} {}.", files.len(), if files.len() == 1 { "file" } else { "files" });
            approve(agent, &summary.id, files).await?;
            if let left @ 1.. = queue(1).await?.total {
                text += &format!(" Not listed, or changed since: {left}. /review shows them.");
            }
            if !comment.is_empty() {
                let feedback = SendFeedback {
                    session: summary.id.clone(),
                    text: comment.into(),
                    comments: Vec::new(),
                    approved: true,
                };
                send_feedback(agent, feedback).await?;
            }
            return Ok(CommandOutcome::Notice { text });
        }
        if !matches!(command.arguments, "" | "all") {
            return Err(Error::invalid(format!("/review does not understand \"{word}\"."))
                .with_hint("Use /review, /review all or /review approve."));
        }
        let all = word == "all";
        let changes = workspace.changes(Selection::Review { all }, 0, report::MAX_FILES).await?;
        note_listing(agent, &summary.id, &changes.files).await?;
        let text = report::diff(agent, &summary.workspace, changes).await?;
        Ok(CommandOutcome::Panel {
            panel: "review".into(),
            focus: Some(Focus::Changes { of: ChangeSet::Review { all } }),
            text,
        })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, ReviewRequest {
            ApproveFiles(call) => approve(agent, &call.session, call.files).await?,
            SendFeedback(call) => send_feedback(agent, call).await?,
        }}
    }
}

/// What `/review` last listed in a session. Another process may be the one to approve it.
fn listing_key(session: &SessionId) -> RecordKey<'_> {
    RecordKey { kind: "review-listing", scope: session.as_str(), id: "" }
}

async fn note_listing(agent: &Agent, session: &SessionId, files: &[FileChange]) -> Result<()> {
    let replace = |listed: &mut Vec<FileChange>| {
        *listed = files.into();
        Ok(())
    };
    agent.store.change_record(listing_key(session), &RecordAuthor::PERSON, replace).await
}

async fn approve(agent: &Agent, session: &SessionId, files: Vec<FileChange>) -> Result<CheckpointId> {
    let workspace = agent.store.session(session).await?.summary.workspace;
    let label = match files.as_slice() {
        [file] => NodeDeed::ApprovedFile(file.path.clone()),
        _ => NodeDeed::ApprovedFiles(files.len()),
    };
    let checkpoint =
        agent.workspace(&workspace).await?.approve(files, &label.to_string(), Some(session)).await?;
    note_listing(agent, session, &[]).await?;
    agent.signal(Signal::Files(workspace));
    Ok(checkpoint)
}

async fn send_feedback(agent: &Arc<Agent>, feedback: SendFeedback) -> Result<()> {
    if feedback.text.trim().is_empty() && feedback.comments.is_empty() {
        return Err(Error::invalid("The feedback is empty."));
    }
    let workspace = agent.store.session(&feedback.session).await?.summary.workspace;
    let opening = if feedback.approved {
        "I approved the changes, with this feedback."
    } else {
        "Feedback from my review."
    };
    let mut parts = vec![opening.to_owned(), feedback.text.trim().into()];
    for comment in &feedback.comments {
        parts.push(quoted(agent, &workspace, comment).await?);
    }
    parts.retain(|part| !part.is_empty());
    agent.send(&feedback.session, Mail::new(parts.join("\n\n"), Delivery::Queue)).await.map(drop)
}

/// With its line, since line numbers move.
async fn quoted(agent: &Agent, workspace: &WorkspaceId, comment: &LineComment) -> Result<String> {
    let LineComment { file, line, removed, text } = comment;
    let side = if *removed { &file.before } else { &file.after };
    let bytes = agent.content(workspace, side.as_ref().and_then(Version::content)).await?.unwrap_or_default();
    let content = String::from_utf8_lossy(&bytes);
    let quote = content
        .lines()
        .nth((*line as usize).saturating_sub(1))
        .filter(|_| !coppice_protocol::has_secret_name(&file.path));
    let quote = quote
        .map(|quote| format!("\n> {}", agent.config().unwrap_or_default().mask_keys(quote.trim().into())));
    let place = format!("{}:{line}{}", file.path, if *removed { " (a removed line)" } else { "" });
    Ok(format!("{place}{}\n{}", crate::clip(&quote.unwrap_or_default(), QUOTE_CHARS), text.trim()))
}
