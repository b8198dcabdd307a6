//! `serve`.

use std::{io::IsTerminal, process::ExitCode};

use clap::Args;
use coppice_host::{Caller, Host, Options};
use coppice_protocol::{OpenWorkspace, Result};
use coppice_serve::http::{self, Server, Settings};
use serde_json::json;

use crate::{client::current_folder, terminal};

#[derive(Args)]
pub struct Serve {
    /// The port on 127.0.0.1; 0 takes any free one [default: 7411, or any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Print a link that signs a browser in to the running server, and exit
    #[arg(long, conflicts_with = "trust_token")]
    link: bool,
    /// Let the token apply rewinds and rollbacks and act on branches; it can never approve a call
    #[arg(long)]
    trust_token: bool,
}

pub async fn run(Serve { port, link, trust_token }: Serve, json: bool) -> Result<ExitCode> {
    let options = Options::from_env()?.for_window();
    let data = options.data.clone();
    if link {
        match http::new_link(&data, port)? {
            link if json => terminal::json(&json!({ "link": link })),
            link => terminal::line(&link),
        }
        return Ok(ExitCode::SUCCESS);
    }

    let interruption = terminal::interruption();
    let host = Host::open(options).await?;
    let folder = open_project(&host).await;
    let server =
        Server::bind(host.clone(), Settings { port, data: data.clone(), folder, trust_token }).await?;
    tokio::spawn(coppice_serve::hook::listen(host.clone(), data));
    announce(&server, json)?;
    let outcome = tokio::select! {
        outcome = server.run() => outcome,
        () = interruption => Ok(()),
    };
    host.shutdown().await;
    outcome.map(|()| ExitCode::SUCCESS)
}

/// The current folder, unless it is just where a login or a service starts.
async fn open_project(host: &Host) -> Option<String> {
    let path = current_folder().ok()?;
    if std::env::home_dir().is_some_and(|home| home.starts_with(&path)) {
        return None;
    }
    Some(host.call(Caller::Person, OpenWorkspace { path }).await.ok()?.path)
}

/// A link is shown only on a terminal, since the agent may be able to read a log.
fn announce(server: &Server, json: bool) -> Result<()> {
    let (url, token, port) = (server.url(), server.token(), server.port);
    if json || !std::io::stdout().is_terminal() {
        terminal::json(&json!({ "url": url, "token": token }));
    } else {
        terminal::line(&format!("API    {url}/api/openapi.json\nToken  {token}"));
    }
    terminal::note(&match (http::has_page(), std::io::stderr().is_terminal()) {
        (false, _) => "This build has no page, only the API. A package or `npm run build` has both.".into(),
        (true, false) => "To sign a browser in, run `coppice serve --link`.".into(),
        (true, true) => format!(
            "Page   {}\n\nThe link works once, for ten minutes; `coppice serve --link` prints another.\n\
             From another machine, first run `ssh -L {port}:127.0.0.1:{port} THIS_HOST` there. Ctrl-C stops.",
            http::new_link(server.data_folder(), Some(port))?
        ),
    });
    Ok(())
}
