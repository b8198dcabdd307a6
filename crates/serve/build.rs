//! Packs the page into a release build, if it has been built.

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use flate2::{Compression, write::GzEncoder};

const PAGE: &str = "../../dist/release";

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let is_release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    println!("cargo::rerun-if-changed={}", if is_release { PAGE } else { "build.rs" });
    let mut entries = Vec::new();
    if is_release && Path::new(PAGE).is_dir() {
        pack(Path::new(PAGE), "", &out, &mut entries)?;
    }
    fs::write(out.join("page.rs"), format!("&[{}]", entries.join(", ")))
}

fn pack(folder: &Path, prefix: &str, out: &Path, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            pack(&entry.path(), &format!("{name}/"), out, entries)?;
            continue;
        }
        let packed = out.join(format!("{}.gz", entries.len()));
        let mut encoder = GzEncoder::new(fs::File::create(&packed)?, Compression::best());
        encoder.write_all(&fs::read(entry.path())?)?;
        encoder.finish()?;
        entries.push(format!("({name:?}, include_bytes!({packed:?}))"));
    }
    Ok(())
}
