//! Images in messages, and `read_image`.

use std::{path::Path, sync::Arc};

use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use coppice_agent::{
    About, Access, Agent, AnyTool, Call, Intent, Output, Places, Plugin, PluginRequest, Tool, blocking,
};
use coppice_protocol::{AttachImage, Caller, Error, Image, ImagesRequest, Result, SendWithImages, route};
use coppice_store::Mail;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

pub struct Images;

#[async_trait]
impl Plugin for Images {
    fn about(&self) -> About {
        About {
            id: "images",
            name: "Images",
            summary: "Shows the model images that you attach or that it reads.",
        }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(ReadImage)]
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, ImagesRequest {
            AttachImage(source) => match source {
                AttachImage::Data { name, base64 } => {
                    let bytes = BASE64_STANDARD.decode(base64);
                    let bytes = bytes.map_err(|cause| Error::invalid(format!("The image is not in Base64: {cause}.")))?;
                    agent.keep_image(&name, bytes).await?
                }
                AttachImage::File { path } => {
                    // A program must not reach a file that its session may not read.
                    caller.must_be_person()?;
                    keep_file(agent, path.as_ref()).await?
                }
            },
            GetImage(call) => {
                let (kind, bytes) = agent.load_image(&call.image, call.thumbnail).await?;
                format!("data:{kind};base64,{}", BASE64_STANDARD.encode(bytes))
            },
            SendWithImages(SendWithImages { session, text, images, delivery }) => {
                agent.send(&session, Mail { images, ..Mail::new(text, delivery) }).await?
            },
        }}
    }
}

async fn keep_file(agent: &Agent, path: &Path) -> Result<Image> {
    let owned = path.to_owned();
    let file = blocking(move || crate::files::disk::load_existing(&owned)).await?;
    agent.keep_image(&path.file_name().unwrap_or_default().to_string_lossy(), file.bytes).await
}

struct ReadImage;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    file_path: String,
}

#[async_trait]
impl Tool for ReadImage {
    type Arguments = Arguments;
    const NAME: &str = "read_image";
    const DESCRIPTION: &str = "Shows you a PNG, JPEG, WebP or GIF file.";
    const CONCURRENT: bool = true;

    fn intent(&self, arguments: &Arguments, places: &Places) -> Result<Intent> {
        let path = places.resolve(&arguments.file_path)?;
        Ok(Intent::new(places.display(&path), Access::Read(path)))
    }

    async fn run(&self, _: Arguments, call: &Call<'_>) -> Result<Output> {
        call.config.model(call.session.model.as_ref())?.must_see()?;
        let image = keep_file(call.agent, call.path).await?;
        let text = format!("{}, shown at {} × {} pixels.", image.name, image.width, image.height);
        Ok(Output { images: vec![image], ..Output::done(text) })
    }
}
