//! What a patrol may type but nobody may see. Each is bound to one origin.

use std::{collections::BTreeMap, path::PathBuf};

use coppice_agent::{Agent, read_text, replace_text};
use coppice_db::FileLock;
use coppice_protocol::{Error, ErrorCode, Result, SetPatrolCredential};
use serde_json::json;

use super::runbook::origin_of;

const MASK: &str = "•••";
/// Masking a shorter one would garble every page, and so give it away.
const MIN_CHARS: usize = 4;

/// By name, an origin and a secret.
pub struct Credentials(BTreeMap<String, (String, String)>);

/// With the other keys, where no tool can read it.
fn path(agent: &Agent) -> PathBuf {
    agent.data_folder().join("patrol-credentials.json")
}

impl Credentials {
    pub fn load(agent: &Agent) -> Result<Self> {
        let path = path(agent);
        serde_json::from_str(read_text(&path)?.as_deref().unwrap_or("{}")).map(Self).map_err(|cause| {
            Error::new(
                ErrorCode::Damaged,
                format!("{} is not valid at line {}.", path.display(), cause.line()),
            )
        })
    }

    pub async fn set(
        agent: &Agent,
        SetPatrolCredential { name, origin, secret }: SetPatrolCredential,
    ) -> Result<()> {
        let _lock = FileLock::acquire(&agent.lock_path("patrol-credentials")).await?;
        let (Self(mut all), name) = (Self::load(agent)?, name.trim().to_owned());
        match secret {
            None => drop(all.remove(&name).ok_or_else(|| unknown(&name))?),
            Some(secret) if name.is_empty() || secret.0.chars().count() < MIN_CHARS => {
                return Err(Error::invalid("A credential needs a name and at least 4 characters."));
            }
            Some(secret) => drop(all.insert(name, (origin_of(&origin)?, secret.0))),
        }
        replace_text(&path(agent), &json!(all).to_string())
    }

    /// Names and origins.
    pub fn list(&self) -> Vec<(String, String)> {
        self.0.iter().map(|(name, (origin, _))| (name.clone(), origin.clone())).collect()
    }

    pub fn get(&self, name: &str) -> Result<&(String, String)> {
        self.0.get(name).ok_or_else(|| unknown(name))
    }

    pub fn secrets(&self) -> Vec<&str> {
        self.0.values().map(|(_, secret)| secret.as_str()).collect()
    }

    /// Also as an address would spell them.
    pub fn mask(&self, text: &str) -> String {
        let mut forms = Vec::new();
        for secret in self.secrets() {
            let mut url = reqwest::Url::parse("http://a").expect("a valid address");
            url.query_pairs_mut().append_key_only(secret);
            let in_url = url.query().unwrap_or(secret);
            forms.extend([secret.into(), in_url.into(), in_url.replace('+', "%20")]);
        }
        // The longest first, so that no part of one is left over.
        forms.sort_by_key(|form| std::cmp::Reverse(form.len()));
        forms.iter().fold(text.to_owned(), |text, form| text.replace(form, MASK))
    }
}

fn unknown(name: &str) -> Error {
    Error::not_found(format!("There is no credential named {name}.")).with_hint(
        "A person stores one in the Patrols panel, or with `coppice patrol credential NAME ORIGIN`.",
    )
}
