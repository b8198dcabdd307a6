//! Other people's plugins. They are "addons" in the code, since every built-in feature is a `Plugin`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{News, SessionId, WorkspaceId, request::requests};

pub const ADDONS_PLUGIN: &str = "addons";
/// A plugin's MCP server is named by this and the plugin's name.
pub const ADDON_SERVER_PREFIX: &str = "plugin-";

/// The file of the interface that holds a panel. It is served with [`PANEL_POLICY`] alone.
pub const PANEL_PAGE: &str = "/panel.html";
/// A panel runs its own inline code, has no origin and loads nothing.
pub const PANEL_POLICY: &str = "sandbox allow-scripts; default-src 'none'; \
    script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data: blob:; \
    media-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'";

pub const SESSION_RESOURCE: &str = "coppice://session";
pub const TIMELINE_RESOURCE: &str = "coppice://timeline";
pub const SESSION_TIMELINE_RESOURCE: &str = "coppice://timeline/session";

requests! { AddonRequest for "addons" {
    ListAddons -> Vec<Addon>,
    OfferAddon -> AddonOffer,
    AnswerAddonOffer -> (),
    ChangeAddon -> (),
    GetAddonPanel -> String,
    AskFromPanel -> Value,
}}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListAddons;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Addon {
    pub name: String,
    pub title: String,
    pub version: String,
    pub description: String,
    /// The folder or URL that it came from.
    pub source: String,
    /// Where its files are. A new install has a new folder.
    pub folder: String,
    /// Its files are read from `source` as they change.
    pub linked: bool,
    pub enabled: bool,
    /// The command or URL of its MCP server.
    pub server: Option<String>,
    pub commands: Vec<String>,
    pub skills: Vec<String>,
    /// Their titles.
    pub panels: Vec<String>,
    pub grants: Vec<PanelGrant>,
    pub problems: Vec<String>,
}

/// What a plugin's panels may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PanelGrant {
    Session,
    Timeline,
    Compose,
    Links,
}

impl PanelGrant {
    pub const ALL: [Self; 4] = [Self::Session, Self::Timeline, Self::Compose, Self::Links];

    pub fn name(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Timeline => "timeline",
            Self::Compose => "compose",
            Self::Links => "links",
        }
    }
}

/// Fetches a plugin and says what it asks for. Nothing of it runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OfferAddon {
    /// A folder or a git URL.
    pub source: String,
    pub link: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AddonOffer {
    pub id: String,
    pub addon: Addon,
    /// The source of the installed plugin with the same name.
    pub replaces: Option<String>,
}

/// Installs the very files that were offered, or drops them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AnswerAddonOffer {
    pub id: String,
    pub install: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangeAddon {
    pub name: String,
    pub change: AddonChange,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AddonChange {
    Enable(bool),
    Remove,
}

/// Answers with the panel's HTML.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetAddonPanel {
    pub name: String,
    pub panel: usize,
    pub workspace: WorkspaceId,
}

/// A JSON-RPC request of a panel. Only `method` and `params` are the panel's own words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AskFromPanel {
    pub name: String,
    pub workspace: WorkspaceId,
    pub session: Option<SessionId>,
    pub method: String,
    pub params: Value,
}

/// A plugin was installed, switched or removed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AddonNews;

impl News for AddonNews {
    const PLUGIN: &'static str = ADDONS_PLUGIN;
}
