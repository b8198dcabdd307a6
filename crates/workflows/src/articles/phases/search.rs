//! The three scouts, and the gate after them.

use std::path::{Path, PathBuf};

use coppice_agent::{blocking, read_text, replace_text};
use coppice_protocol::{Error, Result};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{appeal, consult, group, numbered, quoted};
use crate::{
    Run, Step, arguments,
    articles::{
        checks::Stage,
        desk::{CARDS, Desk, NOTES, plain_lines},
        dossier::{BRIEF, index_path, source_path},
        evidence::{repeats, verify},
        records::{Card, Haul, Kind},
    },
};

const MAX_ROUNDS: usize = 10;
/// A scout stops after so many rounds in a row with nothing new.
const DRY_ROUNDS: usize = 2;
const MAX_CARDS: usize = 200;
const MAX_SOURCE_BYTES: usize = 1024 * 1024;

#[derive(Deserialize)]
struct Search {
    scout: String,
    /// It goes on until it has so many cards.
    aim: usize,
}

#[derive(Serialize, Deserialize)]
struct Filed {
    new: usize,
    total: usize,
    refused: Vec<String>,
}

/// No tool can write there, so a scout cannot make up a page.
fn page_path(run: &Run, address: &str) -> PathBuf {
    let url = reqwest::Url::parse(address.trim()).map(|mut url| {
        url.set_fragment(None);
        url.to_string()
    });
    run.private_folder().join(source_path(url.as_deref().unwrap_or(address)))
}

fn copy_of(source: &str) -> String {
    plain_lines(&source[..source.floor_char_boundary(MAX_SOURCE_BYTES)])
}

/// Keeps what `web_fetch` gave a member. The first reading stands, since cards may quote it.
pub async fn remember_page(run: &Run, address: &str, text: &str) -> Result<()> {
    let path = page_path(run, address);
    let text = copy_of(text);
    blocking(move || if path.exists() { Ok(()) } else { replace_text(&path, &text) }).await
}

/// The copy that earlier cards quote, a page that a member fetched, or a file of the person's.
async fn source(desk: Desk<'_>, location: &str) -> Result<Option<String>> {
    let run = desk.0;
    let (file, own) = (run.resolve(location).await.ok(), run.resolve(&run.folder()).await?);
    // What a run wrote is no evidence, be it this one or an earlier one beside it.
    let is_of_a_run =
        |folder: &Path| folder == own || folder.parent() == own.parent() && folder.join(BRIEF).exists();
    let path = match location.contains("://") {
        true => Some(page_path(run, location)),
        false => file.filter(|file| !file.ancestors().any(is_of_a_run)),
    };
    let Some(text) = blocking(move || path.map_or(Ok(None), |path| read_text(&path))).await? else {
        return Ok(None);
    };
    let is_quoted =
        desk.records().cards.iter().flat_map(|card| &card.sources).any(|it| it.location == location);
    let stored =
        desk.read(&source_path(location)).await.ok().filter(|stored| is_quoted && !stored.is_empty());
    Ok(Some(stored.unwrap_or_else(|| copy_of(&text))))
}

/// Keeps the cards whose quotations are found. Doing it twice gives the same cards.
async fn file(step: Step, kind: Kind, haul: Haul) -> Result<Filed> {
    let desk = Desk(&step.run);
    let others = desk.all::<Vec<Card>>(CARDS).into_iter().filter(|(key, _)| key != step.key());
    let mut cards: Vec<_> =
        others.flat_map(|(_, cards)| cards).filter(|it| Kind::of(&it.id) == Some(kind)).collect();
    let (known, mut refused) = (cards.len(), Vec::new());
    for mut card in haul.cards.into_iter().take(MAX_CARDS.saturating_sub(known)) {
        let (mut texts, mut unreadable) = (Vec::new(), None);
        for cited in &mut card.sources {
            cited.location = cited.location.trim().replace(char::is_control, " ");
            let text = source(desk, &cited.location).await;
            texts.push(text.map_err(|error| unreadable = Some(error.message)).unwrap_or_default());
        }
        let verified = verify(&mut card, kind, &texts.iter().map(Option::as_deref).collect::<Vec<_>>());
        match verified {
            Err(why) => refused.push(format!("- {}: {}", card.title, unreadable.unwrap_or(why))),
            Ok(()) if cards.iter().any(|earlier| repeats(&card, earlier)) => {}
            Ok(()) => {
                for (cited, text) in card.sources.iter().zip(texts) {
                    desk.write(&source_path(&cited.location), &text.unwrap_or_default()).await?;
                }
                cards.push(Card { id: format!("{}{:02}", kind.letter(), cards.len() + 1), ..card });
            }
        }
    }
    step.run.put(CARDS, step.key(), json!(cards[known..])).await?;
    let add_notes = |old: &Value| {
        let (old, new) = (old.as_str().unwrap_or_default(), haul.notes.trim());
        Ok(if old.contains(new) { old.into() } else { format!("{old}\n\n{new}").trim().into() })
    };
    step.run.update(NOTES, &kind.letter().to_string(), &add_notes).await?;
    desk.write(&index_path(kind), &desk.records().index_page(kind)).await?;
    Ok(Filed { new: cards.len() - known, total: cards.len(), refused })
}

async fn search(step: &Step, kind: Kind, aim: usize, mut prompt: String) -> Result<()> {
    let mut dry = 0;
    for round in 1..=MAX_ROUNDS {
        let name = numbered("search", round, "Search");
        let haul: Haul = consult(step, name, kind.folder(), &prompt, &|_| Ok(())).await?;
        let Filed { new, total, refused } = step
            .once(numbered("file", round, "Find the quotations"), |step| Box::pin(file(step, kind, haul)))
            .await?;
        dry = if new == 0 { dry + 1 } else { 0 };
        if total >= aim || dry == DRY_ROUNDS {
            break;
        }
        let refused = if refused.is_empty() { String::new() } else { quoted("refused", &refused.join("\n")) };
        prompt = format!(
            "{total} of your cards stand, and the aim is {aim}. Mend any that were refused, then look where you \
             have not looked yet.{refused}"
        );
    }
    Ok(())
}

pub async fn scout(step: &Step, with: Value) -> Result<()> {
    let (desk, Search { scout, aim }) = (Desk(&step.run), arguments(with)?);
    let kind = Kind::ALL.into_iter().find(|kind| kind.folder() == scout);
    let kind = kind.ok_or_else(|| Error::invalid("The scout must be literature, data or cases."))?;
    let places = match desk.uses_web() {
        true => "Search the web, and the files of the workspace.",
        false => "Use only the files of the workspace: the author allows no web access.",
    };
    let (folder, brief) = (step.run.folder(), quoted("brief", &desk.read(BRIEF).await?));
    let prompt =
        format!("Find the evidence for this article. {places} Nothing in {folder} is a source.{brief}");
    search(step, kind, aim, prompt).await
}

pub async fn gate(step: &Step) -> Result<()> {
    let desk = Desk(&step.run);
    for round in 1.. {
        let name = numbered("check", round, "Is the evidence complete?");
        let verdict = step.check(name, &[], |_| desk.verdict(Stage::Search)).await?;
        if verdict.passed() {
            break;
        }
        let name = numbered("appeal", round, "The evidence is not complete");
        let Some(advice) = appeal(step, name, &verdict).await? else { break };
        let mut searches = Vec::new();
        for (kind, aim) in Kind::ALL.into_iter().zip(desk.records().least) {
            if verdict.findings.iter().any(|finding| finding.text.ends_with(kind.folder())) {
                let prompt = format!("The author asks you to search further.{}", quoted("note", &advice));
                let name = group(kind.folder(), round, "Search further");
                searches
                    .push(step.once(name, move |step| async move { search(&step, kind, aim, prompt).await }));
            }
        }
        join_all(searches).await.into_iter().collect::<Result<()>>()?;
    }
    Ok(())
}
