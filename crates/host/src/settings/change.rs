//! Saving a setting, with the rest of the person's file left as they wrote it.

use coppice_agent::replace_text;
use coppice_db::FileLock;
use coppice_llm::{Endpoint, presets};
use coppice_plugins::toml_file;
use coppice_protocol::{ChangeSetting, Error, ModelChoice, ModelEntry, ProviderDraft, Result};
use serde::Serialize;
use toml_edit::{DocumentMut, Item, Table, TableLike, ser::ValueSerializer};

use super::{Keys, Loaded, SettingsFiles, file::ProviderEntry, providers::resolve_one};

impl SettingsFiles {
    /// The endpoint that saving `draft` would give.
    pub fn endpoint_for(&self, draft: &ProviderDraft) -> Result<Endpoint> {
        let loaded = self.load()?;
        let id = id_of(draft, &loaded)?;
        let key = new_key(draft.key.as_deref())?.or_else(|| loaded.keys.get(&id).cloned());
        Ok(resolve_one(&id, &entry_of(draft, &id, &loaded), key.as_ref(), &self.variables)?.endpoint())
    }

    pub(super) async fn lock(&self) -> Result<FileLock> {
        FileLock::acquire(&self.keys_path.with_file_name("settings.lock")).await
    }

    pub async fn change(&self, change: ChangeSetting) -> Result<()> {
        let _lock = self.lock().await?;
        let loaded = self.load()?;
        let mut document: DocumentMut =
            toml_file::read(&self.config_path)?.parse().map_err(Error::internal)?;
        let mut keys = loaded.keys.clone();
        let top = document.as_table_mut();
        match change {
            ChangeSetting::Theme(theme) => set(top, "theme", Some(theme)),
            ChangeSetting::Language(language) => set(top, "language", Some(language)),
            ChangeSetting::Permission(permission) => set(top, "permission", Some(permission)),
            ChangeSetting::BusyEnter(delivery) => set(top, "busy_enter", Some(delivery)),
            ChangeSetting::Network(network) => set(top, "network", Some(network)),
            ChangeSetting::CheckpointLimitMib(limit) => set(top, "checkpoint_limit_mib", Some(limit)),
            // The environment's choice lasts only as long as its variables do.
            ChangeSetting::Model(choice)
                if loaded
                    .config
                    .forced_model
                    .as_ref()
                    .is_some_and(|forced| forced.provider == choice.provider) =>
            {
                set(top, "effort", choice.effort)
            }
            ChangeSetting::Model(choice) => set_model(top, Some(choice)),
            ChangeSetting::Plugin { id, enabled } => {
                let others = loaded.file.disabled_plugins.iter().filter(|other| **other != id);
                let disabled: Vec<_> = others.chain((!enabled).then_some(&id)).collect();
                set(top, "disabled_plugins", Some(disabled).filter(|ids| !ids.is_empty()))
            }
            ChangeSetting::PluginValue { id, key, value } => {
                set(table(table(top, "plugins")?, &id)?, &key, value)
            }
            ChangeSetting::SaveProvider(mut draft) => {
                // What the provider lists is not added to the file, so it can go again. The default is.
                let listed =
                    self.listings().remove(draft.base_url.trim().trim_end_matches('/')).unwrap_or_default();
                let default = draft.models.first().cloned();
                let written = loaded.file.providers.get(&draft.id).and_then(|entry| entry.models.as_ref());
                let kept: Vec<_> = written.into_iter().flatten().chain(&default).collect();
                draft.models.retain(|name| kept.contains(&name) || listed.iter().all(|it| it.id != *name));
                save_provider(top, &mut keys, &draft, &loaded)
            }
            ChangeSetting::FetchModels(_) => return Ok(()),
            ChangeSetting::ModelEntry { model, entry } => {
                save_model_entry(table(top, "models")?, &model.key(), entry)
            }
            ChangeSetting::Key { provider, key } => {
                let known = loaded.file.providers.contains_key(&provider)
                    || presets().iter().any(|preset| preset.id == provider);
                if !known {
                    return Err(Error::not_found(format!("There is no provider \"{provider}\".")));
                }
                keys.insert(
                    provider,
                    new_key(Some(&key.0))?.ok_or_else(|| Error::invalid("The key is empty."))?,
                );
                set_model(top, loaded.config.default_model.clone())
            }
            ChangeSetting::RemoveProvider(id) => {
                keys.remove(&id);
                set(table(top, "providers")?, &id, None::<()>)?;
                if loaded.file.provider == Some(id) { set_model(top, None) } else { Ok(()) }
            }
        }?;
        let (config, keys_text) = (document.to_string(), toml::to_string(&keys).map_err(Error::internal)?);
        self.interpret(&config, &keys_text)?;
        if keys != loaded.keys {
            replace_text(&self.keys_path, &keys_text)?;
        }
        replace_text(&self.config_path, &config)
    }
}

fn save_provider(top: &mut Table, keys: &mut Keys, draft: &ProviderDraft, loaded: &Loaded) -> Result<()> {
    let id = id_of(draft, loaded)?;
    let entry = entry_of(draft, &id, loaded);
    let first = entry.models.iter().flatten().next().cloned();
    let model = first.ok_or_else(|| Error::invalid("Name at least one model."))?;
    keys.extend(new_key(draft.key.as_deref())?.map(|key| (id.clone(), key)));
    let saved = table(table(top, "providers")?, &id)?;
    set(saved, "name", entry.name)?;
    set(saved, "format", entry.format)?;
    set(saved, "base_url", entry.base_url)?;
    set(saved, "models", entry.models)?;
    if loaded.config.default_model.is_none() {
        return set_model(top, Some(ModelChoice { provider: id, model, effort: None }));
    }
    // Written down, or a provider that sorts earlier would become the default by being added.
    set_model(top, loaded.config.default_model.clone())
}

fn save_model_entry(models: &mut dyn TableLike, name: &str, entry: ModelEntry) -> Result<()> {
    if entry == ModelEntry::default() {
        return set(models, name, None::<()>);
    }
    let saved = table(models, name)?;
    set(saved, "context_window", entry.context_window)?;
    set(saved, "vision", entry.vision)?;
    set(saved, "input_price", entry.input_price)?;
    set(saved, "cached_price", entry.cached_price)?;
    set(saved, "cache_write_price", entry.cache_write_price)?;
    set(saved, "output_price", entry.output_price)
}

fn id_of(draft: &ProviderDraft, loaded: &Loaded) -> Result<String> {
    if !draft.id.is_empty() {
        return Ok(draft.id.to_lowercase());
    }
    let name = draft.name.to_lowercase();
    let words: Vec<_> =
        name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "custom".into() } else { words.join("-") };
    // A new provider must not take over another's id, and with it that one's key.
    let taken = |id: &String| {
        id == coppice_protocol::GUEST_PROVIDER
            || loaded.file.providers.contains_key(id)
            || loaded.keys.contains_key(id)
    };
    let mut candidates = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
    candidates.find(|id| !taken(id)).ok_or_else(|| Error::internal("No id is free."))
}

fn entry_of(draft: &ProviderDraft, id: &str, loaded: &Loaded) -> ProviderEntry {
    let models = draft.models.iter().map(|model| model.trim().to_owned()).filter(|model| !model.is_empty());
    ProviderEntry {
        name: Some(draft.name.trim().to_owned()).filter(|name| !name.is_empty()),
        format: Some(draft.format),
        base_url: Some(draft.base_url.trim().into()),
        models: Some(models.collect()),
        key_variable: loaded.file.providers.get(id).and_then(|entry| entry.key_variable.clone()),
    }
}

fn new_key(typed: Option<&str>) -> Result<Option<String>> {
    match typed.map(str::trim).filter(|key| !key.is_empty()) {
        Some(key) if !key.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Err(Error::invalid("The key holds a space or a character that no key has.")
                .with_hint("Copy it again."))
        }
        key => Ok(key.map(String::from)),
    }
}

fn set_model(top: &mut Table, choice: Option<ModelChoice>) -> Result<()> {
    set(top, "provider", choice.as_ref().map(|choice| &choice.provider))?;
    set(top, "model", choice.as_ref().map(|choice| &choice.model))?;
    set(top, "effort", choice.and_then(|choice| choice.effort))
}

/// The key as the person spelt it.
fn spelling(table: &dyn TableLike, key: &str) -> String {
    table.iter().map(|(name, _)| name).find(|name| name.to_lowercase() == key).unwrap_or(key).into()
}

fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    let mut empty = Table::new();
    empty.set_implicit(true);
    let item = parent.entry(&spelling(parent, key)).or_insert(Item::Table(empty));
    item.as_table_like_mut().ok_or_else(|| Error::internal(format!("{key} is not a table.")))
}

/// `None` removes the key. A comment beside the old value stays.
fn set(table: &mut dyn TableLike, key: &str, value: Option<impl Serialize>) -> Result<()> {
    let key = spelling(table, key);
    let Some(value) = value else {
        table.remove(&key);
        return Ok(());
    };
    let mut value = value.serialize(ValueSerializer::new()).map_err(Error::internal)?;
    match table.get_mut(&key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(&key, value.into())),
    }
    Ok(())
}
