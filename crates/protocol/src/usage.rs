//! What is known about a model, and what its use has cost.

use serde::{Deserialize, Serialize};

use crate::{Timestamp, Usage};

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
