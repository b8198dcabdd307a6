//! What only the operating system can do: dialogs, other programs and signals.

use std::{
    io,
    path::{Path, PathBuf},
};

use coppice_protocol::{DesktopQuestion, Error, ErrorCode, Result};
use tauri::{AppHandle, Url, Window};
use tauri_plugin_dialog::{DialogExt, MessageDialogButtons};

/// The system's dialog, which also works while the page is hidden or stuck.
pub async fn confirm(app: &AppHandle, question: DesktopQuestion, cancel: String) -> bool {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let mut dialog = app.dialog().message(question.text).title(question.title);
    if let Some(window) = crate::window::get(app).filter(|_| !crate::window::is_hidden(app)) {
        dialog = dialog.parent(&window);
    }
    dialog
        .buttons(MessageDialogButtons::OkCancelCustom(question.yes, cancel))
        .show(move |yes| _ = sender.send(yes));
    receiver.await.unwrap_or(false)
}

pub async fn pick_folder(window: &Window, title: String) -> Option<String> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    window
        .dialog()
        .file()
        .set_parent(window)
        .set_title(title)
        .pick_folder(|folder| drop(sender.send(folder)));
    Some(receiver.await.ok()??.into_path().ok()?.to_string_lossy().into_owned())
}

pub async fn save_text(window: &Window, name: &str, text: &str) -> Result<bool> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let dialog = window.dialog().file().set_parent(window).set_file_name(name.replace(['/', '\\'], "-"));
    dialog.save_file(|file| drop(sender.send(file)));
    let Some(path) = receiver.await.ok().flatten().and_then(|file| file.into_path().ok()) else {
        return Ok(false);
    };
    std::fs::write(&path, text).map(|()| true).map_err(|cause| Error::io("write", &path, cause))
}

/// Links come from models and files, and any other scheme could start any program.
pub fn open_link(link: &str) -> Result<()> {
    let url = Url::parse(link).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "mailto"));
    let url = url.ok_or_else(|| {
        Error::new(ErrorCode::Forbidden, "Coppice opens only http, https and mailto links")
            .with_hint("Copy the link if you trust it.")
    })?;
    tauri_plugin_opener::open_url(&url, None::<&str>).map_err(|cause| {
        Error::new(ErrorCode::Io, format!("Cannot open {url}: {cause}"))
            .with_hint("Copy the link into your browser.")
    })
}

/// Makes an empty file where there is none, since the system opens only what exists.
pub fn edit_file(path: &Path) -> Result<()> {
    if !path.exists() {
        coppice_db::private_file().open(path).map_err(|cause| Error::io("create", path, cause))?;
    }
    tauri_plugin_opener::open_path(path, None::<&str>)
        .map_err(|cause| Error::io("open", path, cause).with_hint("Open it in your editor."))
}

pub fn open_folder(path: &Path) -> Result<()> {
    coppice_db::create_private_dir(path)?;
    tauri_plugin_opener::open_path(path, None::<&str>).map_err(|cause| Error::io("open", path, cause))
}

/// It never opens the file, which an agent wrote and which could be a program.
pub async fn reveal(path: PathBuf) -> Result<()> {
    coppice_db::blocking(move || {
        if !path.exists() {
            return Err(Error::not_found(format!("{} does not exist.", path.display())));
        }
        tauri_plugin_opener::reveal_item_in_dir(&path).map_err(|cause| Error::io("open", &path, cause))
    })
    .await
}

#[cfg(unix)]
pub async fn asked_to_quit() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
pub async fn asked_to_quit() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}

/// The Dock starts a program with a bare PATH, on which the agent would find few of the person's
/// tools. This starts it again with a login shell's, and returns only if it need not or cannot.
#[cfg(target_os = "macos")]
pub fn restart_with_login_path() -> Option<io::Error> {
    use std::{env, os::unix::process::CommandExt, process::Command};

    const BARE: &str = "/usr/bin:/bin:/usr/sbin:/sbin";
    env::var_os("PATH").filter(|path| path == BARE)?;
    let output = Command::new(env::var_os("SHELL")?).args(["-l", "-c", "printenv PATH"]).output().ok()?;
    let output = String::from_utf8(output.stdout).ok()?;
    let path = output.lines().last().filter(|path| *path != BARE && path.contains("/usr/bin"))?;
    Some(Command::new(env::current_exe().ok()?).args(env::args_os().skip(1)).env("PATH", path).exec())
}
