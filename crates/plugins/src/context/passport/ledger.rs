//! The files, together with the history that Coppice keeps of every version that it has seen.

use std::path::{Path, PathBuf};

use coppice_agent::{Agent, blocking};
use coppice_protocol::{
    Error, ErrorCode, Passport, PassportList, PassportSaved, PassportVersion, PassportView, RecordAuthor,
    RecordRole, Result,
};
use coppice_store::records::{Record, RecordKey};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{ID, compiled, fields, files, lock::Lock, merge};
use crate::notes;

const HISTORY: u32 = 30;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    store: Option<String>,
    read_only: bool,
}

pub struct Ledger<'a> {
    pub agent: &'a Agent,
    pub folder: PathBuf,
    scope: String,
    /// For the model.
    read_only: bool,
}

impl<'a> Ledger<'a> {
    pub fn open(agent: &'a Agent) -> Result<Self> {
        let Settings { store, read_only } = agent.config()?.plugin_settings(ID)?;
        let folder = notes::own_folder(agent, "TASK_PASSPORT_STORE", store, "passports")?;
        Ok(Self { agent, scope: folder.display().to_string(), folder, read_only })
    }

    pub fn key<'k>(&'k self, id: &'k str) -> RecordKey<'k> {
        RecordKey { kind: ID, scope: &self.scope, id }
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let folder = self.folder.clone();
        blocking(move || work(&folder)).await
    }

    pub async fn list(&self) -> Result<PassportList> {
        self.on_disk(files::list).await
    }

    pub async fn read(&self, id: &str) -> Result<Passport> {
        let name = id.to_owned();
        let passport = self.on_disk(move |folder| files::read(folder, &name)).await?;
        if self.agent.store.record_at(self.key(id), passport.version()).await?.as_ref() != Some(&passport) {
            self.agent
                .store
                .mirror_record(self.key(id), passport.version(), &passport, &RecordAuthor::OTHER)
                .await?;
        }
        Ok(passport)
    }

    /// By its id, or by a title that no other has.
    pub async fn find(&self, name: &str) -> Result<Passport> {
        let name = name.trim();
        if files::path(&self.folder, name).is_ok_and(|path| path.exists()) {
            return self.read(name).await;
        }
        let mut fitting = self.list().await?.passports;
        fitting.retain(|it| {
            it.passport_id.eq_ignore_ascii_case(name) || it.title.to_lowercase() == name.to_lowercase()
        });
        let ids: Vec<_> = fitting.into_iter().map(|it| it.passport_id).collect();
        match &ids[..] {
            [id] => self.read(id).await,
            [] => Err(Error::not_found(format!("There is no passport \"{name}\" in {}.", self.scope))),
            _ => Err(Error::invalid(format!("Several passports are called \"{name}\": {}.", ids.join(", ")))
                .with_hint("Give the id.")),
        }
    }

    pub async fn view(&self, id: &str) -> Result<PassportView> {
        let passport = self.read(id).await?;
        let versions: Vec<Record<Passport>> =
            self.agent.store.record_history(self.key(id), passport.version(), HISTORY + 1).await?;
        let entry = |(at, record): (usize, &Record<Passport>)| {
            let (now, earlier) = (&record.value, versions.get(at + 1));
            let differs =
                |key: &&str| earlier.is_some_and(|earlier| earlier.value.0.get(*key) != now.0.get(*key));
            PassportVersion {
                version: record.version,
                role: record.author.role,
                harness: now.text("harness").into(),
                updated_at: now.text("updated_at").into(),
                changed: fields::known()
                    .skip(fields::STAMPED.len())
                    .filter(differs)
                    .map(str::to_owned)
                    .collect(),
            }
        };
        let history = versions.iter().enumerate().take(HISTORY as usize).map(entry).collect();
        Ok(PassportView { handoff_prompt: compiled::handoff_prompt(id), passport, history })
    }

    pub async fn lock(&self, id: &str, author: &RecordAuthor) -> Result<Lock> {
        if self.read_only && author.role == RecordRole::Agent {
            return Err(Error::new(
                ErrorCode::Forbidden,
                "The settings make passports read-only for the agent.",
            ));
        }
        coppice_db::create_private_dir(&self.folder)?;
        Lock::acquire(&files::path(&self.folder, id)?).await
    }

    /// Stores `passport`, which still bears the number of the version that it was made from.
    pub async fn commit(
        &self,
        _held: &Lock,
        mut passport: Passport,
        author: &RecordAuthor,
    ) -> Result<Passport> {
        let (version, now) = (passport.version().saturating_add(1), json!(notes::timestamp()));
        passport.0.entry("created_at").or_insert(now.clone());
        passport.0.extend(fields::of([
            ("version", json!(version)),
            ("updated_at", now),
            ("harness", json!("coppice")),
        ]));
        let copy = passport.clone();
        self.on_disk(move |folder| files::write(folder, &copy)).await?;
        // The file is the truth, so the write has succeeded whatever becomes of the history.
        if let Err(error) =
            self.agent.store.mirror_record(self.key(passport.id()), version, &passport, author).await
        {
            tracing::warn!(%error, "a passport's version is missing from its history");
        }
        Ok(passport)
    }

    /// Stores it under a new id, whatever it holds.
    pub async fn adopt(&self, content: Map<String, Value>, author: &RecordAuthor) -> Result<Passport> {
        loop {
            let mut passport = fields::blank(&fields::new_id());
            let lock = self.lock(passport.id(), author).await?;
            if !files::path(&self.folder, passport.id())?.exists() {
                passport
                    .0
                    .extend(content.into_iter().filter(|(key, _)| !fields::STAMPED.contains(&key.as_str())));
                return self.commit(&lock, passport, author).await;
            }
        }
    }

    pub async fn create(&self, content: Map<String, Value>, author: &RecordAuthor) -> Result<Passport> {
        let content = Passport(content);
        fields::check(&Passport::default(), &content)?;
        self.adopt(content.0, author).await
    }

    /// `patch` replaces fields, and `append` adds to lists.
    pub async fn save(
        &self,
        id: &str,
        expected: u32,
        patch: Map<String, Value>,
        append: Map<String, Value>,
        author: &RecordAuthor,
    ) -> Result<PassportSaved> {
        // Before the read, which replaces the copy if the file was edited by hand without a new number.
        let base: Option<Passport> = self.agent.store.record_at(self.key(id), expected).await?;
        let lock = self.lock(id, author).await?;
        let current = self.read(id).await?;
        let merged = current.version() != expected;
        let base = base.filter(|_| expected <= current.version());
        let patch = match merge::rebase(base.as_ref().or((!merged).then_some(&current)), &patch, &current) {
            Ok(patch) => patch,
            Err(conflict) => return Ok(PassportSaved::Conflict(conflict)),
        };
        let mut next = current.clone();
        for (key, value) in patch {
            _ = if value.is_null() { next.0.remove(&key) } else { next.0.insert(key, value) };
        }
        for (key, more) in append {
            let is_list = !fields::STAMPED.contains(&key.as_str());
            match (next.0.entry(&key).or_insert(json!([])), more) {
                (Value::Array(list), Value::Array(mut more)) if is_list => {
                    more.retain(|element| !list.contains(element));
                    list.extend(more);
                }
                _ => {
                    return Err(Error::invalid(format!(
                        "Nothing was written: only a list can be appended, and only to a list, unlike `{key}`."
                    )));
                }
            }
        }
        fields::check(&current, &next)?;
        Ok(PassportSaved::Saved { passport: self.commit(&lock, next, author).await?, merged })
    }

    pub async fn revert(&self, id: &str, to: u32) -> Result<Passport> {
        let lock = self.lock(id, &RecordAuthor::PERSON).await?;
        let current = self.read(id).await?;
        let earlier: Option<Passport> = self.agent.store.record_at(self.key(id), to).await?;
        let mut earlier =
            earlier.ok_or_else(|| Error::not_found(format!("Coppice has not seen version {to} of {id}.")))?;
        earlier.0.insert("version".into(), json!(current.version()));
        self.commit(&lock, earlier, &RecordAuthor::PERSON).await
    }
}

/// A conflict as an error, for those who have no view of it.
pub fn written(saved: PassportSaved, expected: u32) -> Result<(Passport, bool)> {
    let conflict = match saved {
        PassportSaved::Saved { passport, merged } => return Ok((passport, merged)),
        PassportSaved::Conflict(conflict) => conflict,
    };
    let field = |it: &coppice_protocol::FieldConflict| {
        format!("\n`{}` is now: {}", it.field, crate::clip(&it.theirs.to_string(), 2000))
    };
    let fields: String = conflict.fields.iter().map(field).collect();
    let message =
        format!("conflict: expected task passport version {expected}, found {}{fields}", conflict.version);
    Err(Error::new(ErrorCode::StalePreview, message)
        .with_hint("Nothing was written. Take in these changes, and save with the new version."))
}
