//! Sending a message again: edited in place, or retried on any model.

use coppice_protocol::{
    ApplyRestore, EventId, FileChoices, Image, ModelChoice, PrepareResend, PreviewRestore, Resend, SendAgain,
};

use super::{Conversation, restore};
use crate::{panels::images, prelude::*, settings::model_items, state::Draft};

pub fn is_offered(conversation: Conversation) -> bool {
    conversation.line().is_none() && app().has_plugin("resend")
}

/// Rewinds at once when only words would go, and else asks.
pub async fn start(resend: Resend) -> Result<()> {
    let (target, choices) = (resend.rewind(), FileChoices::default());
    let preview = call(PreviewRestore { target: target.clone(), choices: choices.clone() }).await?;
    if Resend::needs_a_look(&preview) {
        restore::ask_resend(resend);
        return Ok(());
    }
    restore::apply(ApplyRestore { target, choices, token: Some(preview.token) }, Some(resend)).await
}

/// After the rewind. What the person typed and cannot be sent goes to the composer.
pub(super) async fn finish(resend: Resend) {
    if app().report(call(SendAgain(resend.clone())).await).is_none() && !resend.is_relayed {
        let draft = Draft::of(Some(&resend.session));
        draft.give_back(&resend.text);
        draft.attach(resend.images);
    }
}

fn submit(conversation: Conversation, request: PrepareResend, busy: RwSignal<bool>) {
    if busy.get_untracked() {
        return;
    }
    busy.set(true);
    conversation.following.set(true);
    spawn_local(async move {
        app().report(async { start(call(request).await?).await }.await);
        busy.try_set(false);
    });
}

/// For the end of a turn.
pub fn retry_menu(conversation: Conversation, end: EventId) -> AnyView {
    let (end, busy) = (StoredValue::new(end), RwSignal::new(false));
    let retry = move |model: ModelChoice| {
        let (session, event) = (conversation.session(), end.get_value());
        submit(
            conversation,
            PrepareResend { session, event, text: None, images: None, model: Some(model) },
            busy,
        );
    };
    let items = move || model_items(conversation.with(|detail| detail.model.clone()).flatten(), retry);
    let menu = move || view! { <Menu label=t!("resend-retry") class="icon-button" items>{icon(lu::LuRefreshCw)}</Menu> };
    when(move || is_offered(conversation), menu)
}

/// Stays open until the message leaves the chat, so a cancelled preview loses no words.
pub fn editor(
    conversation: Conversation,
    message: EventId,
    original: String,
    images: Vec<Image>,
    open: RwSignal<bool>,
) -> AnyView {
    let (message, text, images) =
        (StoredValue::new(message), RwSignal::new(original.clone()), RwSignal::new(images));
    let busy = RwSignal::new(false);
    let is_empty = move || text.read().trim().is_empty() && images.read().is_empty();
    let send = move || {
        let (session, event) = (conversation.session(), message.get_value());
        let (text, images) = (Some(text.get()), Some(images.get()));
        submit(conversation, PrepareResend { session, event, text, images, model: None }, busy);
    };
    let close = move || {
        open.set(false);
        crate::state::focus_composer();
    };
    let keydown = move |event: ev::KeyboardEvent| {
        if dom::is_enter(&event) {
            event.prevent_default();
            (!is_empty()).then(send);
        } else if event.key() == "Escape" && !dom::composing(&event) {
            event.prevent_default();
            close();
        }
    };
    let node = NodeRef::<html::Textarea>::new();
    Effect::new(move |_| {
        let node = node.get()?;
        node.set_value(&original);
        node.focus().ok()
    });
    let remove = Callback::new(move |gone: Image| images.write().retain(|image| image.id != gone.id));
    view! {
        <div class="message-editor">
            {images::tray(images.into(), remove, Signal::stored(false))}
            <div class="grow" data-text=move || text.with(|text| text[..text.floor_char_boundary(4000)].to_owned())>
                <textarea
                    node_ref=node
                    rows="1"
                    aria-label=t!("resend-text")
                    on:input=move |event| text.set(event_target_value(&event))
                    on:keydown=keydown
                />
            </div>
            <div class="actions">
                <small class="muted">{t!("resend-note")}</small>
                {button("button small", t!("cancel"), close)}
                <button type="button" class="button small primary" disabled=move || busy.get() || is_empty() on:click=move |_| send()>
                    {t!("resend-send")}
                </button>
            </div>
        </div>
    }
    .into_any()
}
