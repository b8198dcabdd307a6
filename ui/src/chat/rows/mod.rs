//! One view for each kind of row.

mod fold;
mod reshape;
mod tool;
mod turn;

use coppice_protocol::{EventId, HOOK_FAILED, Image, RUN_STARTED, Row, RowBody, Source};

pub use self::{fold::Fold, tool::status as call_status};
use super::{Conversation, lines, resend, restore, row_list::Slot};
use crate::{extensions::each, panels::images, prelude::*};

pub fn row(conversation: Conversation, slot: Slot) -> AnyView {
    let (row, live) = (RwSignal::from(slot.row), RwSignal::from(slot.live));
    let is_last =
        Memo::new(move |_| conversation.rows.read().0.last().is_some_and(|last| last.id == slot.id));
    let Row { event, time, body, .. } = row.get();
    let actions = move || extra_actions(conversation, row);
    let (class, view) = match body {
        RowBody::User { text, parent, steered, source, images } => {
            let markers = lines::markers(conversation, Signal::stored(Some(parent)));
            let own = source.is_none();
            let message = Message { id: event, text, images, steered, own };
            match source
                .as_ref()
                .and_then(|source| Some([source.label.as_str(), source.gist()?].map(translated)))
            {
                Some(face) => ("user", (markers, prompt(conversation, message, face)).into_any()),
                None => {
                    let class = if own { "user" } else { "user relayed" };
                    (class, (markers, source.map(sender), user(conversation, message, actions())).into_any())
                }
            }
        }
        RowBody::Context { label, text } => ("context", context(conversation, label, text)),
        RowBody::Thought { .. } => {
            ("thought", thought(row, Signal::derive(move || live.get() && is_last.get())))
        }
        RowBody::Text { .. } => {
            let actions =
                when(move || !live.get(), move || view! { <div class="reply-actions">{actions()}</div> });
            ("reply", (reply(row), actions).into_any())
        }
        RowBody::Tool { .. } => ("tool", tool::call_row(conversation, row, live.get())),
        RowBody::Retry { attempt, of, error, wait_ms, partial } => {
            let retry = turn::Retry { attempt, of, error, partial, at: time + wait_ms as i64 };
            ("retry", turn::retry(conversation, retry))
        }
        RowBody::Reshape { reshape, html } => ("reshape", reshape::row(conversation, event, reshape, html)),
        RowBody::TurnEnd(end) => {
            ("turn-end", turn::end(conversation, slot.id, event, end, is_last, actions()))
        }
    };
    view! { <div class=format!("row {class}") data-slot=slot.id>{view}</div> }.into_any()
}

struct Message {
    id: EventId,
    text: String,
    images: Vec<Image>,
    steered: bool,
    /// The person wrote it.
    own: bool,
}

fn user(
    conversation: Conversation,
    Message { id, text, images, steered, own }: Message,
    actions: Vec<AnyView>,
) -> AnyView {
    let (message, text, images) = (StoredValue::new(id), StoredValue::new(text), StoredValue::new(images));
    let editing = RwSignal::new(false);
    let body = move || {
        if editing.get() {
            return untrack(|| {
                resend::editor(
                    conversation,
                    message.get_value(),
                    text.get_value(),
                    images.get_value(),
                    editing,
                )
            });
        }
        let bubble = (!text.read_value().trim().is_empty())
            .then(|| view! { <div class="bubble">{text.get_value()}</div> });
        (untrack(|| images::gallery(images.get_value())), bubble).into_any()
    };
    let edit = move || icon_button(lu::LuPencil, t!("resend-edit"), move || editing.set(!editing.get()));
    view! {
        {body}
        <div class="row-actions">
            {steered.then(|| view! { <span>{t!("steered")}</span> })}
            {copy_button(move || text.get_value())}
            {when(move || own && resend::is_offered(conversation), edit)}
            {actions}
            {rewind_button(conversation, message.get_value(), text)}
        </div>
    }
    .into_any()
}

/// What a button asked of the model, folded into one line.
fn prompt(
    conversation: Conversation,
    Message { id, text, .. }: Message,
    [sender, gist]: [String; 2],
) -> AnyView {
    let rewind = rewind_button(conversation, id, StoredValue::new(gist.clone()));
    view! {
        <div class="prompt-line">
            <div>
                <Fold symbol=lu::LuSend verb=sender subject=gist>
                    <pre class="output">{text.clone()}</pre>
                </Fold>
            </div>
            <div class="row-actions">{rewind}</div>
        </div>
    }
    .into_any()
}

fn rewind_button(
    conversation: Conversation,
    message: EventId,
    quote: StoredValue<String>,
) -> Option<AnyView> {
    let rewind = move || restore::ask_rewind(conversation.session(), message.clone(), &quote.read_value());
    conversation.line().is_none().then(|| icon_button(lu::LuUndo2, t!("rewind-to-here"), rewind))
}

/// Who sent a message that the person did not type.
fn sender(Source { label, session, .. }: Source) -> AnyView {
    // The label of a session is its title.
    let text = t!("message-from", sender = if session.is_some() { label } else { translated(&label) });
    match session.filter(|session| app().summary(session).is_some()) {
        Some(session) => button("sender", text, move || app().open(Some(session.clone()))),
        None => view! { <span class="sender">{text}</span> }.into_any(),
    }
}

fn extra_actions(conversation: Conversation, row: RwSignal<Row>) -> Vec<AnyView> {
    each(|it| it.row_actions).filter_map(|action| action(conversation, &row.read_untracked())).collect()
}

fn context(conversation: Conversation, label: String, text: String) -> AnyView {
    if let Some(run) = label.strip_prefix(RUN_STARTED) {
        return crate::panels::workflows::chat_row(conversation, run.into());
    }
    if let Some(place) = label.strip_prefix(HOOK_FAILED) {
        return crate::panels::hooks::failure_row(place.into(), text);
    }
    let label = translated(&label);
    view! {
        <Fold symbol=lu::LuBookOpen verb=t!("context") subject=label>
            <pre class="output">{text.clone()}</pre>
        </Fold>
    }
    .into_any()
}

fn thought(row: RwSignal<Row>, streaming: Signal<bool>) -> AnyView {
    let read = move |view: fn(&str) -> String| match &row.read().body {
        RowBody::Thought { text } => view(text),
        _ => String::new(),
    };
    // While it streams, the newest sentence says more than the first.
    let newest = |text: &str| {
        let sentence =
            text.rsplit(['\n', '。']).flat_map(|line| line.rsplit(". ")).find(|part| !part.trim().is_empty());
        format::one_line(sentence.unwrap_or_default())
    };
    let subject = Signal::derive(move || read(if streaming.get() { newest } else { format::one_line }));
    view! {
        <Fold symbol=lu::LuLightbulb verb=t!("thought") subject busy=streaming>
            <p class="thought-text">{move || read(|text| text.trim().to_owned())}</p>
        </Fold>
    }
    .into_any()
}

fn reply(row: RwSignal<Row>) -> AnyView {
    let text = markdown(move |show| {
        if let RowBody::Text { html, tail, .. } = &row.read().body {
            show(html, tail);
        }
    });
    let is_cut = move || matches!(row.read().body, RowBody::Text { incomplete: true, .. });
    (text, when(is_cut, || view! { <p class="cut-short">{t!("cut-short")}</p> })).into_any()
}
