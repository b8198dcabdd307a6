//! The inbox, and what the person does with it.

use std::sync::Arc;

use coppice_agent::{Agent, Rewound, blocking};
use coppice_protocol::{
    Error, ErrorCode, Event, RecordAuthor, Result, Timestamp, VaultEdit, VaultEntry, VaultReview, VaultView,
    WorkspaceId,
};

use super::{
    Choice, Vault, choice, key, okf,
    vault::{Kept, project_name},
    worker,
};

/// From this share of common words on, two entries may be about the same thing.
const ALIKE: f32 = 0.5;

pub async fn view(agent: &Agent, workspace: &WorkspaceId, limit: u32) -> Result<VaultView> {
    let choice = choice(agent, workspace).await?;
    let (vault, queue) = (Vault::chosen(agent, &choice)?, agent.store.extractions(workspace).await?);
    let all = match &vault {
        Some(vault) => vault.load().await?,
        None => Vec::new(),
    };
    let those = |review| all.iter().filter(move |kept| kept.entry.review == review);
    let with_alike = |new: &Arc<Kept>| {
        let scored = those(VaultReview::Accepted).map(|old| (new.note.likeness(&old.note), old));
        let best = scored.filter(|(likeness, _)| *likeness >= ALIKE).max_by(|a, b| a.0.total_cmp(&b.0));
        (new.entry.clone(), best.map(|(_, old)| old.entry.clone()))
    };
    let unsent = those(VaultReview::Accepted)
        .filter(|kept| kept.entry.unsent && choice.server.is_some())
        .count() as u32;
    let send_failure: Option<Error> = agent.store.record_value(worker::send_failure(workspace)).await?;
    Ok(VaultView {
        on: choice.on,
        folder: vault.as_ref().map(|vault| vault.folder.display().to_string()).unwrap_or_default(),
        inbox: those(VaultReview::Pending).take(limit as usize).map(with_alike).collect(),
        inbox_total: those(VaultReview::Pending).count() as u32,
        kept: those(VaultReview::Accepted).take(limit as usize).map(|kept| kept.entry.clone()).collect(),
        kept_total: those(VaultReview::Accepted).count() as u32,
        queued: queue.len() as u32,
        unsent,
        failure: queue.into_iter().find_map(|job| job.failure).or(send_failure.filter(|_| unsent > 0)),
        server: choice.server,
    })
}

async fn choose(agent: &Agent, workspace: &WorkspaceId, change: impl Fn(&mut Choice)) -> Result<()> {
    let root = agent.store.workspace(workspace).await?.path;
    let project = blocking(move || Ok(project_name(root.as_ref()))).await?;
    let change = |choice: &mut Choice| {
        // Kept from then on, so that a new title in the README does not strand the entries.
        if choice.project.is_empty() {
            choice.project.clone_from(&project);
        }
        change(choice);
        Ok(())
    };
    agent.store.change_record(key(workspace), &RecordAuthor::PERSON, change).await
}

async fn refuse(agent: &Agent, workspace: &WorkspaceId, entry: &VaultEntry) -> Result<()> {
    agent
        .store
        .put_record(worker::refused(workspace, &okf::fingerprint(entry)), 0, &true, &RecordAuthor::PERSON)
        .await
        .map(drop)
}

pub async fn edit(agent: &Arc<Agent>, workspace: &WorkspaceId, edit: VaultEdit) -> Result<()> {
    let choice = choice(agent, workspace).await?;
    let vault = || {
        Vault::chosen(agent, &choice)?
            .ok_or_else(|| Error::not_found("The autopilot was never on in this folder."))
    };
    let accepted = vec![("review", Some("accepted")), ("unsent", choice.server.as_ref().map(|_| "true"))];
    match edit {
        VaultEdit::Switch { on } => {
            choose(agent, workspace, |choice| choice.on = on).await?;
            // So that nothing said while it is off is read later.
            return if on && choice.on { Ok(()) } else { agent.store.forget_extractions(workspace).await };
        }
        VaultEdit::Server { name } => {
            let name = name.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
            return choose(agent, workspace, |choice| choice.server.clone_from(&name)).await;
        }
        VaultEdit::RunNow => return worker::drain(agent, workspace, Timestamp::MAX).await,
        VaultEdit::Delete { path } => {
            refuse(agent, workspace, &vault()?.find(&path).await?).await?;
            let path = vault()?.folder.join(path);
            return std::fs::remove_file(&path).map_err(|cause| Error::io("delete", &path, cause));
        }
        VaultEdit::Accept { path } => vault()?.set_keys(&vault()?.find(&path).await?.path, accepted).await?,
        VaultEdit::Supersede { path, old } => {
            let (new, old) = (vault()?.find(&path).await?, vault()?.find(&old).await?);
            if new.path == old.path {
                return Err(Error::invalid("An entry cannot supersede itself."));
            }
            vault()?.set_keys(&new.path, accepted).await?;
            vault()?.set_keys(&old.path, vec![("review", Some("superseded"))]).await?;
        }
        VaultEdit::Reword { path, was, content } => {
            let entry = vault()?.find(&path).await?;
            if content.trim().is_empty() {
                return Err(Error::invalid("The entry is empty.").with_hint("Delete it instead."));
            }
            let reword = move |document: &mut crate::notes::Document| {
                if document.text() != was {
                    return Err(Error::new(
                        ErrorCode::StalePreview,
                        "The entry has changed since you opened it, so nothing was written.",
                    ));
                }
                document.replace_text(&content);
                accepted.iter().for_each(|(key, value)| document.set_key(key, *value));
                Ok(())
            };
            vault()?.change(&entry.path, reword).await?;
            refuse(agent, workspace, &entry).await?;
        }
    }
    // The entry is safe in its file, and a failure shows in the panel until a later try succeeds.
    let (sender, workspace) = (agent.clone(), workspace.clone());
    agent.spawn(|closing| async move {
        drop(closing.run_until_cancelled(worker::send(&sender, &workspace)).await)
    });
    Ok(())
}

pub async fn flag_rewound(agent: &Agent, rewound: &Rewound<'_>) -> Result<()> {
    // A fork takes nothing from the session that it leaves.
    let vault = Vault::of(agent, &rewound.session.summary.workspace).await?.filter(|_| !rewound.forks);
    let Some(vault) = vault else { return Ok(()) };
    for kept in vault.load().await? {
        let entry = &kept.entry;
        let cites = |messages: &[Event]| messages.iter().any(|message| entry.turns.contains(&message.id));
        if entry.session.as_ref() == Some(&rewound.session.summary.id)
            && (cites(rewound.withdrawn) || cites(rewound.returned))
        {
            vault
                .set_keys(&entry.path, vec![("rewound", cites(rewound.withdrawn).then_some("true"))])
                .await?;
        }
    }
    Ok(())
}
