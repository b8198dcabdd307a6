//! Audit and revision until the draft passes, then its figures and its peer review.

use coppice_protocol::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    appeal, consult, group, numbered, quoted, require,
    write::{keep_version, revise},
};
use crate::{
    Name, Step, Verdict, arguments,
    articles::{
        checks::{Stage, figure_fault, uncovered},
        desk::Desk,
        dossier::{AUDIT, BRIEF, DRAFT, Dossier, OUTLINE, REVIEW, digest},
        evidence::sample,
        records::{Audit, Figure, Figures, Item, Review, Severity},
        review::Journals,
        style::{habits, revisions},
        text::Article,
    },
};

const MAX_FIGURES: usize = 6;
/// Of the brief's length.
const LENGTH_PERCENT: std::ops::RangeInclusive<usize> = 80..=130;

#[derive(Deserialize)]
struct Limits {
    /// Before a failed audit goes to the author.
    revisions: usize,
}

#[derive(Serialize, Deserialize)]
struct Examined {
    checks: Verdict,
    habits: Vec<String>,
}

fn audit_prompt(desk: Desk, dossier: &Dossier, text: &str, sampled: &[&str]) -> String {
    let unsourced = Article::parse(text).unsourced_numbers().join("\n\n");
    format!(
        "Audit this article. Today is {}. Compare at least these cards with their stored sources, whose paths \
         start at {}: {}.{}{}{}{}{}",
        jiff::ZonedDateTime::now().date(),
        desk.0.folder(),
        sampled.join(", "),
        quoted("brief", dossier.file(BRIEF)),
        quoted("outline", dossier.file(OUTLINE)),
        quoted("article", text),
        quoted("cards", &dossier.all_cards()),
        if unsourced.is_empty() { unsourced } else { quoted("numbers-without-a-mark", &unsourced) },
    )
}

/// The items that the host measures itself.
fn measured(dossier: &Dossier, article: &Article, audit: &Audit, habits: &[String]) -> Vec<Item> {
    let item = |id: &str, severity, note| Item { id: id.into(), note, severity };
    let false_card = |id| item("G1", Some(Severity::P0), format!("{id} misrepresents its source."));
    let mut items: Vec<_> =
        audit.false_cards.iter().filter(|id| article.cited.contains(id.as_str())).map(false_card).collect();
    let (length, wanted) = (article.length(), dossier.brief.as_ref().map_or(1, |brief| brief.length.max(1)));
    let severity = (!LENGTH_PERCENT.contains(&(length * 100 / wanted))).then_some(Severity::P1);
    items.push(item("G8", severity, format!("The length is {length}, and the brief asks for {wanted}.")));
    items.extend(habits.iter().map(|habit| item("G14", Some(Severity::P2), habit.clone())));
    items.extend(habits.is_empty().then(|| item("G14", None, "It has none of the eight habits.".into())));
    items
}

async fn examine(step: Step) -> Result<Examined> {
    let desk = Desk(&step.run);
    step.run.lapse().await?;
    let compare = async {
        keep_version(desk).await?;
        desk.keep("figures", &Vec::<Figure>::new()).await?;
        Ok(desk.single("basis") != Some(desk.basis().await?))
    };
    if step.once(Name::new("compare", "Look for the author's edits"), |_| compare).await? {
        revise(&step, group("follow", 1, "Follow the edited outline"), "Bring it up to date.").await?;
    }
    // The last version, since the file may be edited while the auditor reads.
    let (dossier, draft) = (desk.dossier().await?, desk.drafts().pop().unwrap_or_default());
    let text = dossier.assemble(&draft);
    let article = Article::parse(&text);
    let cited: Vec<_> = article.cited.iter().filter_map(|id| dossier.card(id)).collect();
    let sampled = sample(&cited);
    let accept = |audit: &Audit| {
        let missing = uncovered(&audit.items, 'G', 0..=13);
        require(missing.is_empty(), &missing.join(" "))?;
        let are_cards = audit.false_cards.iter().all(|id| dossier.card(id).is_some());
        require(are_cards, "`false_cards` must hold bare ids of cards, such as L01")?;
        let due = cited.iter().map(|card| &card.id);
        let due = due.filter(|id| !audit.false_cards.is_empty() || sampled.contains(&id.as_str()));
        let left: Vec<_> = due.filter(|id| !audit.checked.contains(id)).map(String::as_str).collect();
        require(
            left.is_empty(),
            &format!("you must also compare these with their sources: {}", left.join(", ")),
        )
    };
    let prompt = audit_prompt(desk, &dossier, &text, &sampled);
    let mut audit = consult(&step, Name::new("audit", "Audit"), "auditor", &prompt, &accept).await?;
    let habits = habits(&article, &desk.phrases()?, audit.personal_voice);
    audit.items.retain(|item| item.id != "G14");
    audit.items.extend(measured(&dossier, &article, &audit, &habits));
    audit.items.sort_by_key(|item| item.id.get(1..).and_then(|number| number.parse::<u8>().ok()));
    desk.keep("audit", &(&audit, digest(&draft))).await?;
    desk.write(AUDIT, &dossier.audit_page(&audit)).await?;
    let checks =
        step.check(Name::new("checks", "Mechanical checks"), &[], |_| desk.verdict(Stage::Audit)).await?;
    Ok(Examined { checks, habits })
}

/// What the writer must mend, unless the author waives it. They are asked once no revision is `left`.
async fn demand(step: &Step, name: Name, verdict: &Verdict, left: &mut usize) -> Result<Option<String>> {
    let task = format!("Mend these faults.{}", quoted("faults", &verdict.listed()));
    if let Some(fewer) = left.checked_sub(1) {
        *left = fewer;
        return Ok(Some(task));
    }
    Ok(appeal(step, name, verdict).await?.map(|advice| task + &quoted("note-from-the-author", &advice)))
}

pub async fn settle(step: &Step, with: Value) -> Result<()> {
    let (mut left, mut left_for_style) = (arguments::<Limits>(with)?.revisions, None);
    for round in 1.. {
        let Examined { checks, habits } =
            step.once(group("examine", round, "Examine the draft"), |step| Box::pin(examine(step))).await?;
        let mut task = None;
        if !checks.passed() {
            let name = numbered("appeal", round, "The draft does not pass its audit");
            task = demand(step, name, &checks, &mut left).await?;
        }
        if task.is_none() && revisions(habits.len()) > 0 {
            let left = left_for_style.get_or_insert(revisions(habits.len()));
            let verdict = Verdict::of(habits.iter().map(|habit| Verdict::finding("G14", habit)).collect());
            task = demand(
                step,
                numbered("style", round, "The draft does not pass the style gate"),
                &verdict,
                left,
            )
            .await?;
        }
        let Some(task) = task else { break };
        revise(step, group("revise", round, "Revise"), &task).await?;
    }
    step.once(group("figures", 1, "Figures"), |step| Box::pin(illustrate(step))).await?;
    step.once(group("review", 1, "Peer review"), |step| Box::pin(review(step))).await
}

async fn illustrate(step: Step) -> Result<()> {
    let desk = Desk(&step.run);
    let dossier = desk.dossier().await?;
    let cited = Article::parse(dossier.file(DRAFT)).cited;
    let accept = |Figures { figures }: &Figures| {
        require(figures.len() <= MAX_FIGURES, "six figures are the most")?;
        let mut bars = figures.iter().flat_map(|figure| &figure.bars);
        require(
            bars.all(|bar| cited.contains(bar.card.as_str())),
            "a figure can use only cards that the draft cites",
        )?;
        figures
            .iter()
            .find_map(|figure| figure_fault(&dossier, figure))
            .map_or(Ok(()), |fault| Err(fault.into()))
    };
    let prompt = "The draft has passed, so leave it alone. Which bar charts would show a comparison better than \
                  its sentences do? List them in the order of the text. The host draws them from the data cards.";
    let Figures { figures } =
        consult(&step, Name::new("choose", "Choose the figures"), "writer", prompt, &accept).await?;
    desk.keep("figures", &figures).await
}

async fn review(step: Step) -> Result<()> {
    let desk = Desk(&step.run);
    let (dossier, journals) = (desk.dossier().await?, desk.table::<Journals>("journals.toml")?);
    let [fields, styles] = journals.vocabulary();
    let article = quoted("article", &dossier.assemble(dossier.file(DRAFT)));
    let prompt =
        format!("Review this article. The fields are {fields:?}, and the styles are {styles:?}.{article}");
    let accept = |review: &Review| {
        require(review.is_in_range(), "each score must be from 1 to 5")?;
        let is_listed =
            review.fields.iter().all(|it| fields.contains(it.as_str())) && styles.contains(&*review.style);
        require(is_listed || fields.is_empty(), "the fields and the style must come from the lists")
    };
    let review =
        consult(&step, Name::new("score", "Score the article"), "reviewer", &prompt, &accept).await?;
    desk.keep("review", &review).await?;
    desk.write(REVIEW, &dossier.review_page(&review)).await
}
