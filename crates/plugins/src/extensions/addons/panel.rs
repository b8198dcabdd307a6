//! A panel's page, and its requests. Each is checked here against what the person granted.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use coppice_agent::{Agent, blocking};
use coppice_protocol::{
    ADDON_SERVER_PREFIX, AskFromPanel, Error, ErrorCode, EventBody, GetAddonPanel, PanelGrant, Result,
    SESSION_RESOURCE, SESSION_TIMELINE_RESOURCE, SessionId, TIMELINE_RESOURCE, TimelineFilter, TimelineNode,
    WorkspaceId,
};
use serde_json::{Value, json};

use super::{
    manifest::Page,
    shelf::{Installed, Shelf},
};

const MAX_PAGE_BYTES: u64 = 16 << 20;
const MAX_CHECKPOINTS: u32 = 5000;
const MAX_PATHS: u32 = 200;
const MAX_EVENTS: u32 = 5000;
const RESOURCES: [(&str, PanelGrant); 3] = [
    (SESSION_RESOURCE, PanelGrant::Session),
    (TIMELINE_RESOURCE, PanelGrant::Timeline),
    (SESSION_TIMELINE_RESOURCE, PanelGrant::Timeline),
];

fn running(agent: &Agent, name: &str) -> Result<Installed> {
    let plugin = Some(Shelf::of(agent).get(name)?).filter(|plugin| plugin.record.enabled);
    plugin.ok_or_else(|| Error::not_found(format!("The plugin \"{name}\" is switched off.")))
}

pub async fn page(
    agent: &Arc<Agent>,
    GetAddonPanel { name, panel, workspace }: GetAddonPanel,
) -> Result<String> {
    let plugin = running(agent, &name)?;
    let too_large = || Error::new(ErrorCode::TooLarge, "The panel's page is larger than 16 MiB.");
    let panel =
        plugin.manifest.panels.get(panel).ok_or_else(|| Error::not_found("The plugin has no such panel."))?;
    let bytes = match &panel.page {
        Page::File(file) => {
            let file = plugin.file(file)?;
            if file.metadata().is_ok_and(|file| file.len() > MAX_PAGE_BYTES) {
                return Err(too_large());
            }
            blocking(move || std::fs::read(&file).map_err(|cause| Error::io("read", &file, cause))).await?
        }
        Page::Resource(uri) => {
            let read = own_server(agent, &plugin, &workspace).await?.read(uri).await?;
            let content = &read["contents"][0];
            let bytes = content["text"]
                .as_str()
                .map(Vec::from)
                .or_else(|| STANDARD.decode(content["blob"].as_str()?).ok());
            bytes.ok_or_else(|| Error::not_found(format!("The plugin's server has no page at {uri}.")))?
        }
    };
    if bytes.len() as u64 > MAX_PAGE_BYTES {
        Err(too_large())
    } else {
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
    }
}

async fn own_server(
    agent: &Arc<Agent>,
    plugin: &Installed,
    workspace: &WorkspaceId,
) -> Result<Arc<crate::mcp::Server>> {
    if plugin.manifest.server.is_none() {
        return Err(Error::not_found("The plugin has no server."));
    }
    let folder = agent.store.workspace(workspace).await?.path;
    crate::mcp::server(agent, folder.as_ref(), &format!("{ADDON_SERVER_PREFIX}{}", plugin.manifest.name))
        .await
}

pub async fn answer(agent: &Arc<Agent>, call: AskFromPanel) -> Result<Value> {
    let AskFromPanel { name, workspace, session, method, params } = call;
    let plugin = running(agent, &name)?;
    let need = |grant: PanelGrant| match plugin.manifest.grants.contains(&grant) {
        true => Ok(json!({})),
        false => {
            Err(Error::new(ErrorCode::Forbidden, format!("The plugin lacks the grant \"{}\".", grant.name())))
        }
    };
    match method.as_str() {
        // The window does these two itself, once they are allowed.
        "ui/message" => need(PanelGrant::Compose),
        "ui/open-link" => need(PanelGrant::Links),
        "resources/list" => {
            let granted = RESOURCES.iter().filter(|(_, grant)| need(*grant).is_ok());
            let listed =
                granted.map(|(uri, _)| json!({ "uri": uri, "name": uri, "mimeType": "application/json" }));
            Ok(json!({ "resources": listed.collect::<Vec<_>>() }))
        }
        "resources/read" => {
            let uri = params["uri"].as_str().unwrap_or_default();
            let Some((_, grant)) = RESOURCES.into_iter().find(|(known, _)| *known == uri) else {
                return own_server(agent, &plugin, &workspace).await?.read(uri).await;
            };
            need(grant)?;
            let data = match (uri, session) {
                (TIMELINE_RESOURCE, _) => timeline(agent, &workspace, None).await?,
                (SESSION_RESOURCE, Some(session)) => conversation(agent, &session).await?,
                (_, Some(session)) => timeline(agent, &workspace, Some(session)).await?,
                (_, None) => Value::Null,
            };
            let text = agent.config()?.mask_keys(data.to_string());
            Ok(json!({ "contents": [{ "uri": uri, "mimeType": "application/json", "text": text }] }))
        }
        "tools/call" => {
            let (tool, arguments) =
                (params["name"].as_str().unwrap_or_default(), params["arguments"].as_object());
            let server = own_server(agent, &plugin, &workspace).await?;
            server.call_for_panel(tool, arguments.cloned().unwrap_or_default()).await
        }
        _ => Err(Error::invalid(format!("A panel cannot ask for {}.", coppice_store::excerpt(&method, 60)))),
    }
}

async fn timeline(agent: &Agent, workspace: &WorkspaceId, session: Option<SessionId>) -> Result<Value> {
    let filter = TimelineFilter { session, paths: MAX_PATHS, ..TimelineFilter::default() };
    let page = agent.timeline(workspace, filter, None, MAX_CHECKPOINTS).await?;
    // Without the label, which can quote the conversation.
    let checkpoint = |node: &TimelineNode| {
        json!({
            "id": node.checkpoint,
            "time": node.time,
            "author": node.author,
            "session": node.session,
            "files": node.files(),
            "paths": node.paths,
            "undone": node.is_undone(),
        })
    };
    Ok(json!({ "total": page.total, "checkpoints": page.nodes.iter().map(checkpoint).collect::<Vec<_>>() }))
}

async fn conversation(agent: &Agent, session: &SessionId) -> Result<Value> {
    let session = agent.store.session(session).await?;
    let mut messages = Vec::new();
    for event in agent.store.path(&session.head, None, MAX_EVENTS).await? {
        let (role, text) = match event.body {
            EventBody::User(message) => ("user", message.text),
            EventBody::Assistant(reply) => ("assistant", reply.text()),
            _ => continue,
        };
        if !text.is_empty() {
            messages.push(json!({ "id": event.id, "role": role, "text": text, "time": event.time }));
        }
    }
    Ok(json!({ "id": session.summary.id, "title": session.summary.title, "messages": messages }))
}
