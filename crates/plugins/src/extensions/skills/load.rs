//! The `skill` tool, and the text that a loaded skill becomes.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Fold, Intent, Output, Places, Tool, blocking};
use coppice_protocol::{Error, Event, EventBody, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    file::plain_name,
    library::{Library, Skill},
};
use crate::setup::copy_folder;

const MAX_COPY_MIB: u64 = 64;

pub struct Load;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    #[serde(alias = "skill")]
    name: String,
}

#[derive(Default)]
struct Listed(bool);

impl Fold for Listed {
    fn apply(&mut self, event: &Event) {
        self.0 |= matches!(&event.body, EventBody::Context(context) if context.source == super::ID);
    }
}

#[async_trait]
impl Tool for Load {
    type Arguments = Arguments;
    const NAME: &str = "skill";
    const DESCRIPTION: &str =
        "Loads a skill's instructions. Call it before you start a task that a listed skill covers.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.fold(|listed: &Listed| listed.0)
    }

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        Intent::about(&arguments.name)
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let library = Library::of(call.agent, Some(&call.places.workspace)).await;
        match library.find(&plain_name(&arguments.name)) {
            Some(skill) if skill.file.for_model => Ok(Output::done(text(skill, "", call.places).await)),
            Some(_) => Err(Error::invalid("Only the user can start this skill, as a slash command.")),
            None => {
                let open = library.skills.iter().filter(|skill| skill.file.for_model);
                let names: Vec<_> = open.map(|skill| skill.file.name.as_str()).collect();
                Err(Error::not_found(format!(
                    "There is no such skill. The skills are: {}.",
                    names.join(", ")
                )))
            }
        }
    }
}

pub async fn text(skill: &Skill, arguments: &str, places: &Arc<Places>) -> String {
    let mut body = skill.file.body.clone();
    let place = match reachable_folder(skill, places).await {
        Ok(None) => String::new(),
        Ok(Some(folder)) => {
            body = body.replace("${CLAUDE_SKILL_DIR}", &folder.to_string_lossy());
            format!(" Its relative paths start at {}.", folder.display())
        }
        Err(error) => format!(" Its other files are out of reach: {}", error.message),
    };
    format!(
        "The skill \"{}\". Follow it.{place}\n\n{}",
        skill.file.name,
        body.replace("$ARGUMENTS", arguments)
    )
}

/// No tool may look into Coppice's own folders, so a skill that lives there is copied out.
async fn reachable_folder(skill: &Skill, places: &Places) -> Result<Option<PathBuf>> {
    let Some(folder) =
        skill.folder.as_ref().map(|folder| places.resolve(&folder.to_string_lossy())).transpose()?
    else {
        return Ok(None);
    };
    if !skill.personal || !places.private.iter().any(|private| folder.starts_with(private)) {
        return Ok(Some(folder));
    }
    // Always a new folder: a command may have put links in an earlier copy.
    let copy = places.scratch.join(format!("skill-{}-{}", skill.file.name, coppice_db::new_id::<String>()));
    blocking(move || {
        copy_folder(&folder, &copy, MAX_COPY_MIB)
            .map(|()| Some(copy))
            .map_err(|cause| Error::io("copy", &folder, cause))
    })
    .await
}
