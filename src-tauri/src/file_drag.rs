//! Files that are dragged onto the window. The webview keeps them from the page, so it is told here.

use serde_json::json;
use tauri::{DragDropEvent, WebviewWindow, WindowEvent};

pub fn pass_on(window: &WebviewWindow) {
    let page = window.clone();
    window.on_window_event(move |event| {
        let detail = match event {
            WindowEvent::DragDrop(DragDropEvent::Enter { paths, .. }) => json!(!paths.is_empty()),
            WindowEvent::DragDrop(DragDropEvent::Drop { paths, .. }) => {
                paths.iter().map(|path| path.to_string_lossy()).collect()
            }
            WindowEvent::DragDrop(DragDropEvent::Leave) => json!(false),
            _ => return,
        };
        // JSON is a JavaScript literal, so a file's name stays text.
        _ = page.eval(format!("dispatchEvent(new CustomEvent('file-drag', {{ detail: {detail} }}))"));
    });
}
