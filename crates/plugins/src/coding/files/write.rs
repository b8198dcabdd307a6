use async_trait::async_trait;
use coppice_agent::{Access, Call, Intent, Output, Places, Tool, blocking};
use coppice_protocol::{Error, Result};
use coppice_workspace::content_id;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{disk, seen, text};

pub struct Write;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    file_path: String,
    /// The whole file.
    content: String,
}

#[async_trait]
impl Tool for Write {
    type Arguments = Arguments;
    const NAME: &str = "write";
    const DESCRIPTION: &str = "Creates a file, with any missing folders, or replaces one that you have read. \
        To change part of a file, use edit.";

    fn intent(&self, arguments: &Arguments, places: &Places) -> Result<Intent> {
        let proposal = Some(super::marked('+', &arguments.content));
        Ok(Intent { proposal, ..super::intent(&arguments.file_path, places, Access::Write)? })
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let (path, name, known) = (call.path.to_owned(), call.places.display(call.path), seen::known(call));
        blocking(move || {
            let old = disk::load(&path)?;
            let old_bytes = old.as_ref().map_or(&[][..], |old| &old.bytes);
            if !old_bytes.is_empty() {
                let unread = || {
                    Error::invalid(format!("{name} already exists."))
                        .with_hint("Read it before you replace it.")
                };
                seen::refuse_if_stale(Some(&known.ok_or_else(unread)?), old_bytes, &name)?;
            }
            text::refuse_masked_key(old_bytes, &arguments.content)?;
            let bytes = text::rewrite(old_bytes, &arguments.content)?;
            disk::save(&path, &bytes, old.as_ref().map(|old| &old.metadata))?;
            let verb = if old.is_some() { "Replaced" } else { "Created" };
            Ok(Output::done(format!("{verb} {name}.")).having_seen(&path, content_id(&bytes)))
        })
        .await
    }
}
