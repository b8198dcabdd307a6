//! `context_recall`: reading what the model no longer sees.

use std::{collections::HashSet, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Intent, Output, Places, Shown, Tool};
use coppice_protocol::{Error, EventBody, Result};
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

const HITS: usize = 12;
const AROUND_BYTES: usize = 150;
const PAGE_CHARS: usize = 8000;

/// The hidden messages that hold every word of `query`: the oldest few and the newest.
pub fn search(conversation: &Conversation, query: &str) -> Result<String> {
    let pattern = |word| RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build();
    let words: Vec<Regex> = query
        .split_whitespace()
        .map(pattern)
        .collect::<Result<_, _>>()
        .map_err(|_| Error::invalid("The query is too long."))?;
    let first = words
        .first()
        .ok_or_else(|| Error::invalid("Give a few words to look for, or the number of a message."))?;
    // A trimmed result is a copy, so its original counts as hidden.
    let shown: HashSet<_> =
        conversation.surface().blocks().iter().map(|block| Arc::as_ptr(&block.event)).collect();
    let mut hits = Vec::new();
    for (number, event) in
        conversation.events().iter().enumerate().filter(|(_, it)| !shown.contains(&Arc::as_ptr(it)))
    {
        match &event.body {
            EventBody::Header { .. } => continue,
            EventBody::ToolResult(result) if result.card.tool == Recall::NAME => continue,
            _ => {}
        }
        let block = Shown::new(number, event.clone()).without_secret_files();
        let text = block.text();
        if let Some(found) = first.find(&text).filter(|_| words[1..].iter().all(|word| word.is_match(&text)))
        {
            let start = text.floor_char_boundary(found.start().saturating_sub(AROUND_BYTES));
            let around = text[start..text.ceil_char_boundary(found.end() + AROUND_BYTES)].replace('\n', " ");
            hits.push(format!("{number} {}: {around}", super::map::describe(&block).0.name()));
        }
    }
    if hits.len() > HITS {
        let left_out =
            format!("[{} more between these. Add a word to narrow the search.]", hits.len() - HITS);
        hits.splice(HITS / 3..hits.len() - HITS * 2 / 3, [left_out]);
    }
    Ok(if hits.is_empty() { "No covered message holds all of those words.".into() } else { hits.join("\n") })
}

pub struct Recall;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// Words that must all occur.
    query: Option<String>,
    /// The id of one message, to read it whole.
    seq: Option<usize>,
    /// With seq: characters to skip.
    offset: Option<usize>,
}

#[async_trait]
impl Tool for Recall {
    type Arguments = Arguments;
    const NAME: &'static str = "context_recall";
    const DESCRIPTION: &'static str =
        "Searches or reads earlier messages that a summary covers or that were trimmed.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        super::is_wanted(conversation)
    }

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        Intent::about(
            arguments.seq.map(|seq| format!("#{seq}")).or(arguments.query.clone()).unwrap_or_default(),
        )
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let Some(number) = arguments.seq else {
            return search(call.conversation, arguments.query.as_deref().unwrap_or_default())
                .map(Output::done);
        };
        let block =
            Shown::new(number, super::numbered(call.conversation, number)?.clone()).without_secret_files();
        let (text, offset) = (block.text(), arguments.offset.unwrap_or(0));
        let mut rest = text.chars().skip(offset);
        let mut page: String = rest.by_ref().take(PAGE_CHARS).collect();
        if let left @ 1.. = rest.count() {
            page += &format!("\n[{left} more characters from offset {}]", offset + PAGE_CHARS);
        }
        Ok(Output::done(page))
    }
}
