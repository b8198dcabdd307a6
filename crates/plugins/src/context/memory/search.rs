//! One search over the memory files and the autopilot's vault.

use std::sync::LazyLock;

use coppice_agent::Agent;
use coppice_protocol::{Error, MemoryConsent, MemoryFile, MemoryHit, Result, VaultReview, WorkspaceId};
use rayon::prelude::*;

use super::{
    consent,
    folder::{is_nothing, unmarked},
    reading,
};
use crate::notes::{self, Document, Note, Section, Shelf};

const MAX_HITS: u32 = 20;
const HIT_CHARS: usize = 1500;
/// What a rewound turn concluded may be just what was wrong with it.
const REWOUND_WEIGHT: f32 = 0.5;

struct Entry {
    heading: String,
    text: String,
    note: Note,
}

static FILES: LazyLock<Shelf<Vec<Entry>>> = LazyLock::new(Shelf::default);

fn entries(document: Document) -> Vec<Entry> {
    let entry = |section: &Section<'_>| {
        let (heading, text) = (section.heading.to_owned(), unmarked(&section.text()));
        let is_title = heading.is_empty() && text.lines().all(|line| line.starts_with("# "));
        let is_placeholder = !text.is_empty() && is_nothing(&text);
        (!is_title && !is_placeholder).then(|| Entry { note: Note::new([&*heading, &*text]), heading, text })
    };
    document.sections().par_iter().filter_map(entry).collect()
}

pub async fn search(
    agent: &Agent,
    workspace: &WorkspaceId,
    query: String,
    limit: u32,
) -> Result<Vec<MemoryHit>> {
    if query.trim().is_empty() {
        return Err(Error::invalid("The search is empty.").with_hint("Give a few keywords."));
    }
    let is_on = consent(agent, workspace).await? != MemoryConsent::Off;
    let vault = crate::autopilot::Vault::of(agent, workspace).await?;
    reading(agent, workspace, move |folder| {
        let mut files = Vec::new();
        for file in MemoryFile::ALL.into_iter().filter(|_| is_on) {
            files.extend(FILES.file(folder.path(file), entries)?.map(|entries| (file, entries)));
        }
        let own: Vec<_> =
            files.iter().flat_map(|(file, entries)| entries.iter().map(move |entry| (file, entry))).collect();
        let mut kept = vault.map(|vault| vault.entries()).transpose()?.unwrap_or_default();
        kept.retain(|kept| kept.entry.review != VaultReview::Superseded);
        let weighed =
            kept.iter().map(|kept| (&kept.note, if kept.entry.rewound { REWOUND_WEIGHT } else { 1.0 }));
        let all: Vec<_> = own.iter().map(|(_, entry)| (&entry.note, 1.0)).chain(weighed).collect();
        let hit = |(at, score): (usize, f32)| {
            let (file, heading, text) = match own.get(at) {
                Some((file, entry)) => (file.name().to_owned(), entry.heading.clone(), &entry.text),
                None => {
                    let entry = &kept[at - own.len()].entry;
                    let flags = [
                        (entry.review == VaultReview::Pending, " (not reviewed)"),
                        (entry.rewound, " (from a rewound turn)"),
                    ];
                    let flags: String =
                        flags.into_iter().filter_map(|(applies, flag)| applies.then_some(flag)).collect();
                    (format!("vault/{}", entry.path), format!("{}{flags}", entry.title), &entry.content)
                }
            };
            MemoryHit { file, heading, text: crate::clip(text, HIT_CHARS).into(), score }
        };
        Ok(notes::search(&all, &query, limit.clamp(1, MAX_HITS) as usize).into_iter().map(hit).collect())
    })
    .await
}

pub fn report(hits: &[MemoryHit]) -> String {
    let hit =
        |hit: &MemoryHit| format!("{} · {} (score {:.2})\n{}", hit.file, hit.heading, hit.score, hit.text);
    if hits.is_empty() {
        "Nothing in memory matches.".into()
    } else {
        hits.iter().map(hit).collect::<Vec<_>>().join("\n\n")
    }
}
