//! Open and Quit: in the tray, or on macOS in the program's menu.

use coppice_protocol::DesktopTexts;
use tauri::{
    AppHandle,
    menu::{Menu, MenuBuilder, MenuEvent, MenuItem},
    tray::{MouseButton, MouseButtonState, TrayIconBuilder, TrayIconEvent},
};

use crate::{desktop::Desktop, leaving, window};

const TRAY: &str = "coppice";
const OPEN: &str = "open";
const QUIT: &str = "quit";

/// Makes the menu, or gives it the page's present language. Nothing depends on there being one.
pub fn update(app: &AppHandle) {
    let texts = Desktop::of(app).texts();
    let made = if cfg!(target_os = "macos") { program_menu(app, texts) } else { tray(app, texts) };
    if let Err(error) = made {
        tracing::info!("there is no tray: {error}");
    }
}

pub fn chosen(app: &AppHandle, event: MenuEvent) {
    match event.id().as_ref() {
        OPEN => window::raise(app),
        QUIT => leaving::quit(app),
        _ => {}
    }
}

fn tray(app: &AppHandle, texts: DesktopTexts) -> tauri::Result<()> {
    let menu = MenuBuilder::new(app).text(OPEN, texts.open).separator().text(QUIT, texts.quit).build()?;
    if let Some(tray) = app.tray_by_id(TRAY) {
        return tray.set_menu(Some(menu));
    }
    let mut tray =
        TrayIconBuilder::with_id(TRAY).tooltip("Coppice").menu(&menu).show_menu_on_left_click(false);
    if let Some(icon) = app.default_window_icon() {
        tray = tray.icon(icon.clone());
    }
    let tray = tray.on_tray_icon_event(|tray, event| {
        if let TrayIconEvent::Click {
            button: MouseButton::Left, button_state: MouseButtonState::Up, ..
        } = event
        {
            window::raise(tray.app_handle());
        }
    });
    tray.build(app).map(drop)
}

/// The usual menu's Quit, last in its first part, ends the program without a chance to ask.
fn program_menu(app: &AppHandle, texts: DesktopTexts) -> tauri::Result<()> {
    let menu = Menu::default(app)?;
    if let Some(first) = menu.items()?.first().and_then(|item| item.as_submenu()) {
        first.remove_at(first.items()?.len().saturating_sub(1))?;
        first.append(&MenuItem::with_id(app, QUIT, texts.quit, true, Some("Cmd+Q"))?)?;
    }
    app.set_menu(menu).map(drop)
}
