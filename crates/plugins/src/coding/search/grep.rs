use std::collections::BTreeMap;

use async_trait::async_trait;
use coppice_agent::{Call, Intent, Output, Places, Tool, blocking};
use coppice_protocol::{Error, Result};
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks::Lossy};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Walk;

const MAX_MATCHES: usize = 250;
const MAX_LINE_CHARS: usize = 300;
const MAX_LINE_BUFFER: usize = 64 * 1024 * 1024;

pub struct Grep;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// A regular expression in ripgrep's syntax. Start it with `(?i)` to ignore case.
    pattern: String,
    /// The file or folder to search. Default: the workspace.
    path: Option<String>,
    /// A glob that files must match, such as `*.rs`.
    include: Option<String>,
}

#[async_trait]
impl Tool for Grep {
    type Arguments = Arguments;
    const NAME: &str = "grep";
    const DESCRIPTION: &str = "Searches file contents and gives up to 250 matches as path:line:text. \
        Skips binary files, and what git ignores unless path names it.";
    const CONCURRENT: bool = true;

    fn intent(&self, arguments: &Arguments, places: &Places) -> Result<Intent> {
        super::intent(&arguments.pattern, arguments.path.as_deref(), places)
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let (walk, places) = (Walk::new(call), call.places.clone());
        // Before a line is cut, which could leave part of a key unmasked.
        let config = call.config.clone();
        let is_barred = call.barred().await?;
        blocking(move || {
            let matcher = RegexMatcherBuilder::new()
                .multi_line(true)
                .crlf(true)
                .line_terminator(Some(b'\n'))
                .build(&arguments.pattern);
            let matcher =
                matcher.map_err(|cause| Error::invalid(format!("The pattern is not valid: {cause}")))?;
            // The first matches by path and line, so that the answer does not depend on the threads.
            let found = Mutex::new((BTreeMap::new(), 0));
            walk.run(arguments.include.as_deref().filter(|glob| !glob.is_empty()), false, || {
                let mut searcher = SearcherBuilder::new();
                let mut searcher = searcher
                    .binary_detection(BinaryDetection::quit(0))
                    .heap_limit(Some(MAX_LINE_BUFFER))
                    .build();
                let (matcher, found, config, is_barred) = (matcher.clone(), &found, &config, &is_barred);
                move |entry: &ignore::DirEntry| {
                    if !entry.file_type().is_some_and(|kind| kind.is_file()) {
                        return;
                    }
                    let (mut lines, mut count) = (Vec::new(), 0);
                    let collect = Lossy(|number, line| {
                        count += 1;
                        if count <= MAX_MATCHES {
                            lines.push((
                                number,
                                crate::clip(&config.mask_keys(line.trim_end().into()), MAX_LINE_CHARS)
                                    .into_owned(),
                            ));
                        }
                        Ok(true)
                    });
                    // A file that cannot be read has no matches.
                    let _ = searcher.search_path(&matcher, entry.path(), collect);
                    if count == 0 || is_barred(entry.path()) {
                        return;
                    }
                    let (first, total) = &mut *found.lock();
                    *total += count;
                    first.extend(
                        lines.into_iter().map(|(number, line)| ((entry.path().to_owned(), number), line)),
                    );
                    while first.len() > MAX_MATCHES {
                        first.pop_last();
                    }
                }
            })?;
            let (first, total) = found.into_inner();
            let mut lines: Vec<_> = first
                .iter()
                .map(|((path, number), line)| format!("{}:{number}:{line}", places.display(path)))
                .collect();
            match total {
                0 => lines.push("No matches.".into()),
                1..=MAX_MATCHES => {}
                _ => lines
                    .push(format!("[{MAX_MATCHES} of {total} matches. Narrow the search to see others.]")),
            }
            Ok(Output::done(lines.join("\n")))
        })
        .await
    }
}
