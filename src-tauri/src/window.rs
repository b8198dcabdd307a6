//! The native window.

use std::path::PathBuf;

use tauri::{App, Theme, Url, WebviewUrl, WebviewWindowBuilder, webview::NewWindowResponse, window::Color};

/// The page's own backgrounds, shown until it has drawn.
const LIGHT: Color = Color(0xff, 0xff, 0xff, 0xff);
const DARK: Color = Color(0x15, 0x15, 0x17, 0xff);

pub fn open(app: &App) -> tauri::Result<()> {
    let mut builder = WebviewWindowBuilder::new(app, "main", WebviewUrl::default())
        .title("Coppice")
        .inner_size(1280.0, 820.0)
        .min_inner_size(760.0, 520.0)
        .prevent_overflow()
        .center()
        .visible(false)
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny);
    if let Some(folder) = data_folder() {
        builder = builder.data_directory(folder);
    }
    let window = builder.build()?;
    // Only a window can tell the system's theme, so it starts hidden.
    window.set_background_color(Some(if window.theme()? == Theme::Dark { DARK } else { LIGHT }))?;
    window.show()
}

/// The webview's data, drafts among it, lives with the rest. If that folder is unusable, the window
/// still opens to say so.
fn data_folder() -> Option<PathBuf> {
    let folder = std::path::absolute(coppice_host::Options::from_env().ok()?.data).ok()?.join("webview");
    // This may come before the host, and the webview would make the home readable by everyone.
    coppice_db::create_private_dir(&folder).ok().map(|()| folder)
}

fn is_own_page(url: &Url) -> bool {
    let own = if cfg!(windows) { ("http", Some("tauri.localhost")) } else { ("tauri", Some("localhost")) };
    (url.scheme(), url.host_str()) == own && url.port().is_none()
}

/// GTK panics where there is no display, as over SSH.
pub fn check_display() -> Result<(), &'static str> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(target_os = "linux") && !["DISPLAY", "WAYLAND_DISPLAY", "GDK_BACKEND"].into_iter().any(is_set) {
        return Err("there is no display.\nStart it from a desktop, or use `coppice run` in this terminal.");
    }
    Ok(())
}
