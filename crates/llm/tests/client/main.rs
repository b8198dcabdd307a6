//! The client against the scripted model, over real HTTP.

mod check;
mod conversation;
mod failures;
mod live;
mod responses;

use coppice_llm::{Client, Endpoint, Failure, Prompt};
use coppice_protocol::{Block, ModelChoice, Reply, WireFormat};
use coppice_testkit::ScriptedModel;
use tokio_util::sync::CancellationToken;

const FORMATS: [WireFormat; 3] = [WireFormat::OpenAi, WireFormat::Responses, WireFormat::Anthropic];
const KEY: &str = "sk-very-secret";

struct Chat {
    model: ScriptedModel,
    client: Client,
    prompt: Prompt,
}

fn endpoint(format: WireFormat, base_url: String) -> Endpoint {
    Endpoint { name: "Acme".into(), format, base_url, key: Some(KEY.into()) }
}

fn choice() -> ModelChoice {
    ModelChoice { provider: "acme".into(), model: "scripted".into(), effort: None }
}

fn greeting(endpoint: &Endpoint) -> Prompt {
    let mut prompt = Prompt::new(endpoint, &choice(), "Be brief.", &[]);
    prompt.push_user("Hello");
    prompt
}

fn said(text: &str) -> Block {
    Block::Text { text: text.into() }
}

impl Chat {
    fn new(format: WireFormat) -> Self {
        let model = ScriptedModel::start();
        let prompt = greeting(&endpoint(format, model.base_url()));
        Self { model, client: Client::default(), prompt }
    }

    async fn next(&self) -> Result<Reply, Box<Failure>> {
        self.client.stream(&self.prompt, &CancellationToken::new(), &mut |_| {}).await
    }

    async fn answer(&self, say: coppice_testkit::Say) -> Result<Reply, Box<Failure>> {
        self.model.push(say);
        self.next().await
    }
}
