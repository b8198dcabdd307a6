//! Which providers and keys there are, from the files and the environment together.

use std::collections::BTreeMap;

use coppice_agent::{Config, is_token};
use coppice_llm::{Endpoint, presets};
use coppice_protocol::{
    ENVIRONMENT_PROVIDER, Error, ErrorCode, KeySource, MIN_CONTEXT_WINDOW, ModelChoice, ModelEntry, Provider,
    ProviderPreset, Result, WireFormat,
};

use super::{
    Keys,
    file::{ConfigFile, ProviderEntry},
    listings::Listings,
};

const OVERRIDE_KEY: &str = "COPPICE_API_KEY";

type Variables = BTreeMap<String, String>;

pub(super) struct Resolved {
    pub provider: Provider,
    key: Option<String>,
}

impl Resolved {
    pub fn endpoint(&self) -> Endpoint {
        let Provider { name, format, base_url, .. } = self.provider.clone();
        Endpoint { name, format, base_url, key: self.key.clone().map(Into::into) }
    }
}

/// `DEEPSEEK_BASE_URL` goes with `DEEPSEEK_API_KEY`, and so on: a key is for the address set beside it.
fn address_for(preset: &ProviderPreset, variables: &Variables) -> String {
    let variable = preset.key_variable.as_ref().map(|name| name.replace("_API_KEY", "_BASE_URL"));
    variable.and_then(|name| variables.get(&name)).unwrap_or(&preset.base_url).clone()
}

pub(super) fn resolve_one(
    id: &str,
    entry: &ProviderEntry,
    saved_key: Option<&String>,
    variables: &Variables,
) -> Result<Resolved> {
    let preset = presets().into_iter().find(|preset| preset.id == id);
    // Another tool may have set the address in the environment, and a saved key was not given for that one.
    let usual_address = preset.as_ref().map(|preset| match saved_key {
        Some(_) => preset.base_url.clone(),
        None => address_for(preset, variables),
    });
    let base_url =
        entry.base_url.as_ref().or(usual_address.as_ref()).map(|url| url.trim().trim_end_matches('/'));
    let base_url = base_url
        .filter(|url| ["http://", "https://"].iter().any(|scheme| url.to_lowercase().starts_with(scheme)));
    let base_url = base_url.ok_or_else(|| {
        Error::new(
            ErrorCode::Config,
            format!("The provider \"{id}\" needs a base_url that starts with http:// or https://."),
        )
    })?;
    // A preset's key is never sent to an address that it was not set for.
    let at_usual_address =
        usual_address.as_ref().is_some_and(|usual| usual.trim_end_matches('/') == base_url);
    let usual_variable =
        preset.as_ref().filter(|_| at_usual_address).and_then(|preset| preset.key_variable.as_ref());
    let in_environment =
        entry.key_variable.as_ref().or(usual_variable).and_then(|name| variables.get_key_value(name));
    let (source, key) = match (saved_key, in_environment) {
        (Some(key), _) => (KeySource::Saved, Some(key.trim().to_owned())),
        (None, Some((name, key))) => (KeySource::Environment { variable: name.clone() }, Some(key.clone())),
        (None, None) => (KeySource::None, None),
    };
    // Most of the servers that stand in for OpenAI speak only Chat Completions.
    let usual_format = (preset.as_ref())
        .filter(|preset| preset.format != WireFormat::Responses || preset.base_url == base_url)
        .map(|preset| preset.format);
    let provider = Provider {
        id: id.into(),
        name: entry
            .name
            .clone()
            .or(preset.as_ref().map(|preset| preset.name.clone()))
            .unwrap_or_else(|| id.into()),
        format: entry.format.or(usual_format).unwrap_or(WireFormat::OpenAi),
        base_url: base_url.into(),
        models: entry.models.clone().or(preset.map(|preset| preset.models)).unwrap_or_default(),
        key: source,
        saved: true,
    };
    Ok(Resolved { provider, key })
}

pub(super) fn resolve(
    file: &ConfigFile,
    keys: &Keys,
    listings: &Listings,
    variables: &Variables,
) -> Result<(Config, Vec<Provider>)> {
    let mut all = Vec::new();
    for (id, entry) in &file.providers {
        all.push(resolve_one(id, entry, keys.get(id), variables)?);
    }
    for preset in presets().iter().filter(|preset| !file.providers.contains_key(&preset.id)) {
        let has_key = preset.key_variable.as_ref().is_some_and(|name| variables.contains_key(name));
        let is_saved = keys.contains_key(&preset.id);
        if has_key || is_saved || file.provider.as_ref() == Some(&preset.id) {
            let mut found =
                resolve_one(&preset.id, &ProviderEntry::default(), keys.get(&preset.id), variables)?;
            found.provider.saved = is_saved;
            all.push(found);
        }
    }
    let default_model = default_model(file, &all)?;
    let forced_model = apply_overrides(&mut all, default_model.as_ref(), variables)?;
    // After the default is chosen, so that a list which changes never changes that.
    let mut listed = BTreeMap::new();
    for Resolved { provider, .. } in &mut all {
        for model in listings.get(&provider.base_url).into_iter().flatten() {
            let choice = ModelChoice { provider: provider.id.clone(), model: model.id.clone(), effort: None };
            listed.insert(choice.key(), model.facts);
            if !provider.models.contains(&model.id) {
                provider.models.push(choice.model);
            }
        }
    }

    let named = file.providers.values().filter_map(|entry| entry.key_variable.clone());
    let usual = presets().into_iter().filter_map(|preset| preset.key_variable);
    let key_variables: Vec<_> = named.chain(usual).chain([OVERRIDE_KEY.into()]).collect();
    let mut forced_facts = BTreeMap::new();
    if let Some(choice) = forced_model.as_ref().or(default_model.as_ref()) {
        override_facts(forced_facts.entry(choice.key()).or_default(), variables)?;
    }
    let config = Config {
        providers: all
            .iter()
            .map(|one| (one.provider.id.clone(), one.endpoint(), one.provider.models.clone()))
            .collect(),
        default_model,
        forced_model,
        models: file.models.clone(),
        forced_facts,
        listed,
        image_folder: Default::default(),
        disabled_plugins: file.disabled_plugins.clone(),
        plugins: file.plugins.clone(),
        network: file.network,
        max_store_bytes: u64::from(file.checkpoint_limit_mib) << 20,
        keys: key_variables
            .iter()
            .filter_map(|name| variables.get(name))
            .chain(keys.values())
            .cloned()
            .collect(),
        key_variables,
        tokens: variables
            .iter()
            .filter(|(name, value)| is_token(name, value))
            .map(|it| it.1.clone())
            .collect(),
        pass_variables: file.pass_variables.clone(),
    };
    Ok((config, all.into_iter().map(|one| one.provider).collect()))
}

/// `COPPICE_CONTEXT_WINDOW` and `COPPICE_VISION` describe the model of new sessions.
fn override_facts(entry: &mut ModelEntry, variables: &Variables) -> Result<()> {
    if let Some(text) = variables.get("COPPICE_CONTEXT_WINDOW") {
        let tokens = text.trim().parse().ok().filter(|tokens| *tokens >= MIN_CONTEXT_WINDOW);
        entry.context_window = Some(tokens.ok_or_else(|| {
            Error::invalid("COPPICE_CONTEXT_WINDOW must be a number of tokens, 1000 or more, such as 128000.")
        })?);
    }
    if let Some(text) = variables.get("COPPICE_VISION") {
        entry.vision = Some(match text.trim().to_lowercase().as_str() {
            "1" | "true" => true,
            "0" | "false" => false,
            _ => return Err(Error::invalid("COPPICE_VISION must be true or false.")),
        });
    }
    Ok(())
}

fn default_model(file: &ConfigFile, all: &[Resolved]) -> Result<Option<ModelChoice>> {
    let mut providers = all.iter().map(|one| &one.provider);
    let provider = match (&file.provider, &file.model) {
        (Some(id), Some(guest)) if id == coppice_protocol::GUEST_PROVIDER => {
            return Ok(Some(ModelChoice::guest(guest)));
        }
        (Some(id), _) => Some(providers.find(|provider| provider.id == *id).ok_or_else(|| {
            Error::new(ErrorCode::Config, format!("The provider \"{id}\" is chosen but not described."))
                .with_hint(format!("Add a [providers.{id}] table with its base_url."))
        })?),
        (None, Some(model)) => {
            providers.clone().find(|provider| provider.models.contains(model)).or(providers.next())
        }
        (None, None) => providers.find(|provider| !provider.models.is_empty()),
    };
    Ok(provider.and_then(|provider| {
        let model = file.model.as_ref().or(provider.models.first())?.clone();
        Some(ModelChoice { provider: provider.id.clone(), model, effort: file.effort })
    }))
}

fn forced_format(variables: &Variables) -> Result<Option<WireFormat>> {
    let read = |name: &String| serde_json::from_value(name.to_lowercase().into());
    (variables.get("COPPICE_FORMAT").map(read).transpose())
        .map_err(|_| Error::invalid("COPPICE_FORMAT must be openai, responses or anthropic."))
}

/// `COPPICE_BASE_URL`, `COPPICE_API_KEY` and `COPPICE_MODEL`, each over the settings.
fn apply_overrides(
    all: &mut Vec<Resolved>,
    default: Option<&ModelChoice>,
    variables: &Variables,
) -> Result<Option<ModelChoice>> {
    let [address, key, model] =
        ["COPPICE_BASE_URL", OVERRIDE_KEY, "COPPICE_MODEL"].map(|name| variables.get(name));
    let under = all.iter().find(|one| default.is_some_and(|choice| choice.provider == one.provider.id));
    if address.is_none() && (under.is_none() || key.or(model).is_none()) {
        return Ok(None);
    }
    // A server with a single model answers to any name.
    let model = model.or(default.map(|choice| &choice.model)).map_or("default", String::as_str);
    let under = under.filter(|_| address.is_none());
    let base_url = address.or(under.map(|one| &one.provider.base_url));
    let entry = ProviderEntry {
        name: under.map(|one| one.provider.name.clone()).or(Some("COPPICE_BASE_URL".into())),
        format: forced_format(variables)?.or(under.map(|one| one.provider.format)),
        base_url: base_url.cloned(),
        models: Some(vec![model.into()]),
        key_variable: Some(OVERRIDE_KEY.into()),
    };
    let inherited_key = under.and_then(|one| one.key.as_ref()).filter(|_| key.is_none());
    let mut forced = resolve_one(ENVIRONMENT_PROVIDER, &entry, inherited_key, variables)
        .map_err(|_| Error::invalid("COPPICE_BASE_URL must start with http:// or https://."))?;
    forced.provider.saved = false;
    if under.is_none() {
        // The host names it best, without any user name and password before it.
        let host =
            forced.provider.base_url.split('/').nth(2).and_then(|authority| authority.rsplit('@').next());
        forced.provider.name = host.unwrap_or(ENVIRONMENT_PROVIDER).into();
    }
    all.insert(0, forced);
    Ok(Some(ModelChoice {
        provider: ENVIRONMENT_PROVIDER.into(),
        model: model.into(),
        effort: default.and_then(|choice| choice.effort),
    }))
}
