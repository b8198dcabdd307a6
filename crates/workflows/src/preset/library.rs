//! The presets that come with Coppice, and the person's own in `workflows/` beside `config.toml`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use coppice_agent::read_text;
use coppice_protocol::{Error, ErrorCode, Result, WorkflowPreset};

use super::{MAIN_FILE, Preset};

/// By `<preset>/<path>`.
static BUNDLED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/presets.rs"));
const MAX_FILES: usize = 200;
const TEXT_FILES: [&str; 8] = ["toml", "md", "txt", "json", "csv", "tsv", "yaml", "lean"];

type Files = BTreeMap<String, String>;

fn bundled(id: &str) -> Files {
    let own = |(path, text): &(&str, &str)| {
        Some((path.strip_prefix(id)?.strip_prefix('/')?.into(), text.replace("\r\n", "\n")))
    };
    BUNDLED.iter().filter_map(own).collect()
}

fn gather(folder: &Path, prefix: &str, files: &mut Files) -> Result<()> {
    for entry in fs::read_dir(folder).map_err(|cause| Error::io("read", folder, cause))?.flatten() {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let is_text = path
            .extension()
            .is_some_and(|ending| TEXT_FILES.iter().any(|known| ending.eq_ignore_ascii_case(known)));
        if name.starts_with('.') {
            continue;
        } else if path.is_dir() && prefix.matches('/').count() < 3 {
            gather(&path, &format!("{prefix}{name}/"), files)?;
        } else if is_text && let Some(text) = read_text(&path)? {
            // The engine finds these by name, so their letter case must not matter.
            let name = format!("{prefix}{name}");
            let is_named = name.eq_ignore_ascii_case(MAIN_FILE) || prefix.eq_ignore_ascii_case("roles/");
            files.insert(if is_named { name.to_lowercase() } else { name }, text.replace("\r\n", "\n"));
        }
        if files.len() > MAX_FILES {
            return Err(Error::new(
                ErrorCode::TooLarge,
                format!("{} holds more than {MAX_FILES} files.", folder.display()),
            ));
        }
    }
    Ok(())
}

/// By id in lower case.
fn own_folders(config: &Path) -> BTreeMap<String, PathBuf> {
    let entries = fs::read_dir(config.join("workflows")).into_iter().flatten().flatten();
    let named = entries.map(|entry| (entry.file_name().to_string_lossy().to_lowercase(), entry.path()));
    named.filter(|(id, path)| !id.starts_with('.') && path.is_dir()).collect()
}

fn ids(config: &Path) -> BTreeSet<String> {
    let bundled = BUNDLED.iter().filter_map(|(path, _)| path.strip_suffix(MAIN_FILE)?.strip_suffix('/'));
    bundled.map(String::from).chain(own_folders(config).into_keys()).collect()
}

/// With the folder, if it is the person's own. That takes the place of a bundled one with its id.
fn files(config: &Path, id: &str) -> Result<(Option<PathBuf>, Files)> {
    if let Some(folder) = own_folders(config).remove(id) {
        let mut files = Files::new();
        return gather(&folder, "", &mut files).map(|()| (Some(folder), files));
    }
    Some(bundled(id)).filter(|files| files.contains_key(MAIN_FILE)).map(|files| (None, files)).ok_or_else(
        || {
            Error::not_found(format!("There is no workflow \"{id}\"."))
                .with_hint(format!("Choose one of: {}.", Vec::from_iter(ids(config)).join(", ")))
        },
    )
}

/// With its id.
pub(crate) fn load(config: &Path, wanted: &str) -> Result<(String, Preset)> {
    let id = wanted.trim().to_lowercase();
    let (folder, files) = files(config, &id)?;
    let mut preset = Preset::parse(&folder.unwrap_or_else(|| (&id).into()), files)?;
    if preset.name.is_empty() {
        preset.name.clone_from(&id);
    }
    Ok((id, preset))
}

/// Those that can be used.
pub(crate) fn all(config: &Path) -> impl Iterator<Item = (String, Preset)> {
    ids(config).into_iter().filter_map(|id| load(config, &id).ok())
}

/// Broken ones too.
pub(crate) fn describe(config: &Path) -> Vec<WorkflowPreset> {
    let own = own_folders(config);
    let describe = |id: String| {
        let folder = own.get(&id).map(|folder| folder.display().to_string());
        match load(config, &id) {
            Ok((id, preset)) => {
                let budget = preset.budget_with(Default::default());
                let Preset { name, description, params, .. } = preset;
                WorkflowPreset { id, name, description, folder, params, budget, error: None }
            }
            Err(error) => {
                WorkflowPreset { name: id.clone(), id, folder, error: Some(error), ..Default::default() }
            }
        }
    };
    ids(config).into_iter().map(describe).collect()
}

/// Answers with the new folder, which appears whole or not at all.
pub(crate) fn copy(config: &Path, from: &str, id: &str) -> Result<String> {
    let (id, library) = (id.trim().to_lowercase(), config.join("workflows"));
    if id.is_empty()
        || id.len() > 64
        || !id.chars().all(|character| character.is_alphanumeric() || "-_".contains(character))
    {
        return Err(Error::invalid(format!("\"{id}\" cannot name a workflow."))
            .with_hint("Use up to 64 letters, digits, hyphens and underscores."));
    }
    if own_folders(config).contains_key(&id) {
        return Err(Error::invalid(format!("You already have a workflow \"{id}\"."))
            .with_hint("Choose another name."));
    }
    let (files, folder) = (files(config, &from.trim().to_lowercase())?.1, library.join(&id));
    let write = || {
        fs::create_dir_all(&library)?;
        let staging = tempfile::tempdir_in(&library)?;
        for (path, text) in &files {
            let file = staging.path().join(path);
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(file, text)?;
        }
        fs::rename(staging.path(), &folder)
    };
    write().map_err(|cause| Error::io("write", &folder, cause))?;
    Ok(folder.display().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mutated_preset_is_read_or_refused_with_a_line() {
        for id in ["swarm", "subtitles"] {
            let files = bundled(id);
            coppice_testkit::fuzz(&[&files[MAIN_FILE]], |text| {
                let mut files = files.clone();
                files.insert(MAIN_FILE.into(), text.into());
                match Preset::parse(id.as_ref(), files) {
                    Ok(preset) => assert!(!preset.steps.is_empty()),
                    Err(error) => assert!(error.message.contains(", line "), "{error}"),
                }
            });
        }
    }
}
