//! A project's folder in the vault.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use coppice_agent::{Agent, blocking};
use coppice_protocol::{Error, Result, VaultEntry, VaultKind, WorkspaceId};

use super::{Choice, Settings, choice, okf};
use crate::notes::{self, Document, Note, Shelf};

pub struct Kept {
    pub entry: VaultEntry,
    pub note: Note,
}

static SHELF: LazyLock<Shelf<Kept>> = LazyLock::new(Shelf::default);

#[derive(Clone)]
pub struct Vault {
    pub folder: PathBuf,
    project: String,
}

/// From a `Memory project:` line in `AGENTS.md`, a manifest, the README's title or the folder's name.
pub fn project_name(root: &Path) -> String {
    let text = |name: &str| Some(notes::read(&root.join(name)).ok()??.text());
    let line_after =
        |name, start| text(name)?.lines().find_map(|line| Some(line.strip_prefix(start)?.to_owned()));
    let in_toml = |name, table| {
        Some(text(name)?.parse::<toml::Table>().ok()?.get(table)?.get("name")?.as_str()?.to_owned())
    };
    let in_package = || {
        Some(
            serde_json::from_str::<serde_json::Value>(&text("package.json")?).ok()?["name"]
                .as_str()?
                .to_owned(),
        )
    };
    let names = [
        line_after("AGENTS.md", "Memory project:"),
        in_package(),
        in_toml("pyproject.toml", "project"),
        in_toml("Cargo.toml", "package"),
        line_after("README.md", "# "),
        root.file_name().map(|name| name.to_string_lossy().into_owned()),
    ];
    names
        .into_iter()
        .flatten()
        .map(|name| okf::slug(&name))
        .find(|name| !name.is_empty())
        .unwrap_or("project".into())
}

impl Vault {
    /// `None` where the autopilot was never switched on.
    pub async fn of(agent: &Agent, workspace: &WorkspaceId) -> Result<Option<Self>> {
        Self::chosen(agent, &choice(agent, workspace).await?)
    }

    pub(super) fn chosen(agent: &Agent, choice: &Choice) -> Result<Option<Self>> {
        if choice.project.is_empty() {
            return Ok(None);
        }
        let vault = notes::own_folder(agent, "COPPICE_MEMORY_VAULT", Settings::of(agent)?.vault, "vault")?;
        Ok(Some(Self {
            folder: vault.join("projects").join(&choice.project),
            project: choice.project.clone(),
        }))
    }

    /// In no order. It blocks.
    pub fn entries(&self) -> Result<Vec<Arc<Kept>>> {
        let mut all = Vec::new();
        for kind in VaultKind::ALL {
            let folder = format!("{}s", kind.name());
            all.extend(SHELF.folder(&self.folder.join(&folder), |name, document| {
                let entry = okf::read(kind, format!("{folder}/{name}"), &document);
                let tags = entry.tags.iter().map(String::as_str);
                Kept { note: Note::new(tags.chain([&*entry.title, &*entry.content])), entry }
            })?);
        }
        Ok(all)
    }

    /// In the background, so that a search finds the files parsed.
    pub fn read_ahead(self) {
        std::thread::spawn(move || drop(self.entries()));
    }

    pub fn watch(&self, agent: &Arc<Agent>) {
        for kind in VaultKind::ALL {
            notes::watch(agent, self.folder.join(format!("{}s", kind.name())));
        }
    }

    /// Newest first.
    pub async fn load(&self) -> Result<Vec<Arc<Kept>>> {
        let vault = self.clone();
        let mut all = blocking(move || vault.entries()).await?;
        all.sort_by(|a, b| (&b.entry.timestamp, &a.entry.path).cmp(&(&a.entry.timestamp, &b.entry.path)));
        Ok(all)
    }

    /// Only a path that this gave back is ever opened.
    pub async fn find(&self, path: &str) -> Result<VaultEntry> {
        let all = self.load().await?;
        let found = all.iter().find(|kept| kept.entry.path == path).map(|kept| kept.entry.clone());
        found.ok_or_else(|| {
            Error::not_found(format!("The vault has no entry {path}."))
                .with_hint("/autopilot lists the entries.")
        })
    }

    /// Does nothing if the vault says the same already. It blocks.
    pub fn add(&self, entry: &VaultEntry) -> Result<()> {
        let fingerprint = okf::fingerprint(entry);
        if self
            .entries()?
            .iter()
            .any(|kept| kept.entry.kind == entry.kind && okf::fingerprint(&kept.entry) == fingerprint)
        {
            return Ok(());
        }
        let slug = Some(okf::slug(&entry.title)).filter(|slug| !slug.is_empty()).unwrap_or("entry".into());
        let stem = if entry.kind == VaultKind::Fact { slug } else { format!("{}-{slug}", notes::today()) };
        let folder = self.folder.join(format!("{}s", entry.kind.name()));
        let (mut path, mut number) = (folder.join(format!("{stem}.md")), 1);
        while path.exists() {
            number += 1;
            path = folder.join(format!("{stem}-{number}.md"));
        }
        notes::create(&path, okf::write(entry, &self.project).as_bytes())
    }

    pub async fn change(
        &self,
        path: &str,
        mut change: impl FnMut(&mut Document) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let path = self.folder.join(path);
        let gone = Error::not_found(format!("{} is gone.", path.display()));
        blocking(move || {
            notes::edit(
                &path,
                |document| if document.0.is_empty() { Err(gone.clone()) } else { change(document) },
            )
        })
        .await
    }

    pub async fn set_keys(&self, path: &str, keys: Vec<(&'static str, Option<&'static str>)>) -> Result<()> {
        let set = move |document: &mut Document| {
            keys.iter().for_each(|(key, value)| document.set_key(key, *value));
            Ok(())
        };
        self.change(path, set).await
    }
}
