//! `snapshot`, `timeline`, `diff`, `blame` and `gc`. None needs a model.

use std::{io::IsTerminal, process::ExitCode};

use coppice_protocol::{
    ChangeSet, FileChange, GetBlame, GetPatch, GetSession, GetTimeline, ListChanges, Patch, Prune,
    PruneReport, Result, TakeSnapshot, TimelineNode, Update,
};
use serde_json::json;

use crate::{client::Client, terminal};

const PAGE: u32 = 1000;

pub async fn snapshot(client: &Client, label: String) -> Result<ExitCode> {
    let mut updates = client.host.subscribe(None);
    let taking =
        client.call(TakeSnapshot { workspace: client.open_workspace().await?, session: None, label });
    let mut taking = std::pin::pin!(taking);
    let checkpoint = loop {
        tokio::select! {
            checkpoint = &mut taking => break checkpoint,
            batch = updates.next() => for numbered in batch {
                if let Update::Capturing { progress, .. } = numbered.update {
                    terminal::progress(progress);
                }
            },
        }
    };
    terminal::progress(None);
    let checkpoint = checkpoint?;
    client.answer(&json!({ "checkpoint": checkpoint }), || checkpoint.to_string())
}

pub async fn timeline(client: &Client, session: Option<String>) -> Result<ExitCode> {
    let (session, workspace) = match session {
        Some(prefix) => {
            let session = client.host.find_session(&prefix).await?;
            (Some(session.clone()), Some(client.call(GetSession { session }).await?.summary.workspace))
        }
        None => (None, client.find_workspace().await?),
    };
    let mut nodes = Vec::new();
    while let Some(workspace) = workspace.clone() {
        let (session, paths, offset) =
            (session.clone(), if client.json { u32::MAX } else { 0 }, Some(nodes.len() as u32));
        let page = client
            .call(GetTimeline {
                workspace,
                session,
                with_person: false,
                path: None,
                paths,
                offset,
                limit: PAGE,
            })
            .await?;
        let last = page.timeline.nodes.len() < PAGE as usize;
        nodes.extend(page.timeline.nodes);
        if last {
            break;
        }
    }
    if nodes.is_empty() && !client.json {
        terminal::note("There are no checkpoints yet. `coppice snapshot` takes one.");
    }
    let entry = |node: &TimelineNode| {
        let TimelineNode { checkpoint, session, label, time, paths, author, .. } = node;
        json!({ "checkpoint": checkpoint, "session": session, "label": label, "time": time, "files": paths, "author": author, "undone": node.is_undone() })
    };
    let line = |node: &TimelineNode| format!("{}  {node}", coppice_host::local_minute(node.time));
    client.answer(&nodes.iter().map(entry).collect::<Vec<_>>(), || {
        nodes.iter().map(line).collect::<Vec<_>>().join("\n")
    })
}

pub async fn diff(client: &Client, from: String, to: Option<String>) -> Result<ExitCode> {
    let workspace = client.workspace().await?;
    let to = match to.filter(|name| name != "current") {
        Some(name) => Some(client.checkpoint(&workspace, name).await?),
        None => None,
    };
    let of = ChangeSet::Between { from: client.checkpoint(&workspace, from).await?, to };
    let mut files = Vec::new();
    loop {
        let page = client
            .call(ListChanges {
                workspace: workspace.clone(),
                of: of.clone(),
                offset: files.len() as u32,
                limit: PAGE,
            })
            .await?;
        let last = page.files.len() < PAGE as usize;
        files.extend(page.files);
        if last {
            break;
        }
    }
    if client.json {
        let entry = |file: &FileChange| json!({ "path": file.path, "status": file.status, "added": file.added, "removed": file.removed, "from": file.from, "binary": file.binary });
        terminal::json(&json!({ "files": files.iter().map(entry).collect::<Vec<_>>() }));
        return Ok(ExitCode::SUCCESS);
    }
    // `git apply` takes no path outside the folder.
    for file in files.into_iter().filter(|file| !std::path::Path::new(&file.path).is_absolute()) {
        let patch = match client.call(GetPatch { workspace: workspace.clone(), files: vec![file] }).await? {
            Patch::Text(text) => text.into_bytes(),
            Patch::Bytes(bytes) => bytes,
        };
        if std::io::stdout().is_terminal() {
            terminal::write(&String::from_utf8_lossy(&patch))
        } else {
            terminal::bytes(&patch)
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn blame(client: &Client, path: String) -> Result<ExitCode> {
    let view = client.call(GetBlame { workspace: client.workspace().await?, path }).await?;
    let entry = |(line, writer): (u32, &Option<u32>)| {
        let node = writer.and_then(|index| view.blame.nodes.get(index as usize));
        let step = node.and_then(|node| node.steps.first());
        let prompt = view.causes.iter().find(|cause| step.is_some_and(|step| step.message == cause.message));
        // The person's own line has a checkpoint that recorded it, but no step that wrote it.
        json!({
            "line": line,
            "checkpoint": step.and(node).map(|node| &node.checkpoint),
            "session": step.map(|step| &step.session),
            "author": node.map(|node| node.author),
            "prompt": prompt.map(|cause| &cause.text),
        })
    };
    client.answer(&(1..).zip(&view.blame.lines).map(entry).collect::<Vec<_>>(), || view.summary())
}

pub async fn gc(client: &Client) -> Result<ExitCode> {
    let report = match client.find_workspace().await? {
        Some(workspace) => client.call(Prune { workspace, everything: false }).await?,
        None => PruneReport::default(),
    };
    let [before, after] =
        [report.bytes_before, report.bytes_after].map(|bytes| bytes as f64 / f64::from(1 << 20));
    let pruned = terminal::count(report.checkpoints, "checkpoint");
    client.answer(&report, || {
        format!("Pruned {pruned}. The store took {before:.1} MiB and now takes {after:.1} MiB.")
    })
}
