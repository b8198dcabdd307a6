//! `search`.

use std::process::ExitCode;

use clap::Args;
use coppice_protocol::{Error, MessageHit, Result, SearchMessages};
use serde_json::json;

use crate::{client::Client, terminal};

#[derive(Args)]
pub struct Search {
    /// Show at most this many
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=1000))]
    limit: u32,
    /// Words that must all occur; double quotes hold a phrase together
    #[arg(required = true)]
    text: Vec<String>,
}

pub async fn search(client: &Client, Search { limit, text }: Search) -> Result<ExitCode> {
    let text = text.join(" ");
    if text.trim().is_empty() {
        return Err(Error::invalid("The search is empty.").with_hint("Give a word to look for."));
    }
    let hits = client.call(SearchMessages { text, limit }).await?;
    if hits.is_empty() && !client.json {
        terminal::note("No message matches.");
    } else if hits.len() == limit as usize {
        terminal::note(&format!("There may be more than these {limit}. Add a word, or raise --limit."));
    }
    let entry = |hit: &MessageHit| {
        let MessageHit { session, title, message, role, time, .. } = hit;
        let (snippet, line) = (hit.snippet.to_string(), hit.line.as_ref().map(|line| &line.tip));
        json!({ "session": session, "message": message, "snippet": snippet, "title": title, "role": role, "time": time, "line": line, "also_in": hit.also_in })
    };
    let paragraph = |hit: &MessageHit| {
        let line = hit.line.as_ref().map(|line| format!("  [earlier line {}]", line.tip)).unwrap_or_default();
        let MessageHit { session, title, message, snippet, .. } = hit;
        format!("{session}  {}  {title}{line}\n  {message}  {snippet}", coppice_host::local_minute(hit.time))
            + &hit.also_in_lines()
    };
    client.answer(&hits.iter().map(entry).collect::<Vec<_>>(), || {
        hits.iter().map(paragraph).collect::<Vec<_>>().join("\n")
    })
}
