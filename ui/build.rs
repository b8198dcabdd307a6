//! Joins each language's files of one kind, so that a new file needs no line anywhere else.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=locales");
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    for (language, kind) in [("en", "ftl"), ("zh", "ftl"), ("zh", "txt")] {
        let mut files = fs::read_dir(Path::new("locales").join(language))?
            .map(|file| Ok(file?.path()))
            .collect::<io::Result<Vec<_>>>()?;
        files.retain(|file| file.extension().is_some_and(|extension| extension == kind));
        files.sort();
        let texts = files.iter().map(fs::read_to_string).collect::<io::Result<Vec<_>>>()?;
        fs::write(Path::new(&out).join(language).with_extension(kind), texts.join("\n"))?;
    }
    Ok(())
}
