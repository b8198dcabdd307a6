//! Opening, listing and closing sessions.

use std::{collections::BTreeMap, path::Path};

use coppice_protocol::{
    Activity, CreateSession, Error, FindWorkspace, GetSession, LendMcpServers, ListCommands, ListSessions,
    ListSkills, OpenWorkspace, Result, Secret, SessionId, SessionSummary, Stop,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Editor, parse, relay::Relay, session_of};

const PAGE_SESSIONS: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opening {
    cwd: String,
    #[serde(default)]
    mcp_servers: Vec<Server>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Server {
    name: String,
    command: String,
    args: Vec<String>,
    env: Vec<Pair>,
    r#type: String,
    url: Option<String>,
    headers: Vec<Pair>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    value: String,
}

impl Server {
    /// As a member of an `mcpServers` block.
    fn entry(self) -> (String, Value) {
        let pairs =
            |pairs: Vec<Pair>| pairs.into_iter().map(|it| (it.name, it.value)).collect::<BTreeMap<_, _>>();
        let entry = match self.url {
            Some(url) => json!({ "type": self.r#type, "url": url, "headers": pairs(self.headers) }),
            None => json!({ "command": [self.command], "args": self.args, "env": pairs(self.env) }),
        };
        (self.name, entry)
    }
}

impl Editor {
    /// The session that a request names, if the editor has opened it.
    pub(super) async fn open_session(&self, params: &Value) -> Result<SessionId> {
        let session = session_of(params)?;
        match self.relays.lock().await.contains_key(&session) {
            true => Ok(session),
            false => {
                Err(Error::not_found(format!("The session {session} is not open."))
                    .with_hint("Load it first."))
            }
        }
    }

    pub(super) async fn is_running(&self, session: &SessionId) -> bool {
        let detail = self.call(GetSession { session: session.clone() }).await;
        detail.is_ok_and(|detail| detail.summary.activity != Activity::Idle)
    }

    pub(super) async fn open(&self, method: &str, params: &Value) -> Result<(SessionId, Value)> {
        let Opening { cwd, mcp_servers } = parse(params)?;
        if !Path::new(&cwd).is_absolute() {
            return Err(Error::invalid(format!("The cwd {cwd} is not an absolute path.")));
        }
        let detail = if method == "session/new" {
            let workspace = self.call(OpenWorkspace { path: cwd }).await?.id;
            self.call(CreateSession { workspace, model: None, permission: None }).await?
        } else {
            let detail = self.call(GetSession { session: session_of(params)? }).await?;
            let given = self.call(FindWorkspace { path: cwd.clone() }).await?;
            if given.is_none_or(|given| given.id != detail.summary.workspace) {
                return Err(Error::invalid(format!(
                    "The session works in {}, not in {cwd}.",
                    detail.summary.cwd
                )));
            }
            detail
        };
        let session = detail.summary.id.clone();
        let wanted = !mcp_servers.is_empty();
        let servers: BTreeMap<_, _> = mcp_servers.into_iter().map(Server::entry).collect();
        let block = Secret(json!({ "mcpServers": servers }).to_string());
        // It fails only when MCP is switched off, which the person has chosen.
        _ = self.call(LendMcpServers { folder: detail.summary.cwd.clone(), block, wait: wanted }).await;

        let mut answer = self.options(&detail).await?;
        if method == "session/new" {
            answer["sessionId"] = json!(session);
        }
        let mut relays = self.relays.lock().await;
        let mut relay = Relay::new(&detail, answer["modes"]["currentModeId"].clone());
        self.catch_up(&mut relay, method == "session/load").await?;
        relays.insert(session.clone(), relay);
        Ok((session, answer))
    }

    pub(super) async fn close(&self, params: &Value) -> Result<Value> {
        let session = self.open_session(params).await?;
        self.call(Stop { session: session.clone() }).await?;
        self.relays.lock().await.remove(&session);
        Ok(json!({}))
    }

    /// The cursor is the number of sessions on the earlier pages.
    pub(super) async fn list(&self, params: &Value) -> Result<Value> {
        let from: usize = params["cursor"]
            .as_str()
            .map_or(Ok(0), str::parse)
            .map_err(|_| Error::invalid("The cursor is not valid."))?;
        let workspace = match params["cwd"].as_str() {
            Some(path) => {
                Some(self.call(FindWorkspace { path: path.into() }).await.ok().flatten().map(|it| it.id))
            }
            None => None,
        };
        let mut sessions = self.call(ListSessions).await?.sessions;
        sessions.retain(|it| {
            let is_there = workspace.as_ref().is_none_or(|wanted| wanted.as_ref() == Some(&it.workspace));
            is_there && !it.archived && !it.title.is_empty() && it.parent_agent().is_none()
        });
        let info = |it: &SessionSummary| {
            let time = jiff::Timestamp::from_millisecond(it.updated_at).ok().map(|time| time.to_string());
            json!({ "sessionId": it.id, "cwd": it.cwd, "title": it.title, "updatedAt": time })
        };
        let page: Vec<_> = sessions.iter().skip(from).take(PAGE_SESSIONS).map(info).collect();
        let next = Some(from + page.len()).filter(|next| *next < sessions.len());
        Ok(json!({ "sessions": page, "nextCursor": next.map(|next| next.to_string()) }))
    }

    pub(super) async fn list_commands(&self, session: &SessionId) {
        let folder = self.call(GetSession { session: session.clone() }).await.ok().map(|it| it.summary.cwd);
        let skills = self.call(ListSkills { folder }).await.unwrap_or_default().skills;
        let commands = self.call(ListCommands).await.unwrap_or_default().into_iter();
        let commands = commands.chain(skills.into_iter().filter_map(|skill| skill.command)).map(|it| {
            let input = (!it.usage.is_empty()).then(|| json!({ "hint": it.usage }));
            json!({ "name": it.name, "description": it.summary, "input": input })
        });
        let commands: Vec<_> = commands.collect();
        self.notify(
            session,
            json!({ "sessionUpdate": "available_commands_update", "availableCommands": commands }),
        );
    }
}
