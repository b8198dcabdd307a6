//! Working through the queue. What a call finds is stored with the cursor in one write, and filing
//! an entry twice changes nothing, so a crash at any point neither loses nor doubles one.

use std::{sync::Arc, time::Duration};

use coppice_agent::{Agent, blocking};
use coppice_db::FileLock;
use coppice_protocol::{Error, RecordAuthor, Result, Timestamp, VaultReview, WorkspaceId};
use coppice_store::records::{Extraction, RecordKey};
use serde_json::json;

use super::{Vault, choice, extract, okf};

/// Marks, by its fingerprint, an entry that the person deleted or reworded, so that it does not come back.
pub fn refused<'a>(workspace: &'a WorkspaceId, fingerprint: &'a str) -> RecordKey<'a> {
    RecordKey { kind: "autopilot-refused", scope: workspace.as_str(), id: fingerprint }
}

/// Why the MCP vault last failed, until it works again.
pub fn send_failure(workspace: &WorkspaceId) -> RecordKey<'_> {
    RecordKey { kind: "autopilot-failure", scope: workspace.as_str(), id: "" }
}

/// Polls, since a blocking wait could not be given up as the process ends.
async fn lock(agent: &Agent, work: &str, workspace: &WorkspaceId) -> Result<FileLock> {
    loop {
        match FileLock::try_acquire(&agent.lock_path(&format!("autopilot-{work}-{workspace}")))? {
            Some(lock) => return Ok(lock),
            None => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
}

pub async fn drain_quietly(agent: &Arc<Agent>, workspace: &WorkspaceId, until: Timestamp) {
    if let Err(error) = drain(agent, workspace, until).await {
        tracing::debug!(%error, "the autopilot's queue waits for another try");
    }
}

/// Reads the sessions that are due by `until`. One that fails stays in the queue.
pub async fn drain(agent: &Arc<Agent>, workspace: &WorkspaceId, until: Timestamp) -> Result<()> {
    let Some(vault) = Vault::of(agent, workspace).await? else { return Ok(()) };
    let (_lock, mut outcome) = (lock(agent, "read", workspace).await?, Ok(()));
    for mut job in agent.store.extractions(workspace).await?.into_iter().filter(|job| job.due <= until) {
        job.failure = None;
        job.failure = read(agent, workspace, &vault, &mut job).await.err();
        agent.store.save_extraction(&job, job.failure.is_none()).await?;
        outcome = outcome.and(job.failure.map_or(Ok(()), Err));
    }
    outcome.and(send(agent, workspace).await)
}

async fn read(
    agent: &Arc<Agent>,
    workspace: &WorkspaceId,
    vault: &Vault,
    job: &mut Extraction,
) -> Result<()> {
    loop {
        let session = agent.store.session(&job.session).await?;
        // A rewind may have come while the model was reading.
        let turns =
            if job.found.is_empty() { Vec::new() } else { agent.store.user_messages(&session.head).await? };
        for entry in &job.found {
            let is_cut = entry.turns.iter().any(|turn| turns.iter().all(|message| message.id != *turn));
            if !is_cut
                && !agent.store.record_value::<bool>(refused(workspace, &okf::fingerprint(entry))).await?
            {
                let (vault, entry) = (vault.clone(), entry.clone());
                blocking(move || vault.add(&entry)).await?;
            }
        }
        job.found.clear();
        if !choice(agent, workspace).await?.on {
            return Ok(());
        }
        let Some(span) = extract::next_span(agent, &session, &job.read_to).await? else { return Ok(()) };
        (job.found, job.read_to) = (extract::entries(agent, &session, vault, &span).await?, span.last);
        agent.store.save_extraction(job, false).await?;
    }
}

/// Gives the MCP vault the accepted entries that it lacks.
pub async fn send(agent: &Arc<Agent>, workspace: &WorkspaceId) -> Result<()> {
    let choice = choice(agent, workspace).await?;
    let Some((server, vault)) = choice.server.as_ref().zip(Vault::chosen(agent, &choice)?) else {
        return Ok(());
    };
    let (_lock, folder) =
        (lock(agent, "send", workspace).await?, agent.store.workspace(workspace).await?.path);
    let sending = async {
        for kept in vault
            .load()
            .await?
            .iter()
            .filter(|kept| kept.entry.unsent && kept.entry.review == VaultReview::Accepted)
        {
            let entry = &kept.entry;
            let mut arguments = json!({ "project": choice.project, "content": entry.content, "description": entry.title, "tags": entry.tags });
            match (entry.kind.name(), entry.confidence, &entry.change_id) {
                ("fact", Some(confidence), _) => arguments["confidence"] = json!(confidence),
                ("decision", _, Some(id)) => arguments["openspec_change_id"] = json!(id),
                _ => {}
            }
            crate::mcp::call_tool(
                agent,
                folder.as_ref(),
                server,
                &format!("store_{}", entry.kind.name()),
                arguments,
            )
            .await?;
            vault.set_keys(&entry.path, vec![("unsent", None)]).await?;
        }
        Ok(())
    };
    let outcome: Result<()> = sending.await;
    let note = |failure: &mut Option<Error>| {
        *failure = outcome.clone().err();
        Ok(())
    };
    agent.store.change_record(send_failure(workspace), &RecordAuthor::OTHER, note).await?;
    outcome
}
