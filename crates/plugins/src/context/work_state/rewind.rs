//! Retracting what rewound turns wrote, and bringing it back with a redo.

use coppice_agent::{Agent, RewindOption, Rewound};
use coppice_protocol::{Event, RETRACT_WORK_STATE, RecordAuthor, RecordRole, Result, WorkState, WorkspaceId};
use coppice_store::{excerpt, records::Record};

use super::{around, edit::take_back, key, view};

/// The versions that these messages' turns wrote, newest first, or else their retractions.
async fn writes(
    agent: &Agent,
    workspace: &WorkspaceId,
    messages: &[Event],
    retractions: bool,
) -> Result<Vec<Record<()>>> {
    let Some(first) = messages.first() else { return Ok(Vec::new()) };
    let mut writes = agent.store.record_writes(key(workspace), first.time).await?;
    writes.retain(|write| {
        (write.author.role == RecordRole::Rewind) == retractions
            && messages.iter().any(|message| write.author.message.as_ref() == Some(&message.id))
    });
    Ok(writes)
}

async fn changes(
    agent: &Agent,
    workspace: &WorkspaceId,
    writes: &[Record<()>],
) -> Result<Vec<(WorkState, WorkState)>> {
    let mut changes = Vec::new();
    for write in writes {
        changes.push(around(agent, workspace, write.version).await?);
    }
    Ok(changes)
}

pub async fn offer(agent: &Agent, workspace: &WorkspaceId, withdrawn: &[Event]) -> Result<Vec<RewindOption>> {
    let changes = changes(agent, workspace, &writes(agent, workspace, withdrawn, false).await?).await?;
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let now = view(agent, workspace).await?.state;
    let mut then = now.clone();
    changes.iter().for_each(|(before, after)| take_back(&mut then, before, after));
    let written = now.items.iter().filter(|item| !then.items.contains(item));
    let removed = then.items.iter().filter(|item| now.items.iter().all(|other| other.id != item.id));
    let mut items: Vec<_> = written.chain(removed).map(|item| excerpt(&item.text, 100)).collect();
    items.extend(
        (now.status != then.status).then(|| format!("{} → {}", then.status.name(), now.status.name())),
    );
    let text = "Retract what these turns wrote to the work state";
    Ok(Vec::from_iter((!items.is_empty()).then(|| RewindOption {
        id: RETRACT_WORK_STATE,
        text,
        items,
        files: Vec::new(),
    })))
}

pub async fn follow(agent: &Agent, rewound: &Rewound<'_>) -> Result<()> {
    let summary = &rewound.session.summary;
    let workspace = &summary.workspace;
    let undo = async |writes: &[Record<()>], author: RecordAuthor| {
        let changes = changes(agent, workspace, writes).await?;
        let undo = |state: &mut WorkState| {
            changes.iter().for_each(|(before, after)| take_back(state, before, after));
            Ok(())
        };
        agent.store.change_record(key(workspace), &author, undo).await
    };
    if let Some(first) =
        rewound.withdrawn.first().filter(|_| rewound.options.iter().any(|id| id == RETRACT_WORK_STATE))
    {
        let author = RecordAuthor::in_turn(RecordRole::Rewind, &summary.id, &first.id);
        undo(&writes(agent, workspace, rewound.withdrawn, false).await?, author).await?;
    }
    let retractions = writes(agent, workspace, rewound.returned, true).await?;
    if retractions.is_empty() {
        return Ok(());
    }
    undo(&retractions, RecordAuthor { role: RecordRole::Rewind, ..RecordAuthor::PERSON }).await
}
