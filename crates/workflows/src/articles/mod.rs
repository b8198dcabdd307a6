//! The article pipeline. Nine roles hand in records; the host checks them, does the arithmetic and
//! writes every file but the draft.

mod assemble;
mod checks;
mod desk;
mod dossier;
mod evidence;
mod pages;
mod phases;
mod records;
mod review;
mod style;
#[cfg(test)]
mod tests;
mod text;
mod view;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Access, Agent, CallView, CommandContext, Output, Plugin, PluginRequest, Ruling};
use coppice_protocol::{
    ArticleRequest, Caller, CommandInfo, CommandOutcome, Error, ErrorCode, Result, ToolStatus, route,
};
use serde_json::Value;

pub use self::phases::register;
use self::{desk::Desk, records::Brief};
use crate::{
    Run,
    requests::show,
    research::{latest, start},
};

/// What the id of a preset starts with, if `/article` is to find its runs.
const FAMILY: &str = "article";
const HOW_TO_START: &str = "Start one with /article and the topic.";

pub struct Articles;

/// The run, with its brief, if this is a web call by a member of one that writes an article.
async fn web_call(call: &CallView<'_>) -> Option<(Arc<Run>, Brief)> {
    if !call.call.name.starts_with("web_") {
        return None;
    }
    let run = Run::seating(call.agent, call.session).await?;
    Desk(&run).single("brief").map(|brief| (run, brief))
}

/// The call's arguments as a server would read them, without their case, spaces and punctuation.
fn words_sent(call: &CallView<'_>) -> String {
    let arguments = serde_json::from_str::<Value>(&call.call.arguments).unwrap_or_default().to_string();
    let mut decoder = reqwest::Url::parse("data:,").expect("a valid URL");
    decoder.set_query(Some(&arguments));
    letters(&decoder.query_pairs().flat_map(|(name, value)| [name, value]).collect::<String>())
}

fn letters(text: &str) -> String {
    text.replace(|it: char| !it.is_alphanumeric(), "").to_lowercase()
}

#[async_trait]
impl Plugin for Articles {
    fn about(&self) -> About {
        About {
            id: "articles",
            name: "Articles",
            summary: "Researches, writes and audits an article from evidence.",
        }
    }

    async fn guard(&self, call: &CallView<'_>) -> Result<Ruling> {
        let Some((run, brief)) = web_call(call).await else { return Ok(Ruling::Pass) };
        let sent = words_sent(call);
        // The author may have edited the list.
        let private =
            pages::private_terms(&Desk(&run).read(dossier::BRIEF).await?).unwrap_or(brief.keep_private);
        let leaks = private.iter().map(|it| letters(it)).any(|it| !it.is_empty() && sent.contains(&it));
        match (Desk(&run).uses_web(), leaks) {
            (true, false) => Ok(Ruling::Pass),
            (true, true) => {
                Err(Error::new(ErrorCode::Forbidden, "That names something that the brief keeps private."))
            }
            (false, _) => {
                Err(Error::new(ErrorCode::Forbidden, "The author allows no web access for this article."))
            }
        }
    }

    async fn after_call(&self, call: &CallView<'_>, output: &mut Output) {
        let (Access::Fetch(asked), ToolStatus::Done) = (call.access, output.status) else { return };
        let Some((reached, text)) = output.text.strip_prefix("From ").and_then(|it| it.split_once(":\n\n"))
        else {
            return;
        };
        let Some((run, _)) = web_call(call).await else { return };
        for address in [asked.as_str(), reached] {
            if let Err(error) = phases::remember_page(&run, address, text).await {
                tracing::warn!(%error, "a fetched page was not kept");
            }
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        let (usage, summary) = ("[[NAME=VALUE...] TOPIC | check | export]", "Write an article from evidence");
        vec![CommandInfo { name: FAMILY.into(), usage: usage.into(), summary: summary.into() }]
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let verb = &*command.arguments.to_lowercase();
        if !["", "check", "export"].contains(&verb) {
            return start(command, FAMILY, command.arguments).await;
        }
        let run = latest(command, FAMILY, HOW_TO_START).await?;
        Ok(match verb {
            "export" => {
                CommandOutcome::Notice { text: format!("Saved as {}", view::export(Desk(&run)).await?) }
            }
            _ => show(&run, view::view(Desk(&run)).await?.report()),
        })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, ArticleRequest {
            GetArticle(call) => view::view(Desk(&*Run::open(agent, &call.run).await?)).await?,
            ReadArticle(call) => view::read(Desk(&*Run::open(agent, &call.run).await?), call.page).await?,
            ExportArticle(call) => {
                caller.must_be_person()?;
                view::export(Desk(&*Run::open(agent, &call.run).await?)).await?
            },
        }}
    }
}
