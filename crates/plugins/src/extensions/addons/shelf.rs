//! The installed plugins: a record for each, `plugins/<name>.json`, beside the folders of their files.

use std::{
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use coppice_agent::{Agent, blocking, read_text, replace_text};
use coppice_db::FileLock;
use coppice_protocol::{Addon, AddonChange, Error, ErrorCode, Result};
use serde::{Deserialize, Serialize};

use super::manifest::{Manifest, Page, is_name};

/// Files that no record names are younger than this while another process offers them.
const OFFER_LIFE: Duration = Duration::from_secs(24 * 3600);

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub source: String,
    /// Its copy's folder on the shelf. `None` for one that is read from `source`.
    pub copy: Option<String>,
    pub enabled: bool,
    /// As the person saw it, so that no later edit widens what the plugin may do.
    pub manifest: String,
}

pub struct Installed {
    pub record: Record,
    pub manifest: Manifest,
    pub folder: PathBuf,
}

pub struct Shelf {
    pub folder: PathBuf,
    lock: PathBuf,
}

/// Those that are switched on and can be read.
pub fn enabled(agent: &Agent) -> Vec<Installed> {
    let shelf = Shelf::of(agent);
    let names = shelf.names();
    if names.is_empty() || agent.plugin::<super::Addons>().is_none() {
        return Vec::new();
    }
    names.iter().filter_map(|name| shelf.get(name).ok()).filter(|it| it.record.enabled).collect()
}

impl Shelf {
    pub fn of(agent: &Agent) -> Self {
        Self { folder: agent.data_folder().join("plugins"), lock: agent.lock_path("plugin-shelf") }
    }

    pub fn changed_at(&self) -> Option<SystemTime> {
        self.folder.metadata().ok()?.modified().ok()
    }

    fn entries(&self) -> impl Iterator<Item = std::fs::DirEntry> {
        self.folder.read_dir().into_iter().flatten().flatten()
    }

    fn names(&self) -> Vec<String> {
        let name =
            |entry: std::fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned());
        let mut names: Vec<_> = self.entries().filter_map(name).collect();
        names.sort();
        names
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.json"))
    }

    pub fn record(&self, name: &str) -> Result<Record> {
        let text = if is_name(name) { read_text(&self.path(name))? } else { None };
        let text = text.ok_or_else(|| {
            Error::not_found(format!("There is no plugin \"{name}\"."))
                .with_hint("`coppice plugin list` names them.")
        })?;
        serde_json::from_str(&text).map_err(|_| {
            Error::new(
                ErrorCode::Damaged,
                format!("The record of the plugin {name} is damaged. Remove it, and add it again."),
            )
        })
    }

    pub fn get(&self, name: &str) -> Result<Installed> {
        let record = self.record(name)?;
        let folder =
            record.copy.as_ref().map_or_else(|| PathBuf::from(&record.source), |copy| self.folder.join(copy));
        let manifest = Manifest::parse(&folder, &record.manifest).map_err(Error::invalid)?;
        Ok(Installed { record, manifest, folder })
    }

    /// A broken one is listed too, so that it can be removed.
    pub fn list(&self) -> Vec<Addon> {
        let view = |name: String| match self.get(&name) {
            Ok(installed) => installed.view(),
            Err(error) => {
                Addon { title: name.clone(), name, problems: vec![error.message], ..Addon::default() }
            }
        };
        self.names().into_iter().map(view).collect()
    }

    pub async fn edit(self, edit: impl FnOnce(&Self) -> Result<()> + Send + 'static) -> Result<()> {
        let _lock = FileLock::acquire(&self.lock).await?;
        blocking(move || edit(&self)).await
    }

    pub fn change(&self, name: &str, change: AddonChange) -> Result<()> {
        let name = &name.trim().to_lowercase();
        match (change, self.record(name)) {
            (AddonChange::Enable(enabled), record) => self.put(name, Some(&Record { enabled, ..record? })),
            (AddonChange::Remove, Err(error)) if error.code == ErrorCode::NotFound => Err(error),
            (AddonChange::Remove, _) => self.put(name, None),
        }
    }

    /// One rename installs, replaces or removes. Files that nothing needs any more go afterwards.
    pub fn put(&self, name: &str, record: Option<&Record>) -> Result<()> {
        let (path, earlier) = (self.path(name), self.record(name).ok().and_then(|earlier| earlier.copy));
        match record {
            Some(record) => replace_text(&path, &serde_json::to_string(record).map_err(Error::internal)?)?,
            None => std::fs::remove_file(&path).map_err(|cause| Error::io("remove", &path, cause))?,
        }
        let needed: Vec<_> = self.names().iter().filter_map(|name| self.record(name).ok()?.copy).collect();
        for entry in self.entries().filter(|entry| entry.path().is_dir()) {
            let copy = entry.file_name().to_string_lossy().into_owned();
            let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if !needed.contains(&copy) && (earlier.as_ref() == Some(&copy) || age() > Some(OFFER_LIFE)) {
                _ = std::fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }
}

impl Installed {
    pub fn view(&self) -> Addon {
        let Self { record, manifest, folder } = self;
        let (commands, skills, mut problems) = crate::skills::of_plugin(folder);
        for panel in &manifest.panels {
            if let Page::File(file) = &panel.page {
                problems.extend(self.file(file).err().map(|error| error.message));
            }
        }
        let present = read_text(&folder.join(super::manifest::FILE)).ok().flatten();
        if record.copy.is_none() && present.as_ref() != Some(&record.manifest) {
            problems.push("Its plugin.json has changed. Add the plugin again to take the change.".into());
        }
        Addon {
            name: manifest.name.clone(),
            title: manifest.title.clone(),
            version: manifest.version.clone(),
            description: manifest.description.clone(),
            source: record.source.clone(),
            folder: folder.display().to_string(),
            linked: record.copy.is_none(),
            enabled: record.enabled,
            server: manifest.server.as_ref().map(crate::mcp::Spec::in_full),
            commands,
            skills,
            panels: manifest.panels.iter().map(|panel| panel.title.clone()).collect(),
            grants: manifest.grants.clone(),
            problems,
        }
    }

    /// One of its own files, which no link may lead away from.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        let real = |path: &Path| path.canonicalize().ok();
        let file = real(&self.folder.join(name)).zip(real(&self.folder));
        let file = file.filter(|(file, folder)| file.starts_with(folder) && file.is_file());
        file.map(|(file, _)| file)
            .ok_or_else(|| Error::not_found(format!("The plugin {} has no file {name}.", self.manifest.name)))
    }
}
