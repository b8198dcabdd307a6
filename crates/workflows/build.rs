//! Bundles every file under `presets/`.

use std::{env, fs, io, path::Path};

fn list(folder: &Path, prefix: &str, rows: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), format!("{prefix}{}", entry.file_name().to_string_lossy()));
        if path.is_dir() {
            list(&path, &format!("{name}/"), rows)?;
        } else if !entry.file_name().to_string_lossy().starts_with('.') {
            rows.push(format!("({name:?}, include_str!({path:?})),"));
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=presets");
    let mut rows = Vec::new();
    list(&env::current_dir()?.join("presets"), "", &mut rows)?;
    rows.sort();
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&out).join("presets.rs"), format!("&[{}]", rows.join("\n")))
}
