//! The built-in facts about models: their makers' lists of January 2027.

use coppice_protocol::{ModelChoice, ModelFacts, Prices, Tariff};

use crate::Endpoint;

const MILLION: u64 = 1_000_000;
/// OpenAI's 1,050,000, less the 128,000 that it keeps for the reply.
const GPT: u64 = 922_000;
const GPT_LONG: Tariff = Tariff::LongContext { above: 272_000, input: 2.0, output: 1.5 };
const HAIKU_LONG: Tariff = Tariff::LongContext { above: 100_000, input: 5.0, output: 5.0 };

/// What Ollama is asked for. Left to itself it may give 4,096, most of which the tools would take.
const OLLAMA: u64 = 32_768;

/// The name, the context window, vision, and the prices of input, cached input, cache writes and output.
const MODELS: &[(&str, u64, bool, [f64; 4], Tariff)] = &[
    ("deepseek-flash", MILLION, true, [0.3, 0.006, 0.3, 1.2], Tariff::HalfOffPeak),
    ("deepseek-v4-pro", MILLION, false, [1.32, 0.044, 1.32, 3.96], Tariff::HalfOffPeak),
    ("claude-fable-5-1", MILLION, true, [10.0, 0.25, 12.5, 50.0], Tariff::Flat),
    ("claude-opus-5-5", MILLION, true, [4.0, 0.2, 5.0, 20.0], Tariff::Flat),
    ("claude-opus-5", MILLION, true, [5.0, 0.5, 6.25, 25.0], Tariff::Flat),
    ("claude-opus-4-8", MILLION, true, [5.0, 0.5, 6.25, 25.0], Tariff::Flat),
    ("claude-sonnet-5-5", MILLION, true, [2.0, 0.1, 2.5, 10.0], Tariff::Flat),
    ("claude-sonnet-5", MILLION, true, [2.0, 0.2, 2.5, 10.0], Tariff::Flat),
    ("claude-sonnet-4-6", MILLION, true, [3.0, 0.3, 3.75, 15.0], Tariff::Flat),
    ("claude-haiku-5-5", MILLION, true, [0.1, 0.01, 0.125, 0.5], HAIKU_LONG),
    ("claude-haiku-4-5", 200_000, true, [1.0, 0.1, 1.25, 5.0], Tariff::Flat),
    ("gpt-6.2-sol", GPT, true, [2.0, 0.1, 2.5, 10.0], GPT_LONG),
    ("gpt-6.1-sol", GPT, true, [2.0, 0.1, 2.5, 10.0], GPT_LONG),
    ("gpt-6-astra", GPT, true, [10.0, 1.0, 12.5, 50.0], GPT_LONG),
    ("gpt-6-sol", GPT, true, [2.0, 0.2, 2.5, 10.0], GPT_LONG),
    ("gpt-6-luna", GPT, true, [0.1, 0.01, 0.125, 0.5], GPT_LONG),
    ("gpt-5.5", GPT, true, [5.0, 0.5, 5.0, 30.0], GPT_LONG),
    ("gpt-5.4", GPT, true, [2.5, 0.25, 2.5, 15.0], GPT_LONG),
    ("gpt-5.4-mini", 272_000, true, [0.75, 0.075, 0.75, 4.5], Tariff::Flat),
];

/// The prices hold only at the model's maker: anyone else who serves it sets their own.
pub fn built_in_facts(endpoint: Option<&Endpoint>, choice: &ModelChoice) -> ModelFacts {
    let full_name = choice.model.to_lowercase();
    if endpoint.is_some_and(Endpoint::is_ollama) && !full_name.ends_with("cloud") {
        return ModelFacts { context_window: Some(OLLAMA), ..Default::default() };
    }
    let name = full_name.rsplit('/').next().unwrap_or_default();
    let maker = match name.split('-').next() {
        Some("claude") => "anthropic",
        Some("gpt") => "openai",
        _ => "deepseek",
    };
    let direct = choice.provider == maker || endpoint.is_some_and(|it| it.is_under(&format!("{maker}.com")));
    let name = match name {
        // DeepSeek answers to the retired name with the new model. Others still serve the old one.
        "deepseek-v4-flash" if direct => "deepseek-flash",
        "deepseek-v4-flash" => return ModelFacts { context_window: Some(MILLION), ..Default::default() },
        name => undated(name),
    };
    // OpenRouter writes `claude-opus-5.5`.
    let found = MODELS.iter().find(|known| known.0 == name || known.0 == name.replace('.', "-"));
    found.map_or_else(
        ModelFacts::default,
        |&(_, window, vision, [input, cached, cache_write, output], tariff)| ModelFacts {
            context_window: Some(window),
            vision: Some(vision),
            prices: direct.then_some(Prices { input, cached, cache_write, output, tariff }),
        },
    )
}

/// Without `-20251001` or `-2026-03-05`.
fn undated(name: &str) -> &str {
    let is_date =
        |rest: &str| rest.len() >= 6 && rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    name.split_once("-20").filter(|(_, rest)| is_date(rest)).map_or(name, |(stem, _)| stem)
}
