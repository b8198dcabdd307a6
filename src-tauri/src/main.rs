//! The Coppice window: a webview, one command that carries its calls to the core, and the manners
//! of a desktop program.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod bridge;
mod core;
mod desktop;
mod file_drag;
mod freeze;
mod instance;
mod leaving;
mod menus;
mod notifications;
mod page;
mod system;
mod window;

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use clap::Parser;
use coppice_home::{Home, logs};
use coppice_protocol::Launch;
use tauri::{RunEvent, WindowEvent, async_runtime::spawn, utils::config::AppDirectoriesOverride};

use crate::{core::Core, desktop::Desktop, instance::Start};

/// Opens the Coppice window, or raises it if it is open.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The folder to work in
    folder: Option<PathBuf>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    #[cfg(target_os = "macos")]
    system::restart_with_login_path();
    #[cfg(target_os = "linux")]
    window::draw_without_gl_if_no_gpu();
    logs::start(logs::Echo::Warnings);
    match run(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: Cannot open the window: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<(), Box<dyn std::error::Error>> {
    window::check_display()?;
    let folder = arguments.folder.map(std::path::absolute).transpose()?;
    let launch = Launch { folder: folder.map(|path| path.to_string_lossy().into_owned()) };
    let own_folder = own_folder();
    let instance = match own_folder.as_deref().map(|folder| instance::start(folder, &launch)).transpose()? {
        Some(Start::HandedOver) => return Ok(()),
        Some(Start::First(instance)) => Some(Arc::new(instance)),
        Some(Start::Unknown) | None => None,
    };
    tracing::info!("Coppice {} opens its window", env!("CARGO_PKG_VERSION"));

    let (events, heard) = tokio::sync::mpsc::unbounded_channel();
    let core = Core::start(events);

    let mut context = page::context();
    context.config_mut().app.app_directories_override = own_folder.clone().map(AppDirectoriesOverride::Root);
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(window::memory())
        .manage(Desktop::new(core.clone(), launch))
        .invoke_handler(tauri::generate_handler![bridge::call])
        .on_menu_event(menus::chosen)
        .setup(move |app| Ok(window::open(app, own_folder.as_deref())?))
        .build(context)?;

    spawn(Desktop::hear_core(app.handle().clone(), heard));
    let handle = app.handle().clone();
    spawn(async move {
        match system::asked_to_quit().await {
            Ok(()) => handle.exit(0),
            Err(error) => tracing::warn!("Cannot listen for signals: {error}"),
        }
    });
    let launches = instance.clone().map(|instance| spawn(instance.receive(app.handle().clone())));

    app.run(move |app, event| match event {
        RunEvent::WindowEvent { event: WindowEvent::CloseRequested { api, .. }, .. } => {
            api.prevent_close();
            leaving::close(app);
        }
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::raise(app),
        RunEvent::Exit => {
            // A launch that comes now waits for the lock, and opens a window of its own.
            launches.iter().for_each(|launches| launches.abort());
            core.shutdown();
            tracing::info!("Coppice has quit");
        }
        _ => {}
    });
    drop(instance);
    Ok(())
}

/// The window's own files, drafts among them, live with the rest of the data. If that folder is
/// unusable, the window still opens to say so.
fn own_folder() -> Option<PathBuf> {
    let folder = std::path::absolute(Home::from_env().ok()?.data).ok()?.join("window");
    // This comes before the core, and the webview would make the home readable by everyone.
    coppice_db::create_private_dir(&folder).ok().map(|()| folder)
}
