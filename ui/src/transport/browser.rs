//! The core as `coppice serve` offers it, through `public/browser.js`. What only a desktop can do
//! has another form here, or is not offered.

use coppice_protocol::{ErrorCode, WindowCall};
use wasm_bindgen::prelude::*;

use crate::{prelude::*, settings::entries};

#[wasm_bindgen(js_namespace = ["window", "coppiceBrowser"])]
extern "C" {
    #[wasm_bindgen(catch, js_name = call)]
    async fn post(request: &str) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(catch)]
    async fn connect(receive: JsValue, report: JsValue) -> Result<JsValue, JsValue>;

    fn download(name: &str, text: &str);

    #[wasm_bindgen(js_name = openLink)]
    fn open_link(link: &str) -> bool;
}

const DONE: &str = r#"{"Ok":null}"#;

pub fn in_browser() -> bool {
    js_sys::Reflect::has(&window(), &"coppiceBrowser".into()).unwrap_or(false)
}

/// Answers as the desktop's window does.
pub async fn exchange(message: WindowCall, receive: Option<JsValue>) -> Result<String> {
    let answer = match message {
        WindowCall::Core(request) => post(&serde_json::to_string(&request).map_err(Error::internal)?).await,
        WindowCall::Connect { .. } => {
            connect(receive.unwrap_or_default(), Closure::<dyn Fn(String)>::new(report).into_js_value()).await
        }
        WindowCall::SaveText { name, text } => {
            download(&name, &text);
            Ok(r#"{"Ok":true}"#.into())
        }
        WindowCall::OpenLink(link) if open_link(&link) => Ok(DONE.into()),
        WindowCall::OpenLink(_) => return Err(Error::new(ErrorCode::Forbidden, t!("browser-link-refused"))),
        WindowCall::OpenConfig => {
            app().show_dialog(config_dialog);
            Ok(DONE.into())
        }
        _ => return Err(Error::invalid(t!("browser-desktop-only"))),
    };
    answer.ok().and_then(|json| json.as_string()).ok_or_else(offline)
}

fn offline() -> Error {
    Error::new(ErrorCode::Network, t!("browser-offline")).with_hint(t!("browser-offline-hint"))
}

fn report(standing: String) {
    let app = app();
    if standing == "offline" {
        if app.failure.read_untracked().is_none() {
            app.failure.set(Some(offline()));
        }
        return;
    }
    if app.failure.get_untracked() == Some(offline()) {
        app.failure.set(None);
    }
    if standing == "signed-out" {
        app.connection.set(Some(Err(Error::new(ErrorCode::Auth, standing))));
    }
}

/// In place of the frame, if that is why the page could not connect.
pub fn sign_in_screen(error: &Error) -> Option<AnyView> {
    (in_browser() && error.code == ErrorCode::Auth).then(|| {
        view! {
            <main class="fatal sign-in">
                {logo()}
                <h1>{t!("browser-sign-in")}</h1>
                <p class="muted">{t!("browser-sign-in-text")}</p>
                {crate::panels::outside::command("coppice serve --link".into())}
                <p class="muted">{t!("browser-sign-in-tunnel")}</p>
                {button("button", t!("try-again"), crate::state::connect)}
            </main>
        }
        .into_any()
    })
}

fn config_dialog() -> AnyView {
    let path = untrack(|| app().setting(|settings| settings.config_path.clone()));
    view! {
        <Dialog title=t!("browser-config")>
            <div class="dialog-body">
                <p>{t!("browser-config-text")}</p>
                {entries::place(t!("outside-file"), path)}
            </div>
        </Dialog>
    }
    .into_any()
}
