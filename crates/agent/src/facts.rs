//! What is known about a model: the person's own entries, over the built-in table.

use coppice_protocol::{ModelChoice, ModelFacts, Prices, Tariff};
use serde::{Deserialize, Deserializer, de::Error};

use crate::Config;

/// Below this, not even the system prompt and the tools would fit.
const MIN_CONTEXT_WINDOW: u64 = 1_000;
const MAX_PRICE: f64 = 1e6;

/// A `[models.<name>]` table. Prices are in US dollars for a million tokens.
#[derive(Debug, Default, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelEntry {
    #[serde(deserialize_with = "window")]
    pub context_window: Option<u64>,
    pub vision: Option<bool>,
    #[serde(deserialize_with = "price")]
    pub input_price: Option<f64>,
    #[serde(deserialize_with = "price")]
    pub cached_price: Option<f64>,
    #[serde(deserialize_with = "price")]
    pub cache_write_price: Option<f64>,
    #[serde(deserialize_with = "price")]
    pub output_price: Option<f64>,
}

fn window<'de, D: Deserializer<'de>>(value: D) -> Result<Option<u64>, D::Error> {
    match u64::deserialize(value)? {
        tokens @ MIN_CONTEXT_WINDOW.. => Ok(Some(tokens)),
        _ => Err(D::Error::custom(format!("a context window is at least {MIN_CONTEXT_WINDOW} tokens"))),
    }
}

fn price<'de, D: Deserializer<'de>>(value: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(value)? {
        price @ 0.0..=MAX_PRICE => Ok(Some(price)),
        _ => Err(D::Error::custom(format!("a price is from 0 to {MAX_PRICE} dollars for a million tokens"))),
    }
}

impl ModelEntry {
    fn over(&self, facts: ModelFacts) -> ModelFacts {
        ModelFacts {
            context_window: self.context_window.or(facts.context_window),
            vision: self.vision.or(facts.vision),
            prices: self.prices_over(facts.prices),
        }
    }

    /// The person's own prices are flat. Cached input that nobody has priced costs what other input does.
    fn prices_over(&self, under: Option<Prices>) -> Option<Prices> {
        if [self.input_price, self.cached_price, self.cache_write_price, self.output_price] == [None; 4] {
            return under;
        }
        let input = self.input_price.or(under.map(|it| it.input))?;
        Some(Prices {
            input,
            cached: self.cached_price.or(under.map(|it| it.cached)).unwrap_or(input),
            cache_write: self.cache_write_price.or(under.map(|it| it.cache_write)).unwrap_or(input),
            output: self.output_price.or(under.map(|it| it.output))?,
            tariff: Tariff::Flat,
        })
    }
}

impl Config {
    /// Also for a provider that has since been removed.
    pub fn facts(&self, choice: &ModelChoice) -> ModelFacts {
        let provider = self.providers.iter().find(|(id, ..)| *id == choice.provider);
        let built_in = coppice_llm::built_in_facts(provider.map(|(_, endpoint, _)| endpoint), choice);
        let names = [choice.model.clone(), format!("{}/{}", choice.provider, choice.model)];
        let entries = names.iter().filter_map(|name| self.models.get(&name.to_lowercase()));
        entries.fold(built_in, |facts, entry| entry.over(facts))
    }
}
