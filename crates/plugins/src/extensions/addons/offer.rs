//! A plugin that has been fetched, and waits for the person's answer.

use std::path::{Path, PathBuf};

use coppice_agent::{blocking, read_text};
use coppice_protocol::{AddonOffer, Error, OfferAddon, Result};
use reqwest::Url;
use tempfile::TempDir;

use super::{
    manifest::{FILE, Manifest},
    shelf::{Installed, Record, Shelf},
};
use crate::{
    git_program::git,
    setup::{copy_folder, local_path},
};

const MAX_MIB: u64 = 256;

/// Dropping it removes its files.
pub struct Offer {
    pub id: String,
    name: String,
    record: Record,
    files: Option<TempDir>,
}

fn is_remote(source: &str) -> bool {
    source.contains("://")
        || source.split_once(':').is_some_and(|(host, _)| host.contains('@') && !host.contains('/'))
}

/// A URL may hold a token.
fn without_secret(source: &str) -> String {
    let Some(mut url) = Url::parse(source).ok().filter(|url| url.scheme().starts_with("http")) else {
        return source.into();
    };
    _ = (url.set_username(""), url.set_password(None));
    url.into()
}

fn staging(shelf: &Shelf) -> Result<TempDir> {
    coppice_db::create_private_dir(&shelf.folder)?;
    TempDir::with_prefix_in("files-", &shelf.folder).map_err(|cause| Error::io("write", &shelf.folder, cause))
}

fn manifest_in(folder: &Path, source: &str) -> Result<(String, Manifest)> {
    let text = read_text(&folder.join(FILE))?.ok_or_else(|| {
        Error::not_found(format!("There is no plugin.json in {source}."))
            .with_hint("Name the folder or the git repository that has one at its top.")
    })?;
    let manifest = Manifest::parse(source.as_ref(), &text).map_err(Error::invalid)?;
    Ok((text, manifest))
}

impl Offer {
    pub async fn fetch(shelf: Shelf, OfferAddon { source, link }: OfferAddon) -> Result<(Self, AddonOffer)> {
        let source = source.trim();
        if !is_remote(source) {
            let folder = local_path(source);
            let folder = if folder.ends_with(FILE) { folder.with_file_name(".") } else { folder };
            let folder = dunce::canonicalize(&folder).map_err(|cause| {
                Error::io("open", &folder, cause)
                    .with_hint("Name a folder, or a whole git URL such as https://github.com/OWNER/NAME.")
            })?;
            return blocking(move || Self::of(&shelf, folder.display().to_string(), folder, link)).await;
        } else if link {
            return Err(Error::invalid("Only a folder can be linked."));
        }
        let (clone, shown) = (staging(&shelf)?, without_secret(source));
        let cloned = git(clone.path(), &["clone", "--quiet", "--depth", "1", "--", source, "."]).text().await;
        cloned.map_err(|error| Error { message: error.message.replace(source, &shown), ..error })?;
        blocking(move || Self::of(&shelf, shown, clone.path().into(), false)).await
    }

    fn of(shelf: &Shelf, source: String, mut folder: PathBuf, link: bool) -> Result<(Self, AddonOffer)> {
        let (text, manifest) = manifest_in(&folder, &source)?;
        let files = if link { None } else { Some(staging(shelf)?) };
        if let Some(files) = &files {
            copy_folder(&folder, files.path(), MAX_MIB)
                .map_err(|cause| Error::io("copy", source.as_ref(), cause))?;
            folder = files.path().into();
        }
        let copy = files.as_ref().and_then(|files| files.path().file_name()?.to_str().map(String::from));
        let installed =
            Installed { record: Record { source, copy, enabled: true, manifest: text }, manifest, folder };
        let mut addon = installed.view();
        let own = addon.folder.clone();
        addon
            .problems
            .iter_mut()
            .for_each(|problem| *problem = problem.replace(&own, &installed.record.source));
        let (id, name): (String, _) = (coppice_db::new_id(), addon.name.clone());
        let replaces = shelf.record(&name).ok().map(|earlier| earlier.source);
        Ok((
            Self { id: id.clone(), name, record: installed.record, files },
            AddonOffer { id, addon, replaces },
        ))
    }

    pub fn install(self, shelf: &Shelf) -> Result<()> {
        shelf.put(&self.name, Some(&self.record))?;
        _ = self.files.map(TempDir::keep);
        Ok(())
    }
}
