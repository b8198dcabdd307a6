//! The draft, the author's insight, the critique, and every revision.

use coppice_agent::read_text;
use coppice_protocol::Result;
use serde_json::Value;

use super::{consult, group, in_language, quoted, require};
use crate::{
    Ask, Name, Question, Step,
    articles::{
        checks::uncovered,
        desk::{APPROVALS, DRAFTS, Desk},
        dossier::{BRIEF, CRITIQUE, DRAFT, OUTLINE, digest},
        records::{Critique, Item},
    },
};

/// Keeps the draft as a version of its own, if it differs from the last.
pub async fn keep_version(desk: Desk<'_>) -> Result<()> {
    let (text, drafts) = (desk.read(DRAFT).await?, desk.drafts());
    if text.trim().is_empty() || drafts.last().is_some_and(|last| digest(last) == digest(&text)) {
        return Ok(());
    }
    let number = (drafts.len() + 1).to_string();
    desk.write(&format!("drafts/v{number}.md"), &text).await?;
    desk.0.put(DRAFTS, &number, text.into()).await
}

/// A turn of the writer, who is told if the brief or the outline has changed since its last.
pub async fn revise(step: &Step, name: Name, task: &str) -> Result<()> {
    step.once(name, |step| Box::pin(async move { take_turn(&step, task).await })).await
}

async fn take_turn(step: &Step, task: &str) -> Result<()> {
    let desk = Desk(&step.run);
    step.once(Name::new("before", "Keep the author's edits"), |_| keep_version(desk)).await?;
    let (dossier, basis, path) = (desk.dossier().await?, desk.basis().await?, desk.path(DRAFT));
    let mut prompt = format!("The draft is the file {path}. {task}");
    if desk.single("basis").as_ref() != Some(&basis) {
        prompt += "\n\nIt must follow this brief and this outline.";
        prompt += &(quoted("brief", dossier.file(BRIEF)) + &quoted("outline", dossier.file(OUTLINE)));
    }
    if desk.drafts().is_empty() {
        prompt += &quoted("cards", &dossier.all_cards());
    }
    let file = step.run.resolve(&path).await?;
    let is_written = |_: &Value| {
        let text = read_text(&file).map_err(|error| error.message)?.unwrap_or_default();
        require(!text.trim().is_empty(), &format!("{path} is empty or missing"))
    };
    let ask = Ask::role("writer", in_language(step, &prompt)).validate(&is_written);
    step.ask(Name::new("write", "Write"), ask).await?;
    desk.keep("basis", &basis).await?;
    keep_version(desk).await
}

pub async fn draft(step: &Step) -> Result<()> {
    revise(step, group("draft", 1, "First draft"), "Write the article there.").await?;
    let text = format!(
        "Read the draft in the Article tab, or in `{}`. Put in the note what only you know: an experience, a \
         judgement or a doubt. The writer works it in. With no note the draft goes on as it is.",
        Desk(&step.run).path(DRAFT)
    );
    let question = Question::new("Add your insight", text).choices(&["approve", "stop"]);
    let answer = step.ask_person("insight", question).await?;
    step.run.put(APPROVALS, "insight", digest(&answer.note).into()).await?;
    if answer.note.is_empty() {
        return Ok(());
    }
    let task = format!("Work the author's insight into its argument.{}", quoted("insight", &answer.note));
    revise(step, group("draft", 2, "Work in the insight"), &task).await
}

pub async fn critique(step: &Step) -> Result<()> {
    let desk = Desk(&step.run);
    let dossier = desk.dossier().await?;
    let material =
        [("brief", dossier.file(BRIEF)), ("draft", dossier.file(DRAFT)), ("cards", &*dossier.all_cards())];
    let prompt = "Attack this draft.".to_owned() + &material.map(|(name, text)| quoted(name, text)).concat();
    let accept = |critique: &Critique| {
        let missing = uncovered(&critique.attacks, 'C', 1..=7);
        require(missing.is_empty(), &missing.join(" "))
    };
    let critique =
        consult(step, Name::new("attack", "Attack the argument"), "critic", &prompt, &accept).await?;
    let save = async {
        desk.keep("critique", &critique).await?;
        desk.write(CRITIQUE, &dossier.items_page("Critique", "批评", &critique.attacks)).await
    };
    step.once(Name::new("save", "Save it"), |_| save).await?;
    let attacks: Vec<_> =
        critique.attacks.iter().filter(|it| it.severity.is_some()).map(Item::line).collect();
    if attacks.is_empty() {
        return Ok(());
    }
    let task =
        format!("Meet these attacks, or narrow what they defeat.{}", quoted("attacks", &attacks.join("\n")));
    revise(step, group("answer", 1, "Answer the critique"), &task).await
}
