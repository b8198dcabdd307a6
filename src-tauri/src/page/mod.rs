//! Where the page comes from. A release build embeds `dist/release`. A debug build reads
//! `dist/debug` as it runs, so that a change to the interface needs no native build.

mod head_start;
#[cfg(debug_assertions)]
mod on_disk;

pub fn context() -> tauri::Context {
    #[cfg(not(debug_assertions))]
    let mut context = tauri::generate_context!();
    #[cfg(debug_assertions)]
    let mut context = tauri::generate_context!(assets = on_disk::Page);
    context.assets = Box::new(head_start::HeadStart::new(context.assets));
    context
}
