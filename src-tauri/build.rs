use tauri_build::{AppManifest, Attributes};

#[path = "../crates/cli/build.rs"]
mod linking;

fn main() {
    linking::main();
    // Tauri notices a changed file of the embedded page, but not a new one.
    if std::env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none() {
        println!("cargo:rerun-if-changed=../dist/release");
    }
    // Listed commands are refused unless a capability grants them.
    let manifest = AppManifest::new().commands(&["call"]);
    tauri_build::try_build(Attributes::new().app_manifest(manifest)).expect("tauri.conf.json is valid");
}
