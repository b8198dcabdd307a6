//! Every tool that a session may call, by group.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use coppice_agent::Call;
use coppice_protocol::{Error, Result};
use coppice_store::excerpt;

const MAX_MATCHES: usize = 12;
/// A larger group is listed by its names alone.
const MAX_DESCRIBED: usize = 20;
/// Providers take 128 tools in a request.
const MAX_OFFERED: usize = 120;

pub struct Shelf(Vec<Entry>);

struct Entry {
    group: String,
    name: String,
    /// What loading it adds: itself, or the tool that it is another name for.
    loads: String,
    description: String,
    offered: bool,
}

impl Entry {
    fn line(&self) -> String {
        let sentence = self.description.split(". ").next().unwrap_or_default();
        let mark = if self.offered { " (in your list)" } else { "" };
        format!("- {}{mark}: {}", self.name, excerpt(sentence, 140))
    }

    /// A word counts more in a name than in a description.
    fn score(&self, words: &[&str]) -> usize {
        let name = format!("{} {}", self.group, self.name).to_lowercase();
        let description = self.description.to_lowercase();
        let score =
            |word: &&str| 3 * usize::from(name.contains(word)) + usize::from(description.contains(word));
        words.iter().map(score).sum()
    }
}

/// The words of a query, as far as each could be a tool's name.
pub fn names_in(query: &str) -> impl Iterator<Item = &str> {
    query.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).filter(|name| !name.is_empty())
}

impl Shelf {
    /// With those of `names` that no list holds but a call would find, such as a workflow's aliases.
    pub async fn of(call: &Call<'_>, names: &[&str]) -> Self {
        let mut groups = HashMap::new();
        for plugin in call.agent.enabled_plugins() {
            let found = plugin.found_tools(call.agent, call.session).await;
            for tool in plugin.tools().into_iter().chain(found) {
                groups.insert(tool.name().to_owned(), plugin.about().id);
            }
        }
        let mut late = crate::mcp::awaited_tools(call.agent, &call.places.workspace).await;
        late.retain(|tool| call.tools.iter().all(|known| known.name() != tool.name()));
        for name in names.iter().take(MAX_OFFERED).map(|name| name.trim().to_lowercase()) {
            for plugin in call.agent.enabled_plugins() {
                if call.tools.iter().chain(&late).all(|known| !known.name().eq_ignore_ascii_case(&name)) {
                    let awaited = call.cancel.run_until_cancelled(plugin.awaited_tool(call.session, &name));
                    late.extend(awaited.await.flatten().filter(|tool| tool.stands_for().is_some()));
                }
            }
        }
        call.agent.enabled_plugins().iter().for_each(|plugin| plugin.withhold(call.conversation, &mut late));
        let entries = call.tools.iter().chain(&late).map(|tool| {
            let spec = tool.spec();
            let server = spec.name.strip_prefix("mcp__").and_then(|rest| Some(rest.split_once("__")?.0));
            let loads = tool.stands_for().unwrap_or(&spec.name).to_owned();
            Entry {
                group: server.or(groups.get(&loads).copied()).unwrap_or("other").into(),
                offered: call.conversation.offers(&spec.name),
                name: spec.name,
                loads,
                description: spec.description,
            }
        });
        Self(entries.collect())
    }

    pub fn list(&self) -> String {
        let waiting: Vec<_> = self.0.iter().filter(|entry| !entry.offered).collect();
        let groups = waiting.chunk_by(|a, b| a.group == b.group).map(|group| {
            let tools = match group.len() {
                ..=MAX_DESCRIBED => group.iter().map(|entry| entry.line()).collect::<Vec<_>>().join("\n"),
                _ => group.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>().join(", "),
            };
            format!("{}:\n{tools}", group[0].group)
        });
        match waiting.len() {
            0 => "Every tool is in your list already.".into(),
            _ => groups.collect::<Vec<_>>().join("\n\n"),
        }
    }

    pub fn search(&self, query: &str) -> String {
        let query = query.to_lowercase();
        let words: Vec<_> =
            query.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1).collect();
        let is_named = |entry: &Entry| names_in(&query).any(|name| entry.name.eq_ignore_ascii_case(name));
        let mut matches: Vec<_> =
            self.0.iter().map(|entry| ((is_named(entry), entry.score(&words)), entry)).collect();
        matches.retain(|(rank, _)| *rank > (false, 0));
        matches.sort_by_key(|(rank, _)| Reverse(*rank));
        if matches.is_empty() {
            return "No tool matches. Call toolbox with no arguments to see them all.".into();
        }
        let lines: Vec<_> = matches.iter().take(MAX_MATCHES).map(|(_, entry)| entry.line()).collect();
        format!("{}\nLoad those that you need.", lines.join("\n"))
    }

    /// The tools that these names of tools and groups stand for.
    pub fn pick(&self, wanted: &[String]) -> Result<Vec<String>> {
        let is_meant = |entry: &Entry, name: &String| {
            [&entry.name, &entry.group].iter().any(|own| own.eq_ignore_ascii_case(name.trim()))
        };
        if let Some(name) = wanted.iter().find(|name| !self.0.iter().any(|entry| is_meant(entry, name))) {
            let message = format!("There is no tool or group \"{}\". Nothing was loaded.", excerpt(name, 80));
            return Err(
                Error::not_found(message).with_hint("Call toolbox with no arguments to see them all.")
            );
        }
        let is_picked = |entry: &&Entry| wanted.iter().any(|name| is_meant(entry, name));
        if self.0.iter().filter(|entry| entry.offered || is_picked(entry)).count() > MAX_OFFERED {
            return Err(Error::invalid(format!(
                "Your list can hold {MAX_OFFERED} tools. Nothing was loaded."
            ))
            .with_hint("Load single tools. One that is not in your list can be called all the same."));
        }
        let mut seen = HashSet::new();
        let names = self.0.iter().filter(is_picked).map(|entry| &entry.loads);
        Ok(names.filter(|name| seen.insert(*name)).cloned().collect())
    }
}
