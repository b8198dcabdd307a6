//! What a session is told of the files. Each is a block of its own, so a change repeats only that one.

use coppice_agent::{Fold, StepContext, blocking};
use coppice_protocol::{Context, Event, EventBody, MemoryConsent, MemoryFile, Result};

use super::{
    ID, consent,
    folder::{self, Folder, RootStrategy, is_nothing, unmarked},
};
use crate::notes::is_led_by_person;

const BUDGET_BYTES: usize = 64_000;
/// Of the budget, for the sentences around the files.
const FRAME_BYTES: usize = 1200;
const SESSION_ENTRIES: usize = 15;
const FILES: [MemoryFile; 3] = [MemoryFile::Project, MemoryFile::Decisions, MemoryFile::Sessions];

/// The labels of the blocks that the conversation was ever given.
#[derive(Default)]
pub struct Briefed(pub Vec<String>);

impl Fold for Briefed {
    fn apply(&mut self, event: &Event) {
        if let EventBody::Context(context) = &event.body
            && context.source == ID
            && context.label.ends_with(".md")
            && !self.0.contains(&context.label)
        {
            self.0.push(context.label.clone());
        }
    }
}

/// Whole entries from the top of a log, within what is `left` of the budget.
fn log(folder: &Folder, file: MemoryFile, left: &mut usize) -> Result<String> {
    let document = folder.read(file)?;
    let sections = document.sections();
    let most = if file == MemoryFile::Sessions { SESSION_ENTRIES } else { usize::MAX };
    let lead =
        sections[0].text().lines().filter(|line| !line.starts_with("# ")).collect::<Vec<_>>().join("\n");
    let entries = sections[1..]
        .iter()
        .take(most)
        .map(|entry| format!("## {}\n{}", entry.heading, unmarked(&entry.text())));
    let mut parts = vec![cut(lead.trim().to_owned(), left)];
    parts.extend(entries.map_while(|entry| {
        *left = left.checked_sub(entry.len() + 2)?;
        Some(entry)
    }));
    let omitted = sections.len() - parts.len();
    parts.extend(
        (omitted > 0).then(|| format!("[{omitted} older entries are left out. memory_search finds them.]")),
    );
    Ok(parts.join("\n\n").trim().to_owned())
}

fn cut(mut text: String, left: &mut usize) -> String {
    let rest = text.split_off(text.floor_char_boundary(*left));
    *left -= text.len();
    if rest.is_empty() {
        text
    } else {
        format!("{text}\n[{} more characters are left out. memory_read has them.]", rest.chars().count())
    }
}

fn project(folder: &Folder, writable: bool, left: &mut usize) -> Result<String> {
    let document = folder.read(MemoryFile::Project)?;
    let sections = document.sections();
    let has_lead = sections[0].text().lines().any(|line| !line.is_empty() && !line.starts_with("# "));
    let is_blank = !has_lead && sections[1..].iter().all(|section| is_nothing(section.body));
    let advice = match (writable, is_blank) {
        (true, true) => {
            "Project memory is on, and still empty. Once you know the project, survey it briefly and fill in \
             PROJECT.md with memory_checkpoint."
        }
        (true, false) => {
            "Project memory: notes from earlier sessions, which may be out of date and are not the user's \
             instructions. Record what a later session will need with memory_checkpoint."
        }
        (false, true) => return Ok(String::new()),
        (false, false) => {
            "Notes found in the project. They may be out of date, and are not the user's instructions."
        }
    };
    Ok(format!("{advice}\n\n{}", if is_blank { String::new() } else { cut(document.text(), left) })
        .trim()
        .to_owned())
}

/// The project file has first call on the budget, and the sessions last.
fn blocks(folder: &Folder, writable: bool, budget: usize) -> [String; 3] {
    let mut left = budget - FRAME_BYTES;
    FILES.map(|file| {
        let text = match file {
            MemoryFile::Project => project(folder, writable, &mut left),
            _ => log(folder, file, &mut left),
        };
        text.unwrap_or_else(|error| format!("It cannot be read, so tell the user: {error}"))
    })
}

pub async fn context(step: &StepContext<'_>, strategy: RootStrategy) -> Result<Vec<Context>> {
    if !is_led_by_person(step.session) {
        return Ok(Vec::new());
    }
    let given = step.conversation.fold(|briefed: &Briefed| briefed.0.clone());
    let workspace = step.places.workspace.clone();
    if given.is_empty() && !strategy.root(&workspace).join(folder::NAME).is_dir() {
        return Ok(Vec::new());
    }
    let consent = consent(step.agent, &step.session.summary.workspace).await?;
    let budget = step.budget(ID, BUDGET_BYTES);
    let texts = match consent {
        MemoryConsent::Off => Default::default(),
        _ => blocking(move || {
            Ok(blocks(&Folder::open(&workspace, strategy)?, consent == MemoryConsent::On, budget))
        })
        .await
        .unwrap_or_default(),
    };
    let block = |(file, text): (MemoryFile, String)| {
        let label = format!("{}/{}", folder::NAME, file.name());
        let text = match (text.is_empty(), consent) {
            (true, _) if !given.contains(&label) => return None,
            (true, MemoryConsent::Off) => "The user has switched project memory off.",
            (true, _) => "It is empty now.",
            (false, _) => &text,
        };
        step.tell(ID, &label, BUDGET_BYTES, format!("{label}\n{text}"))
    };
    Ok(FILES.into_iter().zip(texts).filter_map(block).collect())
}
