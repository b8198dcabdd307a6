//! Searching the web and fetching pages.

use serde::{Deserialize, Serialize};

use crate::{Secret, request::requests};

requests! { WebRequest for "web" {
    GetSearchService -> Option<SearchServiceView>,
    SetSearchService -> (),
    TrySearchService -> Vec<WebHit>,
}}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SearchService {
    Brave,
    Tavily,
    Searxng,
}

impl SearchService {
    pub const ALL: [Self; 3] = [Self::Brave, Self::Tavily, Self::Searxng];

    pub fn name(self) -> &'static str {
        match self {
            Self::Brave => "Brave",
            Self::Tavily => "Tavily",
            Self::Searxng => "SearXNG",
        }
    }

    /// `None` for one that the person hosts, which needs no key.
    pub fn usual_url(self) -> Option<&'static str> {
        match self {
            Self::Brave => Some("https://api.search.brave.com"),
            Self::Tavily => Some("https://api.tavily.com"),
            Self::Searxng => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetSearchService;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SearchServiceView {
    pub service: SearchService,
    pub url: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SearchServiceDraft {
    pub service: SearchService,
    /// Empty for its usual one.
    pub url: String,
    /// Empty keeps the saved key, if that is for the same address.
    pub key: Secret,
}

/// `None` switches search off and forgets the key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetSearchService(pub Option<SearchServiceDraft>);

/// Searches once, and saves nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrySearchService(pub SearchServiceDraft);

/// A list of them is the data of a `web_search` card.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WebHit {
    pub title: String,
    pub url: String,
    pub snippet: String,
}
