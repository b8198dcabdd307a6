//! Where a provider is, and the ones that Coppice knows.

use std::net::IpAddr;

use coppice_protocol::{ProviderPreset, WireFormat};
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};

use crate::fault::Fault;

#[derive(Clone)]
pub struct Endpoint {
    /// Shown in errors.
    pub name: String,
    pub format: WireFormat,
    pub base_url: String,
    pub key: Option<SecretString>,
}

impl Endpoint {
    pub(crate) fn url(&self, path: &str) -> Result<Url, Fault> {
        let parsed = Url::parse(self.base_url.trim()).ok();
        let mut url =
            parsed.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(Fault::BadAddress)?;
        let base = url.path().trim_end_matches('/');
        // Addresses for the Anthropic format are usually given without the version.
        let version = if self.format == WireFormat::Anthropic && !base.ends_with("/v1") { "/v1" } else { "" };
        url.set_path(&format!("{base}{version}/{path}"));
        Ok(url)
    }

    /// The base URL without any password or query, fit to be shown.
    pub(crate) fn address(&self) -> String {
        let shown = |url: Url| url.origin().ascii_serialization() + url.path().trim_end_matches('/');
        Url::parse(self.base_url.trim()).map(shown).unwrap_or_default()
    }

    pub(crate) fn is_under(&self, domain: &str) -> bool {
        self.url("").is_ok_and(|url| is_under(&url, domain))
    }

    /// Ollama's OpenAI endpoint drops the oldest messages that do not fit, and says nothing. So replies
    /// come from its own API, which lies beside that one. Its cloud has whole windows.
    pub(crate) fn is_ollama(&self) -> bool {
        let is_it = |url: Url| {
            (self.name.eq_ignore_ascii_case("ollama") || url.port() == Some(11434))
                && url.path().ends_with("/v1/")
        };
        self.format == WireFormat::OpenAi && self.url("").is_ok_and(is_it) && !self.is_under("ollama.com")
    }

    /// Without the white space that pasting adds.
    pub(crate) fn exposed_key(&self) -> Option<&str> {
        self.key.as_ref().map(|key| key.expose_secret().trim()).filter(|key| !key.is_empty())
    }
}

fn is_under(url: &Url, domain: &str) -> bool {
    let prefix = url.domain().and_then(|host| host.strip_suffix(domain));
    prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    let ip = url.host_str().and_then(|host| host.trim_matches(['[', ']']).parse::<IpAddr>().ok());
    is_under(url, "localhost") || ip.is_some_and(|ip| ip.to_canonical().is_loopback() || ip.is_unspecified())
}

pub fn presets() -> Vec<ProviderPreset> {
    let preset = |id: &str, name: &str, base_url: &str, key: Option<&str>, models: &[&str]| ProviderPreset {
        id: id.into(),
        name: name.into(),
        format: match id {
            "anthropic" => WireFormat::Anthropic,
            "openai" => WireFormat::Responses,
            _ => WireFormat::OpenAi,
        },
        base_url: base_url.into(),
        models: models.iter().map(|&model| model.into()).collect(),
        key_variable: key.map(Into::into),
    };
    vec![
        preset(
            "deepseek",
            "DeepSeek",
            "https://api.deepseek.com/v1",
            Some("DEEPSEEK_API_KEY"),
            &["deepseek-flash", "deepseek-v4-pro"],
        ),
        preset(
            "anthropic",
            "Anthropic",
            "https://api.anthropic.com/v1",
            Some("ANTHROPIC_API_KEY"),
            &["claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5"],
        ),
        preset(
            "openai",
            "OpenAI",
            "https://api.openai.com/v1",
            Some("OPENAI_API_KEY"),
            &["gpt-6-sol", "gpt-6-luna", "gpt-5.5"],
        ),
        preset(
            "openrouter",
            "OpenRouter",
            "https://openrouter.ai/api/v1",
            Some("OPENROUTER_API_KEY"),
            &["deepseek/deepseek-v4-flash", "deepseek/deepseek-v4-pro"],
        ),
        preset("ollama", "Ollama", "http://127.0.0.1:11434/v1", None, &[]),
        preset("llama-cpp", "llama.cpp", "http://127.0.0.1:8080/v1", None, &[]),
    ]
}
