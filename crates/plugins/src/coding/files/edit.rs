use async_trait::async_trait;
use coppice_agent::{Access, Call, Intent, Output, Places, Tool, blocking};
use coppice_protocol::Result;
use coppice_workspace::content_id;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{disk, seen, text};

pub struct Edit;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    file_path: String,
    /// The exact text to replace, indentation included.
    old_string: String,
    new_string: String,
    /// Replace every occurrence.
    replace_all: Option<bool>,
}

#[async_trait]
impl Tool for Edit {
    type Arguments = Arguments;
    const NAME: &str = "edit";
    const DESCRIPTION: &str = "Replaces text in a file that you have read. old_string must occur exactly once \
        unless replace_all is set, so include just enough of its surroundings to make it unique.";

    fn intent(&self, arguments: &Arguments, places: &Places) -> Result<Intent> {
        let proposal =
            Some(super::marked('-', &arguments.old_string) + &super::marked('+', &arguments.new_string));
        Ok(Intent { proposal, ..super::intent(&arguments.file_path, places, Access::Write)? })
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let (path, name, known) = (call.path.to_owned(), call.places.display(call.path), seen::known(call));
        blocking(move || {
            let old = disk::load_existing(&path)?;
            // An unread file may be edited: an exact match shows that the model knows the part it changes.
            seen::refuse_if_stale(known.as_ref(), &old.bytes, &name)?;
            text::refuse_masked_key(&old.bytes, &arguments.new_string)?;
            let all = arguments.replace_all.unwrap_or(false);
            let new = text::replace(&old.bytes, &arguments.old_string, &arguments.new_string, all)?;
            disk::save(&path, &new.bytes, Some(&old.metadata))?;
            let said = match new.count {
                1 => format!("Edited {name} at line {}.", new.line),
                count => format!("Edited {name} in {count} places."),
            };
            Ok(Output::done(said).having_seen(&path, content_id(&new.bytes)))
        })
        .await
    }
}
