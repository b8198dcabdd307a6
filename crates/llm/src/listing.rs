//! A provider's list of models, and what each server says about them.

use coppice_protocol::{ListedModel, MIN_CONTEXT_WINDOW, ModelFacts, Prices, Tariff};
use serde_json::Value;

/// OpenAI lists these beside the models that can hold a conversation.
const OTHER_KINDS: &[&str] =
    &["embed", "whisper", "tts", "dall-e", "gpt-image", "moderation", "realtime", "transcribe", "sora-"];

/// Where OpenRouter, Anthropic, vLLM, Groq, Mistral and llama.cpp put it.
const WINDOWS: &[&str] = &[
    "/context_length",
    "/max_input_tokens",
    "/max_model_len",
    "/context_window",
    "/max_context_length",
    "/meta/n_ctx",
];

pub(crate) fn read(entry: &Value) -> Option<ListedModel> {
    let id = entry["id"].as_str().filter(|id| !OTHER_KINDS.iter().any(|kind| id.contains(kind)))?;
    let modalities = entry.pointer("/architecture/input_modalities").and_then(Value::as_array);
    let flags = ["/capabilities/image_input/supported", "/capabilities/vision"];
    let facts = ModelFacts {
        context_window: (WINDOWS.iter().find_map(|place| entry.pointer(place)?.as_u64()))
            .filter(|tokens| *tokens >= MIN_CONTEXT_WINDOW),
        vision: (modalities.map(|kinds| kinds.iter().any(|kind| kind == "image")))
            .or_else(|| flags.iter().find_map(|place| entry.pointer(place)?.as_bool())),
        prices: prices(&entry["pricing"]),
    };
    Some(ListedModel { id: id.into(), facts })
}

/// OpenRouter's are dollars for one token, as text, and -1 where they vary.
fn prices(pricing: &Value) -> Option<Prices> {
    let price = |name: &str| {
        let each = pricing[name].as_str()?.parse::<f64>().ok().filter(|each| (0.0..1.0).contains(each))?;
        Some((each * 1e12).round() / 1e6)
    };
    let input = price("prompt")?;
    Some(Prices {
        input,
        cached: price("input_cache_read").unwrap_or(input),
        cache_write: price("input_cache_write").unwrap_or(input),
        output: price("completion")?,
        tariff: Tariff::Flat,
    })
}
