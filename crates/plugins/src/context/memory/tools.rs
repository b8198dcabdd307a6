use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{Access, Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{Changes, Error, ErrorCode, MemoryConsent, MemoryFile, Result};
use coppice_store::excerpt;
use coppice_workspace::{Reach, Step};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    brief::Briefed,
    changing, consent,
    folder::{Folder, RootStrategy, file_named, turn_mark, unmarked},
    reading, search, set_consent,
    writing::{self, Entries},
};

pub fn switched_off() -> Error {
    Error::new(ErrorCode::Forbidden, "Project memory is switched off for this folder.")
        .with_hint("The user can turn it on with /memory on.")
}

fn is_wanted(conversation: &Conversation) -> bool {
    conversation.fold(|briefed: &Briefed| !briefed.0.is_empty())
        || conversation.asks_about(&["project memory", "memory_", "项目记忆"])
}

pub struct Checkpoint(pub Arc<Mutex<RootStrategy>>);

#[async_trait]
impl Tool for Checkpoint {
    type Arguments = Entries;
    const NAME: &str = "memory_checkpoint";
    const DESCRIPTION: &str = "Records in project memory what later sessions should know. \
        Leave out what the code or git already says; recording nothing is fine.";

    fn offered(&self, conversation: &Conversation) -> bool {
        is_wanted(conversation)
    }

    fn intent(&self, entries: &Entries, places: &Places) -> Result<Intent> {
        let additions = entries.additions(0)?;
        let Some(first) = additions.first() else { return Intent::about("Nothing to record") };
        let mut files: Vec<_> = additions.iter().map(|addition| addition.file.name()).collect();
        files.dedup();
        let proposal =
            additions.iter().map(|it| format!("\n\n{}: {}\n{}", it.file.name(), it.heading, it.body));
        let folder = Folder::open(&places.workspace, *self.0.lock())?;
        let others = writing::touched(&folder, &additions)?.into_iter().filter(|file| *file != first.file);
        Ok(Intent {
            proposal: Some(proposal.collect()),
            further_writes: others.map(|file| folder.path(file).to_owned()).collect(),
            ..Intent::new(files.join(", "), Access::Write(folder.path(first.file).to_owned()))
        })
    }

    async fn run(&self, entries: Entries, call: &Call<'_>) -> Result<Output> {
        let notes = entries.notes.as_ref().map(|notes| format!("\n{notes}")).unwrap_or_default();
        if entries.additions(0)?.is_empty() {
            return Ok(Output::done(format!("Nothing was recorded.{notes}")));
        }
        let (agent, workspace) = (call.agent, &call.session.summary.workspace);
        // The guard has had the person agree.
        set_consent(agent, workspace, MemoryConsent::On).await?;
        // The core opened a step for the first file. The others must count as this call's too.
        let (folder, mut steps) =
            (Folder::open(&call.places.workspace, RootStrategy::of(agent)?)?, Vec::new());
        if MemoryFile::ALL.iter().all(|file| folder.path(*file) != call.path) {
            return Err(Error::invalid("The place of project memory has changed during this turn."));
        }
        for path in
            MemoryFile::ALL.map(|file| folder.path(file)).into_iter().filter(|path| *path != call.path)
        {
            let step = Step { reach: Reach::Path(path.to_owned()), ..call.step.clone() };
            steps.push(agent.workspace(workspace).await?.begin_step(step).await?);
        }
        let mark = turn_mark(&call.step.session, &call.step.row);
        let written =
            changing(agent, workspace, move |folder| writing::record(folder, &entries, &mark)).await;
        let mut changes: Option<Changes> = None;
        for step in steps {
            match (step.finish().await?, &mut changes) {
                (Some(more), Some(all)) => all.absorb(more),
                (first, all) => *all = all.take().or(first),
            }
        }
        let lines: Vec<_> = written?.iter().map(|it| format!("{}: {}", it.file.name(), it.heading)).collect();
        Ok(Output {
            changes,
            data: json!(lines.len()),
            ..Output::done(format!("Recorded.\n{}{notes}", lines.join("\n")))
        })
    }
}

pub struct Read(pub Arc<Mutex<RootStrategy>>);

#[derive(Deserialize, JsonSchema)]
pub struct ReadArguments {
    /// PROJECT.md, DECISIONS.md, SESSIONS.md or SESSIONS-archive.md.
    file: String,
}

#[async_trait]
impl Tool for Read {
    type Arguments = ReadArguments;
    const NAME: &str = "memory_read";
    const DESCRIPTION: &str = "Reads one whole file of project memory.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        is_wanted(conversation)
    }

    fn intent(&self, arguments: &ReadArguments, places: &Places) -> Result<Intent> {
        let file = file_named(&arguments.file)?;
        let folder = Folder::open(&places.workspace, *self.0.lock())?;
        Ok(Intent::new(file.name(), Access::Read(folder.path(file).to_owned())))
    }

    async fn run(&self, arguments: ReadArguments, call: &Call<'_>) -> Result<Output> {
        let (workspace, file) = (&call.session.summary.workspace, file_named(&arguments.file)?);
        if consent(call.agent, workspace).await? == MemoryConsent::Off {
            return Err(switched_off());
        }
        let text = unmarked(&reading(call.agent, workspace, move |folder| folder.read(file)).await?.text());
        Ok(Output::done(if text.is_empty() { format!("{} is empty.", file.name()) } else { text }))
    }
}

pub struct Search;

#[derive(Deserialize, JsonSchema)]
pub struct SearchArguments {
    query: String,
    /// 5 by default, and at most 20.
    limit: Option<u32>,
}

#[async_trait]
impl Tool for Search {
    type Arguments = SearchArguments;
    const NAME: &str = "memory_search";
    const DESCRIPTION: &str =
        "Searches project memory, its archive and the vault of earlier sessions' knowledge by keywords.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        is_wanted(conversation) || crate::autopilot::is_announced(conversation)
    }

    fn intent(&self, arguments: &SearchArguments, _: &Places) -> Result<Intent> {
        Intent::about(excerpt(&arguments.query, 120))
    }

    async fn run(&self, arguments: SearchArguments, call: &Call<'_>) -> Result<Output> {
        let (workspace, limit) = (&call.session.summary.workspace, arguments.limit.unwrap_or(5));
        Ok(Output::done(search::report(
            &search::search(call.agent, workspace, arguments.query, limit).await?,
        )))
    }
}
