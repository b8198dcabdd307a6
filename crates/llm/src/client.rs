//! The HTTP side: connections, one attempt at a reply, and the connection check.

use std::{
    convert::Infallible,
    sync::{Arc, OnceLock},
    time::{Duration, Instant, SystemTime},
};

use bytes::Bytes;
use coppice_protocol::{ListedModel, Reply, Result, WireFormat};
use reqwest::{
    Body, Method, RequestBuilder, Response, Url,
    header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderValue},
    redirect,
};
use serde_json::Value;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::{Delta, Endpoint, Failure, Prompt, endpoint::is_loopback, fault::Fault, stream::Decoder};

const SILENCE: Duration = Duration::from_secs(5 * 60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// For an answer that needs no thought: a list, an error's body, the end of a finished stream.
const BRIEF_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_LIST_BYTES: usize = 32 << 20;

/// Cheap to make and to clone. Clones share their connections.
#[derive(Clone, Default)]
pub struct Client {
    /// Indexed by whether the URL is https and whether it is on loopback. Each is built at first use.
    pools: Arc<[[OnceLock<reqwest::Client>; 2]; 2]>,
    silence: Option<Duration>,
}

impl Client {
    /// Changes how long a server may send nothing at all.
    #[must_use]
    pub fn with_silence_timeout(self, silence: Duration) -> Self {
        Self { silence: Some(silence), ..self }
    }

    /// Makes one attempt at the next reply.
    pub async fn stream(
        &self,
        prompt: &Prompt,
        cancel: &CancellationToken,
        on_delta: &mut (dyn FnMut(Delta<'_>) + Send),
    ) -> Result<Reply, Box<Failure>> {
        let start = Instant::now();
        let mut first_token = None;
        let mut timed = |delta: Delta<'_>| {
            first_token.get_or_insert_with(|| start.elapsed());
            on_delta(delta);
        };
        let mut decoder = match prompt.endpoint.is_ollama() {
            true => Decoder::for_ollama(&mut timed),
            false => Decoder::new(prompt.endpoint.format, &mut timed),
        };
        let outcome = tokio::select! {
            biased;
            () = cancel.cancelled() => Err(Fault::Cancelled),
            outcome = self.exchange(prompt, &mut decoder) => outcome,
        };
        let (blocks, finish, usage) = decoder.into_draft().into_parts(outcome.is_ok());
        if let Err(fault) = outcome {
            let failure = if fault.blames_images() && prompt.give_up_images() {
                fault.explain_images(&prompt.endpoint, &prompt.model.model)
            } else {
                fault.explain(&prompt.endpoint)
            };
            return Err(Box::new(Failure { partial: blocks, usage, ..failure }));
        }
        let duration = start.elapsed();
        Ok(Reply {
            model: prompt.model.clone(),
            blocks,
            finish,
            usage,
            first_token_ms: first_token.unwrap_or(duration).as_millis() as u64,
            duration_ms: duration.as_millis() as u64,
        })
    }

    async fn exchange(&self, prompt: &Prompt, decoder: &mut Decoder<'_>) -> Result<(), Fault> {
        let silence = self.silence.unwrap_or(SILENCE);
        let path = match prompt.endpoint.format {
            _ if prompt.endpoint.is_ollama() => "../api/chat",
            WireFormat::OpenAi => "chat/completions",
            WireFormat::Responses => "responses",
            WireFormat::Anthropic => "messages",
        };
        let mut request = self.request(Method::POST, &prompt.endpoint, path)?;
        if let Some(beta) = prompt.beta {
            request = request.header("anthropic-beta", beta);
        }
        let chunks = prompt.body();
        let request = request
            .header(CONTENT_TYPE, "application/json")
            .header(CONTENT_LENGTH, chunks.iter().map(Bytes::len).sum::<usize>())
            .body(Body::wrap_stream(futures_util::stream::iter(chunks.into_iter().map(Ok::<_, Infallible>))));
        let mut response = send(request, silence).await?;
        while !decoder.is_done() {
            match timeout(silence, response.chunk()).await.map_err(|_| Fault::Silent(silence))? {
                Ok(Some(chunk)) => decoder.feed(&chunk)?,
                Ok(None) | Err(_) => return decoder.end(),
            }
        }
        // A connection returns to the pool only once its body has been read to the end.
        tokio::spawn(async move { read_up_to(&mut response, MAX_ERROR_BYTES).await });
        Ok(())
    }

    /// Checks the address and the key, and lists the models on offer.
    pub async fn list_models(&self, endpoint: &Endpoint) -> Result<Vec<ListedModel>> {
        self.check(endpoint).await.map_err(|fault| fault.explain(endpoint).error)
    }

    async fn check(&self, endpoint: &Endpoint) -> Result<Vec<ListedModel>, Fault> {
        let mut request =
            self.request(Method::GET, endpoint, "models")?.build().map_err(Fault::from_transport)?;
        if endpoint.format == WireFormat::Anthropic {
            request.url_mut().query_pairs_mut().append_pair("limit", "1000");
        }
        let request = RequestBuilder::from_parts(self.pool(request.url())?.clone(), request);
        let body = read_up_to(&mut send(request, BRIEF_TIMEOUT).await?, MAX_LIST_BYTES).await;
        let list: Value = serde_json::from_slice(&body).unwrap_or_default();
        let models = match list.get("data").unwrap_or(&list) {
            Value::Array(models) => models.as_slice(),
            // Ollama before its first download.
            Value::Null if list["object"] == "list" => &[],
            _ => return Err(Fault::NotAnApi(String::from_utf8_lossy(&body).into())),
        };
        // These two list their models to anyone, so the key has yet to be proved.
        let guarded = if endpoint.is_under("openrouter.ai") || endpoint.name == "OpenRouter" {
            Some("key")
        } else {
            models.iter().any(|model| model["owned_by"] == "llamacpp").then_some("../props")
        };
        if let Some(path) = guarded {
            match send(self.request(Method::GET, endpoint, path)?, BRIEF_TIMEOUT).await {
                // A gateway in front of them may not pass that path on.
                Ok(_) | Err(Fault::Reported { status: Some(404), .. }) => {}
                Err(fault) => return Err(fault),
            }
        }
        Ok(models.iter().filter_map(crate::listing::read).collect())
    }

    fn request(&self, method: Method, endpoint: &Endpoint, path: &str) -> Result<RequestBuilder, Fault> {
        let url = endpoint.url(path)?;
        let request = self.pool(&url)?.request(method, url);
        let (request, header, scheme) = match endpoint.format {
            WireFormat::OpenAi | WireFormat::Responses => (request, "authorization", "Bearer "),
            WireFormat::Anthropic => (request.header("anthropic-version", "2023-06-01"), "x-api-key", ""),
        };
        let Some(key) = endpoint.exposed_key() else { return Ok(request) };
        let mut value = HeaderValue::try_from(format!("{scheme}{key}")).map_err(|_| Fault::BadKey)?;
        value.set_sensitive(true);
        Ok(request.header(header, value))
    }

    fn pool(&self, url: &Url) -> Result<&reqwest::Client, Fault> {
        let (https, loopback) = (url.scheme() == "https", is_loopback(url));
        let slot = &self.pools[usize::from(https)][usize::from(loopback)];
        if let Some(pool) = slot.get() {
            return Ok(pool);
        }
        let pool = Self::builder_for(url).build().map_err(Fault::from_transport)?;
        Ok(slot.get_or_init(|| pool))
    }

    /// An HTTP client for this address, which follows no redirect.
    pub fn builder_for(url: &Url) -> reqwest::ClientBuilder {
        // Fails only if a provider is installed already.
        #[allow(deprecated, reason = "the alternative, aws-lc, needs a C++ toolchain")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("coppice/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_nodelay(true);
        if url.scheme() != "https" {
            // Loading the system's roots would take longer than a whole turn with a local server.
            builder = builder.tls_certs_only([]);
        }
        if is_loopback(url) { builder.no_proxy() } else { builder }
    }
}

async fn send(request: RequestBuilder, patience: Duration) -> Result<Response, Fault> {
    let sent = timeout(patience, request.send()).await.map_err(|_| Fault::Silent(patience))?;
    let mut response = sent.map_err(Fault::from_transport)?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    if status.is_redirection() {
        return Err(Fault::Redirected(header("location").unwrap_or_default().into()));
    }
    let retry_after = header("retry-after").and_then(parse_wait);
    let body = String::from_utf8_lossy(&read_up_to(&mut response, MAX_ERROR_BYTES).await).into();
    Err(Fault::Reported { status: Some(status.as_u16()), body, retry_after })
}

/// Whatever arrives before the body ends, breaks, stalls or passes the limit.
async fn read_up_to(response: &mut Response, limit: usize) -> Vec<u8> {
    let mut body = Vec::new();
    let read = async {
        while let Ok(Some(chunk)) = response.chunk().await {
            body.extend_from_slice(&chunk);
            if body.len() >= limit {
                break;
            }
        }
    };
    let _ = timeout(BRIEF_TIMEOUT, read).await;
    body
}

/// `Retry-After` is a number of seconds or a date.
fn parse_wait(value: &str) -> Option<Duration> {
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
    }
}
