pub fn main() {
    // `cargo xtask build` knows which linker this machine has.
    println!("cargo:rerun-if-env-changed=COPPICE_LINK_OPTION");
    if let Ok(option) = std::env::var("COPPICE_LINK_OPTION") {
        println!("cargo:rustc-link-arg-bins={option}");
    }
}
