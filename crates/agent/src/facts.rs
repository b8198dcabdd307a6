//! What is known about a model: the environment, over the person's entries, over the provider's list,
//! over the built-in table.

use coppice_protocol::{ModelChoice, ModelFacts};

use crate::Config;

impl Config {
    /// Also for a provider that has since been removed.
    pub fn facts(&self, choice: &ModelChoice) -> ModelFacts {
        let provider = self.providers.iter().find(|(id, ..)| *id == choice.provider);
        let built_in = coppice_llm::built_in_facts(provider.map(|(_, endpoint, _)| endpoint), choice);
        let key = choice.key();
        let listed = self.listed.get(&key).copied().unwrap_or_default();
        let known = ModelFacts {
            context_window: listed.context_window.or(built_in.context_window),
            vision: listed.vision.or(built_in.vision),
            prices: listed.prices.or(built_in.prices),
        };
        let entries = [
            self.models.get(&choice.model.to_lowercase()),
            self.models.get(&key),
            self.forced_facts.get(&key),
        ];
        entries.into_iter().flatten().fold(known, |facts, entry| entry.over(facts))
    }
}
