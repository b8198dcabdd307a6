//! The final text with its evidence bundle, the whole M gate, and the author's last word.

use coppice_protocol::Result;
use serde_json::Value;

use super::{
    appeal, audit, consult, group, numbered, quoted, require,
    write::{keep_version, revise},
};
use crate::{
    Name, Question, Step,
    articles::{
        assemble::without_figures,
        checks::Stage,
        desk::Desk,
        dossier::{ARTICLE, AUDIT, CRITIQUE, DELIVERY, DRAFT, MANIFEST, REVIEW, digest, figure_path, sha256},
        records::Delivery,
    },
};

pub async fn deliver(step: &Step, with: Value) -> Result<()> {
    let (desk, mut note) = (Desk(&step.run), None::<String>);
    for round in 1.. {
        let (with, wish) = (with.clone(), note.take());
        let name = group("edition", round, "Prepare the article");
        note = step.once(name, |step| Box::pin(edition(step, with, wish))).await?;
        let is_last = step.status_of(&format!("edition-{}", round + 1)).is_none();
        if note.is_none() && is_last && desk.is_audited().await? {
            break;
        }
    }
    Ok(())
}

/// Edits that the author made to the last edition pass into the draft, so that the next one has them.
async fn adopt_edits(desk: Desk<'_>) -> Result<()> {
    let article = desk.read(ARTICLE).await?;
    keep_version(desk).await?;
    if article.trim().is_empty()
        || desk.single::<String>("assembled").is_none_or(|made| made == digest(&article))
    {
        return Ok(());
    }
    desk.write(DRAFT, &without_figures(&article)).await?;
    keep_version(desk).await
}

/// Answers with the author's note if they sent it back.
async fn edition(step: Step, with: Value, wish: Option<String>) -> Result<Option<String>> {
    let desk = Desk(&step.run);
    step.once(Name::new("adopt", "Keep the author's edits"), |_| adopt_edits(desk)).await?;
    if let Some(wish) = wish.filter(|wish| !wish.is_empty()) {
        let task = format!("The author sent the article back.{}", quoted("note", &wish));
        revise(&step, group("revise", 1, "Revise"), &task).await?;
    }
    if !step.once(Name::new("compare", "Is the audit current?"), |_| desk.is_audited()).await? {
        let again = |step: Step| Box::pin(async move { audit::settle(&step, with).await });
        step.once(group("audit", 1, "Audit again"), again).await?;
    }
    step.once(group("assemble", 1, "Assemble"), |step| Box::pin(assemble(step))).await?;
    for round in 1.. {
        let verdict = step
            .check(numbered("checks", round, "Mechanical checks"), &[], |_| desk.verdict(Stage::Final))
            .await?;
        if !verdict.passed() {
            let name = numbered("appeal", round, "The article does not pass its checks");
            if let Some(advice) = appeal(&step, name, &verdict).await? {
                return Ok(Some(advice));
            }
        }
        let text =
            "Approve it, or reject it with a note to have it revised. You can also edit the file first.";
        let question = Question::new("Approve the article", text).files(vec![desk.path(ARTICLE)]);
        let answer = step.ask_person(numbered("approve", round, ""), question).await?;
        if answer.choice != "approve" {
            return Ok(Some(answer.note));
        }
        if step.status_of(&format!("checks-{}", round + 1)).is_none() {
            rehash_edits(desk).await?;
            if !desk.is_audited().await? || desk.verdict(Stage::Final).await?.passed() {
                break;
            }
        }
    }
    Ok(None)
}

/// The author may edit these two. A change to the evidence is left for the check of the hashes.
async fn rehash_edits(desk: Desk<'_>) -> Result<()> {
    let dossier = desk.dossier().await?;
    let renewed = |line: &str| match line.split_once("  ") {
        Some((_, path @ (ARTICLE | DELIVERY))) => format!("{}  {path}\n", sha256(dossier.file(path))),
        _ => format!("{line}\n"),
    };
    desk.write(MANIFEST, &dossier.file(MANIFEST).lines().map(renewed).collect::<String>()).await
}

async fn assemble(step: Step) -> Result<()> {
    let desk = Desk(&step.run);
    let dossier = desk.dossier().await?;
    let text = dossier.assemble(dossier.file(DRAFT));
    let checks = desk.check(&dossier, Stage::Audit)?;
    let style = dossier.waivers.get("G14").filter(|(_, of)| *of == digest(dossier.file(DRAFT)));
    let waived = checks.into_iter().filter(|it| it.waived).filter_map(|it| it.faults);
    let waived: Vec<_> = waived.chain(style.map(|(habits, _)| habits.clone())).flatten().collect();
    let material = [
        ("article", text.as_str()),
        ("critique", &*desk.read(CRITIQUE).await?),
        ("audit", dossier.file(AUDIT)),
        ("review", dossier.file(REVIEW)),
    ];
    let prompt =
        "Write the delivery notes.".to_owned() + &material.map(|(name, text)| quoted(name, text)).concat();
    let accept = |it: &Delivery| {
        require(
            [&it.summary, &it.limits, &it.to_confirm].iter().all(|text| !text.trim().is_empty()),
            "a field is empty",
        )
    };
    let delivery =
        consult(&step, Name::new("notes", "Write the delivery notes"), "coordinator", &prompt, &accept)
            .await?;
    desk.keep("delivery", &delivery).await?;
    desk.write(DELIVERY, &dossier.delivery_page(&delivery, &waived)).await?;
    for (figure, number) in dossier.figures.iter().zip(1..) {
        desk.write(&figure_path(number), &dossier.chart(figure)).await?;
    }
    desk.write(ARTICLE, &text).await?;
    desk.keep("assembled", &digest(&text)).await?;
    desk.write(MANIFEST, &desk.dossier().await?.manifest()).await
}
