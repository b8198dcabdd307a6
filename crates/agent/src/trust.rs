//! Folder trust.
//!
//! Trusting a folder keeps a copy of its configuration files, and that copy is what is in force. So
//! an edit by the agent or a `git pull` can neither add a hook nor take away a deny rule.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use coppice_db::FileLock;
use coppice_protocol::{Error, ErrorCode, FileTrust, FolderFile, FolderTrust, Result, TrustedFolder};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{Agent, digest, read_text, replace_text};

/// A file of a folder that takes effect only once the person has trusted it.
#[derive(Clone, Copy)]
pub struct TrustFile {
    /// From the workspace's root, with `/`.
    pub path: &'static str,
    /// From its text, a line for each thing that it would run or allow. With none, nobody is asked.
    pub asks: fn(&str) -> Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    folder: PathBuf,
    files: BTreeMap<String, String>,
}

/// By folder, what [`Agent::lineage`] found.
#[derive(Default)]
pub(crate) struct Lineages(Mutex<HashMap<PathBuf, Vec<PathBuf>>>);

fn read_record(path: &Path) -> Result<Option<Record>> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::io("read", path, cause)
            .with_hint("Run `coppice trust --revoke` in the folder, then trust it again.")
    };
    match std::fs::read(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(None),
        bytes => {
            serde_json::from_slice(&bytes.map_err(|cause| damaged(&cause))?).map_err(|cause| damaged(&cause))
        }
    }
}

impl Agent {
    /// The text of a workspace's [`TrustFile`] as the person last trusted it, whatever the file now
    /// holds. A branch has the trust of the folder that it came from. It costs one `open`.
    pub async fn trusted_file(&self, folder: &Path, path: &str) -> Result<Option<String>> {
        Ok(self.record(folder).await?.files.remove(path))
    }

    /// What the folder's own files ask for, and how much of it is in force.
    pub async fn folder_trust(&self, folder: &Path) -> Result<FolderTrust> {
        let mut record = self.record(folder).await?;
        let mut wanted: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for file in self.enabled_plugins().iter().flat_map(|plugin| plugin.trust_files()) {
            wanted.entry(file.path).or_default().push(file.asks);
        }
        let (mut files, mut problems) = (Vec::new(), Vec::new());
        for (path, readers) in wanted {
            let asks = |text: &Option<String>| -> Vec<String> {
                text.iter().flat_map(|text| readers.iter().flat_map(|asks| asks(text))).collect()
            };
            let Ok(text) = read_text(&folder.join(path)).map_err(|error| problems.push(error.message)) else {
                continue;
            };
            let trusted = record.files.remove(path);
            let (asks, in_force) = (asks(&text), asks(&trusted));
            let state = match (&trusted, &text) {
                _ if asks.is_empty() && in_force.is_empty() => continue,
                (None, _) => FileTrust::New,
                // A worktree lacks the files that git does not track.
                (_, None) if record.folder != folder => FileTrust::Trusted,
                (_, None) => FileTrust::Removed,
                _ if trusted == text => FileTrust::Trusted,
                _ => FileTrust::Changed,
            };
            let text = if state == FileTrust::Trusted { trusted } else { text };
            files.push(FolderFile { path: path.into(), state, asks, in_force, text });
        }
        let token = digest(serde_json::to_vec(&files).map_err(Error::internal)?);
        Ok(FolderTrust { folder: folder.to_string_lossy().into(), files, problems, token })
    }

    /// Trusts exactly what the person was shown, which `token` names.
    pub async fn trust_folder(&self, folder: &Path, token: &str) -> Result<()> {
        let _lock = FileLock::acquire(&self.lock_path("trust")).await?;
        let shown = self.folder_trust(folder).await?;
        if shown.token != token {
            return Err(Error::new(
                ErrorCode::StalePreview,
                "The folder's files changed after they were shown.",
            )
            .with_hint("Look them over again."));
        }
        let mut files = self.record(folder).await?.files;
        for FolderFile { path, text, .. } in shown.files {
            match text {
                Some(text) => files.insert(path, text),
                None => files.remove(&path),
            };
        }
        self.save_record(folder, files)
    }

    pub async fn distrust_folder(&self, folder: &Path) -> Result<()> {
        let _lock = FileLock::acquire(&self.lock_path("trust")).await?;
        let path = self.record_path(folder);
        if self.lineage(folder).await?.len() > 1 {
            // Without a record of its own, a branch would have its parent's trust.
            self.save_record(folder, BTreeMap::new())
        } else if path.exists() {
            std::fs::remove_file(&path).map_err(|cause| Error::io("delete", &path, cause))
        } else {
            Ok(())
        }
    }

    pub fn trusted_folders(&self) -> Vec<TrustedFolder> {
        let entries = std::fs::read_dir(self.options.data.join("trust")).into_iter().flatten().flatten();
        let mut folders: Vec<_> = (entries.filter_map(|entry| read_record(&entry.path()).ok()?))
            .filter(|record| !record.files.is_empty())
            .map(|record| TrustedFolder {
                folder: record.folder.to_string_lossy().into(),
                files: record.files.into_keys().collect(),
            })
            .collect();
        folders.sort_by(|a, b| a.folder.cmp(&b.folder));
        folders
    }

    /// The folder and, if it is a branch's or a swarm lane's worktree, the folders that it came from, nearest first.
    pub(crate) async fn lineage(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        if let Some(known) = self.lineages.0.lock().get(folder) {
            return Ok(known.clone());
        }
        let mut folders = vec![folder.to_owned()];
        let Some(mut workspace) = self.store.find_workspace(&folder.to_string_lossy()).await? else {
            return Ok(folders);
        };
        // A subagent that was imported may have worked anywhere.
        if folder.iter().any(|name| name == ".branches")
            && self.store.branch_in(&workspace.id).await?.is_none()
        {
            // A lane's workspace is known a moment before its member is.
            let Some(home) = self.store.staffed_from(&workspace.id).await? else { return Ok(folders) };
            workspace = self.store.workspace(&home).await?;
            folders.push(workspace.path.clone().into());
        }
        while let Some(branch) = self.store.branch_in(&workspace.id).await? {
            workspace = self.store.workspace(&branch.parent.workspace).await?;
            folders.push(workspace.path.into());
        }
        self.lineages.0.lock().insert(folder.to_owned(), folders.clone());
        Ok(folders)
    }

    async fn record(&self, folder: &Path) -> Result<Record> {
        for folder in self.lineage(folder).await? {
            if let Some(record) = read_record(&self.record_path(&folder))? {
                return Ok(record);
            }
        }
        Ok(Record::default())
    }

    fn save_record(&self, folder: &Path, files: BTreeMap<String, String>) -> Result<()> {
        let json =
            serde_json::to_string(&Record { folder: folder.into(), files }).map_err(Error::internal)?;
        replace_text(&self.record_path(folder), &json)
    }

    fn record_path(&self, folder: &Path) -> PathBuf {
        self.options.data.join("trust").join(digest(folder.as_os_str().as_encoded_bytes()) + ".json")
    }
}
