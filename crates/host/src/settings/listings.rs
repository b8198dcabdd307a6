//! The lists of models that providers last gave. They are a cache, kept apart from `config.toml`.

use std::collections::BTreeMap;

use coppice_agent::replace_text;
use coppice_llm::Endpoint;
use coppice_protocol::{Error, ListedModel, ProviderDraft, Result};

use super::SettingsFiles;
use crate::Host;

/// By the provider's base URL.
pub(super) type Listings = BTreeMap<String, Vec<ListedModel>>;

impl SettingsFiles {
    /// Changes when the file does, and costs less than reading it.
    pub(super) fn listings_stamp(&self) -> String {
        let stamp = self.listings_path.metadata().map(|file| (file.len(), file.modified().ok()));
        format!("{:?}", stamp.ok())
    }

    pub(super) fn listings(&self) -> Listings {
        let bytes = std::fs::read(&self.listings_path).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }
}

impl Host {
    pub(crate) async fn check_provider(&self, draft: &ProviderDraft) -> Result<Vec<String>> {
        self.fetch_listing(&self.settings.endpoint_for(draft)?).await
    }

    pub(super) async fn fetch_models(&self, provider: &str) -> Result<()> {
        let config = self.agent.config()?;
        let found = config.providers.iter().find(|(id, ..)| id == provider);
        let (_, endpoint, _) =
            found.ok_or_else(|| Error::not_found(format!("There is no provider \"{provider}\".")))?;
        self.fetch_listing(endpoint).await.map(drop)
    }

    async fn fetch_listing(&self, endpoint: &Endpoint) -> Result<Vec<String>> {
        let models = self.agent.client.list_models(endpoint).await?;
        let names = models.iter().map(|model| model.id.clone()).collect();
        let _lock = self.settings.lock().await?;
        let mut listings = self.settings.listings();
        listings.insert(endpoint.base_url.clone(), models);
        replace_text(
            &self.settings.listings_path,
            &serde_json::to_string(&listings).map_err(Error::internal)?,
        )?;
        *self.settings.last.lock() = None;
        Ok(names)
    }
}
