use std::{cmp::Reverse, collections::BTreeSet};

use async_trait::async_trait;
use coppice_agent::{Call, Intent, Output, Places, Tool, blocking};
use coppice_protocol::Result;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Walk;

const MAX_FILES: usize = 100;

pub struct Glob;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// Such as `src/**/*.{ts,tsx}`. Without a slash it matches names at any depth.
    pattern: String,
    /// The folder to search. Default: the workspace.
    path: Option<String>,
}

#[async_trait]
impl Tool for Glob {
    type Arguments = Arguments;
    const NAME: &str = "glob";
    const DESCRIPTION: &str = "Finds files by name: the 100 most recently changed. \
        Files that git ignores are listed only when no others match.";
    const CONCURRENT: bool = true;

    fn intent(&self, arguments: &Arguments, places: &Places) -> Result<Intent> {
        super::intent(&arguments.pattern, arguments.path.as_deref(), places)
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let (walk, places) = (Walk::new(call), call.places.clone());
        blocking(move || {
            let found = Mutex::new((BTreeSet::new(), 0));
            let keep_newest = |entry: &ignore::DirEntry| {
                let changed = entry.metadata().ok().and_then(|metadata| metadata.modified().ok());
                let (newest, total) = &mut *found.lock();
                *total += 1;
                newest.insert((Reverse(changed), entry.path().to_owned()));
                if newest.len() > MAX_FILES {
                    newest.pop_last();
                }
            };
            for ignored_too in [false, true] {
                if found.lock().1 == 0 {
                    walk.run(Some(&arguments.pattern), ignored_too, || keep_newest)?;
                }
            }
            let (newest, total) = found.into_inner();
            let mut lines: Vec<_> = newest.iter().map(|(_, path)| places.display(path)).collect();
            match total {
                0 => lines.push("No files match.".into()),
                1..=MAX_FILES => {}
                _ => lines.push(format!("[{MAX_FILES} of {total} files. Narrow the pattern to see others.]")),
            }
            Ok(Output::done(lines.join("\n")))
        })
        .await
    }
}
