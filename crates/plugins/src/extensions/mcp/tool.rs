//! A server's tool, as one of the agent's.

use std::{any::Any, path::Path, sync::Arc};

use async_trait::async_trait;
use base64::{Engine, engine::general_purpose::STANDARD};
use coppice_agent::{Access, AnyTool, Call, Conversation, Intent, Output, Places};
use coppice_protocol::{Error, ErrorCode, Result, ToolSpec, ToolStatus};
use serde_json::{Map, Value, json};

use super::{
    listing::{Listed, Listing},
    server::Server,
};

const MAX_IMAGES: usize = 8;

pub struct Remote {
    server: Arc<Server>,
    listing: Arc<Listing>,
    index: usize,
    offered: bool,
}

impl Remote {
    pub fn all(server: &Arc<Server>, offered: bool) -> impl Iterator<Item = Arc<dyn AnyTool>> + use<> {
        let (server, listing) = (server.clone(), server.listing());
        (0..listing.tools.len()).map(move |index| {
            Arc::new(Self { server: server.clone(), listing: listing.clone(), index, offered }) as _
        })
    }

    fn listed(&self) -> &Listed {
        &self.listing.tools[self.index]
    }
}

#[async_trait]
impl AnyTool for Remote {
    fn name(&self) -> &str {
        &self.listed().spec.name
    }

    fn spec(&self) -> ToolSpec {
        self.listed().spec.clone()
    }

    fn concurrent(&self) -> bool {
        self.listed().read_only
    }

    fn is_offered(&self, _: &Conversation) -> bool {
        self.offered
    }

    fn prepare(&self, arguments: Value, _: &Places) -> Result<(Intent, Box<dyn Any + Send>)> {
        let proposal = Some(format!("\n{arguments:#}")).filter(|_| arguments != json!({}));
        let Value::Object(arguments) = arguments else {
            return Err(Error::invalid("The arguments must be a JSON object."));
        };
        let subject = format!("{} · {}", self.server.name, self.listed().name);
        let access = Access::External { read_only: self.listed().read_only };
        Ok((Intent { proposal, ..Intent::new(subject, access) }, Box::new(arguments)))
    }

    async fn execute(&self, arguments: Box<dyn Any + Send>, call: &Call<'_>) -> Result<Output> {
        let arguments: Map<_, _> =
            *arguments.downcast().map_err(|_| Error::internal("Arguments of another tool."))?;
        let answer = call.cancel.run_until_cancelled(self.server.call(&self.listed().name, arguments)).await;
        let stopped =
            || Error::new(ErrorCode::Cancelled, "the user stopped the call. It may have had its effect.");
        let result = answer.ok_or_else(stopped)??;
        let status = if result["isError"] == true { ToolStatus::Failed } else { ToolStatus::Done };
        let mut output =
            Output::new(status, self.server.secrets.mask(&text_of(&result, Some(&call.places.scratch))));
        let images = result["content"].as_array().into_iter().flatten().filter(|it| it["type"] == "image");
        for bytes in images.take(MAX_IMAGES).filter_map(|it| STANDARD.decode(it["data"].as_str()?).ok()) {
            // One that no model takes is still there as a file.
            output.images.extend(call.agent.keep_image(&self.listed().name, bytes).await);
        }
        Ok(output)
    }
}

/// Stands in for a tool of a server that is down, so that the model is told why.
pub struct Unreachable(pub String, pub Error);

#[async_trait]
impl AnyTool for Unreachable {
    fn name(&self) -> &str {
        &self.0
    }

    fn spec(&self) -> ToolSpec {
        ToolSpec {
            name: self.0.clone(),
            description: self.1.message.clone(),
            parameters: json!({ "type": "object" }),
        }
    }

    fn concurrent(&self) -> bool {
        true
    }

    fn is_offered(&self, _: &Conversation) -> bool {
        false
    }

    fn prepare(&self, _: Value, _: &Places) -> Result<(Intent, Box<dyn Any + Send>)> {
        Err(self.1.clone())
    }

    async fn execute(&self, _: Box<dyn Any + Send>, _: &Call<'_>) -> Result<Output> {
        Err(self.1.clone())
    }
}

/// A result as text. Whatever is not text is saved in `scratch`.
pub fn text_of(result: &Value, scratch: Option<&Path>) -> String {
    let describe = |block: &Value| {
        let body = block.get("resource").unwrap_or(block);
        let text = |name: &str| body[name].as_str();
        match (text("text"), text("data").or(text("blob")), text("uri")) {
            (Some(text), _, None) => text.into(),
            (Some(text), _, Some(uri)) => format!("[{uri}]\n{text}"),
            (None, Some(data), _) => {
                let kind = text("mimeType").unwrap_or("application/octet-stream");
                match scratch.map(|scratch| save(data, kind, scratch)) {
                    Some(Ok(path)) => format!("[{kind}, saved as {path}]"),
                    Some(Err(cause)) => format!("[{kind}, which could not be saved: {cause}]"),
                    None => format!("[{kind}]"),
                }
            }
            (None, None, uri) => format!("[{}: {}]", text("name").unwrap_or("link"), uri.unwrap_or_default()),
        }
    };
    let blocks: Vec<String> = result["content"].as_array().into_iter().flatten().map(describe).collect();
    match (blocks.join("\n"), result.get("structuredContent")) {
        (text, _) if !text.trim().is_empty() => coppice_render::plain(&text),
        (_, Some(structured)) => structured.to_string(),
        _ => coppice_protocol::NO_OUTPUT.into(),
    }
}

fn save(data: &str, kind: &str, scratch: &Path) -> std::io::Result<String> {
    let bytes = STANDARD.decode(data).map_err(std::io::Error::other)?;
    let subtype = kind.rsplit('/').next().unwrap_or_default();
    let extension: String = subtype.chars().take_while(char::is_ascii_alphanumeric).take(8).collect();
    let path = scratch.join(format!("mcp-{}.{extension}", coppice_db::new_id::<String>()));
    std::fs::write(&path, bytes).map(|()| path.display().to_string())
}
