//! What the person sees of the files, and does to them.

use std::time::Duration;

use coppice_agent::{Agent, Signal};
use coppice_protocol::{
    Error, ErrorCode, MemoryConsent, MemoryEdit, MemoryFile, MemoryPage, MemorySection, MemoryStatus, Result,
    Update, WorkspaceId,
};

use super::{
    changing, consent,
    folder::{Folder, NOTHING, is_nothing, turn_mark, turn_of, unmarked},
    pointer, reading, root, set_consent, writing,
};
use crate::notes::{self, Document, Section, Stamp};

const STALE: Duration = Duration::from_secs(14 * 24 * 3600);

pub async fn status(agent: &Agent, workspace: &WorkspaceId) -> Result<MemoryStatus> {
    let consent = consent(agent, workspace).await?;
    reading(agent, workspace, move |folder| {
        let stamps = MemoryFile::ALL
            .map(|file| folder.path(file).metadata().ok().map(|metadata| Stamp::of(&metadata)));
        let is_ahead =
            |log: &Stamp| stamps[0].is_some_and(|project| project.modified + STALE <= log.modified);
        let stale = stamps[1..3].iter().flatten().any(is_ahead);
        let stamp = notes::digest(format!("{stamps:?}"));
        Ok(MemoryStatus {
            consent,
            files: folder.existing(),
            pointer: pointer::is_there(folder),
            stale,
            stamp,
        })
    })
    .await
}

fn digest(section: &Section<'_>) -> String {
    notes::digest([section.heading, section.body].join("\n"))
}

fn find(document: &Document, wanted: &str) -> Result<usize> {
    document.sections().iter().position(|section| digest(section) == wanted).ok_or_else(|| {
        Error::new(
            ErrorCode::StalePreview,
            "That entry has changed since you opened it, so nothing was written.",
        )
    })
}

pub fn page(folder: &Folder, file: MemoryFile, limit: u32) -> Result<MemoryPage> {
    let document = folder.read(file)?;
    let mut sections = document.sections();
    if sections[0].text().lines().all(|line| line.is_empty() || line.starts_with("# ")) {
        sections.remove(0);
    }
    let shown = |section: &Section<'_>| {
        let text = Some(unmarked(&section.text())).filter(|text| !is_nothing(text)).unwrap_or_default();
        let (heading, html) = (section.heading.to_owned(), coppice_render::markdown(&text));
        MemorySection { heading, text, html, digest: digest(section), turn: turn_of(section.body) }
    };
    Ok(MemoryPage {
        total: sections.len() as u32,
        sections: sections.iter().take(limit as usize).map(shown).collect(),
    })
}

/// So that the timeline can bring back what is about to be replaced.
pub async fn save_first(agent: &Agent, workspace: &WorkspaceId, label: &str) -> Result<()> {
    // The files may lie above this workspace, where its checkpoints do not reach.
    let holder = agent.store.open_workspace(&root(agent, workspace).await?.to_string_lossy()).await?.id;
    if holder != *workspace {
        agent.signal(Signal::Publish(Update::Workspaces(agent.store.workspaces(false).await?)));
    }
    agent.workspace(&holder).await?.snapshot(label, None).await?;
    agent.signal(Signal::Files(holder));
    Ok(())
}

pub async fn edit(agent: &Agent, workspace: &WorkspaceId, edit: MemoryEdit) -> Result<()> {
    match edit {
        MemoryEdit::Enable { chinese } => {
            changing(agent, workspace, move |folder| writing::create_missing(folder, chinese)).await?;
            set_consent(agent, workspace, MemoryConsent::On).await
        }
        MemoryEdit::Disable => set_consent(agent, workspace, MemoryConsent::Off).await,
        MemoryEdit::Pointer { on } => {
            changing(agent, workspace, move |folder| pointer::set(folder, on)).await
        }
        MemoryEdit::Rewrite { file, digest, text } => {
            if text.trim().is_empty() {
                save_first(agent, workspace, "before removing a memory entry").await?;
            }
            changing(agent, workspace, move |folder| rewrite(folder, file, &digest, &text)).await
        }
        MemoryEdit::Unarchive { digest } => {
            let choose = move |archive: &Document| {
                Ok(Some(archive.sections().swap_remove(find(archive, &digest)?).range))
            };
            changing(agent, workspace, move |folder| {
                writing::shift(folder, MemoryFile::Archive, MemoryFile::Sessions, choose)
            })
            .await
        }
        MemoryEdit::Clear => {
            save_first(agent, workspace, "before clearing project memory").await?;
            changing(agent, workspace, clear).await
        }
    }
}

fn rewrite(folder: &Folder, file: MemoryFile, digest: &str, text: &str) -> Result<()> {
    let nothing = NOTHING[writing::language(folder).unwrap_or_default()];
    notes::edit(folder.path(file), |document| {
        let index = find(document, digest)?;
        let section = document.sections().swap_remove(index);
        let (range, turn) = (section.range, turn_of(section.body));
        match (text.trim().is_empty(), turn) {
            (true, _) if file == MemoryFile::Project && index > 0 => document.replace_body(index, nothing),
            (true, _) => drop(document.take(range)),
            (false, Some((session, row))) => {
                document.replace_body(index, &format!("{}\n{}", text.trim(), turn_mark(&session, &row)))
            }
            (false, None) => document.replace_body(index, text),
        }
        Ok(())
    })
}

fn clear(folder: &Folder) -> Result<()> {
    let language = writing::language(folder)?;
    folder.existing().into_iter().try_for_each(|file| {
        notes::edit(folder.path(file), |document| {
            document.0 = document.localised(&writing::template(file, language));
            Ok(())
        })
    })
}
