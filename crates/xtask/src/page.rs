//! Builds the page: `ui/public` as it is, `ui/styles` as one sheet, and the wasm with its bindings.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Bindgen;

use crate::{
    announce,
    cargo::{Profile, root, run},
    wasm,
};

/// Contents by relative path.
type Files = BTreeMap<PathBuf, Vec<u8>>;

pub fn build(profile: Profile) -> Result<()> {
    announce("Building the interface");
    let (cargo_profile, cargo_folder, page_folder) = match profile {
        Profile::Debug => ("dev", "debug", "dist/debug"),
        Profile::Release => ("wasm", "wasm", "dist/release"),
    };
    run(wasm::cargo("rustc")?.args(["--lib", "--crate-type", "cdylib", "--profile", cargo_profile]))?;
    let built = wasm::build_folder()?.join(wasm::TARGET).join(cargo_folder);

    let mut page = read_files(&root().join("ui/public"))?;
    page.insert("style.css".into(), style_sheet()?);
    page.extend(bindings(&built)?);
    mirror(&page, &root().join(page_folder))
}

fn style_sheet() -> Result<Vec<u8>> {
    let sheets: Vec<_> = read_files(&root().join("ui/styles"))?
        .into_iter()
        .filter(|(path, _)| path.extension().is_some_and(|extension| extension == "css"))
        .map(|(_, sheet)| sheet)
        .collect();
    Ok(sheets.join(&b'\n'))
}

fn bindings(built: &Path) -> Result<Files> {
    let (module, output, stamp) =
        (built.join("coppice_ui.wasm"), built.join("bindings"), built.join("bindings.stamp"));
    let inputs =
        format!("{:?}", [module.metadata()?.modified()?, std::env::current_exe()?.metadata()?.modified()?]);
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&inputs) || !output.exists() {
        if output.exists() {
            fs::remove_dir_all(&output)?;
        }
        Bindgen::new()
            .input_path(&module)
            .out_name("ui")
            .web(true)?
            .omit_default_module_path(false)
            .typescript(false)
            .demangle(false)
            .remove_name_section(true)
            .generate(&output)?;
        fs::write(&stamp, inputs)?;
    }
    read_files(&output)
}

/// Leaves unchanged files alone, since a new time on one would rebuild the release program.
fn mirror(page: &Files, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let old = read_files(folder)?;
    for stale in old.keys().filter(|path| !page.contains_key(*path)) {
        fs::remove_file(folder.join(stale))?;
    }
    for (path, content) in page.iter().filter(|(path, content)| old.get(*path) != Some(content)) {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn read_files(top: &Path) -> Result<Files> {
    let mut files = Files::new();
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let path = entry?.path();
            if path.is_dir() {
                folders.push(path);
            } else {
                files.insert(path.strip_prefix(top)?.to_owned(), fs::read(&path)?);
            }
        }
    }
    Ok(files)
}
