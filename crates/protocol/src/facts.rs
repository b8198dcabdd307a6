//! What is known about a model.

use serde::{Deserialize, Deserializer, Serialize, de::Error};

use crate::{ModelChoice, Timestamp, Usage};

/// `None` is unknown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelFacts {
    /// The most tokens that a request may hold.
    pub context_window: Option<u64>,
    pub vision: Option<bool>,
    pub prices: Option<Prices>,
}

impl ModelFacts {
    /// Of one request made at `time`, in US dollars.
    pub fn cost(&self, usage: Usage, time: Timestamp) -> Option<f64> {
        self.prices.map(|prices| prices.cost(usage, time))
    }
}

/// In US dollars for a million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Prices {
    pub input: f64,
    pub cached: f64,
    pub cache_write: f64,
    pub output: f64,
    pub tariff: Tariff,
}

/// How the prices vary from one request to another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tariff {
    #[default]
    Flat,
    /// Half price outside DeepSeek's peak hours.
    HalfOffPeak,
    /// A request of more than `above` tokens costs these multiples.
    LongContext { above: u64, input: f64, output: f64 },
}

impl Prices {
    pub fn cost(&self, usage: Usage, time: Timestamp) -> f64 {
        let (input_factor, output_factor) = match self.tariff {
            Tariff::HalfOffPeak if !is_peak(time) => (0.5, 0.5),
            Tariff::LongContext { above, input, output } if usage.input > above => (input, output),
            _ => (1.0, 1.0),
        };
        let fresh = usage.input.saturating_sub(usage.cached + usage.cache_written);
        let input = fresh as f64 * self.input
            + usage.cached as f64 * self.cached
            + usage.cache_written as f64 * self.cache_write;
        (input * input_factor + usage.output as f64 * self.output * output_factor) / 1e6
    }
}

/// Monday to Friday, 01:00 to 04:00 and 06:00 to 10:00 UTC.
fn is_peak(time: Timestamp) -> bool {
    let hours = time.div_euclid(3_600_000);
    // The epoch fell on a Thursday.
    let days_since_monday = (hours.div_euclid(24) + 3).rem_euclid(7);
    days_since_monday < 5 && matches!(hours.rem_euclid(24), 1..4 | 6..10)
}

/// Below this, not even the system prompt and the tools would fit.
pub const MIN_CONTEXT_WINDOW: u64 = 1_000;
const MAX_PRICE: f64 = 1e6;

/// A `[models.<name>]` table. Prices are in US dollars for a million tokens.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelEntry {
    #[serde(deserialize_with = "window", skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
    pub vision: Option<bool>,
    #[serde(deserialize_with = "price", skip_serializing_if = "Option::is_none")]
    pub input_price: Option<f64>,
    #[serde(deserialize_with = "price", skip_serializing_if = "Option::is_none")]
    pub cached_price: Option<f64>,
    #[serde(deserialize_with = "price", skip_serializing_if = "Option::is_none")]
    pub cache_write_price: Option<f64>,
    #[serde(deserialize_with = "price", skip_serializing_if = "Option::is_none")]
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
    pub fn over(&self, facts: ModelFacts) -> ModelFacts {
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

impl ModelChoice {
    /// Names the model in `config.toml`.
    pub fn key(&self) -> String {
        format!("{}/{}", self.provider, self.model).to_lowercase()
    }
}

/// A model as its provider lists it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListedModel {
    pub id: String,
    pub facts: ModelFacts,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_token_and_each_tariff_has_its_price() {
        let usage = Usage {
            input: 6_000_000,
            cached: 3_000_000,
            cache_written: 2_000_000,
            output: 1_000_000,
            reasoning: 7,
        };
        let cost = |tariff, hour: i64| {
            // 4 January 2027 is a Monday.
            let time = 1_799_020_800_000 + hour * 3_600_000;
            Prices { input: 1.0, cached: 10.0, cache_write: 100.0, output: 1000.0, tariff }.cost(usage, time)
        };
        assert_eq!(cost(Tariff::Flat, 0), 1231.0);
        let by_hour =
            [0, 1, 4, 9, 10, 4 * 24 + 2, 5 * 24 + 2].map(|hour| cost(Tariff::HalfOffPeak, hour) / 1231.0);
        assert_eq!(by_hour, [0.5, 1.0, 0.5, 1.0, 0.5, 1.0, 0.5]);
        let long = |above| cost(Tariff::LongContext { above, input: 2.0, output: 1.5 }, 0);
        assert_eq!([long(6_000_000), long(5_999_999)], [1231.0, 1962.0]);
    }
}
