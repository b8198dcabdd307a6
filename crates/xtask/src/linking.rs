//! Linker options that make the release programs about a tenth smaller, where they are understood.

use std::{path::Path, process::Command};

/// For the programs' build scripts. `RUSTFLAGS` would rebuild every dependency.
pub fn variable() -> Option<(&'static str, String)> {
    // Here the official toolchain links with its own lld.
    let libraries = output("rustc", &["--print", "target-libdir"])?;
    let has_lld = Path::new(&libraries).with_file_name("bin").join("rust-lld").exists();
    if !cfg!(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")) || !has_lld {
        return None;
    }
    let glibc: u32 = output("getconf", &["GNU_LIBC_VERSION"])?.split('.').nth(1)?.parse().ok()?;
    let packing = if glibc >= 36 { ",-z,pack-relative-relocs" } else { "" };
    Some(("COPPICE_LINK_OPTION", format!("-Wl,--icf=all{packing}")))
}

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}
