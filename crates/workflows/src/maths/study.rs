//! A run of a mathematics preset: its settings, and its cards in the journal and in files.

use coppice_agent::{blocking, read_text};
use coppice_protocol::{ClaimKind, Error, ErrorCode, Result};
use coppice_store::excerpt;
use coppice_workspace::Reach;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    cards::{Card, Library},
    lean::{self, Lean},
    votes::Rules,
};
use crate::{Run, Who};

pub const CARDS: &str = "maths-cards";
/// The kind of the single records: `plan`, `steerings` and others.
pub const STATE: &str = "maths";
const MAX_CARDS: usize = 1_000;
const MAX_TEXT_BYTES: usize = 64 * 1024;

/// An older page must not be written over a newer one.
static PUBLISHING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// The `with` of the preset's step.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    /// The key of that step.
    pub step: String,
    /// Members work by mail and meetings, not from a queue.
    pub residents: bool,
    pub near_consensus: bool,
    /// Those who are hired at the start, and vote.
    pub team: Vec<Team>,
    pub planner: Option<String>,
    pub keeper: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Team {
    pub role: String,
    /// With a count, its members are `NAME-1`, `NAME-2` and so on.
    pub name: String,
    pub count: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Study<'a>(pub &'a Run);

impl Study<'_> {
    /// Fails for a run that is no study, or has not begun.
    pub fn plan(self) -> Result<Plan> {
        let plan = self.0.record(STATE, "plan").and_then(|plan| serde_json::from_value(plan).ok());
        plan.ok_or_else(|| Error::invalid("That run is not mathematics research, or has not begun."))
    }

    /// A parameter as it is now. One that the preset lacks is zero.
    pub fn count(self, name: &str) -> usize {
        self.0.params()[name].as_u64().unwrap_or_default() as usize
    }

    pub fn is(self, name: &str, value: &str) -> bool {
        self.0.params()[name] == value
    }

    pub fn uses_lean(self) -> bool {
        self.is("formal_verify", "encourage") || self.is("formal_verify", "require")
    }

    pub fn lean_options(self) -> lean::Options {
        lean::Options::deserialize(&*self.0.params()).unwrap_or_default()
    }

    /// Fails, with how to install it, if the run wants Lean and it is not there.
    pub async fn find_lean(self) -> Result<()> {
        match self.uses_lean() {
            true => {
                Lean::new(&self.0.agent, &self.0.session().await?, self.lean_options()).await?.probe().await
            }
            false => Ok(()),
        }
    }

    pub fn rules(self) -> Result<Rules> {
        let rules = Rules::deserialize(&*self.0.params()).unwrap_or_default();
        let quorum_cap = rules.quorum_cap.filter(|_| !self.is("quorum_mode", "all-unanimous"));
        Ok(Rules { quorum_cap, near_consensus: self.plan()?.near_consensus, ..rules })
    }

    pub fn voters(self) -> Result<Vec<Who>> {
        let team = self.plan()?.team;
        Ok(self.0.members().into_iter().filter(|who| team.iter().any(|it| it.role == who.role)).collect())
    }

    /// How often the person has stepped in.
    pub fn steerings(self) -> u64 {
        self.0.record(STATE, "steerings").and_then(|count| count.as_u64()).unwrap_or_default()
    }

    pub async fn increment(self, name: &str) -> Result<()> {
        self.0
            .update(STATE, name, &|count| Ok((count.as_u64().unwrap_or_default() + 1).into()))
            .await
            .map(drop)
    }

    pub fn library(self) -> Library {
        let cards =
            self.0.records(CARDS).into_iter().filter_map(|(_, card)| serde_json::from_value(card).ok());
        Library::new(cards.collect(), self.is("formal_verify", "require"))
    }

    /// Gives it an id, or answers with that of the card that says the same.
    pub async fn add(self, mut card: Card) -> Result<String> {
        card.statement = card.statement.trim().into();
        if card.statement.is_empty() {
            return Err(Error::invalid("The statement is empty."));
        }
        within_limit(&[card.title.as_str(), &card.statement, &card.argument].concat())?;
        let title = Some(card.title.trim()).filter(|title| !title.is_empty()).unwrap_or(&card.statement);
        card.title = excerpt(&title.split_whitespace().collect::<Vec<_>>().join(" "), 120);
        loop {
            let library = self.library();
            for id in card.depends.iter_mut().chain(&mut card.parent) {
                *id = library.find(id)?.0.id.clone();
            }
            let says = |it: &Card| {
                (it.statement.clone(), it.argument.clone(), it.parent.clone(), it.depends.clone())
            };
            let own = says(&card);
            if let Some((same, _)) = library.of_kind(card.kind).find(|(other, _)| says(other) == own) {
                return self.publish().await.map(|()| same.id.clone());
            }
            if library.cards.len() >= MAX_CARDS {
                return Err(Error::new(ErrorCode::TooLarge, format!("A run has {MAX_CARDS} cards at most.")));
            }
            card.id =
                format!("{}{}", ['P', 'C', 'M'][card.kind as usize], library.of_kind(card.kind).count() + 1);
            // If another took the id meanwhile, the next pass takes a later one.
            self.0
                .update(CARDS, &card.id, &|old| Ok(if old.is_null() { json!(card) } else { old.clone() }))
                .await?;
        }
    }

    /// `change` may be called twice.
    pub async fn change(self, id: &str, change: &(dyn Fn(&mut Card) -> Result<()> + Sync)) -> Result<()> {
        let id = self.library().find(id)?.0.id.clone();
        let changed = |old: &Value| {
            let mut card = Card::deserialize(old).map_err(Error::internal)?;
            change(&mut card).map(|()| json!(card))
        };
        self.0.update(CARDS, &id, &changed).await?;
        self.publish().await
    }

    pub async fn edit(self, id: &str, edit: &(dyn Fn(&mut Card) + Sync)) -> Result<()> {
        let change = |card: &mut Card| {
            edit(card);
            Ok(())
        };
        self.change(id, &change).await
    }

    pub async fn note(self, id: &str, author: &str, text: &str) -> Result<()> {
        within_limit(text)?;
        let note = (author.to_owned(), text.trim().to_owned());
        let add = |card: &mut Card| {
            if !note.1.is_empty() && !card.notes.contains(&note) {
                card.notes.push(note.clone());
            }
        };
        self.edit(id, &add).await
    }

    /// Does nothing while a ballot on it is already due.
    pub async fn ask_for_ballot(self, id: &str) -> Result<()> {
        let ask = |card: &mut Card| {
            if card.kind != ClaimKind::Claim {
                return Err(Error::invalid(format!("{} is not a claim.", card.id)));
            }
            card.asked = card.asked.max(card.answered + 1);
            Ok(())
        };
        self.change(id, &ask).await
    }

    /// Brings the project's folder into line with the journal.
    pub async fn publish(self) -> Result<()> {
        self.must_hold_project().await?;
        let _alone = PUBLISHING.lock().await;
        let (files, folder) = (self.library().files(), self.0.folder());
        let root = self.0.resolve(&folder).await?;
        let is_stale = move |(path, text): &(String, Option<String>)| {
            read_text(&root.join(path)).ok().flatten() != *text
        };
        for (path, text) in
            blocking(move || Ok(files.into_iter().filter(is_stale).collect::<Vec<_>>())).await?
        {
            let path = format!("{folder}/{path}");
            match text {
                Some(text) => self.0.write_file(&path, text).await?,
                None => {
                    let file = self.0.resolve(&path).await?;
                    let remove = async {
                        std::fs::remove_file(&file).map_err(|cause| Error::io("delete", &file, cause))
                    };
                    self.0
                        .under_checkpoint(&format!("delete {path}"), Reach::Path(file.clone()), remove)
                        .await?
                }
            }
        }
        Ok(())
    }
}

fn within_limit(text: &str) -> Result<()> {
    match text.len() <= MAX_TEXT_BYTES {
        true => Ok(()),
        false => Err(Error::new(ErrorCode::TooLarge, "The text is longer than 64 KiB.")
            .with_hint("Split it into lemmas.")),
    }
}
