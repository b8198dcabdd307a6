//! The only module that knows how the core is reached: through the desktop's window, or over HTTP.

mod browser;

use std::task::{Context, Poll, Waker};

pub use browser::{in_browser, sign_in_screen};
use coppice_protocol::{Call, DesktopTexts, Error, Launch, Numbered, Result, Show, WindowCall};
use js_sys::{Object, Reflect};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = ["window", "__TAURI__", "core"])]
extern "C" {
    #[wasm_bindgen(catch)]
    async fn invoke(command: &str, arguments: &Object) -> Result<JsValue, JsValue>;

    type Channel;

    #[wasm_bindgen(constructor)]
    fn new() -> Channel;
}

pub async fn call<C: Call>(request: C) -> Result<C::Answer> {
    ask(WindowCall::Core(request.into()), None).await
}

/// As [`call`], but on its way before it is awaited, so the core works while a view is built.
pub fn call_now<C: Call>(request: C) -> impl Future<Output = Result<C::Answer>> {
    let mut answer = Box::pin(call(request));
    let first = answer.as_mut().poll(&mut Context::from_waker(Waker::noop()));
    async move { if let Poll::Ready(answer) = first { answer } else { answer.await } }
}

/// Starts the stream of updates, in place of any earlier one.
pub async fn connect(receive: impl Fn(Result<Vec<Numbered>>) + 'static) -> Result<Launch> {
    ask(WindowCall::Connect { after: None }, Some(receiver(receive))).await
}

/// Hands the window its words, and hears what the person asks for from outside the page.
pub async fn ready(texts: DesktopTexts, receive: impl Fn(Result<Show>) + 'static) -> Result<()> {
    ask(WindowCall::Ready(Box::new(texts)), Some(receiver(receive))).await
}

/// For a call that has no answer, such as [`WindowCall::Close`] or [`WindowCall::Quit`].
pub async fn tell(message: WindowCall) -> Result<()> {
    ask(message, None).await
}

fn receiver<T: DeserializeOwned>(receive: impl Fn(Result<T>) + 'static) -> JsValue {
    Closure::<dyn Fn(String)>::new(move |json: String| receive(parse(&json))).into_js_value()
}

pub async fn pick_folder() -> Result<Option<String>> {
    ask(WindowCall::PickFolder, None).await
}

/// False if the person cancels.
pub async fn save_text(name: String, text: String) -> Result<bool> {
    ask(WindowCall::SaveText { name, text }, None).await
}

pub async fn open_link(url: String) -> Result<()> {
    ask(WindowCall::OpenLink(url), None).await
}

/// False if the panel was stopped for freezing the page. A browser deals with that by itself.
pub async fn may_run_panel(name: String, again: bool) -> Result<bool> {
    if in_browser() { Ok(true) } else { ask(WindowCall::RunPanel { name, again }, None).await }
}

pub async fn repair() -> Result<Vec<coppice_protocol::Repair>> {
    ask(WindowCall::Repair, None).await
}

pub async fn open_config() -> Result<()> {
    ask(WindowCall::OpenConfig, None).await
}

async fn ask<T: DeserializeOwned>(message: WindowCall, receive: Option<JsValue>) -> Result<T> {
    parse(&exchange(message, receive).await?)?
}

async fn exchange(message: WindowCall, receive: Option<JsValue>) -> Result<String> {
    if in_browser() {
        return browser::exchange(message, receive).await;
    }
    let arguments = Object::new();
    set(&arguments, "message", &serde_json::to_string(&message).map_err(Error::internal)?.into());
    if let Some(receive) = receive {
        let channel = Channel::new();
        set(&channel, "onmessage", &receive);
        set(&arguments, "channel", &channel);
    }
    let answer = invoke("call", &arguments).await;
    let answer =
        answer.map_err(|cause| Error::internal(cause.as_string().unwrap_or(format!("{cause:?}"))))?;
    Ok(answer.as_string().unwrap_or_default())
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(Error::internal)
}

fn set(object: &JsValue, key: &str, value: &JsValue) {
    Reflect::set(object, &key.into(), value).expect("the target is an object");
}
