//! The brief and the outline, each made again until the author approves it.

use coppice_protocol::Result;

use super::{consult, numbered, quoted, require};
use crate::{
    Question, Step,
    articles::{
        checks::kinds,
        desk::{APPROVALS, Desk},
        dossier::{BRIEF, OUTLINE, digest},
        records::{Brief, Outline},
    },
};

const LENGTHS: std::ops::RangeInclusive<usize> = 200..=50_000;

/// `None` once it is approved, and else the prompt for the next round.
async fn submit(step: &Step, round: usize, gate: &str, file: &str, title: &str) -> Result<Option<String>> {
    let desk = Desk(&step.run);
    let text =
        "Approve it, or reject it with a note to have it made again. You can also edit the file first.";
    let question = Question::new(title, text).files(vec![desk.path(file)]);
    let answer = step.ask_person(numbered("approve", round, title), question).await?;
    let present = desk.read(file).await?;
    if answer.choice == "approve" {
        return step.run.put(APPROVALS, gate, digest(&present).into()).await.map(|()| None);
    }
    let material = quoted("note", &answer.note) + &quoted(gate, &present);
    Ok(Some(format!(
        "The author sent the {gate} back. Make it again, and keep any edits of theirs.{material}"
    )))
}

pub async fn brief(step: &Step) -> Result<()> {
    let (desk, params) = (Desk(&step.run), step.run.params());
    // A fault in the preset's tables should not wait for the audit.
    desk.phrases()?;
    desk.table::<crate::articles::review::Journals>("journals.toml")?;
    let mut prompt = format!(
        "Write the brief for this request. Unless it says otherwise, the length is {} and the citation style is {}.{}",
        params["length"].as_u64().filter(|length| *length > 0).unwrap_or(desk.language().pick(2000, 4000)),
        desk.language().pick("apa", "gb-t-7714"),
        quoted("request", params["topic"].as_str().unwrap_or_default()),
    );
    let accept = |brief: &Brief| {
        require(LENGTHS.contains(&brief.length), "the length must be from 200 to 50000")?;
        require(
            !brief.title.trim().is_empty() && !brief.points.is_empty(),
            "it needs a title and points to cover",
        )
    };
    for round in 1.. {
        let brief =
            consult(step, numbered("brief", round, "Write the brief"), "coordinator", &prompt, &accept)
                .await?;
        let save = async {
            desk.keep("brief", &brief).await?;
            desk.write(BRIEF, &desk.records().brief_page(&brief, desk.uses_web())).await
        };
        step.once(numbered("save", round, "Save it"), |_| save).await?;
        let Some(again) = submit(step, round, "brief", BRIEF, "Approve the brief").await? else { break };
        prompt = again;
    }
    Ok(())
}

pub async fn outline(step: &Step) -> Result<()> {
    let desk = Desk(&step.run);
    let dossier = desk.dossier().await?;
    let mut prompt = format!(
        "Outline the article.{}{}",
        quoted("brief", dossier.file(BRIEF)),
        quoted("cards", &dossier.all_cards())
    );
    // If the author waived a search that found one kind only, the check of the draft will ask them again.
    let wanted = kinds(dossier.cards.iter().map(|card| card.id.as_str())).min(2);
    let accept = |outline: &Outline| {
        require(!outline.claims.is_empty(), "it has no claims")?;
        for (claim, number) in outline.claims.iter().zip(1..) {
            if let Some(id) = claim.cards.iter().find(|id| dossier.card(id).is_none()) {
                return Err(format!("there is no card {id}"));
            }
            let found = kinds(claim.cards.iter().map(String::as_str));
            require(found >= wanted, &format!("claim {number} needs two of the three kinds of card"))?;
        }
        Ok(())
    };
    for round in 1.. {
        let name = numbered("outline", round, "Outline the argument");
        let page = dossier.outline_page(&consult(step, name, "analyst", &prompt, &accept).await?);
        step.once(numbered("save", round, "Save it"), |_| desk.write(OUTLINE, &page)).await?;
        let Some(again) = submit(step, round, "outline", OUTLINE, "Approve the outline").await? else {
            break;
        };
        prompt = again;
    }
    Ok(())
}
