//! `web`.

use std::process::ExitCode;

use clap::Subcommand;
use coppice_protocol::{
    GetSearchService, Result, SearchService, SearchServiceDraft, Secret, SetSearchService,
};

use crate::client::Client;

#[derive(Subcommand)]
pub enum WebCommand {
    /// Search through this service. Its key is asked for, or read from standard input
    Use {
        /// brave, tavily or searxng
        #[arg(value_parser = service)]
        service: SearchService,
        /// Its address, which SearXNG needs
        #[arg(long)]
        url: Option<String>,
    },
    /// Show which service is in use
    Show,
    /// Stop searching, and forget the key
    Off,
}

fn service(name: &str) -> Result<SearchService, &'static str> {
    let found = SearchService::ALL.into_iter().find(|service| service.name().eq_ignore_ascii_case(name));
    found.ok_or("choose brave, tavily or searxng")
}

fn read_key(service: SearchService) -> Result<Secret> {
    match service.usual_url() {
        None => Ok(Secret(String::new())),
        Some(_) => super::key::secret(&format!("Key for {}", service.name())),
    }
}

pub async fn run(client: &Client, command: WebCommand) -> Result<ExitCode> {
    match command {
        WebCommand::Use { service, url } => {
            let draft = SearchServiceDraft { service, url: url.unwrap_or_default(), key: read_key(service)? };
            client.call(SetSearchService(Some(draft))).await?;
        }
        WebCommand::Off => client.call(SetSearchService(None)).await?,
        WebCommand::Show => {}
    }
    let view = client.call(GetSearchService).await?;
    client.answer(&view, || match &view {
        Some(view) => format!("The agent searches through {} at {}.", view.service.name(), view.url),
        None => "No search service is set up.".into(),
    })
}
