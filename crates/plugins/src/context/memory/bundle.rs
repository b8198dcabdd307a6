//! The memory files as one JSON file, in the form that dsh-trilogy reads and writes.

use std::collections::BTreeMap;

use coppice_agent::Agent;
use coppice_protocol::{Error, ErrorCode, ImportMemory, MemoryFile, MemoryImport, Result, WorkspaceId};
use serde::Deserialize;
use serde_json::json;

use super::{
    changing,
    folder::{Folder, file_named},
    panel::save_first,
    reading,
};
use crate::notes;

const KIND: &str = "dsh-trilogy/memory-bundle";
const MAX_BYTES: u64 = 32 << 20;
const DIFF_LINES: usize = 2000;

#[derive(Deserialize)]
struct Bundle {
    kind: String,
    version: f64,
    files: BTreeMap<String, String>,
}

pub async fn export(agent: &Agent, workspace: &WorkspaceId, path: String) -> Result<String> {
    reading(agent, workspace, move |folder| {
        let mut files = BTreeMap::new();
        for file in folder.existing() {
            files.insert(file.name(), folder.read(file)?.0);
        }
        if files.is_empty() {
            return Err(Error::not_found("This folder has no project memory to export."));
        }
        // The folder's name alone, since a bundle is made to be passed on.
        let root = folder.root.file_name().map(|name| name.to_string_lossy());
        let bundle = json!({ "kind": KIND, "version": 1, "exportedAt": notes::timestamp(), "root": root, "files": files });
        let path = notes::resolve(&folder.workspace, &path)?;
        notes::create(&path, format!("{bundle:#}\n").as_bytes())?;
        Ok(path.display().to_string())
    })
    .await
}

/// The files that would change, with their new text.
fn plan(folder: &Folder, path: &str) -> Result<(MemoryImport, Vec<(MemoryFile, String)>)> {
    let bytes = notes::read_bytes(&notes::resolve(&folder.workspace, path)?, MAX_BYTES)?;
    let bundle: Bundle = notes::json(&bytes)
        .map_err(|cause| Error::invalid(format!("{path} is not a memory bundle: {cause}.")))?;
    if bundle.kind != KIND || bundle.version != 1.0 {
        return Err(Error::invalid(format!(
            "{path} is a \"{}\" of version {}.",
            bundle.kind, bundle.version
        ))
        .with_hint(format!("Coppice reads version 1 of \"{KIND}\".")));
    }
    let (mut diffs, mut texts, mut seen) = (Vec::new(), Vec::new(), Vec::new());
    for (name, text) in bundle.files {
        let file = file_named(&name)?;
        if seen.iter().any(|(other, _)| *other == file) {
            return Err(Error::invalid(format!("{path} holds {} twice.", file.name())));
        }
        let old = folder.read(file)?;
        seen.push((file, notes::digest([&*old.0, &text].join("\0"))));
        let plain = |text: &str| text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let (before, after) = (plain(&old.0), plain(&text));
        if before != after {
            let ops = coppice_workspace::line_ops(before.as_bytes(), after.as_bytes());
            let diff = coppice_render::unified_hunks(&before, &after, &ops);
            let mut lines: Vec<_> = diff.lines().map(str::to_owned).collect();
            let rest = lines.drain(lines.len().min(DIFF_LINES)..).count();
            lines.extend((rest > 0).then(|| format!("@@ {rest} more lines @@")));
            diffs.push((file, lines.join("\n")));
            texts.push((file, if old.0.is_empty() { text } else { old.localised(&text) }));
        }
    }
    Ok((MemoryImport { files: diffs, token: notes::digest(format!("{seen:?}")) }, texts))
}

pub async fn import(
    agent: &Agent,
    ImportMemory { workspace, path, token }: ImportMemory,
) -> Result<MemoryImport> {
    let Some(token) = token else {
        return reading(agent, &workspace, move |folder| Ok(plan(folder, &path)?.0)).await;
    };
    save_first(agent, &workspace, "before importing project memory").await?;
    changing(agent, &workspace, move |folder| {
        let (import, texts) = plan(folder, &path)?;
        if import.token != token {
            return Err(Error::new(
                ErrorCode::StalePreview,
                "A file changed after the preview, so nothing was imported.",
            )
            .with_hint("Look at a new preview."));
        }
        for (file, text) in texts {
            notes::edit(folder.path(file), |document| {
                document.0.clone_from(&text);
                Ok(())
            })?;
        }
        Ok(import)
    })
    .await
}
