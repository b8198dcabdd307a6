//! The native window.

use std::path::Path;

use coppice_protocol::{PANEL_PAGE, PANEL_POLICY};
use tauri::{
    App, AppHandle, Manager, Theme, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder, Wry,
    http::{HeaderValue, header::CONTENT_SECURITY_POLICY},
    plugin::TauriPlugin,
    webview::NewWindowResponse,
    window::Color,
};
use tauri_plugin_window_state::{StateFlags, WindowExt};

const LABEL: &str = "main";
/// Not whether it is visible: a program that ended in the background must not start there.
const REMEMBERED: StateFlags = StateFlags::SIZE.union(StateFlags::POSITION).union(StateFlags::MAXIMIZED);

/// The page's own backgrounds, shown until it has drawn.
const LIGHT: Color = Color(0xff, 0xff, 0xff, 0xff);
const DARK: Color = Color(0x15, 0x15, 0x17, 0xff);

pub fn memory() -> TauriPlugin<Wry> {
    tauri_plugin_window_state::Builder::new()
        .with_filename("state.json")
        .with_state_flags(REMEMBERED)
        .skip_initial_state(LABEL)
        .build()
}

pub fn open(app: &App, folder: Option<&Path>) -> tauri::Result<()> {
    let mut builder = WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("Coppice")
        .inner_size(1280.0, 820.0)
        .min_inner_size(760.0, 520.0)
        .prevent_overflow()
        .center()
        .visible(false)
        .on_navigation(is_own_page)
        .on_web_resource_request(|request, response| {
            if request.uri().path() == PANEL_PAGE {
                response
                    .headers_mut()
                    .insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(PANEL_POLICY));
            }
        })
        .on_new_window(|_, _| NewWindowResponse::Deny);
    if let Some(folder) = folder {
        builder = builder.data_directory(folder.join("webview"));
    }
    let window = builder.build()?;
    crate::file_drag::pass_on(&window);
    window.restore_state(REMEMBERED)?;
    // Only a window can tell the system's theme, so it starts hidden.
    window.set_background_color(Some(if window.theme()? == Theme::Dark { DARK } else { LIGHT }))?;
    window.show()
}

pub fn get(app: &AppHandle) -> Option<WebviewWindow> {
    app.get_webview_window(LABEL)
}

pub fn raise(app: &AppHandle) {
    if let Some(window) = get(app) {
        _ = (window.show(), window.unminimize(), window.set_focus());
    }
}

pub fn hide(app: &AppHandle) {
    get(app).inspect(|window| _ = window.hide());
}

pub fn is_hidden(app: &AppHandle) -> bool {
    get(app).is_some_and(|window| window.is_visible().is_ok_and(|visible| !visible))
}

pub fn is_in_use(app: &AppHandle) -> bool {
    !is_hidden(app) && get(app).is_some_and(|window| window.is_focused().unwrap_or(false))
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

/// With no GPU, WebKit would emulate one, which takes 70 MiB and slows every frame. Under WebDriver
/// it must, or screenshots hang. Call this before any thread starts.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn draw_without_gl_if_no_gpu() {
    const SWITCH: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";
    let is_chosen = [SWITCH, "TAURI_WEBVIEW_AUTOMATION"].iter().any(|name| std::env::var_os(name).is_some());
    if !is_chosen && !Path::new("/dev/dri").exists() {
        // SAFETY: no other thread exists yet to read the environment.
        unsafe { std::env::set_var(SWITCH, "1") };
    }
}
