//! The host's side of MCP Apps. The frame has no origin, so messages are its only way out, and the
//! core decides on each that asks for anything.

use std::{cell::Cell, rc::Rc, time::Duration};

use coppice_protocol::{
    AskFromPanel, ErrorCode, PANEL_PAGE, PanelGrant, SESSION_RESOURCE, SESSION_TIMELINE_RESOURCE,
    TIMELINE_RESOURCE, Update,
};
use js_sys::{JSON, Object, Reflect};
use serde_json::{Value, json};
use wasm_bindgen::JsValue;

use super::{Run, Scope, Shown, theme};
use crate::{
    prelude::*,
    state::{Draft, focus_composer, listen},
    transport,
};

const PROTOCOL: &str = "2026-01-26";
const MAX_MESSAGE_CHARS: u32 = 4 << 20;
const MAX_OPEN_REQUESTS: u32 = 32;
/// A panel hears of changes this often at most.
const NEWS_DELAY: Duration = Duration::from_millis(300);

struct Bridge {
    node: NodeRef<html::Iframe>,
    panel: Shown,
    scope: Scope,
    run: Run,
    /// Handed over once, so that a frame that has gone elsewhere is not filled again.
    html: Cell<Option<String>>,
    open_requests: Cell<u32>,
    /// Whether news of the session, and of the timeline, is about to be sent.
    due: [Cell<bool>; 2],
}

pub fn frame(panel: Shown, scope: Scope, run: Run, html: String) -> AnyView {
    let (node, title) = (NodeRef::new(), panel.title.clone());
    let html = Cell::new(Some(html));
    let bridge = Rc::new(Bridge {
        node,
        panel,
        scope,
        run,
        html,
        open_requests: Cell::new(0),
        due: Default::default(),
    });
    let (for_messages, for_theme) = (bridge.clone(), bridge.clone());
    let listener = window_event_listener(ev::message, move |event| _ = for_messages.receive(&event));
    dom::until_cleanup(move || listener.remove());
    theme::follow(move || for_theme.notify("ui/notifications/host-context-changed", json!(theme::context())));
    listen(move |numbered| match &numbered.update {
        Update::Files(id) if *id == bridge.scope.workspace => bridge.changed(PanelGrant::Timeline),
        Update::Session(detail) if Some(&detail.summary.id) == bridge.scope.session.as_ref() => {
            bridge.changed(PanelGrant::Session);
        }
        _ => {}
    });
    view! { <iframe node_ref=node class="addon-frame" title=title sandbox="allow-scripts" src=PANEL_PAGE /> }
        .into_any()
}

fn to_js(value: &Value) -> JsValue {
    JSON::parse(&value.to_string()).unwrap_or_default()
}

impl Bridge {
    fn window(&self) -> Option<web_sys::Window> {
        self.node.try_get_untracked()??.content_window()
    }

    fn post(&self, message: &JsValue) {
        self.window().inspect(|window| _ = window.post_message(message, "*"));
    }

    fn notify(&self, method: &str, params: Value) {
        self.post(&to_js(&json!({ "jsonrpc": "2.0", "method": method, "params": params })));
    }

    fn has(&self, grant: PanelGrant) -> bool {
        self.panel.grants.contains(&grant.name())
    }

    fn changed(self: &Rc<Self>, grant: PanelGrant) {
        let (bridge, at) = (self.clone(), usize::from(grant == PanelGrant::Timeline));
        let uris = [&[SESSION_RESOURCE][..], &[TIMELINE_RESOURCE, SESSION_TIMELINE_RESOURCE]][at];
        if self.has(grant) && !self.due[at].replace(true) {
            let tell = move || {
                bridge.due[at].set(false);
                uris.iter()
                    .for_each(|uri| bridge.notify("notifications/resources/updated", json!({ "uri": uri })));
            };
            set_timeout(tell, NEWS_DELAY);
        }
    }

    fn receive(self: &Rc<Self>, event: &web_sys::MessageEvent) -> Option<()> {
        if !Object::is(&event.source()?.into(), &self.window()?.into()) {
            return None;
        }
        let text = JSON::stringify(&event.data()).ok().filter(|text| text.is_string())?;
        let message: Value =
            serde_json::from_str(&(text.length() <= MAX_MESSAGE_CHARS).then(|| String::from(text))?).ok()?;
        let (bridge, method) = (self.clone(), message["method"].as_str()?.to_owned());
        if method == "ui/notifications/sandbox-proxy-ready" {
            spawn_local(bridge.fill(self.html.take()?));
            return None;
        }
        let id = message.get("id")?.clone();
        spawn_local(async move {
            bridge.open_requests.set(bridge.open_requests.get() + 1);
            let answer = bridge.answer(method, &message["params"]).await;
            bridge.open_requests.set(bridge.open_requests.get() - 1);
            bridge.post(&to_js(&match answer {
                Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
                Err(Error { code, message, .. }) => {
                    let code = if code == ErrorCode::Invalid { -32601 } else { -32000 };
                    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": translated(&message) } })
                }
            }));
        });
        Some(())
    }

    async fn fill(self: Rc<Self>, html: String) {
        if app().report(transport::may_run_panel(self.panel.key(), self.run.again).await) == Some(false) {
            self.run.is_stopped.try_set(true);
            return;
        }
        let font = theme::font().await.unwrap_or_default();
        let params = to_js(&json!({ "context": theme::context() }));
        let message =
            to_js(&json!({ "jsonrpc": "2.0", "method": "ui/notifications/sandbox-resource-ready" }));
        for (object, key, value) in
            [(&params, "html", &html.into()), (&params, "font", &font), (&message, "params", &params)]
        {
            _ = Reflect::set(object, &key.into(), value);
        }
        self.post(&message);
    }

    async fn answer(&self, method: String, params: &Value) -> Result<Value> {
        match method.as_str() {
            "ping" => return Ok(json!({})),
            "ui/initialize" => return Ok(self.welcome()),
            "ui/request-display-mode" => return Ok(json!({ "mode": "inline" })),
            _ if self.open_requests.get() > MAX_OPEN_REQUESTS => {
                return Err(Error::new(ErrorCode::Busy, t!("addons-too-many")));
            }
            "ui/message" | "ui/open-link" if !self.is_in_use() => {
                return Err(Error::new(ErrorCode::Forbidden, t!("addons-not-in-use")));
            }
            _ => {}
        }
        let (Scope { workspace, session }, name) = (self.scope.clone(), self.panel.plugin.clone());
        let answer =
            call(AskFromPanel { name, workspace, session, method: method.clone(), params: params.clone() })
                .await?;
        if method == "ui/open-link" {
            transport::open_link(params["url"].as_str().unwrap_or_default().into()).await?;
        } else if method == "ui/message" {
            let texts =
                params["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
            Draft::of(self.scope.session.as_ref()).give_back(&texts.collect::<Vec<_>>().join("\n"));
            focus_composer();
        }
        Ok(answer)
    }

    /// A panel must not write into a message that the person is typing.
    fn is_in_use(&self) -> bool {
        dom::focused().is_some_and(|focused| focused.class_list().contains("addon-frame"))
    }

    fn welcome(&self) -> Value {
        let mut capabilities = json!({ "serverTools": {}, "serverResources": {} });
        if self.has(PanelGrant::Links) {
            capabilities["openLinks"] = json!({});
        }
        if self.has(PanelGrant::Compose) {
            capabilities["message"] = json!({ "text": {} });
        }
        json!({
            "protocolVersion": PROTOCOL,
            "hostInfo": { "name": "Coppice", "version": env!("CARGO_PKG_VERSION") },
            "hostCapabilities": capabilities,
            "hostContext": theme::context(),
        })
    }
}
