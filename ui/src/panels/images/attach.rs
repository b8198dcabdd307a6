//! The ways into a draft: a button, pasting and dropping.

use coppice_protocol::{AttachImage, ErrorCode, MAX_IMAGE_BYTES, MAX_IMAGES};
use js_sys::{Array, Function, Promise, Reflect};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, FileList, FileReader};

use crate::{
    prelude::*,
    state::{Draft, focus_composer},
};

enum Source {
    Blob(String, Blob),
    Path(String),
}

fn is_enabled() -> bool {
    app().has_plugin("images")
}

fn sources(files: Option<FileList>) -> Vec<Source> {
    let files = files.iter().flat_map(|files| (0..files.length()).filter_map(|index| files.get(index)));
    files.map(|file| Source::Blob(file.name(), file.into())).collect()
}

/// One at a time, so that they keep their order. A file that fails does not stop the next.
fn add(draft: Draft, sources: impl Future<Output = Vec<Source>> + 'static) {
    draft.attaching.update(|count| *count += 1);
    spawn_local(async move {
        for source in sources.await {
            if draft.images.read_untracked().len() >= MAX_IMAGES {
                app()
                    .failure
                    .set(Some(Error::new(ErrorCode::TooLarge, t!("images-too-many", count = MAX_IMAGES))));
                break;
            }
            let stored = async { call(request(source).await?).await };
            draft.attach(app().report(stored.await));
        }
        draft.attaching.update(|count| *count -= 1);
    });
    focus_composer();
}

async fn request(source: Source) -> Result<AttachImage> {
    let (name, blob) = match source {
        Source::Path(path) => return Ok(AttachImage::File { path }),
        Source::Blob(name, blob) => (name, blob),
    };
    if blob.size() > MAX_IMAGE_BYTES as f64 {
        let message = t!("images-too-large", name = name, limit = format::bytes(MAX_IMAGE_BYTES as u64));
        return Err(Error::new(ErrorCode::TooLarge, message));
    }
    let unreadable = || Error::new(ErrorCode::Io, t!("images-unreadable", name = name.clone()));
    let url = data_url(&blob).await.ok_or_else(unreadable)?;
    Ok(AttachImage::Data { base64: url.split_once("base64,").map_or("", |(_, data)| data).into(), name })
}

async fn data_url(blob: &Blob) -> Option<String> {
    let reader = FileReader::new().ok()?;
    let ended = Promise::new(&mut |resolve, _| reader.set_onloadend(Some(&resolve)));
    reader.read_as_data_url(blob).ok()?;
    JsFuture::from(ended).await.ok()?;
    reader.result().ok()?.as_string()
}

pub fn paste(draft: Draft, event: &web_sys::ClipboardEvent) {
    let Some(data) = event.clipboard_data().filter(|_| is_enabled()) else { return };
    // An office program offers a picture of the text that was copied, beside that text.
    let has_text = data.get_data("text/plain").is_ok_and(|text| !text.is_empty());
    let files = sources(data.files());
    let is_text = data.types().includes(&"text/html".into(), 0) || files.is_empty();
    if has_text && is_text {
        return;
    }
    event.prevent_default();
    if files.is_empty() {
        // WebKitGTK keeps an image out of the event, and gives it only to this call.
        let items = invoke(&window().navigator().clipboard(), "read", &JsValue::UNDEFINED);
        add(draft, async { Vec::from_iter(clipboard_image(items).await) });
    } else {
        add(draft, async { files });
    }
}

/// For the methods that `web_sys` holds unstable.
fn invoke(object: &JsValue, method: &str, argument: &JsValue) -> Option<JsFuture> {
    let method: Function = Reflect::get(object, &method.into()).ok()?.dyn_into().ok()?;
    Some(method.call1(object, argument).ok()?.dyn_into::<Promise>().ok()?.into())
}

async fn clipboard_image(items: Option<JsFuture>) -> Option<Source> {
    let item = Array::from(&items?.await.ok()?).get(0);
    let blob = invoke(&item, "getType", &"image/png".into())?.await.ok()?;
    Some(Source::Blob("image.png".into(), blob.dyn_into().ok()?))
}

pub fn button(draft: impl Fn() -> Draft + Copy + Send + Sync + 'static) -> AnyView {
    when(is_enabled, move || {
        let node = NodeRef::<html::Input>::new();
        let chosen = move |_| {
            let Some(input) = node.get() else { return };
            let files = sources(input.files());
            // Or choosing the same file again would be no change.
            input.set_value("");
            add(draft(), async { files });
        };
        view! {
            <input type="file" accept="image/png,image/jpeg,image/webp,image/gif" multiple hidden node_ref=node on:change=chosen />
            {icon_button(lu::LuImagePlus, t!("images-attach"), move || _ = node.get().map(|input| input.click()))}
        }
    })
}

/// The draft's images, and a hint while files are held over the window.
pub fn tray(draft: impl Fn() -> Draft + Copy + Send + Sync + 'static) -> AnyView {
    let is_held = RwSignal::new(false);
    let takes_files = || untrack(|| is_enabled() && app().dialog.read().is_none());
    // The native window gets a drag, and tells the page: `true` while it lasts, then the paths or `false`.
    let native = window_event_listener_untyped("file-drag", move |event| {
        let detail = Reflect::get(&event, &"detail".into()).unwrap_or_default();
        is_held.set(detail == JsValue::TRUE && takes_files());
        if let Some(paths) = detail.dyn_ref::<Array>().filter(|_| takes_files()) {
            let paths = paths.iter().filter_map(|path| path.as_string()).map(Source::Path).collect();
            add(draft(), async { paths });
        }
    });
    let dropped = window_event_listener(ev::drop, move |event| {
        let files = sources(event.data_transfer().and_then(|data| data.files()));
        if !files.is_empty() && takes_files() {
            event.prevent_default();
            add(draft(), async { files });
        }
    });
    on_cleanup(move || _ = (native.remove(), dropped.remove()));
    let tray = super::tray(
        Signal::derive(move || draft().images.get()),
        Callback::new(move |image| {
            draft().detach(&image);
            focus_composer();
        }),
        Signal::derive(move || draft().attaching.get() > 0),
    );
    let hint = || view! { <div class="drop-hint">{icon(lu::LuImagePlus)}{t!("images-drop")}</div> };
    (tray, when(move || is_held.get(), hint)).into_any()
}
