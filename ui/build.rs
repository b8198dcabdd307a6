//! Joins each language's Fluent files, so that a new file needs no line anywhere else.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=locales");
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    for language in fs::read_dir("locales")? {
        let language = language?;
        let mut files =
            fs::read_dir(language.path())?.map(|file| Ok(file?.path())).collect::<io::Result<Vec<_>>>()?;
        files.retain(|file| file.extension().is_some_and(|extension| extension == "ftl"));
        files.sort();
        let texts = files.iter().map(fs::read_to_string).collect::<io::Result<Vec<_>>>()?;
        fs::write(Path::new(&out).join(language.file_name()).with_extension("ftl"), texts.join("\n"))?;
    }
    Ok(())
}
