//! The Coppice window: a webview, and one command that carries its calls to the host.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod bridge;
mod page;
mod system;
mod window;

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use clap::Parser;
use coppice_protocol::Launch;
use tauri::async_runtime::{block_on, spawn};

use crate::bridge::Bridge;

/// Opens the Coppice window.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The folder to work in
    folder: Option<PathBuf>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    tracing_subscriber::fmt().with_max_level(tracing::Level::WARN).with_writer(std::io::stderr).init();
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
    let bridge =
        Arc::new(Bridge::new(Launch { folder: folder.map(|path| path.to_string_lossy().into_owned()) }));

    // The host opens while the webview starts. The page learns of a failure from its first call.
    let early = bridge.clone();
    spawn(async move { early.host().await.is_ok() });

    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .manage(bridge.clone())
        .invoke_handler(tauri::generate_handler![bridge::call])
        .setup(|app| Ok(window::open(app)?))
        .build(page::context())?;

    let handle = app.handle().clone();
    spawn(async move {
        match system::asked_to_quit().await {
            Ok(()) => handle.exit(0),
            Err(error) => tracing::warn!("Cannot listen for signals: {error}"),
        }
    });

    app.run(move |_, event| {
        if matches!(event, tauri::RunEvent::Exit) {
            block_on(bridge.shutdown());
        }
    });
    Ok(())
}
